package infer

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/predicate"
)

// Do returns a model in which each setting, COLUMN=VALUE, is imposed and not merely observed: the arrows into
// the column are cut. Quotes are optional on both sides. The kept rows do not describe such a world, so its
// answers have no counts. The result needs no Close, and is valid as long as m is.
func (m *Model) Do(settings ...string) (*Model, error) {
	done := &Model{network: m.network, manifest: m.manifest, premises: m.premises, kept: m.kept}
	done.forced = slices.Clone(m.forced)
	for _, setting := range settings {
		c, err := m.parseSetting(setting)
		if err != nil {
			return nil, err
		}
		if done.isForced(c.Variable()) {
			return nil, fault.Input("column %q is set twice; give it one value", m.variable(c).Name)
		}
		q, err := m.inquire(nil, []arrowbn.Condition{c})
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
	return done, nil
}

func (m *Model) isForced(variable int) bool { return on(m.forced, variable) >= 0 }

// checkReach warns of each intervention from which no arrows lead to a variable. Learned arrows often point
// from effect to cause, and then "no effect" says nothing about the world.
func (q *inquiry) checkReach(variable int) {
	if q.forced == nil {
		return
	}
	nodes := q.network.Nodes()
	ancestors := []int{variable}
	for i := 0; i < len(ancestors); i++ {
		for _, parent := range nodes[ancestors[i]].Parents {
			if !slices.Contains(ancestors, parent) {
				ancestors = append(ancestors, parent)
			}
		}
	}
	for _, c := range q.forced {
		if !slices.Contains(ancestors, c.Variable()) {
			q.warn("no_causal_path", fmt.Sprintf("no arrows lead from %q to %q, so the network sees no effect; if there is one, build with that edge required",
				q.variable(c).Name, nodes[variable].Variable.Name))
		}
	}
}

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
	test := " = " + value
	switch parsed, err := predicate.Parse("x" + test); {
	case slices.Contains(v.Categories(), value):
		test = " = " + predicate.Quote(value)
	case strings.EqualFold(value, "NULL"):
		test = " IS NULL"
	case err != nil || len(parsed) != 1 || parsed[0].Expr.Op != predicate.In || parsed[0].Text != "x"+test ||
		v.Kind == arrowbn.Text && !strings.HasPrefix(value, "'"):
		test = " = " + predicate.Quote(value)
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
