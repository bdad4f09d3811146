package artifacts

import (
	"io"
	"testing"
)

// flightRows is the size of fixtures/airlines.parquet.
const flightRows = 336_776

func BenchmarkWriteRows(b *testing.B) {
	table := largeContents(b, flightRows).Rows
	for b.Loop() {
		must(b, writeRows(b.Context(), newSummer(), table))
		must(b, writePlaces(newSummer(), table.Places))
	}
	b.ReportMetric(float64(b.N*flightRows*len(table.Columns))/b.Elapsed().Seconds(), "values/s")
}

func BenchmarkWriteTables(b *testing.B) {
	nodes := largeContents(b, 1).Network.Nodes()
	for b.Loop() {
		must(b, writeTables(io.Discard, nodes))
	}
}

func BenchmarkOpenNetwork(b *testing.B) {
	path := publish(b, b.TempDir(), largeContents(b, 1), 0)
	b.ReportAllocs()
	for b.Loop() {
		run, err := Open(path)
		must(b, err)
		_, err = run.Network()
		must(b, err)
		run.Close()
	}
}

func BenchmarkReadColumn(b *testing.B) {
	run := open(b, publish(b, b.TempDir(), largeContents(b, flightRows), 0))
	for b.Loop() {
		_, err := run.Column("c7")
		must(b, err)
	}
}
