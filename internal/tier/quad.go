package tier

import (
	"slices"
	"time"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/internal/schedule"
	"github.com/kiln-render/kiln/pso"
)

// Quad is the shader of a full-screen draw, which has no lower rung.
type Quad struct {
	// Deferrable says that the frame goes on without the quad while its PSO is pending.
	Deferrable bool

	tiers  *Tiers
	desc   *hlms.Pass
	params *params
	hash   *hlms.Hash
	shader *shader
	// shapes holds the PSO for each shape of the inputs that has been met or expected.
	shapes []*shader
	values []mgl32.Vec4
}

// NewQuad returns the shader of a datablock that will not change. Its owner fills
// desc in before each Prepare.
func (t *Tiers) NewQuad(d *hlms.Datablock, desc *hlms.Pass) *Quad {
	return &Quad{tiers: t, desc: desc, params: &params{datablock: clone(d), users: 1}}
}

// Prepare gets the PSO's handle, and predicts it.
func (q *Quad) Prepare() (*Failure, error) {
	t := q.tiers
	q.desc.Internal = true
	hash, err := t.hlms.HashPass(q.desc, q.hash)
	if err != nil || hash == q.hash {
		return nil, err
	}
	s, err := q.hold(hash)
	if err != nil {
		return &Failure{q.use(nil), err}, nil
	}
	q.hash, q.shader = hash, s
	if t.Frame.Predict {
		t.Scheduler.Build(s.Handle, schedule.Rank{Class: schedule.Predicted})
	}
	return nil, nil
}

func (q *Quad) hold(hash *hlms.Hash) (*shader, error) {
	t := q.tiers
	s, err := t.shader(hash, hlms.Renderable{Datablock: q.params.datablock, Internal: true})
	switch {
	case err != nil:
		return nil, err
	case slices.Contains(q.shapes, s):
		t.release(s)
	default:
		t.Pool.Pin(s.Handle)
		q.shapes = append(q.shapes, s)
	}
	return s, nil
}

// Use names the PSO of the last Prepare.
func (q *Quad) Use() Use { return q.use(q.shader.Handle) }

func (q *Quad) use(h *pso.Handle) Use {
	return Use{Handle: h, Material: q.params.datablock.Name, Pass: q.desc.Name}
}

// Expect names the PSO for inputs of other shapes, and queues nothing. It has no
// handle if Prepare would fail.
func (q *Quad) Expect(inputs []gpu.TextureSlot) Use {
	desc := *q.desc
	desc.Internal, desc.Textures, desc.Uniforms = true, inputs, nil
	if hash, err := q.tiers.hlms.HashPass(&desc, nil); err == nil {
		if s, err := q.hold(hash); err == nil {
			use := q.use(s.Handle)
			use.Optional = s != q.shader
			return use
		}
	}
	return q.use(nil)
}

// Owns reports whether h is one of the quad's PSOs.
func (q *Quad) Owns(h *pso.Handle) bool {
	return slices.ContainsFunc(q.shapes, func(s *shader) bool { return s.Handle == h })
}

// Need asks for the PSO. It never waits.
func (q *Quad) Need() {
	t, h := q.tiers, q.shader.Handle
	rank := schedule.Rank{Class: schedule.StandsIn}
	if !q.Deferrable {
		// Ahead of the last rungs, since it takes longer than they do.
		rank = schedule.Rank{Class: schedule.Blocks, Worth: max(t.covered, t.screen) * 2}
		t.inFirstFrame(&t.first, h)
	}
	if stall := t.Scheduler.Need(h, rank); stall != pso.NoStall {
		t.reportPending(q.Use(), stall)
	}
}

// SetUniform changes the value of one of the datablock's uniforms, for the next Look.
func (q *Quad) SetUniform(name string, value mgl32.Vec4) {
	if d := q.params.datablock; !slices.Contains(d.Uniforms, hlms.Uniform{Name: name, Value: value}) {
		d.SetUniform(name, value)
		q.params.written = false
	}
}

// Look writes the uniforms, and returns what to draw a mesh with. It stands outside passes.
func (q *Quad) Look(mesh *gpu.Mesh) (Look, error) {
	q.params.textures(q.tiers)
	if p := q.params; !p.written {
		q.values = Values(q.values[:0], p.datablock.Uniforms)
		if err := p.uniforms.Write(q.tiers.Residency, gpu.UniformBuffer|gpu.PerFrame, gpu.Bytes(q.values)); err != nil {
			return Look{}, err
		}
		p.written = true
	}
	return Look{Handle: q.shader.Handle, Mesh: mesh, Cull: gpu.CullNone, Inputs: len(q.desc.Textures), params: q.params}, nil
}

// SlowDraw is as for a Binding.
func (q *Quad) SlowDraw() func(took time.Duration) { return q.tiers.slowDraw(q.Use()) }

// Release frees the quad.
func (q *Quad) Release() {
	q.tiers.release(q.shapes...)
	q.params.releaseMaps()
	q.params.uniforms.Release()
	q.hash, q.shader, q.shapes, q.params.written = nil, nil, nil, false
}
