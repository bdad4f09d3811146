package infer

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/parallel"
	"github.com/tablebayes/tablebayes/stages/infer/internal/rowset"
)

// indexBudget bounds a model's row indexes: about twenty columns of a million rows. Later columns are scanned.
const indexBudget = 256 << 20

// keptRows counts the kept rows that meet conditions.
type keptRows struct {
	network *arrowbn.Network
	rows    int
	read    func(name string) (*arrowbn.Column, error)
	// table waits for a column, which proves the manifest's number of rows before memory is sized by it.
	table   func() *rowset.Table
	columns []keptColumn
}

type keptColumn struct {
	reading sync.Mutex
	ready   atomic.Bool
	values  *arrowbn.Column
	rows    *rowset.Column
	hasNull bool
}

func newKeptRows(network *arrowbn.Network, rows int64, read func(string) (*arrowbn.Column, error)) *keptRows {
	if rows <= 0 {
		return nil
	}
	return &keptRows{
		network: network, rows: int(rows), read: read, columns: make([]keptColumn, len(network.Nodes())),
		table: sync.OnceValue(func() *rowset.Table { return rowset.New(int(rows), indexBudget) }),
	}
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
	values, err := k.read(v.Name)
	if err != nil {
		return err
	}
	if values == nil || len(values.Codes) != k.rows || (values.Kind == arrowbn.Text) != (v.Kind == arrowbn.Text) {
		return fmt.Errorf("the model is damaged: its %d kept rows have no column %q of kind %s; build it again", k.rows, v.Name, v.Kind)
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

func (k *keptRows) narrow(set *rowset.Set, conditions []arrowbn.Condition) *rowset.Set {
	for _, c := range conditions {
		column := &k.columns[c.Variable()]
		set.Keep(column.rows, c.Codes(column.values))
	}
	return set
}

// count returns the number of rows that meet all the conditions.
func (k *keptRows) count(conditions ...arrowbn.Condition) int64 {
	set := k.narrow(k.table().All(), conditions)
	defer set.Release()
	return set.Count()
}

type counts struct{ matched, hits, nulls int64 }

func (k *keptRows) counts(target, given []arrowbn.Condition) counts {
	matching := k.narrow(k.table().All(), given)
	defer matching.Release()
	c := counts{matched: matching.Count()}
	if c.matched == 0 {
		return c
	}
	// The target is NULL on the rows where no part of it is false, less those where all are true.
	hitting, nullable := matching.Subset(), false
	notFalse := make([][]uint32, len(target))
	for i, t := range target {
		column := &k.columns[t.Variable()]
		runs := t.Codes(column.values)
		hitting.Keep(column.rows, runs)
		notFalse[i] = otherCodes(t.Not().Codes(column.values), uint32(column.values.Distinct()+1))
		nullable = nullable || column.present(notFalse[i]) > column.present(runs)
	}
	c.hits = hitting.Count()
	hitting.Release()
	if nullable {
		for i, t := range target {
			matching.Keep(k.columns[t.Variable()].rows, notFalse[i])
		}
		c.nulls = matching.Count() - c.hits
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

// byState counts the rows that meet the given, in all and in each of a variable's states.
func (k *keptRows) byState(variable int, given []arrowbn.Condition) (matched int64, hits []int64) {
	matching := k.narrow(k.table().All(), given)
	defer matching.Release()
	v, column := k.network.Nodes()[variable].Variable, &k.columns[variable]
	hits = make([]int64, len(v.States))
	for code, count := range matching.Frequencies(column.rows) {
		if count == 0 {
			continue
		}
		if state := v.StateOf(column.values.Value(uint32(code))); state >= 0 {
			hits[state] += count
		}
		matched += count
	}
	return matched, hits
}
