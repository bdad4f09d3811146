package spark

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/stages/scan"
	"github.com/tablebayes/tablebayes/stages/scan/internal/place"
	"github.com/tablebayes/tablebayes/stages/scan/internal/rarity"
)

// classBase packs a class into one number for SQL: state·classBase + level.
const classBase = 256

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
		levels = append(levels, fmt.Sprintf("k%d %% %d", i, classBase))
	}
	for _, family := range plan.Families {
		levels = append(levels, familyLevelSQL(plan, family))
	}
	list := func(items []string) string { return strings.Join(items, ",\n") }
	// The draw is compared as a required level, so that the filter names the costly level only once.
	return fmt.Sprintf(`WITH
raw AS (SELECT %s, monotonically_increasing_id() AS place FROM %s),
classes AS (SELECT *, %s FROM raw),
draws AS (SELECT *, DOUBLE(shiftrightunsigned(xxhash64(%dL, place), 11) + 1) / %dD AS draw FROM classes)
SELECT %s FROM (SELECT * FROM draws WHERE greatest(%s) >= greatest(1D, log2(draw / %gD)) ORDER BY place)`,
		list(values), view, list(classes), s.options.Seed&math.MaxInt64, int64(1)<<53,
		list(names), list(levels), plan.Rate), nil
}

func pack(class rarity.Class) int { return int(class.State)*classBase + int(class.Level) }

// classSQL gives the packed class of the value x.
func classSQL(v rarity.Variable, x string) string {
	if v.Kind != arrowbn.Text {
		slots := make([]string, len(v.Slots))
		for i, class := range v.Slots {
			slots[i] = strconv.Itoa(pack(class))
		}
		return fmt.Sprintf("IF(%s IS NULL, %d, get(%s, %s))", x, pack(v.Null), arraySQL(slots, "INT"), slotSQL(v.Edges, x))
	}
	members := map[int][]string{}
	for _, text := range slices.Sorted(maps.Keys(v.Texts)) {
		class := pack(v.Texts[text])
		members[class] = append(members[class], literal(text))
	}
	return fmt.Sprintf("CASE WHEN %s IS NULL THEN %d%s ELSE %d END", x, pack(v.Null), casesSQL(x, members), pack(v.Unlisted))
}

// familyLevelSQL gives the level of a row's combination of the family's states.
func familyLevelSQL(plan *scan.Plan, family rarity.Family) string {
	cell := "0"
	for _, member := range family.Members {
		cell = fmt.Sprintf("(%s) * %d + k%d DIV %d", cell, len(plan.Variables[member].States), member, classBase)
	}
	cells := map[int][]string{}
	for index, level := range family.Levels {
		if level > 0 {
			cells[int(level)] = append(cells[int(level)], strconv.Itoa(index))
		}
	}
	return "CASE" + casesSQL("INT("+cell+")", cells) + " ELSE 0 END"
}

// casesSQL writes the branches of a CASE that gives each result where x is among that result's values.
func casesSQL(x string, values map[int][]string) string {
	var cases strings.Builder
	for _, result := range slices.Sorted(maps.Keys(values)) {
		fmt.Fprintf(&cases, " WHEN %s IN (%s) THEN %d", x, strings.Join(values[result], ", "), result)
	}
	return cases.String()
}
