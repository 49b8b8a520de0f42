package compose_test

import (
	"image"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/compositor"
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/opengl"
	"github.com/kiln-render/kiln/gpu/vulkan"
	"github.com/kiln-render/kiln/scene"
)

func newGL(t *testing.T, options kiln.Options, source string) *rig {
	t.Helper()
	device, err := opengl.OpenHeadless(opengl.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return newRigOn(t, device, options, source)
}

func onBothAPIs(t *testing.T, options kiln.Options, source string, test func(*rig)) {
	t.Run("opengl", func(t *testing.T) { test(newGL(t, options, source)) })
	t.Run("vulkan", func(t *testing.T) { test(newVulkan(t, options, source)) })
}

// newVulkan has each message of the validation layer, synchronisation included, fail a frame.
func newVulkan(t *testing.T, options kiln.Options, source string) *rig {
	t.Helper()
	device, err := vulkan.OpenHeadless(vulkan.Options{Debug: true})
	if err != nil {
		t.Fatal(err)
	}
	return newRigOn(t, device, options, source)
}

func (r *rig) picture() *image.NRGBA {
	r.t.Helper()
	r.frame()
	img, err := r.Image()
	r.check(err)
	return img
}

// linear returns the colour in a column, halfway down.
func linear(img *image.NRGBA, x int) mgl32.Vec3 { return linearAt(img, x, img.Rect.Dy()/2) }

func linearAt(img *image.NRGBA, x, y int) (c mgl32.Vec3) {
	pixel := img.NRGBAAt(x, y)
	for i, level := range []uint8{pixel.R, pixel.G, pixel.B} {
		if v := float64(level) / 255; v > 0.04045 {
			c[i] = float32(math.Pow((v+0.055)/1.055, 2.4))
		} else {
			c[i] = float32(v / 12.92)
		}
	}
	return c
}

func (r *rig) expectColor(what string, img *image.NRGBA, x int, want mgl32.Vec3) {
	r.t.Helper()
	if got := linear(img, x); got.Sub(want).Len() > 0.03 {
		r.t.Errorf("%s: column %d is %.2f, want %.2f", what, x, got, want)
	}
}

func TestPostProcessingOfMultisampledScene(t *testing.T) {
	source := node(texture("a", "msaa 4"), target("a", clearPass(""), scenePass("")), target("out", quadPass("Tint", "a", ""))) +
		material("Tint", "param tint 1 0.5 0.25|param x 0.5|property TWO 2",
			"/* by me@end.org, @piece( */ return vec4(texture(input0, vec2(uv.x, 0.5)).rgb * tint * x * float(TWO), 1.0); // é @end|")
	onBothAPIs(t, kiln.Options{}, source, func(r *rig) {
		r.add(flat(1, 1, 1), scene.At(-1+1.0/side, 0, 0), scene.ItemOptions{}) // its edge halves column 8
		r.check(r.WarmUp(r.t.Context(), kiln.WarmUpOptions{}))
		built, img := r.PSOStats().Built, r.picture()
		r.expectColor("inside", img, 7, mgl32.Vec3{1, 0.5, 0.25})
		r.expectColor("on the edge", img, 8, mgl32.Vec3{0.5, 0.25, 0.125})
		r.expectColor("outside", img, 9, mgl32.Vec3{})
		equal(r.t, "PSOs built", built, r.PSOStats().Built)

		r.check(r.SetWorkspace(r.parse(node(texture("a", "msaa 4"), target("a", clearPass(""), scenePass("")), copyTo("out", "a")))))
		r.expectColor("the edge, copied", r.picture(), 8, mgl32.Vec3{0.5, 0.5, 0.5})
	})
}

func TestBrokenShaderIsNamedAndChangesNothing(t *testing.T) {
	r := newGL(t, kiln.Options{}, node(target("out", clearPass("colour_value 1 0 0 1"))))
	r.frame()
	dir := t.TempDir()
	main := node(texture("a", ""), target("out", quadPass("M", "a", "")))
	load := func(script, shader string) *compositor.Workspace {
		r.check(os.WriteFile(filepath.Join(dir, "my.compositor"), []byte(script), 0o600))
		r.check(os.WriteFile(filepath.Join(dir, "my.glsl"), []byte(shader), 0o600))
		w, err := compositor.LoadWorkspace(filepath.Join(dir, "my.compositor"))
		r.check(err)
		return w
	}
	fromFile := "material M { shader my.glsl\nparam green 0.5 }\n" + main
	for place, w := range map[string]*compositor.Workspace{
		"my.compositor:6:": load(material("M", "", "|/* @ */|return missing;")+main, ""),
		"my.glsl:4:":       load(fromFile, "/* one\r\n@two */\r\nvec4 shade(vec2 uv) {\r\n\treturn missing;\r\n}\r\n"),
		"my.glsl:1:":       load(fromFile, "vec4 shade(vec2 uv) {\n\treturn vec4(1.0);\n"),
	} {
		r.check(r.SetWorkspace(w))
		r.expectColor("the old workspace", r.picture(), 0, mgl32.Vec3{1, 0, 0})
		if err := r.ReloadErr(); err == nil || !strings.Contains(err.Error(), filepath.Join(dir, place)) {
			t.Errorf("the error does not name %s: %v", place, err)
		}
	}

	// A warm-up makes a workspace take over too, so it is the one to go back to.
	r.check(r.SetWorkspace(load(fromFile, "vec4 shade(vec2 uv) { return vec4(0.0, green, 0.0, 1.0); }")))
	r.check(r.WarmUp(t.Context(), kiln.WarmUpOptions{}))
	r.expectColor("the mended one", r.picture(), 0, mgl32.Vec3{0, 0.5, 0})
	r.check(r.ReloadErr())
	r.check(r.SetWorkspace(load(fromFile, "vec4 shade(vec2 uv) { return missing; }")))
	r.frame()
	r.expectColor("after another mistake", r.picture(), 0, mgl32.Vec3{0, 0.5, 0})
}

func TestShadowsAndGlassInSeveralPasses(t *testing.T) {
	source := node(texture("a", ""), target("a", clearPass(""),
		scenePass("shadows S|rq_last 20"), scenePass("shadows S|rq_first 20")), copyTo("out", "a"))
	onBothAPIs(t, withShadows, source, func(r *rig) {
		r.sun()
		r.add(matte(), scene.Transform{}, scene.ItemOptions{})
		blocker := r.place(scene.At(-1, 0, 6)) // behind the camera, over the left half
		_, err := r.Scene().AddItem(blocker, square, matte(), scene.ItemOptions{})
		r.check(err)
		r.add(glass(), scene.At(0, 0, 1), scene.ItemOptions{Queue: 20, NoShadows: true})

		first := r.picture()
		if dark, lit := linear(first, 3), linear(first, 12); dark[0] > 0.2 || lit[0] < 0.4 {
			r.t.Errorf("through the glass, the shadow is %.2f and the light %.2f", dark, lit)
		}
		r.steady()
		equal(r.t, "the picture with the maps kept", first.Pix, r.picture().Pix)
		equal(r.t, "casters drawn for it", 0, castersIn(r.passes))

		r.check(r.Scene().SetTranslation(blocker, mgl32.Vec3{1, 0, 6}))
		r.expectColor("the shadow, moved", r.picture(), 12, linear(first, 3))
	})
}

// A piece could move vertices anywhere, so with one the quads read the whole picture.
func TestQuadsThatKeepToTheItemsShowTheSame(t *testing.T) {
	onBothAPIs(t, kiln.Options{}, "", func(r *rig) {
		r.Settings.Background = mgl32.Vec4{0.01194, 0.2140, 0.5, 1} // two lie between levels
		r.add(flat(0, 1, 0), small(0.3, -1), scene.ItemOptions{})
		r.add(glass(), small(0.35, 0), scene.ItemOptions{})
		load := func() gpu.Load { passes := r.steady(); return passes[len(passes)-1].LoadColor }
		equal(r.t, "the output's load", gpu.Clear, load())
		part := r.picture()

		hidden := flat(0, 1, 0)
		hidden.SetPiece("custom_vs_posExecution", "gl_Position = vec4( 0.0, 0.0, 0.0, 1.0 );")
		r.add(hidden, small(0.3, -1), scene.ItemOptions{})
		equal(r.t, "the output's load with a piece", gpu.DontCare, load())
		equal(r.t, "the picture", r.picture().Pix, part.Pix)
	})
}

// Shaders cut their work short where nobody sees it, but not beside a pixel that is seen.
func TestEvenLightHasNoDerivativeAtEdges(t *testing.T) {
	r, d := newGL(t, kiln.Options{}, ""), matte()
	d.SetPiece("custom_ps_posExecution", "outColor.rgb = vec3( fwidth( outColor.g ), outColor.g, 0.0 );")
	r.sun()
	r.add(d, scene.Transform{Scale: mgl32.Vec3{0.3, 0.3, 0.3}, Rotation: mgl32.QuatIdent()}, scene.ItemOptions{})
	var most mgl32.Vec3
	for x, img := 0, r.picture(); x < side; x++ {
		most[0], most[1] = max(most[0], linear(img, x)[0]), max(most[1], linear(img, x)[1])
	}
	if most[0] > 0.01 || most[1] < 0.05 {
		t.Errorf("the light reaches %v, and its derivative %v", most[1], most[0])
	}
}
