package shaders_test

import (
	"fmt"
	"image"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/hlms/pbs"
	"github.com/kiln-render/kiln/hlms/template"
	"github.com/kiln-render/kiln/hlms/unlit"
	"github.com/kiln-render/kiln/internal/glslang"
	"github.com/kiln-render/kiln/internal/shading"
	"github.com/kiln-render/kiln/shaders"
)

// sets holds the templates of each built-in type.
type sets map[string]*template.Set

func load(t *testing.T) sets {
	t.Helper()
	all := sets{}
	for _, typ := range []hlms.Type{pbs.Type(), unlit.Type(), shading.QuadType(), shading.PlainType()} {
		set, err := template.Load(typ.Templates, template.Folder{Name: "Common", FS: shaders.Common})
		if err != nil {
			t.Fatal(err)
		}
		all[typ.Name] = set
	}
	return all
}

// expand returns both stages of d, with more properties set to 1.
func (s sets) expand(t *testing.T, d *hlms.Datablock, more ...string) (stages [2]string) {
	t.Helper()
	var props template.Properties
	for name, value := range d.Properties {
		props.Set(name, value)
	}
	for _, name := range more {
		props.Set(name, 1)
	}
	var decl strings.Builder
	for _, u := range d.Uniforms {
		fmt.Fprintf(&decl, "vec4 %s; ", u.Name)
	}
	block := ""
	if decl.Len() > 0 {
		block = "layout(std140) uniform MaterialBlock { " + decl.String() + "} material;\n"
	}
	for _, binding := range d.Textures {
		block += "uniform sampler2D " + binding.Name + ";\n"
	}
	pieces := []template.Piece{{Name: "hlms_material_decl", Text: block}}
	for name, text := range d.Pieces {
		pieces = append(pieces, template.Piece{Name: name, Text: text})
	}
	var expander template.Expander
	for stage := range stages {
		out, err := expander.Expand(s[d.Type], template.Stage(stage), &props, pieces)
		if err != nil {
			t.Fatal(err)
		}
		stages[stage] = string(out.Text)
	}
	return stages
}

// compile checks both stages for OpenGL 4.1 and for Vulkan.
func (s sets) compile(t *testing.T, d *hlms.Datablock, more ...string) {
	t.Helper()
	for i, text := range s.expand(t, d, more...) {
		stage := gpu.Stage(i)
		if stage == gpu.VertexStage {
			text = "vec4 kilnClip(vec4 p) { return p; } " + text
		}
		glErr := glslang.Validate(stage, "#version 410 core\n"+text)
		_, vulkanErr := glslang.SPIRV(stage, "#version 450\n"+text)
		if glErr != nil || vulkanErr != nil {
			t.Fatalf("%s %v with %v\nOpenGL: %v\nVulkan: %v", d.Type, slices.Sorted(maps.Keys(d.Properties)), more, glErr, vulkanErr)
		}
	}
}

func maybe[T any](r *rand.Rand, value T) *T {
	if r.IntN(3) == 0 {
		return &value
	}
	return nil
}

// randomMaterial draws its maps from two textures, so that partners often share one.
func randomMaterial(r *rand.Rand) pbs.Material {
	img := image.NewGray(image.Rect(0, 0, 4, 4))
	textures := []*hlms.Texture{nil, hlms.NewTexture("a", img, false), hlms.NewTexture("b", img, false)}
	m := func() hlms.Map { return hlms.Map{Texture: textures[r.IntN(len(textures))]} }
	return pbs.Material{
		BaseColorMap: m(), MetallicRoughnessMap: m(), NormalMap: m(), OcclusionMap: m(), EmissiveMap: m(),
		Alpha:               hlms.AlphaMode(r.IntN(3)),
		Specular:            maybe(r, pbs.Specular{Map: m(), ColorMap: m()}),
		Clearcoat:           maybe(r, pbs.Clearcoat{Map: m(), RoughnessMap: m(), NormalMap: m()}),
		Sheen:               maybe(r, pbs.Sheen{ColorMap: m(), RoughnessMap: m()}),
		Transmission:        maybe(r, pbs.Transmission{Map: m()}),
		Volume:              maybe(r, pbs.Volume{ThicknessMap: m()}),
		Iridescence:         maybe(r, pbs.Iridescence{Map: m(), ThicknessMap: m()}),
		Anisotropy:          maybe(r, pbs.Anisotropy{Map: m()}),
		DiffuseTransmission: maybe(r, pbs.DiffuseTransmission{Map: m(), ColorMap: m()}),
		Dispersion:          maybe(r, pbs.Dispersion{}),
		FlatNormals:         r.IntN(4) == 0,
		SpecularGlossiness:  maybe(r, pbs.SpecularGlossiness{Map: m()}),
	}
}

var (
	meshProperties = []string{"hlms_skeleton", "hlms_vertex_extra", "hlms_points"}
	passProperties = []string{"hlms_light_map", "hlms_shadows", "hlms_environment", "hlms_refraction", "hlms_debug_view", "hlms_alphablend"}
)

func someOf(r *rand.Rand, names ...[]string) []string {
	return slices.DeleteFunc(slices.Concat(names...), func(string) bool { return r.IntN(2) == 0 })
}

func TestTemplatesRaiseNoWarning(t *testing.T) {
	for _, set := range load(t) {
		for _, warning := range set.Warnings() {
			t.Error(warning)
		}
	}
}

func TestMeshTemplatesCompile(t *testing.T) {
	all, r := load(t), rand.New(rand.NewPCG(1, 2))
	for range 100 {
		all.compile(t, randomMaterial(r).Datablock(), someOf(r, meshProperties, passProperties)...)
	}
	for range 16 {
		m := randomMaterial(r)
		lit, flat := m.Datablock(), unlit.Material{ColorMap: m.BaseColorMap, Alpha: m.Alpha}.Datablock()
		plain := shading.Plain(lit, nil)
		for _, d := range []*hlms.Datablock{flat, plain, pbs.Type().Generalize(lit), pbs.Type().Generalize(pbs.Material{Sheen: &pbs.Sheen{}}.Datablock()), unlit.Type().Generalize(flat)} {
			all.compile(t, d, someOf(r, meshProperties, passProperties)...)
		}
		for _, d := range []*hlms.Datablock{plain, pbs.Type().Caster(lit), unlit.Type().Caster(flat)} {
			if d != nil {
				all.compile(t, d, append(someOf(r, meshProperties), "hlms_shadowcaster")...)
			}
		}
	}
}

func TestQuadsCompile(t *testing.T) {
	all := load(t)
	for _, d := range []*hlms.Datablock{shading.ToneMapQuad(), shading.CopyQuad(), shading.ResolveQuad(), shading.DownsampleQuad()} {
		all.compile(t, d, "quad_inputs")
		all.compile(t, d, "quad_inputs", "quad_multisampled")
	}
	all.compile(t, shading.SkyQuad(), "hlms_environment")
	all.compile(t, &hlms.Datablock{
		Type: shading.QuadName, Properties: map[string]int32{"quad_inputs": 3},
		Pieces: map[string]string{"quad_shader": "vec4 shade(vec2 uv) { return texture(input0, uv) + texture(input2, uv); }"},
	})
}

func TestEveryExtensionPointIsInserted(t *testing.T) {
	pieces := map[string]string{
		"custom_VStoPS":                "layout(location = 8) VARYING float height;",
		"custom_vs_uniformDeclaration": "float wave(float x) { return sin(x + pass.time) * material.baseColor.a; }",
		"custom_vs_preExecution":       "position += normal * wave(uv.x + tangent.x);",
		"custom_vs_preTransform":       "worldPosition.y += world[0].x;",
		"custom_vs_posExecution":       "height = worldPosition.y;",
		"custom_ps_uniformDeclaration": "const float stripes = 4.0;",
		"custom_ps_functions":          "void darken(inout Pixel p) { p.baseColor.rgb *= fract(height * stripes); }",
		"custom_ps_preExecution":       "float fade = vUV.x;",
		"custom_ps_posSampleNormal":    "pixel.normal = unit(pixel.normal + meshNormal + viewDir);",
		"custom_ps_posMaterialLoad":    "darken(pixel);",
		"custom_ps_preLights":          "pixel.baseColor.g *= vPosition.x;",
		"custom_ps_posExecution":       "outColor.rgb *= fade;",
	}
	all := load(t)
	for typ, d := range map[*hlms.Type]*hlms.Datablock{new(pbs.Type()): pbs.Default().Datablock(), new(unlit.Type()): unlit.Material{}.Datablock()} {
		d.Pieces = pieces
		d.SetProperty("custom_vs_uniforms", 1)
		all.compile(t, d)
		all.compile(t, typ.Caster(d), "hlms_shadowcaster")
		d.SetProperty("custom_ps_caster", 1)
		all.compile(t, typ.Caster(d), "hlms_shadowcaster", "hlms_alphablend")
		stages := all.expand(t, d)
		for name, text := range pieces {
			want := d.Type == pbs.Name || name != "custom_ps_posSampleNormal"
			if got := strings.Contains(stages[0]+stages[1], text); got != want {
				t.Errorf("%s: %s inserted: %t, want %t", d.Type, name, got, want)
			}
		}
	}
}

func TestStagesIgnoreEachOthersProperties(t *testing.T) {
	all, r := load(t), rand.New(rand.NewPCG(3, 4))
	want := all.expand(t, unlit.Material{}.Datablock())[gpu.VertexStage]
	for range 50 {
		d, pass := randomMaterial(r).Datablock(), someOf(r, passProperties)
		stages := all.expand(t, d, pass...)
		if stages[gpu.VertexStage] != want {
			t.Fatalf("%v with %v changed the vertex stage", d.Properties, pass)
		}
		if all.expand(t, d, append(pass, "hlms_skeleton", "hlms_points")...)[gpu.PixelStage] != stages[gpu.PixelStage] {
			t.Fatalf("skinning or points changed the pixel stage of %v", d.Properties)
		}
	}
}
