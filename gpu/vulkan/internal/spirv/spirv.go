// Package spirv reads and patches the interface of a SPIR-V module, as glslang
// writes it: one entry point, with debug names.
package spirv

import (
	"encoding/binary"
	"errors"
	"iter"
	"slices"
)

// ErrMalformed reports bytes that are not a SPIR-V module.
var ErrMalformed = errors.New("not a SPIR-V module")

const (
	magic       = 0x07230203
	headerWords = 5
)

// The opcodes that this package looks at.
const (
	opName                = 5
	opExtInst             = 12
	opEntryPoint          = 15
	opTypeInt             = 21
	opTypeFloat           = 22
	opTypeVector          = 23
	opTypeMatrix          = 24
	opTypeImage           = 25
	opTypeSampledImage    = 27
	opTypeArray           = 28
	opTypeStruct          = 30
	opTypePointer         = 32
	opConstant            = 43
	opFunction            = 54
	opFunctionCall        = 57
	opVariable            = 59
	opImageTexelPointer   = 60
	opLoad                = 61
	opStore               = 62
	opCopyMemory          = 63
	opAccessChain         = 65
	opInBoundsAccessChain = 66
	opArrayLength         = 68
	opDecorate            = 71
	opMemberDecorate      = 72
	opCopyObject          = 83
)

// operandsNeeded is how many operands of each opcode may be indexed unchecked.
var operandsNeeded = [...]int{
	opName: 2, opEntryPoint: 3, opTypeMatrix: 3, opTypeSampledImage: 2, opTypeArray: 3, opTypeStruct: 1,
	opTypePointer: 3, opConstant: 3, opFunctionCall: 3, opVariable: 3, opLoad: 3, opCopyMemory: 2,
	opAccessChain: 3, opInBoundsAccessChain: 3, opDecorate: 2, opMemberDecorate: 3, opCopyObject: 3, opExtInst: 4,
	opTypeInt: 2, opTypeFloat: 2, opTypeVector: 3, opTypeImage: 1, opImageTexelPointer: 3, opStore: 2, opArrayLength: 3,
}

// Storage classes.
const (
	classUniformConstant = 0
	classInput           = 1
	classUniform         = 2
	classOutput          = 3
	classFunction        = 7
	classPushConstant    = 9
	classStorageBuffer   = 12
)

// Decorations.
const (
	decorationRowMajor     = 4
	decorationArrayStride  = 6
	decorationMatrixStride = 7
	decorationNonWritable  = 24
	decorationLocation     = 30
	decorationBinding      = 33
	decorationSet          = 34
	decorationOffset       = 35
)

// Module is the words of a module whose instructions are known to be whole.
type Module []uint32

// Parse copies code into a Module.
func Parse(code []byte) (Module, error) {
	if len(code)%4 != 0 || len(code) < 4*headerWords || binary.LittleEndian.Uint32(code) != magic {
		return nil, ErrMalformed
	}
	m := make(Module, len(code)/4)
	for i := range m {
		m[i] = binary.LittleEndian.Uint32(code[4*i:])
	}
	for rest := m[headerWords:]; len(rest) > 0; {
		op, words := int(rest[0]&0xffff), int(rest[0]>>16)
		if words == 0 || words > len(rest) || op < len(operandsNeeded) && words <= operandsNeeded[op] {
			return nil, ErrMalformed
		}
		rest = rest[words:]
	}
	return m, nil
}

// Append appends the module's bytes to code.
func (m Module) Append(code []byte) []byte {
	code = slices.Grow(code, 4*len(m))
	for _, word := range m {
		code = binary.LittleEndian.AppendUint32(code, word)
	}
	return code
}

// instructions yields each opcode with its operands, which alias the module.
func (m Module) instructions() iter.Seq2[uint32, []uint32] {
	return func(yield func(uint32, []uint32) bool) {
		for rest := m[headerWords:]; len(rest) > 0; {
			words := rest[0] >> 16
			if !yield(rest[0]&0xffff, rest[1:words:words]) {
				return
			}
			rest = rest[words:]
		}
	}
}

func (m *Module) emit(op uint32, operands ...uint32) {
	*m = append(append(*m, uint32(len(operands)+1)<<16|op), operands...)
}

// literal decodes the string that words start with, and returns the words it takes.
func literal(words []uint32) (text string, length int) {
	var bytes []byte
	for i, word := range words {
		for shift := 0; shift < 32; shift += 8 {
			if byte(word>>shift) == 0 {
				return string(bytes), i + 1
			}
			bytes = append(bytes, byte(word>>shift))
		}
	}
	return string(bytes), len(words)
}
