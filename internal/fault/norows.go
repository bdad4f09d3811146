package fault

import (
	"errors"
	"fmt"
)

// ErrNoRows marks the ErrInput of a table that is there, and holds nothing. That is no fault in an update.
var ErrNoRows = errors.New("the table has no rows")

// NoRows formats an error that matches both ErrInput and ErrNoRows.
func NoRows(format string, args ...any) error {
	return &kinded{error: &kinded{error: fmt.Errorf(format, args...), kind: ErrNoRows}, kind: ErrInput}
}
