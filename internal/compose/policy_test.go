package compose_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/compositor"
	"github.com/kiln-render/kiln/gpu/null"
	"github.com/kiln-render/kiln/scene"
)

// patience only keeps a broken test from hanging.
const patience = time.Minute

func (r *rig) until(what string, done func() bool) {
	r.t.Helper()
	for start := time.Now(); !done(); time.Sleep(time.Millisecond) {
		if time.Since(start) > patience {
			r.t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// interruptWhenPending draws a frame while no build can finish. The frame must ask
// for so many PSOs, and then wait.
func (r *rig) interruptWhenPending(psos int) {
	r.t.Helper()
	defer r.hold()()
	ctx, cancel := context.WithTimeout(r.t.Context(), patience)
	defer cancel()
	go func() {
		for ctx.Err() == nil && r.PSOStats().Pending < psos {
			time.Sleep(time.Millisecond)
		}
		cancel()
	}()
	r.passes = nil
	if _, err := r.Frame(ctx, 0); !errors.Is(err, context.Canceled) {
		r.t.Fatalf("the frame did not wait for %d PSOs: %v", psos, err)
	}
}

func under(policy kiln.Policy) kiln.Options {
	return kiln.Options{Settings: kiln.Settings{Policy: policy}}
}

func TestPassOverridesThePolicy(t *testing.T) {
	r := newRig(t, under(kiln.Wait), node(target("out", clearPass(""), scenePass("policy skip"), scenePass("policy fallback"))))
	r.frame()
	defer r.hold()()
	r.add(kind(1), scene.Transform{}, scene.ItemOptions{})
	stats, err := r.Frame(t.Context(), 0)
	r.check(err)
	equal(t, "skipped and approximated", [2]int{1, 1}, [2]int{stats.Skipped, stats.Fallback})
}

func TestPassesThatAlwaysWait(t *testing.T) {
	for name, source := range map[string]string{
		"policy wait":     node(target("out", scenePass("policy wait"))),
		"one-shot":        node(target("out", scenePass("policy skip|num_initial 2"))),
		"before one-shot": node(texture("a", ""), target("a", clearPass(""), scenePass("")), target("out", quadPass("Kiln/Copy", "a", "num_initial 2"))),
		"warm-up":         node(target("out", "pass warm_up { }")),
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, under(kiln.Skip), source)
			r.frame()
			r.add(kind(1), scene.Transform{}, scene.ItemOptions{})
			r.interruptWhenPending(1)
		})
	}
}

func TestAwaitIgnoresFinishedPasses(t *testing.T) {
	r := newRig(t, kiln.Options{}, node(target("out", scenePass("num_initial 1"), scenePass(""))))
	r.frame()
	item := r.add(kind(1), scene.Transform{}, scene.ItemOptions{})
	result := make(chan error, 1)
	go func() { result <- r.Await(t.Context(), item) }()
	r.until("Await returns", func() bool { return len(r.frame()) > 0 && len(result) > 0 })
	r.check(<-result)
}

func TestOldWorkspaceDrawsUntilTheNewIsReady(t *testing.T) {
	r := newRig(t, under(kiln.Skip), node(target("out", clearPass(""), scenePass(""))))
	r.add(kind(1), scene.Transform{}, scene.ItemOptions{})
	r.check(r.WarmUp(t.Context(), kiln.WarmUpOptions{}))
	r.frame()

	release := r.hold()
	defer release()
	r.check(r.SetWorkspace(nil))
	for range 3 {
		r.expect("meanwhile", r.frame(), "clear 1")
	}
	release()
	r.until("the new one draws", func() bool { return len(r.frame()) > 1 })
	r.expect("its first frame", r.passes[len(r.passes)-2:], "clear 1", "replace 1")
}

func TestWarmUpModes(t *testing.T) {
	warmUp := func(statements string) string { return "pass warm_up { load { all clear }|" + statements + " }" }
	for name, c := range map[string]struct {
		passes []string
		built  int
	}{
		"both":                   {[]string{warmUp("")}, 2},
		"collect alone":          {[]string{warmUp("mode collect")}, 0},
		"trigger alone":          {[]string{warmUp("mode trigger")}, 0},
		"collect, then trigger":  {[]string{warmUp("mode collect|visibility_mask 1"), warmUp("mode trigger")}, 1},
		"trigger, then collect":  {[]string{warmUp("mode trigger"), warmUp("mode collect")}, 0},
		"collect, then both":     {[]string{warmUp("mode collect|visibility_mask 1"), warmUp("visibility_mask 2")}, 2},
		"with casters, one-shot": {[]string{warmUp("shadows S|num_initial 1|visibility_mask 1")}, 2},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, withShadows, node(target("out", c.passes...)))
			r.add(kind(1), scene.At(100, 0, 0), scene.ItemOptions{Mask: 1}) // both out of view
			r.add(kind(2), scene.At(0, 0, 100), scene.ItemOptions{Mask: 2})
			r.expect("the output is only made", r.frame(), "clear 0")
			r.expect("later", r.frame())
			stats := r.PSOStats()
			equal(t, "built and pending", [2]int{c.built, 0}, [2]int{stats.Built, stats.Pending})
		})
	}
}

func TestWarmUpsMissNothingAndTouchNothing(t *testing.T) {
	source := node(texture("a", "msaa 4"), texture("b", ""), target("a", clearPass(""), scenePass("shadows S")),
		target("b", quadPass("Post", "a", "")), target("out", quadPass("Kiln/ToneMap", "b", ""))) + material("Post", "", "return texture(input0, uv);")
	for name, warmUp := range map[string]func(*rig, *compositor.Workspace){
		"by the renderer": func(r *rig, w *compositor.Workspace) {
			r.check(r.SetWorkspace(w))
			r.check(r.WarmUp(r.t.Context(), kiln.WarmUpOptions{}))
		},
		"by a derived workspace": func(r *rig, w *compositor.Workspace) {
			r.check(r.SetWorkspace(w.WarmUp()))
			r.frame()
			r.check(r.SetWorkspace(w))
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, withShadows, node())
			r.frame()
			r.Settings.NoEnvironment, r.Settings.Skybox = false, true
			r.sun()
			r.add(matte(), scene.At(0, 0, 10), scene.ItemOptions{}) // behind the camera
			r.add(glass(), scene.At(0, 0, 9), scene.ItemOptions{})
			r.passes = nil
			warmUp(r, r.parse(source))
			r.expect("passes of the warm-up", r.passes)

			built := r.PSOStats().Built
			r.frame()
			r.Settings.CameraWorld = mgl32.Translate3D(0, 0, 15)
			passes := r.frame()
			if castersIn(passes) == 0 || !slices.ContainsFunc(passes, func(p recorded) bool { return p.Color != nil && p.instances == 2 }) {
				t.Errorf("the passes %q lack the casters, or the item and the sky", outline(passes))
			}
			equal(t, "PSOs built", built, r.PSOStats().Built)
		})
	}
}

func TestAWarmUpPassCoversQuadsAndJobs(t *testing.T) {
	const source = `
		material Tint { source <<GLSL
			vec4 shade(vec2 uv) { return texture(input0, uv).bgra; }
		GLSL
		}
		job Fill { source <<GLSL
			void main() { imageStore(uav0, ivec2(gl_GlobalInvocationID.xy), texelFetch(input0, ivec2(0), 0)); }
		GLSL
		}
		compositor_node Main {
			in 0 window
			texture seed 4 4 PFG_RGBA16_FLOAT
			texture filled 4 4 PFG_RGBA16_FLOAT
			target { pass %s
				job Fill
				input 0 seed
				uav 0 filled write
			} }
			target window { pass %s
				material Tint
				input 0 filled
			} }
		}
		workspace Test { connect_output Main 0 }`
	parse := func(job, quad string) *compositor.Workspace {
		w, err := compositor.ParseWorkspace("test.compositor", fmt.Appendf(nil, source, job, quad), nil)
		if err != nil {
			t.Fatal(err)
		}
		return w
	}
	r, err := kiln.New(null.Open(null.Options{}), kiln.Options{NoOverlay: true, Workspace: parse("warm_up {\nmode collect", "warm_up {")})
	if err != nil {
		t.Fatal(err)
	}
	for _, next := range []*compositor.Workspace{parse("compute {", "render_quad {"), nil} {
		_, err = r.Frame(t.Context(), 0)
		if err := errors.Join(err, r.SetWorkspace(next)); err != nil {
			t.Fatal(err)
		}
		equal(t, "PSOs built, and compute PSOs", [2]int{2, 1}, [2]int{r.PSOStats().Built, r.PSOStats().Compute})
	}
	if err := r.Close(); err != nil {
		t.Fatal(err)
	}
}
