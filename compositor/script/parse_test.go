package script_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	. "github.com/kiln-render/kiln/compositor/script"
)

const bloomFile = "testdata/bloom.compositor"

var ignorePositions = cmpopts.IgnoreTypes(Pos{})

func parse(t *testing.T, source string) *Script {
	t.Helper()
	s, err := Parse("f", []byte(source))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func bloomSource(t testing.TB) string {
	source, err := os.ReadFile(bloomFile)
	if err != nil {
		t.Fatal(err)
	}
	return string(source)
}

func equal[T any](t *testing.T, want, got T, opts ...cmp.Option) {
	t.Helper()
	if diff := cmp.Diff(want, got, opts...); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func wantError(t *testing.T, err error, place, cause string) {
	t.Helper()
	if e, ok := errors.AsType[*Error](err); !ok || e.Pos.String() != place || !strings.Contains(e.Cause, cause) {
		t.Errorf("got error %v\nwant %s: ...%s...", err, place, cause)
	}
}

func TestEveryKeyword(t *testing.T) {
	s, err := ParseFile(bloomFile)
	if err != nil {
		t.Fatal(err)
	}
	equal(t, Node{
		Name: "Scene",
		Textures: []Texture{
			{Name: "hdr", Format: RGBA16F, Samples: AutoSamples, DepthPool: 2},
			{Name: "mirror", Width: Size{Pixels: 512}, Height: Size{Pixels: 256}, Format: RGBA8SRGB, Samples: 4},
		},
		Targets: []Target{
			{Texture: "mirror", Passes: []Pass{
				{Kind: Clear, NumInitial: 1, Load: Load{LoadClear, LoadKeep, LoadClear, &[4]float32{0.25, 0.5, 1, 1}, new(float32(0.5))}},
				{Identifier: 1<<32 - 1, ProfilingID: `The "mirror"`, Scene: Scene{
					FirstQueue: 10, LastQueue: 200, VisibilityMask: new(uint32(0xff00)), Camera: Ref{Name: "Mirror camera"},
					ShadowNode: Ref{Name: "Sun"}, ShadowUpdate: ShadowsRecalculate, NoOverlays: true, Policy: PolicySkip,
				}},
			}},
			{Texture: "hdr", Passes: []Pass{
				{Kind: WarmUp, Mode: Collect},
				{
					Load:  Load{LoadClear, LoadClear, LoadDontCare, &[4]float32{1, 2, 3, 4}, new(float32(0))},
					Store: Store{StoreAndResolve, StoreKeep, StoreDontCare},
				},
				{Kind: Custom, CustomID: "Outline"},
			}},
		},
		Outputs: []Ref{{Name: "hdr"}, {Name: "mirror"}},
	}, s.Nodes[0], ignorePositions)
	equal(t, []Texture{
		{Name: "blurred", Width: Size{Scale: 0.5}, Height: Size{Scale: 0.25}, Format: RGBA16F, NoDepth: true},
	}, s.Nodes[1].Textures, ignorePositions)
	equal(t, []Material{
		{
			Name: "Blur", Shader: Ref{Name: "shaders/blur.glsl"}, Filter: FilterNearest,
			Params: []Param{{Name: "radius", Value: []float32{1.5}}}, Properties: []Property{{Name: "TAPS", Value: -7}},
		},
		{
			Name: "Add", Blend: BlendAdd, Params: []Param{{Name: "tint", Value: []float32{1, 0.5, 0.25, 1}}},
			Source: "\t\tvec4 shade(vec2 uv) { // \"{\"\n\t\t\treturn texture(input0, uv) + tint * texture(input1, uv);\n\t\t}\n",
		},
	}, s.Materials, ignorePositions)

	lines := strings.Split(bloomSource(t), "\n")
	at := func(p Pos) string { return lines[p.Line-1][p.Column-1:] }
	equal(t, "Kiln/ToneMap", at(s.Nodes[2].Targets[1].Passes[0].Quad.Material.Pos))
	equal(t, strings.Split(s.Materials[1].Source, "\n")[0], at(s.Materials[1].SourcePos))
}

func TestLineEndingsAndByteOrderMark(t *testing.T) {
	source := bloomSource(t)
	for _, ending := range []string{"\r\n", "\r"} {
		equal(t, parse(t, source), parse(t, "\ufeff"+strings.ReplaceAll(source, "\n", ending)))
	}
}

func TestAliasInEitherOrder(t *testing.T) {
	for _, names := range []string{"Node Copy", "Copy Node"} {
		s := parse(t, "workspace W { alias "+names+" }\ncompositor_node Node { } // caf\xe9")
		equal(t, []Alias{{Name: "Copy", Node: "Node"}}, s.Workspaces[0].Aliases, ignorePositions)
	}
}

func TestDefaults(t *testing.T) {
	var pass Pass
	colour, depth := pass.Load.ClearValues()
	first, last := pass.Scene.Queues()
	equal(t, "[0 0 0 1] 1 0 256 ffffffff", fmt.Sprintf("%v %v %d %d %x", colour, depth, first, last, pass.Scene.Mask()))
	equal(t, []int{100, 7, 10, 51, 1}, []int{
		Size{}.Resolve(100), Size{Pixels: 7}.Resolve(100), Size{Scale: 0.1}.Resolve(100), Size{Scale: 0.5}.Resolve(101), Size{Scale: 0.5}.Resolve(0),
	})
}

func TestUnsupportedKeywordsAreAllNamed(t *testing.T) {
	_, err := Parse("f", []byte(`vertex_program V glsl { source v }
abstract target base { pass bind_uav { } }
compositor_node N {
	texture t 4 4 PFG_R32_UINT 3d
	target t +X : base { }
	target t : base {
		pass render_scene {
			is_prepass on
			viewport 1 0 0 1 1
			store { shiny }
			rq_first many
		}
	}
}`))
	unsupported, ok := errors.AsType[*UnsupportedError](err)
	if !ok || !errors.Is(err, errors.ErrUnsupported) {
		t.Fatalf("got %v", err)
	}
	var got []string
	for _, k := range unsupported.Keywords {
		got = append(got, fmt.Sprint(k.Pos.Line, " ", k.Text))
		if want := fmt.Sprintf("%s: %q", k.Pos, k.Text); !strings.Contains(err.Error(), want) {
			t.Errorf("the message lacks %s", want)
		}
	}
	equal(t, []string{
		"1 vertex_program", "2 bind_uav", "4 PFG_R32_UINT", "4 3d", "8 is_prepass", "9 1", "10 shiny",
	}, got)
	wantError(t, err, "f:11:13", `not "many"`)
}

// inNode and inPass put text on line 2.
func inNode(text string) string { return "compositor_node N { in 0 rt\n" + text + "\n}" }
func inPass(kind, text string) string {
	return "compositor_node N { target global_t { pass " + kind + " {\n" + text + "\n}}}"
}

var badScripts = []struct{ source, place, cause string }{
	{"workspace W {", "f:1:13", "never closed"},
	{"workspace é {}}", "f:1:15", "closes nothing"},
	{"{", "f:1:1", "follows no keyword"},
	{"\n /* ", "f:2:2", "never closed"},
	{"workspace \"W\n\" {}", "f:1:11", "not closed"},
	{"w\x00", "f:1:1", "not UTF-8"},
	{"\xff\xfe\n\x00 \x00{\x00", "f:2:2", "follows no keyword"},
	{strings.Repeat("a{", 100), "f:1:34", "nest deeper"},
	{"workspace W", "f:1:1", "missing { }"},
	{"workspace {}", "f:1:1", "missing a name"},
	{"workspace W X {}", "f:1:13", `unexpected "X"`},
	{"workspace W {}\nworkspace W {}", "f:2:1", "already declared, at f:1:1"},
	{"workspace W { connect A 0 B }", "f:1:15", "same number of channels"},
	{"workspace W { connect A 0 1 B }", "f:1:29", `not "B"`},
	{"workspace W { texture t 1 1 target_format }", "f:1:15", "must start with global_"},
	{"material M { }", "f:1:1", "needs a shader or a source"},
	{"material M { source <<END\nvec4 }", "f:1:21", `only "END"`},
	{"material M { source \"x\" }", "f:1:14", "want <<GLSL"},
	{"material M { shader C:/x }", "f:1:22", "unexpected"},
	{"material M { shader x\nparam a;b 1 }", "f:2:1", "not a GLSL identifier"},
	{"material M { shader x\nparam input3 1 }", "f:2:1", "reserved"},
	{"material M { shader x\nparam a 1 2 3 4 5 }", "f:2:17", `unexpected "5"`},
	{inNode("in 2 other"), "f:2:1", "channel 1 is missing"},
	{inNode("in 0 other"), "f:2:1", `already "rt"`},
	{inNode("in 99999999999 x"), "f:2:4", "from 0 to 63"},
	{inNode("in 1 global_x"), "f:2:6", "for a workspace's textures"},
	{inNode("out 0 other"), "f:2:7", `unknown texture "other"`},
	{inNode("out 0 rt { }"), "f:2:1", "takes no { }"},
	{inNode("target other { }"), "f:2:1", `unknown texture "other"`},
	{inNode("texture rt 1 1 target_format"), "f:2:1", "already declared"},
	{inNode("texture t 0 1 target_format"), "f:2:11", "from 1 to 16384"},
	{inNode("texture t target_width_scaled 0 1 target_format"), "f:2:1", "above 0"},
	{inNode("texture t 1 1"), "f:2:1", "missing a pixel format"},
	{inNode("texture t 1 1 target_format msaa 3"), "f:2:1", "power of two"},
	{inPass("clear", "colour_value 1 NaN 1"), "f:2:16", "want a number"},
	{inPass("clear", "depth_value 2"), "f:1:39", "not from 0 to 1"},
	{inPass("clear", "buffers color"), "f:2:9", "one of colour, depth, stencil"},
	{inPass("clear", "num_initial 0"), "f:2:13", "-1 or a count"},
	{inPass("render_scene", "rq_first 5\nrq_last 5"), "f:1:39", "select no render queue"},
	{inPass("render_scene", "visibility_mask 0x100000000"), "f:2:17", "hexadecimal"},
	{inPass("render_scene", "policy never"), "f:2:8", "one of wait, skip, fallback"},
	{inPass("render_quad", ""), "f:1:39", "needs a material"},
	{inPass("render_quad", "material M\ninput 0 global_t"), "f:3:9", "its own target"},
	{inNode("target { pass clear { } }"), "f:2:10", "needs a target with a name"},
	{inNode("target rt +W { }"), "f:2:11", "such as +X"},
	{inNode("rtv v { colour 4 rt }"), "f:2:16", "from 0 to 3"},
	{inNode("rtv v { depth other }"), "f:2:15", `unknown texture "other"`},
	{inNode("texture t 1 1 target_format cubemap msaa 4"), "f:2:1", "cannot be multisampled"},
	{inNode("texture t 1 1 target_format depth_format PFG_R8_UNORM"), "f:2:1", "holds no depth"},
	{inNode("buffer b 100000 100000"), "f:2:1", "bytes"},
	{inPass("clear", "viewport 0.5 0 0.6 1"), "f:1:39", "between 0 and 1"},
	{inPass("clear", "execution_mask 0x100"), "f:2:1", "2 hexadecimal digits"},
	{inPass("compute", "job J\nuav 0 global_t"), "f:3:7", "needs read, write or both"},
	{inPass("compute", "job J\nuav 0 global_t read\nuav_buffer 0 b read"), "f:4:14", "filled twice"},
	{inPass("texture_copy", "in global_a"), "f:1:39", "needs an in and an out"},
	{inPass("render_scene", "expose global_a-b"), "f:2:8", "not a GLSL identifier"},
	{"job J { shader x\nthreads_per_group 64 64 }", "f:1:1", "from 1 to 1024 threads"},
	{"compositor_node_shadow S { shadow_map 0 atlas light 0 }", "f:1:41", `unknown texture "atlas"`},
	{"workspace W : V { }", "f:1:15", `no "workspace" named "V"`},
	{"workspace W : V { }\nworkspace V : W { }", "f:2:15", "in a cycle"},
	{"workspace W : { }", "f:1:13", "missing a base"},
	{"workspace $w { }", "f:1:11", "is not set"},
	{"set $w $w\nworkspace $w { }", "f:1:8", "in terms of itself"},
	{"set $w a b", "f:1:1", "one value"},
	{"set $a \"" + strings.Repeat("$b ", 200) + "\"\nset $b \"" + strings.Repeat("$c ", 200) + "\"\nset $c \"" + strings.Repeat("x ", 200) + "\"\nx $a", "f:3:8", "grows by more than"},
	{"import * from other", "f:1:15", "no folder"},
	{"import * from Kiln/none", "f:1:15", "does not exist"},
	{"import None from Kiln/default.compositor", "f:1:8", `defines no "None"`},
	{inPass("custom", ""), "f:1:39", "missing the custom pass's id"},
}

func TestErrorsNameThePlaceAndTheCause(t *testing.T) {
	for _, bad := range badScripts {
		_, err := Parse("f", []byte(bad.source))
		wantError(t, err, bad.place, bad.cause)
	}
}

func TestLimits(t *testing.T) {
	_, err := Parse("f", make([]byte, 1<<20+1))
	wantError(t, err, "f", "larger than")

	_, err = Parse("f", []byte(strings.Repeat("workspace\n", 1000)))
	if err == nil || !strings.HasSuffix(err.Error(), "and 980 more errors") {
		t.Errorf("got %v", err)
	}
	if _, err := ParseFile("testdata/missing"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}
