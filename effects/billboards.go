package effects

import (
	"cmp"
	"image"
	"image/color"
	"math"
	"slices"
	"sync"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/hlms/unlit"
	"github.com/kiln-render/kiln/scene"
)

// Billboard is a rectangle that faces the camera.
type Billboard struct {
	// Position is its centre. A Height of 0 means its Width.
	Position      mgl32.Vec3
	Width, Height float32
	// Angle turns it anticlockwise, in radians.
	Angle float32
	// Color is linear, with straight alpha, and multiplies the material's. Zero shows nothing.
	Color mgl32.Vec4
	// Cell is the part of the material's maps that it shows: the UVs of its top left
	// and bottom right. Zero means the whole.
	Cell [2]mgl32.Vec2
}

// Billboards is a set of them, in the space of a node.
type Billboards struct {
	batch batch
	node  scene.Node
	order []placed
}

type placed struct {
	index    int
	nearness float32
}

// NewBillboards adds an empty set to a node. A nil datablock draws soft, unlit dots.
func NewBillboards(s *scene.Scene, n scene.Node, d *hlms.Datablock, o scene.ItemOptions) (*Billboards, error) {
	if d == nil {
		dot := hlms.Map{Texture: softDot(), Samplerblock: hlms.Samplerblock{WrapU: gpu.Clamp, WrapV: gpu.Clamp}}
		d = unlit.Material{Name: "soft dot", Color: mgl32.Vec4{1, 1, 1, 1}, ColorMap: dot, Alpha: hlms.Blend, DoubleSided: true}.Datablock()
	}
	b, err := newBatch(s, n, d, o, "billboards", gpu.Triangles)
	if err != nil {
		return nil, err
	}
	return &Billboards{batch: b, node: n}, nil
}

var softDot = sync.OnceValue(func() *hlms.Texture {
	const radius = 32
	img := image.NewNRGBA(image.Rect(0, 0, 2*radius, 2*radius))
	for y := range 2 * radius {
		for x := range 2 * radius {
			inside := max(1-math.Hypot(float64(x-radius)+0.5, float64(y-radius)+0.5)/radius, 0)
			img.SetNRGBA(x, y, color.NRGBA{255, 255, 255, uint8(255 * inside * inside * (3 - 2*inside))})
		}
	}
	return hlms.NewTexture("soft dot", img, true)
})

// Item returns the item, to hide or remove it.
func (b *Billboards) Item() scene.Item { return b.batch.item }

// Show replaces the set's billboards. They face a camera that is turned as
// kiln.Settings.CameraWorld says, and are drawn from back to front for it.
func (b *Billboards) Show(list []Billboard, cameraWorld mgl32.Mat4) error {
	world, err := b.batch.scene.WorldMatrix(b.node)
	if err != nil {
		return err
	}
	axes := world.Mat3().Inv().Mul3(cameraWorld.Mat3())
	right, up, back := unit(axes.Col(0), 0), unit(axes.Col(1), 1), unit(axes.Col(2), 2)

	b.order = b.order[:0]
	for i := range list {
		b.order = append(b.order, placed{i, list[i].Position.Dot(back)})
	}
	slices.SortFunc(b.order, func(a, b placed) int { return cmp.Or(cmp.Compare(a.nearness, b.nearness), a.index-b.index) })
	b.batch.clear()
	for _, p := range b.order {
		b.add(&list[p.index], right, up, back)
	}
	return b.batch.show()
}

// unit falls back on an axis, as for a zero camera or a node that is scaled to nothing.
func unit(v mgl32.Vec3, axis int) mgl32.Vec3 {
	if length := v.Len(); length > 0 {
		return v.Mul(1 / length)
	}
	return mgl32.Ident3().Col(axis)
}

func (b *Billboards) add(board *Billboard, right, up, back mgl32.Vec3) {
	if board.Angle != 0 {
		sin, cos := math.Sincos(float64(board.Angle))
		right, up = right.Mul(float32(cos)).Add(up.Mul(float32(sin))), up.Mul(float32(cos)).Sub(right.Mul(float32(sin)))
	}
	m, cell := b.batch.mesh, cmp.Or(board.Cell, [2]mgl32.Vec2{{0, 0}, {1, 1}})
	first := uint32(len(m.Vertices))
	m.Indices = append(m.Indices, first, first+2, first+1, first+1, first+2, first+3)
	for corner := range 4 {
		x, y := corner%2, corner/2
		offset := right.Mul((float32(x) - 0.5) * board.Width).Add(up.Mul((0.5 - float32(y)) * cmp.Or(board.Height, board.Width)))
		b.batch.add(gpu.Vertex{Position: board.Position.Add(offset), Normal: back, Tangent: right.Vec4(1), UV: mgl32.Vec2{cell[x].X(), cell[y].Y()}}, board.Color)
	}
}
