package tabletest

import (
	"archive/zip"
	"os"
	"testing"
)

// LakeTables is the path, from the module's root, of the Delta and Iceberg tables that other programs wrote.
const LakeTables = "stages/scan/internal/snapshot/testdata/tables.zip"

// Unzip unpacks an archive into a temporary folder, and returns that.
func Unzip(t testing.TB, path string) string {
	t.Helper()
	archive, err := zip.OpenReader(path)
	if err != nil {
		t.Fatal(err)
	}
	defer archive.Close()
	dir := t.TempDir()
	if err := os.CopyFS(dir, archive); err != nil {
		t.Fatal(err)
	}
	return dir
}
