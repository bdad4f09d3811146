package sqlexport

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/predicate"
	"github.com/tablebayes/tablebayes/internal/statesql"
)

// A dialect holds what differs between engines.
type dialect struct {
	*statesql.Dialect
	// explode turns the list of scores into rows of place, from 0, and score.
	explode, hint string
}

var dialects = map[string]*dialect{
	"duckdb": {statesql.DuckDB, "unnest(range(len(scores))) AS place, unnest(scores) AS score", ""},
	"spark":  {statesql.Spark, "posexplode(scores) AS (place, score)", "/*+ BROADCAST(bn_scores) */ "},
}

// A digit is SQL for one variable's state. The number after its last state stands for unobserved.
type digit struct {
	variable int
	base     int
	sql      string
}

func (d *dialect) digit(n *arrowbn.Network, manifest artifacts.Manifest, variable int) (digit, error) {
	v := n.Nodes()[variable].Variable
	if !d.Supports(v) {
		return digit{}, fault.Input("column %q holds times of day, for which this dialect has no type; leave it out", v.Name)
	}
	value := "bn_row." + d.Name(v.Name)
	if v.Derivation != "" {
		value = d.Part(v, "bn_row."+d.Name(v.Source), sourceZone(n, manifest, v.Source))
	}
	base := len(v.States)
	sql := statesql.Case(d.Lenient(v, value), func(state int) string {
		if state < 0 {
			state, base = len(v.States), len(v.States)+1
		}
		return strconv.Itoa(state)
	})
	return digit{variable, base, sql}, nil
}

// sourceZone returns the zone in which a column of instants is read, or "" for dates and wall clocks.
func sourceZone(n *arrowbn.Network, manifest artifacts.Manifest, source string) string {
	if i := n.Index(source); i >= 0 {
		return n.Nodes()[i].Variable.TimeZone
	}
	isZoned := func(t artifacts.Treatment) bool { return t.Column == source && t.SQLType == predicate.Zoned }
	if slices.ContainsFunc(manifest.Columns, isZoned) {
		return cmp.Or(manifest.TimeZone, "UTC")
	}
	return ""
}
