//go:build !unix

package duck

// claim does nothing where a directory cannot be locked.
func claim(string) (release func()) { return func() {} }
