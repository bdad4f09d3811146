//go:build !unix

package artifacts

import (
	"errors"
	"os"
)

// tryLock fails here, so models can be opened but not written.
func tryLock(*os.File, bool) (bool, error) { return false, errors.ErrUnsupported }
