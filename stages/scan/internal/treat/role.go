package treat

import (
	"math"
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/arrowbn"
)

var (
	countWords  = strings.Fields("freq frequency count counts cnt n")
	weightWords = strings.Fields("weight weights wt w")
	// surveyWords go before a word for weight, and surveyEndings name a survey's weight by themselves.
	surveyWords   = strings.Fields("sample sampling survey design final person respondent household post case")
	surveyEndings = strings.Fields("wgt wght wgtp pweight fweight perwt hhwt")
	calendarWords = strings.Fields("year quarter month week day hour minute")
)

// NamedAsID reports whether a column's name says that it identifies something.
func NamedAsID(name string) bool { return named(name, idWords) }

// NamedAsQuantity reports whether a column's name says that its numbers have an order, even if it serves as a key.
func NamedAsQuantity(name string) bool {
	return named(name, calendarWords) || named(name, measureWords)
}

// LikelyWeight returns a column that seems to say how much each row counts, or nil.
func LikelyWeight(t *arrowbn.Table) *arrowbn.Column {
	for _, c := range t.Columns {
		numeric := c.Kind == arrowbn.Integer || c.Kind == arrowbn.Number
		suggestive := endsAsSurveyWeight(c.Name) || named(c.Name, weightWords) || named(c.Name, countWords)
		if !numeric || !suggestive {
			continue
		}
		if c.Distinct() == 0 || c.Numbers[0] < 0 || slices.Contains(c.Codes, 0) {
			continue
		}
		if isSurveyWeight(c) || (named(c.Name, countWords) && isCrossTable(t, c)) {
			return c
		}
	}
	return nil
}

func endsAsSurveyWeight(name string) bool {
	letters := strings.Join(wordsOf(name), "")
	return slices.ContainsFunc(surveyEndings, func(ending string) bool { return strings.HasSuffix(letters, ending) })
}

// isSurveyWeight goes by the name. A plain "weight" is more often a body's or a parcel's, unless its mean is 1.
func isSurveyWeight(c *arrowbn.Column) bool {
	if endsAsSurveyWeight(c.Name) {
		return true
	}
	if !named(c.Name, weightWords) {
		return false
	}
	words := wordsOf(c.Name)
	if len(words) > 1 && slices.Contains(surveyWords, words[len(words)-2]) {
		return true
	}
	var total float64
	for _, code := range c.Codes {
		total += c.Numbers[code-1]
	}
	return math.Abs(total/float64(len(c.Codes))-1) < 0.1
}

// isCrossTable reports whether the other columns are what a GROUP BY leaves: no combination of their values
// repeats, and a fair share of the possible ones occur.
func isCrossTable(t *arrowbn.Table, counts *arrowbn.Column) bool {
	const sparsest = 50
	others := slices.DeleteFunc(slices.Clone(t.Columns), func(c *arrowbn.Column) bool {
		return c == counts || c.Derivation != ""
	})
	possible := 1.0
	for _, c := range others {
		possible *= float64(max(1, c.Distinct()))
	}
	if len(others) == 0 || possible > sparsest*float64(t.Rows()) {
		return false
	}
	seen := map[uint64]bool{}
	for row := range t.Rows() {
		var combination uint64
		for _, c := range others {
			combination = combination*uint64(c.Distinct()+1) + uint64(c.Codes[row])
		}
		if seen[combination] {
			return false
		}
		seen[combination] = true
	}
	return true
}
