package execgraph_test

import (
	"fmt"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"

	. "github.com/kiln-render/kiln/execgraph"
)

// perView is a graph whose executor runs its one node once for each of *views.
func perView(t *testing.T, views *int, inner Spec) *Graph {
	var node *Instance
	runNode := func(c *Context) error { return c.Run(node) }
	def := define(t, "views", func(b *Builder) {
		b.Add(inner)
		b.SetExecutor(func(c *Context, nodes []*Instance) error {
			node = nodes[0]
			return c.Spawn(*views, runNode)
		})
	})
	top := define(t, "top", func(b *Builder) { b.Add(Spec{Name: "views", Hints: Threadsafe, Def: def}) })
	return newGraph(t, top, Options{Workers: 2})
}

func TestAnExecutorGeneratesWorkAsTheFrameRuns(t *testing.T) {
	var views int
	var runs [5]int
	g := perView(t, &views, Spec{Name: "cull", Hints: Threadsafe, Run: func(c *Context) error { runs[c.Task()]++; return nil }})
	for _, views = range []int{0, 3, 1, 5} {
		must(t, g.Execute())
	}
	if want := [5]int{3, 2, 2, 1, 1}; runs != want {
		t.Errorf("the views ran %v times, want %v", runs, want)
	}
	if allocations := testing.AllocsPerRun(100, func() { must(t, g.Execute()) }); allocations != 0 {
		t.Errorf("a frame allocates %v times", allocations)
	}
}

// Whichever worker has the short task must go on to help with the long one's loop.
func TestTasksOverlapAndGetHelp(t *testing.T) {
	for long := range 2 {
		tasks, chunks, views := newOverlap(), newOverlap(), 2
		must(t, perView(t, &views, Spec{Name: "cull", Hints: Threadsafe, Run: func(c *Context) error {
			if tasks.meet(); c.Task() == long {
				c.ParallelFor(2, 1, func(int, int, int) { chunks.meet() })
			}
			return nil
		}}).Execute())
		tasks.want(t, 2)
		chunks.want(t, 2)
	}
}

func TestNestedTasksAllRun(t *testing.T) {
	var leaves atomic.Int32
	var branch func(depth int) func(*Context) error
	branch = func(depth int) func(*Context) error {
		return func(c *Context) error {
			if depth > 0 {
				return c.Spawn(3, branch(depth-1))
			}
			runtime.Gosched()
			leaves.Add(1)
			return nil
		}
	}
	g := newGraph(t, define(t, "top", func(b *Builder) {
		b.Add(Spec{Name: "serial", Run: branch(3)})
		b.Add(Spec{Name: "threadsafe", Hints: Threadsafe, Run: branch(3)})
	}), Options{Workers: 4})
	for range 100 {
		must(t, g.Execute())
		if got := leaves.Swap(0); got != 2*27 {
			t.Fatalf("%d tasks ran, want 54", got)
		}
	}
}

func TestTasksFailTheirNode(t *testing.T) {
	views := 3
	for _, c := range []struct {
		inner Spec
		want  []string
	}{
		{Spec{Hints: Threadsafe, Run: func(c *Context) error { return fmt.Errorf("view %d", c.Task()) }}, []string{"/views/n", "view 0", "view 2"}},
		{Spec{Hints: Threadsafe, Run: func(*Context) error { panic("oops") }}, []string{"/views/n", "oops"}},
		{Spec{Run: nothing}, []string{"only threadsafe nodes", "/views/n is serial"}},
		{Spec{Hints: Threadsafe | SceneWrite, Run: nothing}, []string{"only threadsafe nodes"}},
	} {
		c.inner.Name = "n"
		wantError(t, perView(t, &views, c.inner).Execute(), c.want...)
	}
}

func TestANodeDefersAfterItsTasksAndTheyMayNot(t *testing.T) {
	var posed, written [4]int
	inTask := false
	write := func() error { written = posed; return nil }
	g := newGraph(t, define(t, "top", func(b *Builder) {
		b.Add(Spec{Name: "pose", Hints: Threadsafe | SceneWrite, Run: func(c *Context) error {
			defer c.Defer(write)
			return c.Spawn(len(posed), func(task *Context) error {
				if posed[task.Task()] = task.Task() + 1; inTask {
					task.Defer(write)
				}
				return nil
			})
		}})
	}), Options{Workers: 2})
	must(t, g.Execute())
	if !slices.Equal(written[:], []int{1, 2, 3, 4}) {
		t.Errorf("wrote %v", written)
	}
	inTask = true
	wantError(t, g.Execute(), "Defer called from a task")
}

func TestGoexitInATaskDoesNotHang(t *testing.T) {
	for victim := range 2 {
		together, views := newOverlap(), 2
		g := perView(t, &views, Spec{Name: "n", Hints: Threadsafe, Run: func(c *Context) error {
			if together.meet(); c.Worker() == victim {
				runtime.Goexit()
			}
			return nil
		}})
		for range 2 { // the second frame needs both workers again
			result := make(chan error, 1)
			go func() { defer close(result); result <- g.Execute() }()
			if err := <-result; victim == 1 {
				wantError(t, err, "Goexit")
			}
		}
		together.want(t, 4)
	}
}
