package execgraph_test

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	. "github.com/kiln-render/kiln/execgraph"
)

func TestThreadsafeNodesOverlap(t *testing.T) {
	for _, other := range []Hint{0, Threadsafe, Threadsafe | SceneWrite} {
		together := newOverlap()
		run := func(*Context) error { together.meet(); return nil }
		top := define(t, "top", func(b *Builder) {
			b.Add(Spec{Name: "a", Hints: other, Run: run})
			b.Add(Spec{Name: "b", Hints: Threadsafe, Run: run})
		})
		// With two workers, the caller has to take part.
		must(t, newGraph(t, top, Options{Workers: 2}).Execute())
		together.want(t, 2)
	}
}

// A serial node that waits for one parallel node must not hold up the serial
// node that releases another.
func TestSerialNodesReleaseParallelWorkFirst(t *testing.T) {
	together := newOverlap()
	view := define(t, "view", func(b *Builder) {
		prepare := b.Add(Spec{Name: "prepare", Run: nothing})
		cull := b.Add(Spec{Name: "cull", Hints: Threadsafe, Run: func(*Context) error { together.meet(); return nil }}, prepare)
		b.Add(Spec{Name: "resolve", Run: nothing}, cull)
	})
	top := define(t, "top", func(b *Builder) { b.Add(Spec{Name: "a", Def: view}); b.Add(Spec{Name: "b", Def: view}) })
	must(t, newGraph(t, top, Options{Workers: 2}).Execute())
	together.want(t, 2)
}

func goroutineID() string {
	stack := make([]byte, 64)
	return strings.Fields(string(stack[:runtime.Stack(stack, false)]))[1]
}

func TestSerialNodesAndWritesRunOnTheCaller(t *testing.T) {
	var ids []string
	note := func() error { ids = append(ids, goroutineID()); return nil }
	top := define(t, "top", func(b *Builder) {
		n := b.Add(Spec{Name: "deferred", Hints: Threadsafe | SceneWrite, Run: func(c *Context) error { c.Defer(note); return nil }})
		b.Add(Spec{Name: "serial", Run: func(*Context) error { return note() }}, n)
		b.Add(Spec{Name: "writer", Hints: SceneWrite, Run: func(c *Context) error { c.Defer(note); return note() }}, n)
	})
	must(t, newGraph(t, top, Options{Workers: 4, Eager: true}).Execute())
	if want := slices.Repeat([]string{goroutineID()}, 4); !slices.Equal(ids, want) {
		t.Errorf("ran on goroutines %v, want %v", ids, want)
	}
}

func TestFailuresAreReportedAndTheNextFrameIsClean(t *testing.T) {
	for want, fail := range map[string]func(*Context){
		"panic: oops":     func(*Context) { panic("oops") },
		"planned failure": func(c *Context) { c.Defer(func() error { return errPlanned }) },
		"panic: in write": func(c *Context) { c.Defer(func() error { panic("in write") }) },
		"panic: in loop":  func(c *Context) { c.ParallelFor(100, 1, func(_, _, _ int) { panic("in loop") }) },
		"its own body":    func(c *Context) { c.ParallelFor(9, 1, func(_, _, _ int) { c.ParallelFor(1, 1, nil) }) },
	} {
		var tr trace
		broken := true
		top := define(t, "top", func(b *Builder) {
			group := b.Add(Spec{Name: "a/b"})
			b.Expand(group, "group", func(b *Builder) {
				b.Add(Spec{Name: "bad", Hints: Threadsafe | SceneWrite, Run: func(c *Context) error {
					if broken {
						fail(c)
					}
					return nil
				}})
			})
			b.Add(Spec{Name: "bystander", Run: tr.run})
			b.Add(Spec{Name: "dependent", Run: tr.run}, group)
		})
		g := newGraph(t, top, Options{Workers: 3})
		wantError(t, g.Execute(), `node /"a/b"/bad: `, want)
		if !slices.Equal(tr, trace{"/bystander"}) {
			t.Errorf("%s: ran %q", want, tr)
		}
		broken = false
		tr.frame(t, g, "/bystander", "/dependent")
	}
}

func TestAPanicKeepsItsValueAndStack(t *testing.T) {
	top := define(t, "top", func(b *Builder) { b.Add(Spec{Name: "n", Run: func(*Context) error { panic(errPlanned) }}) })
	err := newGraph(t, top, Options{}).Execute()
	if p, ok := errors.AsType[*PanicError](err); !ok || !errors.Is(err, errPlanned) || !strings.Contains(string(p.Stack), t.Name()+".func") {
		t.Errorf("got %#v", err)
	}
}

func TestGoexitDoesNotHang(t *testing.T) {
	for _, inLoop := range []bool{false, true} {
		for victim := range 2 {
			together := newOverlap()
			exit := func(worker, _, _ int) {
				if together.meet(); worker == victim {
					runtime.Goexit()
				}
			}
			top := define(t, "top", func(b *Builder) {
				if inLoop {
					b.Add(Spec{Name: "loop", Run: func(c *Context) error { c.ParallelFor(2, 1, exit); return nil }})
					return
				}
				for _, name := range []string{"a", "b"} {
					b.Add(Spec{Name: name, Hints: Threadsafe, Run: func(c *Context) error { exit(c.Worker(), 0, 0); return nil }})
				}
			})
			g := newGraph(t, top, Options{Workers: 2, Eager: true})
			for range 2 { // the second frame needs both workers again
				result := make(chan error, 1)
				go func() { defer close(result); result <- g.Execute() }()
				if err, returned := <-result; victim == 1 {
					wantError(t, err, "Goexit")
				} else if returned {
					t.Errorf("Execute returned %v to a goroutine that exited", err)
				}
			}
		}
	}
}

func TestMisuseIsAnError(t *testing.T) {
	var g *Graph
	g = newGraph(t, define(t, "top", func(b *Builder) {
		b.Add(Spec{Name: "a", Run: func(*Context) error { return g.Execute() }})
		b.Add(Spec{Name: "b", Run: func(*Context) error { g.Close(); return nil }})
		b.Add(Spec{Name: "c", Hints: Threadsafe, Run: func(c *Context) error { c.Defer(nil); return nil }})
		b.Add(Spec{Name: "d", Run: func(c *Context) error { return c.Run(c.Instance()) }})
	}), Options{})
	wantError(t, g.Execute(), "already building or executing", "Close while", "needs the SceneWrite hint", "not a child")
	g.Close()
	if err := g.Execute(); !errors.Is(err, ErrClosed) {
		t.Errorf("after Close: %v", err)
	}
}

func TestADefinitionsOwnExecutor(t *testing.T) {
	var tr trace
	twice := func(c *Context, nodes []*Instance) error {
		for _, n := range slices.Concat(nodes, nodes) {
			if err := c.Run(n); err != nil {
				return err
			}
		}
		return nil
	}
	loop := define(t, "loop", func(b *Builder) {
		b.SetExecutor(twice)
		second := b.Add(Spec{Name: "second"})
		b.Expand(second, "nested", func(b *Builder) { b.Add(Spec{Name: "leaf", Hints: Threadsafe, Run: tr.run}) })
		b.Connect(b.Add(Spec{Name: "first", Hints: Threadsafe, Run: tr.run}), second)
	})
	g := newGraph(t, define(t, "top", func(b *Builder) {
		b.Add(Spec{Name: "end", Run: tr.run}, b.Add(Spec{Name: "loop", Hints: Threadsafe, Def: loop}))
	}), Options{})
	tr.frame(t, g, "/loop/first", "/loop/second/leaf", "/loop/first", "/loop/second/leaf", "/end")

	for inner, want := range map[Hint]Hint{Threadsafe: Threadsafe, 0: 0, SceneWrite: SceneWrite, Threadsafe | SceneWrite: SceneWrite} {
		must(t, loop.Edit(func(b *Builder) { b.SetRun(b.Node("first"), inner, func(*Context) error { return errPlanned }) }))
		plan, err := g.Build()
		must(t, err)
		if got := plan.Root().Find("loop").Hints(); got != want {
			t.Errorf("with a %v node inside it is %v, want %v", inner, got, want)
		}
		if got := failedPaths(g.Execute()); !slices.Equal(got, []string{"/loop/first"}) {
			t.Errorf("blamed %q", got)
		}
	}
}

func TestPortScopes(t *testing.T) {
	own, everyone := NewPort[int]("own"), NewPort[int]("everyone")
	counter := define(t, "counter", func(b *Builder) {
		b.Declare(own)
		b.Expand(b.Add(Spec{Name: "deeper"}), "deeper", func(b *Builder) {
			b.Add(Spec{Name: "count", Run: func(c *Context) error {
				own.Set(c, own.Get(c)+1)
				everyone.Set(c, everyone.Get(c)+1)
				return nil
			}})
		})
	})
	g := newGraph(t, define(t, "top", func(b *Builder) { b.Add(Spec{Name: "a", Def: counter}); b.Add(Spec{Name: "b", Def: counter}) }), Options{})
	expect := func(want [4]int) {
		t.Helper()
		must(t, g.Execute())
		plan, err := g.Build()
		must(t, err)
		root := plan.Root()
		if got := [4]int{own.Get(root.Find("a")), own.Get(root.Find("b")), own.Get(root), everyone.Get(root)}; got != want {
			t.Errorf("got %v, want %v", got, want)
		}
	}
	expect([4]int{1, 1, 0, 2})
	expect([4]int{2, 2, 0, 4})
	g.Invalidate()
	expect([4]int{1, 1, 0, 6})
}

func TestParallelForVisitsEachIndexOnce(t *testing.T) {
	const workers = 4
	for _, size := range [][2]int{{0, 4}, {1, 4}, {8, 4}, {9, 4}, {50, 0}, {10000, 7}} {
		n, chunk := size[0], size[1]
		var perWorker [workers]int // unguarded: the race detector checks that indices are exclusive
		run := func(c *Context) error {
			visits := make([]int, n)
			c.ParallelFor(n, chunk, func(worker, start, end int) {
				perWorker[worker]++
				if end-start > max(chunk, 1) {
					panic("the chunk is too large")
				}
				for i := start; i < end; i++ {
					visits[i]++
				}
			})
			if !slices.Equal(visits, slices.Repeat([]int{1}, n)) {
				return fmt.Errorf("n %d, chunk %d: visits %v", n, chunk, visits)
			}
			return nil
		}
		g := newGraph(t, define(t, "top", func(b *Builder) {
			for i, hints := range []Hint{0, Threadsafe, Threadsafe, SceneWrite} {
				b.Add(Spec{Name: fmt.Sprint(i), Hints: hints, Run: run})
			}
		}), Options{Workers: workers})
		for range 20 {
			must(t, g.Execute())
		}
	}
}

type eventLog []string

func (l *eventLog) NodeStarted(in *Instance, worker int) {
	*l = append(*l, fmt.Sprint("start ", in.Path(), " ", worker))
}

func (l *eventLog) NodeEnded(in *Instance, worker int, err error) {
	*l = append(*l, fmt.Sprint("end ", in.Path(), " ", worker, " ", err != nil))
}

func TestObserver(t *testing.T) {
	g := newGraph(t, define(t, "top", func(b *Builder) {
		bad := b.Add(Spec{Name: "bad", Run: func(*Context) error { panic("oops") }}, b.Add(Spec{Name: "good", Run: nothing}))
		b.Add(Spec{Name: "skipped", Run: nothing}, bad)
	}), Options{})
	var events eventLog
	g.SetObserver(&events)
	wantError(t, g.Execute(), "oops")
	if want := (eventLog{"start /good 0", "end /good 0 false", "start /bad 0", "end /bad 0 true"}); !slices.Equal(events, want) {
		t.Errorf("got %q, want %q", events, want)
	}
}

func TestASteadyFrameAllocatesNothing(t *testing.T) {
	var sum atomic.Int64
	port := NewPort[[4]float32]("port")
	body := func(_, start, end int) { sum.Add(int64(end - start)) }
	write := func() error { return nil }
	run := func(c *Context) error {
		port.Set(c, port.Get(c))
		c.ParallelFor(64, 8, body)
		if c.Instance().Hints()&SceneWrite != 0 {
			c.Defer(write)
		}
		return nil
	}
	group := define(t, "group", func(b *Builder) {
		for i, hints := range []Hint{0, Threadsafe, Threadsafe, SceneWrite, Threadsafe | SceneWrite} {
			b.Add(Spec{Name: fmt.Sprint(i), Hints: hints, Run: run})
		}
	})
	g := newGraph(t, define(t, "top", func(b *Builder) {
		b.Add(Spec{Name: "b", Def: group}, b.Add(Spec{Name: "a", Def: group}))
	}), Options{Workers: 3, Eager: true})
	const frames = 200
	if allocs := testing.AllocsPerRun(frames, func() { must(t, g.Execute()) }); allocs != 0 {
		t.Errorf("%v allocations a frame", allocs)
	}
	if want := int64((frames + 1) * 10 * 64); sum.Load() != want {
		t.Errorf("did %d units of work, want %d", sum.Load(), want)
	}
}

func TestDeferredWorkSharesOutAndCannotDeferMore(t *testing.T) {
	for _, hints := range []Hint{SceneWrite, SceneWrite | Threadsafe} {
		written := make([]bool, 100)
		top := NewDef("top")
		err := top.Edit(func(b *Builder) {
			b.Add(Spec{Name: "writer", Hints: hints, Run: func(c *Context) error {
				c.DeferWork(func(c *Context) error {
					c.ParallelFor(len(written), 1, func(_, i, _ int) { written[i] = true })
					c.Defer(func() error { return nil })
					return nil
				})
				return nil
			}})
		})
		if err != nil {
			t.Fatal(err)
		}
		graph := New(top, Options{Workers: 3})
		err = graph.Execute()
		graph.Close()
		if _, panicked := errors.AsType[*PanicError](err); !panicked || slices.Contains(written, false) {
			t.Errorf("%v: got %v, and wrote %v", hints, err, written)
		}
	}
}
