package arrowbn

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tablebayes/tablebayes/internal/fault"
)

const (
	// maxVariables bounds a network, since inference keeps a bit for each pair of variables.
	maxVariables = 10_000
	// maxTableEntries bounds all of a network's tables together, at 512 MB of probabilities.
	maxTableEntries = 1 << 26
	// maxParents is more than any table of two-state parents can have. Parents with one state add no entries, only work.
	maxParents = 32
	// sumTolerance is how far from one a row may sum. Inference takes the sum as exactly one.
	sumTolerance = 1e-9
)

// check refuses whatever could make a later use panic or mislead, and fills in the index, children and order.
func (n *Network) check() error {
	if len(n.nodes) == 0 || len(n.nodes) > maxVariables {
		return fault.Input("the network has %d variables; it must have 1 to %d", len(n.nodes), maxVariables)
	}
	n.index = make(map[string]int, len(n.nodes))
	names, parents := make([]string, len(n.nodes)), make([][]int, len(n.nodes))
	for i, node := range n.nodes {
		v := node.Variable
		if v == nil || v.Name == "" {
			return fault.Input("variable %d of the network has no name", i+1)
		}
		if other := n.Index(v.Name); other >= 0 {
			return fault.Input("variables %q and %q have the same name, since letter case is ignored; rename one", names[other], v.Name)
		}
		n.index[strings.ToLower(v.Name)], names[i], parents[i] = i, v.Name, node.Parents
		if err := v.check(); err != nil {
			return fault.Input("variable %q: %w", v.Name, err)
		}
	}
	n.children = make([][]int, len(n.nodes))
	entries := 0
	for i, node := range n.nodes {
		entries += len(node.Probabilities)
		if entries > maxTableEntries {
			return fault.Input("the network's tables pass the limit of %d entries at %q; use fewer parents or states",
				maxTableEntries, names[i])
		}
		if err := n.checkTable(i); err != nil {
			return fault.Input("variable %q: %w", names[i], err)
		}
		for _, p := range node.Parents {
			n.children[p] = append(n.children[p], i)
		}
	}
	var err error
	n.order, err = parentsFirst(names, parents)
	return err
}

func (n *Network) checkTable(i int) error {
	node := &n.nodes[i]
	width := len(node.Variable.States)
	if len(node.Parents) > maxParents {
		return fmt.Errorf("it has %d parents, and the limit is %d", len(node.Parents), maxParents)
	}
	entries := float64(width)
	for j, p := range node.Parents {
		if p < 0 || p >= len(n.nodes) {
			return fmt.Errorf("its parent %d is not in the network", p)
		}
		if slices.Contains(node.Parents[:j], p) {
			return fmt.Errorf("it has the parent %q twice", n.nodes[p].Variable.Name)
		}
		entries *= float64(len(n.nodes[p].Variable.States))
	}
	if float64(len(node.Probabilities)) != entries {
		return fmt.Errorf("its table has %d probabilities, and its states and parents call for %.0f", len(node.Probabilities), entries)
	}
	if node.Counts != nil && len(node.Counts) != len(node.Probabilities) {
		return fmt.Errorf("its table has %d counts for %d probabilities", len(node.Counts), len(node.Probabilities))
	}
	if len(node.Counts) > 0 && slices.Min(node.Counts) < 0 {
		return errors.New("its table has a negative count")
	}
	for start := 0; start < len(node.Probabilities); start += width {
		total := 0.0
		for _, p := range node.Probabilities[start : start+width] {
			if !(p >= 0) {
				return fmt.Errorf("row %d of its table has the probability %v", start/width+1, p)
			}
			total += p
		}
		if math.Abs(total-1) > sumTolerance {
			return fmt.Errorf("row %d of its table sums to %v, not 1", start/width+1, total)
		}
	}
	return nil
}

// parentsFirst orders variables so that each follows its parents, or names a cycle.
func parentsFirst(names []string, parents [][]int) ([]int, error) {
	var order, path []int
	entered, done := make([]bool, len(names)), make([]bool, len(names))
	var visit func(v int) error
	visit = func(v int) error {
		if done[v] {
			return nil
		}
		if entered[v] {
			cycle := strconv.Quote(names[v])
			for _, u := range slices.Backward(path[slices.Index(path, v):]) {
				cycle += " -> " + strconv.Quote(names[u])
			}
			return fault.Input("the graph has a cycle: %s; remove one of those edges", cycle)
		}
		entered[v], path = true, append(path, v)
		for _, p := range parents[v] {
			if err := visit(p); err != nil {
				return err
			}
		}
		done[v], path, order = true, path[:len(path)-1], append(order, v)
		return nil
	}
	for v := range names {
		if err := visit(v); err != nil {
			return nil, err
		}
	}
	return order, nil
}

func (v *Variable) check() error {
	if !slices.Contains([]Kind{Number, Integer, Boolean, Text, Date, Timestamp, Time}, v.Kind) {
		return fmt.Errorf("its kind %q is unknown", v.Kind)
	}
	if !slices.Contains([]Derivation{"", Month, Weekday, Hour}, v.Derivation) {
		return fmt.Errorf("its derivation %q is unknown", v.Derivation)
	}
	if v.TimeZone != "" && location(v.TimeZone) == time.UTC {
		if _, err := time.LoadLocation(v.TimeZone); err != nil {
			return fmt.Errorf("its time zone %q is unknown", v.TimeZone)
		}
	}
	if err := v.checkStates(); err != nil {
		return err
	}
	return v.checkCells()
}

func (v *Variable) checkStates() error {
	if len(v.States) == 0 || len(v.States) > MaxStates {
		return fmt.Errorf("it has %d states; it must have 1 to %d", len(v.States), MaxStates)
	}
	labels, members := make(map[string]bool, len(v.States)), map[string]bool{}
	for i, s := range v.States {
		switch {
		case labels[s.Label]:
			return fmt.Errorf("it has the state %q twice", s.Label)
		case s.Count < 0:
			return fmt.Errorf("its state %q has a negative count", s.Label)
		case s.Null && i != len(v.States)-1:
			return errors.New("its NULL state is not the last")
		case s.Other && (v.Kind != Text || s.Null || i != v.OtherState()):
			return fmt.Errorf("its state %q cannot be the one for other categories", s.Label)
		case !slices.IsSorted(s.Members):
			return fmt.Errorf("the categories of its state %q are out of order", s.Label)
		case v.Kind != Text && !s.Null && (!(s.Low < s.High) || i > 0 && s.Low != v.States[i-1].High):
			return fmt.Errorf("its state %q is empty, or does not start where the one before it ends", s.Label)
		}
		labels[s.Label] = true
		for _, member := range s.Members {
			if members[member] {
				return fmt.Errorf("it lists the category %q twice", member)
			}
			members[member] = true
		}
	}
	return nil
}

func (v *Variable) checkCells() error {
	if len(v.Cells) > MaxCells+1 { // and the Rest cell
		return fmt.Errorf("it has %d cells; the limit is %d", len(v.Cells), MaxCells)
	}
	for i, c := range v.Cells {
		if c.State < 0 || c.State >= len(v.States) || v.States[c.State].Null || c.Count < 0 {
			return fmt.Errorf("its cell %d has no state, or a negative count", i+1)
		}
		var placed bool
		switch {
		case c.Rest:
			placed = v.Kind == Text && i == len(v.Cells)-1
		case v.Kind == Text:
			placed = i == 0 || v.Cells[i-1].Text < c.Text
		default:
			placed = c.Low <= c.High && !math.IsInf(c.Low, 0) && !math.IsInf(c.High, 0) && (i == 0 || v.Cells[i-1].High < c.Low) &&
				v.StateOf(Value{Number: c.Low}) == c.State && v.StateOf(Value{Number: c.High}) == c.State
		}
		if !placed {
			return fmt.Errorf("its cell %d is out of order, or outside its state", i+1)
		}
	}
	return nil
}
