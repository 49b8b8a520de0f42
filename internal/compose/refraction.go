package compose

import (
	"errors"
	"image"
	"math/bits"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/compositor/script"
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/internal/shading"
	"github.com/kiln-render/kiln/internal/tier"
	"github.com/kiln-render/kiln/renderqueue"
)

// The capture is a square power of two, so its shape, and with it the PSOs that
// read it, stay the same whatever the picture's size.
const minCaptureLevels, maxCaptureLevels = 5, 12

// refraction captures what a scene pass has drawn so far, with ever blurrier mipmaps
// for rough glass. Each level is drawn in a target of its own and copied, since
// GL 4.1 cannot read one level of a texture while it draws another.
type refraction struct {
	compositor *Compositor
	// source is what the pass draws to or, if that is a part of a texture, a copy of it.
	source, drawn *target
	levels        []*target
	pyramid       gpu.Texture
	// first reads the source, and rest each level after it.
	first, rest *quadPass
	pass        gpu.Pass
}

func (c *Compositor) newRefraction(label string, source *target, viewport script.Viewport) *refraction {
	r := &refraction{compositor: c, source: source, drawn: source}
	if source != source.whole() {
		r.source = &target{name: "refracted " + source.name, shape: source.shape}
	}
	r.resize()
	// At exactly half the size, one bilinear tap is the mean of four texels.
	r.rest = c.newQuadPass(&quadMaterial{datablock: shading.CopyQuad()}, label, attachments{color: r.levels[1]}, r.levels[0])
	downsample := &quadMaterial{datablock: shading.DownsampleQuad()}
	if viewport != (script.Viewport{}) {
		downsample.datablock.SetProperty("quad_region", 1)
		downsample.datablock.SetUniform("region", mgl32.Vec4{viewport.Left, viewport.Top, viewport.Width, viewport.Height})
	}
	r.first = c.newQuadPass(downsample, label, attachments{color: r.levels[0]}, r.source)
	return r
}

func (r *refraction) resize() {
	r.source.desc = r.drawn.desc
	longest := max(r.source.desc.Width, r.source.desc.Height)
	count := min(max(bits.Len(uint(longest)), minCaptureLevels), maxCaptureLevels)
	if count == len(r.levels) {
		return
	}
	r.releaseTextures()
	r.levels = nil
	for level := range count {
		side := script.Size{Pixels: 1 << (count - 1 - level)}
		t := &target{name: "refraction", shape: shape{width: side, height: side, format: gpu.RGBA16F, samples: 1}}
		t.resize(size{})
		r.levels = append(r.levels, t)
	}
}

func (r *refraction) prepare(frame *Frame) error {
	r.resize()
	return errors.Join(r.first.prepare(frame), r.rest.prepare(frame))
}

func (r *refraction) resolve(deferrable bool) {
	for _, q := range [...]*quadPass{r.first, r.rest} {
		tier.Of(q.quad).Deferrable = deferrable
		q.resolve()
	}
}

func (r *refraction) pending() bool { return r.first.quad.Pending() || r.rest.quad.Pending() }
func (r *refraction) gate() error   { return errors.Join(r.first.gate(), r.rest.gate()) }

// capture stands outside passes, and returns the texture that it filled. The source is zero outside drawn.
func (r *refraction) capture(drawn image.Rectangle) (_ gpu.Texture, err error) {
	c := r.compositor
	if r.pyramid == nil {
		side := r.levels[0].desc.Width
		r.pyramid, err = c.tiers.Residency.NewTexture("refraction", gpu.TextureDesc{Format: gpu.RGBA16F, Width: side, Height: side, Levels: len(r.levels)})
		if err != nil {
			return nil, err
		}
	}
	if r.source != r.drawn {
		if _, err := r.source.allocate(c.tiers); err != nil {
			return nil, err
		}
		c.Device.(gpu.Streamer).CopyLevel(r.source.level(), r.drawn.level())
	}
	quad, input := r.first, r.source
	for index, level := range r.levels {
		if _, err := level.allocate(c.tiers); err != nil {
			return nil, err
		}
		quad.color, quad.inputs[0] = level, input
		drawn = covering(drawn, input.bounds(), level.bounds())
		quad.quad.Limit(drawn, level.bounds())
		if err := quad.upload(); err != nil {
			return nil, err
		}
		r.pass = gpu.Pass{Name: level.name, Color: level.texture(), LoadColor: gpu.DontCare, Reads: append(r.pass.Reads[:0], input.texture())}
		if drawn != level.bounds() {
			r.pass.LoadColor = gpu.Clear
		}
		c.Resources.BeginPass(&r.pass)
		quad.quad.Draw()
		c.Device.EndPass()
		c.Device.CopyTexture(r.pyramid, index, level.texture())
		quad, input = r.rest, level
	}
	return r.pyramid, nil
}

// covering returns the pixels of one picture whose taps may reach an area of another.
func covering(area, from, to image.Rectangle) image.Rectangle {
	scale := func(p image.Point) image.Point { return image.Pt(p.X*to.Dx()/from.Dx(), p.Y*to.Dy()/from.Dy()) }
	area = area.Inset(-1)
	return image.Rectangle{scale(area.Min), scale(area.Max)}.Inset(-1).Intersect(to)
}

func (r *refraction) collect(cover coverage, visit func(renderqueue.Use)) {
	r.first.collect(cover, visit)
	r.rest.collect(cover, visit)
}

func (r *refraction) releaseTextures() {
	if r.source != r.drawn {
		r.source.release()
	}
	for _, level := range r.levels {
		level.release()
	}
	if r.pyramid != nil {
		r.pyramid.Release()
		r.pyramid = nil
	}
}

// release accepts nil.
func (r *refraction) release() {
	if r != nil {
		r.releaseTextures()
		r.first.release()
		r.rest.release()
	}
}
