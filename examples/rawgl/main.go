// Rawgl draws with OpenGL itself, before and after Kiln, in a window whose loop and
// swap it keeps: a blue backdrop, then a glTF model, then a translucent yellow band.
// Escape ends it.
package main

import (
	"context"
	"log"
	"runtime"

	"github.com/go-gl/gl/v4.1-core/gl"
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
	window := example.Must(glfw.CreateWindow(640, 360, "Kiln in a host", nil, nil))
	window.MakeContextCurrent()
	glfw.SwapInterval(1)
	example.Check(gl.Init())
	host := newPainter()

	// Composite blends Kiln's picture, transparent around the model, over the host's.
	device := example.Must(opengl.OpenWindow(window, opengl.Options{HostSwaps: true, Composite: true}))
	r := example.Must(kiln.New(device, kiln.Options{Settings: kiln.Settings{Policy: kiln.Fallback}}))
	example.Must(r.Scene().Add(model))

	for ; !window.ShouldClose() && window.GetKey(glfw.KeyEscape) != glfw.Press; glfw.PollEvents() {
		width, height := window.GetFramebufferSize()
		host.fill(0, width, height, [4]float32{0, 0.2, 0.6, 1})

		r.Settings.Width, r.Settings.Height = width, height
		example.Must(r.Frame(context.Background(), 0))
		example.Check(r.Present())

		host.fill(height/2-8, width, 16, [4]float32{1, 1, 0, 0.5})
		window.SwapBuffers()
	}
	example.Check(r.Close())
	example.Check(device.Close())
}

// painter is the host's own renderer.
type painter struct {
	program, vertexArray uint32
	color                int32
}

func newPainter() *painter {
	p := &painter{program: gl.CreateProgram()}
	p.attach(gl.VERTEX_SHADER, `void main() { gl_Position = vec4(gl_VertexID == 1 ? 3 : -1, gl_VertexID == 2 ? 3 : -1, 0, 1); }`)
	p.attach(gl.FRAGMENT_SHADER, `uniform vec4 color; out vec4 result; void main() { result = color; }`)
	gl.LinkProgram(p.program)
	var linked int32
	if gl.GetProgramiv(p.program, gl.LINK_STATUS, &linked); linked == gl.FALSE {
		log.Fatal("the host's program did not link")
	}
	p.color = gl.GetUniformLocation(p.program, gl.Str("color\x00"))
	gl.GenVertexArrays(1, &p.vertexArray)
	return p
}

func (p *painter) attach(stage uint32, text string) {
	source, free := gl.Strs("#version 410 core\n" + text + "\x00")
	defer free()
	shader := gl.CreateShader(stage)
	gl.ShaderSource(shader, 1, source, nil)
	gl.CompileShader(shader)
	gl.AttachShader(p.program, shader)
	gl.DeleteShader(shader)
}

// fill blends a band of colour into the window. It sets the state that it needs and
// restores none, for Kiln assumes none. Package opengl lists what Kiln leaves behind.
func (p *painter) fill(bottom, width, height int, color [4]float32) {
	gl.Viewport(0, int32(bottom), int32(width), int32(height))
	gl.Enable(gl.BLEND)
	gl.BlendFunc(gl.SRC_ALPHA, gl.ONE_MINUS_SRC_ALPHA)
	gl.UseProgram(p.program)
	gl.Uniform4f(p.color, color[0], color[1], color[2], color[3])
	gl.BindVertexArray(p.vertexArray)
	gl.DrawArrays(gl.TRIANGLES, 0, 3)
}
