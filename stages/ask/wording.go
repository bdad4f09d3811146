package ask

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

const wordingPrompt = `Answer the user's question in one plain sentence. The probability has been computed: copy it exactly as it is written, ` +
	`and use no other number but those in the question.`

// reword replaces the answer with the LLM's sentence, if that states the probability and invents no number.
func (a *Asker) reword(ctx context.Context, question string, r *Result) error {
	figure := percent(r.Probability)
	turn := fmt.Sprintf("Question: %q\nRead as: %s\nProbability: %s", question, Notation(r.Question), figure)
	reply, err := a.options.LLM.Complete(ctx, wordingPrompt, []string{turn}, nil)
	reply = strings.Join(strings.Fields(reply), " ")
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err != nil:
		r.warn("wording_rejected", "the LLM gave no sentence: "+err.Error())
	case !statesOnly(reply, figure, question+" "+Notation(r.Question)):
		r.warn("wording_rejected", "the LLM's sentence did not state the computed probability, or stated another number")
	default:
		r.Answer = reply
	}
	return nil
}

// number matches a quantity in figures or in words.
var number = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:\B-)?\d+(?:[.,]\d+)*(?: ?%| ?percent)?|` +
		`\b(?:two|three|four|five|six|seven|eight|nine|ten|twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety|hundred|thousand|` +
		`half|twice|double|(?:third|quarter|fifth|tenth)s?)\b`)
})

// statesOnly reports whether a sentence has the figure, and no other number that the source lacks.
func statesOnly(sentence, figure, source string) bool {
	want := number().FindString(figure)
	allowed := append(number().FindAllString(strings.ToLower(source), -1), want)
	found := number().FindAllString(strings.ToLower(sentence), -1)
	return strings.Contains(sentence, figure) && slices.Contains(found, want) &&
		!slices.ContainsFunc(found, func(n string) bool { return !slices.Contains(allowed, n) })
}
