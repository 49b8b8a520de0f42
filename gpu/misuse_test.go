package gpu_test

import (
	"bytes"
	"cmp"
	"strings"
	"testing"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/null"
)

// kit is a device with what a correct draw needs. It turns color green.
type kit struct {
	gpu.Device
	t                            testing.TB
	program, computeProgram      gpu.Program
	pipeline, compute            gpu.Pipeline
	mesh                         gpu.Mesh
	instances, uniforms, storage gpu.Buffer
	color, depth, image          gpu.Texture
	// err is what a misuse got back at once.
	err error
}

var pixel = gpu.TextureDesc{Format: gpu.RGBA8, Width: 1, Height: 1}

// newKit belongs in a batch.
func newKit(t testing.TB, dev gpu.Device) *kit {
	k := &kit{Device: dev, t: t}
	k.mesh = gpu.Mesh{
		Vertices:   k.buffer(gpu.VertexBuffer, gpu.Bytes([]gpu.Vertex{{Position: mgl32.Vec3{-1, -1}}, {Position: mgl32.Vec3{4, -1}}, {Position: mgl32.Vec3{-1, 4}}})),
		Indices:    k.buffer(gpu.IndexBuffer, gpu.Bytes([]uint32{0, 1, 2})),
		IndexCount: 3,
	}
	k.instances = k.buffer(gpu.VertexBuffer, gpu.Bytes(make([]gpu.Instance, 2)))
	k.uniforms, k.storage = k.buffer(gpu.UniformBuffer, make([]byte, 16)), k.buffer(gpu.StorageBuffer, make([]byte, 16))
	k.color, k.image = k.target(gpu.RGBA8, 1), k.texture(pixel)
	k.depth = k.target(gpu.Depth32F, 1)
	k.program = k.link(gpu.ProgramDesc{Shaders: [2]gpu.Shader{
		k.compile(gpu.VertexStage, "layout(location = 0) in vec4 position; void main() { gl_Position = kilnClip(position); }"),
		k.compile(gpu.PixelStage, "layout(location = 0) out vec4 color; void main() { color = vec4(0, 1, 0, 1); }"),
	}})
	k.computeProgram = k.link(gpu.ProgramDesc{Compute: k.compile(gpu.ComputeStage, "layout(local_size_x = 1) in; void main() {}")})
	k.pipeline, k.compute = k.join(gpu.PipelineState{}), k.join(gpu.PipelineState{Compute: true, Buffers: []string{"Data"}})
	must(t, k.err)
	return k
}

func (k *kit) keep(err error) { k.err = cmp.Or(k.err, err) }

func (k *kit) buffer(kind gpu.BufferKind, data []byte) gpu.Buffer {
	b, err := k.NewBuffer(kind, len(data))
	if k.keep(err); err == nil {
		b.Write(0, data)
	}
	return b
}

func (k *kit) texture(desc gpu.TextureDesc) gpu.Texture {
	t, err := k.NewTexture(desc)
	k.keep(err)
	return t
}

func (k *kit) target(format gpu.Format, side int) gpu.Texture {
	return k.texture(gpu.TextureDesc{Format: format, Width: side, Height: side, Target: true})
}

func (k *kit) compile(stage gpu.Stage, source string) gpu.Shader {
	code, err := k.SerialCompiler().Compile(stage, source)
	k.keep(err)
	return gpu.Shader{Source: source, Code: code}
}

func (k *kit) link(desc gpu.ProgramDesc) gpu.Program {
	program, _, err := k.SerialCompiler().Link(&desc)
	k.keep(err)
	return program
}

func (k *kit) join(state gpu.PipelineState) gpu.Pipeline {
	program := k.program
	if state.Compute {
		program = k.computeProgram
	}
	pipeline, err := k.SerialCompiler().NewPipeline(program, &state)
	k.keep(err)
	return pipeline
}

// draw is a correct pass, but for what change does before its draw.
func (k *kit) draw(pass gpu.Pass, change func()) {
	k.BeginPass(&pass)
	k.BindPipeline(k.pipeline)
	k.BindMesh(&k.mesh)
	change()
	k.Draw(k.instances, 0, 1)
	k.EndPass()
}

func (k *kit) pass(pass gpu.Pass)   { k.draw(pass, func() {}) }
func (k *kit) inPass(change func()) { k.draw(gpu.Pass{Color: k.color}, change) }

func (k *kit) withMesh(change func(*gpu.Mesh)) {
	mesh := k.mesh
	change(&mesh)
	k.inPass(func() { k.BindMesh(&mesh) })
}

func (k *kit) betweenBatches(f func()) {
	must(k.t, k.End())
	f()
	must(k.t, k.Begin())
}

func (k *kit) dispatch(d gpu.Dispatch) { k.Device.(gpu.Computer).Dispatch(&d) }

func (k *kit) wantGreen(target gpu.Texture) {
	got := make([]byte, 4)
	if must(k.t, target.Read(got)); k.Caps().Backend != "null" && !bytes.Equal(got, []byte{0, 255, 0, 255}) {
		k.t.Errorf("got %v, want green", got)
	}
}

func released[T interface{ Release() }](object T) T {
	object.Release()
	return object
}

// misuses are listed by a part of their error.
var misuses = map[string]func(*kit){
	"Begin again":            func(k *kit) { k.keep(k.Begin()) },
	"End without Begin":      func(k *kit) { k.betweenBatches(func() { k.keep(k.End()) }) },
	"End before EndPass":     func(k *kit) { k.BeginPass(&gpu.Pass{Color: k.color}) },
	"EndPass outside a pass": func(k *kit) { k.EndPass() },
	"Draw outside a pass":    func(k *kit) { k.Draw(k.instances, 0, 1) },
	"BeginPass belongs":      func(k *kit) { k.inPass(func() { k.BeginPass(&gpu.Pass{Color: k.color}) }) },
	"NewTexture belongs":     func(k *kit) { k.betweenBatches(func() { k.texture(pixel) }) },
	"Write belongs between":  func(k *kit) { k.betweenBatches(func() { k.uniforms.Write(0, []byte{1}) }) },
	"Write belongs outside":  func(k *kit) { k.inPass(func() { k.image.Write(0, 0, make([]byte, 4)) }) },
	"compiler belongs":       func(k *kit) { k.inPass(func() { k.join(gpu.PipelineState{}) }) },

	"not 0":              func(k *kit) { k.buffer(gpu.IndexBuffer, nil) },
	"no buffer kind 9":   func(k *kit) { k.buffer(9, []byte{1}) },
	"do not fit":         func(k *kit) { k.uniforms.Write(15, []byte{1, 2}) },
	"a released buffer":  func(k *kit) { released(k.buffer(gpu.IndexBuffer, []byte{1})).Write(0, []byte{1}) },
	"each side":          func(k *kit) { k.texture(gpu.TextureDesc{Format: gpu.RGBA8}) },
	"unknown format":     func(k *kit) { k.texture(gpu.TextureDesc{Width: 1, Height: 1}) },
	"have 2 levels":      func(k *kit) { k.texture(gpu.TextureDesc{Format: gpu.R8, Width: 1, Height: 1, Levels: 2}) },
	"have 3 layers":      func(k *kit) { k.texture(gpu.TextureDesc{Format: gpu.R8, Width: 1, Height: 1, Layers: 3}) },
	"six square":         func(k *kit) { k.texture(gpu.TextureDesc{Format: gpu.R8, Width: 1, Height: 2, Kind: gpu.TextureCube}) },
	"cannot draw to BC1": func(k *kit) { k.target(gpu.BC1, 4) },
	"not whole rows":     func(k *kit) { k.image.Write(0, 1, make([]byte, 4)) },
	"needs level 1":      func(k *kit) { k.image.Write(1, 0, make([]byte, 4)) },
	"room for 4 bytes":   func(k *kit) { k.keep(k.color.Read(make([]byte, 3))) },
	"not Depth32F":       func(k *kit) { k.keep(k.depth.Read(make([]byte, 4))) },
	"alike in format":    func(k *kit) { k.CopyTexture(k.depth, 0, k.color) },

	"needs an attachment": func(k *kit) { k.pass(gpu.Pass{}) },
	"a live target":       func(k *kit) { k.pass(gpu.Pass{Color: k.image}) },
	"a depth format":      func(k *kit) { k.pass(gpu.Pass{Color: k.depth}) },
	"differ in size":      func(k *kit) { k.pass(gpu.Pass{Color: k.color, Depth: k.target(gpu.Depth32F, 2)}) },
	"of layer 1":          func(k *kit) { k.pass(gpu.Pass{Color: k.color, ColorLayer: 1}) },
	"no load action":      func(k *kit) { k.pass(gpu.Pass{Color: k.color, LoadColor: 7}) },
	"attached twice":      func(k *kit) { k.pass(gpu.Pass{Color: k.color, MoreColors: [3]gpu.Attachment{{Texture: k.color}}}) },
	"have a gap":          func(k *kit) { k.pass(gpu.Pass{Depth: k.depth, MoreColors: [3]gpu.Attachment{{Texture: k.color}}}) },
	"Reads must hold":     func(k *kit) { k.pass(gpu.Pass{Color: k.color, Reads: []gpu.Texture{released(k.texture(pixel))}}) },

	"no cull mode":       func(k *kit) { k.inPass(func() { k.SetRaster(gpu.Raster{Cull: 5}) }) },
	"graphics pipeline":  func(k *kit) { k.inPass(func() { k.BindPipeline(k.compute) }) },
	"a live uniform":     func(k *kit) { k.inPass(func() { k.BindUniforms(gpu.PassBlock, k.instances) }) },
	"no texture slot 16": func(k *kit) { k.inPass(func() { k.BindTexture(16, k.image, gpu.Sampler{}) }) },
	"a valid sampler":    func(k *kit) { k.inPass(func() { k.BindTexture(0, k.image, gpu.Sampler{Mag: gpu.NoMipmaps}) }) },
	"pass's own target":  func(k *kit) { k.inPass(func() { k.BindTexture(0, k.color, gpu.Sampler{}) }) },
	"missing from Pass.Reads": func(k *kit) {
		k.pass(gpu.Pass{Depth: k.depth})
		k.inPass(func() { k.BindTexture(0, k.depth, gpu.Sampler{}) })
	},
	"BindTexture(1) needs a live texture of this device": func(k *kit) {
		other := null.Open(null.Options{})
		must(k.t, other.Begin())
		foreign := (&kit{Device: other}).texture(pixel)
		k.inPass(func() { k.BindTexture(1, foreign, gpu.Sampler{}) })
	},
	"a live index buffer": func(k *kit) { k.withMesh(func(m *gpu.Mesh) { m.Indices = m.Vertices }) },
	"has 4 indices":       func(k *kit) { k.withMesh(func(m *gpu.Mesh) { m.IndexCount = 4 }) },
	"each stream":         func(k *kit) { k.withMesh(func(m *gpu.Mesh) { m.Skin = k.uniforms }) },
	"instances from 1":    func(k *kit) { k.inPass(func() { k.Draw(k.instances, 1, 2) }) },
	"instances from -1":   func(k *kit) { k.inPass(func() { k.Draw(k.instances, -1, 2) }) },
	"lacks a vertex stream": func(k *kit) {
		skinned := k.join(gpu.PipelineState{Layout: gpu.WithSkin})
		k.inPass(func() { k.BindPipeline(skinned) })
	},
	"of the kind cube": func(k *kit) {
		p := k.join(gpu.PipelineState{Textures: []gpu.TextureSlot{{Name: "sky", Shape: gpu.TextureShape{Format: gpu.RGBA8, Kind: gpu.TextureCube}}}})
		k.inPass(func() {
			k.BindPipeline(p)
			k.BindTexture(0, k.image, gpu.Sampler{})
		})
	},
	`storage block "Lights"`: func(k *kit) {
		p := k.join(gpu.PipelineState{Buffers: []string{"Lights"}})
		k.inPass(func() { k.BindPipeline(p) })
	},

	"topology is out of range": func(k *kit) { k.join(gpu.PipelineState{Topology: 3}) },
	"no pass can have":         func(k *kit) { k.join(gpu.PipelineState{Target: gpu.Target{Depth: gpu.RGBA8}}) },
	`slot "map"`:               func(k *kit) { k.join(gpu.PipelineState{Textures: []gpu.TextureSlot{{Name: "map"}}}) },
	"17 sampler slots":         func(k *kit) { k.link(gpu.ProgramDesc{Samplers: make([]string, 17)}) },
	"Prime needs a live":       func(k *kit) { k.keep(k.SerialCompiler().Prime(released(k.join(gpu.PipelineState{})))) },
	"live compute pipeline":    func(k *kit) { k.dispatch(gpu.Dispatch{Pipeline: k.pipeline}) },
	"and 1 buffers":            func(k *kit) { k.dispatch(gpu.Dispatch{Pipeline: k.compute}) },
	"a live storage buffer":    func(k *kit) { k.dispatch(gpu.Dispatch{Pipeline: k.compute, Buffers: []gpu.Buffer{k.uniforms}}) },
	"each count":               func(k *kit) { k.dispatch(gpu.Dispatch{Pipeline: k.compute, Groups: [3]int{1 << 16, 1, 1}}) },
	`"Tally" readonly`: func(k *kit) {
		k.link(gpu.ProgramDesc{Buffers: []string{"Table", "Tally"}, Shaders: [2]gpu.Shader{
			k.compile(gpu.VertexStage, "layout(std430) readonly buffer Table { vec4 place; }; void main() { gl_Position = place; }"),
			k.compile(gpu.PixelStage, "layout(std430) buffer Tally { uint count; }; void main() { count++; }"),
		}})
	},
	"that it is attached to": func(k *kit) {
		c, err := k.NewCompiler()
		must(k.t, err)
		defer c.Detach()
		_, _, k.err = c.Link(&gpu.ProgramDesc{})
	},
}

func TestTheSameMisuseGetsTheSameError(t *testing.T) {
	first := map[string]string{}
	onEachBackend(t, func(t *testing.T, dev gpu.Device) {
		must(t, dev.Begin())
		k := newKit(t, dev)
		must(t, dev.End())
		for want, misuse := range misuses {
			must(t, dev.Begin())
			k.err = nil
			misuse(k)
			err := cmp.Or(k.err, dev.End())
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("want an error with %q, got %v", want, err)
				continue
			}
			if first[want] = cmp.Or(first[want], err.Error()); first[want] != err.Error() {
				t.Errorf("got %q, and on another back end %q", err, first[want])
			}
		}
		must(t, dev.Begin())
		k.pass(gpu.Pass{Color: k.color, LoadColor: gpu.Clear})
		k.wantGreen(k.color)
		must(t, dev.End())
	})
}

func TestADrawMayDepartFromItsPipelinesTarget(t *testing.T) {
	onEachBackend(t, func(t *testing.T, dev gpu.Device) {
		must(t, dev.Begin())
		k := newKit(t, dev)
		other := k.target(gpu.RGBA8SRGB, 1)
		k.pass(gpu.Pass{Color: other, Depth: k.depth, LoadColor: gpu.Clear, LoadDepth: gpu.Clear, ClearDepth: 1})
		k.wantGreen(other)
		must(t, dev.End())
	})
}
