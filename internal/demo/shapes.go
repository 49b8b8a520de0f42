package demo

import (
	"math"

	"github.com/go-gl/mathgl/mgl32"
	"github.com/go-gl/mathgl/mgl64"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/scene"
)

// Shapes stand on the origin, and are about one unit high and wide.

// A patch maps the unit square to a surface. From outside, u runs right and v down.
type patch func(u, v float64) mgl64.Vec3

// mesh samples the patch on a grid. Its textures repeat so many times each way.
func (p patch) mesh(name string, columns, rows int, repeats mgl32.Vec2) *scene.Mesh {
	mesh := &scene.Mesh{Name: name, Vertices: make([]gpu.Vertex, 0, (columns+1)*(rows+1))}
	for row := range rows + 1 {
		for column := range columns + 1 {
			u, v := float64(column)/float64(columns), float64(row)/float64(rows)
			vertex := p.vertex(u, v)
			vertex.UV = mgl32.Vec2{float32(u) * repeats[0], float32(v) * repeats[1]}
			mesh.Vertices = append(mesh.Vertices, vertex)
		}
	}
	triangle := func(a, b, c int) {
		at := func(i int) mgl32.Vec3 { return mesh.Vertices[i].Position }
		if at(b).Sub(at(a)).Cross(at(c).Sub(at(a))).Len() > 1e-9 { // half of a quad at a pole is a line
			mesh.Indices = append(mesh.Indices, uint32(a), uint32(b), uint32(c))
		}
	}
	for row := range rows {
		for column := range columns {
			top := row*(columns+1) + column
			bottom := top + columns + 1
			triangle(top, bottom, top+1)
			triangle(top+1, bottom, bottom+1)
		}
	}
	return mesh
}

func (p patch) vertex(u, v float64) gpu.Vertex {
	const step = 1e-4
	position := p(u, v)
	v = mgl64.Clamp(v, 2*step, 1-2*step) // a pole has no tangent
	right, down := p(u+step, v).Sub(p(u-step, v)), p(u, v+step).Sub(p(u, v-step))
	narrow := func(v mgl64.Vec3) mgl32.Vec3 { return mgl32.Vec3{float32(v[0]), float32(v[1]), float32(v[2])} }
	return gpu.Vertex{
		Position: narrow(position),
		Normal:   narrow(down.Cross(right).Normalize()),
		Tangent:  narrow(right.Normalize()).Vec4(1),
	}
}

// around returns a point on a circle about the Y axis. The seam is at the back.
func around(u, radius, height float64) mgl64.Vec3 {
	sin, cos := math.Sincos(2 * math.Pi * u)
	return mgl64.Vec3{-sin * radius, height, -cos * radius}
}

// globe is a ball whose radius depends on the direction.
func globe(radius func(direction mgl64.Vec3) float64) patch {
	return func(u, v float64) mgl64.Vec3 {
		sin, cos := math.Sincos(math.Pi * v)
		direction := around(u, sin, cos)
		return direction.Mul(radius(direction)).Add(mgl64.Vec3{0, radius(mgl64.Vec3{0, -1, 0}), 0})
	}
}

// Ball is a sphere, one unit wide, that stands on the origin.
func Ball(columns int) *scene.Mesh {
	return globe(func(mgl64.Vec3) float64 { return 0.5 }).mesh("ball", columns, columns/2, mgl32.Vec2{2, 1})
}

// pebble is a cube with very round edges.
func pebble(columns int) *scene.Mesh {
	return globe(func(d mgl64.Vec3) float64 {
		x, y, z := d[0]*d[0], d[1]*d[1], d[2]*d[2]
		return 0.42 / math.Sqrt(math.Sqrt(x*x+y*y+z*z))
	}).mesh("pebble", columns, columns/2, mgl32.Vec2{2, 1})
}

// ring is a torus that stands on its rim.
func ring(columns, rows int) *scene.Mesh {
	const major, minor = 0.35, 0.18
	return patch(func(u, v float64) mgl64.Vec3 {
		sin, cos := math.Sincos(2 * math.Pi * v)
		flat := around(u, major-minor*cos, minor*sin)
		return mgl64.Vec3{flat[0], major + minor - flat[2], flat[1]}
	}).mesh("ring", columns, rows, mgl32.Vec2{2, 1})
}

// lathe turns an outline of radii and heights, from the top down, about the Y
// axis. Long edges dominate the normals, so a short one looks like a rounded corner.
func lathe(name string, columns int, outline ...mgl64.Vec2) *scene.Mesh {
	last := len(outline) - 1
	return patch(func(u, v float64) mgl64.Vec3 {
		along := v * float64(last)
		i := min(int(along), last-1)
		point := outline[i].Add(outline[i+1].Sub(outline[i]).Mul(along - float64(i)))
		return around(u, point[0], point[1])
	}).mesh(name, columns, last, mgl32.Vec2{1, 1})
}

// drum is a cylinder with a rounded top edge and no bottom.
func drum(name string, columns int, radius, height, bevel float64) *scene.Mesh {
	return lathe(name, columns,
		mgl64.Vec2{0, height}, mgl64.Vec2{radius - bevel, height}, mgl64.Vec2{radius, height - bevel}, mgl64.Vec2{radius, 0})
}

// painted returns a copy of a mesh with vertex colours.
func painted(mesh *scene.Mesh, paint func(v gpu.Vertex) mgl32.Vec3) *scene.Mesh {
	copied := *mesh
	copied.Extras = make([]gpu.VertexExtra, len(mesh.Vertices))
	for i, vertex := range mesh.Vertices {
		copied.Extras[i].Color = paint(vertex).Vec4(1)
	}
	return &copied
}

// sunset is paint that runs from violet at the base to amber at the top.
func sunset(v gpu.Vertex) mgl32.Vec3 {
	violet, rose, amber := mgl32.Vec3{0.06, 0.03, 0.5}, mgl32.Vec3{0.8, 0.04, 0.15}, mgl32.Vec3{1, 0.55, 0.04}
	height := float64(v.Position[1])
	return mix(mix(violet, rose, smoothstep(0.15, 0.6, height)), amber, smoothstep(0.55, 1, height))
}

// rigid returns a model of one mesh.
func rigid(p scene.Primitive) *scene.Model {
	return &scene.Model{Name: p.Datablock.Name, Nodes: []scene.ModelNode{{Primitives: []scene.Primitive{p}}}}
}

// tentacle is a tapering column, for [skinned].
func tentacle(columns, rows int) *scene.Mesh {
	return patch(func(u, v float64) mgl64.Vec3 {
		sin, cos := math.Sincos(math.Pi * v)
		height := (1 + cos) / 2
		return around(u, math.Sqrt(math.Abs(sin))*(0.36-0.28*height), 1.25*height)
	}).mesh("tentacle", columns, rows, mgl32.Vec2{1, 2})
}

// skinned returns a model of an upright mesh on a chain of joints. It rests bent,
// and its animation sways.
func skinned(p scene.Primitive) *scene.Model {
	const joints, boneLength, bend = 5, 0.25, 0.26
	mesh := *p.Mesh
	mesh.Skin = make([]gpu.VertexSkin, len(mesh.Vertices))
	for i, vertex := range mesh.Vertices {
		along := mgl32.Clamp(vertex.Position[1]/boneLength-0.5, 0, joints-1)
		lower := min(uint16(along), joints-2)
		share := along - float32(lower)
		mesh.Skin[i] = gpu.VertexSkin{Joints: [4]uint16{lower, lower + 1}, Weights: mgl32.Vec4{1 - share, share}}
	}
	p.Mesh = &mesh

	model, skin := rigid(p), &scene.Skin{}
	model.Nodes[0].Skin = skin
	sway := scene.Animation{Name: "sway"}
	for joint := range joints {
		node, t := len(model.Nodes), scene.Transform{}
		if joint > 0 {
			pose := func(phase float64) mgl32.Quat {
				return mgl32.QuatRotate(float32(bend*math.Cos(phase-0.6*float64(joint-2))), mgl32.Vec3{0, 0, 1})
			}
			t = scene.At(0, boneLength, 0)
			t.Rotation = pose(0)
			sway.Channels = append(sway.Channels, cycle(node, scene.Rotation, func(phase float64) []float32 {
				q := pose(phase)
				return []float32{q.X(), q.Y(), q.Z(), q.W}
			}))
		}
		model.Nodes[node-1].Children = []int{node}
		model.Nodes = append(model.Nodes, scene.ModelNode{Transform: t})
		skin.Joints = append(skin.Joints, node)
		skin.InverseBind = append(skin.InverseBind, mgl32.Translate3D(0, -boneLength*float32(joint), 0))
	}
	model.Animations = []scene.Animation{sway}
	return model
}

// morphing returns a model of a [ball] whose animation turns it into a gourd and back.
func morphing(p scene.Primitive) *scene.Model {
	mesh := *p.Mesh
	gourd := globe(func(d mgl64.Vec3) float64 {
		return 0.5 + 0.075*(1-d[1]*d[1])*math.Cos(6*math.Atan2(d[0], d[2])+3*d[1])
	})
	var target scene.MorphTarget
	for _, from := range mesh.Vertices {
		to := gourd.vertex(float64(from.UV[0])/2, float64(from.UV[1]))
		target.Positions = append(target.Positions, to.Position.Sub(from.Position))
		target.Normals = append(target.Normals, to.Normal.Sub(from.Normal))
	}
	mesh.Targets = []scene.MorphTarget{target}
	p.Mesh = &mesh

	model := rigid(p)
	model.Nodes[0].Weights = []float32{1}
	model.Animations = []scene.Animation{{Name: "swell", Channels: []scene.Channel{
		cycle(0, scene.Weights, func(phase float64) []float32 { return []float32{float32(1+math.Cos(phase)) / 2} }),
	}}}
	return model
}

// cycle samples a function of a phase, from 0 to 2π, into a channel that loops.
func cycle(node int, path scene.Path, value func(phase float64) []float32) scene.Channel {
	const keys, seconds = 32, 4
	c := scene.Channel{Node: node, Path: path}
	for key := range keys + 1 {
		c.Times = append(c.Times, seconds*float32(key)/keys)
		c.Values = append(c.Values, value(2*math.Pi*float64(key)/keys)...)
	}
	return c
}
