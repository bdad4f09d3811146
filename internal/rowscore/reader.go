package rowscore

import (
	"cmp"
	"math"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/predicate"
)

// assumedRows stands in for the size of the table behind an imported network.
const assumedRows = 1e6

// A reader turns one column's values into one variable's states.
type reader struct {
	variable int
	field    *arrowbn.Variable
	coder    *coder
	place    int
	column   Column
	zone     *time.Location

	// For a variable of numbers: a Text column is parsed as from, and then convert, if any, is applied.
	from    predicate.Type
	convert func(float64) float64
	// markers are the numbers that the build read as NULL, such as -999.
	markers []float64

	// For a variable of categories: spelled has the category that a number stands for, if the column has
	// numbers, and unseen is the rarity of a category that the table never had.
	spelled map[float64]*category
	unseen  float64

	// binner is set where trees split on the variable, and keepsValues where the goal needs more than its states.
	binner      *binner
	keepsValues bool
}

func typeOf(kind arrowbn.Kind, zoned bool) predicate.Type {
	switch kind {
	case arrowbn.Text:
		return predicate.Type{Kind: predicate.Text}
	case arrowbn.Boolean:
		return predicate.Type{Kind: predicate.Boolean}
	case arrowbn.Date:
		return predicate.Type{Kind: predicate.Date}
	case arrowbn.Time:
		return predicate.Type{Kind: predicate.Time}
	case arrowbn.Timestamp:
		if zoned {
			return predicate.Type{Kind: predicate.Instant}
		}
		return predicate.Type{Kind: predicate.Timestamp}
	}
	return predicate.Type{Kind: predicate.Double}
}

// canDerive is false for the hour of a date, which is unknown rather than midnight.
func canDerive(d arrowbn.Derivation, source Column) bool {
	return d != arrowbn.Hour || source.Kind != arrowbn.Date
}

func (e *Engine) newReader(variable, place int, column Column, derive bool) (*reader, error) {
	v := e.variable(variable)
	r := &reader{variable: variable, field: v, coder: e.coders[variable](), place: place, column: column, zone: e.zone}
	if v.TimeZone != "" {
		r.zone = v.Instant(0).Location()
	}
	if column.Kind == "" {
		return nil, fault.Input("the row's %q has a type that cannot be scored; cast it to %s", column.Name, v.SQLType)
	}
	r.from = typeOf(column.Kind, column.Zoned)
	if v.Kind == arrowbn.Text {
		rows := float64(e.manifest.TotalRows)
		if rows == 0 {
			rows = assumedRows
		}
		r.unseen = math.Log(2 * rows) // as if half a row had it
		return r, r.spell()
	}
	to := typeOf(v.Kind, v.TimeZone != "")
	if derive {
		to = typeOf(arrowbn.Timestamp, false) // the wall clock
	} else if v.SQLType == "FLOAT" {
		to.Kind = predicate.Float
	}
	if column.Kind == arrowbn.Text || column.Null {
		if r.from = to; derive && e.sourceIsZoned(v) {
			r.from = typeOf(arrowbn.Timestamp, true)
		}
	}
	if _, err := (predicate.Value{Type: r.from}).Cast(to, r.zone); err != nil {
		return nil, r.mismatch(to)
	}
	for marker := range v.Markers {
		if x, err := strconv.ParseFloat(marker, 64); err == nil && r.from.Numeric() && math.Abs(x) <= math.MaxFloat64 {
			r.markers = append(r.markers, x)
		}
	}
	if r.from != to || derive {
		r.convert = func(x float64) float64 {
			cast, _ := predicate.Value{Type: r.from, Number: x}.Cast(to, r.zone) // it fails by type alone
			if derive {
				return v.Derivation.Of(time.UnixMicro(int64(cast.Number)).UTC())
			}
			return cast.Number
		}
	}
	return r, nil
}

func (e *Engine) sourceIsZoned(derived *arrowbn.Variable) bool {
	source := e.net.Index(derived.Source)
	return source < 0 || e.variable(source).TimeZone != ""
}

func (r *reader) mismatch(wanted predicate.Type) error {
	return fault.Input("the row's %q holds %v, where the model has %v; cast it", r.column.Name, r.from.Kind, wanted.Kind)
}

// spell lets numbers, booleans and dates stand for the categories that spell them, as 2134 does for '02134'.
func (r *reader) spell() error {
	if r.column.Kind == arrowbn.Text {
		return nil
	}
	r.spelled = map[float64]*category{}
	for value, text := range r.field.Spellings(r.from, r.zone) {
		if r.column.Kind == arrowbn.Integer && math.Abs(value) >= predicate.ExactIntegers {
			r.column.Kind, r.spelled = arrowbn.Text, nil // only their digits tell such integers apart
			return nil
		}
		r.spelled[value] = r.coder.slot(text)
	}
	if len(r.spelled) == 0 && !r.column.Null {
		return r.mismatch(typeOf(arrowbn.Text, false))
	}
	return nil
}

// read fills in the states of a reader's variable, and its bins and values if they are wanted.
func (w *workspace) read(r *reader, batch Batch, rows []int32) error {
	if err := w.readStates(r, batch, rows); err != nil {
		return err
	}
	if r.binner != nil {
		w.bin(r)
	}
	if r.keepsValues {
		w.values[r.variable] = append(w.values[r.variable][:0], w.numbers...)
	}
	return nil
}

// readStates also leaves each row's number in w.numbers. For a category that is its rarity, and w.categories has
// the category's own number.
func (w *workspace) readStates(r *reader, batch Batch, rows []int32) error {
	states := resize(w.states[r.variable], len(rows))
	w.states[r.variable] = states
	if r.column.Kind == arrowbn.Text {
		batch.Texts(r.place, rows, w.texts, w.null)
		defer clear(w.texts) // they point into the batch
	} else {
		batch.Numbers(r.place, rows, w.numbers)
	}
	if r.field.Kind == arrowbn.Text {
		w.readCategories(r, states)
		return nil
	}
	if r.column.Kind == arrowbn.Text {
		if err := w.parse(r); err != nil {
			return err
		}
	}
	for _, marker := range r.markers {
		for i, x := range w.numbers {
			if x == marker {
				w.numbers[i] = math.NaN()
			}
		}
	}
	if r.convert != nil {
		convertAll(w.numbers, r.convert)
	}
	r.coder.numbers(w.numbers, states)
	return nil
}

// convertAll converts the finite numbers in place. That may take the calendar, which is slow, and values often recur
// among neighbouring rows, so recent results are remembered.
func convertAll(numbers []float64, convert func(float64) float64) {
	const rememberedBits = 8
	var recent [1 << rememberedBits]struct {
		from, to float64
		filled   bool
	}
	for i, x := range numbers {
		if math.IsNaN(x * 0) {
			continue
		}
		known := &recent[uint64(int64(x))*0x9e3779b97f4a7c15>>(64-rememberedBits)]
		if !known.filled || known.from != x {
			known.from, known.to = x, convert(x)
			known.filled = true
		}
		numbers[i] = known.to
	}
}

func (w *workspace) readCategories(r *reader, states []uint8) {
	for i := range states {
		var found *category
		switch {
		case r.spelled == nil && !w.null[i]:
			found = r.coder.slot(w.texts[i])
			if !found.used {
				found = r.find(w.texts[i])
			}
		case r.spelled != nil && !math.IsNaN(w.numbers[i]):
			found = cmp.Or(r.spelled[w.numbers[i]], &r.coder.unlisted)
		}
		if found == nil {
			states[i] = r.coder.null
			w.categories[i], w.numbers[i] = nullCategory, 0
			continue
		}
		states[i] = found.state
		w.categories[i], w.numbers[i] = found.number, found.rarity
		if found.state == unobserved {
			w.numbers[i] += r.unseen
		}
	}
}

// find returns the category that a text stands for: as it is, cleaned as a build cleans a CSV's cells, or in another
// letter case. That is nil for a marker of NULL, and the coder's unlisted one if nothing matches.
func (r *reader) find(text string) *category {
	if found := r.coder.slot(text); found.used {
		return found
	}
	clean := norm.NFC.String(strings.TrimSpace(text))
	if found := r.coder.slot(clean); found.used {
		return found
	}
	if r.meansNull(text) {
		return nil
	}
	if listed, ok := r.coder.caseless[strings.ToLower(clean)]; ok {
		return r.coder.slot(listed)
	}
	return &r.coder.unlisted
}

// meansNull reports whether the build read a text as NULL.
func (r *reader) meansNull(text string) bool {
	_, marker := r.field.Markers[strings.TrimSpace(text)]
	return marker
}

// parse turns the texts into numbers.
func (w *workspace) parse(r *reader) error {
	for i, text := range w.texts {
		if w.null[i] || strings.TrimSpace(text) == "" || r.meansNull(text) {
			w.numbers[i] = math.NaN()
			continue
		}
		cast, err := predicate.String(text).Cast(r.from, r.zone)
		if err != nil {
			return fault.Input("in the row's %q, %v; TRY_CAST the field to read such values as NULL", r.column.Name, err)
		}
		w.numbers[i] = cast.Number
	}
	return nil
}
