//go:build !unix

package mesa

// Mesa has no disk cache here.
func writable(string) bool { return false }
