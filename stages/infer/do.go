package infer

import (
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/predicate"
)

// Do returns a model in which each setting, COLUMN=VALUE, is imposed and not merely observed: the arrows into
// the column are cut. Quotes are optional on both sides. The kept rows do not describe such a world, so its
// answers have no counts. The result needs no Close, and is valid as long as m is.
//
// Arrows that were learned need not be causes, so unless the network was imported, or its graph was given whole,
// the error matches arrowbn.ErrNoAnswer.
func (m *Model) Do(settings ...string) (*Model, error) {
	done := &Model{network: m.network, manifest: m.manifest, premises: m.premises, edges: m.edges, kept: m.kept}
	done.forced = slices.Clone(m.forced)
	for _, setting := range settings {
		c, err := m.parseSetting(setting)
		if err != nil {
			return nil, err
		}
		if done.isForced(c.Variable()) {
			return nil, fault.Input("column %q is set twice; give it one value", m.variable(c).Name)
		}
		q, err := m.inquire(event{}, eventOf(c))
		if err != nil {
			return nil, err
		}
		weights := make([]float64, len(q.evidence[0].Weights))
		weights[slices.Index(q.evidence[0].Weights, slices.Max(q.evidence[0].Weights))] = 1
		if done.network, err = done.network.Intervene(c.Variable(), weights); err != nil {
			return nil, err
		}
		done.kept, done.forced = nil, append(done.forced, c)
	}
	for _, c := range done.forced[len(m.forced):] {
		if err := m.checkCausal(m.variable(c)); err != nil {
			return nil, err
		}
	}
	return done, nil
}

func (m *Model) isForced(variable int) bool { return on(m.forced, variable) >= 0 }

// parseSetting splits at the first "=" that follows a column's name, since names and values may have one too.
func (m *Model) parseSetting(setting string) (arrowbn.Condition, error) {
	for at := range len(setting) {
		if setting[at] != '=' {
			continue
		}
		if name, ok := m.columns().Name(strings.TrimSpace(setting[:at])); ok && m.network.Index(name) >= 0 {
			return m.settingOf(m.network.Nodes()[m.network.Index(name)].Variable, strings.TrimSpace(setting[at+1:]))
		}
	}
	name, _, found := strings.Cut(setting, "=")
	if !found || strings.TrimRight(name, "<>!") != name {
		return arrowbn.Condition{}, fault.Input("the intervention %q is not of the form COLUMN=VALUE", predicate.Shorten(setting))
	}
	return arrowbn.Condition{}, m.columns().Missing(strings.Trim(name, ` "`))
}

func (m *Model) settingOf(v *arrowbn.Variable, value string) (arrowbn.Condition, error) {
	test := " = " + predicate.Quote(value)
	switch {
	case slices.Contains(v.Categories(), value):
	case strings.EqualFold(value, "NULL"):
		test = " IS NULL"
	case predicate.IsLiteral(value) && (v.Kind != arrowbn.Text || strings.HasPrefix(value, "'")):
		test = " = " + value
	}
	p, err := arrowbn.ParsePredicate(predicate.QuoteName(v.Name) + test)
	if err != nil {
		return arrowbn.Condition{}, err
	}
	conditions, err := m.columns().Bind(p)
	if err != nil {
		return arrowbn.Condition{}, err
	}
	return conditions[0], nil
}
