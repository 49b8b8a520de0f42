package effects_test

import (
	"image/color"
	"math"
	"testing"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/effects"
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/null"
	"github.com/kiln-render/kiln/gpu/opengl"
	"github.com/kiln-render/kiln/gpu/vulkan"
	"github.com/kiln-render/kiln/scene"
)

var red, green, blue = mgl32.Vec4{1, 0, 0, 1}, mgl32.Vec4{0, 1, 0, 1}, mgl32.Vec4{0, 0, 1, 1}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// open warms up while both sets are empty. A unit is a pixel, and the camera looks down -X.
func open(t *testing.T, device gpu.Device) (*kiln.Renderer, *effects.Billboards, *effects.Lines) {
	r := must(kiln.New(device, kiln.Options{Settings: kiln.Settings{
		Width: 65, Height: 65, Samples: 1, Policy: kiln.Skip,
		Camera: scene.Camera{OrthoHeight: 32.5}, CameraWorld: scene.Orbit{Theta: 90, Phi: 90, Radius: 100}.World(),
	}}))
	t.Cleanup(func() { check(t, r.Close()); check(t, device.Close()) })
	turned := must(r.Scene().AddNode(scene.Node{}, scene.Transform{Rotation: mgl32.QuatRotate(math.Pi/2, mgl32.Vec3{0, 1, 0})}))
	boards := must(effects.NewBillboards(r.Scene(), turned, nil, scene.ItemOptions{}))
	lines := must(effects.NewLines(r.Scene(), turned, nil, scene.ItemOptions{}))
	check(t, r.WarmUp(t.Context(), kiln.WarmUpOptions{}))
	return r, boards, lines
}

func TestTheyShowInTheNextFrame(t *testing.T) {
	for name, openDevice := range map[string]func() (gpu.Device, error){
		"gl":     func() (gpu.Device, error) { return opengl.OpenHeadless(opengl.Options{Debug: true}) },
		"vulkan": func() (gpu.Device, error) { return vulkan.OpenHeadless(vulkan.Options{Debug: true}) },
	} {
		t.Run(name, func(t *testing.T) {
			r, boards, lines := open(t, must(openDevice()))
			for _, x := range []float32{-20, 0, 20, -20, 0} {
				check(t, boards.Show([]effects.Billboard{
					{Position: mgl32.Vec3{x, 10, 5}, Width: 16, Color: green}, {Position: mgl32.Vec3{x, 10, 0}, Width: 16, Color: red},
					{Position: mgl32.Vec3{x, -10, 0}, Width: 4, Height: 40, Angle: math.Pi / 2, Color: red},
				}, r.Settings.CameraWorld))
				lines.AddBox(scene.Box{Min: mgl32.Vec3{x - 5, -30, -1}, Max: mgl32.Vec3{x + 5, -20, 1}}, blue)
				check(t, lines.Show())
				must(r.Frame(t.Context(), 0))
				picture := must(r.Image())
				at := func(dx, y int) color.NRGBA { return picture.NRGBAAt(32+int(x)+dx, 32-y) }
				if c := at(0, 10); c.G < 200 || c.R > 60 || at(-12, 10).A > 0 {
					t.Errorf("at %g: the nearer dot is %v, and beside it is %v", x, c, at(-12, 10))
				}
				if at(8, -10).A < 100 || at(0, -16).A > 0 {
					t.Errorf("at %g: the tall one is not turned", x)
				}
				if at(5, -25).B < 200 || at(0, -25).A > 0 {
					t.Errorf("at %g: the box's edge is %v, and its inside %v", x, at(5, -25), at(0, -25))
				}
			}
		})
	}
}

func TestSteadyUseAllocatesNothing(t *testing.T) {
	r, boards, lines := open(t, null.Open(null.Options{}))
	list, frames := make([]effects.Billboard, 100), 0
	frame := func() {
		frames++
		check(t, boards.Show(list[:100*(frames%2)], r.Settings.CameraWorld))
		lines.AddAxes(mgl32.Ident4(), float32(frames))
		check(t, lines.Show())
		if stats := must(r.Frame(t.Context(), 0)); stats.Instances != 1+frames%2 {
			t.Errorf("frame %d: %+v", frames, stats)
		}
	}
	for range 4 {
		frame()
	}
	if n := testing.AllocsPerRun(9, frame); n > 0 {
		t.Errorf("%v allocations", n)
	}
	lines.AddAxes(mgl32.Ident4(), float32(frames))
	check(t, lines.Show())
	if check(t, boards.Show(nil, r.Settings.CameraWorld)); !r.Idle() {
		t.Error("the same picture asks for a frame")
	}
}
