// Package graphtest tests execution graph nodes for thread safety.
//
// [Concurrent] turns one test into many instances whose graphs execute
// together, and [Serial] runs the same test once on one goroutine. [Verify]
// does both for the cases declared on a node type. Run them under the race
// detector, which sees far more than wrong results do.
package graphtest

import (
	"iter"
	"slices"
	"strconv"
	"testing"

	"github.com/kiln-render/kiln/execgraph"
)

// Options configure a test. The zero value is ready to use.
type Options struct {
	Instances int // for Concurrent; defaults to 8
	Pipeline  execgraph.Pipeline
}

// An Instance is one copy of a test. The copies take turns, in order of ID,
// from one EvaluateAll or WaitFrame to the next: only their nodes overlap, so
// test code needs no locks. Its methods are for the test function, not for nodes.
type Instance struct {
	ID  int            // from 0
	Def *execgraph.Def // this copy's graph, empty at first

	testRun *testRun
	yield   func(request) bool
}

// A request is what an instance pauses for.
type request bool

const (
	waitFrame   request = false
	evaluateAll request = true
)

// A testRun is the state that the instances of one test share.
type testRun struct {
	t        testing.TB
	count    int
	graph    *execgraph.Graph
	fixtures map[string]any
	frame    int
}

// Concurrent runs several instances of test. Their definitions are nested in
// one graph, so hints hold across them, and threadsafe nodes are made to start together.
//
//	graphtest.Concurrent(t, graphtest.Options{}, func(in *graphtest.Instance) {
//		world := graphtest.Shared(in, "world", newWorld) // one for all instances
//		in.First(world.Load)
//		node := newCuller(world)
//		in.Edit(func(b *execgraph.Builder) {
//			b.Add(execgraph.Spec{Name: "cull", Hints: execgraph.Threadsafe, Run: node.Run})
//		})
//		in.EvaluateAll()
//		// Check node here.
//		in.WaitFrame()
//		in.Last(world.Close)
//	})
func Concurrent(t testing.TB, opts Options, test func(*Instance)) {
	t.Helper()
	if opts.Instances <= 0 {
		opts.Instances = 8
	}
	run(t, opts, opts.Instances+1, test)
}

// Serial runs one instance of test, with one node at a time.
func Serial(t testing.TB, opts Options, test func(*Instance)) {
	t.Helper()
	opts.Instances = 1
	run(t, opts, 1, test)
}

func run(t testing.TB, opts Options, workers int, test func(*Instance)) {
	t.Helper()
	top := execgraph.NewDef("graphtest")
	s := &testRun{t: t, count: opts.Instances, fixtures: make(map[string]any)}
	s.graph = execgraph.New(top, execgraph.Options{Pipeline: opts.Pipeline, Workers: workers, Eager: true})
	defer s.graph.Close()
	if opts.Instances > 1 {
		s.graph.SetObserver(&startLine{runners: opts.Instances})
	}

	var running []func() (request, bool)
	for id := range opts.Instances {
		in := &Instance{ID: id, Def: execgraph.NewDef("instance"), testRun: s}
		s.must(top.Edit(func(b *execgraph.Builder) { b.Add(execgraph.Spec{Name: in.name(), Def: in.Def}) }))
		resume, stop := iter.Pull(func(yield func(request) bool) { in.run(test, yield) })
		defer stop()
		running = append(running, resume)
	}
	for ; len(running) > 0; s.frame++ {
		evaluate := false
		running = slices.DeleteFunc(running, func(resume func() (request, bool)) bool {
			req, paused := resume()
			evaluate = evaluate || req == evaluateAll
			return !paused
		})
		if evaluate {
			s.must(s.graph.Execute())
		}
	}
}

func (s *testRun) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatalf("graphtest: %v", err)
	}
}

// stopped unwinds a paused instance when the test has ended without it.
type stopped struct{}

func (in *Instance) run(test func(*Instance), yield func(request) bool) {
	defer func() {
		if value := recover(); value != nil && value != (stopped{}) {
			panic(value)
		}
	}()
	in.yield = yield
	test(in)
}

func (in *Instance) pause(req request) {
	if !in.yield(req) {
		panic(stopped{})
	}
}

func (in *Instance) name() string { return "instance " + strconv.Itoa(in.ID) }

// Edit changes this instance's graph, and fails the test if it cannot.
func (in *Instance) Edit(change func(*execgraph.Builder)) {
	in.testRun.t.Helper()
	in.testRun.must(in.Def.Edit(change))
}

// EvaluateAll waits for the other instances, then executes the graphs of all
// of them together, once. A node's error fails the test.
func (in *Instance) EvaluateAll() { in.pause(evaluateAll) }

// WaitFrame lets a frame pass in which the other instances catch up. Nothing
// executes, unless one of them asks for it.
func (in *Instance) WaitFrame() { in.pause(waitFrame) }

// Frame returns how many times EvaluateAll and WaitFrame have returned.
func (in *Instance) Frame() int { return in.testRun.frame }

// First calls step in the first instance only, before any other gets this far.
func (in *Instance) First(step func()) {
	if in.ID == 0 {
		step()
	}
}

// Last calls step in the last instance only, after every other got this far.
func (in *Instance) Last(step func()) {
	if in.ID == in.testRun.count-1 {
		step()
	}
}

// Built returns this instance's part of the built graph, for reading and
// setting ports. Ports declared by Def lose their values when any instance
// edits its graph, so call WaitFrame between editing and setting them.
func (in *Instance) Built() *execgraph.Instance {
	in.testRun.t.Helper()
	plan, err := in.testRun.graph.Build()
	in.testRun.must(err)
	return plan.Root().Find(in.name())
}

// Shared returns the fixture that all instances know by key. The first to ask creates it.
func Shared[T any](in *Instance, key string, create func() T) T {
	s := in.testRun
	s.t.Helper()
	if _, ok := s.fixtures[key]; !ok {
		s.fixtures[key] = new(create())
	}
	fixture, ok := s.fixtures[key].(*T)
	if !ok {
		s.t.Fatalf("graphtest: fixture %q was created with another type", key)
	}
	return *fixture
}
