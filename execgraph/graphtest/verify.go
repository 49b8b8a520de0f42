package graphtest

import (
	"testing"

	"github.com/kiln-render/kiln/execgraph"
)

// rounds is how often Verify repeats a case concurrently.
const rounds = 10

// A NodeType is a kind of node whose inputs, outputs and state are an N,
// together with its test cases.
type NodeType[N any] struct {
	Name  string
	Hints execgraph.Hint
	Run   func(node N, c *execgraph.Context) error // a method expression fits
	Cases []Case[N]
}

// A Case says what a node holds after some frames.
type Case[N any] struct {
	Name   string
	Frames int               // defaults to 1
	New    func(*Instance) N // use [Shared] for what real nodes would share
	Check  func(N) error
}

// Verify runs each case serially and then, if the type is threadsafe, many
// times concurrently. Every run starts from a new node and executes exactly
// Frames times, so a node with state gives the same result in each.
func Verify[N any](t testing.TB, nodeType NodeType[N]) {
	t.Helper()
	if len(nodeType.Cases) == 0 {
		t.Errorf("graphtest: node type %q has no cases", nodeType.Name)
	}
	for _, c := range nodeType.Cases {
		var failure error
		test := func(in *Instance) {
			if err := nodeType.runCase(in, c); failure == nil {
				failure = err
			}
		}
		if Serial(t, Options{}, test); failure != nil {
			t.Errorf("%q, case %q: %v", nodeType.Name, c.Name, failure)
			continue
		}
		if nodeType.Hints&execgraph.Threadsafe == 0 {
			continue
		}
		for round := 0; round < rounds && failure == nil; round++ {
			Concurrent(t, Options{}, test)
		}
		if failure != nil {
			t.Errorf("%q is not thread-safe: case %q passes alone but not concurrently: %v", nodeType.Name, c.Name, failure)
		}
	}
}

func (nodeType NodeType[N]) runCase(in *Instance, c Case[N]) error {
	node := c.New(in)
	in.Edit(func(b *execgraph.Builder) {
		b.Add(execgraph.Spec{
			Name:  nodeType.Name,
			Hints: nodeType.Hints,
			Run:   func(ctx *execgraph.Context) error { return nodeType.Run(node, ctx) },
		})
	})
	for range max(c.Frames, 1) {
		in.EvaluateAll()
	}
	return c.Check(node)
}
