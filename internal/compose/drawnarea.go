package compose

import (
	"image"
	"math"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/internal/mipmap"
)

// A software rasteriser clears a pixel many times as fast as it reads its samples.
// So the quads that read a scene keep to where its items are, and a clear does the rest.

// drawnArea holds all of a target that is not zero once the first so many passes have run.
func (c *Compositor) drawnArea(t *target, passes int) image.Rectangle {
	area := t.bounds()
	if !c.Device.Caps().Software || !c.StockShaders || !t.isPlain() || t.place.of != nil {
		return area
	}
	for _, p := range c.current.passes[:passes] {
		if !p.active || p.warmUp || !p.changes(t) {
			continue
		}
		if p.load.color != gpu.Keep {
			if area = t.bounds(); p.load.color == gpu.Clear && p.load.clearColor == [4]float32{} {
				area = image.Rectangle{}
			}
		}
		switch s, isScene := p.work.(*scenePass); {
		case p.color != t || !isScene && !p.onlyLoads():
			area = t.bounds()
		case isScene:
			area = area.Union(s.area())
		}
	}
	return area
}

// area holds the pixels that the pass draws. It comes after the gate.
func (s *scenePass) area() image.Rectangle {
	whole := s.pass.color.area(s.pass.viewport)
	if s.sky != nil && s.sky.shown {
		return whole
	}
	return s.queue.Area().Add(whole.Min)
}

// toneMapPass is a quad of Kiln/ToneMap that replaces all of its one target.
type toneMapPass struct {
	*quadPass
	pass *pass
}

func (t toneMapPass) upload() error {
	from, background := t.inputs[0], t.compositor.frame.Background
	area := t.color.bounds()
	if t.compositor.Device.Caps().Software && from.bounds() == area && t.color.format == gpu.RGBA8SRGB {
		area, background = t.compositor.drawnArea(from, t.pass.index), offTheFence(background)
	}
	if t.pass.load.setColor(0, colorLoad{action: gpu.DontCare}); area != t.color.bounds() {
		t.pass.load.setColor(0, colorLoad{gpu.Clear, background})
	}
	t.quad.Limit(area, t.color.bounds())
	return t.uploadOver(background)
}

// offTheFence moves a colour by at most a quarter of a level of RGBA8SRGB, so that a
// clear and a shader round it alike.
func offTheFence(color mgl32.Vec4) mgl32.Vec4 {
	nudge := func(v float64) float64 {
		nearest := math.Round(v * 255)
		return min(max(v*255, nearest-0.25), nearest+0.25) / 255
	}
	for i := range 3 {
		color[i] = float32(mipmap.DecodeSRGB(nudge(mipmap.EncodeSRGB(float64(color[i])))))
	}
	color[3] = float32(nudge(float64(color[3])))
	return color
}
