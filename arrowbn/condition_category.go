package arrowbn

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/predicate"
	"github.com/tablebayes/tablebayes/internal/suggest"
)

// Categories lists, in order, the categories that a Text variable names in its cells and states. A Rest
// cell stands for more.
func (v *Variable) Categories() []string {
	var names []string
	for _, cell := range v.Cells {
		if v.Kind == Text && !cell.Rest {
			names = append(names, cell.Text)
		}
	}
	for _, state := range v.States {
		names = append(names, state.Members...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (v *Variable) lists(category string) bool {
	return v.CellOf(Value{Text: category}) >= 0 || slices.ContainsFunc(v.States, func(s State) bool {
		_, found := slices.BinarySearch(s.Members, category)
		return found
	})
}

// HasUnlisted reports whether the table had categories that the variable does not name.
func (v *Variable) HasUnlisted() bool {
	if len(v.Cells) == 0 {
		return v.OtherState() >= 0
	}
	last := v.Cells[len(v.Cells)-1]
	return last.Rest && last.Count > 0
}

// Spellings maps each value of a type to the category that spells it, as '02134' spells 2134 and 'yes' spells true.
// Where several do, it takes the one that is written as the number prints, or else the first.
func (v *Variable) Spellings(t predicate.Type, zone *time.Location) map[float64]string {
	spellings := map[float64]string{}
	for _, category := range v.Categories() {
		cast, err := predicate.String(category).Cast(t, zone)
		if err != nil {
			continue
		}
		_, taken := spellings[cast.Number]
		if !taken || category == strconv.FormatFloat(cast.Number, 'f', -1, 64) {
			spellings[cast.Number] = category
		}
	}
	return spellings
}

// Caseless maps the lower case of each category to that category, unless two share it.
func (v *Variable) Caseless() map[string]string {
	caseless, shared := map[string]string{}, map[string]bool{}
	for _, category := range v.Categories() {
		lower := strings.ToLower(category)
		_, shared[lower] = caseless[lower]
		caseless[lower] = category
	}
	maps.DeleteFunc(caseless, func(lower, _ string) bool { return shared[lower] })
	return caseless
}

func (b *binder) unknownCategory(category string) error {
	v := b.variable
	if _, marker := v.Markers[category]; marker {
		return b.readAsNull(category)
	}
	hint := suggest.Hint(category, v.Categories())
	if v.NullState() >= 0 && (category == "" || strings.EqualFold(category, "NULL")) {
		hint = "; for missing values, ask about " + predicate.QuoteName(v.Name) + " IS NULL"
	}
	for _, raw := range slices.Sorted(maps.Keys(v.Labels)) {
		if category != "" && strings.HasPrefix(strings.ToLower(v.Labels[raw]), strings.ToLower(category)) && len(category) > len(raw) && v.lists(raw) {
			hint = "; did you mean " + strconv.Quote(raw) + " (" + v.Labels[raw] + ")?"
			break
		}
	}
	return fault.NoAnswer("column %q has no category %q%s", v.Name, predicate.Shorten(category), hint)
}

// castCategories compares text with numbers, booleans or dates. As in DuckDB it is the categories that are
// cast, so that 2134 equals '02134', and only equality is allowed unless the user wrote the cast.
func (b *binder) castCategories(c comparison, castByUser bool) (predicate.Set[string], error) {
	var none predicate.Set[string]
	v, common := b.variable, c.path[len(c.path)-1]
	categories := v.Categories()
	if !castByUser && c.op != predicate.In || v.HasUnlisted() || isText(common) {
		return none, fault.Input("column %q holds text, and cannot be compared with %v in this way; name its categories in single quotes%s",
			v.Name, common.Kind, suggest.Hint(c.values[0].Text, categories))
	}
	if err := b.spend(len(categories) * len(c.path)); err != nil {
		return none, err
	}
	wanted := matching(c, equalNumber)
	spans, found := []predicate.Set[string]{none}, map[float64]bool{}
	for _, category := range categories {
		cast, err := b.cast(predicate.String(category), c.path[1:])
		if err != nil && (castByUser || !common.Numeric() || common.Kind == predicate.Boolean) {
			return none, err
		}
		if err != nil || !wanted.Has(cast.Number) {
			continue // among categories such as '1', '2' and '3+', a number means the one that spells it
		}
		if written, err := strconv.ParseFloat(category, 64); err == nil && !castByUser && math.Abs(written-cast.Number) > 1e-6*math.Abs(written) {
			return none, fault.Input("column %q holds text, and SQL would round its category %s to match; name the categories in single quotes",
				v.Name, predicate.Quote(category))
		}
		spans, found[cast.Number] = append(spans, predicate.Span(category, afterText(category))), true
	}
	for _, value := range c.values {
		if c.op == predicate.In && !found[value.Number] && !castByUser && common.Numeric() && common.Kind != predicate.Boolean {
			return none, b.unknownCategory(strconv.FormatFloat(value.Number, 'f', -1, 64))
		}
	}
	return predicate.Fold(spans, predicate.Set[string].Or), nil
}
