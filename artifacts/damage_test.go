package artifacts

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tablebayes/tablebayes/internal/fault"
)

func readAll(path string) error {
	run, err := Open(path)
	if err != nil {
		return err
	}
	defer run.Close()
	_, err = run.Contents()
	return errors.Join(err, run.Check("index.bleve"), run.Check("early.html"))
}

func TestDamageIsNamed(t *testing.T) {
	dir, err := buildOn(t.Context(), t.TempDir(), sampleContents(t), disk{})
	must(t, err)
	random := rand.New(rand.NewPCG(1, 1))
	for _, name := range append(slices.Sorted(maps.Keys(open(t, dir).Manifest().Checksums)), manifestFile) {
		path := filepath.Join(dir, name)
		whole, err := os.ReadFile(path)
		must(t, err)
		broken := [][]byte{nil, whole[:len(whole)/2], append(slices.Clone(whole), 'x')}
		for range 8 {
			flipped := slices.Clone(whole)
			flipped[random.IntN(len(whole))] ^= 1 << random.IntN(8)
			broken = append(broken, flipped)
		}
		for _, data := range broken {
			put(t, path, string(data))
			refused(t, readAll(dir), name)
			refused(t, Verify(t.Context(), dir), name)
		}
		must(t, os.Remove(path))
		refused(t, readAll(dir), name)
		put(t, path, string(whole))
	}
	must(t, readAll(dir))
	if err := open(t, dir).Check("absent"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("Check of a file that the run never had: %v", err)
	}
}

func TestAColumnIsCheckedAlone(t *testing.T) {
	c := largeContents(t, 3*pageRows)
	dir := publish(t, t.TempDir(), c, 0)
	path := filepath.Join(dir, rowsFile)
	data, err := os.ReadFile(path)
	must(t, err)
	data[len(data)/2]++
	put(t, path, string(data))
	run := open(t, dir)
	_, err = run.Column("c9")
	refused(t, err, "checksum")
	got, err := run.Column("c0")
	must(t, err)
	equal(t, "a column far from the damage", got, c.Rows.Columns[0])
}

func TestManifestChanges(t *testing.T) {
	dir := publish(t, t.TempDir(), sampleContents(t), 0)
	path := filepath.Join(dir, manifestFile)
	text, err := os.ReadFile(path)
	must(t, err)
	for _, change := range []struct{ from, to, words string }{
		{`"network_weight": 20`, `"network_weight": 21`, "checksum"},
		{`"format_version": 2`, `"format_version": 3, "columns": "of another type"`, "has format version 3"},
		{`"format_version": 2`, `"name": "a web app"`, "not a model"},
	} {
		put(t, path, strings.Replace(string(text), change.from, change.to, 1))
		_, err := Open(dir)
		refused(t, err, change.words)
	}
	put(t, path, strings.ReplaceAll(string(text), "\n", "\r\n"))
	must(t, Verify(t.Context(), dir))
}

func TestWhatIsNotAModel(t *testing.T) {
	dir := t.TempDir()
	put(t, filepath.Join(dir, "table.csv"), "a\n")
	for path, words := range map[string]string{"": "empty", dir: "is not a model", dir + "/table.csv": "is a file", dir + "/m.bn": "no model at"} {
		_, err := Open(path)
		refused(t, err, words)
	}
}

// FuzzOpen replaces one file and then mends the checksums, so that the decoders themselves meet the damage.
func FuzzOpen(f *testing.F) {
	dir := publish(f, f.TempDir(), sampleContents(f), 0)
	manifest := open(f, dir).Manifest()
	files := append(slices.Sorted(maps.Keys(manifest.Checksums)), manifestFile)
	originals := map[string][]byte{}
	for i, name := range files {
		data, err := os.ReadFile(filepath.Join(dir, name))
		must(f, err)
		originals[name] = data
		f.Add(uint8(i), uint16(len(data)/3), []byte{0xff, 1})
	}
	f.Fuzz(func(t *testing.T, file uint8, at uint16, patch []byte) {
		name := files[int(file)%len(files)]
		data := slices.Clone(originals[name])
		copy(data[int(at)%len(data):], patch)
		mended := manifest
		mended.Checksums = maps.Clone(manifest.Checksums)
		if name != manifestFile {
			mended.Checksums[name], _ = checksumOf(bytes.NewReader(data))
		}
		text, err := sealed(mended)
		must(t, err)
		put(t, filepath.Join(dir, manifestFile), string(text))
		put(t, filepath.Join(dir, name), string(data))
		defer put(t, filepath.Join(dir, name), string(originals[name]))
		if err := Verify(t.Context(), dir); err != nil && !errors.Is(err, fault.ErrInput) {
			t.Errorf("not an input error: %v", err)
		}
	})
}
