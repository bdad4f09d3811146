package infer

import (
	"sync"

	"github.com/tablebayes/tablebayes/arrowbn"
)

// ruleFinder finds what every row of a table keeps, once.
type ruleFinder struct {
	once  sync.Once
	rules *arrowbn.Rules
	err   error
}

// rules returns the run's stored rules, or else those of its kept rows. It is nil where there are neither.
func (m *Model) rules() (*arrowbn.Rules, error) {
	f := &m.ruleFinder
	f.once.Do(func() {
		if m.run == nil {
			return
		}
		f.rules, f.err = m.run.Rules()
		if f.rules != nil || f.err != nil {
			return
		}
		var rows *arrowbn.Table
		rows, f.err = m.run.Rows()
		if rows != nil {
			f.rules = arrowbn.FindRules(m.network, rows)
		}
	})
	return f.rules, f.err
}
