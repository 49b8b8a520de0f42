package gpu

import (
	"errors"
	"fmt"
)

// Stage is a shader stage.
type Stage uint8

// The stages.
const (
	VertexStage Stage = iota
	PixelStage
	ComputeStage
)

// String returns "vertex", "pixel" or "compute".
func (s Stage) String() string { return name(s, "vertex", "pixel", "compute") }

// Shader is one stage of a program.
//
// Source is GLSL 4.10 with no #version line. The back end puts a prelude before
// it, which defines, for the vertex stage,
//
//	vec4 kilnClip(vec4 position)
//
// to turn Kiln's clip space into the API's. For the pixel stage, a driver that
// spends time on hidden pixels may define KILN_HELPER as gl_HelperInvocation.
// Inputs and outputs have explicit locations.
// Uniforms are samplers, or members of the blocks named by [Block];
// neither has a binding qualifier, for they are bound by name. A compute stage,
// or a program with storage buffers, is GLSL 4.30; its images and storage blocks
// are bound by name too.
type Shader struct {
	Source string
	// Code is what Compile returned for Source.
	Code []byte
}

// ProgramDesc describes a program.
type ProgramDesc struct {
	Shaders [2]Shader
	// Samplers names the sampler uniform of each texture slot.
	Samplers []string

	// Compute, if it has Source, takes the place of Shaders.
	Compute Shader
	// Images and Buffers name the uniform or block of each storage slot. A binary
	// remembers them, and Name, which is for graphics debuggers.
	Images, Buffers []string
	Name            string
}

// Program is linked stages, usable from any compiler of its device.
type Program interface {
	// Release may be called from any goroutine, after its pipelines' Release.
	Release()
}

// Pipeline is a program with its state, usable by the render thread.
type Pipeline interface {
	// Release may be called from any goroutine. Commands already encoded stay valid.
	Release()
}

// Compiler builds pipelines on one locked OS thread.
type Compiler interface {
	// Attach ties the compiler to the calling thread.
	Attach() error
	// Detach frees the compiler, from that thread. It is valid after a failed Attach.
	Detach()

	// Compile checks source. It returns the code that Link needs,
	// which may be empty, or a *CompileError.
	Compile(stage Stage, source string) (code []byte, err error)
	// Link makes a program. It also returns a binary for Restore, if the device
	// has Caps.ProgramBinaries. A sampler or block that the program uses and that
	// has no slot is an error.
	Link(desc *ProgramDesc) (program Program, binary []byte, err error)
	// Restore makes a program from what Link returned under the same
	// Caps.Fingerprint, without starting glslang. It may fail with ErrStaleBinary.
	Restore(binary []byte, samplers []string) (Program, error)

	// NewPipeline joins a program and its state.
	NewPipeline(program Program, state *PipelineState) (Pipeline, error)
	// Prime draws with the pipeline, reproducing its state, and returns once the
	// render thread's first draw with it will be cheap.
	//
	// The draw covers the target if the vertex stage keeps to the convention that
	// PassBlock starts with the view-projection matrix: that matrix, the instance
	// and the first three texels of an RGBA32F texture are the identity, and all
	// other uniforms are zero. A compute pipeline runs one work group, on zeros.
	Prime(pipeline Pipeline) error
}

// ErrStaleBinary reports that the driver refused a cached program binary.
var ErrStaleBinary = errors.New("the driver refused the cached program")

// CompileError is the first error in a shader.
type CompileError struct {
	Stage Stage
	// Line counts from 1 in Shader.Source. It is 0 if unknown.
	Line    int
	Message string
}

func (e *CompileError) Error() string {
	return fmt.Sprintf("%s shader, line %d: %s", e.Stage, e.Line, e.Message)
}
