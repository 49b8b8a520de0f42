package renderqueue

import (
	"cmp"
	"image"
	"slices"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/internal/residency"
	"github.com/kiln-render/kiln/internal/tier"
	"github.com/kiln-render/kiln/pso"
	"github.com/kiln-render/kiln/scene"
)

// screenTriangle covers the target, with UV (0, 0) at the top left.
var screenTriangle = &scene.Mesh{
	Name: "screen",
	Vertices: []gpu.Vertex{
		{Position: mgl32.Vec3{-1, 1, 0}, UV: mgl32.Vec2{0, 0}},
		{Position: mgl32.Vec3{-1, -3, 0}, UV: mgl32.Vec2{0, 2}},
		{Position: mgl32.Vec3{3, 1, 0}, UV: mgl32.Vec2{2, 0}},
	},
	Indices: []uint32{0, 1, 2},
}

// Quad is a full-screen draw or, with Desc.Compute, a compute job. It is never skipped or approximated.
type Quad struct {
	// Desc is filled in by the owner before each Prepare, and Inputs, which holds
	// the textures of Desc.Textures, before Draw.
	Desc   hlms.Pass
	Inputs []gpu.Texture
	// Resizing has a bit for each input whose size follows the output's.
	Resizing uint16

	quadLink
	resources *Resources
	tier      *tier.Quad
	look      tier.Look
	block     passBlock
	dispatch  gpu.Dispatch
	// area is the part of whole that is drawn, and part tells the shader so.
	area, whole image.Rectangle
	part        residency.Buffer
	region      [1]gpu.Instance
}

// NewQuad returns a full-screen draw of a datablock that will not change.
func (r *Resources) NewQuad(d *hlms.Datablock) *Quad {
	q := &Quad{resources: r}
	q.tier = r.tiers.NewQuad(d, &q.Desc)
	q.quadLink = tier.LinkTo(q.tier)
	return q
}

// Prepare gets the PSO's handle, and predicts it.
func (q *Quad) Prepare() error {
	failure, err := q.tier.Prepare()
	return cmp.Or(err, asError(failure))
}

// Collect visits the quad's PSO. Drivers specialise on whether a texture's sides
// are powers of two, so with anySize it also visits what other outputs would need,
// given that the resizing inputs are of one size.
func (q *Quad) Collect(anySize bool, visit func(Use)) {
	visit(Use(q.tier.Use()))
	if !anySize || q.Resizing == 0 {
		return
	}
	inputs := slices.Clone(q.Desc.Textures)
	for class := range 4 {
		for i := range inputs {
			if shape := &inputs[i].Shape; q.Resizing>>i&1 == 1 {
				shape.PowerOfTwoWidth, shape.PowerOfTwoHeight = class&1 != 0, class&2 != 0
			}
		}
		if use := q.tier.Expect(inputs); use.Handle != nil {
			visit(Use(use))
		}
	}
}

// Resolve asks for the PSO. It never waits.
func (q *Quad) Resolve() { q.tier.Need() }

// Owns reports whether h is one of the quad's PSOs.
func (q *Quad) Owns(h *pso.Handle) bool { return q.tier.Owns(h) }

// Pending reports that the gate would wait.
func (q *Quad) Pending() bool { return q.tier.Use().Handle.Pending() }

// WaitForHlmsJobs is the gate. With no picture to fall back on, a failed PSO is
// an error. It stands outside passes.
func (q *Quad) WaitForHlmsJobs() error {
	use := q.tier.Use()
	if use.Handle.Pending() {
		// This may be frame 0's first gate, and a plain wait would let every build start.
		if err := q.resources.awaitFirst(); err != nil {
			return err
		}
		if err := q.resources.Wait(use.Handle); err != nil {
			return err
		}
	}
	if err := use.Handle.Err(); err != nil {
		return &Failure{Use: Use(use), Err: err}
	}
	return nil
}

// A quad's instance starts with the corner and the size of what it draws, in UVs.
var identity = []gpu.Instance{{{0, 0, 1, 1}}}

// Limit has the quad draw only an area of a viewport that is whole. It comes before Upload.
// Users' copies of the Quad templates may not heed it.
func (q *Quad) Limit(area, whole image.Rectangle) {
	if q.area, q.whole = area.Intersect(whole), whole; q.area.Empty() {
		q.area = image.Rect(0, 0, 1, 1).Add(whole.Min) // the least that a viewport can be
	}
}

func (q *Quad) uploadPart() error {
	if q.area == q.whole {
		return nil
	}
	corner, width, height := q.area.Min.Sub(q.whole.Min), float32(q.whole.Dx()), float32(q.whole.Dy())
	q.region[0][0] = mgl32.Vec4{float32(corner.X) / width, float32(corner.Y) / height, float32(q.area.Dx()) / width, float32(q.area.Dy()) / height}
	return q.part.Write(q.resources.tiers.Residency, gpu.VertexBuffer|gpu.PerFrame, gpu.Bytes(q.region[:]))
}

// Upload writes the quad's uniforms, and the bytes of gpu.PassBlock as far as
// shaders read them. It stands outside passes.
func (q *Quad) Upload(block []byte) (err error) {
	r := q.resources
	if err := r.triangle.Need(residency.Footprint{}); err != nil {
		return err
	}
	if r.identity.Buffer == nil {
		if err := r.identity.Write(r.tiers.Residency, gpu.VertexBuffer, gpu.Bytes(identity)); err != nil {
			return err
		}
	}
	if q.look, err = q.tier.Look(r.triangle.GPU()); err != nil {
		return err
	}
	return cmp.Or(q.uploadPart(), q.block.write(r, block))
}

// Draw comes inside a pass, after the gate and Upload.
func (q *Quad) Draw() {
	r := q.resources
	r.device.BindUniforms(gpu.PassBlock, q.block.Buffer.Buffer)
	r.device.SetRaster(gpu.Raster{Cull: gpu.CullNone})
	r.bind(&q.look)
	for i, slot := range q.Desc.Textures {
		r.device.BindTexture(i, q.Inputs[i], slot.Sampler)
	}
	if q.area == q.whole {
		r.draw(q.look.Handle, q.tier, r.identity.Buffer, 0, 1)
		return
	}
	r.device.SetViewport(q.area.Min.X, q.area.Min.Y, q.area.Dx(), q.area.Dy())
	r.draw(q.look.Handle, q.tier, q.part.Buffer, 0, 1)
	r.device.SetViewport(q.whole.Min.X, q.whole.Min.Y, q.whole.Dx(), q.whole.Dy())
}

// Dispatch is Draw for a compute job, on a device with gpu.Compute. It stands outside passes.
func (q *Quad) Dispatch(images []gpu.Image, buffers []gpu.Buffer, groups [3]int) {
	h, inputs := q.look.Handle, q.dispatch.Textures[:0]
	for i, slot := range q.Desc.Textures {
		inputs = append(inputs, gpu.SampledTexture{Texture: q.Inputs[i], Sampler: slot.Sampler})
	}
	q.dispatch = gpu.Dispatch{
		Name: q.Desc.Name, Pipeline: h.Pipeline(), Textures: inputs, Images: images, Buffers: buffers, Groups: groups,
		Uniforms: [gpu.Blocks]gpu.Buffer{gpu.PassBlock: q.block.Buffer.Buffer, gpu.MaterialBlock: q.look.Uniforms()},
	}
	h.SetDrawn()
	q.resources.device.(gpu.Computer).Dispatch(&q.dispatch)
}

// Release frees the quad. It accepts nil.
func (q *Quad) Release() {
	if q != nil {
		q.tier.Release()
		q.block.Release()
		q.part.Release()
	}
}
