// Package infer answers probability questions from a model, and scores rows with it. It needs no cgo.
package infer

import (
	"errors"
	"math"
	"sync/atomic"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/lookup"
	"github.com/tablebayes/tablebayes/premises"
)

// A Model is one run, ready for questions. It is safe for concurrent use.
type Model struct {
	network  *arrowbn.Network
	manifest *artifacts.Manifest
	run      *artifacts.Run
	kept     *keptRows // nil if there are none, or they do not apply
	premises func() ([]premises.Premise, error)
	edges    func() ([]arrowbn.Edge, error)
	trees    func() ([]artifacts.TreeNode, error) // nil after an intervention
	// forced holds the interventions of Do, which every given includes.
	forced     []arrowbn.Condition
	lastDone   atomic.Pointer[intervention]
	conjuncts  boundConjuncts
	scoring    rowScoring
	ruleFinder ruleFinder
}

// Open opens a model's current run, or one run. A kept column is read when a question first names it.
func Open(path string) (*Model, error) {
	run, err := artifacts.Open(path)
	if err != nil {
		return nil, err
	}
	network, err := run.Network()
	if err != nil {
		return nil, errors.Join(err, run.Close())
	}
	m := &Model{network: network, manifest: new(run.Manifest()), run: run, premises: run.Premises, edges: run.Edges}
	m.trees = run.Trees
	m.kept = newKeptRows(network, m.manifest.KeptRows, run)
	m.countKeptRows()
	return m, nil
}

// New makes a model of contents in memory, which must not change afterwards. It needs only the network.
func New(c *artifacts.Contents) (*Model, error) {
	if c == nil || c.Network == nil {
		return nil, fault.Input("a model needs a network")
	}
	manifest, rows := c.Manifest, c.Rows
	m := &Model{
		network:  c.Network,
		manifest: &manifest,
		premises: func() ([]premises.Premise, error) { return c.Premises, nil },
		edges:    func() ([]arrowbn.Edge, error) { return c.Edges, nil },
		trees:    func() ([]artifacts.TreeNode, error) { return c.Trees, nil },
	}
	manifest.KeptRows = 0
	if rows == nil {
		return m, nil
	}
	manifest.KeptRows = int64(rows.Rows())
	manifest.TotalRows = max(manifest.TotalRows, manifest.KeptRows)
	m.kept = newKeptRows(c.Network, manifest.KeptRows, rowsInMemory{rows, manifest.TotalRows})
	m.countKeptRows()
	return m, nil
}

// Close lets the run be pruned. The model must not be used afterwards.
func (m *Model) Close() error {
	if m.run == nil {
		return nil
	}
	return m.run.Close()
}

// Network returns the model's network.
func (m *Model) Network() *arrowbn.Network { return m.network }

// Manifest returns the run's manifest, whose maps and slices the caller must not change.
func (m *Model) Manifest() artifacts.Manifest { return *m.manifest }

// Run returns the open run, or nil for a model made by New or Do.
func (m *Model) Run() *artifacts.Run { return m.run }

// columns finds the model's variables by name.
func (m *Model) columns() lookup.Columns {
	return lookup.Columns{Network: m.network, Treatments: m.manifest.Columns}
}

func (m *Model) variable(c arrowbn.Condition) *arrowbn.Variable {
	return m.network.Nodes()[c.Variable()].Variable
}

func (m *Model) networkWeight() float64 {
	if weight := m.manifest.NetworkWeight; weight > 0 && !math.IsInf(weight, 0) {
		return weight
	}
	return DefaultNetworkWeight
}

// countKeptRows has a table of counts that is kept whole say so, as its expanded table would.
func (m *Model) countKeptRows() {
	if m.manifest.KeepsAll() {
		m.manifest.KeptRows = m.manifest.TotalRows
	}
}

// keepsAll reports whether the kept rows are the whole table, so that what they lack never occurred.
func (m *Model) keepsAll() bool { return m.kept != nil && m.manifest.KeptRows >= m.manifest.TotalRows }

// isSurvey reports whether the rows have weights that are not counts.
func (m *Model) isSurvey() bool {
	return m.manifest.Weight != nil && m.manifest.Weight.Kind == artifacts.WeightSurvey
}
