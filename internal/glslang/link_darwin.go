package glslang

// Homebrew's glslang is a pair of shared libraries.

// #cgo arm64 CFLAGS: -I/opt/homebrew/include
// #cgo arm64 LDFLAGS: -L/opt/homebrew/lib
// #cgo amd64 CFLAGS: -I/usr/local/include
// #cgo amd64 LDFLAGS: -L/usr/local/lib
// #cgo LDFLAGS: -lglslang -lSPIRV
import "C"
