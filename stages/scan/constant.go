package scan

import (
	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/stages/scan/internal/treat"
)

// ConstantField returns the field by which to read a column that a build skipped as constant.
func ConstantField(t artifacts.Treatment, timeZone string) arrowbn.Field {
	if t.Kind == arrowbn.Text {
		t.SQLType = treat.SQLType(t.Kind) // as the build read integers that reach 2^53
	}
	return treat.Field(t.Column, t.SQLType, timeZone)
}

// StillConstant reports whether a column holds only what it held when a build skipped it as unvarying.
// Where the value was withheld, any one value passes.
func StillConstant(t artifacts.Treatment, c *arrowbn.Column) bool {
	if t.Cause == artifacts.SkipAllNull {
		return c.Distinct() == 0
	}
	if c.Distinct() != 1 {
		return false
	}
	value := treat.Constant(c)
	return t.Constant == nil || (value != nil && *value == *t.Constant)
}
