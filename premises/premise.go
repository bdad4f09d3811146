// Package premises words a network's probability tables as sentences, and picks out the insights among them.
package premises

// A Premise is a variable's distribution given one combination of other variables' states.
type Premise struct {
	// ID is "p" or, for an insight, "i", and then a number. It is unique in a run.
	ID           string      `json:"id"`
	Target       string      `json:"target"`
	Conditions   []Condition `json:"conditions"`
	Distribution []Outcome   `json:"distribution"`
	// Support is the number of rows that meet the conditions, or zero in an imported network.
	Support int64 `json:"support"`
	// KL is the divergence of the distribution from the target's base rates, in nats.
	KL          float64 `json:"kl"`
	TextNumeric string  `json:"text_numeric"`
	TextNatural string  `json:"text_natural"`
	// Rank is an insight's place, from 1. It is zero for a plain premise.
	Rank int `json:"rank,omitempty"`
}

// A Condition says that a variable is in the state with that label. An insight on a range of states has one
// condition for each, and any of them will do.
type Condition struct {
	Variable string `json:"variable" parquet:"variable,dict"`
	State    string `json:"state" parquet:"state,dict"`
}

// An Outcome is the probability of the target's state with that label.
type Outcome struct {
	State       string  `json:"state" parquet:"state,dict"`
	Probability float64 `json:"probability" parquet:"probability"`
}
