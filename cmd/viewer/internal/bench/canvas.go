package bench

import (
	"image"
	"image/color"
	"image/draw"

	"github.com/go-gl/mathgl/mgl32"
	"golang.org/x/image/font"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"
	"golang.org/x/image/vector"
)

// canvas draws antialiased lines and text.
type canvas struct{ *image.RGBA }

func newFace(ttf []byte, pixels float64) (font.Face, error) {
	parsed, err := opentype.Parse(ttf)
	if err != nil {
		return nil, err
	}
	return opentype.NewFace(parsed, &opentype.FaceOptions{Size: pixels, DPI: 72})
}

func (c canvas) fill(area image.Rectangle, paint color.Color) {
	draw.Draw(c, area, image.NewUniform(paint), image.Point{}, draw.Over)
}

// alignment is the share of a text's width that lies left of its position.
type alignment float32

const (
	left   alignment = 0
	centre alignment = 0.5
	right  alignment = 1
)

// text draws on the baseline y.
func (c canvas) text(face font.Face, paint color.Color, x, y int, align alignment, text string) {
	d := font.Drawer{Dst: c, Src: image.NewUniform(paint), Face: face, Dot: fixed.P(x, y)}
	d.Dot.X -= fixed.Int26_6(alignment(d.MeasureString(text)) * align)
	d.DrawString(text)
}

// line joins points with square-ended strokes.
func (c canvas) line(points []mgl32.Vec2, width float32, paint color.Color) {
	shape := vector.NewRasterizer(c.Rect.Dx(), c.Rect.Dy())
	for i := 1; i < len(points); i++ {
		along := points[i].Sub(points[i-1])
		if along.Len() == 0 {
			continue
		}
		along = along.Normalize().Mul(width / 2)
		from, to, across := points[i-1].Sub(along), points[i].Add(along), mgl32.Vec2{-along.Y(), along.X()}
		shape.MoveTo(from.Add(across).Elem())
		shape.LineTo(to.Add(across).Elem())
		shape.LineTo(to.Sub(across).Elem())
		shape.LineTo(from.Sub(across).Elem())
		shape.ClosePath()
	}
	shape.Draw(c, c.Rect, image.NewUniform(paint), image.Point{})
}
