package device

import (
	"errors"
	"fmt"
	"math/bits"
	"slices"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/internal/hal"
	"github.com/kiln-render/kiln/internal/psostate"
)

type pipeline struct {
	object
	inner   hal.Pipeline
	program *program
	usage   hal.Usage
	// declared has the kinds of the state's textures.
	declared slots
	state    gpu.PipelineState
	// variants serve passes with other targets. They are the render thread's.
	variants map[gpu.Target]hal.Pipeline
}

func (c *compiler) NewPipeline(given gpu.Program, state *gpu.PipelineState) (gpu.Pipeline, error) {
	d := c.device
	linked, _ := given.(*program)
	if linked == nil || !linked.liveOn(d) || state == nil {
		return nil, errors.New("gpu: NewPipeline needs a live program of this device, and a state")
	}
	p := &pipeline{program: linked, usage: linked.inner.Usage(), state: *state}
	if p.state.Target == (gpu.Target{}) {
		p.state.Target.Color = gpu.RGBA8
	}
	if err := d.checkState(p); err != nil {
		return nil, fmt.Errorf("gpu: making a pipeline: %w", err)
	}
	s := &p.state
	s.Textures, s.Images, s.Buffers = slices.Clone(s.Textures), slices.Clone(s.Images), slices.Clone(s.Buffers)
	s.Target.Samples = uint8(d.caps.Samples(int(s.Target.Samples)))
	s.Wireframe = s.Wireframe && s.Topology == gpu.Triangles
	// GL cannot tell which storage blocks a shader ignores, so all count on every device.
	p.usage.Slots[hal.StorageBlock] = 1<<len(s.Buffers) - 1
	for i, slot := range s.Textures {
		p.declared.setTexture(i, slot.Shape.Kind)
	}
	if err := c.run(func() (err error) {
		p.inner, err = c.inner.NewPipeline(linked.inner, s)
		return err
	}); err != nil {
		return nil, err
	}
	d.track(&p.object, &d.objects.counts.Pipelines, &linked.object, func() {
		for _, variant := range p.variants {
			variant.Destroy()
		}
		p.inner.Destroy()
	})
	return p, nil
}

// variant returns the pipeline for a target that its state does not name.
// Making one stalls, as any departure from the state may.
func (p *pipeline) variant(target gpu.Target) (hal.Pipeline, error) {
	if made, ok := p.variants[target]; ok {
		return made, nil
	}
	state := p.state
	state.Target = target
	if err := p.device.checkTarget(&state); err != nil {
		return nil, fmt.Errorf("gpu: binding a pipeline: %w", err)
	}
	made, err := p.device.serial.inner.NewPipeline(p.program.inner, &state)
	if err != nil {
		return nil, err
	}
	if p.variants == nil {
		p.variants = map[gpu.Target]hal.Pipeline{}
	}
	p.variants[target] = made
	return made, nil
}

// checkState guards the back ends' tables, since state may come from a file.
func (d *Device) checkState(p *pipeline) error {
	s := &p.state
	if part := psostate.OutOfRange(s); part != "" {
		return fmt.Errorf("the %s is out of range", part)
	}
	if s.Compute != p.program.compute {
		return errors.New("a compute program, and no other, needs a state with Compute set")
	}
	if err := d.checkSlots(p); err != nil || s.Compute {
		return err
	}
	unfed := p.usage.Inputs
	for _, attribute := range s.Layout.Attributes() {
		unfed &^= 1 << attribute.Location
	}
	switch {
	case unfed != 0:
		return fmt.Errorf("the vertex shader reads location %d, which the %v layout does not feed", bits.TrailingZeros64(unfed), s.Layout)
	case s.Wireframe && d.info.NoWireframes:
		return errors.New("the device cannot draw wireframes")
	case len(s.Images) > 0:
		return errors.New("only a compute pipeline can have images")
	}
	return d.checkTarget(s)
}

func (d *Device) checkSlots(p *pipeline) error {
	s := &p.state
	for kind, count := range [...]int{hal.UniformBlock: int(gpu.Blocks), hal.Sampler: len(s.Textures), hal.Image: len(s.Images), hal.StorageBlock: len(s.Buffers)} {
		if used := bits.Len32(p.usage.Slots[kind]); used > count {
			return fmt.Errorf("the program uses the %v %q, and the state has no slot %d", hal.Resource(kind), p.program.bindings[kind][used-1], used-1)
		}
	}
	for _, slot := range s.Textures {
		if err := d.checkTexture(d.standIn(slot.Shape, false)); err != nil {
			return fmt.Errorf("the texture slot %q: %w", slot.Name, err)
		}
	}
	for _, slot := range s.Images {
		if err := d.checkTexture(d.standIn(slot.Shape, true)); err != nil {
			return fmt.Errorf("the image slot %q: %w", slot.Name, err)
		}
	}
	return nil
}

func (d *Device) checkTarget(s *gpu.PipelineState) error {
	t := s.Target
	colors := append([]gpu.Format{t.Color}, t.MoreColors[:]...)
	for i, format := range colors {
		if format.Info().Depth || i > 0 && format != gpu.NoFormat && colors[i-1] == gpu.NoFormat {
			return fmt.Errorf("no pass can have the target %v", t)
		}
		if format != gpu.NoFormat && s.Blend != (gpu.Blend{}) && !d.caps.Can(format, gpu.Blended) {
			return d.cannot(format, gpu.Blended)
		}
	}
	if t.Depth == gpu.NoFormat && t.Color == gpu.NoFormat || t.Depth != gpu.NoFormat && !t.Depth.Info().Depth {
		return fmt.Errorf("no pass can have the target %v", t)
	}
	for _, format := range append(colors, t.Depth) {
		if format == gpu.NoFormat {
			continue
		}
		if err := d.checkTexture(d.standInTarget(format, t.Samples)); err != nil {
			return err
		}
	}
	return nil
}
