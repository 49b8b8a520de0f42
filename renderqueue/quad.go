package renderqueue

import (
	"slices"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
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

// Quad is a full-screen draw. It is never skipped or approximated.
type Quad struct {
	// Desc is filled in by the owner before each Prepare, and Inputs, which holds
	// the textures of Desc.Textures, before Draw.
	Desc   hlms.Pass
	Inputs []gpu.Texture
	// Resizing has a bit for each input whose size follows the output's.
	Resizing uint16

	resources *Resources
	material  *material
	hash      *hlms.Hash
	handle    *pso.Handle
	// resized are the PSOs that other sizes of output need.
	resized []*pso.Handle
	block   passBlock
}

// NewQuad returns a full-screen draw of a datablock that will not change.
func (r *Resources) NewQuad(d *hlms.Datablock) *Quad {
	return &Quad{resources: r, material: r.newMaterial(d)}
}

// Prepare gets the PSO's handle, and predicts it.
func (q *Quad) Prepare() error {
	r := q.resources
	q.Desc.Internal = true
	hash, err := r.hlms.HashPass(&q.Desc, q.hash)
	if err != nil || hash == q.hash {
		return err
	}
	h, err := q.handleFor(hash)
	if err != nil {
		return &Failure{Use: q.use(nil), Err: err}
	}
	if q.handle != nil {
		r.pool.Release(q.handle)
	}
	q.hash, q.handle = hash, h
	r.pool.Pin(h)
	if r.frame.Predict {
		r.pool.Queue(h, pso.Predicted)
	}
	return nil
}

func (q *Quad) handleFor(pass *hlms.Hash) (*pso.Handle, error) {
	return q.resources.handle(pass, hlms.Renderable{Datablock: q.material.datablock, Internal: true})
}

func (q *Quad) use(h *pso.Handle) Use {
	return Use{Handle: h, Material: q.material.datablock.Name, Pass: q.Desc.Name}
}

// Collect visits the quad's PSO. Drivers specialise on whether a texture's sides
// are powers of two, so with anySize it also visits what other outputs would need.
func (q *Quad) Collect(anySize bool, visit func(Use)) {
	visit(q.use(q.handle))
	if !anySize || q.Resizing == 0 {
		return
	}
	old := q.resized
	q.resized = nil
	desc := q.Desc
	desc.Textures = slices.Clone(desc.Textures)
	for class := range 4 {
		for i := range desc.Textures {
			if shape := &desc.Textures[i].Shape; q.Resizing>>i&1 == 1 {
				shape.PowerOfTwoWidth, shape.PowerOfTwoHeight = class&1 != 0, class&2 != 0
			}
		}
		// These differ from what Prepare accepted only in shape, so they cannot fail.
		if hash, err := q.resources.hlms.HashPass(&desc, nil); err == nil {
			if h, err := q.handleFor(hash); err == nil {
				q.resized = append(q.resized, h)
				use := q.use(h)
				use.Optional = h != q.handle
				visit(use)
			}
		}
	}
	for _, h := range old {
		q.resources.pool.Release(h)
	}
}

// Resolve asks for the PSO. It never waits.
func (q *Quad) Resolve() {
	if stall := q.resources.pool.Need(q.handle); stall != pso.NoStall {
		q.resources.reportStall(q.use(q.handle), stall)
	}
}

// Owns reports whether h is one of the quad's PSOs.
func (q *Quad) Owns(h *pso.Handle) bool { return h == q.handle || slices.Contains(q.resized, h) }

// Pending reports that the gate would wait.
func (q *Quad) Pending() bool { return q.handle.Pending() }

// WaitForHlmsJobs is the gate. With no picture to fall back on, a failed PSO is
// an error. It stands outside passes.
func (q *Quad) WaitForHlmsJobs() error {
	if q.handle.Pending() {
		if err := q.resources.Wait(q.handle); err != nil {
			return err
		}
	}
	if err := q.handle.Err(); err != nil {
		return &Failure{Use: q.use(q.handle), Err: err}
	}
	return nil
}

// Upload writes the quad's uniforms, and the bytes of gpu.PassBlock as far as
// shaders read them. It stands outside passes.
func (q *Quad) Upload(block []byte) error {
	r := q.resources
	if _, err := r.triangle.upload(r.device, nil); err != nil {
		return err
	}
	if r.identity.Buffer == nil {
		identity := []gpu.Instance{{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}}
		if err := r.identity.write(r.device, gpu.VertexBuffer, gpu.Bytes(identity)); err != nil {
			return err
		}
	}
	if err := q.material.writeUniforms(r); err != nil {
		return err
	}
	return q.block.write(r.device, block)
}

// Draw comes inside a pass, after the gate and Upload.
func (q *Quad) Draw() {
	r := q.resources
	r.encoder.bindUniforms(gpu.PassBlock, q.block.buffer)
	r.encoder.setRaster(gpu.Raster{Cull: gpu.CullNone})
	r.bind(&choice{handle: q.handle, material: q.material, geometry: &r.triangle.gpu, inputs: len(q.Inputs)}, q.Inputs, nil, nil)
	if took, slow := r.draw(q.handle, r.identity.Buffer, 0, 1); slow {
		r.reportSlowDraw(q.use(q.handle), took)
	}
	r.counts.Draws-- // only items' draws are counted
}

// Release frees the quad. It accepts nil.
func (q *Quad) Release() {
	if q == nil {
		return
	}
	r := q.resources
	for _, h := range append(q.resized, q.handle) {
		if h != nil {
			r.pool.Release(h)
		}
	}
	q.material.free(r)
	q.block.release()
	q.hash, q.handle, q.resized = nil, nil, nil
}
