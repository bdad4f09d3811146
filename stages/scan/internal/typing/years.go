package typing

import (
	"fmt"
	"math/bits"
)

// A year of two digits from firstDoubtfulYear to lastDoubtfulYear is as often a birth in the 1900s as a due
// date in the 2000s, and spreadsheets and C libraries
// disagree on it. Lower ones are read in the 2000s, and higher ones in the 1900s.
const (
	firstDoubtfulYear = 30
	lastDoubtfulYear  = 68
)

// shortYears gathers what is in doubt about dates such as 20-01-08: which end is the year, and its century.
type shortYears struct {
	seen, doubtfulCentury, early witness
	// yearFirst counts the dates that are also valid as year, month and day.
	yearFirst witness
	// firsts and lasts have a bit for each value that those dates start and end with.
	firsts, lasts uint32
	namesMonth    bool
}

func (y *shortYears) see(m *moment, text string, at *Position) {
	if !m.shortYear {
		return
	}
	y.seen.see(text, at)
	first, middle, last := m.parts[0], m.parts[1], m.parts[2]
	if firstDoubtfulYear <= last.value && last.value <= lastDoubtfulYear {
		y.doubtfulCentury.see(text, at)
	}
	if last.value < firstDoubtfulYear {
		y.early.see(text, at)
	}
	_, valid := daysOf(2000+first.value, middle.value, last.value)
	if valid && first.digits == 2 {
		y.yearFirst.see(text, at)
		y.firsts |= 1 << first.value
		y.lasts |= 1 << last.value
		y.namesMonth = middle.digits == 0
	}
}

// mayComeFirst reports whether all of a column's dates could start with their year. An end that takes every day
// of a month, where the other does not, is the day. A date such as 31-Jan-24 has the day first by custom.
func (y *shortYears) mayComeFirst(dates int64) bool {
	const daysInAnyMonth = 28
	firstIsDay := bits.OnesCount32(y.firsts) >= daysInAnyMonth
	lastIsDay := bits.OnesCount32(y.lasts) >= daysInAnyMonth
	switch {
	case dates == 0 || y.yearFirst.count < dates:
		return false
	case y.namesMonth:
		return lastIsDay && !firstIsDay
	}
	return lastIsDay || !firstIsDay
}

// check refuses the dates unless they have one reading. ordered says that the user or the model gave their order.
// births says that they are those of people's lives, for which an early year is in doubt too.
func (y *shortYears) check(dates int64, ordered, births bool) error {
	if !ordered && y.mayComeFirst(dates) {
		return fmt.Errorf("%s may have the year first or last; set date_order to dmy or mdy, "+
			"or the column's date_format to a pattern such as %%y-%%m-%%d", &y.yearFirst)
	}
	doubt := &y.doubtfulCentury
	if births && doubt.count == 0 {
		doubt = &y.early
	}
	if doubt.count > 0 {
		return fmt.Errorf("%s may be in the 1900s or the 2000s; write the years in full, exclude the column, "+
			"or set its date_format to a pattern with %%y, which reads 1969 to 2068", doubt)
	}
	return nil
}
