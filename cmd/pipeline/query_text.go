package main

import (
	"bytes"
	"fmt"
	"math"
	"strconv"
	"text/tabwriter"

	"github.com/dustin/go-humanize"

	"github.com/tablebayes/tablebayes/cmd/pipeline/internal/batch"
	"github.com/tablebayes/tablebayes/internal/textutil"
	"github.com/tablebayes/tablebayes/stages/infer"
)

// answerText lays out a result for people. A new kind of result needs a case here.
func answerText(request infer.Request, result infer.Result) []byte {
	var text bytes.Buffer
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprint(w, textutil.OneLine(request.String()))
	switch r := result.(type) {
	case *infer.Answer:
		writeAnswer(w, r)
	case *infer.Explanation:
		writeAnswer(w, &r.Answer)
		writeExplanation(w, r)
	case *infer.Distribution:
		writeDistribution(w, r)
	case *infer.Aggregate:
		writeAggregate(w, r)
	case *infer.Groups:
		writeGroups(w, r)
	case *infer.Comparison:
		writeComparison(w, r)
	}
	for _, warning := range result.Support().Warnings {
		fmt.Fprintf(w, "warning (%s): %s\n", warning.Code, textutil.OneLine(warning.Message))
	}
	_ = w.Flush() // a buffer takes every write
	return text.Bytes()
}

// answerLine is answerText for a batch, where a plain answer takes one line.
func answerLine(request infer.Request, result any) ([]byte, error) {
	question := textutil.OneLine(request.String())
	switch r := result.(type) {
	case *batch.Failure:
		return fmt.Appendf(nil, "%s: error: %s\n", question, textutil.OneLine(r.Error)), nil
	case *infer.Answer:
		line := fmt.Appendf(nil, "%s = %s", question, chanceText(r.Probability))
		if r.Low != nil {
			line = fmt.Appendf(line, "  (%s)", intervalText(r.Estimate))
		}
		if r.Matched != nil {
			line = fmt.Appendf(line, "  %s of %s", humanize.Comma(*r.Hits), rowsText(r.Basis, *r.Matched))
		}
		for _, warning := range r.Warnings {
			line = fmt.Appendf(line, "  [%s]", warning.Code)
		}
		return append(line, '\n'), nil
	case *infer.Aggregate:
		return aggregateLine(question, r), nil
	case infer.Result:
		return answerText(request, r), nil
	}
	return nil, fmt.Errorf("%T is no result", result)
}

func writeAnswer(w *tabwriter.Writer, a *infer.Answer) {
	fmt.Fprintf(w, " = %s\n", chanceText(a.Probability))
	if a.Low != nil {
		fmt.Fprintf(w, "  90%% interval\t%s\n", intervalText(a.Estimate))
	}
	if a.Matched == nil {
		return
	}
	fmt.Fprintf(w, "  counted\t%s%s", a.HitsText(*a.Hits), sourceNotes(a.Basis))
	if *a.TargetNulls > 0 {
		fmt.Fprintf(w, "; the target is NULL in %s", humanize.Comma(*a.TargetNulls))
	}
	fmt.Fprintf(w, "\n  network\t%s\n", chanceText(a.Network))
	if a.Prior != nil {
		fmt.Fprintf(w, "  corrected\t%s, by the rows that meet some of the conditions\n", chanceText(*a.Prior))
	}
}

func writeExplanation(w *tabwriter.Writer, e *infer.Explanation) {
	if len(e.Effects) > 0 {
		fmt.Fprintf(w, "  with no given\t%s\n\ncondition\tcontribution\talone\twithout it\n", chanceText(e.Baseline))
	}
	for _, effect := range e.Effects {
		fmt.Fprintf(w, "%s\t%+.3f\t%s\t%s\n",
			textutil.OneLine(effect.Condition), effect.Contribution, chanceText(effect.Alone), chanceText(effect.Without))
	}
	if len(e.Premises) > 0 {
		fmt.Fprintln(w, "\nPremises, with the chance that each applies:")
	}
	for _, premise := range e.Premises {
		fmt.Fprintf(w, "  %s\t%s\t%s\n", chanceText(premise.Weight), premise.ID, textutil.OneLine(premise.TextNumeric))
	}
}

func matchedText(b infer.Basis) string { return b.MatchedText() + sourceNotes(b) }

// rowsText words a count of rows, which in a survey is a sum of weights.
func rowsText(b infer.Basis, rows int64) string {
	if b.Weighted {
		return humanize.Comma(rows) + " by weight"
	}
	return humanize.Comma(rows) + " rows"
}

// rowsHeading heads a column of such counts.
func rowsHeading(b infer.Basis) string {
	if b.Weighted {
		return "weight"
	}
	return "rows"
}

// sourceNotes follows the matching rows with whatever sets them apart from the answer, or from the table.
func sourceNotes(b infer.Basis) (text string) {
	if b.AdjustedFor != nil {
		text += ", before adjusting"
	}
	if b.KeptRows < b.TotalRows {
		text += fmt.Sprintf(", estimated from a sample (%s rows of %s)", humanize.Comma(b.KeptRows), humanize.Comma(b.TotalRows))
	}
	return text
}

func intervalText(e infer.Estimate) string { return chanceText(*e.Low) + " to " + chanceText(*e.High) }

// chanceText gives three decimals, and more where those would make a possible thing look impossible or certain.
func chanceText(p float64) string {
	const most = 6
	decimals := 3
	if margin := min(p, 1-p); margin > 0 {
		decimals = max(decimals, 1-int(math.Floor(math.Log10(margin))))
	}
	switch {
	case decimals <= most:
		return strconv.FormatFloat(p, 'f', decimals, 64)
	case p < 0.5:
		return "<0.00001"
	}
	return ">0.99999"
}
