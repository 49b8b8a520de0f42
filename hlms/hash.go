package hlms

import (
	"fmt"
	"slices"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/pso"
)

// The samplers that the engine binds for some renderables.
const (
	JointMap      = "jointMap"
	RefractionMap = "refractionMap"
	ItemMap       = "itemMap"
)

var (
	jointSlot = gpu.TextureSlot{
		Name:    JointMap,
		Shape:   gpu.TextureShape{Format: gpu.RGBA32F, PowerOfTwoWidth: true, PowerOfTwoHeight: true},
		Sampler: gpu.Sampler{WrapU: gpu.Clamp, WrapV: gpu.Clamp, Min: gpu.Nearest, Mag: gpu.Nearest, Mip: gpu.NoMipmaps},
	}
	refractionSlot = gpu.TextureSlot{
		Name:    RefractionMap,
		Shape:   gpu.TextureShape{Format: gpu.RGBA16F, Mipmapped: true, PowerOfTwoWidth: true, PowerOfTwoHeight: true},
		Sampler: gpu.Sampler{WrapU: gpu.Clamp, WrapV: gpu.Clamp},
	}
)

// Hash is half of a PSO request: a pass's, or a renderable's. It never changes.
type Hash struct {
	half     pso.Request
	internal bool
	// uniforms are a pass's, in name only.
	uniforms []Uniform
}

// HashPass runs the listeners, which fill pass.Uniforms, and returns the pass's
// half of a request. If that equals previous, which may be nil, it returns
// previous and allocates nothing.
func (h *Hlms) HashPass(pass *Pass, previous *Hash) (*Hash, error) {
	s := &h.slots[0]
	s.reset()
	for name, value := range h.options.Properties {
		s.properties.Set(name, value)
	}
	for _, flag := range pass.Flags {
		s.properties.Set(flag, 1)
	}
	s.flag("hlms_shadowcaster", pass.Caster)
	s.flag(reversedDepth, pass.ReversedDepth)
	s.flag("hlms_compute", pass.Compute)
	if count := countColors(pass.Target); count > 1 {
		s.properties.Set(colorCount, int32(count))
	}
	pass.Uniforms = pass.Uniforms[:0]
	for i := range h.options.Listeners {
		if l := &h.options.Listeners[i]; l.PreparePassHash != nil && !pass.Internal {
			if err := l.call("PreparePassHash", func() { l.PreparePassHash(h, pass) }); err != nil {
				return nil, err
			}
		}
	}
	if previous != nil && previous.describes(pass, s) {
		return previous, nil
	}

	block, err := declareBlock(gpu.ListenerBlock, "listener", pass.Uniforms)
	if err != nil {
		return nil, fmt.Errorf("pass %q: %w", pass.Name, err)
	}
	hash := s.snapshot()
	hash.half.Pieces = append(hash.half.Pieces, pso.Piece{Name: "hlms_listener_decl", Text: block})
	hash.half.State = gpu.PipelineState{
		Target: pass.Target, Stencil: pass.Stencil, Wireframe: pass.Wireframe, Textures: slices.Clone(pass.Textures),
		Compute: pass.Compute, Images: slices.Clone(pass.Images), Buffers: slices.Clone(pass.Buffers),
	}
	hash.internal, hash.uniforms = pass.Internal, slices.Clone(pass.Uniforms)
	return hash, nil
}

// describes reports whether a pass hash would come out the same again.
func (hash *Hash) describes(pass *Pass, s *slot) bool {
	half := &hash.half
	if hash.internal != pass.Internal || half.State.Target != pass.Target || half.State.Wireframe != pass.Wireframe ||
		half.State.Stencil != pass.Stencil ||
		!slices.Equal(half.State.Textures, pass.Textures) ||
		!slices.Equal(half.State.Images, pass.Images) || !slices.Equal(half.State.Buffers, pass.Buffers) ||
		!slices.EqualFunc(hash.uniforms, pass.Uniforms, func(a, b Uniform) bool { return a.Name == b.Name }) ||
		len(half.Properties) != s.properties.Len() || len(half.Pieces) != len(s.pieces)+1 {
		return false
	}
	for _, p := range half.Properties {
		if value, ok := s.properties.Lookup(p.Name); !ok || value != p.Value {
			return false
		}
	}
	for i, piece := range s.pieces {
		if half.Pieces[i] != pso.Piece(piece) {
			return false
		}
	}
	return true
}

// HashRenderable runs the listeners and returns a renderable's half of a request.
func (h *Hlms) HashRenderable(r Renderable) (*Hash, error) {
	d := r.Datablock
	kind := h.Type(d.Type)
	if kind == nil {
		return nil, fmt.Errorf("its Hlms type %q is %w", d.Type, pso.ErrUnavailable)
	}
	declarations, slots, err := declareMaterial(d)
	if err != nil {
		return nil, err
	}

	s := &h.slots[0]
	s.reset()
	for name, value := range d.Properties {
		s.properties.Set(name, value)
	}
	for name, text := range d.Pieces {
		s.setPiece(name, text)
	}
	s.setPiece("hlms_material_decl", declarations)
	s.flag("hlms_skeleton", r.Layout&gpu.WithSkin != 0)
	s.flag("hlms_vertex_extra", r.Layout&gpu.WithExtra != 0)
	s.flag("hlms_points", r.Topology == gpu.Points)
	s.flag("hlms_alphablend", d.Blendblock != Blendblock{})
	// A stand-in that sets the property shares its PSO with those that refract.
	refraction := d.Refracts || d.Properties["hlms_refraction"] != 0
	s.flag("hlms_refraction", refraction)
	s.flag("hlms_item_data", kind.ItemData > 0)
	if kind.PrepareRenderableHash != nil {
		if err := kind.call("PrepareRenderableHash", func() { kind.PrepareRenderableHash(h, r) }); err != nil {
			return nil, err
		}
	}
	for i := range h.options.Listeners {
		if l := &h.options.Listeners[i]; l.PrepareRenderableHash != nil && !r.Internal {
			if err := l.call("PrepareRenderableHash", func() { l.PrepareRenderableHash(h, r) }); err != nil {
				return nil, err
			}
		}
	}

	if r.Layout&gpu.WithSkin != 0 {
		slots = append(slots, jointSlot)
	}
	if kind.ItemData > 0 {
		slots = append(slots, gpu.TextureSlot{Name: ItemMap, Shape: jointSlot.Shape, Sampler: jointSlot.Sampler})
	}
	if refraction {
		slots = append(slots, refractionSlot)
	}
	hash := s.snapshot()
	hash.internal = r.Internal
	hash.half.Hlms = d.Type
	hash.half.State = gpu.PipelineState{
		Layout: r.Layout, Topology: r.Topology, Blend: d.Blendblock,
		Depth: d.Macroblock.Depth, Wireframe: d.Macroblock.Wireframe, Textures: slots,
	}
	return hash, nil
}

// Merge joins the halves. Where both set a property or a piece, the renderable wins.
func (h *Hlms) Merge(pass, renderable *Hash) (*pso.Request, error) {
	s := &h.slots[0]
	s.reset()
	s.load(&pass.half)
	s.load(&renderable.half)
	var listeners []string
	for i := range h.options.Listeners {
		if l := &h.options.Listeners[i]; l.hasWorkerHooks() && !pass.internal && !renderable.internal {
			listeners = append(listeners, l.Name)
		}
	}
	if h.needsHalves(h.Type(renderable.half.Hlms), listeners) {
		s.markHalves(pass.half.Properties, renderable.half.Properties)
	}
	r := &s.snapshot().half
	r.Hlms, r.Listeners, r.State = renderable.half.Hlms, listeners, renderable.half.State

	state := &r.State
	state.Target, state.Stencil = pass.half.State.Target, pass.half.State.Stencil
	state.Wireframe = state.Topology == gpu.Triangles && (state.Wireframe || pass.half.State.Wireframe)
	if state.Target.Depth == gpu.NoFormat {
		state.Depth = gpu.Depth{}
	} else if s.properties.Get(reversedDepth) != 0 {
		state.Depth.Compare = reverseTest(state.Depth.Compare)
	}
	if slots := &pass.half.State; slots.Compute {
		*state = gpu.PipelineState{Compute: true, Textures: state.Textures, Images: slots.Images, Buffers: slots.Buffers}
	}
	state.Textures = slices.Concat(pass.half.State.Textures, state.Textures)
	if len(state.Textures) > gpu.MaxTextures {
		return nil, fmt.Errorf("it needs %d textures with the pass's, and the limit is %d", len(state.Textures), gpu.MaxTextures)
	}
	for i, slot := range state.Textures {
		if slices.ContainsFunc(state.Textures[:i], func(other gpu.TextureSlot) bool { return other.Name == slot.Name }) {
			return nil, fmt.Errorf("two of its textures, with the pass's, are named %q", slot.Name)
		}
	}
	return r, nil
}

func (s *slot) flag(name string, set bool) {
	if set {
		s.properties.Set(name, 1)
	}
}

func (s *slot) load(r *pso.Request) {
	for _, p := range r.Properties {
		s.properties.Set(p.Name, p.Value)
	}
	for _, p := range r.Pieces {
		s.setPiece(p.Name, p.Text)
	}
}

func (s *slot) snapshot() *Hash {
	hash := new(Hash)
	hash.half.Properties = s.listProperties()
	for _, piece := range s.pieces {
		hash.half.Pieces = append(hash.half.Pieces, pso.Piece(piece))
	}
	return hash
}

func (s *slot) listProperties() []pso.Property {
	list := make([]pso.Property, 0, s.properties.Len())
	for name, value := range s.properties.All() {
		list = append(list, pso.Property{Name: name, Value: value})
	}
	return list
}
