package execgraph_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	. "github.com/kiln-render/kiln/execgraph"
)

const awkwardName = "a\"]\\N&lt;\n"

func awkwardPlan(t *testing.T) *Plan {
	plan, err := newGraph(t, define(t, "frame", func(b *Builder) {
		view := b.Add(Spec{Name: "view"}, b.Add(Spec{Name: awkwardName, Hints: SceneWrite, Run: nothing}))
		b.Expand(view, "tasks", func(b *Builder) {
			b.Add(Spec{Name: "draw", Run: nothing}, b.Add(Spec{Name: "cull", Hints: Threadsafe, Run: nothing}))
		})
	}), Options{}).Build()
	must(t, err)
	return plan
}

func TestWriteDOT(t *testing.T) {
	var got strings.Builder
	must(t, awkwardPlan(t).WriteDOT(&got))
	const want = `digraph "frame" {
	node [shape=box];
	n0 [label="a\"]\\N&amp;lt;\\n\nscene-write"];
	subgraph cluster_1 {
		label="tasks";
		n1 [label="view", shape=folder];
		n2 [label="cull\nthreadsafe"];
		n3 [label="draw\nserial"];
	}
	n0 -> n1;
	n2 -> n3;
}
`
	if diff := cmp.Diff(want, got.String()); diff != "" {
		t.Error(diff)
	}
}

func TestWriteJSON(t *testing.T) {
	plan := awkwardPlan(t)
	var text strings.Builder
	must(t, plan.WriteJSON(&text))

	type node struct{ Path, Name, Parent, Hint, Definition string }
	type edge struct{ From, To string }
	var got struct {
		Nodes []node
		Edges []edge
	}
	must(t, json.Unmarshal([]byte(text.String()), &got))
	awkward := plan.Root().Find(awkwardName).Path()
	diff := cmp.Diff([]node{
		{awkward, awkwardName, "/", "scene-write", ""},
		{"/view", "view", "/", "", "tasks"},
		{"/view/cull", "cull", "/view", "threadsafe", ""},
		{"/view/draw", "draw", "/view", "serial", ""},
	}, got.Nodes) + cmp.Diff([]edge{{awkward, "/view"}, {"/view/cull", "/view/draw"}}, got.Edges)
	if diff != "" {
		t.Error(diff)
	}
}
