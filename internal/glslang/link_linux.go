package glslang

// glslang's libraries are split differently in each version, and Debian and
// Ubuntu describe theirs to pkg-config. Since glslang 15 the main archive calls
// SPIRV-Tools, which pkg-config lists before it, so it is named first as well.

// #cgo LDFLAGS: -lglslang
// #cgo pkg-config: spirv glslang
import "C"
