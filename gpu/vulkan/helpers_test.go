package vulkan

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"testing"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/internal/device"
	"github.com/kiln-render/kiln/gpu/internal/hal"
)

// TestMain keeps the driver's cache out of the user's.
func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "kiln-vulkan")
	if err := errors.Join(err, os.Setenv("MESA_SHADER_CACHE_DIR", dir), flag.Set("rapid.seed", "1")); err != nil {
		panic(err)
	}
	code := m.Run()
	_ = os.RemoveAll(dir)
	os.Exit(code)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// opened is a device, and the back end behind it.
type opened struct {
	*device.Device
	b       *backend
	workers *workers
}

// workers remembers the back end's last compiler.
type workers struct {
	*backend
	last *compiler
}

func (w *workers) NewCompiler() (hal.Compiler, error) {
	c, err := w.backend.NewCompiler()
	w.last = c.(*compiler)
	return c, err
}

// openDevice validates in tests, and not in benchmarks.
func openDevice(t testing.TB, s setup) opened {
	t.Helper()
	_, debug := t.(*testing.T)
	b, err := openBackend(Options{Debug: debug}, s)
	must(t, err)
	w := &workers{backend: b}
	d := opened{device.New(w), b, w}
	t.Cleanup(func() { must(t, d.Close()) })
	return d
}

var identity = gpu.Instance{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}

func newBuffer(t testing.TB, d gpu.Device, kind gpu.BufferKind, data []byte) gpu.Buffer {
	t.Helper()
	b, err := d.NewBuffer(kind, len(data))
	must(t, err)
	b.Write(0, data)
	return b
}

func newTexture(t testing.TB, d gpu.Device, desc gpu.TextureDesc) gpu.Texture {
	t.Helper()
	texture, err := d.NewTexture(desc)
	must(t, err)
	return texture
}

func linkProgram(c gpu.Compiler, sources [2]string, samplers ...string) (gpu.Program, []byte, error) {
	desc := gpu.ProgramDesc{Samplers: samplers}
	for stage, source := range sources {
		code, err := c.Compile(gpu.Stage(stage), source)
		if err != nil {
			return nil, nil, err
		}
		desc.Shaders[stage] = gpu.Shader{Source: source, Code: code}
	}
	return c.Link(&desc)
}

const litPassBlock = `
layout(std140) uniform PassBlock { mat4 viewProjection; int count; vec4 eye; vec4 lights[8]; };
`

const litVertex = litPassBlock + `
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 3) in vec2 uv;
layout(location = 4) in mat3x4 world;
layout(location = 0) out vec3 worldPosition;
layout(location = 1) out vec3 worldNormal;
layout(location = 2) out vec2 texel;
void main() {
	worldPosition = vec4(position, 1) * world;
	worldNormal = vec4(normal, 0) * world;
	texel = uv;
	gl_Position = kilnClip(viewProjection * vec4(worldPosition, 1));
}`

// litPixel is like a real material: textured, with a loop over a uniform count
// of lights. No two that it returns are alike, so none is in the driver's cache.
func litPixel() string {
	return litPassBlock + fmt.Sprintf(`
uniform sampler2D base, bumps, surface, glow;
layout(location = 0) in vec3 worldPosition;
layout(location = 1) in vec3 worldNormal;
layout(location = 2) in vec2 texel;
layout(location = 0) out vec4 color;
void main() {
	color = texture(glow, texel) * %.7f;
	for (int i = 0; i < count; i++) {
		vec3 n = normalize(worldNormal + texture(bumps, texel).xyz), v = normalize(eye.xyz - worldPosition);
		vec3 l = normalize(lights[i].xyz - worldPosition), h = normalize(l + v);
		vec2 s = texture(surface, texel).gb;
		float a2 = s.x * s.x + 0.01, nh = max(dot(n, h), 0), nl = max(dot(n, l), 0), d = nh * nh * (a2 - 1) + 1;
		vec3 albedo = texture(base, texel).rgb, f0 = mix(vec3(0.04), albedo, s.y);
		vec3 f = f0 + (1 - f0) * pow(1 - max(dot(v, h), 0), 5);
		color.rgb += (albedo * (1 - s.y) + f * a2 / (d * d)) * nl * lights[i].w;
	}
}`, rand.Float32())
}

var litSamplers = []string{"base", "bumps", "surface", "glow"}

// stage is a triangle that covers a target, and all that the lit shaders read.
type stage struct {
	opened
	pass             gpu.Pass
	mesh             gpu.Mesh
	instances, block gpu.Buffer
	blockData        []byte
	textures         map[gpu.TextureShape]gpu.Texture
	shapes           []gpu.TextureShape
}

func newStage(t testing.TB, d opened, size int) *stage {
	t.Helper()
	must(t, d.Begin())
	s := &stage{opened: d, textures: map[gpu.TextureShape]gpu.Texture{}}
	s.pass = gpu.Pass{
		Color:     newTexture(t, d, gpu.TextureDesc{Format: gpu.RGBA16F, Width: size, Height: size, Target: true}),
		Depth:     newTexture(t, d, gpu.TextureDesc{Format: gpu.Depth32F, Width: size, Height: size, Target: true}),
		LoadColor: gpu.Clear, LoadDepth: gpu.Clear, ClearDepth: 1,
	}
	var vertices []gpu.Vertex
	for _, corner := range []mgl32.Vec2{{-1, -1}, {3, -1}, {-1, 3}} {
		vertices = append(vertices, gpu.Vertex{Position: corner.Vec3(0.5), Normal: mgl32.Vec3{0, 0, 1}, UV: corner})
	}
	s.mesh = gpu.Mesh{
		Vertices: newBuffer(t, d, gpu.VertexBuffer, gpu.Bytes(vertices)),
		Indices:  newBuffer(t, d, gpu.IndexBuffer, gpu.Bytes([]uint32{0, 1, 2})), IndexCount: 3,
	}
	s.instances = newBuffer(t, d, gpu.VertexBuffer, gpu.Bytes([]gpu.Instance{identity}))
	s.blockData = make([]byte, 256)
	matrix := mgl32.Ident4()
	copy(s.blockData, gpu.Bytes(matrix[:]))
	s.blockData[64] = 2 // lights
	s.block = newBuffer(t, d, gpu.UniformBuffer, s.blockData)
	for _, desc := range []gpu.TextureDesc{
		{Format: gpu.RGBA8SRGB, Width: 64, Height: 64, Levels: 7},
		{Format: gpu.RGBA8, Width: 50, Height: 32, Levels: 6},
		{Format: gpu.RGBA16F, Width: 20, Height: 20},
	} {
		s.textures[desc.Shape()] = newTexture(t, d, desc)
		s.shapes = append(s.shapes, desc.Shape())
	}
	must(t, d.End())
	return s
}

// state varies with n in what a driver might specialise on.
func (s *stage) state(n int) *gpu.PipelineState {
	state := &gpu.PipelineState{Target: gpu.Target{Color: gpu.RGBA16F, Depth: gpu.Depth32F}}
	if n%4 == 3 {
		state.Blend = gpu.Blend{SrcColor: gpu.One, DstColor: gpu.OneMinusSrcAlpha, SrcAlpha: gpu.One, DstAlpha: gpu.OneMinusSrcAlpha}
		state.Depth.ReadOnly = true
	}
	for slot, name := range litSamplers {
		state.Textures = append(state.Textures, gpu.TextureSlot{
			Name: name, Shape: s.shapes[(n+slot)%len(s.shapes)],
			Sampler: gpu.Sampler{WrapU: gpu.Wrap(n / 3 % 3), Mag: gpu.Filter(n / 2 % 2)},
		})
	}
	return state
}

// pso is a pipeline with the state it was made for.
type pso struct {
	gpu.Pipeline
	state  *gpu.PipelineState
	binary []byte
}

func (s *stage) link(c gpu.Compiler, pixel string, n int) (pso, error) {
	program, binary, err := linkProgram(c, [2]string{litVertex, pixel}, litSamplers...)
	if err != nil {
		return pso{}, err
	}
	p := pso{state: s.state(n), binary: binary}
	p.Pipeline, err = c.NewPipeline(program, p.state)
	return p, err
}

func (s *stage) build(c gpu.Compiler, n int) (pso, error) {
	p, err := s.link(c, litPixel(), n)
	if err != nil {
		return pso{}, err
	}
	return p, c.Prime(p.Pipeline)
}

// frame draws with each pipeline and waits for the result.
func (s *stage) frame(t testing.TB, psos ...pso) {
	must(t, s.Begin())
	s.draw(psos...)
	must(t, s.End())
	must(t, s.Finish())
}

func (s *stage) draw(psos ...pso) {
	s.block.Write(0, s.blockData)
	s.BeginPass(&s.pass)
	s.BindUniforms(gpu.PassBlock, s.block)
	s.BindMesh(&s.mesh)
	for _, p := range psos {
		s.BindPipeline(p.Pipeline)
		for slot, texture := range p.state.Textures {
			s.BindTexture(slot, s.textures[texture.Shape], texture.Sampler)
		}
		s.Draw(s.instances, 0, 1)
	}
	s.EndPass()
}

func (s *stage) worker(t testing.TB) gpu.Compiler {
	t.Helper()
	c, err := s.NewCompiler()
	must(t, err)
	must(t, c.Attach())
	t.Cleanup(c.Detach)
	return c
}
