//go:build integration

package cloud_test

import (
	"archive/zip"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"sync/atomic"

	"github.com/tablebayes/tablebayes/internal/tabletest"
)

// putLakeTable uploads one of the test tables. Of a Delta log it takes only the versions up to the last, a digit.
func (s *site) putLakeTable(table string, last byte) {
	archive, err := zip.OpenReader("../../../../" + tabletest.LakeTables)
	s.must(err)
	defer archive.Close()
	for _, f := range archive.File {
		name := path.Base(f.Name)
		isLater := strings.Contains(f.Name, "_delta_log/") && (name[0] != '0' || name[19] > last)
		if strings.HasPrefix(f.Name, table+"/") && !isLater {
			content, err := fs.ReadFile(archive, f.Name)
			s.must(err)
			s.put("warehouse/"+f.Name, content)
		}
	}
}

// deltaNights follows a table that has 600 rows, gains 300, is compacted, gains 300 more, and loses 200.
func (s *site) deltaNights() {
	const table, model = "s3://lake/warehouse/delta_nights?region=us-east-1", "s3://lake/models/orders.bn"
	build := []string{"build", "--table", table, "--out", model, "--exclude", "id"}
	update := []string{"update", model, "--table", table}
	// night runs a command, checks the model's counts, and returns how many of the table's objects were downloaded.
	night := func(command []string, unchanged bool, rows int) int64 {
		s.Helper()
		var downloads atomic.Int64
		s.during(func(r *http.Request) bool {
			if r.Method == http.MethodGet && strings.Contains(r.URL.Path, "/delta_nights/") {
				downloads.Add(1)
			}
			return true
		}, func() {
			result, log := s.run("job", 0, command...)
			s.want("unchanged", result["unchanged"], unchanged)
			s.want("the URL's settings are shown", strings.Contains(log, "us-east-1"), false)
		})
		answer, _ := s.run("analyst", 0, "query", model, "status = 'bad'")
		s.want("the counts", []any{answer["hits"], answer["matched"]}, []any{rows / 4, rows})
		return downloads.Load()
	}
	s.putLakeTable("delta_nights", '0')
	s.want("a commit and three files", night(build, false, 600), 4)
	s.want("an unchanged table's downloads", night(build, true, 600), 1)

	s.putLakeTable("delta_nights", '1')
	s.run("job", 0, "drift", model, "--table", table)
	s.want("a commit, a checkpoint and three new files", night(update, false, 900), 5)
	night(update, true, 900)

	s.putLakeTable("delta_nights", '4')
	_, log := s.run("job", 2, update...)
	s.want("the delete is explained", strings.Contains(log, "cannot be taken out of the counts"), true)
	night(build, false, 1000)
	scored, _ := s.run("job", 0, "score", model, "--table", table, "--snapshot", "3", "--target", "status = 'bad'", "--out", "s.parquet")
	s.want("rows scored", scored["rows"], 1200)

	s.run("job", 2, "update", model, "--table", "s3://lake/warehouse/delta_nigths")
	s.run("job", 2, "build", "--table", "s3://lake/warehouse/delta_nights/*/*.parquet", "--out", "part.bn")
	// An object can be read with no right to list the folders above it.
	s.put("private/a.csv", []byte("a\n1\n2\n"))
	s.during(func(r *http.Request) bool { return !r.URL.Query().Has("list-type") }, func() {
		s.run("job", 0, "build", "--table", "s3://lake/private/a.csv", "--out", "private.bn")
	})
	s.putLakeTable("spark_iceberg_vectors", 0)
	built, _ := s.run("job", 0, "build", "--table", "s3://lake/warehouse/spark_iceberg_vectors/", "--out", "iceberg.bn")
	s.want("Iceberg's rows", built["total_rows"], 271)
}
