package compose

import (
	"image"
	"math"
	"strconv"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/compositor/script"
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/internal/shading"
)

func (t *target) bounds() image.Rectangle { return image.Rect(0, 0, t.desc.Width, t.desc.Height) }

// area returns a viewport in pixels. Edges are rounded, not sizes, so that neighbours meet.
func (t *target) area(v script.Viewport) image.Rectangle {
	if v == (script.Viewport{}) {
		return t.bounds()
	}
	corner := func(x, y float32) image.Point {
		return image.Pt(int(math.Round(float64(min(x, 1))*float64(t.desc.Width))), int(math.Round(float64(min(y, 1))*float64(t.desc.Height))))
	}
	return image.Rectangle{corner(v.Left, v.Top), corner(v.Left+v.Width, v.Top+v.Height)}
}

// aspectOf returns the aspect that a camera sees through a viewport.
func (t *target) aspectOf(v script.Viewport) float32 {
	if v == (script.Viewport{}) {
		return t.aspect
	}
	return t.aspect * v.Width / v.Height
}

// size describes the pass's target as if the viewport were all of it.
func (p *pass) size() gpu.TextureDesc {
	desc, area := p.color.desc, p.color.area(p.viewport)
	desc.Width, desc.Height = max(area.Dx(), 1), max(area.Dy(), 1)
	return desc
}

// setFill turns a clear with a viewport into a quad, since a load clears everything.
func (b *instantiator) setFill(n *node, p *pass) {
	l, d := p.load, shading.FillQuad()
	for i := range gpu.MaxColors {
		d.SetUniform("color"+strconv.Itoa(i), l.colorAt(i).clear)
	}
	if l.color != gpu.Clear {
		d.Blendblock = hlms.Blendblock{DstColor: gpu.One, DstAlpha: gpu.One}
	}
	d.SetUniform("depth", mgl32.Vec4{p.depth.stored(l.clearDepth)})
	d.Macroblock.Depth.ReadOnly = l.depth != gpu.Clear
	if p.load, p.stencil = (load{}), (stencil{}); l.stencil == gpu.Clear {
		set := gpu.StencilFace{Compare: gpu.Always, Pass: gpu.StencilReplace}
		p.stencil = stencil{gpu.StencilState{Front: set, Back: set, WriteMask: math.MaxUint8}, l.clearStencil}
	}
	b.setQuad(n, p, &quadMaterial{datablock: d, partial: true})
}
