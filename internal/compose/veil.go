package compose

import (
	"errors"
	"image"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/internal/shading"
	"github.com/kiln-render/kiln/internal/tier"
	"github.com/kiln-render/kiln/renderqueue"
)

// veils blends a scene pass's Unlit items as if after the tone curve, by way of a layer:
// see shaders/Quad/Veil_piece_ps.glsl. Its methods accept nil, for a pass that has had none.
type veils struct {
	scene *scenePass
	// layer is like the pass's target, and merged has one sample.
	layer, merged *target
	draws         [2]*quadPass
	// wanted says that some surface is a veil, and ready that this frame has the quads.
	// Until it does, veils go straight to the target, and are only roughly right.
	wanted, ready bool
	pass          gpu.Pass
}

// The quads: one merges the layer with the target, and one copies the result back.
const mergeQuad, backQuad = 0, 1

// takesVeils reports that a layer can stand in for the colour target, and a quad can read both.
func (a attachments) takesVeils() bool {
	color := a.color
	return color.isHDR() && color.format != gpu.RG11B10F && color.whole().kind == gpu.Texture2D && color.place.level == 0 && a.more[0] == nil
}

// prepareVeils follows the preparing of the pass's items.
func (s *scenePass) prepareVeils(frame *Frame) error {
	wanted := tier.Of(s.bindings).Veils()
	if s.veils == nil && wanted {
		s.veils = newVeils(s)
	}
	v := s.veils
	if v == nil {
		return nil
	}
	if v.wanted, v.ready = wanted, false; !wanted {
		return nil
	}
	for _, t := range [...]*target{v.layer, v.merged} {
		t.desc = gpu.TextureDesc{Format: t.format, Samples: t.samples, Target: true, Width: s.pass.color.desc.Width, Height: s.pass.color.desc.Height}
	}
	return errors.Join(v.draws[mergeQuad].prepare(frame), v.draws[backQuad].prepare(frame))
}

func newVeils(s *scenePass) *veils {
	c, color, label := s.compositor, s.pass.color, s.bindings.Desc.Name
	like := color.extent(color.format)
	v := &veils{scene: s, layer: &target{name: "veils", shape: like}, merged: &target{name: "veiled", shape: like}}
	v.merged.samples = 1
	v.draws[mergeQuad] = c.newQuadPass(&quadMaterial{datablock: shading.VeilQuad(), filter: gpu.Nearest}, label, attachments{color: v.merged}, color.whole(), v.layer)
	v.draws[backQuad] = c.newQuadPass(&quadMaterial{datablock: shading.VeiledQuad(), filter: gpu.Nearest}, label, s.pass.attachments, v.merged)
	return v
}

// quads returns those that the next frame may run.
func (v *veils) quads() []*quadPass {
	if v == nil || !v.wanted {
		return nil
	}
	return v.draws[:]
}

// due returns the quads that this frame needs, once its items are resolved.
func (v *veils) due() []*quadPass {
	if v == nil || !tier.Of(v.scene.bindings).ShowsVeils() {
		return nil
	}
	return v.quads()
}

func (v *veils) resolve() {
	for _, q := range v.due() {
		tier.Of(q.quad).Deferrable = !tier.Of(v.scene.bindings).Patient()
		q.resolve()
	}
}

func (v *veils) gate() error {
	for _, q := range v.due() {
		if tier.Of(q.quad).Deferrable && q.quad.Pending() {
			v.ready, v.scene.compositor.deferred = false, true
			return nil
		}
		if err := q.gate(); err != nil {
			return err
		}
		v.ready = true
	}
	return nil
}

// takes reports whether a step goes by way of the layer.
func (v *veils) takes(step renderqueue.Step) bool { return step.Veils && v != nil && v.ready }

// upload follows that of the pass, whose block it changes.
func (v *veils) upload() error {
	s := v.scene
	for _, t := range [...]*target{v.layer, v.merged} {
		if _, err := t.allocate(s.compositor.tiers); err != nil {
			return err
		}
	}
	shown := s.in
	shown.ToneMap, shown.Exposure = shading.Linear, 1
	return errors.Join(s.queue.UploadVeils(s.block.Set(&shown)), v.draws[mergeQuad].upload(), v.draws[backQuad].upload())
}

func (v *veils) draw(c *canvas, step renderqueue.Step) {
	s, device := v.scene, c.device
	whole := s.pass.color.area(s.pass.viewport)
	area := step.Area.Add(whole.Min)
	if !s.compositor.StockShaders {
		area = whole // a library may move vertices out of their bounds
	}
	limit := func(to image.Rectangle) { device.SetViewport(to.Min.X, to.Min.Y, to.Dx(), to.Dy()) }

	c.pause()
	reads := v.pass.Reads[:0]
	v.pass = gpu.Pass{Name: v.layer.name, Reads: c.pass.Reads, StencilReference: c.pass.StencilReference}
	load{color: gpu.Clear}.begin(&v.pass, attachments{color: v.layer, depth: s.pass.depth})
	c.resources.BeginPass(&v.pass)
	limit(whole)
	s.queue.ExecuteVeils(step.First, step.End)
	device.EndPass()

	v.pass = gpu.Pass{
		Name: v.merged.name, Color: v.merged.texture(), LoadColor: gpu.Clear, ClearColor: [4]float32{3: -1},
		Reads: append(reads, s.pass.color.texture(), v.layer.texture()),
	}
	c.resources.BeginPass(&v.pass)
	limit(area)
	v.draws[mergeQuad].quad.Draw()
	device.EndPass()

	c.reads(v.merged.texture())
	c.resume()
	limit(area)
	v.draws[backQuad].quad.Draw()
	limit(whole)
}

func (v *veils) collect(cover coverage, visit func(renderqueue.Use)) {
	for _, q := range v.quads() {
		q.collect(cover, visit)
	}
}

func (v *veils) release() {
	if v != nil {
		v.layer.release()
		v.merged.release()
		v.draws[mergeQuad].release()
		v.draws[backQuad].release()
	}
}
