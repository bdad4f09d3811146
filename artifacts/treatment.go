package artifacts

import "github.com/tablebayes/tablebayes/arrowbn"

// A Treatment says what a build did with one column, and why.
type Treatment struct {
	Column  string       `json:"column"`
	SQLType string       `json:"sql_type"`
	Kind    arrowbn.Kind `json:"kind,omitempty"`
	// Action is "modelled", "derived" or "skipped".
	Action string `json:"action"`
	// Reason completes the sentence "The column was skipped (...)", or says how it was read. It is for people
	// to read. Programs go by Cause.
	Reason string `json:"reason,omitempty"`
	// Cause is why a skipped column was skipped.
	Cause SkipCause `json:"cause,omitempty"`
	// Constant is the one value of a column that was skipped as SkipConstant. It is nil where it is withheld.
	Constant *string `json:"constant,omitempty"`
	// BuildOnly is set where Cause is known to hold only of the build's rows, and not of those added since.
	BuildOnly bool `json:"build_only,omitempty"`
	// Spelling is how a text file wrote the values, where that can differ: "." or "," for the decimal mark,
	// and "dmy" or "mdy" for dates. It settles later rows that leave it unclear.
	Spelling string `json:"spelling,omitempty"`
}

// A SkipCause says why a column is not modelled.
type SkipCause string

// The causes for which a column is skipped.
const (
	SkipExcluded         SkipCause = "excluded"           // the user left it out
	SkipType             SkipCause = "type"               // nested, binary or other values that cannot be modelled
	SkipDistinct         SkipCause = "distinct"           // an id, free text or thin categories, unless it is included
	SkipTooLarge         SkipCause = "too_large"          // more distinct values than a sample can hold
	SkipConstant         SkipCause = "constant"           // one value in every row
	SkipAllNull          SkipCause = "all_null"           // NULL in every row
	SkipConstantInSample SkipCause = "constant_in_sample" // it varies, but not in the sample
	SkipDuplicate        SkipCause = "duplicate"          // a derived column that the table has already
	SkipWeight           SkipCause = "weight"             // it says how much each row counts
	SkipNotInModel       SkipCause = "not_in_model"       // a column of new rows that the model has no variable for
)

// Unvarying reports whether the column was skipped for holding one value, or none.
func (t Treatment) Unvarying() bool { return t.Cause == SkipConstant || t.Cause == SkipAllNull }

// WithoutConstant returns the treatment with a constant column's value withheld, from its reason too.
func (t Treatment) WithoutConstant() Treatment {
	t.Constant = nil
	return t.Reworded()
}

// Reworded returns the treatment with the reason that its codes give, if the column is unvarying.
func (t Treatment) Reworded() Treatment {
	switch {
	case !t.Unvarying():
		return t
	case t.Cause == SkipAllNull:
		t.Reason = "all NULL"
	case t.Constant == nil:
		t.Reason = "constant"
	default:
		t.Reason = "constant: " + *t.Constant
	}
	if t.BuildOnly {
		t.Reason = "at the build, " + t.Reason
	}
	return t
}
