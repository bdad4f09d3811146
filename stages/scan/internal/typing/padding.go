package typing

import (
	"cmp"

	"github.com/tablebayes/tablebayes/stages/scan/internal/treat"
)

// padding gathers how many digits a column's numbers have before their mark, to tell zero-padded measures from codes.
type padding struct {
	// width is that of the numbers with a leading zero, and narrowest the least of any number.
	width, narrowest int
	// tail is the length of the mark and the decimals.
	tail   int
	uneven bool
}

func (w *padding) see(n *number, text string) {
	s := scanner{text}
	s.skip("+-")
	digits := len(s.skip("0123456789"))
	w.narrowest = min(cmp.Or(w.narrowest, digits), digits)
	if n.marked {
		w.uneven = w.uneven || (w.tail != 0 && w.tail != len(s.rest))
		w.tail = len(s.rest)
	}
	if n.code {
		w.uneven = w.uneven || (w.width != 0 && w.width != digits)
		w.width = digits
	}
}

// keepsZeros reports whether numbers with leading zeros are codes. They are not if all are padded to one width, so
// that no two become one, and either that width is small or the column is named as a measure.
func (p *Profile) keepsZeros() bool {
	const measureDigits = 3
	switch {
	case p.code.count == 0, isNumeric(p.rules.Prefer):
		return false
	case p.padding.uneven, p.padding.narrowest < p.padding.width, p.respelled.count > 0, treat.NamesCode(p.rules.Name):
		return true
	}
	return p.padding.width > measureDigits && !treat.NamesMeasure(p.rules.Name)
}
