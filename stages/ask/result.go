package ask

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/tablebayes/tablebayes/stages/infer"
)

// A Result is the formal question that a sentence was read as, and its answer.
type Result struct {
	// Request is the whole reading, and Answered the model's answer to it, of the type that goes with its kind.
	Request  infer.Request
	Answered infer.Result

	// Question, Estimate, TargetNulls and Distribution repeat the commonest parts of those two.
	infer.Question
	// Estimate is set only if the answer is one probability.
	*infer.Estimate
	TargetNulls *int64
	// Distribution is set only if the target is a column.
	Distribution []infer.StateEstimate

	// Basis has a warning with the code "assumption" for each thing that the translator took for granted.
	infer.Basis
	// PassedOver lists the words of the question that were taken to state no condition.
	PassedOver []string
	// Answer says the result in a sentence.
	Answer string
}

func newResult(request infer.Request, answered infer.Result) *Result {
	r := &Result{
		Request:  request,
		Answered: answered,
		Question: infer.Question{Target: request.Target, Given: request.Given},
		Basis:    *answered.Support(),
	}
	switch answered := answered.(type) {
	case *infer.Answer:
		r.Estimate, r.TargetNulls = &answered.Estimate, answered.TargetNulls
	case *infer.Explanation:
		r.Estimate, r.TargetNulls = &answered.Estimate, answered.TargetNulls
	case *infer.Distribution:
		answered.Target = answered.Column
		r.Target, r.Distribution = answered.Column, answered.States
	}
	return r
}

// Reading writes the formal question, as in "P(target | given)".
func (r *Result) Reading() string {
	text := r.Request.String()
	if r.Request.Kind == infer.KindWhy {
		text = "what drives " + text
	}
	if r.Request.Limit > 0 {
		end := map[bool]string{false: "highest", true: "lowest"}[r.Request.Order == infer.OrderAscending]
		text += fmt.Sprintf(", the %d %s", r.Request.Limit, end)
	}
	return text
}

func (r *Result) warn(code, message string) {
	r.Warnings = append(r.Warnings, infer.Warning{Code: code, Message: message})
	r.Answered.Support().Warnings = r.Warnings
}

// MarshalJSON writes the fields of Answered, and after them "reading", "passed_over" and "answer".
func (r Result) MarshalJSON() ([]byte, error) {
	own := struct {
		Reading    string   `json:"reading"`
		PassedOver []string `json:"passed_over"`
		Answer     string   `json:"answer"`
	}{r.Reading(), append([]string{}, r.PassedOver...), r.Answer}

	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if r.Answered != nil {
		if err := encoder.Encode(r.Answered); err != nil {
			return nil, err
		}
	}
	if err := encoder.Encode(own); err != nil {
		return nil, err
	}
	// Each object is on a line of its own, so this joins the two into one.
	return bytes.Replace(text.Bytes(), []byte("}\n{"), []byte(","), 1), nil
}
