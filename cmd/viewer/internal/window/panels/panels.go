// Package panels lays out the viewer's overlay. It knows no window: it is given a
// [View], and says what lies under the pointer. Everything belongs to the render thread.
package panels

import (
	"iter"
	"slices"

	"github.com/kiln-render/kiln"
)

// Panels keeps a renderer showing the latest view.
type Panels struct {
	renderer *kiln.Renderer
	canvas   canvas
	held     button
}

// New returns panels that show nothing yet, and whose PSO a warm-up will find.
func New(r *kiln.Renderer, fonts *Fonts) (*Panels, error) {
	p := &Panels{renderer: r}
	p.canvas.Fallback, p.canvas.scrolled = fonts.find, map[string]float64{}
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

// under yields the buttons at a pixel, topmost first.
func (p *Panels) under(x, y float64) iter.Seq[button] {
	return func(yield func(button) bool) {
		for _, b := range slices.Backward(p.canvas.buttons) {
			if scale := p.canvas.Scale(); b.holds(x/scale, y/scale) && !yield(b) {
				return
			}
		}
	}
}

// At returns the control at a pixel.
func (p *Panels) At(x, y float64) Control {
	for b := range p.under(x, y) {
		return b.control
	}
	return NoControl
}

// Press works the part of a [Card] that is at a pixel.
func (p *Panels) Press(x, y float64) {
	for b := range p.under(x, y) {
		if p.held = b; b.click != nil {
			b.click()
		}
		break
	}
	p.Drag(y)
}

// Drag moves what was last pressed to a row of pixels, and reports whether that can be moved.
func (p *Panels) Drag(y float64) bool {
	if p.held.drag != nil {
		p.held.drag(y / p.canvas.Scale())
	}
	return p.held.drag != nil
}

// Scroll turns the wheel over a pixel, and reports whether a list is there.
func (p *Panels) Scroll(x, y, notches float64) bool {
	for b := range p.under(x, y) {
		if b.wheel != nil {
			b.wheel(notches)
			return true
		}
	}
	return false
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
