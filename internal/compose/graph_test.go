package compose_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/compositor"
	"github.com/kiln-render/kiln/execgraph"
	"github.com/kiln-render/kiln/scene"
)

func TestEveryPassAsksBeforeTheFirstGateAndNothingExecutes(t *testing.T) {
	r := newRig(t, kiln.Options{}, node(texture("a", ""), texture("b", "depth_pool 2"),
		target("a", clearPass(""), scenePass("visibility_mask 1")), copyTo("b", "a"), target("b", scenePass("visibility_mask 2")),
		copyTo("out", "b"), target("out", scenePass("visibility_mask 4"))))
	for i := range 3 {
		r.add(kind(int32(i)), scene.Transform{}, scene.ItemOptions{Mask: 1 << i})
	}
	r.interruptWhenPending(5)
	for _, p := range r.passes {
		equal(t, "instances drawn before the gate opened", 0, p.instances)
	}
	r.expect("the next frame", r.frame(), "clear 1", "replace 2", "replace 2")
}

func TestUsersNodesAndPasses(t *testing.T) {
	r := newRig(t, kiln.Options{}, "")
	var passesBefore int
	r.check(r.Graph().Edit(func(b *execgraph.Builder) {
		b.Add(execgraph.Spec{Name: "after", Run: func(*execgraph.Context) error {
			passesBefore = len(r.passes)
			return nil
		}}, b.Node(compositor.WorkspaceNode))
		b.Add(execgraph.Spec{Name: "spawn", Kind: "spawner"})
	}))
	builds := 0
	r.Passes().PopulateNode("spawner", func() execgraph.PopulatePass {
		return func(b *execgraph.Builder, n *execgraph.Node) error {
			b.SetRun(n, execgraph.SceneWrite, func(*execgraph.Context) error {
				_, err := r.Scene().AddItem(scene.Node{}, square, flat(1, 1, 1), scene.ItemOptions{})
				return err
			})
			return nil
		}
	})
	r.Passes().Global("count", func() execgraph.GlobalPass {
		return func(*execgraph.PlanBuilder) error {
			builds++
			return nil
		}
	})
	r.expect("the second frame shows both writes", r.steady(), "clear 2", "replace 1")
	equal(t, "passes before the node that follows the workspace", 2, passesBefore)
	equal(t, "builds", 1, builds)

	r.check(r.SetWorkspace(r.parse(node(target("out", clearPass(""), scenePass(""))))))
	r.expect("they outlive the workspace", r.steady(), "clear 4")
}

func TestUsersNodeBetweenTwoBatches(t *testing.T) {
	r := newRig(t, kiln.Options{}, "")
	var passesBefore int
	r.check(r.Graph().Edit(func(b *execgraph.Builder) {
		b.Add(execgraph.Spec{Name: "between", Run: func(*execgraph.Context) error {
			passesBefore = len(r.passes)
			return nil
		}})
	}))
	r.Passes().Global("place", func() execgraph.GlobalPass {
		return func(b *execgraph.PlanBuilder) error {
			workspace, between := b.Root().Find(compositor.WorkspaceNode), b.Root().Find("between")
			b.Connect(workspace.Find("node Scene", "clear 0 + render_scene 1", "execute"), between)
			b.Connect(between, workspace.Find("node ToneMap", "render_quad 0", "execute"))
			return nil
		}
	})
	r.steady()
	equal(t, "passes before it", 1, passesBefore)
}

// Dropping the last reader of a shared target must not leave the sharing behind.
func TestUsersPassDropsABatch(t *testing.T) {
	r := newRig(t, kiln.Options{}, node(texture("a", ""), texture("b", ""), texture("c", ""),
		target("a", clearPass("")), copyTo("b", "a"), target("c", quadPass("Kiln/Copy", "b", "profiling_id victim")), copyTo("out", "c")))
	r.steady()
	r.Passes().Global("drop", func() execgraph.GlobalPass {
		return func(b *execgraph.PlanBuilder) error {
			b.Drop(b.Root().Find(compositor.WorkspaceNode, "node N", "render_quad 2 victim"))
			return nil
		}
	})
	r.expect("passes", r.steady(), "replace 1")
	equal(t, "textures", 2, r.Resident().Textures)
}

func TestOrderFollowsFromResources(t *testing.T) {
	r := newRig(t, kiln.Options{}, node(texture("a", ""), texture("b", "msaa 4"), target("a", clearPass("")), target("b", clearPass("")),
		copyTo("out", "a"), target("a", quadPass("Kiln/Copy", "b", "")), target("out", quadPass("Add", "a", "")))+
		material("Add", "blend add", "return texture(input0, uv);"))
	plan, err := r.Plan()
	r.check(err)
	after := map[string][]string{}
	for _, instance := range plan.Instances() {
		for _, earlier := range instance.Predecessors() {
			if name := instance.Parent().Node().Name(); instance.Node().Name() == "execute" && earlier.Node().Name() == "execute" {
				after[name] = append(after[name], earlier.Parent().Node().Name())
				slices.Sort(after[name])
			}
		}
	}
	equal(t, "what each batch follows", map[string][]string{
		"render_quad 2":  {"clear 0"},
		"render_quad 3":  {"clear 0", "clear 1", "render_quad 2"}, // which reads what it replaces
		"render_quad 4":  {"render_quad 2", "render_quad 3"},
		"render_scene 0": {"render_quad 4"}, // the overlay
	}, after)
}

func TestPassesCullSideBySide(t *testing.T) {
	r := newRig(t, withShadows, "")
	plan, err := r.Plan()
	r.check(err)
	culls := 0
	for _, instance := range plan.Instances() {
		name := instance.Node().Name()
		threadsafe := slices.Contains([]string{"animate", "cull", "sort", "record", "cull views", "record views"}, name)
		equal(t, instance.Path()+" is threadsafe", threadsafe, instance.Hints()&execgraph.Threadsafe != 0)
		if name != "cull" {
			continue
		}
		culls++
		for outer := instance; outer.Node().Name() != compositor.WorkspaceNode; outer = outer.Parent() {
			for _, before := range outer.Predecessors() {
				if strings.Contains(before.Path(), "/node ") {
					t.Errorf("%s waits for %s", instance.Path(), before.Path())
				}
			}
		}
	}
	equal(t, "culls of the shadows, the scene and the overlay", 3, culls)
}
