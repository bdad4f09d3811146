package fault

import "errors"

// A List collects the faults in some options, so that the user hears of them all at once.
type List []error

// Add adds an Input error.
func (l *List) Add(format string, args ...any) { *l = append(*l, Input(format, args...)) }

// Check adds an Input error unless ok.
func (l *List) Check(ok bool, format string, args ...any) {
	if !ok {
		l.Add(format, args...)
	}
}

// Err joins the faults. It is nil if there are none.
func (l *List) Err() error { return errors.Join(*l...) }
