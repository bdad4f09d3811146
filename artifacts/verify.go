package artifacts

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/internal/parallel"
)

// Verify opens a model's current run, or one run, checks every file's SHA-256, and reads every part.
func Verify(ctx context.Context, path string) error {
	r, err := Open(path)
	if err != nil {
		return err
	}
	defer r.Close()
	return r.Verify(ctx)
}

// Verify checks every file's SHA-256, and reports all that differ. If none does, it reads every part.
func (r *Run) Verify(ctx context.Context) error {
	names := slices.Sorted(maps.Keys(r.manifest.Checksums))
	faults := make([]error, len(names))
	stopped := parallel.For(ctx, len(names), func(_, i int) error {
		faults[i] = r.checkFile(names[i], func(file *os.File, want Checksum) error {
			got, err := checksumOf(io.TeeReader(file, untilDone{ctx}))
			if err == nil && got != want {
				return errChecksum
			}
			return err
		})
		return nil
	})
	if err := cmp.Or(stopped, errors.Join(faults...)); err != nil {
		return err
	}
	_, err := r.Contents()
	return err
}

// Check quickly checks one file of the run, or all those in one folder, for a caller that reads them itself.
// The error matches fs.ErrNotExist if the run was published without any of that name.
func (r *Run) Check(name string) error {
	found := false
	for _, listed := range slices.Sorted(maps.Keys(r.manifest.Checksums)) {
		if listed != name && !strings.HasPrefix(listed, name+"/") {
			continue
		}
		found = true
		err := r.checkFile(listed, func(file *os.File, want Checksum) error {
			_, err := io.CopyBuffer(untilDone{context.Background()}, io.NewSectionReader(checkedFile{file, want}, 0, want.Size), make([]byte, blockSize))
			return err
		})
		if err != nil {
			return err
		}
	}
	if !found {
		return fmt.Errorf("%s has no %s: %w", r.path, name, fs.ErrNotExist)
	}
	return nil
}

func (r *Run) checkFile(name string, check func(*os.File, Checksum) error) error {
	want := r.manifest.Checksums[name]
	file, err := openSized(r.path, name, want)
	if err == nil {
		defer file.Close()
		err = check(file, want)
	}
	switch {
	case err == nil:
		return nil
	case !isRun(r.path):
		return fmt.Errorf("%s: %w; open the model again", r.path, errPruned)
	}
	return damaged(r.path, name, err)
}

// unlisted returns the files in a run that its manifest does not list, apart from the dot files that file
// browsers leave.
func unlisted(dir string, m Manifest) (extra []string, err error) {
	err = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		litter := entry.Name() == ".DS_Store" || strings.HasPrefix(entry.Name(), "._")
		if _, listed := m.Checksums[name]; !listed && !litter && name != manifestFile {
			extra = append(extra, name)
		}
		return nil
	})
	return extra, err
}
