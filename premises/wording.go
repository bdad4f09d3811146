package premises

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/textutil"
)

// A voice is one of the two wordings.
type voice int

const (
	numeric voice = iota
	natural
)

// wording holds a variable's name and its states' phrases in each voice.
type wording struct {
	*arrowbn.Variable
	name   [2]string
	states [2][]string
}

type vocabulary []wording

// longestName keeps a description that is a paragraph from standing in for a name.
const longestName = 48

func wordsOf(net *arrowbn.Network) vocabulary {
	var words vocabulary
	described := map[string]int{}
	for _, node := range net.Nodes() {
		described[node.Variable.Description]++
	}
	for _, node := range net.Nodes() {
		v := node.Variable
		name := textutil.OneLine(v.Name)
		w := wording{Variable: v, name: [2]string{name, strings.ReplaceAll(name, "_", " ")}}
		if text := strings.TrimSuffix(strings.Join(strings.Fields(textutil.OneLine(v.Description)), " "), "."); text != "" {
			if described[v.Description] == 1 && utf8.RuneCountInString(text) <= longestName {
				w.name[natural] = text
			}
		}
		for _, state := range v.States {
			exact, plain := w.withUnit(textutil.OneLine(state.Label)), textutil.OneLine(state.Natural)
			if state.Null {
				exact, plain = "NULL", "missing"
			} else if plain == "" {
				plain = exact
			}
			w.states[numeric], w.states[natural] = append(w.states[numeric], exact), append(w.states[natural], plain)
		}
		words = append(words, w)
	}
	return words
}

func (w *wording) withUnit(phrase string) string {
	// HHMM says how a time of day is written, and is not said after it.
	if w.Unit == "" || strings.EqualFold(w.Unit, "HHMM") || (w.Kind != arrowbn.Number && w.Kind != arrowbn.Integer) {
		return phrase
	}
	return phrase + " " + textutil.OneLine(w.Unit)
}

// conditions names the settings, in a list that has room for just those.
func (words vocabulary) conditions(list []Condition, given []setting) []Condition {
	for i, g := range given {
		list[i] = Condition{words[g.variable].Name, words[g.variable].States[g.state].Label}
	}
	return list
}

// outcomes names the states' shares, in a list that has room for just those.
func (w *wording) outcomes(list []Outcome, shares []float64) []Outcome {
	for s, share := range shares {
		list[s] = Outcome{w.States[s].Label, share}
	}
	return list
}

// opening writes "When a is x and b is y, target is ".
func (words vocabulary) opening(text []byte, in voice, target int, given []setting) []byte {
	if len(given) == 0 {
		text = append(text, "Overall"...)
	}
	for i, g := range given {
		joint := " and "
		if i == 0 {
			joint = "When "
		}
		w := &words[g.variable]
		text = append(append(append(append(text, joint...), w.name[in]...), " is "...), w.states[in][g.state]...)
	}
	return append(append(append(text, ", "...), words[target].name[in]...), " is "...)
}

// mostWorded is how many of a row's states a sentence names.
const mostWorded = 5

// likeliest lists the likeliest states, until they cover nine rows in ten. Of equals, the earlier comes first.
func likeliest(room *[mostWorded]int, shares []float64) []int {
	const enough = 0.9
	top := room[:0]
	for s, share := range shares {
		if len(top) < mostWorded {
			top = append(top, s)
		} else if share <= shares[top[mostWorded-1]] {
			continue
		}
		place := len(top) - 1
		for ; place > 0 && share > shares[top[place-1]]; place-- {
			top[place] = top[place-1]
		}
		top[place] = s
	}
	covered := 0.0
	for i, s := range top {
		covered += shares[s]
		if covered >= enough {
			return top[:i+1]
		}
	}
	return top
}

// describeRow words a table row by its likeliest states.
func (words vocabulary) describeRow(target int, given []setting, shares []float64, ending string) (exact, plain string) {
	top := likeliest(new([mostWorded]int), shares)
	var texts [2]string
	var buffer [512]byte
	for _, in := range []voice{numeric, natural} {
		text := words.opening(buffer[:0], in, target, given)
		for i, s := range top {
			if i > 0 {
				text = append(text, ", or "...)
			}
			text = append(append(text, words[target].states[in][s]...), " ("...)
			text = append(appendPercent(text, shares[s]), ')')
		}
		texts[in] = string(append(text, ending...))
	}
	return texts[numeric], texts[natural]
}

// describeInsight words an insight by its event. rows is "" where none were counted.
func (words vocabulary) describeInsight(c *candidate, in voice, rows string) string {
	clause := func(s span) string {
		w := &words[s.variable]
		return w.name[in] + " is " + w.span(in, s.first, s.last)
	}
	var conditions []string
	for _, s := range c.context {
		conditions = append(conditions, clause(s))
	}
	text := "When " + strings.Join(conditions, " and ") + ", " + clause(c.event)
	rate, base := percent(c.rate()), percent(c.base())
	if rows == "" {
		return fmt.Sprintf("%s with probability %s, against %s overall.", text, rate, base)
	}
	return fmt.Sprintf("%s in %s of %s %s, against %s overall.", text, rate, humanize.Comma(int64(c.support())), rows, base)
}

// span words a run of neighbouring states as one range.
func (w *wording) span(in voice, first, last int) string {
	if first == last {
		return w.states[in][first]
	}
	low, high := w.States[first].Low, w.States[last].High
	openLow, openHigh := math.IsInf(low, 0), math.IsInf(high, 0)
	if in == natural {
		switch from, to := w.states[in][first], w.states[in][last]; {
		case openLow:
			return "at most " + to
		case openHigh:
			return "at least " + from
		default:
			return "from " + from + " to " + to
		}
	}
	// The values seen bound the range as truly as its cuts do, so the shorter spelling is used.
	least, greatest := math.Inf(1), math.Inf(-1)
	for _, cell := range w.Cells {
		if first <= cell.State && cell.State <= last {
			least, greatest = min(least, cell.Low), max(greatest, cell.High)
		}
	}
	format := func(x float64) string { return w.Format(arrowbn.Value{Number: x}) }
	from, to := format(least), format(greatest)
	if !openLow && len(format(low)) <= len(from) {
		from = format(low)
	}
	if !openHigh && w.Kind != arrowbn.Integer && len(format(high)) < len(to) {
		to = "under " + format(high)
	} else if openLow {
		to = "at most " + to
	}
	switch {
	case openLow:
		return w.withUnit(to)
	case openHigh:
		return w.withUnit("at least " + from)
	default:
		return w.withUnit(from + " to " + to)
	}
}

func percent(share float64) string { return string(appendPercent(nil, share)) }

// appendPercent never rounds to 0% or 100% what is not exactly so.
func appendPercent(text []byte, share float64) []byte {
	switch p := 100 * share; {
	case p > 0 && p < 0.05:
		text = append(text, "under 0.1"...)
	case p < 100 && p >= 99.95:
		text = append(text, "over 99.9"...)
	case (p > 0 && p < 1) || (p > 99 && p < 100):
		text = strconv.AppendFloat(text, p, 'f', 1, 64)
	default:
		text = strconv.AppendInt(text, int64(math.Round(p)), 10)
	}
	return append(text, '%')
}
