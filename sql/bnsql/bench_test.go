//go:build unix

package bnsql_test

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"
)

// BenchmarkFlights scores all the flights in a DuckDB table, with the model open. The cold cases spell the
// target anew each time, so that they start with no plan and nothing remembered.
func BenchmarkFlights(b *testing.B) {
	const (
		flights = 336_776
		columns = "carrier, origin, dest, month, hour"
		five    = "SELECT sum(bn_score('airlines.bn', 'arr_delay > 15', struct_pack(" + columns + "))) FROM flights"
		all     = "SELECT sum(bn_score('airlines.bn', 'arr_delay > 15', flights)) FROM flights"
	)
	needFlights()
	s := open(b)
	s.exec("CREATE TABLE flights AS FROM 'fixtures/airlines.parquet'")
	spellings := 0
	for _, c := range []struct{ name, query string }{
		{"group_by_and_join", "SELECT sum(p) FROM flights JOIN (SELECT " + columns +
			", count(*) FILTER (arr_delay > 15) / count(*) AS p FROM flights GROUP BY ALL) USING (" + columns + ")"},
		{"five_columns", five},
		{"five_columns_cold", five},
		{"all_columns", all},
		{"all_columns_cold", all},
		{"predict", "SELECT sum(bn_predict('airlines.bn', 'arr_delay', flights).number) FROM flights"},
		{"surprise", "SELECT sum(bn_surprise('airlines.bn', flights)) FROM flights"},
	} {
		b.Run(c.name, func(b *testing.B) {
			s := session{b, s.conn}
			s.exec(c.query)
			before := cpuTime()
			for b.Loop() {
				query := c.query
				if strings.HasSuffix(c.name, "cold") {
					spellings++
					query = strings.Replace(query, "> 15", fmt.Sprintf("> 15%*s", spellings, ""), 1)
				}
				s.exec(query)
			}
			b.ReportMetric(flights*float64(b.N)/b.Elapsed().Seconds(), "rows/s")
			b.ReportMetric((cpuTime()-before).Seconds()*1000/float64(b.N), "cpu-ms/op")
		})
	}
}

// cpuTime is steadier than the clock on a busy machine.
func cpuTime() time.Duration {
	var usage syscall.Rusage
	must(0, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
