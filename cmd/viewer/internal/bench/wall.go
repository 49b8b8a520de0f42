package bench

import (
	"errors"
	"image"
	"math"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/hlms/unlit"
	"github.com/kiln-render/kiln/scene"
)

// grid divides a picture into square cells, in its middle.
type grid struct{ columns, rows int }

func newGrid(cells int) grid {
	rows := max(int(math.Round(math.Sqrt(float64(cells)*9/16))), 1)
	return grid{(cells + rows - 1) / rows, rows}
}

func (g grid) cells() int { return g.columns * g.rows }

// side is a cell's, in pixels.
func (g grid) side(picture image.Point) float64 {
	return min(float64(picture.X)/float64(g.columns), float64(picture.Y)/float64(g.rows))
}

// corner returns a cell's top left, in cells from the middle of the picture.
func (g grid) corner(cell int) (right, down float64) {
	return float64(cell%g.columns) - float64(g.columns)/2, float64(cell/g.columns) - float64(g.rows)/2
}

func (g grid) area(cell int, picture image.Point) image.Rectangle {
	pixel := func(cells float64, extent int) int {
		return int(math.Round(float64(extent)/2 + cells*g.side(picture)))
	}
	x, y := g.corner(cell)
	return image.Rect(pixel(x, picture.X), pixel(y, picture.Y), pixel(x+1, picture.X), pixel(y+1, picture.Y))
}

// wall is where an act is played. Each item has a cell of the picture to itself,
// so that its pixels can be told from the others'.
type wall struct {
	*kiln.Renderer
	grid
	// shown has what each cell holds.
	shown map[int]*scene.Instance
}

func newWall(r *kiln.Renderer, g grid) (*wall, error) {
	w := &wall{Renderer: r, grid: g, shown: map[int]*scene.Instance{}}
	w.resize(w.size())
	sun, err := r.Scene().AddNode(scene.Node{}, scene.At(0, 0, 0))
	return w, errors.Join(err,
		r.Scene().SetRotation(sun, mgl32.QuatBetweenVectors(mgl32.Vec3{0, 0, -1}, mgl32.Vec3{2, -4, -3})),
		r.Scene().SetLight(sun, &scene.Light{Color: mgl32.Vec3{1, 1, 1}, Intensity: 2.5}))
}

func (w *wall) size() image.Point { return image.Pt(w.Settings.Width, w.Settings.Height) }

func (w *wall) resize(to image.Point) {
	s := &w.Settings
	s.Width, s.Height, s.CameraWorld = to.X, to.Y, scene.Orbit{Phi: 90, Radius: 5}.World()
	s.Camera = scene.Camera{OrthoHeight: float32(float64(to.Y) / w.side(to) / 2), Near: 1, Far: 9}
}

// show puts a mesh that is one unit wide and stands on its origin in a cell, in
// place of what was there.
func (w *wall) show(cell int, mesh *scene.Mesh, d *hlms.Datablock) error {
	const filled = 0.9
	x, y := w.corner(cell)
	place := scene.At(float32(x+0.5), float32(-y-0.5-filled/2), 0)
	place.Scale = place.Scale.Mul(filled)
	return w.add(w.Scene(), cell, place, scene.Primitive{Mesh: mesh, Datablock: d})
}

var square = &scene.Mesh{
	Name: "square", Indices: []uint32{0, 1, 2, 2, 1, 3},
	Vertices: []gpu.Vertex{
		{}, {Position: mgl32.Vec3{1, 0, 0}, UV: mgl32.Vec2{1, 0}},
		{Position: mgl32.Vec3{0, 1, 0}, UV: mgl32.Vec2{0, 1}}, {Position: mgl32.Vec3{1, 1, 0}, UV: mgl32.Vec2{1, 1}},
	},
}

// stick is show for a picture in the overlay.
func (w *wall) stick(cell int, picture hlms.Map) error {
	area := w.area(cell, w.size())
	place := scene.At(float32(area.Min.X), float32(area.Min.Y), 0)
	place.Scale = mgl32.Vec3{float32(area.Dx()), float32(area.Dy()), 1}
	m := unlit.Material{Name: picture.Texture.Name, Color: mgl32.Vec4{1, 1, 1, 1}, ColorMap: picture, Alpha: hlms.Blend, DoubleSided: true}
	return w.add(w.Overlay(), cell, place, scene.Primitive{Mesh: square, Datablock: m.Datablock()})
}

func (w *wall) add(s *scene.Scene, cell int, place scene.Transform, p scene.Primitive) error {
	added, err := s.Add(&scene.Model{Nodes: []scene.ModelNode{{Transform: place, Primitives: []scene.Primitive{p}}}})
	if err == nil {
		err = w.clear(cell)
		w.shown[cell] = added
	}
	return err
}

func (w *wall) clear(cell int) error {
	old := w.shown[cell]
	if delete(w.shown, cell); old == nil {
		return nil
	}
	return old.Remove()
}

// dress changes the datablock of a cell's item.
func (w *wall) dress(cell int, d *hlms.Datablock) error {
	return w.Scene().SetDatablock(w.shown[cell].Items()[0], d)
}
