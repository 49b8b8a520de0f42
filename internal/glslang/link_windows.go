package glslang

// The names are those of MSYS2's glslang and spirv-tools packages.

// #cgo LDFLAGS: -lglslang -lSPIRV -lSPIRV-Tools-opt -lSPIRV-Tools
import "C"
