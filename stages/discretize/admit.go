package discretize

import (
	"slices"

	"github.com/tablebayes/tablebayes/arrowbn"
)

// maxAdmitted is how many new categories get a state each. More share one, since every state multiplies
// the size of the tables that the variable is in.
const maxAdmitted = 4

// Admit returns variables in which every stray has a state. A variable with no strays is returned as it is,
// and any other as a copy. Old states keep their indexes, but for NULL, which stays last. The rows must then
// be counted again.
func Admit(vars []*arrowbn.Variable, strays []arrowbn.Stray) []*arrowbn.Variable {
	values := make([][]arrowbn.Value, len(vars))
	for _, stray := range strays {
		if vars[stray.Variable].StateOf(stray.Value) < 0 {
			values[stray.Variable] = append(values[stray.Variable], stray.Value)
		}
	}
	admitted := slices.Clone(vars)
	for i, v := range vars {
		if len(values[i]) > 0 {
			admitted[i] = admit(*v, values[i])
		}
	}
	return admitted
}

func admit(v arrowbn.Variable, values []arrowbn.Value) *arrowbn.Variable {
	states := slices.Clone(v.States)
	var null []arrowbn.State
	if s := v.NullState(); s >= 0 {
		states, null = states[:s:s], states[s:]
	}
	var texts []string
	for _, value := range values {
		switch {
		case value.Null:
			null = []arrowbn.State{{Null: true}}
		case v.Kind == arrowbn.Text:
			texts = append(texts, value.Text)
		default: // the variable has been all NULL
			states = rangeStates(nil)
		}
	}
	slices.Sort(texts)
	v.States = slices.Concat(admitCategories(states, slices.Compact(texts)), null)
	Label(&v)
	return &v
}

func admitCategories(states []arrowbn.State, texts []string) []arrowbn.State {
	switch room := MaxStates - len(states); {
	case len(texts) == 0:
	case len(texts) <= min(maxAdmitted, room):
		for _, text := range texts {
			states = append(states, arrowbn.State{Members: []string{text}})
		}
	case room > 0:
		states = append(states, arrowbn.State{Other: true})
	default:
		rarest := 0
		for s := range states {
			if states[s].Count < states[rarest].Count {
				rarest = s
			}
		}
		states[rarest].Other = true
	}
	return states
}
