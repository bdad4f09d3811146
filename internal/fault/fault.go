// Package fault sorts errors into the kinds that callers and exit codes tell apart.
package fault

import (
	"errors"
	"fmt"
)

// The kinds of error. Package arrowbn exports them under the same names.
var (
	ErrInput    = errors.New("bad usage or input")
	ErrGate     = errors.New("a gate failed")
	ErrNoAnswer = errors.New("the question has no answer")
)

// kinded matches its kind under errors.Is without adding the kind's words to the message.
type kinded struct {
	error
	kind error
}

func (e kinded) Is(target error) bool { return target == e.kind }
func (e kinded) Unwrap() error        { return e.error }

// Input formats an error, as fmt.Errorf does, that blames the caller's options or data.
func Input(format string, args ...any) error { return kinded{fmt.Errorf(format, args...), ErrInput} }

// Gate formats an error for a quality or drift check that did not pass.
func Gate(format string, args ...any) error { return kinded{fmt.Errorf(format, args...), ErrGate} }

// NoAnswer formats an error for a well-formed question that the model cannot answer.
func NoAnswer(format string, args ...any) error {
	return kinded{fmt.Errorf(format, args...), ErrNoAnswer}
}
