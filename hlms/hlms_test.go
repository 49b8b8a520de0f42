package hlms_test

import (
	"errors"
	"fmt"
	"image"
	"runtime"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/go-gl/mathgl/mgl32"
	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/hlms/template"
	"github.com/kiln-render/kiln/pso"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// folder holds files given as name, text, name, text.
func folder(name string, files ...string) template.Folder {
	fsys := fstest.MapFS{}
	for i := 0; i < len(files); i += 2 {
		fsys[files[i]] = &fstest.MapFile{Data: []byte(files[i+1])}
	}
	return template.Folder{Name: name, FS: fsys}
}

func typeOf(name, pixel string) hlms.Type {
	return hlms.Type{Name: name, Templates: folder(name, "VertexShader_vs.glsl", "vertex\n", "PixelShader_ps.glsl", pixel)}
}

// newHlms makes the test's goroutine the render thread.
func newHlms(t *testing.T, options hlms.Options) *hlms.Hlms {
	t.Helper()
	runtime.LockOSThread()
	t.Cleanup(runtime.UnlockOSThread)
	if options.Types == nil {
		options.Types = []hlms.Type{typeOf("Test", "@value(kind) @value(fog) @insertpiece(extra)\n")}
	}
	h, err := hlms.New(options)
	check(t, err)
	return h
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func mentions(t *testing.T, err error, words ...string) {
	t.Helper()
	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) {
			t.Errorf("got %v, want an error that mentions %q", err, word)
		}
	}
}

func merge(h *hlms.Hlms, pass hlms.Pass, r hlms.Renderable) (*pso.Request, error) {
	passHash, passErr := h.HashPass(&pass, nil)
	renderableHash, err := h.HashRenderable(r)
	if err = errors.Join(passErr, err); err != nil {
		return nil, err
	}
	return h.Merge(passHash, renderableHash)
}

func kind(n int) hlms.Renderable {
	return hlms.Renderable{Datablock: &hlms.Datablock{Type: "Test", Properties: map[string]int32{"kind": int32(n)}}}
}

func requestOf(t *testing.T, h *hlms.Hlms, r hlms.Renderable) *pso.Request {
	t.Helper()
	request, err := merge(h, hlms.Pass{}, r)
	check(t, err)
	return request
}

func texture(name string, side int) hlms.TextureBinding {
	return hlms.TextureBinding{Name: name, Texture: hlms.NewTexture(name, image.NewGray(image.Rect(0, 0, side, side)), true)}
}

func TestNewRefusesBadOptions(t *testing.T) {
	for want, options := range map[string]hlms.Options{
		`Hlms type "A" is registered twice`: {Types: []hlms.Type{{Name: "A"}, {Name: "A"}}},
		"listener 1 has no name":            {Listeners: []hlms.Listener{{Name: "a"}, {}}},
		"threading mode 9":                  {Threading: 9},
	} {
		_, err := hlms.New(options)
		mentions(t, err, want)
	}
}

func TestMergeJoinsBothHalves(t *testing.T) {
	h := newHlms(t, hlms.Options{Listeners: []hlms.Listener{
		{Name: "render thread", PreparePassHash: func(h *hlms.Hlms, pass *hlms.Pass) {
			h.SetProperty("kind", 9, hlms.NoTid)
			h.SetProperty("fog", 2, hlms.NoTid)
			pass.SetUniform("fogColor", mgl32.Vec4{})
		}, PrepareRenderableHash: func(h *hlms.Hlms, r hlms.Renderable) { h.SetProperty("tag", int32(r.Tag), hlms.NoTid) }},
		{Name: "worker", ShaderCreated: func(*hlms.Hlms, hlms.Shader, hlms.Tid) {}},
	}})
	r := kind(1)
	r.Tag, r.Layout = 7, gpu.WithExtra
	r.Datablock.Blendblock, r.Datablock.Textures = hlms.AlphaBlend(), []hlms.TextureBinding{texture("map", 1)}
	r.Datablock.SetUniform("tint", mgl32.Vec4{})
	pass := hlms.Pass{Flags: []string{"lit"}, Wireframe: true, Target: gpu.Target{Color: gpu.RGBA16F}, Textures: []gpu.TextureSlot{{Name: "sky"}}}
	got, err := merge(h, pass, r)
	check(t, err)
	same(t, fmt.Sprint(got.Hlms, got.Listeners, got.Properties), "Test[worker] [{fog 2} {hlms_alphablend 1} {hlms_vertex_extra 1} {kind 1} {lit 1} {tag 7}]")
	same(t, got.Pieces, []pso.Piece{
		{Name: "hlms_listener_decl", Text: "layout(std140) uniform ListenerBlock {\n\tvec4 fogColor;\n} listener;\n"},
		{Name: "hlms_material_decl", Text: "layout(std140) uniform MaterialBlock {\n\tvec4 tint;\n} material;\nuniform sampler2D map;\n"},
	})
	same(t, got.State, gpu.PipelineState{
		Layout: gpu.WithExtra, Blend: hlms.AlphaBlend(), Wireframe: true, Target: pass.Target,
		Textures: []gpu.TextureSlot{{Name: "sky"}, {
			Name: "map", Sampler: gpu.Sampler{Mip: gpu.NoMipmaps},
			Shape: gpu.TextureShape{Format: gpu.RGBA8SRGB, PowerOfTwoWidth: true, PowerOfTwoHeight: true},
		}},
	})

	r = kind(1)
	r.Internal = true
	got, err = merge(h, hlms.Pass{Internal: true}, r)
	check(t, err)
	same(t, fmt.Sprint(got.Listeners, got.Properties), "[] [{kind 1}]")
}

func TestOnlyWhatSelectsAShaderChangesTheKey(t *testing.T) {
	h := newHlms(t, hlms.Options{})
	key := func(change func(*hlms.Datablock)) pso.Key {
		r := kind(1)
		r.Datablock.SetUniform("tint", mgl32.Vec4{})
		r.Datablock.Textures = []hlms.TextureBinding{texture("map", 4)}
		change(r.Datablock)
		return requestOf(t, h, r).Key()
	}
	plain := key(func(*hlms.Datablock) {})
	same(t, plain, key(func(d *hlms.Datablock) {
		d.Name, d.Macroblock.Cull, d.Textures[0] = "other", gpu.CullNone, texture("map", 64)
		d.Macroblock.Depth.ReadOnly = true // the pass has no depth
		d.SetUniform("tint", mgl32.Vec4{1})
	}))
	for name, change := range map[string]func(*hlms.Datablock){
		"a property":      func(d *hlms.Datablock) { d.SetProperty("kind", 2) },
		"a piece":         func(d *hlms.Datablock) { d.SetPiece("extra", "x") },
		"a new uniform":   func(d *hlms.Datablock) { d.SetUniform("glow", mgl32.Vec4{}) },
		"a sampler":       func(d *hlms.Datablock) { d.Textures[0].Samplerblock.WrapU = gpu.Clamp },
		"a texture shape": func(d *hlms.Datablock) { d.Textures[0] = texture("map", 5) },
		"refraction":      func(d *hlms.Datablock) { d.Refracts = true },
	} {
		if key(change) == plain {
			t.Errorf("%s does not change the key", name)
		}
	}
}

func TestAnUnchangedPassKeepsItsHash(t *testing.T) {
	fog, uniform, piece := int32(1), "a", "x"
	h := newHlms(t, hlms.Options{Listeners: []hlms.Listener{{Name: "fog", PreparePassHash: func(h *hlms.Hlms, pass *hlms.Pass) {
		h.SetProperty("fog", fog, hlms.NoTid)
		h.SetPiece("extra", piece, hlms.NoTid)
		pass.SetUniform(uniform, mgl32.Vec4{float32(len(pass.Name))})
	}}}})
	var pass hlms.Pass
	var previous *hlms.Hash
	for i, change := range []func(){
		func() {}, func() { fog++ }, func() { uniform = "b" }, func() { piece = "y" },
		func() { pass.Caster = true }, func() { pass.Target.Samples = 4 }, func() { pass.Internal = true },
	} {
		change()
		next, err := h.HashPass(&pass, previous)
		if check(t, err); next == previous {
			t.Errorf("change %d went unnoticed", i)
		}
		pass.Name += "x"
		same(t, testing.AllocsPerRun(2, func() { previous, err = h.HashPass(&pass, next) }), 0)
		same(t, previous == next && err == nil, true)
	}
}

func TestBadDatablocksAreRefused(t *testing.T) {
	h := newHlms(t, hlms.Options{})
	comparing := texture("a", 1)
	comparing.Samplerblock.Compare = true
	for want, d := range map[string]hlms.Datablock{
		`uniform name "a; evil()"`:         {Uniforms: []hlms.Uniform{{Name: "a; evil()"}}},
		`uniforms are named "a"`:           {Uniforms: []hlms.Uniform{{Name: "a"}, {Name: "a"}}},
		"1025 uniforms":                    {Uniforms: make([]hlms.Uniform, 1025)},
		`texture name "gl_a"`:              {Textures: []hlms.TextureBinding{texture("gl_a", 1)}},
		`"a" has no image`:                 {Textures: []hlms.TextureBinding{{Name: "a"}}},
		`"a" is 0x0`:                       {Textures: []hlms.TextureBinding{texture("a", 0)}},
		"comparing":                        {Textures: []hlms.TextureBinding{comparing}},
		"12 textures":                      {Textures: make([]hlms.TextureBinding, 12)},
		`with the pass's, are named "sky"`: {Textures: []hlms.TextureBinding{texture("sky", 1)}},
	} {
		d.Type = "Test"
		_, err := merge(h, hlms.Pass{Textures: []gpu.TextureSlot{{Name: "sky"}}}, hlms.Renderable{Datablock: &d})
		mentions(t, err, want)
	}
	_, err := h.HashRenderable(hlms.Renderable{Datablock: &hlms.Datablock{Type: "Other"}})
	same(t, errors.Is(err, pso.ErrUnavailable), true)
}
