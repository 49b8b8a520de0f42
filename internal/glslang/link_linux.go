package glslang

// glslang's libraries are split differently in each version, and Debian and
// Ubuntu describe theirs to pkg-config.

// #cgo pkg-config: spirv glslang
import "C"
