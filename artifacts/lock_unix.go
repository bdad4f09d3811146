//go:build unix

package artifacts

import (
	"errors"
	"os"
	"syscall"
)

// tryLock takes an advisory lock that ends when the file is closed or the process dies. It reports false if
// another holds a lock in the way.
func tryLock(file *os.File, exclusive bool) (bool, error) {
	how := syscall.LOCK_SH
	if exclusive {
		how = syscall.LOCK_EX
	}
	for {
		err := syscall.Flock(int(file.Fd()), how|syscall.LOCK_NB)
		if errors.Is(err, syscall.EWOULDBLOCK) {
			return false, nil
		}
		if !errors.Is(err, syscall.EINTR) {
			return err == nil, err
		}
	}
}
