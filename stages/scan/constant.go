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

// ConstantReason returns the reason for which a build would skip a column that has one value.
func ConstantReason(c *arrowbn.Column) string { return treat.Idle(c) }
