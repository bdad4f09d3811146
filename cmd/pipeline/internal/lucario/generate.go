// Package lucario makes benchmarks in the form of the LUCARIO paper's from any model, and scores the
// paper's methods on them.
package lucario

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/stages/ask"
	"github.com/tablebayes/tablebayes/stages/infer"
)

// An Item is one wording of one question.
type Item struct {
	ID       string `json:"id"`
	Type     string `json:"type"`
	Wording  string `json:"wording"`
	Question string `json:"question"`
	// Target and Given are what the words mean, and Truth is the network's answer to that.
	Target string  `json:"target"`
	Given  string  `json:"given"`
	Truth  float64 `json:"truth"`
	// States counts the target's states. A method that fails is scored as if it had said 1/States.
	States int    `json:"states"`
	RunID  string `json:"run_id"`
}

var (
	types    = []string{"causal", "evidential", "explain-away", "mixed", "redundant"}
	wordings = []string{"exact", "shifted", "certain", "natural"}
)

// MaxQuestions is hundreds of times the paper's number.
const MaxQuestions = 100_000

// A clause puts one variable in one state.
type clause struct{ variable, state int }

type generator struct {
	model    *infer.Model
	nodes    []arrowbn.Node
	children [][]int
	random   *rand.Rand
	rows     *arrowbn.Sampler
}

// Generate returns four wordings each of some questions. With an LLM, its paraphrases replace the templates.
func Generate(ctx context.Context, model *infer.Model, questions int, seed uint64, writer ask.LLM) ([]Item, error) {
	if questions < 1 || questions > MaxQuestions {
		return nil, fault.Input("the number of questions is %d; it must be from 1 to %d", questions, MaxQuestions)
	}
	g := &generator{model: model, nodes: model.Network().Nodes(), random: rand.New(rand.NewPCG(seed, 0x6c756361))}
	g.children = make([][]int, len(g.nodes))
	for child, node := range g.nodes {
		for _, parent := range node.Parents {
			g.children[parent] = append(g.children[parent], child)
		}
	}
	var err error
	if g.rows, err = model.Sampler("", seed); err != nil {
		return nil, err
	}
	var items []Item
	seen, made := map[string]bool{}, map[string]int{}
	// The type with the fewest questions goes next, unless the graph has shown that it has no more of them.
	const patience = 500
	for open, misses := slices.Clone(types), 0; len(seen) < questions; {
		if err := ctx.Err(); err != nil {
			return nil, err
		} else if len(open) == 0 && len(seen) == 0 {
			return nil, fault.Input("this model gives no questions, which need an edge between variables whose states can be named")
		} else if len(open) == 0 {
			return nil, fault.Input("this model's graph gives only %d different questions; ask for fewer with %s",
				len(seen), fault.Option("questions"))
		}
		kind := slices.MinFunc(open, func(a, b string) int { return made[a] - made[b] })
		four, key, err := g.question(kind, len(seen)+1)
		if err != nil {
			return nil, err
		}
		if four != nil && !seen[key] {
			items, seen[key], misses = append(items, four...), true, 0
			made[kind]++
		} else if misses++; misses == patience {
			open, misses = slices.DeleteFunc(open, func(t string) bool { return t == kind }), 0
		}
	}
	if writer != nil {
		err = paraphrase(ctx, writer, model.Network(), items)
	}
	return items, err
}

// pick returns one of the variables that are not taken, or -1.
func (g *generator) pick(from []int, taken ...int) int {
	from = slices.DeleteFunc(slices.Clone(from), func(v int) bool { return slices.Contains(taken, v) })
	if len(from) == 0 || slices.Contains(taken, -1) {
		return -1
	}
	return from[g.random.IntN(len(from))]
}

// shape returns a target and then the given's variables, with -1 where the graph has none to offer.
func (g *generator) shape(kind string) []int {
	target := g.random.IntN(len(g.nodes))
	parent, child := g.pick(g.nodes[target].Parents), g.pick(g.children[target])
	switch {
	case kind == "causal" || kind == "evidential":
		side, first := g.nodes[target].Parents, parent
		if kind == "evidential" {
			side, first = g.children[target], child
		}
		if second := g.pick(side, first); second >= 0 && g.random.IntN(2) == 0 {
			return []int{target, first, second}
		}
		return []int{target, first}
	case kind == "mixed":
		return []int{target, parent, child}
	case kind == "explain-away" && child >= 0: // an effect, and a rival cause of it
		return []int{target, child, g.pick(g.nodes[child].Parents, target)}
	case kind == "redundant" && parent >= 0: // a cause, and a cause of that which has no edge of its own to the target
		return []int{target, parent, g.pick(g.nodes[parent].Parents, g.nodes[target].Parents...)}
	}
	return []int{-1}
}

// question draws one question, or returns nil if this draw gives none. Its states come from one sampled
// row, so that its given can happen.
func (g *generator) question(kind string, number int) (four []Item, key string, err error) {
	variables := g.shape(kind)
	if slices.Contains(variables, -1) {
		return nil, "", nil
	}
	row, err := g.rows.Next()
	if err != nil {
		return nil, "", err
	}
	slices.Sort(variables[1:])
	var clauses []clause
	for _, i := range variables {
		v := g.nodes[i].Variable
		state := v.StateOf(row[i])
		if i == variables[0] && g.random.IntN(2) == 0 { // or the likeliest answers would crowd out the rest
			state = g.random.IntN(len(v.States))
		}
		if state < 0 || !wordable(v, state) {
			return nil, "", nil
		}
		clauses = append(clauses, clause{i, state})
	}
	for _, wording := range wordings {
		item, err := g.item(clauses, row, wording)
		if errors.Is(err, arrowbn.ErrNoAnswer) {
			return nil, "", nil
		} else if err != nil {
			return nil, "", err
		}
		item.ID, item.Type = fmt.Sprintf("q%d-%s", number, wording), kind
		four = append(four, item)
	}
	return four, fmt.Sprint(clauses), nil
}

func (g *generator) item(clauses []clause, row []arrowbn.Value, wording string) (Item, error) {
	var words, conditions []string
	for i, c := range clauses {
		v, style := g.nodes[c.variable].Variable, wording
		if i == 0 && wording == "certain" { // one value of a measure has next to no probability
			style = "exact"
		}
		phrase, condition := word(v, c.state, row[c.variable], style, g.random)
		words, conditions = append(words, "the "+nameOf(v)+" is "+phrase), append(conditions, condition)
	}
	frames := []string{
		"What is the probability that %[1]s, given that %[2]s?", "If %[2]s, how likely is it that %[1]s?",
		"Suppose %[2]s. What are the chances that %[1]s?", "How likely is it that %[1]s when %[2]s?",
	}
	item := Item{
		Wording: wording, Question: fmt.Sprintf(frames[g.random.IntN(len(frames))], words[0], strings.Join(words[1:], " and ")),
		Target: conditions[0], Given: strings.Join(conditions[1:], " AND "), States: len(g.nodes[clauses[0].variable].Variable.States),
	}
	answer, err := g.model.Query(infer.Question{Target: item.Target, Given: item.Given})
	if err != nil {
		return item, err
	}
	item.Truth, item.RunID = answer.Network, answer.RunID
	return item, nil
}

func nameOf(v *arrowbn.Variable) string {
	const longest = 40
	if len(v.Description) > longest {
		return v.Name
	}
	return cmp.Or(v.Description, v.Name)
}
