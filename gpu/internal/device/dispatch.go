package device

import (
	"errors"
	"fmt"
	"slices"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/internal/hal"
)

// Dispatch implements gpu.Computer.
func (d *Device) Dispatch(given *gpu.Dispatch) {
	if d.keep(d.betweenPasses("Dispatch")) || d.keep(d.require(gpu.Compute)) || d.keep(d.translateDispatch(given)) || slices.Contains(given.Groups[:], 0) {
		return
	}
	for _, sampled := range given.Textures {
		sampled.Texture.(*texture).drawn = false
	}
	for _, image := range given.Images {
		image.Texture.(*texture).drawn = false
	}
	d.startTiming(d.scratch.dispatch.Name)
	d.backend.Dispatch(&d.scratch.dispatch)
	d.endTiming()
}

// translateDispatch fills d.scratch.dispatch.
func (d *Device) translateDispatch(given *gpu.Dispatch) error {
	var p *pipeline
	if given != nil {
		p, _ = given.Pipeline.(*pipeline)
	}
	switch {
	case p == nil || !p.liveOn(d) || !p.state.Compute:
		return errors.New("gpu: Dispatch needs a live compute pipeline of this device")
	case slices.Min(given.Groups[:]) < 0 || slices.Max(given.Groups[:]) > gpu.MaxGroups:
		return fmt.Errorf("gpu: Dispatch of %d groups, and each count must be from 0 to %d", given.Groups, gpu.MaxGroups)
	case len(given.Textures) != len(p.state.Textures) || len(given.Images) != len(p.state.Images) || len(given.Buffers) != len(p.state.Buffers):
		return fmt.Errorf("gpu: Dispatch needs %d textures, %d images and %d buffers, as its pipeline has slots",
			len(p.state.Textures), len(p.state.Images), len(p.state.Buffers))
	}
	d.scratch.dispatch = hal.Dispatch{Name: given.Name, Pipeline: p.inner, Groups: given.Groups}
	var filled slots
	if err := d.translateBuffers(given, &filled); err != nil {
		return err
	}
	if err := d.translateTextures(given, p, &filled); err != nil {
		return err
	}
	if !filled.satisfy(p) {
		return filled.fault("Dispatch", p)
	}
	return nil
}

func (d *Device) translateBuffers(given *gpu.Dispatch, filled *slots) error {
	out := &d.scratch.dispatch
	for block, uniforms := range given.Uniforms {
		if b := d.liveBuffer(uniforms, gpu.UniformBuffer); b != nil {
			out.Uniforms[block] = b.inner
			filled.resources[hal.UniformBlock] |= 1 << block
		} else if uniforms != nil {
			return needsBuffer("each of Dispatch.Uniforms", gpu.UniformBuffer)
		}
	}
	for slot, storage := range given.Buffers {
		if out.Buffers[slot] = d.liveBuffer(storage, gpu.StorageBuffer).orNil(); out.Buffers[slot] == nil {
			return needsBuffer("each of Dispatch.Buffers", gpu.StorageBuffer)
		}
		filled.resources[hal.StorageBlock] |= 1 << slot
	}
	return nil
}

func (d *Device) translateTextures(given *gpu.Dispatch, p *pipeline, filled *slots) error {
	out := &d.scratch.dispatch
	for slot, sampled := range given.Textures {
		t := d.liveTexture(sampled.Texture)
		if t == nil || !validSampler(sampled.Sampler) {
			return fmt.Errorf("gpu: the slot %q needs a live texture of this device, and a valid sampler", p.state.Textures[slot].Name)
		}
		out.Textures[slot], out.Samplers[slot] = t.inner, t.filters.apply(sampled.Sampler)
		filled.setTexture(slot, t.desc.Kind)
	}
	for slot, image := range given.Images {
		switch t, want := d.liveTexture(image.Texture), p.state.Images[slot]; {
		case t == nil || !t.desc.Storage || !t.has(image.Level, 0) || t.desc.Format != want.Shape.Format || t.desc.Kind != want.Shape.Kind:
			return fmt.Errorf("gpu: the image %q needs a live %v %v storage texture of this device, with a level %d",
				want.Name, want.Shape.Format, want.Shape.Kind, image.Level)
		case slices.Contains(out.Textures[:len(given.Textures)], t.inner):
			return fmt.Errorf("gpu: the image %q is also among the dispatch's textures", want.Name)
		default:
			out.Images[slot] = hal.Level{Texture: t.inner, Level: image.Level}
			filled.resources[hal.Image] |= 1 << slot
		}
	}
	return nil
}
