package overlay

import (
	"errors"
	"image"
	"math"
	"slices"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/hlms/unlit"
	"github.com/kiln-render/kiln/internal/mipmap"
	"github.com/kiln-render/kiln/scene"
)

// layer is a canvas in a renderer's overlay.
type layer struct {
	renderer  *kiln.Renderer
	item      scene.Item
	mesh      *scene.Mesh
	datablock *hlms.Datablock
	// texels are the atlas at its version, and shown the quads in the mesh.
	texels  *image.NRGBA
	version int
	shown   []quad
}

// Show puts the canvas in the renderer's overlay, for all frames until the next Show.
// One that looks as it did leaves the renderer idle. Show even an empty canvas
// before a warm-up, so that its PSO is built. A canvas serves one renderer.
func (c *Canvas) Show(r *kiln.Renderer) error {
	l := &c.layer
	if l.renderer != nil && l.renderer != r {
		return errors.New("overlay: the canvas has been shown by another renderer")
	}
	c.atlas.start()
	l.renderer = r
	if l.version == c.atlas.version && slices.Equal(l.shown, c.quads) {
		return nil
	}
	if err := l.updateTexture(&c.atlas); err != nil {
		return err
	}
	l.shown = append(l.shown[:0], c.quads...)
	if err := l.updateMesh(); err != nil {
		return err
	}
	return r.Overlay().SetVisible(l.item, len(l.shown) > 0)
}

var (
	// thinned undoes what blending in linear light does to light text on a dark ground.
	thinned = tabulate(func(v float64) uint8 { return uint8(255*math.Pow(v, 1.5) + 0.5) })
	linear  = tabulate(func(v float64) float32 { return float32(mipmap.DecodeSRGB(v)) })
)

func tabulate[T any](curve func(float64) T) (table [256]T) {
	for i := range table {
		table[i] = curve(float64(i) / 255)
	}
	return table
}

func (l *layer) updateTexture(a *atlas) error {
	if l.version == a.version {
		return nil
	}
	if l.version = a.version; l.texels == nil || l.texels.Rect != a.pixels.Rect {
		l.resize(a.pixels.Rect)
	}
	for i, coverage := range a.pixels.Pix {
		l.texels.Pix[4*i+3] = thinned[coverage]
	}
	return l.renderer.UpdateTexture(l.datablock.Textures[0].Texture, l.texels)
}

func (l *layer) resize(area image.Rectangle) {
	l.texels = &image.NRGBA{Pix: slices.Repeat([]byte{255}, 4*area.Dx()*area.Dy()), Stride: 4 * area.Dx(), Rect: area}
	texture := hlms.NewTexture("overlay atlas", l.texels, false)
	if texture.NoMipmaps = true; l.datablock != nil {
		l.datablock.Textures[0].Texture = texture
		l.datablock.Changed()
		return
	}
	// Texels and pixels line up, so the cheapest sampler is also the sharpest.
	sampler := hlms.Samplerblock{Min: gpu.Nearest, Mag: gpu.Nearest, Mip: gpu.NoMipmaps}
	l.datablock = unlit.Material{
		Name: "overlay", Color: mgl32.Vec4{1, 1, 1, 1}, ColorMap: hlms.Map{Texture: texture, Samplerblock: sampler},
		Alpha: hlms.Blend, DoubleSided: true,
	}.Datablock()
	// A library's pieces are meant for the scene, and the overlay must be able to show their mistakes.
	l.datablock.SetProperty("no_custom_pieces", 1)
}

func (l *layer) updateMesh() (err error) {
	s, first := l.renderer.Overlay(), l.mesh == nil
	if first {
		l.mesh = &scene.Mesh{Name: "overlay"}
	}
	m := l.mesh
	m.Vertices, m.Extras, m.Indices = m.Vertices[:0], m.Extras[:0], m.Indices[:0]
	for i := range l.shown {
		l.addQuad(&l.shown[i])
	}
	if len(l.shown) == 0 {
		l.addQuad(new(quad)) // so that the mesh keeps its layout, and its PSO
	}
	if first {
		if l.item, err = s.AddItem(scene.Node{}, m, l.datablock, scene.ItemOptions{NoShadows: true}); err != nil {
			return err
		}
	}
	return s.SetMesh(l.item, m)
}

func (l *layer) addQuad(q *quad) {
	m, texel := l.mesh, 1/float32(l.texels.Rect.Dx())
	first, size := uint32(len(m.Vertices)), q.area.Size()
	m.Indices = append(m.Indices, first, first+1, first+2, first, first+2, first+3)
	tint := mgl32.Vec4{linear[q.color.R], linear[q.color.G], linear[q.color.B], float32(q.color.A) / 255}
	for _, corner := range [...]image.Point{{}, {size.X, 0}, size, {0, size.Y}} {
		uv := vec2(q.source.Add(corner))
		if q.solid() {
			uv = vec2(q.source).Add(mgl32.Vec2{0.5, 0.5})
		}
		m.Vertices = append(m.Vertices, gpu.Vertex{Position: vec2(q.area.Min.Add(corner)).Vec3(0), UV: uv.Mul(texel)})
		m.Extras = append(m.Extras, gpu.VertexExtra{Color: tint})
	}
}

func vec2(p image.Point) mgl32.Vec2 { return mgl32.Vec2{float32(p.X), float32(p.Y)} }
