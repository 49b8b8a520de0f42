package hal

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/kiln-render/kiln/gpu"
)

// Compiler builds programs and pipelines. Once a call has returned, any other
// compiler and the render thread may use what it made.
type Compiler interface {
	Worker

	// Compile is gpu.Compiler's.
	Compile(stage gpu.Stage, source string) (code []byte, err error)
	// Link returns a binary if Caps.ProgramBinaries is set.
	Link(desc *ProgramDesc) (program Program, binary []byte, err error)
	// Restore gets only what Link returned under the same fingerprint, with the same
	// stages but no text or code. The driver may refuse it: gpu.ErrStaleBinary.
	Restore(desc *ProgramDesc, binary []byte) (Program, error)

	// NewPipeline may keep state, which never changes. Target.Samples is one of
	// Caps.SampleCounts, and only triangles have Wireframe.
	NewPipeline(program Program, state *gpu.PipelineState) (Pipeline, error)
	// Prime calls draw, with a queue that is in a batch and with the pipeline or a
	// twin of it for that queue. It waits for the commands, and returns their errors
	// apart from any frame's. A compiler always passes the same queue.
	Prime(pipeline Pipeline, draw func(Queue, Pipeline) error) error
	// DropStandIns comes before Detach. It calls destroy, which destroys what draw made on that queue.
	DropStandIns(destroy func())
}

// BinaryGrower is a Compiler whose driver may add to a program's binary as it draws.
type BinaryGrower interface {
	// GrownBinary returns nil unless it has, since the last binary.
	GrownBinary(program Program) []byte
}

// Shader is one stage.
type Shader struct {
	Stage gpu.Stage
	gpu.Shader
}

// ProgramDesc is a gpu.ProgramDesc.
type ProgramDesc struct {
	Name string
	// Shaders are a vertex and a pixel stage, or a compute stage.
	Shaders []Shader
	// Bindings never changes, so a program may keep it.
	Bindings *Bindings
}

// Program is linked stages.
type Program interface {
	Object
	Usage() Usage
}

// Resource is a kind of thing that shaders bind by name.
type Resource uint8

// The kinds of resource.
const (
	UniformBlock Resource = iota
	Sampler
	Image
	StorageBlock

	// Resources is the number of kinds.
	Resources
)

func (r Resource) String() string {
	return [...]string{"uniform block", "sampler", "image", "storage block"}[r]
}

// Bindings names each slot of each kind of resource.
type Bindings [Resources][]string

// Usage is what a program reads.
type Usage struct {
	// Slots has a bit for each slot that the back end knows to be used.
	Slots [Resources]uint32
	// Inputs has a bit for each vertex attribute's location.
	Inputs uint64
	// BlockSizes are in bytes, or 0 if unknown.
	BlockSizes [gpu.Blocks]int
}

// Bind returns the slot of a resource that the program uses, and notes the use.
func (u *Usage) Bind(bindings *Bindings, kind Resource, name string) (slot int, err error) {
	if slot = slices.Index(bindings[kind], name); slot < 0 {
		return 0, Unbound(name)
	}
	u.Slots[kind] |= 1 << slot
	return slot, nil
}

// Unbound returns the error for a uniform or block that can have no slot.
func Unbound(name string) error {
	return fmt.Errorf("gpu: the program uses %q, which has no slot", name)
}

var storageBlock = regexp.MustCompile(`buffer\s+\w+\s*\{`)

// HasStorageBlock reports whether a shader declares one, and so is GLSL 4.30.
func HasStorageBlock(source string) bool { return storageBlock.MatchString(source) }

// Colors lists the formats of a target's colour attachments.
func Colors(target gpu.Target) []gpu.Format {
	all := append([]gpu.Format{target.Color}, target.MoreColors[:]...)
	return slices.DeleteFunc(all, func(f gpu.Format) bool { return f == gpu.NoFormat })
}
