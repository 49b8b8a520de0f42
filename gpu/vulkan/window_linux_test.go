package vulkan

import (
	"encoding/binary"
	"os/exec"
	"runtime"
	"testing"
	"time"

	"github.com/go-gl/glfw/v3.3/glfw"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/internal/testkit/xvfb"
)

// screenPixel returns a pixel of the X server's screen, as 0xRRGGBB.
func screenPixel(t *testing.T, x, y int) uint32 {
	t.Helper()
	dump, err := exec.Command("xwd", "-root", "-silent").Output()
	must(t, err)
	field := func(i int) int { return int(binary.BigEndian.Uint32(dump[4*i:])) }
	const headerSize, bitsPerPixel, bytesPerLine, colors = 0, 11, 12, 19
	at := field(headerSize) + 12*field(colors) + y*field(bytesPerLine) + x*field(bitsPerPixel)/8
	return uint32(dump[at+2])<<16 | uint32(dump[at+1])<<8 | uint32(dump[at])
}

func TestWindow(t *testing.T) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	t.Setenv("DISPLAY", xvfb.Display(t))
	must(t, glfw.Init())
	defer glfw.Terminate()
	WindowHints()
	window, err := glfw.CreateWindow(64, 48, "Kiln", nil, nil)
	must(t, err)
	window.SetPos(0, 0)
	d, err := OpenWindow(window, Options{Debug: true})
	must(t, err)
	defer func() { must(t, d.Close()) }()

	const top, bottom = 0xff8010, 0x2040c0
	newPicture := func(width, height int) gpu.Texture {
		var texels []byte
		for i := range width * height {
			color := uint32(top)
			if i/width >= height/2 {
				color = bottom
			}
			texels = binary.BigEndian.AppendUint32(texels, color<<8|0xff)
		}
		must(t, d.Begin())
		picture := newTexture(t, d, gpu.TextureDesc{Format: gpu.RGBA8SRGB, Width: width, Height: height, Target: true})
		picture.Write(0, 0, texels)
		must(t, d.End())
		return picture
	}
	frame := func(picture gpu.Texture, vsync bool) {
		must(t, d.Begin())
		must(t, d.End())
		must(t, d.Present(picture, vsync))
	}
	// shows presents until the picture fills a window of this size.
	shows := func(picture gpu.Texture, vsync bool, width, height int) {
		t.Helper()
		window.SetSize(width, height)
		for deadline := time.Now().Add(20 * time.Second); ; {
			glfw.PollEvents()
			frame(picture, vsync)
			first, last := screenPixel(t, 1, 1), screenPixel(t, width-2, height-2)
			if first == top && last == bottom {
				return
			}
			if time.Now().After(deadline) {
				t.Fatalf("a %dx%d window shows %06x and %06x", width, height, first, last)
			}
		}
	}
	small, large := newPicture(64, 48), newPicture(200, 120)
	shows(small, true, 64, 48)
	shows(large, true, 200, 120)
	shows(small, false, 300, 200) // scaled
	window.Hide()
	frame(large, false)
	window.Show()
	shows(large, false, 200, 120)

	if allocations := testing.AllocsPerRun(20, func() { frame(large, false) }); allocations != 0 {
		t.Errorf("a frame allocates %v times", allocations)
	}
}
