package effects

import (
	"slices"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/hlms/unlit"
	"github.com/kiln-render/kiln/scene"
)

// Lines is a set of lines one pixel wide, in the space of a node. Their colours are linear.
type Lines struct {
	batch       batch
	next, shown []line
}

type line struct {
	from, to mgl32.Vec3
	color    mgl32.Vec4
}

// NewLines adds an empty set to a node. A nil datablock draws them unlit and opaque.
func NewLines(s *scene.Scene, n scene.Node, d *hlms.Datablock, o scene.ItemOptions) (*Lines, error) {
	if d == nil {
		d = unlit.Material{Name: "lines", Color: mgl32.Vec4{1, 1, 1, 1}}.Datablock()
	}
	b, err := newBatch(s, n, d, o, "lines", gpu.Lines)
	if err != nil {
		return nil, err
	}
	return &Lines{batch: b}, nil
}

// Item returns the item, to hide or remove it.
func (l *Lines) Item() scene.Item { return l.batch.item }

// Add adds a line for the next Show.
func (l *Lines) Add(from, to mgl32.Vec3, color mgl32.Vec4) {
	l.next = append(l.next, line{from, to, color})
}

// AddBox adds the edges of a box, unless it is empty.
func (l *Lines) AddBox(box scene.Box, color mgl32.Vec4) {
	if box.Empty() {
		return
	}
	ends := [2]mgl32.Vec3{box.Min, box.Max}
	corner := func(i int) mgl32.Vec3 { return mgl32.Vec3{ends[i&1][0], ends[i>>1&1][1], ends[i>>2][2]} }
	for i := range 8 {
		for _, axis := range [...]int{1, 2, 4} {
			if i&axis == 0 {
				l.Add(corner(i), corner(i|axis), color)
			}
		}
	}
}

// AddAxes adds the X, Y and Z axes of a transform, in red, green and blue.
func (l *Lines) AddAxes(m mgl32.Mat4, length float32) {
	origin := m.Col(3).Vec3()
	for axis := range 3 {
		l.Add(origin, origin.Add(m.Col(axis).Vec3().Mul(length)), mgl32.Ident3().Col(axis).Vec4(1))
	}
}

// Show replaces the set's lines with those added since the last Show. If they are
// the same, the scene stays idle.
func (l *Lines) Show() error {
	same := slices.Equal(l.next, l.shown)
	if l.next, l.shown = l.shown[:0], l.next; same {
		return nil
	}
	l.batch.clear()
	for i, line := range l.shown {
		l.batch.mesh.Indices = append(l.batch.mesh.Indices, uint32(2*i), uint32(2*i+1))
		l.batch.add(gpu.Vertex{Position: line.from}, line.color)
		l.batch.add(gpu.Vertex{Position: line.to}, line.color)
	}
	return l.batch.show()
}
