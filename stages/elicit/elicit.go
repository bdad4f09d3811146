// Package elicit asks an LLM for a network's graph: from the variables' meanings alone (PromptBN), move by
// move beside a score (ReActBN), or as a prior for a search of the data.
package elicit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/stages/structure"
)

// The searches that this package adds to those of package structure.
const (
	PromptBN   = "promptbn"
	PromptBNHC = "promptbn+hc"
	ReActBN    = "reactbn"
	LLMPrior   = "llm-prior"
)

// Handles reports whether a search is one of this package's.
func Handles(search string) bool {
	return slices.Contains([]string{PromptBN, PromptBNHC, ReActBN, LLMPrior}, search)
}

// ErrLLM marks a failure of the LLM or its endpoint, as opposed to one of the options or the data.
var ErrLLM = errors.New("asking the LLM")

// Options tunes the dialogue. The zero value of each field means its default.
type Options struct {
	// Attempts is how often a question is put before its invalid answers are given up on (5).
	Attempts int `json:"attempts,omitempty" yaml:"attempts,omitempty"`
	// GroupSize is the most variables in one prompt (60). It is halved whenever a reply is cut off.
	GroupSize int `json:"group_size,omitempty" yaml:"group_size,omitempty"`
	// Candidates is how many moves ReActBN offers at each step (10).
	Candidates int `json:"candidates,omitempty" yaml:"candidates,omitempty"`
	// TabuLength is how many of its last graphs ReActBN may not return to (100).
	TabuLength int `json:"tabu_length,omitempty" yaml:"tabu_length,omitempty"`
	// Steps is the most moves that ReActBN makes (20).
	Steps int `json:"steps,omitempty" yaml:"steps,omitempty"`
	// Votes is how many PromptBN answers make up the llm-prior search's prior (3).
	Votes int `json:"votes,omitempty" yaml:"votes,omitempty"`
	// Metadata describes the variables. What it leaves out is taken from the variables themselves.
	Metadata []Variable `json:"metadata,omitempty" yaml:"-"`
}

// Validate reports every fault in the options.
func (o Options) Validate() error {
	var faults fault.List
	atLeast := func(name string, value, least int) {
		faults.Check(value == 0 || value >= least, "%s is %d; it must be %d or more", name, value, least)
	}
	atLeast("attempts", o.Attempts, 1)
	atLeast("group_size", o.GroupSize, smallestGroup)
	atLeast("candidates", o.Candidates, 1)
	atLeast("tabu_length", o.TabuLength, 1)
	atLeast("steps", o.Steps, 1)
	atLeast("votes", o.Votes, 1)
	return faults.Err()
}

func (o Options) withDefaults() Options {
	o.Attempts = cmp.Or(o.Attempts, 5)
	o.GroupSize = cmp.Or(o.GroupSize, 60)
	o.Candidates = cmp.Or(o.Candidates, 10)
	o.TabuLength = cmp.Or(o.TabuLength, 100)
	o.Steps = cmp.Or(o.Steps, 20)
	o.Votes = cmp.Or(o.Votes, 3)
	return o
}

// Propose asks for a graph of o.Metadata's variables, with no data. The notes tell how a wide one was put together.
func Propose(ctx context.Context, model LLM, o Options) (graph *arrowbn.Graph, notes []string, err error) {
	if err := o.Validate(); err != nil {
		return nil, nil, err
	}
	if len(o.Metadata) == 0 {
		return nil, nil, fault.Input("there are no variables to ask about; describe them with %s",
			fault.Option("metadata").Set("FILE.csv"))
	}
	graph = &arrowbn.Graph{Variables: namesOf(o.Metadata), Edges: []arrowbn.Edge{}}
	if len(o.Metadata) == 1 {
		return graph, nil, nil
	}
	edges, notes, err := propose(ctx, model, o.Metadata, o.withDefaults())
	if err != nil {
		return nil, nil, fmt.Errorf("%w for a graph: %w", ErrLLM, err)
	}
	graph.Edges = append(graph.Edges, edges...)
	return graph, notes, nil
}

// A Result is a graph that keeps to the search's constraints and limits.
type Result struct {
	structure.Result
	// Trace holds ReActBN's steps.
	Trace []artifacts.Step
}

// Learn runs one of this package's searches, named by search.Search. Given search.Init, promptbn+hc and
// reactbn start from that graph rather than from a proposal.
func Learn(ctx context.Context, model LLM, data *arrowbn.Data, search structure.Options, o Options) (*Result, error) {
	method := search.Search
	if !Handles(method) {
		return nil, fault.Input("%q is not a search that uses an LLM", method)
	}
	if method == PromptBN && search.Init != nil {
		return nil, fault.Input("promptbn draws its own graph and cannot use init; use reactbn to refine a given one")
	}
	if search.Bootstrap > 0 && (method == PromptBN || method == ReActBN) {
		return nil, fault.Input("bootstrap repeats a search of the data, which %s is not; use promptbn+hc or llm-prior", method)
	}
	o.Metadata = describe(data.Variables, o.Metadata)
	// The constraints are tried on the data first, so that a mistake in them costs no call.
	dry := search
	dry.Search, dry.Bootstrap = "none", 0
	_, err := structure.Learn(ctx, data, dry)
	if err = errors.Join(err, o.Validate()); err != nil {
		return nil, err
	}
	if method == LLMPrior {
		return learnWithPrior(ctx, model, data, search, o.withDefaults())
	}
	result := &Result{}
	var notes []string
	if search.Init == nil {
		if search.Init, notes, err = Propose(ctx, model, o); err != nil {
			return nil, err
		}
	}
	search.Search = "none"
	switch method {
	case PromptBNHC:
		search.Search = "hc"
	case ReActBN:
		r, err := react(ctx, model, data, search, o.withDefaults())
		if err != nil {
			return nil, err
		}
		search.Init, result.Trace, notes = r.graph(), r.trace, append(notes, r.notes...)
	}
	found, err := structure.Learn(ctx, data, search)
	if err != nil {
		return nil, err
	}
	result.Result = *found
	result.Notes = slices.Concat(notes, found.Notes)
	return result, nil
}
