package opengl

import (
	"fmt"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/gpu"
)

const litVertex = `
layout(std140) uniform PassBlock { mat4 viewProjection; };
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 3) in vec2 uv0;
layout(location = 4) in mat3x4 world;
layout(location = 0) out vec2 uv;
layout(location = 1) out vec3 worldNormal;
void main() {
	uv = uv0;
	worldNormal = vec4(normal, 0.0) * world;
	gl_Position = kilnClip(viewProjection * vec4(vec4(position, 1.0) * world, 1.0));
}`

var identityRows = gpu.Instance{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}

// material is a small lit shader, different for each id, that reads every slot.
type material struct {
	id    int
	state gpu.PipelineState
}

func (m *material) desc() *gpu.ProgramDesc {
	var desc gpu.ProgramDesc
	var uniforms, fetches strings.Builder
	for _, slot := range m.state.Textures {
		desc.Samplers = append(desc.Samplers, slot.Name)
		kind, fetch := "sampler2D", "texture(%s, uv)"
		if slot.Sampler.Compare {
			kind, fetch = "sampler2DShadow", "texture(%s, vec3(uv, 0.5))"
		} else if slot.Shape.Samples > 1 {
			kind, fetch = "sampler2DMS", "texelFetch(%s, ivec2(uv), 1)"
		} else if slot.Shape.Kind != gpu.Texture2D {
			kind, fetch = map[gpu.TextureKind]string{gpu.TextureArray: "sampler2DArray", gpu.TextureCube: "samplerCube"}[slot.Shape.Kind], "texture(%s, vec3(uv, 1.0))"
		}
		fmt.Fprintf(&uniforms, "uniform %s %s;\n", kind, slot.Name)
		fmt.Fprintf(&fetches, " * "+fetch, slot.Name)
	}
	desc.Shaders[gpu.VertexStage].Source = litVertex
	desc.Shaders[gpu.PixelStage].Source = fmt.Sprintf(`%s
layout(std140) uniform MaterialBlock { vec4 tint; };
layout(location = 0) in vec2 uv;
layout(location = 1) in vec3 worldNormal;
layout(location = 0) out vec4 color;
void main() {
	float light = max(normalize(worldNormal).z, 0.0);
	color = tint%s * (light + pow(light, %d.5));
}`, &uniforms, &fetches, m.id+2)
	return &desc
}

// build links the material, or restores it if there is a binary, and primes it.
func (m *material) build(c gpu.Compiler, binary []byte) (_ gpu.Pipeline, _ []byte, err error) {
	var program gpu.Program
	if desc := m.desc(); binary == nil {
		program, binary, err = c.Link(desc)
	} else {
		program, err = c.Restore(binary, desc.Samplers)
	}
	if err != nil {
		return nil, nil, err
	}
	pipeline, err := c.NewPipeline(program, &m.state)
	if err != nil {
		return nil, nil, err
	}
	return pipeline, binary, c.Prime(pipeline)
}

// startWorkers runs job on each of count attached compilers, and returns a
// function that waits for them.
func startWorkers(t testing.TB, dev gpu.Device, count int, job func(gpu.Compiler) error) (wait func()) {
	var group sync.WaitGroup
	for range count {
		c, err := dev.NewCompiler()
		must(t, err)
		group.Go(func() {
			runtime.LockOSThread()
			defer c.Detach()
			err := c.Attach()
			if err == nil {
				err = job(c)
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	return group.Wait
}

// stage draws as a frame would, and so unlike the primer wherever that should
// not matter: sizes, contents, culling, viewport and instances.
type stage struct {
	t                         testing.TB
	dev                       gpu.Device
	mesh                      gpu.Mesh
	instances, pass, material gpu.Buffer
	textures                  map[gpu.TextureDesc]gpu.Texture
	scratch                   gpu.Pass
}

// newStage belongs in a batch.
func newStage(t testing.TB, dev gpu.Device) *stage {
	filled := func(kind gpu.BufferKind, data []byte) gpu.Buffer {
		b, err := dev.NewBuffer(kind, len(data))
		must(t, err)
		b.Write(0, data)
		return b
	}
	var vertices []gpu.Vertex
	for _, corner := range []mgl32.Vec2{{-2, -2}, {-2, 2}, {0.5, 2}, {0.5, -2}} {
		vertices = append(vertices, gpu.Vertex{Position: corner.Vec3(0.5), Normal: mgl32.Vec3{0, 0, 1}, UV: corner})
	}
	identity := mgl32.Ident4()
	return &stage{
		t: t, dev: dev, textures: map[gpu.TextureDesc]gpu.Texture{},
		mesh: gpu.Mesh{
			Vertices:   filled(gpu.VertexBuffer, gpu.Bytes(vertices)),
			Extras:     filled(gpu.VertexBuffer, gpu.Bytes(make([]gpu.VertexExtra, 4))),
			Skin:       filled(gpu.VertexBuffer, gpu.Bytes(make([]gpu.VertexSkin, 4))),
			Indices:    filled(gpu.IndexBuffer, gpu.Bytes([]uint32{0, 1, 2, 0, 2, 3})),
			IndexCount: 6,
		},
		instances: filled(gpu.VertexBuffer, gpu.Bytes([]gpu.Instance{{}, identityRows, identityRows})),
		pass:      filled(gpu.UniformBuffer, gpu.Bytes(identity[:])),
		material:  filled(gpu.UniformBuffer, gpu.Bytes([]mgl32.Vec4{{0, 1, 0, 1}})),
	}
}

func (s *stage) texture(desc gpu.TextureDesc) gpu.Texture {
	if desc.Format == gpu.NoFormat {
		return nil
	}
	if s.textures[desc] == nil {
		made, err := s.dev.NewTexture(desc)
		must(s.t, err)
		s.textures[desc] = made
	}
	return s.textures[desc]
}

// draw encodes a pass, which leaves the left of a 16x12 target green if the
// state has no textures. It returns the target.
func (s *stage) draw(pipeline gpu.Pipeline, state *gpu.PipelineState) gpu.Texture {
	var textures [gpu.MaxTextures]gpu.Texture
	for i, slot := range state.Textures {
		desc := gpu.TextureDesc{Format: slot.Shape.Format, Width: 100, Height: 37, Samples: int(slot.Shape.Samples)}
		if slot.Shape.PowerOfTwoWidth {
			desc.Width = 64
		}
		if slot.Shape.PowerOfTwoHeight {
			desc.Height = 1
		}
		if slot.Shape.Mipmapped {
			desc.Levels = 7
		}
		switch desc.Kind = slot.Shape.Kind; desc.Kind {
		case gpu.TextureArray:
			desc.Layers = 5
		case gpu.TextureCube:
			desc.Height = desc.Width
		}
		textures[i] = s.texture(desc)
	}
	target := gpu.TextureDesc{Format: state.Target.Color, Width: 16, Height: 12, Samples: int(state.Target.Samples), Target: true}
	s.scratch = gpu.Pass{Color: s.texture(target), LoadColor: gpu.Clear, LoadDepth: gpu.Clear, ClearDepth: 1, DiscardDepth: true}
	for i, format := range state.Target.MoreColors {
		target.Format = format
		s.scratch.MoreColors[i].Texture = s.texture(target)
	}
	s.scratch.StencilReference = 7
	target.Format = state.Target.Depth
	s.scratch.Depth = s.texture(target)

	s.dev.BeginPass(&s.scratch)
	s.dev.SetViewport(0, 0, 15, 12)
	s.dev.SetRaster(gpu.Raster{Mirrored: true})
	s.dev.BindPipeline(pipeline)
	s.dev.BindUniforms(gpu.PassBlock, s.pass)
	s.dev.BindUniforms(gpu.MaterialBlock, s.material)
	for i, slot := range state.Textures {
		s.dev.BindTexture(i, textures[i], slot.Sampler)
	}
	s.dev.BindMesh(&s.mesh)
	s.dev.Draw(s.instances, 1, 2)
	s.dev.EndPass()
	return s.scratch.Color
}

// frame draws in a batch of its own, and waits for it.
func (s *stage) frame(pipeline gpu.Pipeline, state *gpu.PipelineState) {
	must(s.t, s.dev.Begin())
	s.draw(pipeline, state)
	must(s.t, s.dev.End())
	must(s.t, s.dev.Finish())
}

func openStage(t testing.TB, options Options) (opened, *stage) {
	dev := openHeadless(t, options)
	must(t, dev.Begin())
	s := newStage(t, dev)
	must(t, dev.End())
	return dev, s
}
