// Package functions is the bn_ functions, written once for both of their hosts.
package functions

import (
	"github.com/tablebayes/tablebayes/sql/internal/capi"
)

var (
	varchar = capi.Type{ID: capi.Varchar}
	double  = capi.Type{ID: capi.Double}
	bigint  = capi.Type{ID: capi.BigInt}
)

func field(name string, t capi.Type) capi.Field { return capi.Field{Name: name, Type: t} }

func structOf(fields ...capi.Field) capi.Type { return capi.Type{ID: capi.Struct, Fields: fields} }

func listOf(element capi.Type) capi.Type {
	return capi.Type{ID: capi.List, Fields: []capi.Field{{Type: element}}}
}

// Register adds the functions to a connection's database. All databases of a process share the open models.
func Register(connection capi.Connection) error {
	if err := capi.KeepClock(connection); err != nil {
		return err
	}
	const text, row = capi.Varchar, capi.Any
	question := [][]capi.ID{{text, text}, {text, text, text}}
	given := map[string]capi.ID{"given": text}
	for _, function := range []interface{ Register(capi.Connection) error }{
		&capi.Scalar{Name: "bn_prob", Signatures: question, Result: double, Run: prob},
		&capi.Scalar{Name: "bn_answer", Signatures: question, Result: answerType(), Run: answer},
		&capi.Scalar{Name: "bn_value", Signatures: question, Result: double, Run: value},
		&capi.Scalar{Name: "bn_score", Signatures: [][]capi.ID{{text, text, row}}, Result: double, Run: score},
		&capi.Scalar{Name: "bn_explain", Signatures: [][]capi.ID{{text, text, row}}, Result: reasonsType(), Run: explain},
		&capi.Scalar{Name: "bn_predict", Signatures: [][]capi.ID{{text, text, row}}, Result: predictionType(), Run: predict},
		&capi.Scalar{Name: "bn_surprise", Signatures: [][]capi.ID{{text, row}}, Result: double, Run: surprise},
		&capi.Scalar{Name: "bn_surprise_column", Signatures: [][]capi.ID{{text, row}}, Result: varchar, Run: surpriseColumn},
		&capi.Scalar{Name: "bn_impute", Signatures: [][]capi.ID{{text, text, row}}, Result: varchar, Run: impute},
		&capi.Scalar{Name: "bn_unseen", Signatures: [][]capi.ID{{text, row}}, Result: unseenType(), Run: unseen},
		&capi.Scalar{Name: "bn_run", Signatures: [][]capi.ID{{text}}, Result: varchar, Run: runPath},
		&capi.Table{Name: "bn_distribution", Parameters: []capi.ID{text, text}, Named: given, Bind: distribution},
		&capi.Table{Name: "bn_groups", Parameters: []capi.ID{text, text, text}, Named: given, Bind: groupsTable},
		&capi.Table{Name: "bn_versus", Parameters: []capi.ID{text, text, text, text}, Bind: versusTable},
		&capi.Table{Name: "bn_sample", Parameters: []capi.ID{text, capi.BigInt}, Named: map[string]capi.ID{"given": text, "seed": capi.UBigInt}, Bind: sample},
		effectTable(),
		whyTable(),
	} {
		if err := function.Register(connection); err != nil {
			return err
		}
	}
	return nil
}
