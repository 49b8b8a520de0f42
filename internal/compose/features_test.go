package compose_test

import (
	"errors"
	"image"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/compositor"
	"github.com/kiln-render/kiln/compositor/script"
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/hlms/unlit"
	"github.com/kiln-render/kiln/scene"
)

var (
	black, white     = mgl32.Vec3{}, mgl32.Vec3{1, 1, 1}
	red, green, blue = mgl32.Vec3{1, 0, 0}, mgl32.Vec3{0, 1, 0}, mgl32.Vec3{0, 0, 1}
)

// quarters are a picture's colours, in reading order.
type quarters [4]mgl32.Vec3

func all(c mgl32.Vec3) quarters { return quarters{c, c, c, c} }

func (r *rig) expectQuarters(what string, want quarters) {
	r.t.Helper()
	img := r.picture()
	r.check(errors.Join(append(r.Failures(), r.ReloadErr())...))
	var got quarters
	near := true
	for i := range got {
		got[i] = linearAt(img, side/4+i%2*side/2, side/4+i/2*side/2)
		near = near && got[i].Sub(want[i]).Len() < 0.03
	}
	if !near {
		r.t.Errorf("%s: the quarters are %.2f, want %.2f", what, got, want)
	}
}

// flag is what addFlag draws.
var flag = quarters{red, green, blue, black}

// addFlag adds items at z = 1, 2 and 3, with the masks 1, 2 and 4. The first reads what is exposed as "seen".
func (r *rig) addFlag() {
	first := flat(1, 0, 0)
	first.SetPiece("custom_ps_uniformDeclaration", "#if @value( exposed_seen )\nuniform sampler2D seen;\n#endif\n")
	first.SetPiece("custom_ps_posExecution", "\n#if @value( exposed_seen )\noutColor.rgb = texture( seen, vec2( 0.75, 0.25 ) ).rgb;\n#endif\n"+
		"#if @value( hlms_colors )\noutColor1 = vec4( 1.0 );\n#endif\n")
	r.add(first, scene.At(-1, 1, 1), scene.ItemOptions{Mask: 1})
	r.add(flat(0, 1, 0), scene.At(1, 1, 2), scene.ItemOptions{Mask: 2})
	r.add(flat(0, 0, 1), scene.At(-1, -1, 3), scene.ItemOptions{Mask: 4})
}

// show ends a node with a quad whose colour is an expression, and returns the script.
func show(color, statements string, lines ...string) string {
	return node(append(lines, target("out", "pass render_quad { material Show|"+statements+" }"))...) +
		material("Show", "", "return vec4(vec3("+color+"), 1.0);")
}

func sceneOn(name string) string { return target(name, clearPass(""), scenePass("")) }

func depthTexture(name, options string) string {
	return "texture " + name + " target_width target_height PFG_D32_FLOAT " + options
}

type feature struct {
	name, source string
	want         quarters
}

// try also checks that a warm-up leaves a feature nothing to build.
func (r *rig) try(features []feature) {
	for _, f := range features {
		r.check(r.SetWorkspace(r.parse(f.source)))
		r.check(r.WarmUp(r.t.Context(), kiln.WarmUpOptions{}))
		built := r.PSOStats().Built
		r.expectQuarters(f.name, f.want)
		r.expectQuarters(f.name+", again", f.want)
		equal(r.t, f.name+": PSOs built", built, r.PSOStats().Built)
	}
}

const (
	sampled = "texture(input0, uv)"
	// height is a quarter of the z that input0's depth stands for.
	height = "max(kilnWorldPosition(uv, texture(input0, uv).r).z, 0.0) / 4.0"
)

var heights = quarters{white.Mul(0.25), white.Mul(0.5), white.Mul(0.75), black}

func stencilPass(compare, op string) string {
	return "pass stencil { check true|ref_value 3|both { comp_func " + compare + "|pass_op " + op + " } }"
}

var features = []feature{
	{"depth", show(height, "input 0 z", texture("a", ""), depthTexture("z", ""), "rtv v { colour a|depth z }", sceneOn("v")), heights},
	{"depth alone", show(height, "input 0 z", depthTexture("z", ""), sceneOn("z")), heights},
	{"depth with samples", show(height, "input 0 z", texture("a", "msaa 4"), depthTexture("z", "msaa 4"), "rtv a { depth z }", sceneOn("a")), heights},
	{"a pool's depth", show(height, "input 0 z", texture("a", "depth_pool 2"), depthTexture("z", "depth_pool 2"), sceneOn("a")), heights},
	{"depth that is attached", show(sampled, "input 0 a", texture("a", ""), depthTexture("z", ""), "rtv a { depth z }", sceneOn("a"),
		target("a", quadPass("Height", "z", ""))) + material("Height", "", "return vec4("+height+");"), heights},
	{"depth that a quad writes", show(sampled, "input 0 a", texture("a", ""), depthTexture("z", ""), "rtv a { depth z }",
		target("z", "pass render_quad { material Wall }"), target("a", scenePass("load { colour clear }"))) +
		material("Wall", "", "return vec4(3.4 / 19.9);"), quarters{black, green, blue, black}},
	{"several targets", show("0.5 * "+sampled+".rgb + 0.25 * texture(input1, uv).rgb", "input 0 a|input 1 b",
		texture("a", ""), texture("b", ""), "rtv v { colour a b }", target("v", clearPass("colour_value 1 0 1 0 1"), scenePass(""))),
		quarters{{0.75, 0.25, 0.25}, green.Mul(0.5), blue.Mul(0.5), green.Mul(0.25)}},
	{"a quad with several targets", show(sampled, "input 0 b", texture("a", ""), texture("b", ""), "rtv v { colour a b }",
		target("v", "pass render_quad { material Two }")) + material("Two", "", "outColor1 = vec4(step(0.5, uv), 0.0, 1.0); return vec4(1.0);"),
		quarters{black, red, green, {1, 1, 0}}},
	{"samples", show("kilnSample_input0(ivec2(uv * pass.viewport.xy), 3) * float(pass.samples) / 8.0", "input 0 a",
		texture("a", "msaa 4 explicit_resolve"), sceneOn("a")), quarters{red.Mul(0.5), green.Mul(0.5), blue.Mul(0.5), black}},
	{"an rtv that resolves", show(sampled, "input 0 b", texture("a", "msaa 4"), texture("b", ""), "rtv v { colour 0 a resolve b }", sceneOn("v")), flag},
	{"copies", show(sampled, "input 0 c", texture("a", "msaa 4"), texture("b", ""), texture("c", "keep_content"), sceneOn("a"),
		target("", "pass texture_copy { in a|out b }", "pass texture_copy { in b|out c }")), flag},
	{"a copy to the output", node("texture a target_width target_height target_format", texture("b", ""), sceneOn("b"), copyTo("a", "b"),
		target("", "pass texture_copy { in a|out out }")), flag},
	{"a copy of depth", show(height, "input 0 y", depthTexture("z", ""), depthTexture("y", ""), sceneOn("z"),
		target("", "pass texture_copy { in z|out y }")), heights},
	{"mipmaps", show("textureLod(input0, uv, 4.0)", "input 0 a", texture("a", "mipmaps 0"), sceneOn("a"), target("a", "pass generate_mipmaps { }")),
		all(white.Mul(0.25))},
	{"a level", show("textureLod(input0, uv, 1.0)", "input 0 a", texture("a", "mipmaps 2"), "rtv v { colour 0 a mip 1 }", sceneOn("v")), flag},
	{"slices", show("textureLod(input0, vec3(uv, uv.y > 0.5 ? 0.0 : 2.0), uv.y > 0.5 ? 1.0 : 0.0)", "input 0 a",
		"texture a 16 16 3 PFG_RGBA16_FLOAT 2d_array mipmaps 2", target("a 0", clearPass("colour_value 1 1 1 1")), sceneOn("a 2"),
		target("a", "pass generate_mipmaps { }")), quarters{red, green, white, white}},
	{"viewports", node(target("out", clearPass("colour_value 1 1 1 1"), clearPass("viewport 0.5 0.5 0.5 0.5|colour_value 0 0 1 1"),
		scenePass("viewport 0.1875 0.1875 0.5 0.5"), "pass render_quad { material Ramp|viewport 0.5 0 0.5 0.5 }")) +
		material("Ramp", "", "return vec4(uv, pass.viewport.x / 16.0, 1.0);"), quarters{red, {0.5625, 0.5625, 0.5}, white, blue}},
	{"execution masks", node(target("out", clearPass(""), scenePass("visibility_mask 1|execution_mask 0"), scenePass("visibility_mask 2|execution_mask 0x2"))),
		quarters{black, green, black, black}},
	{"quad normals", show("kilnNormal.xy * 0.5 + 0.5, kilnNormal.z / -40.0", "quad_normals camera_far_corners_view_space"),
		quarters{{0.28, 0.72, 0.5}, {0.78, 0.72, 0.5}, {0.28, 0.22, 0.5}, {0.78, 0.22, 0.5}}},
	{"stencil", node(target("out", clearPass(""), stencilPass("always_pass", "replace"), scenePass("visibility_mask 3"),
		stencilPass("not_equal", "keep"), "pass render_quad { material White }", "pass stencil { check false }", scenePass("visibility_mask 4"))) +
		material("White", "", "return vec4(1.0);"), quarters{red, green, blue, white}},
	{"a backdrop", node(target("out", clearPass(""), scenePass(""), "pass render_quad { material White }")) +
		material("White", "depth_check on", "return vec4(1.0);"), quarters{red, green, blue, white}},
	{"expose", node(texture("seen", ""), sceneOn("seen"), target("out", clearPass(""), scenePass("expose seen"))), quarters{green, green, blue, black}},
	{"expose to a quad", show("texture(a, uv)", "expose a", texture("a", ""), sceneOn("a")), flag},
}

func TestFeatures(t *testing.T) {
	onBothAPIs(t, kiln.Options{}, node(), func(r *rig) {
		r.addFlag()
		r.try(features)

		r.add(glass(), scene.At(0, 0, 4), scene.ItemOptions{})
		through := quarters{red.Mul(0.96), green.Mul(0.96), blue.Mul(0.96), black}
		r.try([]feature{{"glass in a slice", show("texture(input0, vec3(uv, 1.0))", "input 0 a",
			"texture a 16 16 2 PFG_RGBA16_FLOAT 2d_array", sceneOn("a 1")), through}})
	})
}

func TestEveryColourFormat(t *testing.T) {
	var lines []string
	for format := script.RGBA8; format <= script.RG11B10F; format++ {
		lines = append(lines, "texture t"+format.String()+" 4 4 "+format.String())
		if format == script.RGBA8 {
			lines = append(lines, target("t"+format.String(), clearPass("colour_value 0.5 1 1 1")))
		} else {
			lines = append(lines, copyTo("t"+format.String(), "t"+(format-1).String()))
		}
	}
	onBothAPIs(t, kiln.Options{}, show(sampled, "input 0 t"+script.RG11B10F.String(), lines...), func(r *rig) {
		r.expectQuarters("through each in turn", all(red.Mul(0.5)))
	})
}

func TestCubeFaces(t *testing.T) {
	lines := []string{"texture cube 8 8 PFG_RGBA16_FLOAT cubemap mipmaps 0"}
	for _, face := range []string{"+X", "-X", "+Y", "-Y", "+Z", "-Z"} {
		lines = append(lines, target("cube "+face, clearPass(""), scenePass("camera probe|camera_cubemap_reorient true")))
	}
	lines = append(lines, target("cube", "pass generate_mipmaps { }"))
	source := node(append(lines, target("out", quadPass("Look", "cube", "")))...) +
		material("Look", "param towards 0 0 0 0", "return vec4(textureLod(input0, towards.xyz * vec3(1.0, 1.0, -1.0), towards.w).rgb, 1.0);")
	onBothAPIs(t, kiln.Options{}, source, func(r *rig) {
		r.check(r.SetPassCamera("probe", compositor.Camera{World: mgl32.Translate3D(0, 0, 1)}))
		// Each item is off its face's centre, so that a face which is turned or mirrored misses it.
		places := []mgl32.Vec3{{4, 1, 2.5}, {-4, 2.5, 1}, {1, 4, 2.5}, {2.5, -4, 1}, {1, 2.5, 4}, {2.5, 1, -4}}
		color := func(i int) mgl32.Vec3 { return mgl32.Vec3{float32(i+1) / 6, 1, 0} }
		for i, place := range places {
			d := flat(color(i).Elem())
			d.Macroblock.Cull = gpu.CullNone
			at := scene.At(place[0], place[1], place[2]+1)
			at.Rotation = mgl32.QuatBetweenVectors(mgl32.Vec3{0, 0, 1}, []mgl32.Vec3{red, green, blue}[i/2])
			at.Scale = white.Mul(1.25)
			r.add(d, at, scene.ItemOptions{})
		}
		r.frame()
		built := r.PSOStats().Built
		for i, place := range places {
			r.check(r.SetParam("Look", "towards", place.Vec4(0)))
			r.expectQuarters("a face", all(color(i)))
		}
		r.check(r.SetParam("Look", "towards", mgl32.Vec4{1, 0, 0, 3}))
		if mean := linear(r.picture(), 0); mean[1] < 0.05 || mean[1] > 0.25 {
			r.t.Errorf("the last level is %.2f, and an item covers a tenth of the face", mean)
		}
		equal(r.t, "PSOs built for params", built, r.PSOStats().Built)
	})
}

func (r *rig) useExternals(source string, externals map[int]*hlms.Texture) {
	r.t.Helper()
	source = strings.Replace(source, "connect_output N 0", "connect_output N 0\nconnect_external 1 N 1", 1)
	w, err := compositor.Options{Externals: externals}.Parse("test.compositor", []byte(source), nil)
	r.check(err)
	r.check(r.SetWorkspace(w))
}

func showing(t *hlms.Texture) *hlms.Datablock {
	return unlit.Material{Color: mgl32.Vec4{1, 1, 1, 1}, ColorMap: hlms.Map{Texture: t}}.Datablock()
}

func TestExternals(t *testing.T) {
	onBothAPIs(t, kiln.Options{}, node(), func(r *rig) {
		img := image.NewNRGBA(image.Rect(0, 0, 2, 2))
		img.Pix = []byte{255, 0, 0, 255, 0, 255, 0, 255, 0, 0, 255, 255, 0, 0, 0, 255}
		r.useExternals(show("texelFetch(input0, ivec2(2.0 * uv), 0)", "input 0 given", "in 1 given"), map[int]*hlms.Texture{1: hlms.NewTexture("flag", img, true)})
		r.expectQuarters("an image", flag)

		r.addFlag()
		screen := hlms.NewTarget("screen", 12, 16)
		turned := scene.Transform{Rotation: mgl32.QuatRotate(mgl32.DegToRad(180), blue)}
		r.add(showing(screen), turned, scene.ItemOptions{Mask: 8})
		r.useExternals(node("in 1 screen", sceneOn("screen"), target("out", clearPass(""), scenePass("visibility_mask 8"))), map[int]*hlms.Texture{1: screen})
		r.expectQuarters("a screen, upside down", quarters{black, blue, green, red})

		r.check(r.SetPassCamera("mirror", compositor.Camera{Mirror: mgl32.Vec4{0, 0, 1, -1.5}}))
		r.add(flat(1, 1, 1), scene.Transform{Translation: mgl32.Vec3{1, 0, 6}, Rotation: mgl32.QuatRotate(mgl32.DegToRad(180), green)}, scene.ItemOptions{})
		r.add(flat(1, 0, 1), scene.Transform{Translation: mgl32.Vec3{0, 0, 1.25}, Rotation: mgl32.QuatRotate(mgl32.DegToRad(180), green)}, scene.ItemOptions{})
		r.useExternals(node("in 1 screen", target("screen", clearPass(""), scenePass("camera mirror")), copyTo("out", "screen")), map[int]*hlms.Texture{1: screen})
		r.expectQuarters("a mirror shows what is behind the camera, and not what is behind itself", quarters{white, black, white, black})
	})
}

func job(name, statements, source string) string {
	return strings.ReplaceAll("job "+name+" {|"+statements+"|source <<END|"+source+"|END|}|", "|", "\n")
}

const texel = "ivec2(gl_GlobalInvocationID.xy)"

var jobs = []feature{
	{"a texture", show(sampled, "input 0 b", texture("a", ""), texture("b", "uav"), sceneOn("a"), target("", "pass compute { job J|input 0 a|uav 0 b write }")) +
		job("J", "param by 0.5|property invert 1", "void main() {|vec4 c = texelFetch(input0, "+texel+", 0);|"+
			"@property( invert )|c = 1.0 - c;|@end|imageStore(uav0, "+texel+", c * by);|}"),
		quarters{{0, 0.5, 0.5}, {0.5, 0, 0.5}, {0.5, 0.5, 0}, white.Mul(0.5)}},
	{"a buffer", show(sampled, "input 0 a", texture("a", ""), "buffer count 1 4", sceneOn("a"),
		target("", "pass compute { job Zero|uav_buffer 0 count write }", "pass compute { job Count|input 0 a|uav_buffer 0 count read write }",
			"pass compute { job Add|uav 0 a read write|uav_buffer 1 count read }")) +
		job("Zero", "", "layout(std430) buffer uav0 { uint n; };|void main() { n = 0u; }") +
		job("Count", "thread_groups_based_on_texture 0", "layout(std430) buffer uav0 { uint n; };|void main() { atomicAdd(n, uint(texelFetch(input0, "+texel+", 0).r)); }") +
		job("Add", "", "layout(std430) buffer uav1 { uint n; };|void main() { imageStore(uav0, "+texel+", 0.5 * imageLoad(uav0, "+texel+") + float(n) / 256.0); }"),
		quarters{{0.75, 0.25, 0.25}, {0.25, 0.75, 0.25}, {0.25, 0.25, 0.75}, white.Mul(0.25)}},
}

func TestCompute(t *testing.T) {
	onBothAPIs(t, kiln.Options{}, node(), func(r *rig) {
		if r.Caps().Features.Has(gpu.Compute) {
			r.addFlag()
			r.try(jobs)
			r.check(r.SetWorkspace(r.parse(strings.Replace(jobs[0].source, "c * by", "missing", 1))))
			r.frame()
			r.wantError(r.ReloadErr(), `test.compositor:35:`, "missing")
			r.check(r.SetWorkspace(r.parse(strings.Replace(jobs[0].source, "@end", "", 1))))
			r.frame()
			r.wantError(r.ReloadErr(), `test.compositor:32:1`, "@end")
			return
		}
		r.wantError(r.SetWorkspace(r.parse(jobs[0].source)), `test.compositor:10:`, `"compute J"`, "feature "+gpu.Compute.String())

		// Mesa reads the version that it is held to once for each process.
		const held = "MESA_GL_VERSION_OVERRIDE"
		if os.Getenv(held) != "4.1" {
			return
		}
		again := exec.CommandContext(r.t.Context(), os.Args[0], "-test.run=^TestCompute$/opengl")
		again.Env = append(os.Environ(), held+"=4.5")
		if output, err := again.CombinedOutput(); err != nil {
			r.t.Errorf("on GL 4.5: %v\n%s", err, output)
		}
	})
}

func (r *rig) wantError(err error, parts ...string) {
	r.t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			r.t.Errorf("the error lacks %q: %v", part, err)
		}
	}
}
