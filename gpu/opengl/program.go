package opengl

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/go-gl/gl/v4.1-core/gl"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/internal/hal"
)

type program struct {
	name     uint32
	bindings *hal.Bindings
	usage    hal.Usage
	// binary is what a private copy is made from, if the driver needs one.
	binary []byte
	// savedSize is that of the last binary that was handed out, or restored from.
	savedSize atomic.Int64
}

func (p *program) Usage() hal.Usage { return p.usage }
func (p *program) Destroy()         { gl.DeleteProgram(p.name) }

func linkProgram(shaders []uint32) (uint32, error) {
	name := gl.CreateProgram()
	gl.ProgramParameteri(name, gl.PROGRAM_BINARY_RETRIEVABLE_HINT, gl.TRUE)
	for _, shader := range shaders {
		gl.AttachShader(name, shader)
	}
	gl.LinkProgram(name)
	for _, shader := range shaders {
		gl.DetachShader(name, shader)
	}
	if query(gl.GetProgramiv, name, gl.LINK_STATUS) != gl.TRUE {
		defer gl.DeleteProgram(name)
		return 0, fmt.Errorf("opengl: linking: %s", infoLog(gl.GetProgramiv, gl.GetProgramInfoLog, name))
	}
	return name, nil
}

// bind assigns the slots and finds the usage. It follows every link and
// glProgramBinary, which reset them.
func (p *program) bind(b *backend) error {
	text := make([]byte, 1025) // GLSL's longest name
	p.findInputs(text)
	err := cmp.Or(p.bindBlocks(text), p.bindUniforms(text))
	if err == nil && b.info.Caps.Features.Has(gpu.StorageBuffers) {
		return p.bindStorage(text)
	}
	return err
}

// columns is the number of locations that a matrix takes.
var columns = map[uint32]int32{
	gl.FLOAT_MAT2: 2, gl.FLOAT_MAT2x3: 2, gl.FLOAT_MAT2x4: 2,
	gl.FLOAT_MAT3: 3, gl.FLOAT_MAT3x2: 3, gl.FLOAT_MAT3x4: 3,
	gl.FLOAT_MAT4: 4, gl.FLOAT_MAT4x2: 4, gl.FLOAT_MAT4x3: 4,
}

func (p *program) findInputs(text []byte) {
	var length int32
	var kind uint32
	for index := range uint32(query(gl.GetProgramiv, p.name, gl.ACTIVE_ATTRIBUTES)) {
		gl.GetActiveAttrib(p.name, index, int32(len(text)), nil, &length, &kind, &text[0])
		if location := gl.GetAttribLocation(p.name, &text[0]); location >= 0 {
			p.usage.Inputs |= (1<<(length*max(columns[kind], 1)) - 1) << location
		}
	}
}

func (p *program) bindBlocks(text []byte) error {
	for index := range uint32(query(gl.GetProgramiv, p.name, gl.ACTIVE_UNIFORM_BLOCKS)) {
		gl.GetActiveUniformBlockName(p.name, index, int32(len(text)), nil, &text[0])
		slot, err := p.usage.Bind(p.bindings, hal.UniformBlock, gl.GoStr(&text[0]))
		if err != nil {
			return err
		}
		var size int32
		gl.GetActiveUniformBlockiv(p.name, index, gl.UNIFORM_BLOCK_DATA_SIZE, &size)
		p.usage.BlockSizes[slot] = int(size)
		gl.UniformBlockBinding(p.name, index, uint32(slot))
	}
	// GL calls every std140 block active, though the shader may only declare it.
	p.usage.Slots[hal.UniformBlock] = 0
	return nil
}

func (p *program) bindUniforms(text []byte) error {
	uniforms := make([]uint32, query(gl.GetProgramiv, p.name, gl.ACTIVE_UNIFORMS))
	if len(uniforms) == 0 {
		return nil
	}
	for i := range uniforms {
		uniforms[i] = uint32(i)
	}
	blocks, types := make([]int32, len(uniforms)), make([]int32, len(uniforms))
	gl.GetActiveUniformsiv(p.name, int32(len(uniforms)), &uniforms[0], gl.UNIFORM_BLOCK_INDEX, &blocks[0])
	gl.GetActiveUniformsiv(p.name, int32(len(uniforms)), &uniforms[0], gl.UNIFORM_TYPE, &types[0])
	for index, block := range blocks {
		if block >= 0 {
			continue
		}
		gl.GetActiveUniformName(p.name, uint32(index), int32(len(text)), nil, &text[0])
		name, kind := gl.GoStr(&text[0]), hal.Sampler
		if strings.HasPrefix(name, "gl_") {
			continue
		}
		if types[index] >= gl.IMAGE_1D && types[index] <= gl.UNSIGNED_INT_IMAGE_2D_MULTISAMPLE_ARRAY {
			kind = hal.Image
		}
		slot, err := p.usage.Bind(p.bindings, kind, name)
		if err != nil {
			return err
		}
		gl.ProgramUniform1i(p.name, gl.GetUniformLocation(p.name, &text[0]), int32(slot))
	}
	return nil
}

func (p *program) bindStorage(text []byte) error {
	var count int32
	gl.GetProgramInterfaceiv(p.name, gl.SHADER_STORAGE_BLOCK, gl.ACTIVE_RESOURCES, &count)
	for index := range uint32(count) {
		gl.GetProgramResourceName(p.name, gl.SHADER_STORAGE_BLOCK, index, int32(len(text)), nil, &text[0])
		slot, err := p.usage.Bind(p.bindings, hal.StorageBlock, gl.GoStr(&text[0]))
		if err != nil {
			return err
		}
		gl.ShaderStorageBlockBinding(p.name, index, uint32(slot))
	}
	return nil
}

// A binary is the driver's format, then the driver's bytes.
const formatSize = 4

// saveBinary returns nil if the driver has none to give.
func saveBinary(name uint32) []byte {
	size := query(gl.GetProgramiv, name, gl.PROGRAM_BINARY_LENGTH)
	if size <= 0 {
		return nil
	}
	data := make([]byte, formatSize+size)
	var format uint32
	var written int32
	gl.GetProgramBinary(name, size, &written, &format, address(data[formatSize:]))
	if written <= 0 {
		return nil
	}
	binary.LittleEndian.PutUint32(data, format)
	return data[:formatSize+written]
}

func loadBinary(data []byte) (uint32, error) {
	name := gl.CreateProgram()
	gl.ProgramBinary(name, binary.LittleEndian.Uint32(data), address(data[formatSize:]), int32(len(data)-formatSize))
	if query(gl.GetProgramiv, name, gl.LINK_STATUS) != gl.TRUE {
		gl.DeleteProgram(name)
		return 0, fmt.Errorf("opengl: %w", gpu.ErrStaleBinary)
	}
	return name, nil
}
