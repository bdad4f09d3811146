package artifacts

import (
	"io/fs"
	"os"
)

// A disk does each file operation of a writer. Tests give it a function that makes one of them fail.
type disk struct {
	before func(operation, path string) error
}

func (d disk) do(operation, path string, f func() error) error {
	if d.before != nil {
		if err := d.before(operation, path); err != nil {
			return &fs.PathError{Op: operation, Path: path, Err: err}
		}
	}
	return f()
}

func (d disk) open(path string, flag int) (file *os.File, err error) {
	err = d.do("open", path, func() error {
		file, err = os.OpenFile(path, flag, 0o666)
		return err
	})
	return file, err
}

func (d disk) list(path string) (entries []fs.DirEntry, err error) {
	err = d.do("list", path, func() error {
		entries, err = os.ReadDir(path)
		return err
	})
	return entries, err
}

func (d disk) mkdir(path string) error {
	return d.do("mkdir", path, func() error { return os.MkdirAll(path, 0o777) })
}

func (d disk) rename(from, to string) error {
	return d.do("rename", from, func() error { return os.Rename(from, to) })
}

func (d disk) symlink(target, path string) error {
	return d.do("symlink", path, func() error { return os.Symlink(target, path) })
}

func (d disk) chmod(path string, mode fs.FileMode) error {
	return d.do("chmod", path, func() error { return os.Chmod(path, mode) })
}

func (d disk) removeAll(path string) error {
	return d.do("remove", path, func() error { return os.RemoveAll(path) })
}

// sync makes a file's content, or a directory's entries, outlast a power cut.
func (d disk) sync(path string) error {
	file, err := d.open(path, os.O_RDONLY)
	if err != nil {
		return err
	}
	defer file.Close()
	return d.do("sync", path, file.Sync)
}

// A diskWriter writes to a file through a disk.
type diskWriter struct {
	disk disk
	file *os.File
}

func (w diskWriter) Write(p []byte) (n int, err error) {
	err = w.disk.do("write", w.file.Name(), func() error {
		n, err = w.file.Write(p)
		return err
	})
	return n, err
}
