package arrowbn

import (
	"math"
	"math/bits"
	"strconv"
	"strings"
	"time"

	"github.com/tablebayes/tablebayes/internal/predicate"
)

// Derived returns what a condition on a date or timestamp says of the variables derived from it: one day has
// one weekday. The network cannot tell that by itself, since its states are far longer than a day.
func (c Condition) Derived(n *Network) []Condition {
	if !c.variable.hasParts() || c.truth.yes.null {
		return nil
	}
	var derived []Condition
	for index, node := range n.nodes {
		v := node.Variable
		if v.Derivation == "" || v.Source != c.variable.Name {
			continue
		}
		var (
			set   valueSet
			names []string
		)
		for parts := c.parts(v); parts != 0; parts &= parts - 1 {
			part := bits.TrailingZeros32(parts)
			set.numbers = set.numbers.Or(predicate.Span(float64(part), after(float64(part))))
			names = append(names, strconv.Itoa(part))
		}
		if names != nil {
			text := predicate.QuoteName(v.Name) + " IN (" + strings.Join(names, ", ") + ")"
			derived = append(derived, Condition{index: index, variable: v, text: text, truth: unlessNull(set)})
		}
	}
	return derived
}

// parts has a bit for each value of a derived variable that the condition allows. It is zero if that is all
// of them, or the condition spans too long to tell quickly.
func (c Condition) parts(derived *Variable) (parts uint32) {
	const mostSteps = 1000
	// No step passes over a whole day or hour, even where clocks change.
	step := float64((12 * time.Hour).Microseconds())
	switch {
	case c.variable.Kind == Date:
		step = 1
	case derived.Derivation == Hour:
		step = float64((15 * time.Minute).Microseconds())
	}
	least, greatest := derived.domain()
	steps := 0
	for from, to := range c.truth.yes.numbers.Within(math.Inf(-1), math.Inf(1)) {
		first, last := math.Ceil(from), math.Floor(math.Nextafter(to, from))
		if math.Abs(first) >= 1<<62 || math.Abs(last) >= 1<<62 {
			return 0
		}
		for x := first; x <= last; x = min(x+step, last) {
			parts |= 1 << int(derived.Derivation.Of(c.variable.Instant(x)))
			if steps++; steps > mostSteps || bits.OnesCount32(parts) > int(greatest-least) {
				return 0
			}
			if x == last {
				break
			}
		}
	}
	return parts
}
