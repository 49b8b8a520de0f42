package compose_test

import (
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/scene"
)

// shadowNode returns the definition of S, on a texture named atlas.
func shadowNode(size string, lines ...string) string {
	return strings.ReplaceAll("compositor_node_shadow S {|texture atlas "+size+" PFG_D32_FLOAT|"+strings.Join(lines, "|")+"|}|", "|", "\n")
}

func drawn(types, maps, statements string) string {
	return fmt.Sprintf("shadow_map_target_type %s { shadow_map %s { %s } }", types, maps, scenePass(statements))
}

func (r *rig) light(l scene.Light, at scene.Transform) scene.Node {
	r.t.Helper()
	n := r.place(at)
	r.check(r.Scene().SetLight(n, &l))
	return n
}

func TestShadowNodesDecideWhatCastsAndHowFinely(t *testing.T) {
	const one, second = "shadow_map 0 atlas light 0", "shadow_map 1 atlas light 1"
	onBothAPIs(t, withShadows, "", func(r *rig) {
		r.light(scene.Light{Color: mgl32.Vec3{1, 0, 0}, Intensity: 2}, scene.Transform{})
		r.light(scene.Light{Kind: scene.Point, Color: mgl32.Vec3{0, 1, 0}, Intensity: 200}, scene.At(0, 0, 10))
		r.add(matte(), scene.Transform{}, scene.ItemOptions{Mask: 1})
		r.add(matte(), scene.At(-1, 0, 2), scene.ItemOptions{Mask: 2}) // the camera does not see it
		// share returns how much of the sun and of the bulb a column gets.
		share := func(definition string, x int) mgl32.Vec2 {
			r.check(r.SetWorkspace(r.parse(definition + node(target("out", clearPass(""), scenePass("shadows S|visibility_mask 1"))))))
			img := r.picture()
			got, open := linear(img, x), linear(img, 13)
			return mgl32.Vec2{got[0] / open[0], got[1] / open[1]}
		}
		for name, c := range map[string]struct {
			definition string
			want       mgl32.Vec2
		}{
			"a map each":    {shadowNode("512 512", one, second, drawn("directional point", "0 1", "")), mgl32.Vec2{0, 0}},
			"one for both":  {shadowNode("512 512", one, drawn("directional point", "0", "")), mgl32.Vec2{0, 1}},
			"points only":   {shadowNode("512 512", one, second, drawn("point", "0 1", "")), mgl32.Vec2{1, 0}},
			"other casters": {shadowNode("512 512", one, drawn("directional", "0", "visibility_mask 1")), mgl32.Vec2{1, 1}},
			"no map":        {shadowNode("512 512"), mgl32.Vec2{1, 1}},
		} {
			if got := share(c.definition, 7); got.Sub(c.want).Len() > 0.15 { // the bulb is far, so its texels are large
				r.t.Errorf("%s: the edge of the shadow has %.2f of the lights, want %v", name, got, c.want)
			}
		}
		if got := share(shadowNode("32 32", one, drawn("directional", "0", "")), 7)[0]; got < 0.2 || got > 0.8 {
			r.t.Errorf("with a coarse map, the edge of the shadow has %.2f of the sun", got)
		}
	})
}

func TestSplitsSharpenNearShadows(t *testing.T) {
	const maps = "shadow_map 0 atlas light 0 split 0|shadow_map 1 atlas light 0 split 1|shadow_map 2 atlas light 0 split 2"
	onBothAPIs(t, withShadows, "", func(r *rig) {
		r.Settings.Camera = scene.Camera{FOV: 0.39, Near: 1, Far: 400}
		r.sun()
		r.add(matte(), scene.Transform{}, scene.ItemOptions{})
		r.add(matte(), scene.At(-1, 0, 6), scene.ItemOptions{})
		far := scene.At(0, 0, -390)
		far.Scale = mgl32.Vec3{200, 200, 1}
		r.add(matte(), far, scene.ItemOptions{})
		for settings, sharp := range map[string]bool{
			"technique pssm|pssm_lambda 1": true, "technique pssm|pssm_lambda 0": false, "technique focused": false,
		} {
			r.check(r.SetWorkspace(r.parse(shadowNode("128 128", settings, maps, drawn("directional", "0 1 2", "")) +
				node(target("out", clearPass(""), scenePass("shadows S"))))))
			img := r.picture()
			if dark, lit := linear(img, 6)[0], linear(img, 9)[0]; (dark < 0.02 && lit > 0.55) != sharp {
				r.t.Errorf("%s: the shadow's edge goes from %.2f to %.2f", settings, dark, lit)
			}
		}
	})
}

func TestShadowNodesWarnOfWhatIsNotHonoured(t *testing.T) {
	const one = "shadow_map 0 atlas light 0"
	sun, many := drawn("directional", "0", ""), ""
	for i := range 17 {
		many += fmt.Sprintf("shadow_map %d atlas light %[1]d|%s|", i, drawn("spot", fmt.Sprint(i), ""))
	}
	for want, definition := range map[string]string{
		"": shadowNode("2048 7168", "shadow_map 0 atlas uv 0 0 1 0.285714285714286 light 0", sun),
		`:3:1 cause="a map of 600x400 becomes 512x512`: shadowNode("600 400", one, sun),
		"does not follow the target's size":            shadowNode("target_width target_height", one, sun),
		"no render_scene draws":                        shadowNode("64 64", one),
		"has 3 splits and 1 maps":                      shadowNode("64 64", "technique pssm", one, sun),
		"technique planeoptimal is ignored":            shadowNode("64 64", "technique planeoptimal", one, sun),
		"normal_offset_bias is ignored":                shadowNode("64 64", "normal_offset_bias 5", one, sun),
		"pass compute is not run":                      shadowNode("64 64", one, sun, "target atlas { pass compute { job Blur } }"),
		"only 16 lights":                               shadowNode("64 64", many),
		"share an atlas of 8192":                       shadowNode("8192 8192", one, "shadow_map 1 atlas light 1", drawn("spot", "0 1", "")),
		"render queues of the first":                   shadowNode("64 64", one, "shadow_map 1 atlas light 1", sun, drawn("spot", "1", "rq_last 9")),
	} {
		var log strings.Builder
		options := kiln.Options{Logger: slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelWarn}))}
		newRig(t, options, definition+node(target("out", scenePass("shadows S"), scenePass("shadows S recalculate"))))
		if got := log.String(); !strings.Contains(got, want) || strings.Count(got, "\n") != min(len(want), 1) {
			t.Errorf("want one warning with %q, and got %q", want, got)
		}
	}
}

func TestLightVisibilityMask(t *testing.T) {
	source := node(target("out", clearPass(""),
		scenePass("shadows S|light_visibility_mask 1|rq_last 20"), scenePass("shadows S|light_visibility_mask 2|rq_first 20")))
	onBothAPIs(t, withShadows, source, func(r *rig) {
		for mask, color := range []mgl32.Vec3{{0, 0, 1}, {1, 0, 0}, {0, 1, 0}} {
			r.light(scene.Light{Color: color, Intensity: 2, Mask: uint32(mask)}, scene.Transform{})
		}
		r.add(matte(), scene.At(-1, 0, 0), scene.ItemOptions{})
		r.add(matte(), scene.At(1, 0, 0), scene.ItemOptions{Queue: 20})
		r.add(matte(), scene.At(1.5, 0, 6), scene.ItemOptions{})
		img := r.picture()
		r.expectColor("under mask 1", img, 3, mgl32.Vec3{0.62, 0, 0.62})
		r.expectColor("under mask 2", img, 9, mgl32.Vec3{0, 0.62, 0.62})
		r.expectColor("in the shadow of a light that only the second pass sees", img, 14, mgl32.Vec3{})
	})
}

func TestClustersFollowTheViewport(t *testing.T) {
	onBothAPIs(t, kiln.Options{}, node(target("out", clearPass(""), scenePass("viewport 0.5 0.375 0.5 0.5"))), func(r *rig) {
		r.add(matte(), scene.Transform{}, scene.ItemOptions{})
		for i := range 8 { // over the pixels of the viewport's third row, which is the picture's middle one
			r.light(scene.Light{Kind: scene.Point, Intensity: 0.02, Range: 0.2}, scene.At(float32(i)/4-0.875, 0.375, 0.1))
		}
		img := r.picture()
		for x := 8; x < side; x++ {
			r.expectColor("under a light", img, x, mgl32.Vec3{0.58, 0.58, 0.58})
		}
	})
}
