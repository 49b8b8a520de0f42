package overlay_test

import (
	"image"
	"image/color"
	"image/draw"
	"math"
	"strings"
	"testing"

	"github.com/go-gl/mathgl/mgl32"
	"golang.org/x/image/font/gofont/gomono"
	"golang.org/x/image/font/opentype"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/null"
	"github.com/kiln-render/kiln/gpu/opengl"
	"github.com/kiln-render/kiln/gpu/vulkan"
	"github.com/kiln-render/kiln/overlay"
)

var white, red = color.NRGBA{255, 255, 255, 255}, color.NRGBA{200, 0, 0, 255}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// open returns a renderer that is warm for a canvas, and skips what is not.
func open(t *testing.T, device gpu.Device, c *overlay.Canvas) *kiln.Renderer {
	r, err := kiln.New(device, kiln.Options{Settings: kiln.Settings{Width: 160, Height: 96, Samples: 1, Policy: kiln.Skip, Background: mgl32.Vec4{3: 1}}})
	check(t, err)
	t.Cleanup(func() { check(t, r.Close()); check(t, device.Close()) })
	check(t, c.Show(r))
	check(t, r.WarmUp(t.Context(), kiln.WarmUpOptions{}))
	return r
}

func show(t *testing.T, r *kiln.Renderer, c *overlay.Canvas) kiln.FrameStats {
	check(t, c.Show(r))
	stats, err := r.Frame(t.Context(), 0)
	check(t, err)
	return stats
}

func TestEachFrameShowsItsOwnText(t *testing.T) {
	for name, openDevice := range map[string]func() (gpu.Device, error){
		"gl":     func() (gpu.Device, error) { return opengl.OpenHeadless(opengl.Options{Debug: true}) },
		"vulkan": func() (gpu.Device, error) { return vulkan.OpenHeadless(vulkan.Options{Debug: true}) },
	} {
		t.Run(name, func(t *testing.T) {
			device, err := openDevice()
			check(t, err)
			var c overlay.Canvas
			r := open(t, device, &c)
			// The last two outgrow the atlas.
			for i, text := range []string{"Score", "Жизнь", "", "AWBQ@", "8MGD&"} {
				c.Clear(1.5)
				c.Panel(4, 4, float64(20*len(text)), 24, 8, red)
				c.Text(8, 60, overlay.Font{Size: float64(20 + 40*i*(i/3))}, white, text)
				show(t, r, &c)
				got, err := r.Image()
				check(t, err)
				want := image.NewNRGBA(got.Rect)
				draw.Draw(want, want.Rect, image.Black, image.Point{}, draw.Src)
				c.Paint(want)
				for at := range want.Pix {
					// Edges are blended in linear light, and Paint's in sRGB.
					if math.Abs(float64(want.Pix[at])-float64(got.Pix[at])) > 60 {
						t.Fatalf("%q: byte %d is %d, want %d", text, at, got.Pix[at], want.Pix[at])
					}
				}
				if text != "" && want.NRGBAAt(30, 8) != red && want.NRGBAAt(30, 8) != white {
					t.Errorf("%q: the panel is %v", text, want.NRGBAAt(30, 8))
				}
			}
		})
	}
}

func TestSteadyUseAllocatesNothing(t *testing.T) {
	var c overlay.Canvas
	r, x := open(t, null.Open(null.Options{}), &c), 0.0
	frame := func() {
		c.Clear(1)
		c.Panel(x, 0, 50, 20, 4, red)
		c.Text(x, 15, overlay.Font{}, white, "Score")
		check(t, c.Show(r))
	}
	for range 3 {
		x++
		frame()
		show(t, r, &c)
	}
	if n := testing.AllocsPerRun(10, func() { x++; frame(); show(t, r, &c) }); n > 0 {
		t.Errorf("%v allocations", n)
	}
	if frame(); !r.Idle() {
		t.Error("the same picture asks for a frame")
	}
}

func TestAFullAtlasStartsAgain(t *testing.T) {
	var c overlay.Canvas
	ink := func() (sum int) {
		img := image.NewAlpha(image.Rect(0, 0, 600, 600))
		c.Paint(img)
		for _, a := range img.Pix {
			sum += int(a)
		}
		return sum
	}
	for _, size := range []float64{500, 501, math.Inf(1), math.NaN(), -3} {
		c.Text(size, size, overlay.Font{Size: size}, white, "ABCDEFGHIJKLMNOPQRS")
		c.Panel(size, 0, size, size, size, red)
	}
	c.Clear(1)
	if c.Text(0, 500, overlay.Font{Size: 499}, white, "W"); ink() == 0 {
		t.Error("a new glyph is left out")
	}
}

func TestWrapKeepsToTheWidthAndLosesNothing(t *testing.T) {
	var c overlay.Canvas
	c.Clear(1.5)
	const text = "The file /a/very/long/path/with/no/spaces/in/it/modèle.gltf\r\nhas a mistake on line 3"
	lines := c.Wrap(overlay.Font{}, text, 120, 0)
	for _, line := range lines {
		if width := c.Measure(overlay.Font{}, line); width > 120 {
			t.Errorf("%q is %g wide", line, width)
		}
	}
	if got, want := strings.Join(strings.Fields(strings.Join(lines, "")), ""), strings.Join(strings.Fields(text), ""); got != want {
		t.Errorf("the lines are %q", lines)
	}
	if cut := c.Wrap(overlay.Font{}, text, 120, 2); len(cut) != 2 || !strings.HasSuffix(cut[1], "…") {
		t.Errorf("two lines are %q", cut)
	}
}

func TestTypefaces(t *testing.T) {
	mono, err := opentype.Parse(gomono.TTF)
	check(t, err)
	var asked []rune
	c := overlay.Canvas{Fallback: func(char rune) *opentype.Font { asked = append(asked, char); return mono }}
	if own := (overlay.Font{Typeface: mono}); c.Measure(own, "ii") != c.Measure(own, "WW") || c.Measure(overlay.Font{}, "ii") == c.Measure(own, "ii") {
		t.Error("a font's own typeface is not used")
	}
	if c.Measure(overlay.Font{}, "Ж图图") != c.Measure(overlay.Font{}, "Ж\ufffd\ufffd") || string(asked) != "图" {
		t.Errorf("the fallback was asked for %q", string(asked))
	}
	c.Clear(1)
	if c.Measure(overlay.Font{}, "Ж图"); string(asked) != "图图" {
		t.Errorf("after Clear the fallback has been asked for %q", string(asked))
	}
}
