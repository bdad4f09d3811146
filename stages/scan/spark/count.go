package spark

import (
	"context"
	"fmt"
	"math"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/tally"
)

// Counting turns each row into entries, one for each value and one for each family or group of families, and
// groups the entries. GROUPING SETS would do the same, but only for 64 columns. Numbers and families are grouped by
// one integer key. Texts have a query of their own, which reads only their columns, since a text in the key would
// slow every entry.
//
// Each query has two halves, because Spark compiles a chain of operators into one Java method, and the JVM never
// optimises a method of more than 8,000 bytes. The wide half has expressions for each variable, and packs a row into
// arrays. The narrow half unpacks and groups them. It does most of the work, and its code is small for any table.
//
// A value that has no state is a stray. Its row counts only for its strays.

// noState is a stray's state.
const noState = -1

// A counting is one call of Count.
type counting struct {
	session *session
	vars    []*arrowbn.Variable
	parents [][]int
	// states is the start of a query. It defines a table of that name, with each variable's value x and state s.
	states string

	counter   *tally.Counter
	found     []arrowbn.Node
	hasStrays bool
}

// Count implements scan.Source.
func (s *source) Count(ctx context.Context, vars []*arrowbn.Variable, parents [][]int) (*arrowbn.Counts, error) {
	if err := s.load(ctx); err != nil {
		return nil, err
	}
	states, err := s.statesSQL(vars)
	if err != nil {
		return nil, err
	}
	c := &counting{session: s.session, vars: vars, parents: parents, states: states, counter: tally.New(vars, parents)}
	for i, v := range vars {
		size := len(v.States)
		for _, p := range parents[i] {
			size *= len(vars[p].States)
		}
		c.found = append(c.found, arrowbn.Node{Variable: &arrowbn.Variable{}, Counts: make([]int64, size)})
	}
	if err := c.countKeys(ctx); err != nil {
		return nil, err
	}
	if err := c.countTexts(ctx); err != nil {
		return nil, err
	}
	var rows int64
	for _, count := range c.found[0].Counts {
		rows += count
	}
	c.counter.AddNodes(rows, c.found)
	return c.counter.Counts(), nil
}

func (s *source) statesSQL(vars []*arrowbn.Variable) (string, error) {
	var values, states []string
	for i, v := range vars {
		value, err := s.valueSQL(&v.Field)
		if err != nil {
			return "", err
		}
		values = append(values, fmt.Sprintf("%s AS x%d", value, i))
		states = append(states, fmt.Sprintf("%s AS s%d", stateSQL(v, fmt.Sprint("x", i)), i))
	}
	return fmt.Sprintf("WITH raw AS (SELECT %s %s FROM %s),\nstates AS (SELECT *, %s FROM raw)\n",
		endOfChain, commas(values), view, commas(states)), nil
}

// stateSQL gives the state of x, as Variable.StateOf does.
func stateSQL(v *arrowbn.Variable, x string) string {
	var state string
	if v.Kind == arrowbn.Text {
		states := map[string]int{}
		for _, text := range v.Categories() {
			states[text] = v.StateOf(arrowbn.Value{Text: text})
		}
		state = categorySQL(x, states, v.OtherState(), v.Cells)
	} else {
		last := v.StateOf(arrowbn.Value{Number: math.Inf(1)})
		var cuts []float64
		var states []int
		for s := range last {
			cuts, states = append(cuts, v.States[s].High), append(states, s)
		}
		state = rangeSQL(x, cuts, append(states, last))
	}
	return fmt.Sprintf("IF(%s IS NULL, %d, %s)", x, v.NullState(), state)
}

// noStraysSQL is true of a row all of whose values have states.
func (c *counting) noStraysSQL() string {
	states := make([]string, len(c.vars))
	for i := range states {
		states[i] = fmt.Sprint("s", i)
	}
	return fmt.Sprintf("least(0, %s) > %d", strings.Join(states, ", "), noState)
}

func (c *counting) addCell(variable int, cell arrowbn.Cell) {
	v := c.found[variable].Variable
	v.Cells = append(v.Cells, cell)
}

// countTexts counts the categories. Of those that a variable does not name, all but the first few come back as one.
// It follows countKeys, since it need not compute any state if no row has a stray.
func (c *counting) countTexts(ctx context.Context) error {
	var variables []int
	var texts, counted []string
	named := []string{"text IS NULL"}
	for i, v := range c.vars {
		if v.Kind != arrowbn.Text {
			continue
		}
		if categories := v.Categories(); len(categories) > 0 {
			named = append(named, fmt.Sprintf("(position = %d AND text IN (%s))", len(variables), literals(categories)))
		}
		variables = append(variables, i)
		texts = append(texts, fmt.Sprint("x", i))
		counted = append(counted, fmt.Sprintf("s%d = %d", i, noState))
	}
	if len(variables) == 0 {
		return nil
	}
	// The array strays says which of a row's texts count. It is NULL if they all do.
	strays := "CAST(NULL AS ARRAY<BOOLEAN>)"
	if c.hasStrays {
		strays = fmt.Sprintf("IF(%s, NULL, array(%s))", c.noStraysSQL(), commas(counted))
	}
	statement := c.states + fmt.Sprintf(`,
packed AS (SELECT %s array(%s) AS texts, %s AS strays FROM states),
entries AS (SELECT position, text, strays FROM packed LATERAL VIEW OUTER posexplode(texts) AS position, text),
grouped AS (SELECT position, text, count(*) AS n FROM entries WHERE get(strays, position) IS NOT FALSE GROUP BY 1, 2),
marked AS (SELECT *, %s AS named FROM grouped),
ranked AS (SELECT *, named OR row_number() OVER (PARTITION BY position ORDER BY named, text) <= %d AS kept FROM marked)
SELECT position, kept, IF(kept, text, NULL), sum(n) FROM ranked GROUP BY 1, 2, 3`,
		endOfChain, commas(texts), strays, strings.Join(named, " OR "), arrowbn.MaxCells)
	return c.session.each(ctx, statement, func(columns []arrow.Array, row int) {
		i, count := variables[columns[0].(*array.Int32).Value(row)], columns[3].(*array.Int64).Value(row)
		switch {
		case !columns[1].(*array.Boolean).Value(row):
			c.addCell(i, arrowbn.Cell{Rest: true, Count: count})
		case columns[2].IsNull(row):
			c.counter.AddNulls(i, count)
		default:
			c.addCell(i, arrowbn.Cell{Text: strings.Clone(columns[2].ValueStr(row)), Count: count})
		}
	})
}
