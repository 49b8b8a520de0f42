// Package thread identifies OS threads, so that a broken thread rule gets a
// clear message in place of a race or a driver crash.
package thread

// ID identifies an OS thread while it lives. It is never zero.
type ID uint64

// Current returns the calling thread. It is stable only for a goroutine that
// has called runtime.LockOSThread, and no other goroutine ever sees that value.
func Current() ID { return current() }
