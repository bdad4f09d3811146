package elicit

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/stages/internal/dag"
	"github.com/tablebayes/tablebayes/stages/internal/moves"
	"github.com/tablebayes/tablebayes/stages/structure"
)

const reactPrompt = `You refine the structure of a Bayesian network, one edge at a time. You are given its variables, its edges as [parent, child],
the number of rows of data, the name of a score and its value on them (higher is better), your last moves, and numbered actions, each with the score that it would give and the change.
"add" and "remove" act on the edge from parent to child; "flip" turns that edge round.

The score is evidence, but with few rows it is noisy. Weigh it against what you know of how the variables cause each other.
Choose the one action that best brings the network nearer the truth, or -1 to stop if none does.

Reply with one JSON object: {"reasoning": ONE OR TWO SENTENCES, "action": THE ACTION'S INDEX OR -1, "confidence": A NUMBER FROM 0 TO 1}.`

// A refinement is Algorithm 2 of the PromptBN paper under way.
type refinement struct {
	space *moves.Space
	walk  *moves.Walk
	// credit holds the origin and justification of each edge that the graph has had.
	credit *arrowbn.Graph
	tabu   []dag.Graph
	trace  []artifacts.Step
	notes  []string
}

func react(ctx context.Context, model LLM, data *arrowbn.Data, search structure.Options, o Options) (*refinement, error) {
	space, err := moves.New(ctx, data, moves.Settings(search))
	if err != nil {
		return nil, err
	}
	start, notes, err := space.Import(ctx, search.Init)
	if err != nil {
		return nil, err
	}
	r := &refinement{space: space, walk: space.Walk(start), credit: space.Export(start, search.Init), notes: notes}
	for len(r.trace) < o.Steps {
		offered := r.walk.Best(o.Candidates, math.Inf(-1), r.isTabu)
		if err := ctx.Err(); err != nil || len(offered) == 0 {
			return r, err
		}
		step, err := r.ask(ctx, model, offered, o)
		if err != nil {
			return nil, fmt.Errorf("%w for step %d: %w", ErrLLM, len(r.trace)+1, err)
		}
		if step.Choice >= 0 {
			r.apply(offered[step.Choice], step.Reasoning, o.TabuLength)
		}
		step.Score = space.Score(r.walk.Graph())
		if r.trace = append(r.trace, step); step.Choice < 0 {
			break
		}
	}
	return r, nil
}

func (r *refinement) graph() *arrowbn.Graph { return r.space.Export(r.walk.Graph(), r.credit) }

func (r *refinement) isTabu(m moves.Move) bool {
	next := m.On(r.walk.Graph())
	return slices.ContainsFunc(r.tabu, func(g dag.Graph) bool { return slices.EqualFunc(g, next, slices.Equal) })
}

func (r *refinement) apply(m moves.Move, reasoning string, tabuLength int) {
	r.walk.Apply(m)
	r.tabu = append(r.tabu, r.walk.Graph())
	r.tabu = r.tabu[max(0, len(r.tabu)-tabuLength):]
	r.credit = r.graph()
	drawn := pair{r.space.Names[m.Parent], r.space.Names[m.Child]}
	if m.Kind == moves.Reverse {
		drawn = pair{drawn.child, drawn.parent}
	}
	for i, e := range r.credit.Edges {
		if (pair{e.Parent, e.Child}) == drawn {
			r.credit.Edges[i].Origin, r.credit.Edges[i].Justification = arrowbn.FromLLM, reasoning
		}
	}
}

// An action is a move as the model sees it.
type action struct {
	Index     int     `json:"index"`
	Operation string  `json:"operation"`
	Parent    string  `json:"parent"`
	Child     string  `json:"child"`
	Score     float64 `json:"score"`
	Change    float64 `json:"change"`
}

// A pastMove is a move that the model chose.
type pastMove struct {
	Operation string `json:"operation"`
	Parent    string `json:"parent"`
	Child     string `json:"child"`
}

func (r *refinement) lastMoves() []pastMove {
	const mostTold = 5
	told := []pastMove{}
	for _, step := range r.trace[max(0, len(r.trace)-mostTold):] {
		chosen := step.Candidates[step.Choice]
		told = append(told, pastMove{chosen.Operation, chosen.Parent, chosen.Child})
	}
	return told
}

// situation is one step's prompt. The variables come first, so that a server can reuse its work on them.
type situation struct {
	Variables []Variable `json:"variables"`
	Rows      int        `json:"rows"`
	ScoreName string     `json:"score_name"`
	// LastMoves holds the latest moves, the oldest first.
	LastMoves []pastMove  `json:"last_moves"`
	Edges     [][2]string `json:"edges"`
	Score     float64     `json:"score"`
	Actions   []action    `json:"actions"`
}

func (r *refinement) ask(ctx context.Context, model LLM, offered []moves.Move, o Options) (artifacts.Step, error) {
	round := func(x float64) float64 { return math.Round(x*1000) / 1000 }
	score := r.space.Score(r.walk.Graph())
	step := artifacts.Step{Step: len(r.trace) + 1}
	now := situation{
		Variables: o.Metadata, Rows: r.space.Rows.Total(), ScoreName: r.space.Settings.Score,
		LastMoves: r.lastMoves(), Edges: [][2]string{}, Score: round(score),
	}
	for _, e := range r.graph().Edges {
		now.Edges = append(now.Edges, [2]string{e.Parent, e.Child})
	}
	choices := []int{-1}
	for i, m := range offered {
		operation := map[moves.Kind]string{moves.Add: "add", moves.Remove: "remove", moves.Reverse: "flip"}[m.Kind]
		parent, child := r.space.Names[m.Parent], r.space.Names[m.Child]
		now.Actions = append(now.Actions, action{i, operation, parent, child, round(score + m.Gain), round(m.Gain)})
		step.Candidates = append(step.Candidates, artifacts.Candidate{Operation: operation, Parent: parent, Child: child, ScoreChange: m.Gain})
		choices = append(choices, i)
	}
	schema := record(property{"reasoning", object{"type": "string"}},
		property{"action", object{"type": "integer", "enum": choices}}, property{"confidence", object{"type": "number"}})
	decide := dialogue{system: reactPrompt, request: now, schema: schema, short: true}
	err := converse(ctx, model, o.Attempts, decide, func(reply []byte) error { return readDecision(reply, &step) })
	return step, err
}

// readDecision fills in a step's choice among its candidates.
func readDecision(reply []byte, step *artifacts.Step) error {
	var decision struct {
		Reasoning  string
		Action     *int
		Confidence any
	}
	switch err := json.Unmarshal(reply, &decision); {
	case err != nil:
		return fmt.Errorf("the JSON does not have the form asked for (%w)", err)
	case decision.Action == nil:
		return errors.New(`"action" is missing`)
	case *decision.Action < -1 || *decision.Action >= len(step.Candidates):
		return fmt.Errorf("action %d is out of range; give an index from 0 to %d, or -1 to stop", *decision.Action, len(step.Candidates)-1)
	}
	step.Choice, step.Reasoning = *decision.Action, tidy(decision.Reasoning)
	// The confidence is only recorded, so a bad one is no reason to fail a build.
	if confidence, ok := decision.Confidence.(float64); ok && confidence >= 0 && confidence <= 1 {
		step.Confidence = &confidence
	}
	return nil
}
