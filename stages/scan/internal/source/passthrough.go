package source

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/tablebayes/tablebayes/arrowbn"
)

// passes reports whether a column is only carried to the caller's output, and so must arrive there as it was written.
// A column that the query names is typed as usual, since the query may compute with it.
func (s *Spec) passes(column string) bool {
	return s.PassThrough && s.unused(column) && !strings.Contains(strings.ToLower(s.SQL), strings.ToLower(column))
}

// writtenKind returns the kind whose values print back as a column's texts, given that of its earlier texts, which is
// empty at first. It is Text for +47, 007, 1E5 and 1.10, which a number would change.
func (in *Input) writtenKind(earlier arrowbn.Kind, texts []string) arrowbn.Kind {
	isNumber := func(kind arrowbn.Kind) bool { return kind == arrowbn.Integer || kind == arrowbn.Number }
	for _, text := range texts {
		if text == "" || earlier == arrowbn.Text {
			continue
		}
		switch kind := printsAs(text); {
		case earlier == "" || earlier == kind:
			earlier = kind
		case isNumber(earlier) && isNumber(kind) && in.Format != formatCSV:
			earlier = arrowbn.Number // the other formats hold numbers, for which 3 and 3.0 are one
		default:
			earlier = arrowbn.Text
		}
	}
	return earlier
}

// printsAs returns the kind of the value that DuckDB would print as this text.
func printsAs(text string) arrowbn.Kind {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil && strconv.FormatInt(n, 10) == text {
		return arrowbn.Integer
	}
	if x, err := strconv.ParseFloat(text, 64); err == nil {
		printed := strconv.FormatFloat(x, 'f', -1, 64)
		if x == math.Trunc(x) {
			printed += ".0"
		}
		hasNoExponent := x == 0 || (1e-4 <= math.Abs(x) && math.Abs(x) < 1e15)
		if hasNoExponent && printed == text {
			return arrowbn.Number
		}
		return arrowbn.Text
	}
	readsBack := func(layout string) bool {
		t, err := time.Parse(layout, text)
		return err == nil && t.Format(layout) == text
	}
	switch {
	case text == "true" || text == "false":
		return arrowbn.Boolean
	case readsBack(time.DateOnly):
		return arrowbn.Date
	case readsBack("2006-01-02 15:04:05.999999"):
		return arrowbn.Timestamp
	}
	return arrowbn.Text
}
