package ask

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/tablebayes/tablebayes/stages/infer"
)

// sentence words a result.
func sentence(r *Result) string {
	opening := "The"
	if r.Given != "" {
		opening = "Given " + r.Given + ", the"
	}
	if r.Estimate == nil {
		top := slices.MaxFunc(r.Distribution, func(a, b infer.StateEstimate) int { return cmp.Compare(a.Probability, b.Probability) })
		return fmt.Sprintf("%s likeliest state of %s is %s, at %s.", opening, r.Target, top.State, percent(top.Probability))
	}
	var details []string
	if r.Low != nil && r.High != nil {
		details = append(details, "90% interval "+percent(*r.Low)+" to "+percent(*r.High))
	}
	if r.Hits != nil && r.Matched != nil {
		details = append(details, humanize.Comma(*r.Hits)+" of "+humanize.Comma(*r.Matched)+" matching rows")
	}
	text := fmt.Sprintf("%s probability that %s is %s", opening, r.Target, percent(r.Probability))
	if details != nil {
		text += " (" + strings.Join(details, "; ") + ")"
	}
	return text + "."
}

// percent never rounds what is possible to 0%, or what is not certain to 100%.
func percent(p float64) string {
	switch {
	case p > 0 && p < 0.0001:
		return "under 0.01%"
	case p < 1 && p > 0.9999:
		return "over 99.99%"
	case p > 0 && p < 0.01, p < 1 && p > 0.99:
		return strconv.FormatFloat(100*p, 'f', 2, 64) + "%"
	}
	return strconv.FormatFloat(100*p, 'f', 1, 64) + "%"
}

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
var number = regexp.MustCompile(`(?:\B-)?\d+(?:[.,]\d+)*(?: ?%| ?percent)?|` +
	`\b(?:two|three|four|five|six|seven|eight|nine|ten|twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety|hundred|thousand|` +
	`half|twice|double|(?:third|quarter|fifth|tenth)s?)\b`)

// statesOnly reports whether a sentence has the figure, and no other number that the source lacks.
func statesOnly(sentence, figure, source string) bool {
	want := number.FindString(figure)
	allowed := append(number.FindAllString(strings.ToLower(source), -1), want)
	found := number.FindAllString(strings.ToLower(sentence), -1)
	return strings.Contains(sentence, figure) && slices.Contains(found, want) &&
		!slices.ContainsFunc(found, func(n string) bool { return !slices.Contains(allowed, n) })
}
