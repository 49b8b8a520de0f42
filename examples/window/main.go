// Window shows the glTF model that its argument names, until Escape is pressed.
package main

import (
	"context"
	"runtime"
	"time"

	"github.com/go-gl/glfw/v3.3/glfw"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/examples/internal/example"
	"github.com/kiln-render/kiln/gpu/opengl"
)

func init() { runtime.LockOSThread() } // GLFW needs the main thread

func main() {
	model := example.Model()
	example.Check(glfw.Init())
	defer glfw.Terminate()
	opengl.WindowHints()
	window := example.Must(glfw.CreateWindow(640, 360, "Kiln", nil, nil))
	device := example.Must(opengl.OpenWindow(window, opengl.Options{}))

	// With Fallback, a frame draws a stand-in for a shader that is not ready yet.
	r := example.Must(kiln.New(device, kiln.Options{Settings: kiln.Settings{Policy: kiln.Fallback, Skybox: true}}))
	example.Must(r.Scene().Add(model)).PlayAll()

	for last := time.Now(); !window.ShouldClose() && window.GetKey(glfw.KeyEscape) != glfw.Press; glfw.PollEvents() {
		step := time.Since(last)
		last = last.Add(step)
		r.Settings.Width, r.Settings.Height = window.GetFramebufferSize()
		example.Must(r.Frame(context.Background(), step))
		example.Check(r.Present())
	}
	example.Check(r.Close())
	example.Check(device.Close())
}
