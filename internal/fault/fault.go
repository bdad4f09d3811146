// Package fault sorts errors into the kinds that callers and exit codes tell apart, and lets each front end
// spell the options that they name.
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
	kind     error // nil for Errorf
	mentions []Mention
}

func (e *kinded) Is(target error) bool { return target == e.kind }
func (e *kinded) Unwrap() error        { return e.error }

func newKinded(kind error, format string, args ...any) error {
	return &kinded{error: fmt.Errorf(format, args...), kind: kind, mentions: mentionsIn(args...)}
}

// Input formats an error, as fmt.Errorf does, that blames the caller's options or data.
func Input(format string, args ...any) error { return newKinded(ErrInput, format, args...) }

// Gate formats an error for a quality or drift check that did not pass.
func Gate(format string, args ...any) error { return newKinded(ErrGate, format, args...) }

// NoAnswer formats an error for a well-formed question that the model cannot answer.
func NoAnswer(format string, args ...any) error { return newKinded(ErrNoAnswer, format, args...) }

// Errorf formats an error of none of the kinds. Use it in place of fmt.Errorf where the message names an Option.
func Errorf(format string, args ...any) error { return newKinded(nil, format, args...) }
