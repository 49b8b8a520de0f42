package execgraph_test

import (
	"flag"
	"slices"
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

// meet returns when another goroutine calls it with the same channel.
func meet(place chan struct{}) {
	select {
	case place <- struct{}{}:
	case <-place:
	case <-time.After(time.Minute):
		panic("nobody ran at the same time")
	}
}
