package moves

import (
	"cmp"
	"math"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/stages/internal/family"
)

// Settings has the fields of structure.Options, which documents them. Convert with Settings(options).
type Settings struct {
	Search        string
	Score         string
	PriorWeight   float64
	EdgePenalty   float64
	EdgePrior     map[[2]string]float64
	MaxParents    int
	MaxTableRows  int
	MaxTableCells int
	MaxCost       int
	Required      []arrowbn.Edge
	Forbidden     []arrowbn.Edge
	Tiers         [][]string
	Init          *arrowbn.Graph
	Effort        float64
	Significance  float64
	Bootstrap     int
	Seed          uint64
}

const (
	// Each row of a table becomes a premise that is worded, stored and indexed.
	defaultTableRows = 5_000
	// A table with more entries than this has too few rows in most of them.
	defaultTableCells = 100_000
	// This many entries keep an exact answer well under a millisecond. A wide table gets more, since a
	// question touches only a part of its network.
	defaultCost, defaultCostPerVariable = 300_000, 3_000
)

// resolved fills in the defaults for a number of variables, and makes a limit that is off as high as it can be.
func (o Settings) resolved(variables int) Settings {
	o.Score = cmp.Or(o.Score, family.Dirichlet)
	if o.Score == family.Dirichlet {
		o.EdgePenalty = cmp.Or(o.EdgePenalty, math.Log(float64(max(variables, 2))))
	} else {
		o.PriorWeight = cmp.Or(o.PriorWeight, 10)
	}
	o.EdgePenalty = family.Round(max(o.EdgePenalty, 0))
	o.MaxParents = limit(o.MaxParents, variables, math.MaxInt)
	o.MaxTableRows = limit(o.MaxTableRows, defaultTableRows, family.MaxEntries)
	o.MaxTableCells = limit(o.MaxTableCells, defaultTableCells, family.MaxEntries)
	o.MaxCost = limit(o.MaxCost, max(defaultCost, defaultCostPerVariable*variables), math.MaxInt)
	return o
}

func limit(given, usual, most int) int {
	if given < 0 {
		return most
	}
	return min(cmp.Or(given, usual), most)
}
