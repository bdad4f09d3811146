package bnsql_test

import (
	"database/sql"
	"testing"

	"github.com/tablebayes/tablebayes/sql/bnsql"
)

func TestTheDriverKeepsItsHandleWhereRegisterReadsIt(t *testing.T) {
	db := must(sql.Open("duckdb", "?autoinstall_known_extensions=false"))
	defer db.Close()
	conn := must(db.Conn(t.Context()))
	defer conn.Close()
	if err := bnsql.Register(conn); err != nil {
		t.Fatalf("duckdb-go's Conn no longer has the private field `conn bindings.Connection`. "+
			"Mend Register, with an exported accessor if the driver now has one: %v", err)
	}
}
