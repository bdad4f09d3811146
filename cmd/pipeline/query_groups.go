package main

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"github.com/tablebayes/tablebayes/internal/textutil"
	"github.com/tablebayes/tablebayes/stages/infer"
)

// The widths of the longest bar, in a distribution and in the wider table of groups.
const distributionBar, groupBar = 30, 20

func writeAggregate(w io.Writer, a *infer.Aggregate) {
	fmt.Fprintf(w, " = %s\n", a.Format(a.Value))
	if a.Low != nil && a.High != nil && !a.Exact() {
		fmt.Fprintf(w, "  90%% interval\t%s to %s\n", a.Format(a.Low), a.Format(a.High))
	}
	if a.Matched == nil {
		return
	}
	if a.Exact() {
		fmt.Fprintf(w, "  counted\texactly, on %s", a.MatchedText())
	} else {
		fmt.Fprintf(w, "  counted\t%s on %s", a.Format(a.Counted), matchedText(a.Basis))
	}
	if *a.TargetNulls > 0 {
		fmt.Fprintf(w, "; the value is NULL in %s", humanize.Comma(*a.TargetNulls))
	}
	fmt.Fprintln(w)
	if a.Network != nil && !a.Exact() {
		fmt.Fprintf(w, "  network\t%s\n", a.Format(a.Network))
	}
}

// aggregateLine writes an aggregate on one line, for a batch.
func aggregateLine(question string, a *infer.Aggregate) []byte {
	line := fmt.Appendf(nil, "%s = %s", question, a.Format(a.Value))
	if interval := rangeText(a.Measure, a.Format); interval != "" {
		line = fmt.Appendf(line, "  (%s)", interval)
	}
	if a.Matched != nil {
		line = fmt.Appendf(line, "  %s", rowsText(a.Basis, *a.Matched))
	}
	for _, warning := range a.Warnings {
		line = fmt.Appendf(line, "  [%s]", warning.Code)
	}
	return append(line, '\n')
}

// rangeText words a measure's interval. It is empty if there is none, or the value is exact.
func rangeText(m infer.Measure, format func(*float64) string) string {
	switch {
	case m.Exact() || (m.Low == nil && m.High == nil):
		return ""
	case m.High == nil:
		return "or more"
	case m.Low == nil:
		return "or less"
	}
	return format(m.Low) + " to " + format(m.High)
}

// writeSource ends a list's heading with the rows that it comes from.
func writeSource(w io.Writer, b infer.Basis) {
	if b.Matched != nil && *b.Matched > 0 {
		fmt.Fprintf(w, ", from %s", matchedText(b))
	}
	fmt.Fprintln(w)
}

func writeDistribution(w io.Writer, d *infer.Distribution) {
	writeSource(w, d.Basis)
	writeStates(w, "  ", d.States)
}

// writeStates draws a distribution. A long one ends where the values that are left are in no matching row.
func writeStates(w io.Writer, indent string, states []infer.StateEstimate) {
	const long, negligible = 20, 0.001
	shown := len(states)
	for len(states) > long && shown > 1 {
		last := states[shown-1]
		if last.Hits == nil || *last.Hits > 0 || last.Probability >= negligible {
			break
		}
		shown--
	}
	greatest := math.SmallestNonzeroFloat64
	for _, state := range states {
		greatest = max(greatest, state.Probability)
	}
	for _, state := range states[:shown] {
		chance := fmt.Sprintf("%6.3f", state.Probability)
		if 0 < state.Probability && state.Probability < negligible {
			chance = "<0.001"
		} else if 1-negligible < state.Probability && state.Probability < 1 {
			chance = ">0.999"
		}
		drawn := strings.TrimRight(chance+"  "+bar(state.Probability/greatest, distributionBar), " ")
		fmt.Fprintf(w, "%s%s\t%s\n", indent, textutil.OneLine(state.State), drawn)
	}
	if shown < len(states) {
		fmt.Fprintf(w, "%sand %s more in no matching row\n", indent, humanize.Comma(int64(len(states)-shown)))
	}
}

// bar draws a share of a width. A negative share is drawn in a lighter shade.
func bar(share float64, width int) string {
	length := int(math.Round(math.Abs(share) * float64(width)))
	if share < 0 {
		return strings.Repeat("░", length)
	}
	return strings.Repeat("█", length)
}

func writeGroups(w io.Writer, g *infer.Groups) {
	source := g.Basis
	if len(g.Groups) > 0 && g.Groups[0].Exact() {
		source.KeptRows = source.TotalRows // whatever is kept, they were counted on every row
	}
	writeSource(w, source)
	switch {
	case len(g.Groups) == 0:
		fmt.Fprintln(w, "  no groups")
	case g.Groups[0].Distribution != nil:
		writeGroupDistributions(w, g)
	default:
		labels := func(group infer.Group) []string { return group.Labels }
		writeTable(w, groupTable(g.Basis, g.By, g.Groups, labels), len(g.By))
	}
	if more := g.GroupCount - len(g.Groups); more > 0 {
		fmt.Fprintf(w, "  and %s more\n", humanize.Comma(int64(more)))
	}
}

func writeGroupDistributions(w io.Writer, g *infer.Groups) {
	for _, group := range g.Groups {
		names := make([]string, len(g.By))
		for i, name := range g.By {
			names[i] = name + " " + group.Labels[i]
		}
		fmt.Fprintf(w, "  %s", textutil.OneLine(strings.Join(names, ", ")))
		if group.Matched != nil {
			fmt.Fprintf(w, " (%s)", rowsText(g.Basis, *group.Matched))
		}
		fmt.Fprintln(w)
		writeStates(w, "    ", group.Distribution)
	}
}

// formatOf returns the way to write a group's numbers.
func formatOf(g infer.Group) func(*float64) string {
	if g.Probability == nil {
		return g.Format
	}
	return func(p *float64) string {
		if p == nil {
			return "NULL"
		}
		return chanceText(*p)
	}
}

// groupTable lays out groups under a heading: their labels, and then the estimate, its interval, what was counted if
// that differs, the rows and a bar.
func groupTable(b infer.Basis, names []string, groups []infer.Group, labels func(infer.Group) []string) [][]string {
	greatest := math.SmallestNonzeroFloat64
	for _, g := range groups {
		if g.Value != nil {
			greatest = max(greatest, math.Abs(*g.Value))
		}
	}
	table := [][]string{slices.Concat(names, []string{"value", "90% interval", "counted", rowsHeading(b), ""})}
	for _, g := range groups {
		format := formatOf(g)
		var counted, rows, drawn string
		if g.Matched != nil {
			rows = humanize.Comma(*g.Matched)
		}
		if g.Matched != nil && format(g.Counted) != format(g.Value) {
			counted = format(g.Counted)
		}
		if g.Value != nil && g.Text == "" {
			drawn = bar(*g.Value/greatest, groupBar)
		}
		numbers := []string{format(g.Value), rangeText(g.Measure, format), counted, rows, drawn}
		table = append(table, slices.Concat(labels(g), numbers))
	}
	return table
}

// writeTable aligns a table's first columns and its last to the left, and the rest to the right. It leaves out any
// column of numbers that has only its heading.
func writeTable(w io.Writer, table [][]string, labels int) {
	widths := make([]int, len(table[0]))
	used := make([]bool, len(widths))
	for at, row := range table {
		for i := range row {
			row[i] = textutil.OneLine(row[i])
			widths[i] = max(widths[i], utf8.RuneCountInString(row[i]))
			used[i] = used[i] || i < labels || (at > 0 && row[i] != "")
		}
	}
	for _, row := range table {
		var line strings.Builder
		for i, text := range row {
			switch {
			case !used[i]:
			case i < labels || i == len(row)-1:
				fmt.Fprintf(&line, "  %-*s", widths[i], text)
			default:
				fmt.Fprintf(&line, "  %*s", widths[i], text)
			}
		}
		fmt.Fprintln(w, strings.TrimRight(line.String(), " "))
	}
}

func writeComparison(w io.Writer, c *infer.Comparison) {
	fmt.Fprintln(w)
	side := func(g infer.Group) []string {
		if g.Given == "" {
			return []string{"all rows"}
		}
		return []string{g.Given}
	}
	table := groupTable(c.Basis, []string{""}, c.Groups, side)
	difference := "difference"
	if c.Groups[0].Text != "" {
		difference += " in seconds"
	}
	table = append(table, contrastRow(difference, c.Difference, c.Groups[0].Exact() && c.Groups[1].Exact()))
	if c.Ratio.Value != nil {
		table = append(table, contrastRow("ratio", c.Ratio, false))
	}
	writeTable(w, table, 1)
}

func contrastRow(name string, c infer.Contrast, exact bool) []string {
	format := func(x *float64) string {
		if x == nil {
			return "NULL"
		}
		return infer.FormatNumber(*x, exact)
	}
	counted := ""
	if c.Counted != nil && format(c.Counted) != format(c.Value) {
		counted = format(c.Counted)
	}
	interval := ""
	if c.Low != nil && c.High != nil && *c.Low < *c.High {
		interval = format(c.Low) + " to " + format(c.High)
	}
	return []string{name, format(c.Value), interval, counted, "", ""}
}
