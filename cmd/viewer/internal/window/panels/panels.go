// Package panels lays out the viewer's overlay. It knows no window: it is given a
// [View], and says what lies under the pointer. Everything belongs to the render thread.
package panels

import (
	"slices"

	"github.com/kiln-render/kiln"
)

// Panels keeps a renderer showing the latest view.
type Panels struct {
	renderer *kiln.Renderer
	canvas   canvas
}

// New returns panels that show nothing yet, and whose PSO a warm-up will find.
func New(r *kiln.Renderer) (*Panels, error) {
	p := &Panels{renderer: r}
	return p, p.Hide()
}

// Show lays out a view for the next frame.
func (p *Panels) Show(v *View) error {
	p.canvas.reset(v)
	p.canvas.layOut(v)
	return p.canvas.Show(p.renderer)
}

// Hide leaves the panels out of frames, until the next Show.
func (p *Panels) Hide() error { return p.Show(new(View)) }

// At returns the control at a pixel.
func (p *Panels) At(x, y float64) Control {
	for _, b := range slices.Backward(p.canvas.buttons) {
		if scale := p.canvas.Scale(); b.holds(x/scale, y/scale) {
			return b.control
		}
	}
	return NoControl
}

// Along returns how far across a control a column of pixels is, from 0 to 1.
func (p *Panels) Along(control Control, x float64) float64 {
	for _, b := range p.canvas.buttons {
		if b.control == control && b.w > 0 {
			return min(max((x/p.canvas.Scale()-b.x)/b.w, 0), 1)
		}
	}
	return 0
}
