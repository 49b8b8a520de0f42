package execgraph_test

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"testing"

	"pgregory.net/rapid"

	. "github.com/kiln-render/kiln/execgraph"
)

// A shape is a random definition, kept apart from the package's own view of it.
type shape struct {
	def   *Def
	nodes []shapeNode
}

type shapeNode struct {
	name   string
	hints  Hint
	fails  bool
	nested *shape
	after  []int
}

// drawShape draws a few definitions, each of which may nest earlier ones any
// number of times, and returns the last.
func drawShape(t *rapid.T, mayFail bool, run func(shapeNode) func(*Context) error) *shape {
	var shapes []*shape
	for range rapid.IntRange(1, 3).Draw(t, "definitions") {
		s := new(shape)
		for i := range rapid.IntRange(0, 6).Draw(t, "nodes") {
			n := shapeNode{name: fmt.Sprint("n", i)}
			if len(shapes) > 0 && rapid.IntRange(0, 2).Draw(t, "nest") == 0 {
				n.nested = shapes[rapid.IntRange(0, len(shapes)-1).Draw(t, "which")]
			}
			n.hints = rapid.SampledFrom([]Hint{0, Threadsafe, Threadsafe, SceneWrite, Threadsafe | SceneWrite}).Draw(t, "hints")
			n.fails = mayFail && rapid.IntRange(0, 6).Draw(t, "fails") == 3
			for earlier := range i {
				if rapid.IntRange(0, 3).Draw(t, "edge") == 1 {
					n.after = append(n.after, earlier)
				}
			}
			s.nodes = append(s.nodes, n)
		}
		s.def = define(t, "shape", func(b *Builder) {
			// Added backwards, so that the order of adding is no valid order.
			for _, n := range slices.Backward(s.nodes) {
				if n.nested != nil {
					b.Add(Spec{Name: n.name, Def: n.nested.def})
				} else {
					b.Add(Spec{Name: n.name, Hints: n.hints, Run: run(n)})
				}
			}
			for _, n := range s.nodes {
				for _, earlier := range n.after {
					b.Connect(b.Node(s.nodes[earlier].name), b.Node(n.name))
				}
			}
		})
		shapes = append(shapes, s)
	}
	return shapes[len(shapes)-1]
}

type leaf struct {
	shapeNode
	path  string
	needs []string // every leaf that must come first, directly or not
}

func (s *shape) leaves(prefix string, inherited []string) []leaf {
	var all []leaf
	upTo := make([][]string, len(s.nodes)) // a node's leaves and all they need
	for i, n := range s.nodes {
		needs := slices.Clone(inherited)
		for _, earlier := range n.after {
			needs = append(needs, upTo[earlier]...)
		}
		slices.Sort(needs)
		needs = slices.Compact(needs)
		inner := []leaf{{n, prefix + "/" + n.name, needs}}
		if n.nested != nil {
			inner = n.nested.leaves(inner[0].path, needs)
		}
		upTo[i] = slices.Clone(needs)
		for _, l := range inner {
			upTo[i] = append(upTo[i], l.path)
		}
		all = append(all, inner...)
	}
	return all
}

// A timeline records when things ran, on a logical clock.
type timeline struct {
	mu    sync.Mutex
	clock int
	runs  map[string]interval
	order []string // of what ran on the caller by rule
}

type interval struct{ start, end, worker int }

func (a interval) overlaps(b interval) bool { return a.start < b.end && b.start < a.end }

func (tl *timeline) record(name string, worker int, ordered bool) {
	tl.mu.Lock()
	tl.clock++
	start := tl.clock
	tl.mu.Unlock()
	for range 3 {
		runtime.Gosched()
	}
	tl.mu.Lock()
	defer tl.mu.Unlock()
	if _, again := tl.runs[name]; again {
		panic(name + " ran twice")
	}
	tl.clock++
	tl.runs[name] = interval{start, tl.clock, worker}
	if ordered {
		tl.order = append(tl.order, name)
	}
}

var errPlanned = errors.New("planned failure")

const writeSuffix = " write"

func (tl *timeline) node(n shapeNode) func(*Context) error {
	return func(c *Context) error {
		path := c.Instance().Path()
		tl.record(path, c.Worker(), n.hints&Threadsafe == 0)
		if n.hints == Threadsafe|SceneWrite {
			c.Defer(func() error { tl.record(path+writeSuffix, 0, true); return nil })
		}
		if n.fails {
			return errPlanned
		}
		return nil
	}
}

func (tl *timeline) frame(g *Graph) error {
	tl.runs, tl.order = make(map[string]interval), nil
	return g.Execute()
}

func TestRandomGraphsKeepOrderAndExclusion(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var tl timeline
		top := drawShape(t, false, tl.node)
		leaves := top.leaves("", nil)
		var firstOrder []string
		for i, opts := range []Options{{Workers: 1}, {Workers: 2}, {Workers: 5, Eager: true}} {
			g := New(top.def, opts)
			defer g.Close()
			for frame := range 2 {
				must(t, tl.frame(g))
				checkTimeline(t, leaves, tl.runs)
				if i == 0 && frame == 0 {
					firstOrder = tl.order
				} else if !slices.Equal(tl.order, firstOrder) {
					t.Fatalf("serial order changed from %q to %q", firstOrder, tl.order)
				}
			}
		}
	})
}

func checkTimeline(t *rapid.T, leaves []leaf, runs map[string]interval) {
	alone := func(name string) {
		for other, run := range runs {
			if other != name && run.overlaps(runs[name]) {
				t.Fatalf("%s ran beside %s", other, name)
			}
		}
	}
	for _, l := range leaves {
		run, ran := runs[l.path]
		if !ran {
			t.Fatalf("%s did not run", l.path)
		}
		for _, need := range l.needs {
			if max(runs[need].end, runs[need+writeSuffix].end) > run.start {
				t.Fatalf("%s started before %s and its writes were done", l.path, need)
			}
		}
		if l.hints&Threadsafe == 0 && run.worker != 0 {
			t.Fatalf("%s is %v but ran on worker %d", l.path, l.hints, run.worker)
		}
		switch l.hints {
		case 0:
			for _, other := range leaves {
				if other.hints == 0 && other.path != l.path && run.overlaps(runs[other.path]) {
					t.Fatalf("serial nodes %s and %s overlapped", l.path, other.path)
				}
			}
		case SceneWrite:
			alone(l.path)
		case Threadsafe | SceneWrite:
			if runs[l.path+writeSuffix].start < run.end {
				t.Fatalf("the write of %s was lost or early", l.path)
			}
			alone(l.path + writeSuffix)
		}
	}
}

func TestRandomFailuresStopExactlyTheirDependents(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var tl timeline
		top := drawShape(t, true, tl.node)
		g := New(top.def, Options{Workers: 3, Eager: true})
		defer g.Close()
		reported := failedPaths(tl.frame(g))

		leaves := top.leaves("", nil)
		failing := make(map[string]bool)
		for _, l := range leaves {
			failing[l.path] = l.fails
		}
		for _, l := range leaves {
			shouldRun := !slices.ContainsFunc(l.needs, func(path string) bool { return failing[path] })
			_, ran := tl.runs[l.path]
			_, wrote := tl.runs[l.path+writeSuffix]
			if ran != shouldRun || slices.Contains(reported, l.path) != (ran && l.fails) ||
				wrote != (ran && !l.fails && l.hints == Threadsafe|SceneWrite) {
				t.Fatalf("%+v: ran %v, wrote %v, reported %q", l, ran, wrote, reported)
			}
		}
	})
}

func failedPaths(err error) []string {
	var paths []string
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, err := range joined.Unwrap() {
			paths = append(paths, failedPaths(err)...)
		}
	} else if failure, ok := errors.AsType[*NodeError](err); ok {
		paths = append(paths, failure.Path)
	}
	return paths
}
