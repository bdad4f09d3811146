package ask

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mathext"

	"github.com/tablebayes/tablebayes/stages/ask/internal/english"
	"github.com/tablebayes/tablebayes/stages/infer"
)

// sentence words a result of any kind.
func sentence(r *Result) string {
	switch answered := r.Answered.(type) {
	case *infer.Answer:
		return probabilitySentence(r.Request, answered)
	case *infer.Explanation:
		return probabilitySentence(r.Request, &answered.Answer) + explanationSentence(answered)
	case *infer.Distribution:
		return distributionSentence(r.Request, answered)
	case *infer.Aggregate:
		return aggregateSentence(r.Request, answered)
	case *infer.Groups:
		return groupsSentence(r.Request, answered)
	case *infer.Comparison:
		return comparisonSentence(r.Request, answered)
	case *infer.Why:
		return whySentence(r.Request, answered)
	}
	return "The answer is to " + r.Request.String() + "."
}

// opening begins a sentence with what a request imposes and supposes, and ends in "the".
func opening(r infer.Request) string {
	var parts []string
	if len(r.Do) > 0 {
		parts = append(parts, "with "+strings.Join(r.Do, " and ")+" imposed")
	}
	if r.Given != "" {
		parts = append(parts, "given "+r.Given)
	}
	text := strings.Join(append(parts, "the"), ", ")
	return strings.ToUpper(text[:1]) + text[1:]
}

func bracketed(details []string) string {
	if details == nil {
		return ""
	}
	return " (" + strings.Join(details, "; ") + ")"
}

func probabilitySentence(r infer.Request, a *infer.Answer) string {
	var details []string
	if a.Low != nil && a.High != nil {
		details = append(details, "90% interval "+percent(*a.Low)+" to "+percent(*a.High))
	}
	if a.Hits != nil && a.Matched != nil {
		details = append(details, a.HitsText(*a.Hits))
	}
	text := fmt.Sprintf("%s probability that %s is %s%s.", opening(r), r.Target, percent(a.Probability),
		bracketed(details))
	return text + nullsSentence(a.TargetNulls, a.Matched, a.Weighted, "count as not meeting it")
}

// nullsSentence warns of a target that is NULL in most of the matching rows, and says what becomes of those.
func nullsSentence(nulls, matched *int64, weighted bool, fate string) string {
	if nulls == nil || matched == nil || 2**nulls <= *matched {
		return ""
	}
	sentence := " The target is NULL in %s of the %s matching rows, which %s."
	if weighted {
		sentence = " The target is NULL in rows that weigh %s of the matching %s, which %s."
	}
	return fmt.Sprintf(sentence, humanize.Comma(*nulls), humanize.Comma(*matched), fate)
}

func explanationSentence(e *infer.Explanation) string {
	if len(e.Effects) == 0 {
		return ""
	}
	strongest := e.Effects[0]
	return fmt.Sprintf(" With no given it is %s. What moves it most is %s, without which it is %s.",
		percent(e.Baseline), strongest.Condition, percent(strongest.Without))
}

func distributionSentence(r infer.Request, d *infer.Distribution) string {
	if len(d.States) == 0 {
		return fmt.Sprintf("%s column %s has no values.", opening(r), d.Column)
	}
	byProbability := func(a, b infer.StateEstimate) int { return cmp.Compare(a.Probability, b.Probability) }
	top, which := slices.MaxFunc(d.States, byProbability), "likeliest"
	if r.Order == infer.OrderAscending {
		top, which = slices.MinFunc(d.States, byProbability), "least likely"
	}
	return fmt.Sprintf("%s %s value of %s is %s, at %s.", opening(r), which, d.Column, top.State,
		percent(top.Probability))
}

// aggregateNames words SQL's aggregates.
var aggregateNames = map[string]string{
	"avg": "average of", "sum": "total of", "median": "median of", "min": "least", "max": "greatest",
}

// measureName words a target: "average of price".
func measureName(target string, isRate bool) string {
	function, argument, _ := strings.Cut(strings.TrimSuffix(target, ")"), "(")
	column, distinct := strings.CutPrefix(argument, "DISTINCT ")
	switch {
	case isRate:
		return "probability that " + target
	case target == "count(*)":
		return "number of rows"
	case function == "count" && distinct:
		return "number of different values of " + column
	case aggregateNames[function] != "":
		return aggregateNames[function] + " " + argument
	}
	return "value of " + target
}

func aggregateSentence(r infer.Request, a *infer.Aggregate) string {
	if a.Value == nil {
		return fmt.Sprintf("%s %s is unknown, since no row has a value for it.", opening(r),
			measureName(r.Target, false))
	}
	var details []string
	if a.Low != nil && !a.Exact() {
		details = append(details, "90% interval "+a.Format(a.Low)+" to "+a.Format(a.High))
	}
	if a.Matched != nil && r.Target != "count(*)" {
		details = append(details, a.MatchedText())
	}
	text := fmt.Sprintf("%s %s is %s%s.", opening(r), measureName(r.Target, false), a.Format(a.Value),
		bracketed(details))
	return text + nullsSentence(a.TargetNulls, a.Matched, a.Weighted, "are left out")
}

// figure writes a group's best estimate.
func figure(g infer.Group) string {
	switch {
	case g.Value == nil:
		return "unknown"
	case g.Probability != nil:
		return percent(*g.Value)
	}
	return g.Format(g.Value)
}

func groupsSentence(r infer.Request, answered *infer.Groups) string {
	by := strings.Join(answered.By, " and ")
	groups := slices.DeleteFunc(slices.Clone(answered.Groups), func(g infer.Group) bool { return g.Value == nil })
	if len(groups) == 0 {
		return fmt.Sprintf("%s rows have no group of %s with a value.", opening(r), by)
	}
	if groups[0].Distribution != nil {
		return fmt.Sprintf("%s distribution of %s is listed for %d groups of %s.", opening(r), r.Target, len(groups),
			by)
	}
	first, last := "highest", "lowest"
	slices.SortStableFunc(groups, func(a, b infer.Group) int { return cmp.Compare(*b.Value, *a.Value) })
	if r.Order == infer.OrderAscending {
		first, last = last, first
		slices.SortStableFunc(groups, func(a, b infer.Group) int { return cmp.Compare(*a.Value, *b.Value) })
	}
	word := func(g infer.Group) string { return strings.Join(g.Labels, ", ") + " (" + figure(g) + ")" }
	text := fmt.Sprintf("%s %s, by %s, is %s for %s",
		opening(r), measureName(r.Target, groups[0].Probability != nil), by, first, word(groups[0]))
	switch {
	case len(groups) == 1:
	case len(answered.Groups) < answered.GroupCount:
		text += ", and next for " + word(groups[1])
	default:
		text += ", and " + last + " for " + word(groups[len(groups)-1])
	}
	return text + "." + groupNullsSentence(groups, answered.Weighted)
}

func groupNullsSentence(groups []infer.Group, weighted bool) string {
	var nulls, matched int64
	for _, g := range groups {
		if g.TargetNulls != nil && g.Matched != nil {
			nulls += *g.TargetNulls
			matched += *g.Matched
		}
	}
	if groups[0].Probability != nil {
		return nullsSentence(&nulls, &matched, weighted, "count as not meeting it")
	}
	return nullsSentence(&nulls, &matched, weighted, "are left out")
}

func comparisonSentence(r infer.Request, c *infer.Comparison) string {
	a, b := c.Groups[0], c.Groups[1]
	isRate := a.Probability != nil
	text := fmt.Sprintf("The %s is %s given %s, and %s given %s",
		measureName(r.Target, isRate), figure(a), a.Given, figure(b), b.Given)
	write := func(x *float64) string {
		if isRate {
			return strconv.FormatFloat(100**x, 'f', 1, 64)
		}
		return infer.FormatNumber(*x, false)
	}
	if d := c.Difference; d.Value != nil {
		text += ": a difference of " + write(d.Value)
		if isRate {
			text += " points"
		}
		if d.Low != nil && d.High != nil && *d.Low < *d.High {
			text += " (90% interval " + write(d.Low) + " to " + write(d.High) + ")"
		}
	}
	return text + "." + groupNullsSentence(c.Groups, c.Weighted)
}

func whySentence(r infer.Request, why *infer.Why) string {
	const named = 3
	write := func(x float64) string {
		if why.Measure == "rate" {
			return percent(x)
		}
		return infer.FormatNumber(x, false)
	}
	text := fmt.Sprintf("%s %s is %s", opening(r), measureName(why.Outcome, why.Measure == "rate"), write(why.Overall))
	var columns []string
	for _, driver := range why.Drivers {
		if driver.Echoes == "" && len(columns) < named {
			columns = append(columns, driver.Column)
		}
	}
	if columns == nil {
		return text + ", and no column tells more about it."
	}
	top := why.Drivers[0]
	return fmt.Sprintf("%s, and goes most with %s: it is %s where %s, and %s where %s. These need not be its causes.",
		text, strings.Join(columns, ", then "),
		write(top.Highest.Rate), top.Highest.Condition, write(top.Lowest.Rate), top.Lowest.Condition)
}

// withVerdict adds to a result's sentence the yes or no that the question asked for.
func withVerdict(r *Result, asks english.Asks) string {
	switch answered := r.Answered.(type) {
	case *infer.Answer:
		if asks == english.AsksAny {
			return anyVerdict(answered) + r.Answer
		}
	case *infer.Groups:
		if asks == english.AsksDependence {
			return r.Answer + dependenceVerdict(answered.Groups)
		}
	case *infer.Comparison:
		if asks == english.AsksDependence {
			return r.Answer + dependenceVerdict(answered.Groups)
		}
	}
	return r.Answer
}

func anyVerdict(a *infer.Answer) string {
	switch {
	case a.Hits == nil:
		return ""
	case *a.Hits > 0:
		return "There are such rows. "
	case a.KeptRows < a.TotalRows:
		return "There is no such row in the model's sample, though the table may have some. "
	}
	return "There is no such row. "
}

// dependenceVerdict says whether groups differ by more than chance. Each group's standard error is taken from its
// 90% interval. Cochran's Q = sum((value - mean)² / error²), about the mean so weighted, is chi-squared with one
// degree of freedom fewer than there are groups if they do not differ, and is tested at 5%.
func dependenceVerdict(groups []infer.Group) string {
	const errorsInInterval, level = 2 * 1.645, 0.05
	var values, weights []float64
	for _, g := range groups {
		if g.Value != nil && g.Low != nil && g.High != nil && *g.High > *g.Low {
			standardError := (*g.High - *g.Low) / errorsInInterval
			values = append(values, *g.Value)
			weights = append(weights, 1/(standardError*standardError))
		}
	}
	if len(values) < 2 {
		return ""
	}
	mean, q := floats.Dot(values, weights)/floats.Sum(weights), 0.0
	for i, value := range values {
		q += weights[i] * (value - mean) * (value - mean)
	}
	if mathext.GammaIncRegComp(float64(len(values)-1)/2, q/2) < level {
		return " The groups differ by more than chance, so the two are dependent, though neither need cause the other."
	}
	return " The groups differ no more than chance would make them, so the two may be independent."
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
