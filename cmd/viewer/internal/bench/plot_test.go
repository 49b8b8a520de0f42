package bench

import (
	"image"
	"testing"

	"github.com/kiln-render/kiln/cmd/viewer/internal/app"
)

func steadySeries(ms float64) series {
	s := series{name: "steady"}
	for n := range 100 {
		s.frames = append(s.frames, timedFrame{app.FrameStats{MS: ms}, float64(n) * 20})
	}
	return s
}

// lineHeight returns how far above the axis a series' line lies, in the middle of its panel.
func lineHeight(t *testing.T, picture image.Image, panel, panels int) int {
	x := plotArea.Min.X + plotArea.Dx()*(2*panel+1)/(2*panels)
	near := func(a uint32, b uint8) bool { return max(a>>8, uint32(b))-min(a>>8, uint32(b)) < 32 }
	for y := plotArea.Min.Y; y < plotArea.Max.Y; y++ {
		r, g, b, _ := picture.At(x, y).RGBA()
		if want := palette[panel]; near(r, want.R) && near(g, want.G) && near(b, want.B) {
			return plotArea.Max.Y - y
		}
	}
	t.Fatalf("panel %d has no line", panel)
	return 0
}

func TestPlotHasALogarithmicAxis(t *testing.T) {
	picture, err := plot{series: []series{steadySeries(3), steadySeries(30), steadySeries(300)}}.draw()
	if err != nil {
		t.Fatal(err)
	}
	decade := plotArea.Dy() / 3
	for panel := range 2 {
		if step := lineHeight(t, picture, panel+1, 3) - lineHeight(t, picture, panel, 3); step < decade-2 || step > decade+2 {
			t.Errorf("ten times the time is %d pixels higher, want %d", step, decade)
		}
	}
}

func TestPlotCopesWithNothingToShow(t *testing.T) {
	for _, p := range []plot{{}, {series: []series{{name: "no frames"}, steadySeries(0)}}} {
		if picture, err := p.draw(); err != nil || picture.Bounds().Dx() != plotWidth {
			t.Errorf("%d series: %v", len(p.series), err)
		}
	}
}
