package english

import "embed"

//go:embed words/*.txt
var wordFiles embed.FS

// The word lists. In each, an underscore joins the words of a phrase.
var (
	abbreviations = wordList("abbreviations") // short:long,long
	comparatives  = wordList("comparatives")  // more:less:cue
	nouns         = wordList("nouns")         // what the rows of a table often are, one kind a line
	opposites     = wordList("opposites")     // word:flag, for words that deny a yes-or-no column
	rewordings    = wordList("rewordings")    // phrase:word, for phrases that count as another word
	usStates      = wordList("us_states")     // code:name
	valueNames    = wordList("value_names")   // each line has the names that one category goes by
	// Each line of synonyms has words that may stand for each other in a column's name. Words after a > only
	// hint at those before it: "old" at an age, but not "age" at a column named "old".
	synonyms = wordList("synonyms")
	// verbs carry no condition of their own when one stands beside them. Their other forms are found by stem.
	verbs = wordList("verbs")
)

func wordList(name string) string {
	text, err := wordFiles.ReadFile("words/" + name + ".txt")
	if err != nil {
		panic(err) // the file is embedded, so the name is misspelled
	}
	return string(text)
}
