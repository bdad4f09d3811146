package arrowbn

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/predicate"
)

// maxCastWork bounds the casts of a column's values in one predicate, to about a second of them. A
// comparison of text with numbers casts every category, and one through a cast column searches for its edges.
const maxCastWork = 1 << 20

// A binder turns an expression on one variable into sets of values.
type binder struct {
	variable *Variable
	named    []Value
	work     *int
}

func (b *binder) zone() *time.Location { return location(b.variable.TimeZone) }

func (b *binder) bind(e *predicate.Expr) (truth, error) {
	if !e.Logical() && !e.Direct() {
		return b.computed(e)
	}
	switch e.Op {
	case predicate.Column:
		return b.bareColumn(e)
	case predicate.Literal:
		return b.constant(e)
	case predicate.And:
		return b.join(e.Args, truth.and)
	case predicate.Or:
		return b.join(e.Args, truth.or)
	case predicate.In, predicate.Less, predicate.Greater:
		return b.comparison(e)
	}
	if e.Op == predicate.IsNull && e.Args[0].Op == predicate.Column {
		return exactly(valueSet{null: true}), nil
	}
	t, err := b.bind(e.Args[0])
	switch e.Op {
	case predicate.IsNull:
		return t.is(isNull), err
	case predicate.IsTrue:
		return t.is(isTrue), err
	default:
		return t.not(), err
	}
}

func (b *binder) join(args []*predicate.Expr, join func(t, u truth) truth) (truth, error) {
	if len(args) == 1 {
		return b.bind(args[0])
	}
	left, err := b.join(args[:len(args)/2], join)
	if err != nil {
		return truth{}, err
	}
	right, err := b.join(args[len(args)/2:], join)
	return join(left, right), err
}

func (b *binder) constant(e *predicate.Expr) (truth, error) {
	switch kind := e.Value.Type.Kind; {
	case kind == predicate.Null:
		return truth{}, nil
	case kind != predicate.Boolean || e.Casts != nil:
		return truth{}, fault.Input("a value stands alone in the condition on %q; repeat the column, or use IN (...)", b.variable.Name)
	case e.Value.Number == 0:
		return exactly(valueSet{}), nil
	}
	return exactly(valueSet{}.not()), nil
}

// bareColumn reads a column as a boolean. DuckDB would take any number but zero as true, but on a column
// that is not a flag that is far more often a slip.
func (b *binder) bareColumn(column *predicate.Expr) (truth, error) {
	v := b.variable
	flag := v.Kind == Boolean || v.Kind == Text && len(v.Categories()) <= 2 ||
		v.Kind == Integer && len(v.Cells) > 0 && v.Cells[0].Low >= 0 && v.Cells[len(v.Cells)-1].High <= 1
	if flag {
		no := &predicate.Expr{Op: predicate.Literal, Value: predicate.Value{Type: predicate.Type{Kind: predicate.Boolean}}}
		if t, err := b.comparison(&predicate.Expr{Op: predicate.In, Args: []*predicate.Expr{column, no}}); err == nil {
			return t.not(), nil
		}
	}
	return truth{}, fault.Input("column %q is not a boolean, so it is no condition by itself; compare it with a value", v.Name)
}

// sqlType gives the type that DuckDB would see.
func (f *Field) sqlType() predicate.Type {
	kind := predicate.Text
	switch f.Kind {
	case Number, Integer:
		if t, ok := predicate.ParseType(f.SQLType); ok && t.Kind >= predicate.Integer && t.Numeric() {
			return t
		}
		kind = predicate.Double
	case Boolean:
		kind = predicate.Boolean
	case Date:
		kind = predicate.Date
	case Time:
		kind = predicate.Time
	case Timestamp:
		if kind = predicate.Timestamp; f.TimeZone != "" {
			kind = predicate.Instant
		}
	}
	return predicate.Type{Kind: kind}
}

// A comparison sets a column, cast through each type of path in turn, against values of the last type.
type comparison struct {
	op     predicate.Op
	path   []predicate.Type
	values []predicate.Value
}

func (b *binder) comparison(e *predicate.Expr) (truth, error) {
	column, literals := e.Args[0], e.Args[1:]
	c, err := b.unify(e)
	if err != nil || len(c.values) == 0 {
		return truth{}, err
	}
	var set valueSet
	if b.variable.Kind == Text {
		set.texts, err = b.texts(c, column.Casts != nil)
	} else {
		set.numbers, err = b.numbers(c)
	}
	t := unlessNull(set)
	if len(c.values) < len(literals) {
		t.no = valueSet{} // with a NULL in the list, IN is never false
	}
	return t, err
}

// unify finds the one type in which DuckDB would compare the column and the values, and drops the NULLs.
func (b *binder) unify(e *predicate.Expr) (comparison, error) {
	c := comparison{op: e.Op, path: append(append(make([]predicate.Type, 0, 2), b.variable.sqlType()), e.Args[0].Casts...)}
	literals := e.Args[1:]
	if e.Peer != nil {
		literals = []*predicate.Expr{literals[0], e.Peer}
	}
	own := c.path[len(c.path)-1]
	common := own
	for i, literal := range literals {
		value, err := b.cast(literal.Value, literal.Casts)
		if err != nil {
			return c, err
		}
		if value.Type.Kind == predicate.Null {
			continue
		}
		var ok bool
		if common, ok = predicate.Common(common, value.Type); !ok {
			return c, fault.Input("column %q holds %v, and cannot be compared with %v; write a date or time in single quotes, and a number with none%s",
				b.variable.Name, own.Kind, value.Type.Kind, b.doubts())
		}
		if i == 0 || e.Peer == nil {
			c.values = append(c.values, value)
		}
	}
	c.path = append(c.path, common)
	for i, value := range c.values {
		var err error
		if c.values[i], err = b.cast(value, c.path[len(c.path)-1:]); err != nil {
			return c, err
		}
	}
	return c, nil
}

func (b *binder) cast(value predicate.Value, path []predicate.Type) (predicate.Value, error) {
	for _, to := range path {
		cast, err := value.Cast(to, b.zone())
		if _, marker := b.variable.Markers[value.Text]; err != nil && marker {
			return value, b.readAsNull(value.Text)
		} else if err != nil {
			return value, fault.Input("in the condition on %q, %w%s", b.variable.Name, err, b.doubts())
		}
		value = cast
	}
	return value, nil
}

// doubts ends the refusal of a value's type with what the column's numbers may really be, such as dates.
func (b *binder) doubts() string {
	var hints strings.Builder
	for _, doubt := range b.variable.Doubts {
		hints.WriteString("; the column " + doubt.Hint)
	}
	return hints.String()
}

func (b *binder) readAsNull(marker string) error {
	return fault.NoAnswer("%s was read as NULL in column %q; ask about %s IS NULL",
		predicate.Quote(marker), b.variable.Name, predicate.QuoteName(b.variable.Name))
}

func (b *binder) spend(casts int) error {
	if *b.work += casts; *b.work > maxCastWork {
		return fault.Input("too many comparisons cast column %q; compare it with values of its own type", b.variable.Name)
	}
	return nil
}

// matching returns the values that a comparison selects, given the range that equals each of its literals.
func matching[T float64 | string](c comparison, equal func(predicate.Value) (from, to T)) predicate.Set[T] {
	if c.op != predicate.In {
		from, to := equal(c.values[0])
		if c.op == predicate.Less {
			return predicate.Set[T]{Below: true, Edges: []T{from}}
		}
		return predicate.Set[T]{Edges: []T{to}}
	}
	spans := make([]predicate.Set[T], len(c.values))
	for i, value := range c.values {
		spans[i] = predicate.Span(equal(value))
	}
	return predicate.Fold(spans, predicate.Set[T].Or)
}

func equalNumber(v predicate.Value) (from, to float64) { return v.Number, after(v.Number) }

func (b *binder) numbers(c comparison) (predicate.Set[float64], error) {
	exact := true
	for i, to := range c.path[1:] {
		from := c.path[i]
		if !b.keepsOrder(from, to) {
			return predicate.Set[float64]{}, fault.Input("column %q cannot be cast from %v to %v here; compare it with values of its own type",
				b.variable.Name, from.Kind, to.Kind)
		}
		widened := from.Numeric() && to.Kind != predicate.Float && (to.Kind > from.Kind || to.Kind == from.Kind && to.Scale > from.Scale)
		exact = exact && (from == to || widened)
	}
	if exact {
		for _, value := range c.values {
			if c.op == predicate.In && !math.IsInf(value.Number, 0) {
				b.named = append(b.named, Value{Number: value.Number})
			}
		}
		return matching(c, equalNumber), nil
	}
	if err := b.spend(2 * 64 * len(c.values) * len(c.path)); err != nil {
		return predicate.Set[float64]{}, err
	}
	return matching(c, func(v predicate.Value) (from, to float64) {
		return b.firstReaching(c.path, v.Number), b.firstReaching(c.path, after(v.Number))
	}), nil
}

// keepsOrder reports whether a cast never makes a greater value the lesser, so that ranges stay ranges.
func (b *binder) keepsOrder(from, to predicate.Type) bool {
	if from.Kind == predicate.Instant && to.Kind == predicate.Timestamp {
		return b.zone() == time.UTC // elsewhere, clocks go back
	}
	return from == to || from.Dated() && to.Dated() || from.Numeric() && to.Numeric() && to.Kind != predicate.Boolean
}

// firstReaching finds by bisection the least raw value that is at least x once cast along path.
func (b *binder) firstReaching(path []predicate.Type, x float64) float64 {
	// A rank is a whole value itself, or else a float's bits, which rise with it.
	limit, valueAt := int64(1)<<58, func(rank int64) float64 { return float64(rank) }
	switch b.variable.Kind {
	case Date:
		limit /= int64(24 * time.Hour / time.Microsecond)
	case Number:
		limit = int64(math.Float64bits(math.MaxFloat64))
		valueAt = func(rank int64) float64 {
			return math.Copysign(math.Float64frombits(uint64(max(rank, -rank))), float64(rank))
		}
	}
	low, high := -limit, limit
	for low < high {
		middle := low + int64(uint64(high-low)/2)
		cast, _ := b.cast(predicate.Value{Type: path[0], Number: valueAt(middle)}, path[1:]) // keepsOrder allowed each step
		if cast.Number >= x {
			high = middle
		} else {
			low = middle + 1
		}
	}
	return valueAt(low)
}

func isText(t predicate.Type) bool { return t.Kind == predicate.Text }

// isLongCode reports whether a value is an exact number in SQL, and too large to be one as a float64.
func isLongCode(v predicate.Value) bool {
	exact := v.Type.Kind == predicate.Integer || v.Type.Kind == predicate.Decimal
	return exact && math.Abs(v.Number) >= predicate.ExactIntegers
}

func (b *binder) texts(c comparison, castByUser bool) (predicate.Set[string], error) {
	if slices.ContainsFunc(c.path, func(t predicate.Type) bool { return !isText(t) }) {
		if !slices.ContainsFunc(c.values, isLongCode) {
			return b.castCategories(c, castByUser)
		}
		// A float64 would match such a number's neighbours too, so it is taken as the category that it spells.
		unlisted := func(value predicate.Value) bool { return value.Text == "" || !b.variable.lists(value.Text) }
		if c.op != predicate.In || castByUser || slices.ContainsFunc(c.values, unlisted) {
			return predicate.Set[string]{}, fault.Input("column %q holds text, and a number past 2^53 is compared "+
				"only with a category that spells it; name its categories in single quotes", b.variable.Name)
		}
	}
	if b.variable.SQLType == "UUID" && !castByUser {
		for i := range c.values {
			c.values[i].Text = strings.ToLower(c.values[i].Text) // as DuckDB writes one
		}
	}
	if c.op != predicate.In && b.variable.Order != nil && !castByUser {
		return b.ranked(c.op, c.values[0].Text)
	}
	for _, value := range c.values {
		if c.op != predicate.In {
			break
		}
		if !b.variable.lists(value.Text) && !b.variable.HasUnlisted() {
			return predicate.Set[string]{}, b.unknownCategory(value.Text)
		}
		b.named = append(b.named, Value{Text: value.Text})
	}
	return matching(c, func(v predicate.Value) (from, to string) { return v.Text, afterText(v.Text) }), nil
}

// afterText returns the text that comes next in byte order.
func afterText(text string) string { return text + "\x00" }
