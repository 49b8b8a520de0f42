package compose_test

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/execgraph"
	"github.com/kiln-render/kiln/gpu/null"
	"github.com/kiln-render/kiln/scene"
)

var withShadows = kiln.Options{Settings: kiln.Settings{Shadows: true}}

func castersIn(passes []recorded) (instances int) {
	for _, p := range passes {
		if p.Color == nil {
			instances += p.instances
		}
	}
	return instances
}

func TestScenePassesShareShadowMaps(t *testing.T) {
	for second, want := range map[string]int{
		"shadows S": 1, "shadows off": 1, "shadows S reuse|camera other": 1,
		"shadows S|camera other": 2, "shadows S recalculate": 2, "shadows T": 2, "shadows S|num_initial 1": 2,
	} {
		t.Run(second, func(t *testing.T) {
			r := newRig(t, withShadows, node(target("out", clearPass(""), scenePass("shadows S"), scenePass(second), scenePass("shadows S reuse"))))
			equal(t, "shadow passes", want, len(r.tasks("cull"))-4) // three scene passes and the overlay
		})
	}
}

func TestShadowsOutliveTheirOwner(t *testing.T) {
	for name, first := range map[string]string{
		"dropped":  target("a", clearPass(""), scenePass("shadows S")),
		"finished": target("out", scenePass("shadows S|num_initial 1")),
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, withShadows, node(texture("a", "depth_pool 2"), first, target("out", scenePass("shadows S"))))
			r.add(matte(), scene.Transform{}, scene.ItemOptions{})
			r.sun()
			r.frame()
			r.add(matte(), scene.At(0, 0, 1), scene.ItemOptions{})
			p := r.frame()
			if len(p) != 2 || castersIn(p) < 2 || p[1].Reads[0] != p[0].Depth {
				t.Errorf("the passes are %q, want shadows and the scene that reads them", outline(p))
			}
		})
	}
}

func TestShadowMapsAreDrawnOnlyWhenTheyWouldChange(t *testing.T) {
	r := newRig(t, withShadows, "")
	d := matte()
	r.add(d, scene.Transform{}, scene.ItemOptions{})
	r.expect("with no light", r.steady(), "clear 1", "replace 1")

	var sun scene.Node
	for _, change := range []struct {
		name  string
		apply func()
	}{
		{"a light", func() { sun = r.sun() }},
		{"a turn of it", func() { r.check(r.Scene().SetRotation(sun, mgl32.QuatRotate(0.3, mgl32.Vec3{0, 1, 0}))) }},
		{"an item", func() { r.add(matte(), scene.At(0, 0, -0.001), scene.ItemOptions{}) }},
		{"a material", d.Changed},
		{"the camera", func() { r.Settings.Camera.OrthoHeight = 0.1 }},
	} {
		change.apply()
		if castersIn(r.frame()) == 0 {
			t.Errorf("%s did not redraw the maps", change.name)
		}
		equal(t, "passes, some frames after "+change.name, 2, len(r.steady()))
	}

	d.SetPiece("custom_vs_posExecution", "// may read pass.time")
	d.Changed()
	r.steady()
	r.steady()
	_, err := r.Frame(t.Context(), time.Second)
	r.check(err)
	if castersIn(r.passes) == 0 {
		t.Error("time did not redraw the maps of a caster with pieces of its own")
	}
}

func TestLateCastersReachTheShadowMaps(t *testing.T) {
	r := newRig(t, kiln.Options{Settings: kiln.Settings{Shadows: true, Policy: kiln.Skip}}, "")
	r.frame()
	release := r.hold()
	defer release()
	r.add(matte(), scene.Transform{}, scene.ItemOptions{})
	r.sun()
	for range 4 {
		equal(t, "casters before their PSO", 0, castersIn(r.frame()))
	}
	release()
	r.until("the caster is drawn", func() bool { return castersIn(r.frame()) > 0 })
}

func TestLightsAndCastersComeAndGoWithNoWait(t *testing.T) {
	r := newRig(t, kiln.Options{Settings: kiln.Settings{Shadows: true, Policy: kiln.Fallback}}, "")
	frame := func() kiln.FrameStats {
		r.passes = nil
		stats, err := r.Frame(t.Context(), 0)
		r.check(err)
		return stats
	}
	r.add(matte(), scene.Transform{}, scene.ItemOptions{})
	frame()
	r.until("start-up is over", func() bool { return frame().Fallback == 0 && r.PSOStats().Pending == 0 })
	defer r.hold()()
	var lights []scene.Node
	for step := range 60 {
		switch {
		case step < 20:
			l := scene.Light{Kind: scene.LightKind(step % 3), Intensity: 1, Range: 3}
			for range 1 + step*step/4 {
				lights = append(lights, r.light(l, scene.At(0, 0, 1)))
			}
		case step < 30:
			r.add(kind(int32(step)), scene.At(0, 0, 6), scene.ItemOptions{}) // only the sun sees it
			r.check(r.Scene().SetTranslation(lights[step], mgl32.Vec3{1, 0, 2}))
		default:
			for _, n := range lights[len(lights)*2/3:] {
				r.check(r.Scene().RemoveNode(n))
			}
			lights = lights[:len(lights)*2/3]
		}
		if stats := frame(); stats.Wait != 0 || stats.Fallback != 0 || stats.Skipped != 0 || (castersIn(r.passes) > 0) != (len(lights) > 0) {
			t.Fatalf("step %d: %d lights and %d casters give %+v", step, len(lights), castersIn(r.passes), stats)
		}
	}
}

func TestMovingLightsAllocateNothing(t *testing.T) {
	r, err := kiln.New(null.Open(null.Options{}), withShadows)
	if err != nil {
		t.Fatal(err)
	}
	on := rig{Renderer: r, t: t}
	defer func() { on.check(r.Close()) }()
	on.add(matte(), scene.Transform{}, scene.ItemOptions{})
	on.add(matte(), scene.At(0, 0, 0.5), scene.ItemOptions{})
	var last scene.Node
	for i := range 100 {
		last = on.light(scene.Light{Kind: scene.LightKind(i % 3), Intensity: 1, Range: 2}, scene.At(float32(i)/100, 0, 1))
	}
	ctx, x := t.Context(), float32(1)
	frame := func() {
		x = -x
		on.check(r.Scene().SetTranslation(last, mgl32.Vec3{x, 0, 1}))
		_, err := r.Frame(ctx, 0)
		on.check(err)
	}
	on.check(r.WarmUp(ctx, kiln.WarmUpOptions{}))
	for range 10 {
		frame()
	}
	equal(t, "allocations in a frame", 0, testing.AllocsPerRun(50, frame))
}

func TestShadowPassesShareTheDefinitionsOfTheirViews(t *testing.T) {
	r := newRig(t, withShadows, node(target("out", clearPass(""), scenePass("shadows S"), scenePass("shadows T"))))
	r.add(matte(), scene.Transform{}, scene.ItemOptions{})
	r.add(matte(), scene.At(0, 0, 1), scene.ItemOptions{})
	r.light(scene.Light{Kind: scene.Point, Intensity: 1}, scene.At(0, 0, 0.5))
	// Each square is in the face that looks at it, and in the four beside that.
	equal(t, "casters in the faces of two cubes", 2*2*5, castersIn(r.steady()))

	plan, err := r.Plan()
	r.check(err)
	users := map[*execgraph.Node]int{}
	for _, in := range plan.Instances() {
		if strings.HasSuffix(in.Node().Name(), " views") {
			users[in.Children()[0].Node()]++
		}
	}
	equal(t, "nodes for each definition", []int{2, 2}, slices.Collect(maps.Values(users)))
}
