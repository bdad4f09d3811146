// Package arrowbn is the Bayesian network: variables and their states, the graph, probability tables,
// predicates over raw values, exact inference, sampling and interchange formats. It also holds the types
// that the stages of a build pass to each other. It needs no cgo.
package arrowbn

import "github.com/tablebayes/tablebayes/internal/fault"

// Errors from every package of this module match at most one of these under errors.Is.
var (
	// ErrInput marks a bad option, a malformed question or unreadable data.
	ErrInput = fault.ErrInput
	// ErrGate marks a quality or drift check that did not pass.
	ErrGate = fault.ErrGate
	// ErrNoAnswer marks a well-formed question that has no answer, such as one about an unknown column.
	ErrNoAnswer = fault.ErrNoAnswer
)
