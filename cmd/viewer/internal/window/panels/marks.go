package panels

import (
	"cmp"
	"image/color"
	"slices"

	"github.com/go-gl/mathgl/mgl64"
)

// Marker brackets the selection.
type Marker struct {
	// Min and Max are in pixels.
	Min, Max mgl64.Vec2
	Label    string
}

func (c *canvas) marker(m *Marker) {
	const thick, gap = 2, 3
	low, high := m.Min.Mul(1/c.Scale()), m.Max.Mul(1/c.Scale())
	left, top := max(low.X()-gap, 0), max(low.Y()-gap, 0)
	b := box{left, top, min(high.X()+gap, c.width) - left, min(high.Y()+gap, c.height) - top}
	if !(b.w > 0 && b.h > 0) {
		return
	}
	arm := min(14, b.w/2, b.h/2)
	for _, x := range [...]float64{0, 1} {
		for _, y := range [...]float64{0, 1} {
			c.fill(box{b.x + x*(b.w-arm), b.y + y*(b.h-thick), arm, thick}, ember)
			c.fill(box{b.x + x*(b.w-thick), b.y + y*(b.h-arm), thick, arm}, ember)
		}
	}
	if m.Label == "" {
		return
	}
	text := c.Fit(compact, m.Label, 200)
	label := box{0, max(b.y-rowHeight-gap, gap), c.Measure(compact, text) + 16, rowHeight}
	label.x = min(max(b.x+(b.w-label.w)/2, 0), c.width-label.w)
	c.round(label, tightCorner, chosen)
	c.Text(label.x+8, label.y+14, compact, ember, text)
	c.button(label, InspectorButton)
}

// axes draws X, Y and Z, which are in the camera's space, in the bottom right of free.
func (c *canvas) axes(axes *mgl64.Mat3, free box) {
	const length, radius = 24.0, 7.0
	centre, order := mgl64.Vec2{free.right() - length - radius, free.bottom() - length - radius}, []int{0, 1, 2}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(axes.Col(a).Z(), axes.Col(b).Z()) })
	for _, axis := range order {
		tint, way := [...]color.NRGBA{red, green, blue}[axis], mgl64.Vec2{axes.Col(axis).X(), -axes.Col(axis).Y()}
		for along := 0.0; along < length; along += 1 / c.Scale() {
			at := centre.Add(way.Mul(along))
			c.round(box{at.X() - 1, at.Y() - 1, 2, 2}, 1, tint)
		}
		tip := centre.Add(way.Mul(length))
		c.round(box{tip.X() - radius, tip.Y() - radius, 2 * radius, 2 * radius}, radius, tint)
		c.textCentre(tip.X(), tip.Y()+4, smallStrong, card, "XYZ"[axis:axis+1])
	}
}
