package artifacts

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/layout"
)

const (
	// openTries bounds how often Open starts again because the run that it had found was pruned meanwhile.
	openTries = 100
	// maxManifestBytes leaves room to list a million input files.
	maxManifestBytes = 256 << 20
)

var errPruned = errors.New("the run has been pruned")

// Open opens a model's current run, or one run. It reads only the manifest; each other part is read, and
// checked against its checksum, when it is asked for. Later builds change nothing that the Run gives.
func Open(path string) (*Run, error) {
	for try := 1; ; try++ {
		dir, err := Current(path)
		if err != nil {
			return nil, err
		}
		r := &Run{path: dir, files: map[string]*os.File{}}
		if err = r.open(); err == nil {
			r.network, r.rows = sync.OnceValues(r.readNetwork), sync.OnceValues(r.openRows)
			return r, nil
		}
		r.Close()
		if now, _ := Current(path); try == openTries || (now == dir && !errors.Is(err, errPruned)) {
			return nil, err
		}
		time.Sleep(time.Millisecond)
	}
}

// open pins the run with a shared lock on its manifest, which needs no right to write. It also opens each
// Parquet file now, so that they can be read even where there are no locks, or after the pin has run out.
func (r *Run) open() error {
	pin, err := os.Open(filepath.Join(r.path, manifestFile))
	if err != nil {
		return damaged(r.path, manifestFile, err)
	}
	r.files[manifestFile] = pin
	if pinned, err := tryLock(pin, false); (!pinned && err == nil) || !stillAt(pin) {
		return fault.Input("%s: %w; open the model, for its current run", r.path, errPruned)
	}
	if r.manifest, err = parseManifest(r.path, pin); err != nil {
		return err
	}
	for name, sum := range r.manifest.Checksums {
		if strings.Contains(name, "/") || filepath.Ext(name) != ".parquet" {
			continue
		}
		file, err := openSized(r.path, name, sum)
		if err != nil {
			return damaged(r.path, name, err)
		}
		r.files[name] = file
	}
	return nil
}

// openSized opens one file of a run, if it has the size that the manifest gives.
func openSized(dir, name string, sum Checksum) (*os.File, error) {
	path := filepath.Join(dir, filepath.FromSlash(name))
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not a file")
	case info.Size() != sum.Size:
		return nil, fmt.Errorf("it has %d bytes, and should have %d", info.Size(), sum.Size)
	}
	return os.Open(path)
}

func readManifest(dir string) (Manifest, error) {
	file, err := os.Open(filepath.Join(dir, manifestFile))
	if err != nil {
		return Manifest{}, damaged(dir, manifestFile, err)
	}
	defer file.Close()
	return parseManifest(dir, file)
}

func parseManifest(dir string, file io.Reader) (m Manifest, err error) {
	text, err := io.ReadAll(io.LimitReader(file, maxManifestBytes))
	if err != nil {
		return m, damaged(dir, manifestFile, err)
	}
	// The version is judged first: a newer format may give other fields other types, or seal itself otherwise.
	err = json.Unmarshal(text, &m)
	switch {
	case m.FormatVersion > FormatVersion:
		return m, fault.Input("%s has format version %d, and this program reads up to version %d; upgrade the program, or build the model again",
			dir, m.FormatVersion, FormatVersion)
	case err == nil && m.FormatVersion < 1:
		return m, fault.Input("%s is not a model, or is damaged: its %s has no format_version", dir, manifestFile)
	case err == nil:
		err = checkManifest(m, text)
	}
	if err != nil {
		return m, damaged(dir, manifestFile, err)
	}
	migrate(&m)
	return m, nil
}

func checkManifest(m Manifest, text []byte) error {
	if seal, err := sealOf(text, m.Seal); err != nil || seal != m.Seal {
		return errChecksum
	}
	if !layout.IsID(m.RunID) {
		return fmt.Errorf("%q is not a run id", m.RunID)
	}
	if m.UpdateNotes < 0 || m.UpdateNotes > len(m.Notes) {
		return errors.New("its update_notes does not agree with its notes")
	}
	for name := range m.Checksums {
		if !fs.ValidPath(name) || !filepath.IsLocal(name) || name == manifestFile {
			return fmt.Errorf("it lists %q, which cannot be a file of the run", name)
		}
	}
	for _, name := range []string{variablesFile, statesFile, valuesFile, edgesFile, cptsFile, premisesFile, insightsFile} {
		if _, ok := m.Checksums[name]; !ok {
			return fmt.Errorf("it does not list %s", name)
		}
	}
	if _, ok := m.Checksums[rowsFile]; ok != (m.KeptRows > 0) {
		return errors.New("its kept_rows does not agree with its files")
	}
	return nil
}

// damaged words the failure to read one file of a run.
func damaged(dir, name string, cause error) error {
	path := filepath.Join(dir, filepath.FromSlash(name))
	var system *fs.PathError
	switch {
	case errors.Is(cause, fs.ErrNotExist):
		cause = errors.New("it is missing")
	case errors.As(cause, &system):
		return fmt.Errorf("cannot read %s: %w", path, system.Err)
	}
	return fault.Input("%s is damaged: %w; restore it, open an earlier run, or build the model again with %s",
		path, cause, fault.Option("force"))
}
