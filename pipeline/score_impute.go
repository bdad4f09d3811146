package pipeline

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/duck"
	"github.com/tablebayes/tablebayes/stages/scan"
)

// Imputed counts the NULLs that were filled in one column.
type Imputed struct {
	Column string `json:"column"`
	Rows   int64  `json:"rows"`
}

// A gap is a modelled column that has NULLs.
type gap struct {
	Imputed
	place    int
	sqlType  string
	variable *arrowbn.Variable
}

// findGaps counts the NULLs in the relation's modelled columns, and returns those that have any.
func findGaps(ctx context.Context, db *duck.DB, network *arrowbn.Network, relation *scan.Relation) ([]gap, error) {
	var modelled []gap
	counts := []string{"count(*)"}
	for place, column := range relation.Columns {
		if i := network.Index(column.Name); i >= 0 && column.List == nil {
			modelled = append(modelled, gap{Imputed{Column: column.Name}, place, column.SQLType, network.Nodes()[i].Variable})
			counts = append(counts, "count(*) - count("+duck.Quote(column.Name)+")")
		}
	}
	rows, err := db.Strings(ctx, fmt.Sprintf("SELECT %s FROM (%s)", strings.Join(counts, ", "), relation.SQL))
	if err != nil {
		return nil, err
	}
	var gaps []gap
	for i, g := range modelled {
		if g.Rows, err = strconv.ParseInt(rows[0][i+1], 10, 64); err != nil {
			return nil, err
		}
		if g.Rows == 0 {
			continue
		}
		if strconv.FormatInt(g.Rows, 10) == rows[0][0] || strings.HasPrefix(g.sqlType, "ENUM") {
			g.sqlType = g.ownType()
		}
		gaps = append(gaps, g)
	}
	return gaps, nil
}

// ownType is a type that holds any of the variable's values. That of a column with no values says nothing, and an
// ENUM may lack a category.
func (g *gap) ownType() string {
	switch g.variable.Kind {
	case arrowbn.Text:
		return "VARCHAR"
	case arrowbn.Boolean:
		return "BOOLEAN"
	}
	return g.variable.SQLType
}

// fillSQL writes the column with its NULLs filled. DuckDB asks the model only about the rows that have one.
func (g *gap) fillSQL(run, row string) string {
	value := fmt.Sprintf("bn_impute(%s, %s, %s)", duck.Literal(run), duck.Literal(g.variable.Name), row)
	if g.sqlType == "INTERVAL" && g.variable.Kind != arrowbn.Text {
		value = "to_seconds(" + value + "::DOUBLE)"
	}
	return fmt.Sprintf("coalesce(CAST(%[1]s AS %[2]s), CAST(%[3]s AS %[2]s)) AS %[1]s", duck.Quote(g.Column), g.sqlType, value)
}
