//go:build !unix

package access

import "io/fs"

// groupOf knows of no group where modes do not say who may read a file.
func groupOf(fs.FileInfo) (group int, known bool) { return 0, false }
