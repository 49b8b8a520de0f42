package device

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/internal/hal"
)

type compiler struct {
	worker
	inner  hal.Compiler
	primer primer
}

// SerialCompiler implements gpu.Device.
func (d *Device) SerialCompiler() gpu.Compiler { return d.serial }

// NewCompiler implements gpu.Device.
func (d *Device) NewCompiler() (gpu.Compiler, error) {
	if err := d.claim(); err != nil {
		return nil, err
	}
	if !d.caps.SupportsMultithreadedShaderCompilation {
		return nil, errors.New("gpu: " + d.caps.SerialReason)
	}
	inner, err := d.backend.NewCompiler()
	if err != nil {
		return nil, err
	}
	c := &compiler{worker: worker{device: d, tie: inner}, inner: inner}
	d.workers.add(&c.worker)
	return c, nil
}

func (c *compiler) Detach() { c.detach(func() { c.inner.DropStandIns(c.primer.destroy) }) }

// run calls f if the compiler may be used. Between frames the serial compiler
// gets a batch of its own.
func (c *compiler) run(f func() error) error {
	d := c.device
	if c != d.serial {
		if err := c.usable(); err != nil {
			return err
		}
		return f()
	}
	if err := d.claim(); err != nil {
		return err
	}
	switch d.phase {
	case inBatch:
		return f()
	case idle:
		if err := d.backend.Begin(); err != nil {
			return err
		}
		return cmp.Or(f(), d.backend.End())
	}
	return d.betweenPasses("the serial compiler")
}

func (c *compiler) Compile(stage gpu.Stage, source string) (code []byte, err error) {
	d := c.device
	switch {
	case stage > gpu.ComputeStage:
		return nil, fmt.Errorf("gpu: there is no stage %d", stage)
	case stage == gpu.ComputeStage && !d.caps.Features.Has(gpu.Compute):
		return nil, d.require(gpu.Compute)
	case !d.caps.Features.Has(gpu.StorageBuffers) && hal.HasStorageBlock(source):
		return nil, d.require(gpu.StorageBuffers)
	}
	if err := checkDepth(stage, source); err != nil {
		return nil, err
	}
	err = c.run(func() (err error) {
		code, err = c.inner.Compile(stage, source)
		return err
	})
	return code, err
}

type program struct {
	object
	inner    hal.Program
	bindings *hal.Bindings
	header   *header
	compute  bool
	// identity lasts between runs. It is 0 if the driver gave no binary.
	identity uint64
}

var blockNames = func() (names []string) {
	for block := range gpu.Blocks {
		names = append(names, block.String())
	}
	return names
}()

// describeProgram returns a description with stages, but no text.
func (d *Device) describeProgram(h *header, samplers []string) (*hal.ProgramDesc, error) {
	desc := &hal.ProgramDesc{
		Name:    h.Name,
		Shaders: []hal.Shader{{Stage: gpu.VertexStage}, {Stage: gpu.PixelStage}},
		Bindings: &hal.Bindings{
			hal.UniformBlock: blockNames, hal.Sampler: slices.Clone(samplers),
			hal.Image: slices.Clone(h.Images), hal.StorageBlock: slices.Clone(h.Buffers),
		},
	}
	for kind, limit := range [...]int{hal.UniformBlock: int(gpu.Blocks), hal.Sampler: gpu.MaxTextures, hal.Image: gpu.MaxImages, hal.StorageBlock: gpu.MaxBuffers} {
		if count := len(desc.Bindings[kind]); count > limit {
			return nil, fmt.Errorf("gpu: a program has %d %v slots, and the limit is %d", count, hal.Resource(kind), limit)
		}
	}
	var needs gpu.Features
	if len(h.Buffers) > 0 {
		needs |= gpu.StorageBuffers
	}
	if h.Compute {
		needs |= gpu.Compute
		desc.Shaders = []hal.Shader{{Stage: gpu.ComputeStage}}
	} else if len(h.Images) > 0 {
		return nil, errors.New("gpu: only a compute program can have images")
	}
	return desc, d.require(needs)
}

// storageHead is a storage block's qualifiers and its name.
var storageHead = regexp.MustCompile(`[^;{}]*\bbuffer\s+(\w+)\s*\{`)

// checkReadOnly refuses a pass's writes to storage, for which there are no barriers.
// It reads the text, since GL does not report the qualifier.
func checkReadOnly(desc *hal.ProgramDesc) error {
	slots := desc.Bindings[hal.StorageBlock]
	if len(slots) == 0 {
		return nil
	}
	for _, shader := range desc.Shaders {
		for _, head := range storageHead.FindAllStringSubmatch(shader.Source, -1) {
			if slices.Contains(slots, head[1]) && !strings.Contains(head[0], "readonly") {
				return fmt.Errorf("gpu: the %v shader must declare %q readonly", shader.Stage, head[1])
			}
		}
	}
	return nil
}

func (c *compiler) Link(given *gpu.ProgramDesc) (gpu.Program, []byte, error) {
	if given == nil {
		return nil, nil, errors.New("gpu: Link needs a description")
	}
	h := &header{Name: given.Name, Compute: given.Compute.Source != "", Images: given.Images, Buffers: given.Buffers}
	desc, err := c.device.describeProgram(h, given.Samplers)
	if err != nil {
		return nil, nil, err
	}
	if h.Compute {
		desc.Shaders[0].Shader = given.Compute
	} else {
		desc.Shaders[0].Shader, desc.Shaders[1].Shader = given.Shaders[0], given.Shaders[1]
		if err := checkReadOnly(desc); err != nil {
			return nil, nil, err
		}
	}
	var inner hal.Program
	var binary []byte
	if err := c.run(func() (err error) {
		inner, binary, err = c.inner.Link(desc)
		return err
	}); err != nil {
		return nil, nil, err
	}
	p, err := c.device.adopt(inner, h, desc, binary)
	if err != nil || len(binary) == 0 {
		return p, nil, err
	}
	return p, c.device.seal(h.wrap(binary)), nil
}

func (c *compiler) Restore(sealed []byte, samplers []string) (gpu.Program, error) {
	h, binary, ok := unwrap(c.device.unseal(sealed))
	if !ok {
		return nil, fmt.Errorf("gpu: %w: it is damaged, or another driver's", gpu.ErrStaleBinary)
	}
	desc, err := c.device.describeProgram(h, samplers)
	if err != nil {
		return nil, err
	}
	var inner hal.Program
	if err := c.run(func() (err error) {
		inner, err = c.inner.Restore(desc, binary)
		return err
	}); err != nil {
		return nil, err
	}
	return c.device.adopt(inner, h, desc, binary)
}

// GrownBinary implements gpu.BinaryGrower.
func (c *compiler) GrownBinary(given gpu.Program) (sealed []byte) {
	p, _ := given.(*program)
	if grower, ok := c.inner.(hal.BinaryGrower); ok && p != nil && p.liveOn(c.device) {
		_ = c.run(func() error { // After a failure, the last binary still serves.
			if binary := grower.GrownBinary(p.inner); binary != nil {
				sealed = c.device.seal(p.header.wrap(binary))
			}
			return nil
		})
	}
	return sealed
}

func (d *Device) adopt(inner hal.Program, h *header, desc *hal.ProgramDesc, binary []byte) (gpu.Program, error) {
	p := &program{inner: inner, bindings: desc.Bindings, header: h, compute: desc.Shaders[0].Stage == gpu.ComputeStage}
	if len(binary) > 0 && d.info.Priming == hal.PrimeThroughMesa {
		p.identity = xxh3.HashSeed(fmt.Appendf(nil, "%q", *desc.Bindings), xxh3.Hash(binary))
	}
	d.track(&p.object, &d.objects.counts.Programs, nil, inner.Destroy)
	for block, size := range inner.Usage().BlockSizes {
		if size > gpu.MaxBlockSize {
			p.Release()
			return nil, fmt.Errorf("gpu: %v has %d bytes, and the limit is %d", gpu.Block(block), size, gpu.MaxBlockSize)
		}
	}
	return p, nil
}
