package gltf

import (
	"fmt"
	"math"
	"slices"
)

// supportedExtensions are listed in docs/gltf.md.
var supportedExtensions = []string{
	"EXT_mesh_gpu_instancing", "EXT_meshopt_compression", "EXT_texture_webp",
	"KHR_draco_mesh_compression", "KHR_lights_punctual", "KHR_mesh_quantization", "KHR_meshopt_compression",
	"KHR_materials_anisotropy", "KHR_materials_clearcoat", "KHR_materials_emissive_strength", "KHR_materials_ior",
	"KHR_materials_iridescence", "KHR_materials_pbrSpecularGlossiness", "KHR_materials_sheen", "KHR_materials_specular",
	"KHR_materials_transmission", "KHR_materials_unlit", "KHR_materials_variants", "KHR_materials_volume",
	"KHR_materials_diffuse_transmission", "KHR_materials_dispersion",
	"KHR_texture_basisu", "KHR_texture_transform",
	"KHR_animation_pointer", "KHR_node_visibility",
}

func (l *loader) checkExtensions() error {
	for i, name := range l.doc.ExtensionsRequired {
		if !slices.Contains(supportedExtensions, name) {
			return errorAt(item("extensionsRequired", i), "%w %q", ErrUnsupportedExtension, name)
		}
	}
	for i, name := range l.doc.ExtensionsUsed {
		if !slices.Contains(supportedExtensions, name) {
			l.warn(item("extensionsUsed", i), "%w %q is ignored", ErrUnsupportedExtension, name)
		}
	}
	return nil
}

// validator checks every index and size in a document, so that the rest of the
// loader can use them freely. It keeps the first fault.
type validator struct {
	*document
	// object is the path of what is being checked. Fields are relative to it.
	object string
	err    error
}

// maxOffset keeps sums of offsets and lengths far from overflow.
const maxOffset = 1 << 48

func validate(doc *document) error {
	v := &validator{document: doc}
	v.optional("scene", v.Scene, "scenes", max(len(v.Scenes), 1))
	each(v, "scenes", v.Scenes, func(s *sceneJSON) { v.indices(".nodes", s.Nodes, "nodes", len(v.Nodes)) })
	each(v, "nodes", v.Nodes, v.node)
	each(v, "meshes", v.Meshes, func(m *meshJSON) { each(v, ".primitives", m.Primitives, v.primitive) })
	each(v, "skins", v.Skins, func(s *skinJSON) {
		v.indices(".joints", s.Joints, "nodes", len(v.Nodes))
		v.optional(".inverseBindMatrices", s.InverseBindMatrices, "accessors", len(v.Accessors))
	})
	each(v, "animations", v.Animations, v.animation)
	each(v, "materials", v.Materials, func(m *materialJSON) {
		for _, used := range m.maps() {
			v.required("."+used.path+".index", used.Index, "textures", len(v.Textures))
			v.whole("."+used.path+".texCoord", used.texCoord(), math.MaxUint16)
		}
	})
	each(v, "textures", v.Textures, func(t *textureJSON) {
		v.optional(".sampler", t.Sampler, "samplers", len(v.Samplers))
		v.optional(".source", t.Source, "images", len(v.Images))
		v.optional(".extensions.EXT_texture_webp.source", t.Extensions.WebP.Source, "images", len(v.Images))
		v.optional(".extensions.KHR_texture_basisu.source", t.Extensions.Basis.Source, "images", len(v.Images))
	})
	each(v, "images", v.Images, func(i *imageJSON) { v.optional(".bufferView", i.BufferView, "bufferViews", len(v.BufferViews)) })
	each(v, "accessors", v.Accessors, v.accessor)
	each(v, "bufferViews", v.BufferViews, v.view)
	each(v, "buffers", v.Buffers, func(b *bufferJSON) { v.whole(".byteLength", b.ByteLength, maxOffset) })
	return v.err
}

func each[T any](v *validator, field string, list []T, check func(*T)) {
	parent := v.object
	for i := 0; i < len(list) && v.err == nil; i++ {
		v.object = item(parent+field, i)
		check(&list[i])
	}
	v.object = parent
}

func (v *validator) node(n *nodeJSON) {
	v.indices(".children", n.Children, "nodes", len(v.Nodes))
	v.optional(".mesh", n.Mesh, "meshes", len(v.Meshes))
	v.optional(".skin", n.Skin, "skins", len(v.Skins))
	v.optional(".camera", n.Camera, "cameras", len(v.Cameras))
	v.optional(".extensions.KHR_lights_punctual.light", n.Extensions.Punctual.Light, "lights", len(v.Extensions.Punctual.Lights))
	v.attributes(".extensions.EXT_mesh_gpu_instancing.attributes", n.Extensions.Instancing.Attributes)
	v.length(".matrix", n.Matrix, 16)
	v.length(".translation", n.Translation, 3)
	v.length(".rotation", n.Rotation, 4)
	v.length(".scale", n.Scale, 3)
}

func (v *validator) primitive(p *primitiveJSON) {
	v.attributes(".attributes", p.Attributes)
	v.optional(".indices", p.Indices, "accessors", len(v.Accessors))
	v.optional(".material", p.Material, "materials", len(v.Materials))
	if p.Mode != nil && !p.Mode.below(modeCount) {
		v.fail(".mode", "unknown mode %v", *p.Mode)
	}
	each(v, ".targets", p.Targets, func(t *attributes) { v.attributes("", *t) })
	if d := p.Extensions.Draco; d != nil {
		v.required(dracoField+".bufferView", d.BufferView, "bufferViews", len(v.BufferViews))
		for _, id := range d.Attributes {
			v.whole(dracoField+".attributes", id, math.MaxUint32)
		}
	}
	each(v, ".extensions.KHR_materials_variants.mappings", p.Extensions.Variants.Mappings, func(m *mappingJSON) {
		v.required(".material", m.Material, "materials", len(v.Materials))
		v.indices(".variants", m.Variants, "variants", len(v.Extensions.Variants.Variants))
	})
}

func (v *validator) animation(a *animationJSON) {
	each(v, ".channels", a.Channels, func(c *channelJSON) {
		v.required(".sampler", c.Sampler, "samplers", len(a.Samplers))
		v.optional(".target.node", c.Target.Node, "nodes", len(v.Nodes))
	})
	each(v, ".samplers", a.Samplers, func(s *keyframesJSON) {
		v.required(".input", s.Input, "accessors", len(v.Accessors))
		v.required(".output", s.Output, "accessors", len(v.Accessors))
	})
}

func (v *validator) accessor(a *accessorJSON) {
	v.optional(".bufferView", a.BufferView, "bufferViews", len(v.BufferViews))
	v.whole(".byteOffset", a.ByteOffset, maxOffset)
	v.whole(".count", a.Count, maxElements)
	if s := a.Sparse; s != nil {
		v.whole(".sparse.count", s.Count, maxElements)
		v.required(".sparse.indices.bufferView", s.Indices.BufferView, "bufferViews", len(v.BufferViews))
		v.whole(".sparse.indices.byteOffset", s.Indices.ByteOffset, maxOffset)
		v.required(".sparse.values.bufferView", s.Values.BufferView, "bufferViews", len(v.BufferViews))
		v.whole(".sparse.values.byteOffset", s.Values.ByteOffset, maxOffset)
	}
}

func (v *validator) view(view *viewJSON) {
	v.required(".buffer", view.Buffer, "buffers", len(v.Buffers))
	v.whole(".byteOffset", view.ByteOffset, maxOffset)
	v.whole(".byteLength", view.ByteLength, maxOffset)
	v.whole(".byteStride", view.ByteStride, math.MaxUint16)
	if m, field := view.meshopt(); m != nil {
		v.required(field+".buffer", m.Buffer, "buffers", len(v.Buffers))
		v.whole(field+".byteOffset", m.ByteOffset, maxOffset)
		v.whole(field+".byteLength", m.ByteLength, maxOffset)
		v.whole(field+".byteStride", m.ByteStride, math.MaxUint16)
		v.whole(field+".count", m.Count, maxElements)
	}
}

func (v *validator) fail(field, format string, args ...any) {
	if v.err == nil {
		v.err = &Error{Path: v.object + field, Err: fmt.Errorf(format, args...)}
	}
}

func (n integer) natural() bool { return n >= 0 && float64(n) == math.Trunc(float64(n)) }

func (n integer) below(count int) bool { return n.natural() && n < integer(count) }

func (v *validator) whole(field string, n, limit integer) {
	if !n.natural() {
		v.fail(field, "%v is not a whole number of 0 or more", n)
	} else if n > limit {
		v.fail(field, "%w: %.0f is more than %.0f", ErrLimit, n, limit)
	}
}

func (v *validator) optional(field string, n *integer, list string, count int) {
	if n != nil && !n.below(count) {
		v.fail(field, "%v is not an index in %s, of which there are %d", *n, list, count)
	}
}

func (v *validator) required(field string, n *integer, list string, count int) {
	if n == nil {
		v.fail(field, "missing")
	}
	v.optional(field, n, list, count)
}

func (v *validator) indices(field string, all []integer, list string, count int) {
	if i := slices.IndexFunc(all, func(n integer) bool { return !n.below(count) }); i >= 0 {
		v.optional(item(field, i), &all[i], list, count)
	}
}

func (v *validator) attributes(field string, all attributes) {
	var bad []string
	for name, n := range all {
		if !n.below(len(v.Accessors)) {
			bad = append(bad, name)
		}
	}
	if len(bad) > 0 {
		name := slices.Min(bad) // the same one in every run
		v.optional(member(field, name), new(all[name]), "accessors", len(v.Accessors))
	}
}

func (v *validator) length(field string, numbers vector, want int) {
	if len(numbers) != 0 && len(numbers) != want {
		v.fail(field, "has %d numbers, not %d", len(numbers), want)
	}
}
