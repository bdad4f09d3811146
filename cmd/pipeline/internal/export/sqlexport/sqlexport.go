// Package sqlexport writes plain SQL that scores rows as bn_score does, for engines without the extension.
//
// The statement maps each given column to a state with a CASE, and joins the rows to a table that holds the
// target's probability for every combination of those states.
package sqlexport

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/lookup"
	"github.com/tablebayes/tablebayes/internal/parallel"
	"github.com/tablebayes/tablebayes/internal/suggest"
)

// maxCombinations keeps the statement within about 20 MB. It allows four or five columns of a default model.
const maxCombinations = 1_000_000

// Options says what to score.
type Options struct {
	// Target is the condition whose probability is scored.
	Target string
	// Given names the columns that each row supplies.
	Given []string
	// Dialect is "duckdb", the default, or "spark".
	Dialect string
	// From is SQL for the table to score: "input" by default.
	From string
}

// Write writes one SELECT that yields the table's columns and "probability", or "bn_probability" if the
// model's table had a column of that name.
func Write(ctx context.Context, w io.Writer, n *arrowbn.Network, manifest artifacts.Manifest, o Options) error {
	d, ok := dialects[cmp.Or(o.Dialect, "duckdb")]
	if !ok {
		return fault.Input("there is no dialect %q%s", o.Dialect, suggest.Hint(o.Dialect, slices.Collect(maps.Keys(dialects))))
	}
	if strings.TrimSpace(o.Target) == "" || len(o.Given) == 0 {
		return fault.Input("%s needs a target and its given columns, such as %s and %s", fault.Option("format").Set("sql"),
			fault.Option("target").Set("delay > 15"), fault.Option("given_columns").Set("carrier,hour"))
	}
	known := lookup.Columns{Network: n, Treatments: manifest.Columns}
	boxes, err := known.TargetBoxes(o.Target)
	if err != nil {
		return err
	}
	given, err := givenVariables(known, boxes[0], o.Given)
	if err != nil {
		return err
	}
	digits, size := make([]digit, len(given)), 1.0
	for i, variable := range given {
		if digits[i], err = d.digit(n, manifest, variable); err != nil {
			return err
		}
		size *= float64(digits[i].base)
	}
	if size > maxCombinations {
		return fault.Input("the given columns have %.3g combinations of states, and plain SQL holds at most %d; "+
			"give fewer columns, or score with bn_score or `pipeline score`", size, maxCombinations)
	}
	slices.SortStableFunc(digits, func(a, b digit) int { return a.base - b.base }) // the last costs least
	scores := make([]float64, int(size))
	for _, box := range boxes {
		part, err := tabulate(ctx, n, box, digits, len(scores))
		if err != nil {
			return err
		}
		for i, p := range part {
			scores[i] = min(1, scores[i]+p)
		}
	}
	name := "probability"
	if n.Index(name) >= 0 || slices.ContainsFunc(manifest.Columns, func(t artifacts.Treatment) bool { return strings.EqualFold(t.Column, name) }) {
		name = "bn_probability" // or a query over the result would silently read the table's own
	}
	return d.statement(w, name, cmp.Or(o.From, "input"), digits, scores)
}

// givenVariables lists the variables that the columns give. A date gives its parts too, and the target's own
// columns give nothing.
func givenVariables(known lookup.Columns, target []arrowbn.Finding, columns []string) ([]int, error) {
	n := known.Network
	asked := func(name string) bool {
		return slices.ContainsFunc(target, func(f arrowbn.Finding) bool { return f.Variable == n.Index(name) })
	}
	var given []int
	for _, column := range columns {
		matched := false
		for i, node := range n.Nodes() {
			v := node.Variable
			gives := func(name string) bool {
				return strings.EqualFold(name, v.Name) || v.Derivation != "" && strings.EqualFold(name, v.Source)
			}
			if !gives(column) && !gives(strings.TrimSpace(column)) {
				continue
			}
			if matched = true; !asked(v.Name) && (v.Derivation == "" || !asked(v.Source)) {
				given = append(given, i)
			}
		}
		if !matched {
			return nil, known.Missing(column)
		}
	}
	slices.Sort(given)
	return slices.Compact(given), nil
}

// tabulate returns the target's probability for each combination, the last digit changing fastest. It is NaN
// where the combination cannot happen.
func tabulate(ctx context.Context, n *arrowbn.Network, target []arrowbn.Finding, digits []digit, size int) ([]float64, error) {
	// Any window of this slice that holds its one 1 is a finding of one state.
	point := make([]float64, 2*arrowbn.MaxStates)
	point[arrowbn.MaxStates] = 1
	scores := make([]float64, size)
	if len(digits) == 0 {
		p, err := n.Probability(target, nil)
		return []float64{p}, err
	}
	last := digits[len(digits)-1]
	return scores, parallel.For(ctx, size/last.base, func(_, row int) error {
		given, rest := make([]arrowbn.Finding, 0, len(digits)+len(target)), row
		for _, d := range slices.Backward(digits[:len(digits)-1]) {
			states := len(n.Nodes()[d.variable].Variable.States)
			if state := rest % d.base; state < states {
				given = append(given, arrowbn.Finding{Variable: d.variable, Weights: point[arrowbn.MaxStates-state:][:states]})
			}
			rest /= d.base
		}
		return fillRow(scores[row*last.base:][:last.base], n, target, given, last.variable)
	})
}

// fillRow scores every state of one more variable at once, by Bayes' rule:
// P(target | given, x) = P(target | given) P(x | given, target) / P(x | given).
func fillRow(row []float64, n *arrowbn.Network, target, given []arrowbn.Finding, variable int) error {
	prior, err := n.Probability(target, given)
	if errors.Is(err, arrowbn.ErrImpossible) {
		for i := range row {
			row[i] = math.NaN()
		}
		return nil
	}
	if err != nil {
		return err
	}
	row[len(row)-1] = prior // for an unobserved variable; if it cannot be, its last state overwrites this
	plain, err := n.Distribution(variable, given)
	if err != nil {
		return err
	}
	tilted := make([]float64, len(plain))
	if prior > 0 {
		if tilted, err = n.Distribution(variable, append(given, target...)); err != nil {
			return err
		}
	}
	for s, p := range plain {
		row[s] = min(1, prior*tilted[s]/p) // 0/0 where the state cannot happen
	}
	return nil
}

func (d *dialect) statement(w io.Writer, name, from string, digits []digit, scores []float64) error {
	out := bufio.NewWriter(w)
	fmt.Fprint(out, "WITH bn_list AS (SELECT split('")
	for i, p := range scores {
		text := out.AvailableBuffer()
		if i > 0 {
			text = append(text, ',')
		}
		if !math.IsNaN(p) {
			text = strconv.AppendFloat(text, p, 'g', 13, 64)
		}
		_, _ = out.Write(text) // Flush reports the error
	}
	fmt.Fprintf(out, "', ',') AS scores),\nbn_scores AS (SELECT %s FROM bn_list)\n", d.explode)
	fmt.Fprintf(out, "SELECT %sbn_row.*, bn_scores.%s\nFROM %s AS bn_row\n", d.hint, name, from)
	fmt.Fprintf(out, "LEFT JOIN (SELECT place, TRY_CAST(score AS DOUBLE) AS %s FROM bn_scores) AS bn_scores\nON bn_scores.place = 0", name)
	stride := len(scores)
	for _, digit := range digits {
		stride /= digit.base
		fmt.Fprintf(out, "\n  + %d * %s", stride, digit.sql)
	}
	fmt.Fprintln(out)
	return out.Flush()
}
