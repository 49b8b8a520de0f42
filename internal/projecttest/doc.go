// Package projecttest tests the project's shape: which package may import which,
// that each is documented, and that the exported API only grows.
package projecttest
