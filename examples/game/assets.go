package main

import (
	"math"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/hlms/pbs"
	"github.com/kiln-render/kiln/hlms/unlit"
	"github.com/kiln-render/kiln/scene"
)

type vec = mgl32.Vec3

var ball, block = superellipsoid(1), superellipsoid(0.12)

// superellipsoid is 1 across. It is a ball at a roundness of 1, and a cube near 0.
func superellipsoid(roundness float64) *scene.Mesh {
	const around, up = 16, 8
	point := func(column, row uint32, power float64) vec {
		bend := func(x float64) float32 {
			return float32(math.Copysign(math.Pow(math.Round(1e6*math.Abs(x))/1e6, power), x))
		}
		x, z := math.Sincos(2 * math.Pi * float64(column) / around)
		ring, y := math.Sincos(math.Pi * float64(row) / up)
		return vec{bend(ring) * bend(x), bend(y), bend(ring) * bend(z)}
	}
	m := new(scene.Mesh)
	for i := range uint32(around * (up + 1)) {
		column, row, next := i%around, i/around, i-i%around+(i+1)%around
		m.Vertices = append(m.Vertices, gpu.Vertex{Position: point(column, row, roundness).Mul(0.5), Normal: point(column, row, 2-roundness).Normalize()})
		if row < up {
			m.Indices = append(m.Indices, i, i+around, next, next, i+around, next+around)
		}
	}
	return m
}

func paint(r, g, b float32) *hlms.Datablock {
	m := pbs.Default()
	m.BaseColor, m.Metallic, m.Roughness = mgl32.Vec4{r, g, b, 1}, 0, 0.6
	return m.Datablock()
}

// part is a node that draws a mesh at a place and a size. With more places, it is instanced.
func part(mesh *scene.Mesh, d *hlms.Datablock, size vec, places ...vec) (n scene.ModelNode) {
	for _, place := range places {
		n.Instances = append(n.Instances, scene.Transform{Translation: place, Scale: size})
	}
	n.Primitives = []scene.Primitive{{Mesh: mesh, Datablock: d}}
	return n
}

// paving is a square of slabs around a point of the Z axis.
func paving(d *hlms.Datablock, z float32) scene.ModelNode {
	var places []vec
	for i := range 25 {
		places = append(places, vec{float32(i%5-2) * 2, -0.2, z + float32(i/5-2)*2})
	}
	return part(block, d, vec{1.97, 0.4, 1.97}, places...)
}

// courtyard has a mirror in its far wall, whose picture the workspace draws.
func courtyard(reflection *hlms.Texture) *scene.Model {
	glass := unlit.Material{Name: "mirror", Color: mgl32.Vec4{0.02, 0.03, 0.05, 1}, SceneLinear: true}.Datablock()
	glass.Textures = append(glass.Textures, hlms.TextureBinding{Name: "reflection", Texture: reflection})
	glass.SetPiece("custom_ps_posMaterialLoad", `vec4 clip = pass.viewProjection * vec4( vPosition, 1.0 );
		pixel.baseColor.rgb += 0.9 * texture( reflection, 0.5 - 0.5 * clip.xy / clip.w ).rgb / pass.preExposure;`)
	stone := paint(0.42, 0.38, 0.34)
	return &scene.Model{Nodes: []scene.ModelNode{
		paving(paint(0.3, 0.3, 0.33), 0),
		part(block, stone, vec{0.6, 2.2, 0.6}, vec{0.4, 1.1, -4.5}, vec{3.6, 1.1, -4.5}, vec{-4.4, 1.1, 0}, vec{4.4, 1.1, 0}),
		part(block, paint(0.5, 0.3, 0.08), vec{4.3, 3, 0.3}, vec{-2.5, 1.5, mirrorZ - 0.25}),
		part(block, glass, vec{3.9, 2.6, 0.1}, vec{-2.5, 1.5, mirrorZ - 0.1}),
	}}
}

// garden is the second area. Its leaves have a kind of material that is new.
func garden() *scene.Model {
	leaves := pbs.Default()
	leaves.BaseColor, leaves.Metallic, leaves.Sheen = mgl32.Vec4{0.06, 0.4, 0.12, 1}, 0, &pbs.Sheen{Color: vec{0.3, 0.6, 0.2}, Roughness: 0.5}
	return &scene.Model{Nodes: []scene.ModelNode{
		paving(paint(0.1, 0.26, 0.08), -10),
		part(block, paint(0.2, 0.1, 0.05), vec{0.3, 1.6, 0.3}, vec{4, 0.8, -8}, vec{-1, 0.8, -10}, vec{2, 0.8, -13}),
		part(ball, leaves.Datablock(), vec{1.9, 1.7, 1.9}, vec{4, 2.2, -8}, vec{-1, 2.2, -10}, vec{2, 2.2, -13}),
	}}
}

// dissolving is eaten away, and its shadow with it, as material.burnt.x goes from 0 to 1.
func dissolving() *hlms.Datablock {
	d := paint(0.1, 0.45, 0.8)
	d.SetUniform("burnt", mgl32.Vec4{})
	d.SetPiece("custom_ps_posMaterialLoad", `vec3 waves = sin( 11.0 * vPosition + 2.0 * sin( 7.0 * vPosition.yzx ) );
		float left = 0.6 + dot( waves, vec3( 0.16 ) ) - 1.1 * material.burnt.x;
		if( left < 0.0 ) discard;
		pixel.emissive = left < 0.1 ? vec3( 6.0, 1.5, 0.2 ) : vec3( 0.0 );`)
	return d
}

// The hero's animations.
const idle, walk = 0, 1

// hero faces +Z. Nodes 1 to 4 are its limbs, which swing about X.
func hero() *scene.Model {
	coat, skin, boots := paint(0.6, 0.06, 0.04), paint(0.8, 0.5, 0.35), paint(0.08, 0.06, 0.1)
	m := &scene.Model{Nodes: []scene.ModelNode{
		part(block, coat, vec{0.5, 0.65, 0.3}, vec{0, 1.05, 0}),
		part(block, boots, vec{0.2, 0.78, 0.22}, vec{0, -0.38, 0}), part(block, boots, vec{0.2, 0.78, 0.22}, vec{0, -0.38, 0}),
		part(block, coat, vec{0.15, 0.6, 0.17}, vec{0, -0.25, 0}), part(block, coat, vec{0.15, 0.6, 0.17}, vec{0, -0.25, 0}),
		part(ball, skin, vec{0.4, 0.42, 0.4}, vec{0, 1.6, 0}),
		{Name: "hand", Transform: scene.At(0, -0.55, 0)},
	}, Animations: []scene.Animation{idle: {Name: "idle"}, walk: {Name: "walk"}}}
	m.Nodes[0].Children, m.Nodes[4].Children = []int{1, 2, 3, 4, 5}, []int{6}
	limbs := []struct{ x, y, rest, swing float32 }{{0.13, 0.77, 0, 0.6}, {-0.13, 0.77, 0, -0.6}, {0.34, 1.3, 0, -0.7}, {-0.34, 1.3, -1.5, 0.1}}
	for i, limb := range limbs {
		m.Nodes[1+i].Transform = scene.At(limb.x, limb.y, 0)
		for clip, gait := range [...]struct{ reach, period float32 }{idle: {0.06, 3}, walk: {1, 0.7}} {
			c := scene.Channel{Node: 1 + i, Path: scene.Rotation, Times: []float32{0, gait.period / 2, gait.period}}
			for _, side := range []float32{1, -1, 1} {
				q := mgl32.QuatRotate(limb.rest+side*limb.swing*gait.reach, vec{1, 0, 0})
				c.Values = append(c.Values, q.X(), q.Y(), q.Z(), q.W)
			}
			m.Animations[clip].Channels = append(m.Animations[clip].Channels, c)
		}
	}
	return m
}
