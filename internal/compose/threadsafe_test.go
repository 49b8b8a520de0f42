package compose_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/execgraph"
	"github.com/kiln-render/kiln/execgraph/graphtest"
	"github.com/kiln-render/kiln/internal/compose"
	"github.com/kiln-render/kiln/scene"
)

const (
	copies = 8 // that graphtest runs together
	// The scene has a row of heaps, each of one kind of material, with enough items for the parallel loops.
	heaps, heapItems = 4, 1500
)

// TestEveryThreadsafeNodeIsVerified fails for a threadsafe node that it has no case for.
func TestEveryThreadsafeNodeIsVerified(t *testing.T) {
	options := withShadows
	options.Settings.Bloom, options.Settings.SSAO, options.Settings.AutoExposure = true, true, true
	found := map[string]bool{}
	for _, r := range []*rig{newRig(t, options, ""), heapsRig(t)} {
		plan, err := r.Plan()
		r.check(err)
		for _, in := range plan.Instances() {
			// An executor is as safe as the nodes that it runs.
			if in.Hints()&execgraph.Threadsafe != 0 && len(in.Children()) == 0 {
				found[verifiedAs(in)] = true
			}
		}
	}
	equal(t, "kinds of threadsafe node", true, len(found) >= 7)

	r := heapsRig(t)
	for name := range found {
		switch task, view, _ := strings.Cut(name, " of "); {
		case name == "animate":
			verifyAnimate(t)
		case view != "":
			verifyViewTask(t, task, r.probes(view))
		default:
			t.Errorf("the threadsafe node %q needs a case", name)
		}
	}
}

func verifiedAs(in *execgraph.Instance) string {
	for outer := in; outer != nil; outer = outer.Parent() {
		if outer.Node().Kind() == "kiln.pass" {
			return in.Node().Name() + " of " + viewKind(outer)
		}
	}
	return in.Node().Name()
}

func viewKind(pass *execgraph.Instance) string {
	if strings.HasPrefix(pass.Node().Name(), "shadows") {
		return "a shadow"
	}
	return "a scene"
}

// heapsRig has drawn a frame with a scene pass, and a shadow view, for each copy.
func heapsRig(t *testing.T) *rig {
	r := newRig(t, withShadows, node(target("out", slices.Repeat([]string{scenePass("shadows S")}, copies)...)))
	for heap := range heaps {
		d := matte()
		d.SetPiece("custom_vs_posExecution", fmt.Sprintf("// heap %d\n", heap))
		for i := range heapItems {
			r.add(d, scene.At(10*float32(heap), 0, -float32(i)/heapItems), scene.ItemOptions{})
		}
	}
	for _, z := range []float32{0.5, 1, 1.5, 2} {
		r.light(scene.Light{Kind: scene.Point, Intensity: 1}, scene.At(0, 0, z))
	}
	r.frame()
	return r
}

func (r *rig) probes(kind string) (probes []compose.Probe) {
	plan, err := r.Plan()
	r.check(err)
	for _, in := range plan.Instances() {
		if in.Node().Kind() == "kiln.pass" && viewKind(in) == kind {
			probes = append(probes, compose.ProbesOf(in.Node())...)
		}
	}
	return probes
}

func runInOrder(tasks []execgraph.Spec) error {
	def := execgraph.NewDef("tasks")
	if err := def.Edit(func(b *execgraph.Builder) {
		var last []*execgraph.Node
		for _, task := range tasks {
			last = []*execgraph.Node{b.Add(task, last...)}
		}
	}); err != nil {
		return err
	}
	graph := execgraph.New(def, execgraph.Options{Workers: 1})
	defer graph.Close()
	return graph.Execute()
}

// verifyViewTask has each copy see another number of heaps than it last did, in a scene that all share.
func verifyViewTask(t *testing.T, name string, probes []compose.Probe) {
	type view struct {
		compose.Probe
		sees int
	}
	at := slices.IndexFunc(probes[0].Tasks, func(task execgraph.Spec) bool { return task.Name == name })
	if at < 0 || len(probes) < copies {
		t.Fatalf("the threadsafe node %q needs a case: it is task %d of %d views", name, at, len(probes))
	}
	var runs [copies]int
	graphtest.Verify(t, graphtest.NodeType[view]{
		Name: name, Hints: execgraph.Threadsafe,
		Run: func(v view, ctx *execgraph.Context) error { return v.Tasks[at].Run(ctx) },
		Cases: []graphtest.Case[view]{{
			Name: "a row of heaps",
			New: func(in *graphtest.Instance) view {
				runs[in.ID]++
				v := view{probes[in.ID], (in.ID+runs[in.ID])%heaps + 1}
				*v.View = scene.Camera{OrthoHeight: 10*float32(v.sees) - 5, Near: 1, Far: 10}.View(mgl32.Translate3D(0, 0, 5), 1, scene.Box{})
				if err := runInOrder(v.Tasks[:at]); err != nil {
					t.Error(err)
				}
				return v
			},
			Check: func(v view) error {
				if err := runInOrder(v.Tasks[at+1:]); err != nil || v.Queue.Len() == v.sees {
					return err
				}
				return fmt.Errorf("%d draws for %d heaps", v.Queue.Len(), v.sees)
			},
		}},
	})
}

// verifyAnimate gives each copy a scene of its own, with instances of a model that all share.
func verifyAnimate(t *testing.T) {
	type world struct {
		scene   *scene.Scene
		walkers []*scene.Instance
		task    execgraph.Spec
	}
	walker := &scene.Model{
		Nodes: []scene.ModelNode{{Name: "body"}},
		Animations: []scene.Animation{{Channels: []scene.Channel{
			{Path: scene.Translation, Times: []float32{0, 4}, Values: []float32{0, 0, 0, 4, 0, 0}},
		}}},
	}
	graphtest.Verify(t, graphtest.NodeType[*world]{
		Name: "animate", Hints: compose.AnimateTask(nil, 0).Hints,
		Run: func(w *world, ctx *execgraph.Context) error { return w.task.Run(ctx) },
		Cases: []graphtest.Case[*world]{{
			Name: "three steps", Frames: 3,
			New: func(*graphtest.Instance) *world {
				w := &world{scene: scene.New()}
				for range 100 {
					in, err := w.scene.Add(walker)
					if err == nil {
						err = in.PlayWith(0, scene.PlayOptions{})
					}
					if err != nil {
						t.Fatal(err)
					}
					w.walkers = append(w.walkers, in)
				}
				w.task = compose.AnimateTask(w.scene, 0.5)
				return w
			},
			Check: func(w *world) error {
				for _, in := range w.walkers {
					body, _ := in.FindNode("body")
					if world, err := w.scene.WorldMatrix(body); err != nil || world[12] != 1.5 {
						return fmt.Errorf("a walker is at %v, want 1.5 (%w)", world[12], err)
					}
				}
				return nil
			},
		}},
	})
}
