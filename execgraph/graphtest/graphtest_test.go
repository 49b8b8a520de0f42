package graphtest_test

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/kiln-render/kiln/execgraph"
	"github.com/kiln-render/kiln/execgraph/graphtest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// A witness takes the failures that a test expects.
type witness struct {
	testing.TB
	failures []string
}

func (w *witness) Errorf(format string, args ...any) {
	w.failures = append(w.failures, fmt.Sprintf(format, args...))
}

func (w *witness) Fatalf(format string, args ...any) {
	w.Errorf(format, args...)
	runtime.Goexit()
}

func wantFailure(t *testing.T, want string, test func(testing.TB)) {
	t.Helper()
	w := &witness{TB: t}
	done := make(chan struct{})
	go func() { defer close(done); test(w) }()
	<-done
	if len(w.failures) != 1 || !strings.Contains(w.failures[0], want) {
		t.Errorf("got failures %q, want one with %q", w.failures, want)
	}
}

type counter struct{ count int }

func (n *counter) run(*execgraph.Context) error { n.count++; return nil }

func counterType(frames, want int) graphtest.NodeType[*counter] {
	return graphtest.NodeType[*counter]{
		Name: "counter", Hints: execgraph.Threadsafe, Run: (*counter).run,
		Cases: []graphtest.Case[*counter]{{
			Name: "counts", Frames: frames,
			New: func(*graphtest.Instance) *counter { return new(counter) },
			Check: func(n *counter) error {
				if n.count != want {
					return fmt.Errorf("count is %d, want %d", n.count, want)
				}
				return nil
			},
		}},
	}
}

func TestAStatefulNodePasses(t *testing.T) {
	graphtest.Verify(t, counterType(0, 1))
	graphtest.Verify(t, counterType(3, 3))
}

func TestAWrongResultIsNotBlamedOnThreads(t *testing.T) {
	wantFailure(t, `"counter", case "counts": count is 2`, func(t testing.TB) { graphtest.Verify(t, counterType(2, 1)) })
}

// A copier passes its input through scratch space that all copiers share. That
// is atomic only so that the race detector lets this test see the result.
type copier struct {
	in, out int64
	scratch *atomic.Int64
}

func copierType(hints execgraph.Hint) graphtest.NodeType[*copier] {
	return graphtest.NodeType[*copier]{
		Name: "copier", Hints: hints,
		Run: func(n *copier, _ *execgraph.Context) error {
			n.scratch.Store(n.in)
			time.Sleep(time.Millisecond)
			n.out = n.scratch.Load()
			return nil
		},
		Cases: []graphtest.Case[*copier]{{
			Name: "copies",
			New: func(in *graphtest.Instance) *copier {
				return &copier{in: int64(in.ID), scratch: graphtest.Shared(in, "scratch", func() *atomic.Int64 { return new(atomic.Int64) })}
			},
			Check: func(n *copier) error {
				if n.out != n.in {
					return fmt.Errorf("copied %d as %d", n.in, n.out)
				}
				return nil
			},
		}},
	}
}

func TestAnUnsafeNodeIsCaught(t *testing.T) {
	wantFailure(t, "is not thread-safe", func(t testing.TB) { graphtest.Verify(t, copierType(execgraph.Threadsafe)) })
	graphtest.Verify(t, copierType(0))
}

func TestInstancesTakeTurns(t *testing.T) {
	var log []string
	test := func(in *graphtest.Instance) {
		scene := graphtest.Shared(in, "scene", func() *int { log = append(log, "create"); return new(int) })
		in.First(func() { log = append(log, "first") })
		step := execgraph.NewPort[int]("step")
		in.Edit(func(b *execgraph.Builder) {
			b.Declare(step)
			b.Add(execgraph.Spec{Name: "add", Hints: execgraph.Threadsafe | execgraph.SceneWrite, Run: func(c *execgraph.Context) error {
				amount := step.Get(c)
				c.Defer(func() error { *scene += amount; return nil })
				return nil
			}})
		})
		in.WaitFrame()
		step.Set(in.Built(), in.ID+1)
		in.EvaluateAll()
		log = append(log, fmt.Sprintf("%d sees %d in frame %d", in.ID, *scene, in.Frame()))
		in.Last(func() { log = append(log, "last") })
	}

	graphtest.Concurrent(t, graphtest.Options{Instances: 3}, test)
	graphtest.Serial(t, graphtest.Options{}, test)
	want := []string{
		"create", "first", "0 sees 6 in frame 2", "1 sees 6 in frame 2", "2 sees 6 in frame 2", "last",
		"create", "first", "0 sees 1 in frame 2", "last",
	}
	if !slices.Equal(log, want) {
		t.Errorf("got %q, want %q", log, want)
	}
}

func TestAFailureEndsEveryInstance(t *testing.T) {
	wantFailure(t, "/instance 2/node: broken", func(t testing.TB) {
		graphtest.Concurrent(t, graphtest.Options{}, func(in *graphtest.Instance) {
			in.Edit(func(b *execgraph.Builder) {
				b.Add(execgraph.Spec{Name: "node", Run: func(*execgraph.Context) error { return errors.New("broken") }})
			})
			in.EvaluateAll()
			t.Errorf("instance %d went on", in.ID)
		})
	})
	wantFailure(t, "another type", func(t testing.TB) {
		graphtest.Concurrent(t, graphtest.Options{}, func(in *graphtest.Instance) {
			graphtest.Shared(in, "key", func() int { return 1 })
			in.Last(func() { graphtest.Shared(in, "key", func() string { return "" }) })
			in.WaitFrame()
		})
	})
}
