package execgraph_test

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	. "github.com/kiln-render/kiln/execgraph"
)

func populate(pass PopulatePass) func() PopulatePass { return func() PopulatePass { return pass } }
func global(pass GlobalPass) func() GlobalPass       { return func() GlobalPass { return pass } }

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got error %v, want one with %s", err, part)
		}
	}
}

func wantCycle(t *testing.T, err error, names ...string) {
	t.Helper()
	if cycle, ok := errors.AsType[*CycleError](err); !ok || !slices.Equal(slices.Sorted(slices.Values(cycle.Names)), names) {
		t.Errorf("got error %v, want a cycle of %q", err, names)
	}
}

func TestAFailedEditChangesNothing(t *testing.T) {
	var a, stranger *Node
	def := define(t, "def", func(b *Builder) { a = b.Add(Spec{Name: "a"}) })
	define(t, "other", func(b *Builder) { stranger = b.Add(Spec{Name: "a"}) })
	before := def.Topology()

	for want, change := range map[string]func(*Builder){
		`two nodes are named "a"`:  func(b *Builder) { b.Add(Spec{Name: "a"}) },
		"needs a name":             func(b *Builder) { b.Replace([]*Node{a}, Spec{}) },
		"both Run and Def":         func(b *Builder) { b.Add(Spec{Name: "b", Run: nothing, Def: def}) },
		"unknown hints":            func(b *Builder) { b.SetRun(a, 8, nothing) },
		"not in this definition":   func(b *Builder) { b.Connect(a, stranger) },
		"nil node":                 func(b *Builder) { b.Remove(b.Node("missing")) },
		`cycle: "a" -> "b" -> "a"`: func(b *Builder) { b.Connect(b.Add(Spec{Name: "b"}, a), a) },
	} {
		wantError(t, def.Edit(func(b *Builder) { b.Add(Spec{Name: "fine"}); change(b) }), `"def"`, want)
		if def.Topology() != before || len(before.Nodes()) != 1 || before.Successors(a) != nil {
			t.Fatalf("%s: the definition changed", want)
		}
	}
}

func TestRebuildsOnlyAfterAChange(t *testing.T) {
	var tr trace
	var shared, private Registry
	builds := 0
	shared.Global("count", global(func(*PlanBuilder) error { builds++; return nil }))
	inner := NewDef("inner")
	shared.PopulateNode("outer", populate(func(b *Builder, n *Node) error { b.SetDef(n, inner); return nil }))
	top := define(t, "top", func(b *Builder) { b.Add(Spec{Name: "outer"}) })
	g := newGraph(t, top, Options{Pipeline: Pipeline{Registry: &shared, Private: &private}})

	expect := func(wantBuilds int, paths ...string) {
		t.Helper()
		tr.frame(t, g, paths...)
		tr.frame(t, g, paths...)
		if builds != wantBuilds {
			t.Fatalf("built %d times, want %d", builds, wantBuilds)
		}
	}
	expect(1)
	must(t, top.Edit(func(*Builder) {}))
	expect(1)

	stamp := inner.Topology().Stamp()
	must(t, inner.Edit(func(b *Builder) { b.Add(Spec{Name: "a", Run: tr.run}) }))
	if inner.Topology().Stamp() <= stamp {
		t.Error("the stamp did not grow")
	}
	expect(2, "/outer/a")
	g.Invalidate()
	expect(3, "/outer/a")
	private.PopulateNode("outer", populate(func(b *Builder, n *Node) error { b.SetRun(n, 0, tr.run); return nil }))
	expect(4, "/outer")
	private.PopulateNode("outer", nil)
	expect(5, "/outer/a")
	must(t, top.Edit(func(b *Builder) { b.Remove(b.Node("outer")) }))
	expect(6)
}

// fuse replaces all nodes of kind "part" with one.
type fuse struct {
	parts []*Node
	run   func(*Context) error
}

func (*fuse) Init(*Topology) bool { return true }

func (f *fuse) Run(n *Node) {
	if n.Kind() == "part" {
		f.parts = append(f.parts, n)
	}
}

func (f *fuse) Commit(b *Builder) error {
	b.Replace(f.parts, Spec{Name: "fused", Run: f.run})
	return nil
}

func TestReplaceKeepsEdgesAndLeavesTheSourceAlone(t *testing.T) {
	var tr trace
	var passes Registry
	passes.PopulateNode("part", populate(func(b *Builder, n *Node) error { b.SetRun(n, 0, tr.run); return nil }))
	passes.Partition("fuse", func() PartitionPass { return &fuse{run: tr.run} })
	top := define(t, "top", func(b *Builder) {
		last := b.Add(Spec{Name: "last", Run: tr.run})
		one := b.Add(Spec{Name: "one", Kind: "part"})
		b.Add(Spec{Name: "two", Kind: "part"}, one, b.Add(Spec{Name: "first", Run: tr.run}))
		b.Connect(one, last)
	})
	g := newGraph(t, top, withPasses(&passes))
	tr.frame(t, g, "/first", "/fused", "/last")

	must(t, top.Edit(func(b *Builder) {
		b.Add(Spec{Name: "between"}, b.Node("one"))
		b.Connect(b.Node("between"), b.Node("two"))
	}))
	wantCycle(t, g.Execute(), "between", "fused")
	wantError(t, g.Execute(), `partition pass "fuse"`)

	passes.Partition("fuse", nil)
	tr.frame(t, g, "/one", "/last", "/first", "/two")
}

func TestGlobalPassesWorkOnSingleInstances(t *testing.T) {
	var tr trace
	shared := define(t, "shared", func(b *Builder) {
		b.Add(Spec{Name: "draw", Run: tr.run}, b.Add(Spec{Name: "resolve", Run: tr.run}))
	})
	top := define(t, "top", func(b *Builder) {
		c := b.Add(Spec{Name: "c", Def: shared})
		b.Connect(b.Add(Spec{Name: "b", Def: shared}, b.Add(Spec{Name: "a", Def: shared})), c)
	})
	var passes Registry
	g := newGraph(t, top, withPasses(&passes))

	passes.Global("drop", global(func(b *PlanBuilder) error { b.Drop(b.Root().Find("b")); return nil }))
	tr.frame(t, g, "/a/resolve", "/a/draw", "/c/resolve", "/c/draw")

	passes.Global("order", global(func(b *PlanBuilder) error {
		b.Connect(b.Root().Find("c", "resolve"), b.Root().Find("a", "draw"))
		return nil
	}))
	wantCycle(t, g.Execute(), "/a", "/a/draw", "/c", "/c/resolve")

	passes.Global("interleave", global(func(b *PlanBuilder) error {
		a, c := b.Root().Find("a"), b.Root().Find("c")
		b.Disconnect(a, c)
		b.Connect(a.Find("draw"), c.Find("draw"))
		return nil
	}))
	tr.frame(t, g, "/c/resolve", "/a/resolve", "/a/draw", "/c/draw")

	passes.Global("late", global(func(b *PlanBuilder) error { b.Drop(b.Root().Find("b", "draw")); return nil }))
	wantError(t, g.Execute(), `global pass "late"`, "nil instance")
}

func TestIndependentDefinitionsBuildConcurrently(t *testing.T) {
	together := newOverlap()
	var passes Registry
	passes.PopulateNode("meet", populate(func(*Builder, *Node) error { together.meet(); return nil }))
	top := define(t, "top", func(b *Builder) {
		for _, name := range []string{"a", "b"} {
			b.Expand(b.Add(Spec{Name: name}), name, func(b *Builder) { b.Add(Spec{Name: "meet"}) })
		}
	})
	must(t, newGraph(t, top, withPasses(&passes)).Execute())
	together.want(t, 2)
}

func TestSiblingsPopulateConcurrently(t *testing.T) {
	together := newOverlap()
	var tr trace
	var passes Registry
	passes.PopulateNode("meet", populate(func(b *Builder, n *Node) error {
		together.meet()
		b.SetRun(n, 0, tr.run)
		return nil
	}))
	top := define(t, "top", func(b *Builder) { b.Add(Spec{Name: "b", Kind: "meet"}, b.Add(Spec{Name: "a", Kind: "meet"})) })
	tr.frame(t, newGraph(t, top, withPasses(&passes)), "/a", "/b")
	together.want(t, 2)
}

func TestAPopulatePassSeesOnlyEarlierSiblingsPopulated(t *testing.T) {
	var passes Registry
	passes.PopulateNode("look", populate(func(b *Builder, n *Node) error {
		runtime.Gosched()
		b.SetRun(n, 0, nothing)
		for _, other := range b.Nodes() {
			if got, want := b.Spec(other).Run != nil, other.Name() <= n.Name(); got != want {
				return fmt.Errorf("%s is populated: %v", other.Name(), got)
			}
		}
		return nil
	}))
	top := define(t, "top", func(b *Builder) {
		for _, name := range []string{"a", "b", "c", "d"} {
			b.Add(Spec{Name: name, Kind: "look"})
		}
	})
	g := newGraph(t, top, withPasses(&passes))
	for range 50 {
		g.Invalidate()
		must(t, g.Execute())
	}
}

func TestBadPassesAreErrors(t *testing.T) {
	for want, pass := range map[string]PopulatePass{
		`populating node "n": planned failure`: func(*Builder, *Node) error { return errPlanned },
		`populating node "n": panic: oops`:     func(*Builder, *Node) error { panic("oops") },
		"its own node":                         func(b *Builder, _ *Node) error { b.Add(Spec{Name: "sibling"}); return nil },
		"nests deeper": func(b *Builder, n *Node) error {
			b.Expand(n, "endless", func(b *Builder) { b.Add(Spec{Name: "n"}); b.Add(Spec{Name: "twin", Kind: "n"}) })
			return nil
		},
	} {
		var passes Registry
		passes.PopulateNode("n", populate(pass))
		top := define(t, "top", func(b *Builder) { b.Add(Spec{Name: "n"}) })
		wantError(t, newGraph(t, top, withPasses(&passes)).Execute(), want)
	}
}

func TestDefinitionsThatContainEachOther(t *testing.T) {
	a := NewDef("a")
	b := define(t, "b", func(b *Builder) { b.Add(Spec{Name: "n", Def: a}) })
	must(t, a.Edit(func(builder *Builder) { builder.Add(Spec{Name: "n", Def: b}) }))
	top := define(t, "top", func(builder *Builder) {
		builder.Add(Spec{Name: "a", Def: a})
		builder.Add(Spec{Name: "b", Def: b})
	})
	g := newGraph(t, top, Options{})
	for range 50 { // whichever goroutine closes the cycle
		g.Invalidate()
		wantCycle(t, g.Execute(), "a", "b")
	}
}
