package renderqueue

import (
	"image"
	"slices"
	"time"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/internal/clock"
	"github.com/kiln-render/kiln/internal/tier"
	"github.com/kiln-render/kiln/pso"
)

// slowFirstDraw is when a first draw has probably compiled something after all.
const slowFirstDraw = 30 * time.Millisecond

// BeginPass begins a pass on the device. Execute and Quad.Draw come inside one.
func (r *Resources) BeginPass(pass *gpu.Pass) {
	r.pipeline = nil
	r.device.BeginPass(pass)
}

// Split returns where the draws that are not opaque begin, and whether any draw
// reads the picture behind. It comes after the gate.
func (q *Queue) Split() (at int, refracts bool) {
	at = len(q.draws)
	for i := len(q.draws) - 1; i >= 0; i-- {
		if d := &q.draws[i]; d.bucket != opaque {
			at, refracts = i, refracts || d.shown.Look.Refracts()
		}
	}
	return at, refracts
}

// Step is a run of draws that need the same done before them.
type Step struct {
	First, End int
	// Refracts says that some read the picture as the steps before have left it.
	Refracts bool
	// Veils says that all should blend after the tone curve, and Area is the pixels that they may touch.
	Veils bool
	Area  image.Rectangle
}

// Steps divides the draws that follow Split. It comes after the gate, and is valid until the next Record.
func (q *Queue) Steps() []Step {
	end := len(q.draws)
	for i := range slices.Backward(q.steps) {
		s := &q.steps[i]
		s.End, end = end, s.First
		s.Refracts = slices.ContainsFunc(q.draws[s.First:s.End], func(d draw) bool { return d.bucket == refracting && d.shown.Look.Refracts() })
		s.Area = inPixels(q.sorter.stretches[i].area, q.pass.tier.Width, q.pass.tier.Height)
	}
	return q.steps
}

// Len returns the number of draws.
func (q *Queue) Len() int { return len(q.draws) }

// Execute sends the draws from first up to end to the device, after the gate and Upload.
func (q *Queue) Execute(first, end int) { q.execute(first, end, &q.block) }

// ExecuteVeils is Execute for the veils' layer, after UploadVeils.
func (q *Queue) ExecuteVeils(first, end int) { q.execute(first, end, &q.veilBlock) }

func (q *Queue) execute(first, end int, block *passBlock) {
	p, r := q.pass, q.pass.resources
	r.device.BindUniforms(gpu.PassBlock, block.Buffer.Buffer)
	if len(p.listenerValues) > 0 {
		r.device.BindUniforms(gpu.ListenerBlock, p.listenerBlock.Buffer)
	}
	var previous *tier.Look
	for i := range q.draws[first:end] {
		d := &q.draws[first+i]
		look := &d.shown.Look
		if look.Handle == nil {
			continue
		}
		if look != previous {
			previous = look
			r.bind(look)
			q.bindTextures(look)
		}
		if d.twoSided && look.Cull == gpu.CullNone {
			q.drawSides(d)
		} else {
			q.drawRun(d, look.Cull, d.first, d.count)
		}
		if !p.Desc.Caster {
			r.counts.Instances += d.count
		}
	}
}

func (q *Queue) drawRun(d *draw, cull gpu.Cull, first, count int) {
	r := q.pass.resources
	r.device.SetRaster(gpu.Raster{Cull: cull, Mirrored: d.mirrored})
	r.draw(d.shown.Look.Handle, d.shown, q.instanceBuffer.Buffer, first, count)
	r.counts.Draws++
}

func (r *Resources) bind(look *tier.Look) {
	// Draws are sorted by pipeline, so most have the one before's.
	if pipeline := look.Handle.Pipeline(); pipeline != r.pipeline {
		r.pipeline = pipeline
		r.device.BindPipeline(pipeline)
	}
	if uniforms := look.Uniforms(); uniforms != nil {
		r.device.BindUniforms(gpu.MaterialBlock, uniforms)
	}
	r.device.BindMesh(look.Mesh)
}

func (q *Queue) bindTextures(look *tier.Look) {
	p, slots := q.pass, look.Handle.Request().State.Textures
	for i := range slots {
		var texture gpu.Texture
		sampler := slots[i].Sampler
		switch name := slots[i].Name; {
		case i >= look.Inputs:
			if texture = look.Texture(i - look.Inputs); texture == nil {
				texture = q.engineTexture(look, name)
			} else {
				sampler = p.resources.tiers.Filtered(sampler)
			}
		case i < len(p.Desc.Textures) && p.Desc.Textures[i].Name == name:
			texture = p.Inputs[i]
		default:
			texture = p.inputs[name]
		}
		p.resources.device.BindTexture(i, texture, sampler)
	}
}

func (q *Queue) engineTexture(look *tier.Look, name string) gpu.Texture {
	p := q.pass
	switch {
	case name == hlms.ItemMap:
		return q.itemData.table.Texture
	case name == hlms.JointMap:
		return p.stage.Joints.Texture
	case look.Refracts():
		return p.Refraction
	}
	return p.resources.nothingBehind
}

// makeNothingBehind stands outside passes.
func (r *Resources) makeNothingBehind() (err error) {
	if r.nothingBehind != nil {
		return nil
	}
	if r.nothingBehind, err = r.tiers.Residency.NewTexture("nothing behind", gpu.TextureDesc{Format: gpu.RGBA16F, Width: 2, Height: 1, Levels: 2}); err != nil {
		return err
	}
	black := [16]byte{7: 0x3c, 15: 0x3c} // opaque, in half floats
	r.nothingBehind.Write(0, 0, black[:])
	r.nothingBehind.Write(1, 0, black[:8])
	return nil
}

// drawer is an item's binding, or a quad.
type drawer interface {
	SlowDraw() func(took time.Duration)
}

// draw times a PSO's first draw, which is where a driver does its hidden work.
func (r *Resources) draw(h *pso.Handle, by drawer, instances gpu.Buffer, first, count int) {
	if h.Drawn() {
		r.device.Draw(instances, first, count)
		return
	}
	h.SetDrawn()
	slow := by.SlowDraw()
	report := func(took time.Duration) {
		if r.tiers.Scheduler.DrewFirst(took); took > slowFirstDraw {
			slow(took)
		}
	}
	if gpu.FeaturesOf(r.device).Has(gpu.Profiling) && r.device.(gpu.Profiler).Rehearse(instances, report) {
		r.device.Draw(instances, first, count)
		return
	}
	// One instance tells the driver's cost apart from the geometry's.
	start := clock.Now()
	r.device.Draw(instances, first, 1)
	report(clock.Since(start))
	if count > 1 {
		r.device.Draw(instances, first+1, count-1)
	}
}
