package arrowbn

// Origin says who put an edge in a graph.
type Origin string

// The origins of an edge.
const (
	FromData Origin = "data"
	FromLLM  Origin = "llm"
	FromUser Origin = "user"
)

// An Edge makes one variable a parent of another.
type Edge struct {
	Parent string `json:"parent"`
	Child  string `json:"child"`
	// Strength is the mutual information of the two given the child's other parents, in nats.
	Strength      float64 `json:"strength,omitempty"`
	Origin        Origin  `json:"origin,omitempty"`
	Justification string  `json:"justification,omitempty"`
	// Confidence is the share of bootstrap samples whose graph joins the two, where any were drawn.
	Confidence *float64 `json:"confidence,omitempty"`
	// Reversible marks an edge that the data cannot orient: an equivalent graph has it the other way.
	Reversible bool `json:"reversible,omitempty"`
}

// A Graph is a directed acyclic graph over named variables, with no probabilities.
type Graph struct {
	Variables []string `json:"variables"`
	Edges     []Edge   `json:"edges"`
}
