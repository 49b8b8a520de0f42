package picturetest

import (
	"fmt"
	"image/color"
	"math"
	"slices"
	"testing"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/hlms/unlit"
	"github.com/kiln-render/kiln/scene"
)

// expectNormal reads the view kiln.DebugNormals.
func (p picture) expectNormal(what string, x, y float64, want vec) {
	p.t.Helper()
	c := p.at(x, y)
	got := vec{float64(c.R), float64(c.G), float64(c.B)}.Mul(2.0 / 255).Sub(grey(1))
	if got.Sub(want.Normalize()).Len() > 0.02 {
		p.t.Errorf("%s: the normal is %.2f, want %.2f", what, got, want.Normalize())
	}
}

func TestNormalsUnderTransforms(t *testing.T) {
	r, m := newRig(t), matte(1)
	r.Settings.DebugView = kiln.DebugNormals
	m.NormalMap, m.NormalScale = solid(false, 204, 166, 230, 255), 0.5
	bent := vec{0.6 * 0.5, 0.302 * 0.5, 0.804}
	for _, scale := range []vec{{1, 1, 1}, {-1, 1, 1}, {1, -1, 1}, {-1, -1, 1}} {
		r.clear()
		r.add(square(), m.Datablock(), scene.Transform{Scale: single(scale)})
		r.draw().expectNormal(fmt.Sprint("scaled by ", scale), 0, 0, mul(bent, scale))
	}

	flipped := square()
	for i := range flipped.Vertices {
		flipped.Vertices[i].Tangent[3] = -1
	}
	r.clear()
	r.add(flipped, m.Datablock(), scene.Transform{})
	r.draw().expectNormal("a negative tangent sign", 0, 0, mul(bent, vec{1, -1, 1}))

	r.show(m.Datablock())
	r.lookFrom(180)
	r.draw().expectAlpha("a single-sided back", 0, 0, 0)
	m.DoubleSided = true
	r.show(m.Datablock())
	r.draw().expectNormal("a double-sided back", 0, 0, bent.Mul(-1))

	m.NormalScale = 0
	r.lookFrom(0)
	r.clear()
	r.add(sphere(), m.Datablock(), scene.Transform{Scale: mgl32.Vec3{1, 1, 0.25}})
	x := centre(0.7)
	r.draw().expectNormal("a flattened ball", x, 0, vec{x, 0, 4 * math.Sqrt(1-x*x)})
}

func TestDegenerateInputStaysFinite(t *testing.T) {
	r, m := newRig(t), material(orange, 0, 0)
	m.NormalMap = solid(false, 128, 128, 255, 255)
	lit := core(orange, 0, 0.01).brdf(tilted(30), tilted(0)).Mul(tilted(30)[2])
	for name, c := range map[string]struct {
		spoil func(*gpu.Vertex)
		scale mgl32.Vec3
		want  vec
	}{
		"no tangents":               {func(v *gpu.Vertex) { v.Tangent = mgl32.Vec4{} }, mgl32.Vec3{1, 1, 1}, lit},
		"tangents along the normal": {func(v *gpu.Vertex) { v.Tangent = v.Normal.Vec4(1) }, mgl32.Vec3{1, 1, 1}, lit},
		"no depth":                  {func(*gpu.Vertex) {}, mgl32.Vec3{1, 1, 0}, lit},
		"a tiny scale":              {func(v *gpu.Vertex) { v.Position = v.Position.Mul(1e6) }, mgl32.Vec3{1e-6, 1e-6, 1e-6}, lit},
		"no normals":                {func(v *gpu.Vertex) { v.Normal = mgl32.Vec3{} }, mgl32.Vec3{1, 1, 1}, orange},
	} {
		mesh := square()
		for i := range mesh.Vertices {
			c.spoil(&mesh.Vertices[i])
		}
		r.clear()
		r.add(mesh, m.Datablock(), scene.Transform{Scale: c.scale})
		r.light(scene.Light{Intensity: 1}, tilted(30))
		r.light(scene.Light{Intensity: 1}, vec{0, 0, -1}) // opposite the view, so there is no half vector
		r.draw().expect(name, 0, 0, c.want, 1)
	}
}

func (r *rig) addModel(nodes ...scene.ModelNode) {
	r.t.Helper()
	roots := make([]int, len(nodes))
	for i := range roots {
		roots[i] = i
	}
	_, err := r.Scene().Add(&scene.Model{Nodes: nodes, Scenes: []scene.ModelScene{{Roots: roots}}})
	r.check(err)
}

func TestSkin(t *testing.T) {
	r, mesh := newRig(t), square()
	r.Settings.DebugView = kiln.DebugNormals
	// Joint 341 lies across two rows of the joint texture.
	skin := &scene.Skin{Joints: slices.Repeat([]int{1}, 342), InverseBind: slices.Repeat([]mgl32.Mat4{mgl32.Scale3D(0.5, 0.25, 0.5)}, 342)}
	skin.Joints[341] = 2
	mesh.Skin = slices.Repeat([]gpu.VertexSkin{{Joints: [4]uint16{0, 0, 0, 341}, Weights: mgl32.Vec4{0.25, 0, 0, 0.75}}}, 4)
	low, high := scene.At(0, 0, 0), scene.At(0, 0.8, 0)
	low.Rotation = mgl32.QuatRotate(math.Pi/3, mgl32.Vec3{0, 1, 0})
	high.Rotation = low.Rotation
	r.addModel(
		// glTF ignores the transform of a skinned mesh's own node.
		scene.ModelNode{Transform: scene.At(9, 0, 0), Skin: skin, Primitives: []scene.Primitive{{Mesh: mesh, Datablock: matte(1).Datablock()}}},
		scene.ModelNode{Transform: low}, scene.ModelNode{Transform: high},
	)
	p := r.draw()
	p.expectNormal("inside", 0.2, 0.8, tilted(60))
	p.expectNormal("inside", -0.2, 0.4, tilted(60))
	for _, at := range [][2]float64{{0.3, 0.6}, {0, 0.9}, {0, 0.3}} {
		p.expectAlpha("outside", at[0], at[1], 0)
	}
}

func TestFlatNormals(t *testing.T) {
	r, mesh, m := newRig(t), square(), matte(1)
	r.Settings.DebugView, m.FlatNormals, m.DoubleSided = kiln.DebugNormals, true, true
	for i := range mesh.Vertices {
		mesh.Vertices[i].Position[2] = -mesh.Vertices[i].Position[0]
	}
	r.add(mesh, m.Datablock(), scene.Transform{})
	for _, r.Settings.Specialize = range []kiln.Specialize{kiln.SpecializeAlways, kiln.SpecializeNever} {
		for _, from := range []float64{0, 180} {
			r.lookFrom(from)
			r.draw().expectNormal("a sheared square", 0, 0, tilted(45+from))
		}
	}
}

func TestMorph(t *testing.T) {
	r, mesh := newRig(t), square()
	r.Settings.DebugView = kiln.DebugNormals
	mesh.Targets = []scene.MorphTarget{
		{Positions: slices.Repeat([]mgl32.Vec3{{2, 0, 0}}, 4)},
		{Normals: slices.Repeat([]mgl32.Vec3{{0, 1, 0}}, 4)},
	}
	r.addModel(scene.ModelNode{Weights: []float32{0.25, 0.5}, Primitives: []scene.Primitive{{Mesh: mesh, Datablock: matte(1).Datablock()}}})
	p := r.draw()
	p.expectAlpha("outside", -0.55, 0, 0)
	p.expectNormal("inside", -0.45, 0, vec{0, 0.5, 1})
}

// ruler is a 4x4 map whose texels tell their place.
func ruler(sampler hlms.Samplerblock) hlms.Map {
	m := paint(4, 4, true, func(x, y int) color.NRGBA { return color.NRGBA{uint8(60 * x), uint8(60 * y), 128, 255} })
	m.Samplerblock = sampler
	m.Samplerblock.Mag = gpu.Nearest
	return m
}

func texel(x, y uint8) vec { return vec{fromSRGB(60 * x), fromSRGB(60 * y), fromSRGB(128)} }

func TestTextureCoordinates(t *testing.T) {
	r := newRig(t)
	for name, c := range map[string]struct {
		sampler   hlms.Samplerblock
		transform hlms.UVTransform
		want      vec // at UV 0.1, 0.35
	}{
		"identity": {transform: hlms.UVTransform{Scale: mgl32.Vec2{1, 1}}, want: texel(0, 1)},
		"repeat":   {transform: hlms.UVTransform{Scale: mgl32.Vec2{1, 1}, Offset: mgl32.Vec2{1.25, -1}}, want: texel(1, 1)},
		"clamp and mirror": {
			hlms.Samplerblock{WrapU: gpu.Clamp, WrapV: gpu.Mirror},
			hlms.UVTransform{Scale: mgl32.Vec2{1, 1}, Offset: mgl32.Vec2{1.25, -1}}, texel(3, 2),
		},
		// Scaling gives 0.3, 0.35. A quarter turn, anticlockwise with v down, gives 0.35, -0.3.
		"scale, rotate, offset": {transform: hlms.UVTransform{Scale: mgl32.Vec2{3, 1}, Rotation: math.Pi / 2, Offset: mgl32.Vec2{0.5, 0.9}}, want: texel(3, 2)},
	} {
		m := unlit.Material{Color: mgl32.Vec4{1, 1, 1, 1}, ColorMap: ruler(c.sampler)}
		m.ColorMap.Transform = &c.transform
		r.show(m.Datablock())
		r.draw().expect(name, -0.8, 0.3, c.want, 1)
	}
}

func TestVertexColorsAndUVSets(t *testing.T) {
	r, mesh := newRig(t), square()
	mesh.Extras = slices.Repeat([]gpu.VertexExtra{{Color: mgl32.Vec4{0.5, 1, 0.25, 1}, UV: [3]mgl32.Vec2{{0.3, 0.9}, {0.6, 0.6}, {0.9, 0.3}}}}, 4)
	for set, want := range []vec{texel(0, 1), texel(1, 3), texel(2, 2), texel(3, 1)} {
		m := unlit.Material{Color: mgl32.Vec4{1, 1, 1, 1}, ColorMap: ruler(hlms.Samplerblock{})}
		m.ColorMap.UVSet = set
		r.clear()
		r.add(mesh, m.Datablock(), scene.Transform{})
		r.draw().expect(fmt.Sprint("UV set ", set), -0.8, 0.3, mul(want, vec{0.5, 1, 0.25}), 1)
	}
}

func TestMipmapsAverageLightNotLevels(t *testing.T) {
	r := newRig(t)
	stripes := paint(512, 512, true, func(x, _ int) color.NRGBA { return color.NRGBA{R: uint8(x % 2 * 255), A: 255} })
	r.show(unlit.Material{Color: mgl32.Vec4{1, 1, 1, 1}, ColorMap: stripes}.Datablock())
	r.draw().expect("fine stripes", 0.3, 0, vec{0.5}, 1)
}

func TestCustomPieces(t *testing.T) {
	r, d := newRig(t), matte(1).Datablock()
	d.SetUniform("shift", mgl32.Vec4{0.5})
	d.SetProperty("custom_vs_uniforms", 1)
	d.SetPiece("custom_VStoPS", "layout(location = 8) VARYING float vShift;")
	d.SetPiece("custom_vs_preTransform", "worldPosition.x += vShift = material.shift.x;")
	d.SetPiece("custom_ps_posMaterialLoad", "pixel.emissive.g = vShift;")
	r.show(d)
	p := r.draw()
	p.expectAlpha("outside", -0.55, 0, 0)
	p.expect("inside", -0.45, 0, vec{0, 0.5, 0}, 1)
}

func TestMorphedColorsAndUVs(t *testing.T) {
	r, mesh := newRig(t), square()
	mesh.Extras = slices.Repeat([]gpu.VertexExtra{{Color: mgl32.Vec4{1, 1, 1, 1}}}, 4)
	mesh.Targets = []scene.MorphTarget{{
		Colors: slices.Repeat([]mgl32.Vec4{{-1, 0, -1.5}}, 4), UVs: [4][]mgl32.Vec2{1: slices.Repeat([]mgl32.Vec2{{0.6, 1.8}}, 4)},
	}}
	m := unlit.Material{Color: mgl32.Vec4{1, 1, 1, 1}, ColorMap: ruler(hlms.Samplerblock{})}
	m.ColorMap.UVSet = 1
	r.addModel(scene.ModelNode{Weights: []float32{0.5}, Primitives: []scene.Primitive{{Mesh: mesh, Datablock: m.Datablock()}}})
	r.draw().expect("halfway", 0, 0, mul(texel(1, 3), vec{0.5, 1, 0.25}), 1)
}

// A blend of joints moves a vertex as its parts would.
func TestMoreThanFourJoints(t *testing.T) {
	r, mesh := newRig(t), square()
	mesh.Blends = [][]scene.JointWeight{{{Joint: 0, Weight: 0.75}, {Joint: 1, Weight: 0.25}}}
	mesh.Skin = slices.Repeat([]gpu.VertexSkin{{Joints: [4]uint16{0, 1}, Weights: mgl32.Vec4{0.5, 0.5}}}, 4)
	r.addModel(
		scene.ModelNode{Skin: &scene.Skin{Joints: []int{0, 1}}, Primitives: []scene.Primitive{{Mesh: mesh, Datablock: matte(1).Datablock()}}},
		scene.ModelNode{Transform: scene.At(4, 0, 0)},
	)
	p := r.draw()
	p.expectAlpha("outside", -0.55, 0, 0)
	p.expectAlpha("inside", -0.45, 0, 255)
}
