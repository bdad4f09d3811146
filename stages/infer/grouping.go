package infer

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/predicate"
	"github.com/tablebayes/tablebayes/stages/infer/internal/rowset"
)

const (
	// fewValues is the most values that a column of numbers or dates may have, and be grouped by value.
	fewValues = 32
	// fewWholeValues is that limit for whole numbers, such as ages and years.
	fewWholeValues = 128
	// mostGroups bounds a result, at some tens of megabytes.
	mostGroups = 100_000
)

// A key is one thing that rows are grouped by. It puts each value in a class: the value itself, or the number of its
// state.
type key struct {
	*scalar
	// ranges is the variable whose states are the classes. It is nil if the values are.
	ranges *arrowbn.Variable
	// portions has the key's portions under no given, if it is to be forecast many times.
	portions map[arrowbn.Value][]possibility
}

// parseKeys binds what a request groups by. Each item may be a list with commas, unless it is a column's name.
func (m *Model) parseKeys(items []string) ([]key, error) { return m.parseKeysOf("by", items) }

// parseKeysOf is parseKeys for the items of any option, which its errors name.
func (m *Model) parseKeysOf(option string, items []string) ([]key, error) {
	var keys []key
	for _, item := range items {
		texts, rest := splitList(item)
		if rest != "" || m.network.Index(strings.TrimSpace(item)) >= 0 {
			texts = []string{strings.TrimSpace(item)}
		}
		for _, text := range texts {
			if text == "" {
				return nil, fault.Input("%s has an empty item; name columns, with commas between", fault.Option(option))
			}
			k, err := m.parseKey(text)
			if err != nil {
				return nil, err
			}
			if slices.ContainsFunc(keys, func(other key) bool { return other.field.Name == k.field.Name }) {
				return nil, fault.Input("%s names %q twice", fault.Option(option), predicate.Shorten(k.field.Name))
			}
			keys = append(keys, k)
		}
	}
	return keys, nil
}

func (m *Model) parseKey(text string) (key, error) {
	s, err := m.parseScalar(text)
	if err != nil {
		return key{}, err
	}
	k := key{scalar: s}
	if s.variable >= 0 && hasManyValues(m.network.Nodes()[s.variable].Variable) {
		k.ranges = m.network.Nodes()[s.variable].Variable
	}
	return k, nil
}

// hasManyValues reports whether a variable's values are numbers that are too many to list, or are not known.
func hasManyValues(v *arrowbn.Variable) bool {
	if v.Kind == arrowbn.Text || v.Kind == arrowbn.Boolean {
		return false
	}
	most := fewWholeValues
	for _, cell := range v.Cells {
		if cell.Low != cell.High {
			return true
		}
		if cell.Low != math.Trunc(cell.Low) || isTemporal(v.Kind) {
			most = fewValues
		}
	}
	return len(v.Cells) == 0 || len(v.Cells) > most
}

// label words a class.
func (k key) label(class arrowbn.Value) string {
	switch {
	case class == unlisted:
		return "(others)"
	case class.Null:
	case k.ranges != nil:
		return k.ranges.States[int(class.Number)].Label
	case k.field.Kind == arrowbn.Text && (class.Text == "NULL" || strings.TrimSpace(class.Text) == ""):
		return predicate.Quote(class.Text)
	}
	return k.field.Format(class)
}

// inJSON gives a class the type that it has in JSON: nil, a bool, a number or a string.
func (k key) inJSON(class arrowbn.Value) any {
	isNumber := k.field.Kind == arrowbn.Number || k.field.Kind == arrowbn.Integer
	switch {
	case class == arrowbn.Value{Null: true}:
		return nil
	case k.ranges != nil || !isFinite(class.Number):
	case k.field.Kind == arrowbn.Text && !class.Null:
		return class.Text
	case k.field.Kind == arrowbn.Boolean:
		return class.Number != 0
	case k.field.SQLType == "FLOAT":
		return float32(class.Number)
	case isNumber:
		return class.Number
	}
	return k.label(class)
}

// compareClasses orders classes as ORDER BY does, with NULL last.
func compareClasses(a, b arrowbn.Value) int {
	switch {
	case a.Null && !b.Null:
		return 1
	case b.Null && !a.Null:
		return -1
	case a.Null:
		return cmp.Compare(b.Text, a.Text) // the unlisted categories come before NULL
	}
	return cmp.Or(cmp.Compare(a.Number, b.Number), cmp.Compare(a.Text, b.Text))
}

func variablesOfKeys(keys []key) []int {
	var variables []int
	for _, k := range keys {
		variables = append(variables, k.variables...)
	}
	return variables
}

// A groupTally is what the kept rows say of one group. Without kept rows it has only its classes.
type groupTally struct {
	// classes has one for each key.
	classes []arrowbn.Value
	// places has the classes' numbers on their axes.
	places  []uint32
	matched rowset.Sum
	// nulls adds up the rows on which the target is NULL, and hits those on which a condition is true.
	nulls, hits rowset.Sum
	// values has an aggregate's argument, where it is not NULL. Text is all taken as zero, in a bar for each value.
	values histogram
	// byClass adds up the rows that have each class of a distribution's column.
	byClass map[arrowbn.Value]rowset.Sum
}

// A crosstab groups sets of kept rows by some keys.
type crosstab struct {
	axes []rowset.Axis
	// classes has, for each axis, the class that each of its numbers stands for.
	classes [][]arrowbn.Value
}

func (m *Model) newCrosstab(keys []key) (*crosstab, error) {
	c := &crosstab{}
	for _, k := range keys {
		values, rows, err := m.valuesOf(k.scalar)
		if err != nil {
			return nil, err
		}
		axis, classes := k.axis(values, rows)
		c.axes, c.classes = append(c.axes, axis), append(c.classes, classes)
	}
	return c, nil
}

// axis numbers the key's classes in a kept column. NULL is the first.
func (k key) axis(values *arrowbn.Column, rows *rowset.Column) (rowset.Axis, []arrowbn.Value) {
	axis := rowset.AxisOf(rows)
	var classes []arrowbn.Value
	if k.ranges == nil {
		for code := range uint32(axis.Size) {
			classes = append(classes, values.Value(code))
		}
		return axis, classes
	}
	classes = append(classes, arrowbn.Value{Null: true})
	for state := range k.ranges.States {
		classes = append(classes, arrowbn.Value{Number: float64(state)})
	}
	for code := uint32(1); code < uint32(axis.Size); code++ {
		axis.Classes[code] = uint32(k.ranges.StateOf(values.Value(code)) + 1)
	}
	axis.Size = len(classes)
	return axis, classes
}

// tallies groups a set in one pass. It calls add for each class of the last axes, if any are given, in each group.
// With no keys there is one group, even if the set is empty.
func (c *crosstab) tallies(
	set *rowset.Set, add func(*groupTally, []uint32, rowset.Sum), last ...rowset.Axis,
) ([]groupTally, error) {
	var list []groupTally
	keys := len(c.axes)
	tooMany := false
	set.Cross(slices.Concat(c.axes, last), func(places []uint32, sum rowset.Sum) {
		if list == nil || !slices.Equal(list[len(list)-1].places, places[:keys]) {
			if len(list) == mostGroups {
				tooMany = true
				return
			}
			list = append(list, c.newTally(places[:keys]))
		}
		t := &list[len(list)-1]
		t.matched.Add(sum)
		if add != nil {
			add(t, places[keys:], sum)
		}
	})
	if tooMany {
		return nil, tooManyGroups()
	}
	if keys == 0 && list == nil {
		return []groupTally{{}}, nil
	}
	return list, nil
}

func (c *crosstab) newTally(places []uint32) groupTally {
	t := groupTally{places: slices.Clone(places), classes: make([]arrowbn.Value, len(places))}
	for i, place := range places {
		t.classes[i] = c.classes[i][place]
	}
	return t
}

// visit groups a subset of the rows that the tallies came from.
func (c *crosstab) visit(subset *rowset.Set, list []groupTally, visit func(*groupTally, rowset.Sum)) {
	subset.Cross(c.axes, func(places []uint32, sum rowset.Sum) {
		for !slices.Equal(list[0].places, places) {
			list = list[1:]
		}
		visit(&list[0], sum)
	})
}

func tooManyGroups() error {
	return fault.NoAnswer("there are over %d groups; group by fewer or coarser columns, or narrow the given", mostGroups)
}
