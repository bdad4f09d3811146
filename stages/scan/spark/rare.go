package spark

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/stages/scan"
	"github.com/tablebayes/tablebayes/stages/scan/internal/place"
	"github.com/tablebayes/tablebayes/stages/scan/internal/rarity"
)

// levelBits packs a class into one number for SQL: the level is in so many low bits, and the state above them.
const levelBits = 8

// Rare implements scan.RareSource. The cluster finds each row's level and draws the rows.
func (s *source) Rare(ctx context.Context, plan *scan.Plan) (*arrowbn.Table, error) {
	if err := s.load(ctx); err != nil {
		return nil, err
	}
	o := s.options
	o.SampleRows, o.Fields = scan.MaxSampleRows, nil
	for _, v := range plan.Variables {
		o.Fields = append(o.Fields, v.Field)
	}
	statement, err := s.rareSQL(plan)
	if err != nil {
		return nil, err
	}
	rows, err := s.session.query(ctx, statement)
	if err != nil {
		return nil, err
	}
	defer rows.Release()
	if rows.NumRows() == 0 {
		return new(arrowbn.Table), nil
	}
	drawn, err := s.typeRows(ctx, rows, o)
	if err != nil {
		return nil, err
	}
	// A cluster's rows have no places of their own. These take the last of the file's, which the sample leaves free.
	for i := range drawn.Table.Places {
		drawn.Table.Places[i] = place.Of(o.FirstFile, int64(place.MaxRows-scan.MaxSampleRows+i))
	}
	return drawn.Table, nil
}

// rareSQL builds the query in layers: the columns c and the variables' values x, their classes k, then the level.
// The rows come in the table's order.
func (s *source) rareSQL(plan *scan.Plan) (string, error) {
	var values, names, classes []string
	levels := []string{"0"}
	for i, c := range s.columns {
		needed := slices.ContainsFunc(plan.Variables, func(v rarity.Variable) bool {
			return strings.EqualFold(cmp.Or(v.Source, v.Name), c.name)
		})
		if needed {
			values = append(values, fmt.Sprintf("%s AS c%d", c.expression, i))
			names = append(names, fmt.Sprintf("c%d AS %s", i, quote(c.name)))
		}
	}
	for i, v := range plan.Variables {
		value, err := s.valueSQL(&v.Field)
		if err != nil {
			return "", err
		}
		values = append(values, fmt.Sprintf("%s AS x%d", value, i))
		classes = append(classes, fmt.Sprintf("%s AS k%d", classSQL(v, fmt.Sprint("x", i)), i))
		levels = append(levels, fmt.Sprintf("k%d & %d", i, 1<<levelBits-1))
	}
	for _, family := range plan.Families {
		levels = append(levels, familyLevelSQL(plan, family))
	}
	// Spark would move the filter below the classes, and compute a class wherever the filter names it. It moves
	// nothing past the place, so that is taken beside them. The draw is compared as a required level, so that the
	// filter names the costly level only once.
	return fmt.Sprintf(`WITH
raw AS (SELECT %s FROM %s),
classes AS (SELECT *, %s, monotonically_increasing_id() AS place FROM raw)
SELECT %s FROM classes WHERE greatest(%s) >= greatest(1D, log2(%s / %sD))`,
		commas(values), view, commas(classes),
		commas(names), commas(levels), s.drawSQL(), number(plan.Rate)), nil
}

func pack(class rarity.Class) int { return int(class.State)<<levelBits + int(class.Level) }

// classSQL gives the packed class of the value x.
func classSQL(v rarity.Variable, x string) string {
	var class string
	if v.Kind == arrowbn.Text {
		classes := map[string]int{}
		for text, class := range v.Texts {
			classes[text] = pack(class)
		}
		class = categorySQL(x, classes, pack(v.Unlisted), v.Cells)
	} else {
		classes := make([]int, len(v.Slots))
		for i, class := range v.Slots {
			classes[i] = pack(class)
		}
		class = rangeSQL(x, v.Edges, classes)
	}
	return fmt.Sprintf("IF(%s IS NULL, %d, %s)", x, pack(v.Null), class)
}

// familyLevelSQL gives the level of a row's combination of the family's states.
func familyLevelSQL(plan *scan.Plan, family rarity.Family) string {
	cell := "0"
	for _, member := range family.Members {
		states := len(plan.Variables[member].States)
		cell = fmt.Sprintf("(%s) * %d + shiftright(k%d, %d)", cell, states, member, levelBits)
	}
	levels := make([]string, len(family.Levels))
	for i, level := range family.Levels {
		levels[i] = strconv.Itoa(int(level))
	}
	return fmt.Sprintf("get(%s, %s)", arraySQL(levels, "TINYINT"), cell)
}
