package opengl

import (
	"errors"
	"fmt"
	"image/color"
	"os"
	"slices"
	"testing"

	"github.com/go-gl/gl/v4.1-core/gl"
	"github.com/go-gl/glfw/v3.3/glfw"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/internal/mesa"
	"github.com/kiln-render/kiln/internal/testkit/xvfb"
)

// inWindow runs f on the main thread, with a new window on a new X server.
func inWindow(t testing.TB, width, height int, hints func(), f func(*glfw.Window)) {
	t.Setenv("DISPLAY", xvfb.Display(t))
	done := make(chan struct{})
	mainThread <- func() {
		defer close(done)
		must(t, glfw.Init())
		defer glfw.Terminate()
		hints()
		window, err := glfw.CreateWindow(width, height, t.Name(), nil, nil)
		must(t, err)
		f(window)
	}
	<-done
}

// newPicture is opaque above, and below is a half-transparent white, premultiplied.
func newPicture(t testing.TB, dev gpu.Device, width, height int) gpu.Texture {
	must(t, dev.Begin())
	picture, err := dev.NewTexture(gpu.TextureDesc{Format: gpu.RGBA8SRGB, Width: width, Height: height, Target: true})
	must(t, err)
	picture.Write(0, 0, slices.Repeat([]byte{200, 100, 5, 255}, width*height/2))
	picture.Write(0, height/2, slices.Repeat([]byte{188, 188, 188, 128}, width*height/2))
	must(t, dev.End())
	return picture
}

// wantPixel reads the bound framebuffer, whose row 0 is the bottom.
func wantPixel(t *testing.T, x, y int32, want ...byte) {
	t.Helper()
	got := make([]byte, 4)
	gl.ReadPixels(x, y, 1, 1, gl.RGBA, gl.UNSIGNED_BYTE, address(got))
	if !slices.EqualFunc(got[:3], want, func(a, b byte) bool { return max(a, b)-min(a, b) <= 1 }) {
		t.Errorf("pixel %d, %d is %v, want %v", x, y, got[:3], want)
	}
}

// wantShown checks two corners of the window, as the X server shows it.
func wantShown(t *testing.T, window *glfw.Window, topLeft, bottomRight color.RGBA) {
	t.Helper()
	x, y := window.GetPos() // a round trip, after which the server has the last swap
	width, height := window.GetSize()
	screen, err := xvfb.Screenshot(os.Getenv("DISPLAY"))
	must(t, err)
	if a, b := screen.RGBAAt(x, y), screen.RGBAAt(x+width-1, y+height-1); a != topLeft || b != bottomRight {
		t.Errorf("the corners are %v and %v, want %v and %v", a, b, topLeft, bottomRight)
	}
}

func TestWindow(t *testing.T) {
	emptyMesaCache(t)
	inWindow(t, 64, 48, WindowHints, func(window *glfw.Window) {
		dev, err := OpenWindow(window, Options{Debug: true})
		must(t, err)
		mesa.AwaitCacheWrites()
		opened := cacheEntries(t)
		for _, size := range [][2]int{{64, 48}, {64, 32}, {10, 6}, {10, 8}} {
			must(t, dev.Present(newPicture(t, dev, size[0], size[1]), size[0] == 64))
			wantShown(t, window, color.RGBA{200, 100, 5, 255}, color.RGBA{188, 188, 188, 255})
		}
		if mesa.AwaitCacheWrites(); cacheEntries(t) != opened {
			t.Error("Present generated code")
		}
		picture := newPicture(t, dev, 64, 48)

		var pipeline gpu.Pipeline
		startWorkers(t, dev, 2, func(c gpu.Compiler) error {
			_, _, err := plain.build(c, nil)
			return err
		})()
		startWorkers(t, dev, 1, func(c gpu.Compiler) (err error) {
			pipeline, _, err = plain.build(c, nil)
			return err
		})()
		must(t, dev.Begin())
		newStage(t, dev).drawPlain(pipeline)
		name := editedTexture(t, picture)
		must(t, dev.End())

		// The context is the host's, so Close must empty it.
		must(t, dev.Close())
		if glfw.GetCurrentContext() != window || gl.IsTexture(name) {
			t.Error("want the host's context current and empty after Close")
		}
	})
}

func TestCompositeOverAHostThatSwaps(t *testing.T) {
	inWindow(t, 64, 48, WindowHints, func(window *glfw.Window) {
		dev, err := OpenWindow(window, Options{HostSwaps: true, Composite: true})
		must(t, err)
		gl.ClearColor(0, 0, 1, 1)
		gl.Clear(gl.COLOR_BUFFER_BIT)
		window.SwapBuffers()
		gl.ClearColor(1, 0, 0, 1)
		gl.Clear(gl.COLOR_BUFFER_BIT)
		picture := newPicture(t, dev, 64, 48)
		spoilState()
		must(t, dev.Present(picture, true))
		wantPixel(t, 0, 47, 200, 100, 5)
		wantPixel(t, 0, 0, 255, 128, 128)
		wantShown(t, window, color.RGBA{0, 0, 255, 255}, color.RGBA{0, 0, 255, 255})
		must(t, dev.Close())
	})
}

func TestAWindowWithNoContextIsRefused(t *testing.T) {
	inWindow(t, 8, 8, func() { glfw.WindowHint(glfw.ClientAPI, glfw.NoAPI) }, func(window *glfw.Window) {
		_, err := OpenWindow(window, Options{})
		wantError(t, err, "WindowHints")
	})
}

func TestPresentToAHostsFramebuffer(t *testing.T) {
	for _, skipDecode := range []bool{true, false} {
		t.Run(fmt.Sprint("skipDecode=", skipDecode), func(t *testing.T) {
			var framebuffer uint32
			size := 0
			dev := openHeadless(t, Options{Framebuffer: func() (uint32, int, int) { return framebuffer, size, size }}, func(b *backend) {
				b.extensions.skipSRGBDecode = skipDecode
				b.presenter.delete()
				must(t, b.presenter.build())
			})
			defer func() { must(t, dev.Close()) }()
			picture := newPicture(t, dev, 4, 4)
			must(t, dev.Present(picture, false)) // nothing to draw to yet

			framebuffer, size = generateName(gl.GenFramebuffers), 4
			wantError(t, dev.Present(picture, false), "presenting to framebuffer")

			storage := generateName(gl.GenRenderbuffers)
			gl.BindRenderbuffer(gl.RENDERBUFFER, storage)
			gl.RenderbufferStorage(gl.RENDERBUFFER, gl.SRGB8_ALPHA8, 4, 4)
			gl.FramebufferRenderbuffer(gl.FRAMEBUFFER, gl.COLOR_ATTACHMENT0, gl.RENDERBUFFER, storage)
			must(t, dev.Present(picture, false))
			wantPixel(t, 3, 3, 200, 100, 5)
			wantPixel(t, 3, 0, 188, 188, 188)
		})
	}
}

func BenchmarkPresent(b *testing.B) {
	inWindow(b, 1280, 720, WindowHints, func(window *glfw.Window) {
		dev, err := OpenWindow(window, Options{HostSwaps: true})
		must(b, err)
		picture := newPicture(b, dev, 1280, 720)
		for b.Loop() {
			must(b, errors.Join(dev.Present(picture, false), dev.Finish()))
		}
		must(b, dev.Close())
	})
}
