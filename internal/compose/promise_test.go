package compose_test

import (
	"context"
	"log/slog"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/compositor"
	"github.com/kiln-render/kiln/diskcache"
	"github.com/kiln-render/kiln/execgraph"
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/scene"
)

// heldFrames draws while no build can finish.
func (r *rig) heldFrames(what string) {
	r.t.Helper()
	defer r.hold()()
	ctx, cancel := context.WithTimeout(r.t.Context(), patience/4)
	defer cancel()
	for range 3 {
		if stats, err := r.Frame(ctx, 0); err != nil || stats.Skipped > 0 {
			r.t.Fatalf("%s: %d items were left out: %v", what, stats.Skipped, err)
		}
	}
}

func (r *rig) settle() {
	r.t.Helper()
	r.until("all is built", func() bool {
		r.frame()
		psos := r.PSOStats() // spare ones too, since workers' allocations count as the frame's
		return r.Idle() && psos.Pending+psos.Background+psos.Building == 0
	})
}

func TestNoFeatureMakesAFrameWait(t *testing.T) {
	for _, f := range slices.Concat(features, jobs) {
		r := newRig(t, under(kiln.Fallback), node(sceneOn("out")))
		r.addFlag()
		r.frame()
		r.check(r.SetWorkspace(r.parse(f.source)))
		r.heldFrames(f.name + ", switched on")
		r.settle()
		r.Settings.Width, r.Settings.Height = 21, 9
		r.add(matte(), scene.Transform{}, scene.ItemOptions{})
		r.heldFrames(f.name + ", resized and with a new item")
		r.settle()
		if allocations := testing.AllocsPerRun(30, func() {
			r.passes = r.passes[:0]
			_, _ = r.Frame(t.Context(), 0)
		}); allocations > 0 {
			t.Errorf("%s: a steady frame allocates %v times", f.name, allocations)
		}
	}
}

func TestAScreenMakesNoFrameWait(t *testing.T) {
	onBothAPIs(t, under(kiln.Fallback), node(), func(r *rig) {
		screen := hlms.NewTarget("screen", 4, 4)
		r.useExternals(node("in 1 screen", target("screen", clearPass("colour_value 0 1 0 1")), sceneOn("out")), map[int]*hlms.Texture{1: screen})
		r.frame()
		r.add(showing(screen), scene.Transform{}, scene.ItemOptions{})
		r.heldFrames("a new screen")
		r.settle()
		r.expectQuarters("once built", all(green))
	})
}

func TestAWarmUpFillsTheCacheForEveryFeature(t *testing.T) {
	cache, err := diskcache.Open(t.TempDir(), diskcache.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cache.Close() })
	all := slices.Concat(features, jobs)
	warm := newRig(t, kiln.Options{Cache: cache}, node())
	warm.addFlag()
	for _, f := range all {
		warm.check(warm.SetWorkspace(warm.parse(f.source).WarmUp()))
		warm.frame()
	}

	r := newRig(t, kiln.Options{Cache: cache}, node())
	_, err = r.ApplyCache(t.Context(), kiln.ApplyOptions{})
	r.check(err)
	r.addFlag()
	for _, f := range all {
		built := r.PSOStats().Built
		r.check(r.SetWorkspace(r.parse(f.source)))
		r.frame()
		equal(t, f.name+": PSOs built", built, r.PSOStats().Built)
	}
}

func TestAJobIsExplainedAndReloaded(t *testing.T) {
	dir := t.TempDir()
	r := newVulkan(t, kiln.Options{HotReload: true}, node())
	write := func(name, text string) { r.check(os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600)) }
	fill := func(color string) {
		write("fill.glsl", "void main() { imageStore(uav0, "+texel+", vec4("+color+", 1)); }")
	}
	fill("1, 0, 0")
	write("my.compositor", node(texture("a", ""), target("", "pass compute { job Fill|uav 0 a write }"), copyTo("out", "a"))+"job Fill { shader fill.glsl }")
	w, err := compositor.LoadWorkspace(filepath.Join(dir, "my.compositor"))
	r.check(err)
	r.check(r.SetWorkspace(w))
	r.expectQuarters("at first", all(red))
	if stalls, _ := r.Stalls(); !slices.ContainsFunc(stalls, func(s kiln.Stall) bool { return s.Material == "Fill" && s.Pass == "N/compute 0 Fill" }) {
		t.Errorf("no stall names the job: %v", stalls)
	}
	fill("0, 1, 0")
	r.until("the edit shows", func() bool { return linear(r.picture(), 0) == green })
}

func TestCustomPassHints(t *testing.T) {
	var r *rig
	var item scene.Item
	lent := map[string]bool{}
	options := kiln.Options{CustomPasses: map[string]compositor.CustomPass{
		"think": func(device gpu.Device, color, _ gpu.Texture, width, _ int) error {
			lent["think"] = device != nil || color != nil || width != side
			return nil
		},
		"remove": func(device gpu.Device, _, _ gpu.Texture, _, _ int) error {
			if _, again := lent["remove"]; again {
				return nil
			}
			lent["remove"] = device != nil
			return r.Scene().RemoveItem(item)
		},
	}}
	r = newRig(t, options, node(target("out", "pass custom think { hint threadsafe }", "pass custom remove { hint scene_write }", clearPass(""), scenePass(""))))
	item = r.add(flat(1, 1, 1), scene.Transform{}, scene.ItemOptions{})
	r.expect("the frame of the write", r.frame()[2:], "clear 1")
	r.expect("the next", r.frame(), "clear 0")
	equal(t, "which got the device", map[string]bool{"think": false, "remove": true}, lent)

	plan, err := r.Plan()
	r.check(err)
	n := plan.Root().Find(compositor.WorkspaceNode, "node N")
	equal(t, "think's hint", execgraph.Threadsafe, n.Find("custom 0 think", "custom 0 think", "run").Hints())
	equal(t, "remove's hint", execgraph.SceneWrite, n.Find("custom 1 remove", "execute").Hints())
}

func TestUnusedSamplesAreWarnedOf(t *testing.T) {
	for source, want := range map[string]bool{node(sceneOn("out")): true, "": false} {
		var log strings.Builder
		newRig(t, kiln.Options{Settings: kiln.Settings{Samples: 4}, Logger: slog.New(slog.NewTextHandler(&log, nil))}, source)
		equal(t, "a warning", want, strings.Contains(log.String(), "msaa_auto"))
	}
}

func TestMistakesInResources(t *testing.T) {
	r := newRig(t, kiln.Options{}, show("1.0", ""))
	dispatch := func(statements string) string { return target("", "pass compute { job J|"+statements+" }") }
	for want, lines := range map[string][]string{
		"one number of pixels":     {texture("a", "cubemap")},
		"lacks level 0 of slice 2": {"texture a 4 4 2 PFG_R8_UNORM 2d_array", sceneOn("a 2")},
		"in size or samples":       {texture("a", "msaa 4"), depthTexture("z", ""), "rtv a { depth z }", sceneOn("a")},
		"may have a depth format":  {texture("a", ""), texture("z", ""), "rtv a { depth z }", sceneOn("a")},
		"differ in format":         {texture("a", ""), target("", "pass texture_copy { in a|out out }")},
		"holds depth":              {depthTexture("z", "mipmaps 2"), target("z", "pass generate_mipmaps { }")},
		"no uav can be":            {dispatch("uav 0 out write")},
		"say thread_groups":        {dispatch("")},
	} {
		r.wantError(r.SetWorkspace(r.parse(node(lines...)+job("J", "", "void main() {}"))), "test.compositor:", want)
	}
	r.wantError(r.SetParam("Show", "none", mgl32.Vec4{}), `"none"`)
	r.wantError(r.SetPassCamera("c", compositor.Camera{Mirror: mgl32.Vec4{float32(math.Inf(1))}}), "not finite")
	r.wantError(r.SetPassCamera("c", compositor.Camera{Mirror: mgl32.Vec4{3: 1}}), "no normal")
}
