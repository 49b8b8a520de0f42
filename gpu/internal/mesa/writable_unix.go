//go:build unix

package mesa

import "golang.org/x/sys/unix"

func writable(folder string) bool { return unix.Access(folder, unix.W_OK|unix.X_OK) == nil }
