// Package access keeps a file that is derived from others from being more readable than they are.
package access

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const (
	groupBits fs.FileMode = 0o070
	otherBits fs.FileMode = 0o007
	// The bits that let a group and others read a file, and pass through a directory.
	readBits   fs.FileMode = 0o044
	searchBits fs.FileMode = 0o011
)

// A Limit says who, besides its owner, may read a derived file. The zero value sets no limit.
type Limit struct {
	// denied has the permission bits that the file must not have.
	denied fs.FileMode
	// group is the only group that may read, where others may not and the group's bits are not denied.
	group int
}

// Of returns the limit for what is written at out, given the files that it comes from. A source is as private
// as its mode and the directories above it make it, but for the directories that hide out as well. A source
// that is not a local file sets no limit.
func Of(out string, sources ...string) Limit {
	var limit Limit
	out = resolve(out) + string(filepath.Separator)
	seen := map[string]bool{}
	for _, source := range sources {
		info, err := os.Stat(source)
		if err != nil || !info.Mode().IsRegular() {
			continue
		}
		limit.narrow(info, readBits)
		for dir := filepath.Dir(resolve(source)); !seen[dir]; dir = filepath.Dir(dir) {
			seen[dir] = true
			if strings.HasPrefix(out, dir+string(filepath.Separator)) {
				break
			}
			if info, err := os.Stat(dir); err == nil {
				limit.narrow(info, searchBits)
			}
		}
	}
	return limit
}

// resolve returns a path from the root and through no link. Its last parts need not exist yet.
func resolve(path string) string {
	if whole, err := filepath.Abs(path); err == nil {
		path = whole
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	if dir := filepath.Dir(path); dir != path {
		return filepath.Join(resolve(dir), filepath.Base(path))
	}
	return path
}

// narrow takes in one file or directory, of which a reader needs the given bits.
func (l *Limit) narrow(info fs.FileInfo, needed fs.FileMode) {
	granted := info.Mode() & needed
	group, known := groupOf(info)
	if granted == needed || !known {
		return
	}
	anotherGroup := l.denied != 0 && l.group != group
	if granted&groupBits == 0 || anotherGroup {
		l.denied |= groupBits
	}
	l.denied |= otherBits
	l.group = group
}

// Apply takes from a file or directory the permissions that the limit denies, and adds none. Where one group may
// read the sources, the file is given to that group or, failing that, closed to its own. Links and devices are
// left alone.
func (l Limit) Apply(path string) error {
	if l.denied == 0 {
		return nil
	}
	info, err := os.Lstat(path)
	if err != nil || (!info.IsDir() && !info.Mode().IsRegular()) {
		return err
	}
	mode := info.Mode() &^ l.denied
	if group, _ := groupOf(info); mode&groupBits != 0 && group != l.group {
		if os.Chown(path, -1, l.group) != nil {
			mode &^= groupBits
		}
	}
	if mode == info.Mode() {
		return nil
	}
	if err := os.Chmod(path, mode); err != nil {
		return fmt.Errorf("cannot make the output as private as its source: %w; write it where modes can be set", err)
	}
	return nil
}

// ApplyAll applies the limit to a directory and all that it holds, from the top down.
func (l Limit) ApplyAll(dir string) error {
	if l.denied == 0 {
		return nil
	}
	return filepath.WalkDir(resolve(dir), func(path string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		return l.Apply(path)
	})
}
