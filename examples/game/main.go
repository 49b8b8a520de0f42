// Game is a small third-person game with generated assets. A left click walks, a right
// click throws fire, and Escape ends it. No frame after the first waits for a shader.
//
// "game -bake DIR" writes a cache to ship, with no GPU, and "game -shipped DIR" plays with it.
package main

import (
	"context"
	"errors"
	"flag"
	"runtime"
	"time"

	"github.com/go-gl/glfw/v3.3/glfw"
	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/diskcache"
	"github.com/kiln-render/kiln/examples/internal/example"
	"github.com/kiln-render/kiln/gpu/null"
	"github.com/kiln-render/kiln/gpu/opengl"
)

const width, height = 640, 360

func init() { runtime.LockOSThread() } // GLFW needs the main thread

func main() {
	var caches diskcache.Options
	flag.Func("shipped", "read the cache in `DIR`", func(dir string) error { caches.ShippedDirs = []string{dir}; return nil })
	bakeTo := flag.String("bake", "", "write a cache to `DIR`, and exit")
	if flag.Parse(); *bakeTo != "" {
		bake(context.Background(), *bakeTo)
		return
	}
	example.Check(glfw.Init())
	defer glfw.Terminate()
	opengl.WindowHints()
	window := example.Must(glfw.CreateWindow(width, height, "Kiln", nil, nil))
	device := example.Must(opengl.OpenWindow(window, opengl.Options{}))
	cache := example.Must(diskcache.Open(example.Must(diskcache.DefaultDir()), caches))

	g := newGame(device, cache, width, height)
	window.SetMouseButtonCallback(func(_ *glfw.Window, button glfw.MouseButton, action glfw.Action, _ glfw.ModifierKey) {
		x, y := window.GetCursorPos()
		if units, _ := window.GetSize(); action == glfw.Press {
			g.click(mgl32.Vec2{float32(x), float32(y)}.Mul(float32(g.Settings.Width)/float32(units)), button != glfw.MouseButtonLeft)
		}
	})
	for last := time.Now(); !window.ShouldClose() && window.GetKey(glfw.KeyEscape) != glfw.Press; glfw.PollEvents() {
		step := time.Since(last)
		last = last.Add(step)
		g.Settings.Width, g.Settings.Height = window.GetFramebufferSize()
		g.frame(context.Background(), min(step, time.Second/4))
		example.Check(g.Present())
	}
	example.Check(errors.Join(g.Close(), device.Close(), cache.Close()))
}

// bake covers the garden too, by retaining it, and with Thorough the stand-ins and any size of window.
func bake(ctx context.Context, folder string) {
	cache, device := example.Must(diskcache.Open(folder, diskcache.Options{})), null.Open(null.Options{})
	g := newGame(device, cache, width, height)
	example.Must(g.Scene().Retain(garden()))
	example.Check(g.WarmUp(ctx, kiln.WarmUpOptions{BuildOptions: kiln.BuildOptions{CacheOnly: true}, Thorough: true}))
	example.Check(errors.Join(g.Close(), device.Close(), cache.Close()))
}
