package infer

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/internal/parallel"
	"github.com/tablebayes/tablebayes/stages/infer/internal/rowset"
)

// indexBudget bounds a model's row indexes: about twenty columns of a million rows. Later columns are scanned.
const indexBudget = 256 << 20

// keptRows counts the kept rows that meet conditions.
type keptRows struct {
	network *arrowbn.Network
	rows    int
	store   rowStore
	// table waits for a column, which proves the manifest's number of rows before memory is sized by it.
	table   *rowset.Table
	prepare func() error
	columns []keptColumn
}

// A rowStore holds the kept rows: a run, or a table in memory.
type rowStore interface {
	Column(name string) (*arrowbn.Column, error)
	Weights() (*arrowbn.Weights, error)
}

type rowsInMemory struct {
	table     *arrowbn.Table
	totalRows int64
}

func (r rowsInMemory) Column(name string) (*arrowbn.Column, error) { return r.table.Column(name), nil }

func (r rowsInMemory) Weights() (*arrowbn.Weights, error) {
	if r.table.Weights != nil {
		return r.table.Weights, nil
	}
	return artifacts.EvenWeights(r.table.Rows(), r.totalRows), nil
}

type keptColumn struct {
	reading sync.Mutex
	ready   atomic.Bool
	values  *arrowbn.Column
	rows    *rowset.Column
	hasNull bool
}

func newKeptRows(network *arrowbn.Network, rows int64, store rowStore) *keptRows {
	if rows <= 0 {
		return nil
	}
	k := &keptRows{network: network, rows: int(rows), store: store, columns: make([]keptColumn, len(network.Nodes()))}
	k.prepare = sync.OnceValue(func() error {
		weights, err := store.Weights()
		if err != nil {
			return err
		}
		k.table = rowset.New(k.rows, indexBudget)
		k.table.Weigh(weights)
		return nil
	})
	return k
}

// load reads, in parallel, those of the variables' columns that have not been read. The other methods need them.
func (k *keptRows) load(variables []int) error {
	variables = slices.DeleteFunc(variables, func(i int) bool { return k.columns[i].ready.Load() })
	if len(variables) == 0 {
		return nil
	}
	missing := slices.Clone(variables)
	return parallel.For(context.Background(), len(missing), func(_, i int) error { return k.loadColumn(missing[i]) })
}

func (k *keptRows) loadColumn(variable int) error {
	c := &k.columns[variable]
	c.reading.Lock()
	defer c.reading.Unlock()
	if c.ready.Load() {
		return nil
	}
	v := k.network.Nodes()[variable].Variable
	values, err := k.store.Column(v.Name)
	if err != nil {
		return err
	}
	if values == nil || len(values.Codes) != k.rows || (values.Kind == arrowbn.Text) != (v.Kind == arrowbn.Text) {
		return fmt.Errorf("the model is damaged: its %d kept rows have no column %q of kind %s; build it again", k.rows, v.Name, v.Kind)
	}
	if err := k.prepare(); err != nil {
		return err
	}
	c.values, c.rows = values, rowset.NewColumn(values.Codes, values.Distinct()+1)
	c.hasNull = slices.Contains(values.Codes, 0)
	c.ready.Store(true)
	return nil
}

// has reports whether some kept row has a value.
func (k *keptRows) has(variable int, value arrowbn.Value) (found bool) {
	if column := k.columns[variable].values; column.Kind == arrowbn.Text {
		_, found = slices.BinarySearch(column.Texts, value.Text)
	} else {
		_, found = slices.BinarySearch(column.Numbers, value.Number)
	}
	return found
}

// count returns the number of kept rows that meet all the conditions.
func (k *keptRows) count(conditions ...arrowbn.Condition) int64 {
	set := k.narrow(k.table.All(), event{conditions: conditions})
	defer set.Release()
	return set.Count()
}

func (k *keptRows) counts(targetEvent, given event) counts {
	target := targetEvent.conditions
	matching := k.narrow(k.table.All(), given)
	defer matching.Release()
	matched := matching.Sum()
	if matched.Rows == 0 {
		return counts{}
	}
	// The target is NULL on the rows where no part of it is false, less those where all are true.
	hitting, nullable := matching.Subset(), false
	notFalse := make([][]uint32, len(target))
	var undecided []uint32
	for i, t := range target {
		column := &k.columns[t.Variable()]
		runs := t.Codes(column.values)
		hitting.Keep(column.rows, runs)
		notFalse[i] = otherCodes(t.Not().Codes(column.values), uint32(column.values.Distinct()+1))
		undecided = codesBetween(runs, notFalse[i])
		nullable = nullable || column.present(undecided) > 0
	}
	for _, t := range targetEvent.clauses {
		hitting.Intersect(t.yes)
		nullable = true
	}
	hits := hitting.Sum()
	c := countsOf(matched, hits)
	hitting.Release()
	switch {
	case !nullable:
	case len(target) == 1 && targetEvent.clauses == nil: // these are mostly the column's NULLs, which targets share
		matching.Keep(k.columns[target[0].Variable()].rows, undecided)
		c.nulls = tableRows(matching.Sum())
	default:
		for i, t := range target {
			matching.Keep(k.columns[t.Variable()].rows, notFalse[i])
		}
		for _, t := range targetEvent.clauses {
			matching.Subtract(t.no)
		}
		c.nulls = tableRows(matching.Sum().Less(hits))
	}
	return c
}

// present counts the codes in runs, leaving out NULL's if no row has it.
func (c *keptColumn) present(runs []uint32) (codes uint32) {
	for ; len(runs) > 0; runs = runs[2:] {
		if codes += runs[1] - runs[0]; runs[0] == 0 && runs[1] > 0 && !c.hasNull {
			codes--
		}
	}
	return codes
}

// otherCodes returns the runs of the codes below limit that are not in runs. Some may be empty.
func otherCodes(runs []uint32, limit uint32) []uint32 {
	return append(slices.Insert(runs, 0, 0), limit)
}

// codesBetween returns the runs of the codes that are in outer and not in inner, which lies within it.
func codesBetween(inner, outer []uint32) []uint32 {
	edges := slices.Concat(inner, outer)
	slices.Sort(edges)
	runs := edges[:0]
	for _, edge := range edges {
		if last := len(runs) - 1; last >= 0 && runs[last] == edge {
			runs = runs[:last]
		} else {
			runs = append(runs, edge)
		}
	}
	return runs
}

// byState adds up the rows that meet the given, in each of a variable's states.
func (k *keptRows) byState(variable int, given event) (hits []rowset.Sum) {
	matching := k.narrow(k.table.All(), given)
	defer matching.Release()
	v, column := k.network.Nodes()[variable].Variable, &k.columns[variable]
	hits = make([]rowset.Sum, len(v.States))
	matching.Sums(column.rows, func(code uint32, sum rowset.Sum) {
		if state := v.StateOf(column.values.Value(code)); state >= 0 {
			hits[state].Add(sum)
		}
	})
	return hits
}
