package infer

import (
	"cmp"
	"maps"
	"slices"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/predicate"
)

const (
	// mostJointEntries bounds a forecast's table, at 32 MB.
	mostJointEntries = 1 << 22
	// mostMixedEntries bounds the tables of all the given's boxes together, at a few seconds' work.
	mostMixedEntries = 1 << 27
	// mostSplitBoxes bounds the boxes of a given that are forecast apart.
	mostSplitBoxes = 64
)

// A forecast is what the network says of every group at once, given an inquiry's given.
//
// It has one part, unless the given is a union of boxes that say different things of the values in question, as
// (a = 1 AND b = 2) OR a = 3 does of a. Then each box has a part, and the parts add up.
type forecast struct {
	parts []*forecastPart
}

// forecast asks the network about groups, and about an argument within them, which may be nil.
func (q *inquiry) forecast(keys []key, argument *scalar) (*forecast, error) {
	boxes, err := q.mixture()
	if err != nil {
		return nil, err
	}
	cutsArgument := argument != nil && q.clausesRead(argument.variables)
	cutsKeys := q.clausesRead(variablesOfKeys(keys))
	canSplit := !q.estimated && len(boxes) <= mostSplitBoxes
	if cutsArgument && !canSplit {
		return nil, fault.NoAnswer("the network cannot tell which values of `%s` the given leaves within its states",
			predicate.Shorten(argument.field.Name))
	}
	if !canSplit || (!cutsArgument && !cutsKeys) {
		part, err := q.forecastPart(keys, argument)
		return &forecast{[]*forecastPart{part}}, err
	}
	f := &forecast{}
	for _, box := range boxes {
		inBox := *q
		inBox.given = eventOf(slices.Concat(q.given, box.conditions)...).conditions
		inBox.evidence, inBox.givenClauses = box.evidence, nil
		part, err := inBox.forecastPart(keys, argument)
		if err != nil {
			return nil, err
		}
		for i := range part.joint {
			part.joint[i] *= box.share
		}
		f.parts = append(f.parts, part)
	}
	return f, nil
}

// clausesRead reports whether the given ties any of some variables to another column.
func (q *inquiry) clausesRead(variables []int) bool {
	read := event{clauses: q.givenClauses}.variables()
	return slices.ContainsFunc(variables, func(variable int) bool { return slices.Contains(read, variable) })
}

// chance returns the probability of a group.
func (f *forecast) chance(classes []arrowbn.Value) (total float64) {
	for _, part := range f.parts {
		for _, p := range part.chances(classes) {
			total += p
		}
	}
	return min(1, total)
}

// histogram appends the argument's values to a buffer, each with the probability that a row has it and is in a group.
func (f *forecast) histogram(buffer histogram, classes []arrowbn.Value) histogram {
	for _, part := range f.parts {
		chances := part.chances(classes)
		for _, p := range part.values {
			if weight := chances[p.combination] * p.share; weight > 0 {
				buffer = append(buffer, bar{value: p.value.Number, weight: weight})
			}
		}
	}
	if len(f.parts) > 1 {
		buffer.sort()
	}
	return buffer
}

// classes lists the classes that one of the keys can have, in order.
func (f *forecast) classes(key int) []arrowbn.Value {
	var classes []arrowbn.Value
	for _, part := range f.parts {
		classes = slices.AppendSeq(classes, maps.Keys(part.portions[key]))
	}
	slices.SortFunc(classes, compareClasses)
	return slices.Compact(classes)
}

// A forecastPart is a forecast in which the given leaves the same values in each state throughout.
//
// One inference gives the joint table of the states of the keys' variables and of the argument's. A group takes from
// each state the share that its own value has of that state's rows:
//
//	P(group, argument's state) = Σ over the keys' states of joint[states] · Π share(class in state)
//
// So a hundred groups cost one inference, and a few multiplications each.
type forecastPart struct {
	joint []float64
	// portions has for each key the combinations of states that hold each class, and strides how far apart the
	// key's combinations lie in the joint table.
	portions []map[arrowbn.Value][]possibility
	strides  []int
	// values has the argument's possibilities that are not NULL, in rising order, and width its combinations.
	values []possibility
	width  int
}

func (q *inquiry) forecastPart(keys []key, argument *scalar) (*forecastPart, error) {
	variables := variablesOfKeys(keys)
	f := &forecastPart{width: 1, portions: make([]map[arrowbn.Value][]possibility, len(keys))}
	if argument != nil {
		variables = append(variables, argument.variables...)
	}
	var err error
	if f.joint, err = q.joint(variables); err != nil {
		return nil, err
	}
	stride := len(f.joint)
	for i, k := range keys {
		stride /= int(q.combinations(k.variables))
		f.strides = append(f.strides, stride)
		if f.portions[i], err = q.portions(k); err != nil {
			return nil, err
		}
	}
	if argument == nil {
		return f, nil
	}
	f.width = stride
	if f.values, err = q.possibilities(argument); err != nil {
		return nil, err
	}
	f.values = slices.DeleteFunc(f.values, func(p possibility) bool { return p.value.Null && p.value != unlisted })
	for i := range f.values {
		f.values[i].value.Number = inSeconds(argument.field.Kind, f.values[i].value.Number)
	}
	byValue := func(a, b possibility) int { return cmp.Compare(a.value.Number, b.value.Number) }
	if !slices.IsSortedFunc(f.values, byValue) {
		slices.SortFunc(f.values, byValue)
	}
	return f, nil
}

// portions lists, for each of a key's classes, its share of the combinations of states that hold it.
func (q *inquiry) portions(k key) (map[arrowbn.Value][]possibility, error) {
	isGiven := func(variable int) bool { return on(q.given, variable) >= 0 }
	if k.portions != nil && !slices.ContainsFunc(k.variables, isGiven) {
		return k.portions, nil
	}
	portions := map[arrowbn.Value][]possibility{}
	if k.ranges != nil {
		for i, state := range k.ranges.States {
			class := arrowbn.Value{Number: float64(i)}
			if state.Null {
				class = arrowbn.Value{Null: true}
			}
			portions[class] = []possibility{{i, class, 1}}
		}
		return portions, nil
	}
	possibilities, err := q.possibilities(k.scalar)
	for _, p := range possibilities {
		list := portions[p.value]
		if last := len(list) - 1; last >= 0 && list[last].combination == p.combination {
			list[last].share += p.share
		} else {
			portions[p.value] = append(list, p)
		}
	}
	return portions, err
}

// joint returns the probability of each combination of some variables' states, given the given. A variable that is
// listed twice has the same state both times.
func (q *inquiry) joint(variables []int) ([]float64, error) {
	if q.combinations(variables) > mostJointEntries {
		return nil, fault.NoAnswer("the columns have over %d combinations of states; name fewer", mostJointEntries)
	}
	var distinct []int
	for _, variable := range variables {
		if !slices.Contains(distinct, variable) {
			distinct = append(distinct, variable)
		}
	}
	if distinct == nil {
		return []float64{1}, nil
	}
	boxes, err := q.mixture()
	if err != nil {
		return nil, err
	}
	joint := make([]float64, int(q.combinations(distinct)))
	if len(boxes)*len(joint) > mostMixedEntries {
		return nil, fault.NoAnswer("the given has too many alternatives for so many columns; simplify it, or name fewer")
	}
	for _, box := range boxes {
		part, err := q.network.Joint(distinct, box.evidence)
		if err != nil {
			return nil, q.blame(err)
		}
		for i, p := range part {
			joint[i] += float64(box.share * p)
		}
	}
	if len(distinct) == len(variables) {
		return joint, nil
	}
	return q.onDiagonal(joint, distinct, variables), nil
}

// onDiagonal lays a joint table of distinct variables out for a list that repeats some of them.
func (m *Model) onDiagonal(joint []float64, distinct, variables []int) []float64 {
	nodes := m.network.Nodes()
	wide := make([]float64, int(m.combinations(variables)))
	states := make([]int, len(nodes))
	for at, p := range joint {
		for _, variable := range slices.Backward(distinct) {
			size := len(nodes[variable].Variable.States)
			states[variable], at = at%size, at/size
		}
		place := 0
		for _, variable := range variables {
			place = place*len(nodes[variable].Variable.States) + states[variable]
		}
		wide[place] = p
	}
	return wide
}

// chances returns the probability of a group together with each combination of the argument's states.
func (f *forecastPart) chances(classes []arrowbn.Value) []float64 {
	chances := make([]float64, f.width)
	var add func(key, place int, share float64)
	add = func(key, place int, share float64) {
		if key == len(classes) {
			for i, p := range f.joint[place:][:f.width] {
				chances[i] += share * p
			}
			return
		}
		for _, p := range f.portions[key][classes[key]] {
			add(key+1, place+p.combination*f.strides[key], share*p.share)
		}
	}
	add(0, 0, 1)
	return chances
}

// expectedGroups stands in for GROUP BY where no rows are kept. Smoothing gives some chance to every combination of
// values, so it lists only those of which the network expects at least half a row in the table. In an imported
// network, or under an intervention, it lists all that can happen.
func (q *inquiry) expectedGroups(keys []key, f *forecast) ([]groupTally, error) {
	if len(keys) == 0 {
		return []groupTally{{}}, nil
	}
	variables := variablesOfKeys(keys)
	slices.Sort(variables)
	if len(slices.Compact(variables)) < len(variablesOfKeys(keys)) {
		return nil, fault.NoAnswer("two items of %s read the same column, which needs kept rows; group by one of them",
			fault.Option("by"))
	}
	list := []groupTally{{}}
	for i := range keys {
		classes := f.classes(i)
		if len(list)*len(classes) > mostGroups {
			return nil, tooManyGroups()
		}
		var longer []groupTally
		for _, t := range list {
			for _, class := range classes {
				longer = append(longer, groupTally{classes: append(slices.Clip(t.classes), class)})
			}
		}
		list = longer
	}
	least := 0.0
	if q.manifest.TotalRows > 0 && q.forced == nil {
		rows, err := q.expectedRows()
		if err != nil {
			return nil, err
		}
		least = 0.5 / max(rows, 0.5)
	}
	return slices.DeleteFunc(list, func(t groupTally) bool { return f.chance(t.classes) <= least }), nil
}

// expectedRows is the number of the table's rows that the network expects to meet the given. In a survey it is
// their effective sample size.
func (q *inquiry) expectedRows() (float64, error) {
	if q.anyUnseen() {
		return 0, nil // the evidence is then a whole state, which only stands in for the value
	}
	chance, err := q.chance()
	return chance * q.manifest.EffectiveRows(), err
}
