package join

import (
	"context"
	"fmt"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/duck"
	"github.com/tablebayes/tablebayes/stages/scan/internal/source"
	"github.com/tablebayes/tablebayes/stages/scan/internal/treat"
)

// The names of the columns that sum up a table of children.
const (
	countName  = "count"
	sumSuffix  = "_sum"
	meanSuffix = "_mean"
)

// A summary says how a column was made from children. Totals of grandchildren can be added up again, and their
// means cannot.
type summary int

const (
	notSummary summary = iota
	total
	mean
)

// sumUp gives the number of each key's children, and the sum and the mean of each of their measures. A key with no
// children has a count and sums of 0, and no means.
func (j *joiner) sumUp(ctx context.Context, children *wide, key keyPair, n *node) (loan, error) {
	var lent loan
	selected := key.selectOther()
	add := func(c column, aggregate string) {
		name := duck.Quote(c.Name)
		selected += ", " + aggregate + " AS " + name
		expression := "other." + name
		if c.summary == total {
			expression = fmt.Sprintf("CASE WHEN other.%s IS NULL THEN 0 ELSE %s END", keyColumn(0), expression)
		}
		lent.columns, lent.expressions = append(lent.columns, c), append(lent.expressions, expression)
	}
	add(column{Column: source.Column{Name: countName, SQLType: "BIGINT"}, summary: total}, "count(*)")
	for _, c := range children.columns {
		if !c.isMeasure() || containsFold(n.Key, c.Name) {
			continue
		}
		var unwanted string
		if j.spec.Fields == nil && j.spec.Unused(n.prefix+c.Name) {
			unwanted = "its measure is excluded"
		}
		sum, sumType, average := aggregates(c)
		sumName := c.Name + sumSuffix
		if c.summary == total {
			sumName = c.Name
		}
		summed := source.Column{Name: sumName, SQLType: sumType, Unit: c.Unit}
		add(column{Column: summed, summary: total, leftOut: unwanted}, sum)
		if c.summary != total {
			averaged := source.Column{Name: c.Name + meanSuffix, SQLType: "DOUBLE", Unit: c.Unit, Markers: c.Markers}
			add(column{Column: averaged, summary: mean, leftOut: unwanted}, average)
		}
	}
	grouped := fmt.Sprintf("SELECT %s FROM (%s) AS child GROUP BY ALL", selected, children.sql)
	var err error
	lent.sql, err = j.storeSerially(ctx, grouped)
	return lent, err
}

func (c *column) isMeasure() bool {
	kind, _ := treat.KindOf(c.SQLType)
	summable := kind == arrowbn.Integer || kind == arrowbn.Number || kind == arrowbn.Boolean
	namedAsID := kind == arrowbn.Integer && treat.NamedAsID(c.Name)
	return summable && c.leftOut == "" && !namedAsID && c.summary != mean
}

// aggregates writes the SQL for a measure's sum and mean. Fractions are rounded to the 15 digits that a DOUBLE is
// sure of, so that three prices of 0.99 add up to the 2.97 that a question would name.
func aggregates(c column) (sum, sumType, average string) {
	value := "child." + duck.Quote(c.Name)
	kind, _ := treat.KindOf(c.SQLType)
	switch {
	case kind != arrowbn.Number:
		return fmt.Sprintf("sum(%s::HUGEINT)", value), "HUGEINT", fmt.Sprintf("avg(%s::HUGEINT)", value)
	case c.SQLType == "INTERVAL":
		value = "epoch(" + value + ")"
	case c.SQLType == "FLOAT":
		value += "::VARCHAR::DOUBLE" // the decimal that was meant
	default:
		value += "::DOUBLE"
	}
	const rounded = "printf('%%.15g', %[1]s(%[2]s) FILTER (isfinite(%[2]s)))::DOUBLE"
	return fmt.Sprintf(rounded, "fsum", value), "DOUBLE", fmt.Sprintf(rounded, "favg", value)
}
