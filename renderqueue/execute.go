package renderqueue

import (
	"time"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/pso"
)

// slowFirstDraw is when a first draw has probably compiled something after all.
const slowFirstDraw = 30 * time.Millisecond

// encoder passes on only the binds that change something.
type encoder struct {
	device   gpu.Device
	pipeline gpu.Pipeline
	raster   gpu.Raster
	mesh     *gpu.Mesh
	blocks   [gpu.Blocks]gpu.Buffer
	textures [gpu.MaxTextures]boundTexture
}

type boundTexture struct {
	texture gpu.Texture
	sampler gpu.Sampler
}

// BeginPass begins a pass on the device. Execute and Quad.Draw come inside one.
func (r *Resources) BeginPass(pass *gpu.Pass) {
	r.encoder = encoder{device: r.device}
	r.device.BeginPass(pass)
}

func (e *encoder) setRaster(raster gpu.Raster) {
	if raster != e.raster {
		e.raster = raster
		e.device.SetRaster(raster)
	}
}

func (e *encoder) bindPipeline(pipeline gpu.Pipeline) {
	if pipeline != e.pipeline {
		e.pipeline = pipeline
		e.device.BindPipeline(pipeline)
	}
}

func (e *encoder) bindMesh(mesh *gpu.Mesh) {
	if mesh != e.mesh {
		e.mesh = mesh
		e.device.BindMesh(mesh)
	}
}

func (e *encoder) bindUniforms(block gpu.Block, buffer gpu.Buffer) {
	if buffer != nil && buffer != e.blocks[block] {
		e.blocks[block] = buffer
		e.device.BindUniforms(block, buffer)
	}
}

func (e *encoder) bindTexture(slot int, texture gpu.Texture, sampler gpu.Sampler) {
	if bound := (boundTexture{texture, sampler}); bound != e.textures[slot] {
		e.textures[slot] = bound
		e.device.BindTexture(slot, texture, sampler)
	}
}

// Split returns where the draws that are not opaque begin, and whether any draw
// reads the opaque picture. It comes after the gate.
func (q *Queue) Split() (at int, refracts bool) {
	at = len(q.draws)
	for i := len(q.draws) - 1; i >= 0; i-- {
		if b := q.draws[i].binding; b.bucket != opaque {
			at = i
			refracts = refracts || b.choice.handle != nil && b.choice.material.datablock.Refracts
		}
	}
	return at, refracts
}

// Len returns the number of draws.
func (q *Queue) Len() int { return len(q.draws) }

// Execute sends the draws from first up to end to the device, after the gate and Upload.
func (q *Queue) Execute(first, end int) {
	p, r := q.pass, q.pass.stage.resources
	e := &r.encoder
	e.bindUniforms(gpu.PassBlock, q.block.buffer)
	e.bindUniforms(gpu.ListenerBlock, p.listenerBlock.Buffer)
	var previous *binding
	for _, d := range q.draws[first:end] {
		c := &d.binding.choice
		if c.handle == nil {
			continue
		}
		if d.binding != previous {
			previous = d.binding
			r.bind(c, p.Inputs, p.stage.joints, p.Refraction)
		}
		e.setRaster(gpu.Raster{Cull: d.binding.material.datablock.Macroblock.Cull, Mirrored: d.mirrored})
		if took, slow := r.draw(c.handle, q.instanceBuffer.Buffer, d.first, d.count); slow {
			r.reportSlowDraw(p.use(d.binding, c.handle), took)
		}
		if !p.Desc.Caster {
			r.counts.Instances += d.count
		}
	}
}

func (r *Resources) bind(c *choice, inputs []gpu.Texture, joints, refraction gpu.Texture) {
	e := &r.encoder
	e.bindPipeline(c.handle.Pipeline())
	e.bindUniforms(gpu.MaterialBlock, c.material.uniforms.Buffer)
	e.bindMesh(c.geometry)
	slots := c.handle.Request().State.Textures
	for i := range slots {
		var texture gpu.Texture
		switch own := i - c.inputs; {
		case own < 0:
			texture = inputs[i]
		case own < len(c.material.textures):
			texture = c.material.textures[own].gpu
		case slots[i].Name == hlms.JointMap:
			texture = joints
		default:
			texture = refraction
		}
		e.bindTexture(i, texture, slots[i].Sampler)
	}
}

// draw times a PSO's first draw, which is where a driver does its hidden work.
func (r *Resources) draw(h *pso.Handle, instances gpu.Buffer, first, count int) (took time.Duration, slow bool) {
	r.counts.Draws++
	if h.Drawn() {
		r.device.Draw(instances, first, count)
		return 0, false
	}
	h.SetDrawn()
	// One instance tells the driver's cost apart from the geometry's.
	start := time.Now()
	r.device.Draw(instances, first, 1)
	took = time.Since(start)
	if count > 1 {
		r.device.Draw(instances, first+1, count-1)
	}
	r.rationer.observe(took)
	return took, took > slowFirstDraw
}
