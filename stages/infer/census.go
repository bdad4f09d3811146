package infer

import (
	"github.com/tablebayes/tablebayes/arrowbn"
)

// A model that keeps only a sample still has, in each variable's cells, the count of every value in the whole table.
// So a question that reads only one column, such as count(*) by that column, or its sum, need not be estimated.

// censusFor returns a model whose kept rows are the cells of the one variable that a question reads, each weighing
// as its count. It returns nil if the kept rows are as good, or the cells do not count each value apart.
func (m *Model) censusFor(a *aggregation, given event, keys []key) *Model {
	// A survey's cells hold its weights only scaled and rounded.
	if m.kept == nil || m.keepsAll() || m.isSurvey() {
		return nil
	}
	variables := append(given.variables(), variablesOfKeys(keys)...)
	isExtreme := a.function == minFunction || a.function == maxFunction
	needsOnlyEnds := isExtreme && len(variables) == 0 && a.argument.variable >= 0
	if a.argument != nil {
		variables = append(variables, a.argument.variables...)
	}
	store := &census{network: m.network, counts: []float64{float64(m.manifest.TotalRows)}}
	if len(variables) > 0 {
		for _, variable := range variables {
			if variable != variables[0] {
				return nil
			}
		}
		store = newCensus(m.network, variables[0], m.manifest.TotalRows, needsOnlyEnds)
	}
	if store == nil {
		return nil
	}
	manifest := *m.manifest
	manifest.KeptRows = manifest.TotalRows
	kept := newKeptRows(m.network, int64(len(store.counts)), store)
	return &Model{network: m.network, manifest: &manifest, kept: kept}
}

// A census is a rowStore with a row for each value of one column. All the other columns are NULL.
type census struct {
	network *arrowbn.Network
	column  *arrowbn.Column
	counts  []float64
}

// newCensus returns nil unless the variable's cells count all the rows, value by value. If only the least and the
// greatest value are needed, the cells between them may be ranges.
func newCensus(network *arrowbn.Network, variable int, totalRows int64, needsOnlyEnds bool) *census {
	v := network.Nodes()[variable].Variable
	c := &census{network: network, column: &arrowbn.Column{Field: v.Field}}
	counted := int64(0)
	add := func(code int, count int64) {
		c.column.Codes, c.counts = append(c.column.Codes, uint32(code)), append(c.counts, float64(count))
		counted += count
	}
	if null := v.NullState(); null >= 0 && v.States[null].Count > 0 {
		add(0, v.States[null].Count)
	}
	endsInRange := false
	for _, cell := range v.Cells {
		isRange := cell.Low != cell.High
		switch {
		case cell.Count == 0:
			continue
		case cell.Rest || (isRange && (!needsOnlyEnds || c.column.Distinct() == 0)):
			return nil
		case v.Kind == arrowbn.Text:
			c.column.Texts = append(c.column.Texts, cell.Text)
		default:
			c.column.Numbers = append(c.column.Numbers, cell.Low)
		}
		add(c.column.Distinct(), cell.Count)
		endsInRange = isRange
	}
	if counted != totalRows || endsInRange {
		return nil
	}
	return c
}

func (c *census) Column(name string) (*arrowbn.Column, error) {
	if c.column != nil && c.column.Name == name {
		return c.column, nil
	}
	field := c.network.Nodes()[c.network.Index(name)].Variable.Field
	return &arrowbn.Column{Field: field, Codes: make([]uint32, len(c.counts))}, nil
}

func (c *census) Weights() (*arrowbn.Weights, error) {
	return &arrowbn.Weights{Values: c.counts, Repeats: c.counts}, nil
}
