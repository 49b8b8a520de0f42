package vulkan

// #include "vk.h"
import "C"

import (
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/internal/mesa"
)

// pipelineKey is the state that is baked into a VkPipeline. The rest is dynamic
// or lies in descriptors, so pipelines that differ only there share one.
type pipelineKey struct {
	topology  gpu.Topology
	blend     gpu.Blend
	wireframe bool
	target    gpu.Target
}

// compiled is a VkPipeline, shared by a program's pipelines with one key.
type compiled struct {
	program *program
	key     pipelineKey
	users   int // guarded by program.mu

	once   sync.Once
	handle C.VkPipeline
	layout *layout
	err    error
}

type pipeline struct {
	*compiled
	device *device
	depth  gpu.Depth
	// streams is those of the layout that the program does read.
	streams gpu.Layout
	// textures and ledgerKey are kept for priming.
	textures  []gpu.TextureSlot
	ledgerKey mesa.PipelineKey
	released  atomic.Bool
}

func newPipeline(p *program, state *gpu.PipelineState) (*pipeline, error) {
	d := p.device
	if err := d.checkState(p, state); err != nil {
		return nil, err
	}
	key := pipelineKey{state.Topology, state.Blend, state.Wireframe && state.Topology == gpu.Triangles, state.Target}
	key.target.Samples = uint8(d.caps.Samples(int(key.target.Samples)))
	made := &pipeline{device: d, depth: state.Depth, textures: slices.Clone(state.Textures)}
	if d.adapter.compilesAtDraw {
		made.ledgerKey = mesa.KeyOf(p.encode(), state)
	}
	for _, optional := range []gpu.Layout{gpu.WithExtra, gpu.WithSkin} {
		if p.inputs&locations(optional)&^locations(0) != 0 {
			made.streams |= optional
		}
	}

	p.mu.Lock()
	c := p.compiled[key]
	if c == nil {
		c = &compiled{program: p, key: key}
		p.compiled[key] = c
	}
	c.users++
	p.mu.Unlock()

	c.once.Do(func() {
		if c.layout, c.handle, c.err = d.createPipeline(p, key); c.err == nil {
			d.objects.add(c)
		}
	})
	if c.err != nil {
		c.release()
		return nil, c.err
	}
	made.compiled = c
	return made, nil
}

func (d *device) checkState(p *program, state *gpu.PipelineState) error {
	target, blend := state.Target, state.Blend
	unfed := p.inputs &^ locations(state.Layout)
	slots := bits.Len32(p.bindings.all() >> firstTextureBinding)
	switch {
	case int(state.Topology) >= len(topologies), int(state.Depth.Compare) >= len(compares), state.Layout >= gpu.Layouts,
		int(max(blend.SrcColor, blend.DstColor, blend.SrcAlpha, blend.DstAlpha)) >= len(factors):
		return fmt.Errorf("vulkan: the pipeline state %+v has a value out of range", *state)
	case target.Color > gpu.RGBA16F, target.Depth != gpu.NoFormat && target.Depth != gpu.Depth32F,
		target.Color == gpu.NoFormat && target.Depth == gpu.NoFormat:
		return fmt.Errorf("vulkan: no pass can have the target %+v", target)
	case unfed != 0:
		return fmt.Errorf("vulkan: the vertex shader reads location %d, which the %v layout does not feed", bits.TrailingZeros64(unfed), state.Layout)
	case slots > len(state.Textures):
		return fmt.Errorf("vulkan: the program reads texture slot %d, and the pipeline state has %d", slots-1, len(state.Textures))
	case state.Wireframe && d.adapter.features.fillModeNonSolid == C.VK_FALSE:
		return errors.New("vulkan: the device cannot draw wireframes")
	}
	return nil
}

// locations has a bit for each attribute that the layout feeds.
func locations(l gpu.Layout) (mask uint64) {
	for _, attribute := range l.Attributes() {
		mask |= 1 << attribute.Location
	}
	return mask
}

func (p *pipeline) Release() {
	if !p.released.Swap(true) {
		p.release()
		p.device.resident.pipelines.Add(-1)
	}
}

func (c *compiled) release() {
	p := c.program
	p.mu.Lock()
	defer p.mu.Unlock()
	if c.users--; c.users == 0 {
		delete(p.compiled, c.key)
		p.device.objects.retire(c)
	}
}

func (c *compiled) destroy() { c.program.device.destroyPipeline(c.handle) }
