package functions

import (
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/internal/rowscore"
	"github.com/tablebayes/tablebayes/sql/internal/capi"
)

// texts is a row's text arguments: the model, and up to two more.
type texts [3]string

// usualRows covers a chunk of DuckDB's usual size.
const usualRows = 2048

var everyRow = rowscore.Sequence(usualRows)

// A group is the rows of a call that have the same text arguments.
type group struct {
	texts texts
	rows  []int32
}

// eachGroup runs work once for each combination of a call's first few arguments, which are text. Rows in
// which any argument is NULL get NULL.
func eachGroup(call *capi.Call, count int, work func(r *run, g group) error) error {
	for _, g := range groups(call, count) {
		if err := useInScan(call.Scan, g.texts[0], func(r *run) error { return work(r, g) }); err != nil {
			return err
		}
	}
	return nil
}

func groups(call *capi.Call, count int) []group {
	textsOf := func(row int) (t texts) {
		for i, argument := range call.Arguments[:count] {
			t[i] = argument.Text(row)
		}
		return t
	}
	// The texts are copied, for a model's caches may keep them.
	newGroup := func(t texts, rows []int32) group {
		return group{texts{strings.Clone(t[0]), strings.Clone(t[1]), strings.Clone(t[2])}, rows}
	}
	if call.Rows <= usualRows && !slices.ContainsFunc(call.Arguments, (*capi.Vector).HasNull) &&
		!slices.ContainsFunc(call.Arguments[:count], func(v *capi.Vector) bool { return !v.IsConstant() }) {
		return []group{newGroup(textsOf(0), everyRow[:call.Rows])}
	}
	var all []group
	places := map[texts]int{}
	for row := range call.Rows {
		if slices.ContainsFunc(call.Arguments, func(v *capi.Vector) bool { return v.IsNull(row) }) {
			call.Result.SetNull(row)
			continue
		}
		t := textsOf(row)
		place, ok := places[t]
		if !ok {
			place, places[t], all = len(all), len(all), append(all, newGroup(t, nil))
		}
		all[place].rows = append(all[place].rows, int32(row))
	}
	return all
}

func runPath(call *capi.Call) error {
	return eachGroup(call, 1, func(r *run, g group) error {
		for _, row := range g.rows {
			call.Result.SetText(int(row), r.model.Run().Path())
		}
		return nil
	})
}
