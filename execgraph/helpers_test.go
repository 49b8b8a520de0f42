package execgraph_test

import (
	"flag"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	. "github.com/kiln-render/kiln/execgraph"
)

func TestMain(m *testing.M) {
	// A default, which the command line can override.
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	goleak.VerifyTestMain(m)
}

// fataler is what testing.TB and rapid.T have in common.
type fataler interface {
	Helper()
	Fatalf(format string, args ...any)
}

func must(t fataler, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

func define(t fataler, name string, fill func(*Builder)) *Def {
	t.Helper()
	def := NewDef(name)
	must(t, def.Edit(fill))
	return def
}

func newGraph(t testing.TB, top *Def, opts Options) *Graph {
	g := New(top, opts)
	t.Cleanup(g.Close)
	return g
}

func withPasses(r *Registry) Options { return Options{Pipeline: Pipeline{Registry: r}} }

func nothing(*Context) error { return nil }

// A trace records the paths of the serial nodes that ran.
type trace []string

func (tr *trace) run(c *Context) error {
	*tr = append(*tr, c.Instance().Path())
	return nil
}

// frame executes g and checks what ran.
func (tr *trace) frame(t *testing.T, g *Graph, want ...string) {
	t.Helper()
	*tr = nil
	must(t, g.Execute())
	if !slices.Equal(*tr, want) {
		t.Fatalf("ran %q, want %q", *tr, want)
	}
}

// An overlap counts the calls of meet that were in progress together.
type overlap struct {
	place chan struct{}
	met   atomic.Int32
}

func newOverlap() *overlap { return &overlap{place: make(chan struct{})} }

// meet returns when another goroutine calls it, or gives up.
func (o *overlap) meet() {
	select {
	case o.place <- struct{}{}:
		o.met.Add(1)
	case <-o.place:
		o.met.Add(1)
	case <-time.After(10 * time.Second):
	}
}

func (o *overlap) want(t *testing.T, calls int32) {
	t.Helper()
	if met := o.met.Load(); met != calls {
		t.Errorf("%d calls ran beside another, want %d", met, calls)
	}
}
