package artifacts

import (
	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/premises"
)

// A Vector is the embedding of one wording of a premise or an insight.
type Vector struct {
	ID string `parquet:"id" json:"id"`
	// Wording is "numeric" or "natural".
	Wording string    `parquet:"wording,dict" json:"wording"`
	Values  []float32 `parquet:"vector,list" json:"vector"`
}

// A Step is one turn of a search in which an LLM picks among moves.
type Step struct {
	// Step counts from 1.
	Step       int         `parquet:"step" json:"step"`
	Candidates []Candidate `parquet:"candidates,list" json:"candidates"`
	// Choice is the index of the chosen candidate, from 0, or -1 where the LLM chose to stop.
	Choice    int    `parquet:"choice" json:"choice"`
	Reasoning string `parquet:"reasoning" json:"reasoning"`
	// Confidence is nil where the LLM gave no number from 0 to 1.
	Confidence *float64 `parquet:"confidence" json:"confidence"`
	// Score is the graph's score after the step.
	Score float64 `parquet:"score" json:"score"`
}

// A Candidate is a move that was offered in a Step.
type Candidate struct {
	// Operation is "add", "remove" or "flip".
	Operation   string  `parquet:"operation" json:"operation"`
	Parent      string  `parquet:"parent" json:"parent"`
	Child       string  `parquet:"child" json:"child"`
	ScoreChange float64 `parquet:"score_change" json:"score_change"`
}

// An edgeRow converts to and from arrowbn.Edge, so a field added there cannot be forgotten here.
type edgeRow struct {
	Parent        string         `parquet:"parent"`
	Child         string         `parquet:"child"`
	Strength      float64        `parquet:"strength"`
	Origin        arrowbn.Origin `parquet:"origin,optional"`
	Justification string         `parquet:"justification,optional"`
	Confidence    *float64       `parquet:"confidence"`
	Reversible    bool           `parquet:"reversible"`
}

type premiseRow struct {
	ID           string               `parquet:"id"`
	Target       string               `parquet:"target,dict"`
	Conditions   []premises.Condition `parquet:"conditions,list"`
	Distribution []premises.Outcome   `parquet:"distribution,list"`
	Support      int64                `parquet:"support"`
	KL           float64              `parquet:"kl"`
	TextNumeric  string               `parquet:"text_numeric"`
	TextNatural  string               `parquet:"text_natural"`
}

type insightRow struct {
	Rank int32 `parquet:"rank"`
	premiseRow
}

func newPremiseRow(p *premises.Premise) premiseRow {
	return premiseRow{
		ID: p.ID, Target: p.Target, Support: p.Support, KL: p.KL, TextNumeric: p.TextNumeric, TextNatural: p.TextNatural,
		Conditions: p.Conditions, Distribution: p.Distribution,
	}
}

func (r premiseRow) premise() premises.Premise {
	// Conditions is never nil, so that a premise without any has [] in JSON.
	conditions := r.Conditions
	if conditions == nil {
		conditions = []premises.Condition{}
	}
	return premises.Premise{
		ID: r.ID, Target: r.Target, Support: r.Support, KL: r.KL, TextNumeric: r.TextNumeric, TextNatural: r.TextNatural,
		Conditions: conditions, Distribution: orNil(r.Distribution),
	}
}

func (r insightRow) insight() premises.Premise {
	p := r.premise()
	p.Rank = int(r.Rank)
	return p
}
