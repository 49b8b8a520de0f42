// Package overlay draws the viewer's panels, as one mesh with one Unlit datablock
// in a renderer's overlay scene. It knows no window: it is given a [View], and says
// what lies under the pointer. Everything belongs to the render thread.
package overlay

import (
	"image"
	"image/color"
	"slices"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/hlms/unlit"
	"github.com/kiln-render/kiln/internal/mipmap"
	"github.com/kiln-render/kiln/scene"
)

// Overlay keeps a scene showing the latest view.
type Overlay struct {
	scene  *scene.Scene
	canvas canvas

	datablock *hlms.Datablock
	// uploaded is the atlas in the datablock, at its version.
	uploaded *atlas
	version  int

	item  scene.Item
	shown []quad
}

// New returns an overlay that adds nothing to s until it has something to show.
func New(s *scene.Scene) *Overlay { return &Overlay{scene: s} }

// Prepare adds the overlay's material, unseen, so that a warm-up finds its PSO,
// which is the same at every scale.
func (o *Overlay) Prepare(scale float64) error {
	o.canvas.reset(1, 1, scale)
	o.canvas.fillPixels(image.Rect(0, 0, 1, 1), color.NRGBA{})
	if err := o.publish(); err != nil {
		return err
	}
	return o.Hide()
}

// Show lays out a view for the next frame.
func (o *Overlay) Show(v *View) error {
	o.canvas.reset(v.Width, v.Height, v.Scale)
	o.canvas.layOut(v)
	if len(o.canvas.quads) == 0 {
		return o.Hide()
	}
	return o.publish()
}

// Hide leaves the overlay out of frames, until the next Show.
func (o *Overlay) Hide() error {
	if len(o.shown) == 0 {
		return nil
	}
	o.shown = o.shown[:0]
	return o.scene.SetVisible(o.item, false)
}

// At returns the control at a pixel.
func (o *Overlay) At(x, y float64) Control {
	for _, b := range slices.Backward(o.canvas.buttons) {
		if image.Pt(int(x), int(y)).In(b.area) {
			return b.control
		}
	}
	return NoControl
}

// Along returns how far across a control a column of pixels is, from 0 to 1.
func (o *Overlay) Along(control Control, x float64) float64 {
	for _, b := range o.canvas.buttons {
		if b.control == control && !b.area.Empty() {
			return min(max((x-float64(b.area.Min.X))/float64(b.area.Dx()), 0), 1)
		}
	}
	return 0
}

func (o *Overlay) publish() error {
	c := &o.canvas
	if o.uploaded != c.atlas || o.version != c.version {
		o.uploadAtlas()
	} else if slices.Equal(o.shown, c.quads) {
		return nil
	}
	// A scene's meshes are immutable, so a change makes a new one.
	item, err := o.scene.AddItem(scene.Node{}, c.mesh(), o.datablock, scene.ItemOptions{NoShadows: true})
	if err != nil {
		return err
	}
	old := o.item
	o.item, o.shown = item, append(o.shown[:0], c.quads...)
	if old == (scene.Item{}) {
		return nil
	}
	return o.scene.RemoveItem(old)
}

func (o *Overlay) uploadAtlas() {
	o.uploaded, o.version = o.canvas.atlas, o.canvas.version
	texture := hlms.NewTexture("overlay atlas", o.uploaded.texture(), false)
	texture.NoMipmaps = true
	if o.datablock != nil {
		o.datablock.Textures[0].Texture = texture
		o.datablock.Changed()
		return
	}
	// Texels and pixels line up, so the cheapest sampler is also the sharpest.
	sampler := hlms.Samplerblock{Min: gpu.Nearest, Mag: gpu.Nearest, Mip: gpu.NoMipmaps}
	o.datablock = unlit.Material{
		Name: "overlay", Color: mgl32.Vec4{1, 1, 1, 1}, ColorMap: hlms.Map{Texture: texture, Samplerblock: sampler},
		Alpha: hlms.Blend, DoubleSided: true,
	}.Datablock()
	// A library's pieces are meant for the scene, and the overlay must be able to show their mistakes.
	o.datablock.SetProperty("no_custom_pieces", 1)
}

var linear = func() (table [256]float32) {
	for i := range table {
		table[i] = float32(mipmap.DecodeSRGB(float64(i) / 255))
	}
	return table
}()

func (c *canvas) mesh() *scene.Mesh {
	n := len(c.quads)
	m := &scene.Mesh{
		Name:     "overlay",
		Vertices: make([]gpu.Vertex, 0, 4*n), Extras: make([]gpu.VertexExtra, 0, 4*n), Indices: make([]uint32, 0, 6*n),
	}
	texel := 1 / float32(c.pixels.Rect.Dx())
	for _, q := range c.quads {
		first, size := uint32(len(m.Vertices)), q.area.Size()
		m.Indices = append(m.Indices, first, first+1, first+2, first, first+2, first+3)
		tint := mgl32.Vec4{linear[q.color.R], linear[q.color.G], linear[q.color.B], float32(q.color.A) / 255}
		for _, corner := range [...]image.Point{{}, {size.X, 0}, size, {0, size.Y}} {
			uv := vec2(q.source.Add(corner))
			if q.solid {
				uv = vec2(q.source).Add(mgl32.Vec2{0.5, 0.5})
			}
			m.Vertices = append(m.Vertices, gpu.Vertex{Position: vec2(q.area.Min.Add(corner)).Vec3(0), UV: uv.Mul(texel)})
			m.Extras = append(m.Extras, gpu.VertexExtra{Color: tint})
		}
	}
	return m
}

func vec2(p image.Point) mgl32.Vec2 { return mgl32.Vec2{float32(p.X), float32(p.Y)} }
