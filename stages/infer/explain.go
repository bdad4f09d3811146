package infer

import (
	"cmp"
	"context"
	"slices"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/premises"
)

const (
	// shownPremises is how many premises an explanation lists.
	shownPremises = 5
	// weighedPremises bounds the inferences spent on choosing them, for each variable.
	weighedPremises = 200
)

// An Explanation is an answer with what led to it.
type Explanation struct {
	Answer
	// Baseline is the target's probability with no given.
	Baseline float64 `json:"baseline"`
	// Effects has an entry for each column of the given, the largest contribution first.
	Effects []Effect `json:"effects"`
	// Premises lists the rows of the network's tables that bear most on the answer.
	Premises []WeightedPremise `json:"premises"`
}

// An Effect is what one condition does to an answer.
type Effect struct {
	Condition string `json:"condition"`
	// Contribution is the condition's Shapley value. All of them add up to the probability less the baseline.
	Contribution float64 `json:"contribution"`
	// Alone is the probability given this condition only, and Without given all the others.
	Alone   float64 `json:"alone"`
	Without float64 `json:"without"`
	// Change is the answer's probability less Without.
	Change float64 `json:"change"`
}

// A WeightedPremise is a premise with the probability that its conditions hold, given the question's given.
type WeightedPremise struct {
	premises.Premise
	Weight float64 `json:"weight"`
}

func (m *Model) explanation(ctx context.Context, question Question) (*Explanation, error) {
	target, given, err := m.parseQuestion(question)
	if err != nil {
		return nil, err
	}
	answer, err := m.answer(question, target, given)
	if err != nil {
		return nil, err
	}
	// An intervention stays, whatever is left out.
	var imposed event
	var parts []event
	for _, part := range given.conjuncts() {
		if len(part.conditions) == 1 && m.isForced(part.conditions[0].Variable()) {
			imposed = imposed.and(part)
		} else {
			parts = append(parts, part)
		}
	}
	probability := func(parts ...event) (float64, error) {
		some := imposed
		for _, part := range parts {
			some = some.and(part)
		}
		a, err := m.answer(question, target, some)
		if err != nil {
			return 0, err
		}
		return a.Probability, ctx.Err()
	}
	e := &Explanation{Answer: *answer}
	if e.Baseline, err = probability(); err != nil {
		return nil, err
	}
	if e.Effects, err = effectsOf(parts, probability); err != nil {
		return nil, err
	}
	if e.Premises, err = m.premisesBehind(target, given); err != nil {
		return nil, err
	}
	return e, nil
}

// premisesBehind picks the likeliest premises of the target's variables, and of the given's variables that
// have one of those as a parent: these carry evidence against the arrows.
func (m *Model) premisesBehind(target, given event) ([]WeightedPremise, error) {
	q, err := m.inquire(target, given)
	if err != nil {
		return nil, err
	}
	listed, err := m.premises()
	if err != nil {
		return nil, err
	}
	chosen := []WeightedPremise{}
	known, asked := given.variables(), target.variables()
	isAsked := func(variable int) bool { return slices.Contains(asked, variable) }
	for i, node := range m.network.Nodes() {
		informs := slices.Contains(known, i) && slices.ContainsFunc(node.Parents, isAsked)
		bears := informs || isAsked(i)
		// A root's one premise is only its base rates, and would always come first.
		onlyBaseRates := len(node.Parents) == 0 && len(known) > 0
		if !bears || onlyBaseRates || m.isForced(i) {
			continue
		}
		weighed, err := q.weigh(listed, node.Variable.Name)
		if err != nil {
			return nil, err
		}
		chosen = append(chosen, weighed...)
	}
	slices.SortStableFunc(chosen, func(a, b WeightedPremise) int { return cmp.Compare(b.Weight, a.Weight) })
	return chosen[:min(len(chosen), shownPremises)], nil
}

// weigh weighs the most promising premises of a variable: those whose states are likeliest one by one.
func (q *inquiry) weigh(listed []premises.Premise, name string) ([]WeightedPremise, error) {
	posteriors := map[premises.Condition]float64{}
	for _, parent := range q.network.Nodes()[q.network.Index(name)].Parents {
		distribution, err := q.posterior(parent)
		if err != nil {
			return nil, err
		}
		v := q.network.Nodes()[parent].Variable
		for state, p := range distribution {
			posteriors[premises.Condition{Variable: v.Name, State: v.States[state].Label}] = p
		}
	}
	var candidates []WeightedPremise
	for _, premise := range listed {
		if premise.Target != name {
			continue
		}
		bound := 1.0
		for _, c := range premise.Conditions {
			bound *= posteriors[c]
		}
		if bound > 0 {
			candidates = append(candidates, WeightedPremise{premise, bound})
		}
	}
	slices.SortStableFunc(candidates, func(a, b WeightedPremise) int { return cmp.Compare(b.Weight, a.Weight) })
	// Each costs an inference for every box of the given.
	weighed := max(weighedPremises/max(1, len(q.boxes)), shownPremises)
	candidates = candidates[:min(len(candidates), weighed)]
	for i := range candidates {
		if conditions := candidates[i].Conditions; len(conditions) > 1 {
			var err error
			if candidates[i].Weight, err = q.chanceOfStates(conditions); err != nil {
				return nil, err
			}
		}
	}
	return slices.DeleteFunc(candidates, func(p WeightedPremise) bool { return p.Weight == 0 }), nil
}

// chanceOfStates is the probability of the states that a premise names, given the given.
func (q *inquiry) chanceOfStates(conditions []premises.Condition) (float64, error) {
	boxes, err := q.mixture()
	if err != nil {
		return 0, err
	}
	total := 0.0
	for _, box := range boxes {
		p, err := q.network.Probability(q.stateFindings(conditions, box.evidence), box.evidence)
		if err != nil {
			return 0, err
		}
		total += float64(box.share * p)
	}
	return total, nil
}

// stateFindings selects the states that a premise names, intersected with the evidence.
func (q *inquiry) stateFindings(conditions []premises.Condition, evidence []arrowbn.Finding) []arrowbn.Finding {
	findings := make([]arrowbn.Finding, len(conditions))
	for i, c := range conditions {
		index := q.network.Index(c.Variable)
		states := q.network.Nodes()[index].Variable.States
		state := slices.IndexFunc(states, func(s arrowbn.State) bool { return s.Label == c.State })
		findings[i] = arrowbn.Finding{Variable: index, Weights: make([]float64, len(states))}
		findings[i].Weights[state] = 1
		if j := slices.IndexFunc(evidence, func(f arrowbn.Finding) bool { return f.Variable == index }); j >= 0 {
			findings[i].Weights[state] = evidence[j].Weights[state]
		}
	}
	return findings
}
