package opengl

import (
	"encoding/binary"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-gl/gl/v4.1-core/gl"
	"github.com/zeebo/xxh3"

	"github.com/kiln-render/kiln/gpu"
)

// preludes go before each stage's source. kilnClip draws the picture upside
// down in GL's terms, so that row 0 of a target is its top, as in a file.
var preludes = [...]string{
	gpu.VertexStage: "#version 410 core\nvec4 kilnClip(vec4 p) { return vec4(p.x, -p.y, 2.0 * p.z - p.w, p.w); }\n#line 1\n",
	gpu.PixelStage:  "#version 410 core\n#line 1\n",
}

var preludeVersion = fmt.Sprintf("prelude %016x", xxh3.HashString(strings.Join(preludes[:], "")))

type program struct {
	device *device
	name   uint32
	// binary and samplers are what a private copy is made from, if the driver needs one.
	binary   []byte
	samplers []string
}

func (p *program) Release()                     { p.device.objects.release(p) }
func (p *program) counter(r *gpu.Resident) *int { return &r.Programs }

func (p *program) delete() {
	gl.DeleteProgram(p.name)
	p.name = 0
}

// linkProgram makes shader objects of its own, since Mesa fails links when two
// threads use the same one.
func linkProgram(shaders *[2]gpu.Shader) (uint32, error) {
	name := gl.CreateProgram()
	gl.ProgramParameteri(name, gl.PROGRAM_BINARY_RETRIEVABLE_HINT, gl.TRUE)
	var objects [2]uint32
	for stage, shader := range shaders {
		objects[stage] = gl.CreateShader(shaderKinds[stage])
		defer gl.DeleteShader(objects[stage])
		text, free := gl.Strs(preludes[stage] + shader.Source + "\x00")
		gl.ShaderSource(objects[stage], 1, text, nil)
		free()
		gl.CompileShader(objects[stage])
		gl.AttachShader(name, objects[stage])
	}
	gl.LinkProgram(name)
	for _, object := range objects {
		gl.DetachShader(name, object)
	}
	if query(gl.GetProgramiv, name, gl.LINK_STATUS) == gl.TRUE {
		return name, nil
	}

	defer gl.DeleteProgram(name)
	for stage, object := range objects {
		if query(gl.GetShaderiv, object, gl.COMPILE_STATUS) != gl.TRUE {
			return 0, parseShaderLog(gpu.Stage(stage), infoLog(gl.GetShaderiv, gl.GetShaderInfoLog, object))
		}
	}
	return 0, fmt.Errorf("opengl: linking: %s", infoLog(gl.GetProgramiv, gl.GetProgramInfoLog, name))
}

func query(get func(uint32, uint32, *int32), object, property uint32) int32 {
	var value int32
	get(object, property, &value)
	return value
}

func infoLog(get func(uint32, uint32, *int32), read func(uint32, int32, *int32, *uint8), object uint32) string {
	text := make([]byte, query(get, object, gl.INFO_LOG_LENGTH)+1)
	read(object, int32(len(text)), nil, &text[0])
	return strings.TrimSpace(gl.GoStr(&text[0]))
}

// Mesa writes "0:12(5): error: ", NVIDIA "0(12) : error C1008: ", and the rest "ERROR: 0:12: ".
var shaderLogLine = regexp.MustCompile(`(?m)^(?:ERROR: \d+:(\d+):|\d+[:(](\d+)[\d() ]*: (?:preprocessor )?error[^:]*:) *(.*)$`)

func parseShaderLog(stage gpu.Stage, log string) *gpu.CompileError {
	match := shaderLogLine.FindStringSubmatch(log)
	if match == nil {
		return &gpu.CompileError{Stage: stage, Message: log}
	}
	line, _ := strconv.Atoi(match[1] + match[2])
	return &gpu.CompileError{Stage: stage, Line: line, Message: strings.TrimSpace(match[3])}
}

// assignBindings follows every link and glProgramBinary, which reset them.
func assignBindings(name uint32, samplers []string) error {
	if len(samplers) > gpu.MaxTextures {
		return fmt.Errorf("opengl: %d texture slots, and the limit is %d", len(samplers), gpu.MaxTextures)
	}
	text := make([]byte, 1025) // GLSL's longest name
	for index := range uint32(query(gl.GetProgramiv, name, gl.ACTIVE_UNIFORM_BLOCKS)) {
		gl.GetActiveUniformBlockName(name, index, int32(len(text)), nil, &text[0])
		block, err := blockNamed(gl.GoStr(&text[0]))
		if err != nil {
			return err
		}
		var size int32
		if gl.GetActiveUniformBlockiv(name, index, gl.UNIFORM_BLOCK_DATA_SIZE, &size); size > gpu.MaxBlockSize {
			return fmt.Errorf("opengl: %s has %d bytes, and the limit is %d", block, size, gpu.MaxBlockSize)
		}
		gl.UniformBlockBinding(name, index, uint32(block))
	}

	uniforms := make([]uint32, query(gl.GetProgramiv, name, gl.ACTIVE_UNIFORMS))
	if len(uniforms) == 0 {
		return nil
	}
	for i := range uniforms {
		uniforms[i] = uint32(i)
	}
	blocks := make([]int32, len(uniforms))
	gl.GetActiveUniformsiv(name, int32(len(uniforms)), &uniforms[0], gl.UNIFORM_BLOCK_INDEX, &blocks[0])
	for index, block := range blocks {
		if block >= 0 {
			continue
		}
		gl.GetActiveUniformName(name, uint32(index), int32(len(text)), nil, &text[0])
		uniform := gl.GoStr(&text[0])
		if slot := slices.Index(samplers, uniform); slot >= 0 {
			gl.ProgramUniform1i(name, gl.GetUniformLocation(name, &text[0]), int32(slot))
		} else if !strings.HasPrefix(uniform, "gl_") {
			return fmt.Errorf("opengl: the uniform %q has no texture slot and is in no block", uniform)
		}
	}
	return nil
}

func blockNamed(name string) (gpu.Block, error) {
	for block := range gpu.Blocks {
		if block.String() == name {
			return block, nil
		}
	}
	return 0, fmt.Errorf("opengl: the uniform block %q is not %s, %s or %s", name, gpu.PassBlock, gpu.MaterialBlock, gpu.ListenerBlock)
}

// A binary is a checksum, the driver's format, and the driver's bytes.
const (
	formatOffset = 8
	headerSize   = 12
)

// checksum ties a binary to the driver, which may crash on another's.
func (d *device) checksum(data []byte) uint64 {
	return xxh3.HashSeed(data[formatOffset:], xxh3.HashString(d.caps.Fingerprint))
}

// saveBinary returns nil if the driver has none to give.
func (d *device) saveBinary(name uint32) []byte {
	if !d.caps.ProgramBinaries {
		return nil
	}
	size := query(gl.GetProgramiv, name, gl.PROGRAM_BINARY_LENGTH)
	if size <= 0 {
		return nil
	}
	data := make([]byte, headerSize+size)
	var format uint32
	var written int32
	gl.GetProgramBinary(name, size, &written, &format, address(data[headerSize:]))
	if written <= 0 {
		return nil
	}
	data = data[:headerSize+written]
	binary.LittleEndian.PutUint32(data[formatOffset:], format)
	binary.LittleEndian.PutUint64(data, d.checksum(data))
	return data
}

func (d *device) loadBinary(data []byte) (uint32, error) {
	if len(data) <= headerSize || binary.LittleEndian.Uint64(data) != d.checksum(data) {
		return 0, fmt.Errorf("opengl: %w: it is damaged, or another driver's", gpu.ErrStaleBinary)
	}
	name := gl.CreateProgram()
	gl.ProgramBinary(name, binary.LittleEndian.Uint32(data[formatOffset:]), address(data[headerSize:]), int32(len(data)-headerSize))
	if query(gl.GetProgramiv, name, gl.LINK_STATUS) != gl.TRUE {
		gl.DeleteProgram(name)
		return 0, fmt.Errorf("opengl: %w", gpu.ErrStaleBinary)
	}
	return name, nil
}
