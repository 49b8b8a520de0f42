package panels

import "image"

// Splash paints a loading screen on the CPU, for the time before any PSO exists.
// The zero value is ready to use.
type Splash struct {
	canvas  canvas
	picture *image.RGBA
}

// Paint returns the view's title and progress as a picture, which the next call reuses.
func (s *Splash) Paint(v *View, fonts *Fonts) *image.RGBA {
	c := &s.canvas
	c.Fallback = fonts.find
	c.reset(v)
	c.fill(box{0, 0, c.width, c.height}, backdrop)
	centre, middle, width := c.width/2, c.height/2, min(280, c.width-2*margin)
	c.textCentre(centre, middle-20, large, ink, c.Fit(large, v.Title, c.width-2*margin))
	if v.Progress != nil {
		c.bar(box{centre - width/2, middle - 3, width, 6}, v.Progress.Fraction)
		c.textCentre(centre, middle+26, body, dimInk, c.Fit(body, v.Progress.Label, c.width-2*margin))
	}

	if bounds := image.Rect(0, 0, v.Width, v.Height); s.picture == nil || s.picture.Rect != bounds {
		s.picture = image.NewRGBA(bounds)
	}
	c.Paint(s.picture)
	return s.picture
}
