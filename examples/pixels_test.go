package examples_test

import (
	"image"
	"image/color"
	"testing"
)

// A hue says whether a pixel is of some colour.
type hue func(color.NRGBA) bool

func at(picture image.Image, x, y int) color.NRGBA {
	if p, ok := picture.(*image.NRGBA); ok {
		return p.NRGBAAt(x, y)
	}
	return color.NRGBAModel.Convert(picture.At(x, y)).(color.NRGBA)
}

// measure counts the pixels of a hue, and finds their centre.
func measure(picture image.Image, is hue) (count int, centre image.Point) {
	for y := range picture.Bounds().Dy() {
		for x := range picture.Bounds().Dx() {
			if is(at(picture, x, y)) {
				count, centre = count+1, centre.Add(image.Pt(x, y))
			}
		}
	}
	return count, centre.Div(max(count, 1))
}

// runs returns the most separate stretches of a hue, 4 pixels or longer, in any row.
func runs(picture image.Image, is hue) (most int) {
	for y := range picture.Bounds().Dy() {
		found, length := 0, 0
		for x := range picture.Bounds().Dx() {
			switch c := at(picture, x, y); {
			case is(c):
				if length++; length == 4 {
					found++
				}
			case c.A == 0: // only the background separates them; a highlight does not
				length = 0
			}
		}
		most = max(most, found)
	}
	return most
}

// find returns the centre of a hue that must be in the picture.
func find(t *testing.T, picture image.Image, is hue) image.Point {
	t.Helper()
	count, centre := measure(picture, is)
	if count < 200 {
		t.Fatalf("only %d pixels have the colour", count)
	}
	return centre
}

func wantLeftOf(t *testing.T, picture image.Image, left, right hue) {
	t.Helper()
	if l, r := find(t, picture, left), find(t, picture, right); l.X >= r.X {
		t.Errorf("the colour at %v should be left of the one at %v", l, r)
	}
}

func wantColor(t *testing.T, what string, got, want color.NRGBA) {
	t.Helper()
	near := func(a, b uint8) bool { return max(a, b)-min(a, b) <= 4 }
	if !near(got.R, want.R) || !near(got.G, want.G) || !near(got.B, want.B) {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}
