package pipeline

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/stages/scan"
)

// A shuffledLake is a folder of CSV files that is rearranged at random.
type shuffledLake struct {
	random *rand.Rand
	dir    string
	files  map[string]string // each file's rows
	named  int
}

func (l *shuffledLake) rows() string {
	var rows strings.Builder
	for range 1 + l.random.IntN(3) { // so few that two days are often the same
		rows.WriteString([]string{"storm,late\n", "clear,prompt\n", "clear,late\n"}[l.random.IntN(3)])
	}
	return rows.String()
}

func (l *shuffledLake) freshName(extension string) string {
	l.named++
	folder := []string{".", "a", "a/b", "c"}[l.random.IntN(4)]
	return filepath.Join(l.dir, folder, fmt.Sprintf("%d-%d%s", l.random.IntN(10), l.named, extension))
}

func (l *shuffledLake) write(path, rows string) {
	text := []byte("sky,arrival\n" + rows)
	if strings.HasSuffix(path, ".gz") {
		var packed bytes.Buffer
		w := gzip.NewWriter(&packed)
		must(w.Write(text))
		must(0, w.Close())
		text = packed.Bytes()
	}
	must(0, os.MkdirAll(filepath.Dir(path), 0o700))
	must(0, os.WriteFile(path, text, 0o600))
	l.files[path] = rows
}

func (l *shuffledLake) remove(path string) (rows string) {
	rows = l.files[path]
	delete(l.files, path)
	must(0, os.Remove(path))
	return rows
}

func (l *shuffledLake) pick() string {
	paths := slices.Sorted(maps.Keys(l.files))
	return paths[l.random.IntN(len(paths))]
}

// change does one thing to the files, and reports whether every file's bytes are still there.
func (l *shuffledLake) change() (name string, harmless bool) {
	path := l.pick()
	extension := path[strings.LastIndex(path, ".csv"):]
	switch choice := l.random.IntN(14); {
	case choice < 2:
		l.write(l.freshName(extension), l.remove(path))
		return "move", true
	case choice < 5:
		l.write(l.freshName(extension), l.files[path])
		return "copy", true
	case choice == 5:
		l.write(l.freshName(".csv.gz"), l.remove(path))
		return "pack", false
	case choice == 6:
		l.write(path, l.files[path]+l.rows())
		return "append", false
	case choice == 7 && len(l.files) > 2:
		l.write(l.freshName(".csv"), l.remove(path)+l.remove(l.pick()))
		return "compact", false
	case choice == 8 && len(l.files) > 2:
		l.remove(path)
		return "delete", false
	}
	l.write(l.freshName(".csv"), l.rows())
	return "add", true
}

func TestUpdateEqualsBuildOrRefuses(t *testing.T) {
	accepted, refused := 0, 0
	for seed, pattern := range []string{"", "**/*.csv*", "*"} {
		l := &shuffledLake{random: rand.New(rand.NewPCG(uint64(seed), 1)), dir: t.TempDir(), files: map[string]string{}}
		for range 3 { // each has every value, so that none is ever new
			l.write(l.freshName(".csv"), "storm,late\nclear,prompt\n")
		}
		c := Config{Table: filepath.Join(l.dir, pattern), Out: filepath.Join(t.TempDir(), "m.bn"), Profile: "lucario"}
		built(t, c)
		for step := range 10 {
			first, harmless := l.change()
			second, alsoHarmless := l.change()
			what := fmt.Sprintf("seed %d, step %d, %s and %s", seed, step, first, second)
			_, err := Update(t.Context(), c.Out, Config{Table: c.Table})
			switch {
			case err == nil:
				accepted++
				checkCountsAreTheTables(t, what, c)
			case !errors.Is(err, arrowbn.ErrInput) || (harmless && alsoHarmless):
				t.Fatalf("%s: %v", what, err)
			default:
				refused++
				l.write(l.freshName(".csv"), "storm,late\nclear,prompt\n")
				built(t, c)
			}
		}
	}
	if accepted < 5 || refused < 5 {
		t.Errorf("%d updates were accepted and %d refused, which tests too little", accepted, refused)
	}
}

// checkCountsAreTheTables holds a model's counts to those of its whole table, counted afresh.
func checkCountsAreTheTables(t *testing.T, what string, c Config) {
	t.Helper()
	model := contentsOf(t, c.Out)
	vars, parents := shapeOf(model.Network.Nodes())
	table := must(scan.Open(t.Context(), scan.Options{Table: c.Table}))
	defer table.Close()
	want := must(table.Count(t.Context(), vars, parents))
	for i, node := range model.Network.Nodes() {
		if !slices.Equal(node.Counts, want.Nodes[i].Counts) || model.Manifest.TotalRows != want.Rows {
			t.Fatalf("%s: %s has the counts %v, want %v", what, node.Variable.Name, node.Counts, want.Nodes[i].Counts)
		}
	}
}
