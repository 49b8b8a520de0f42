package execgraph_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	. "github.com/kiln-render/kiln/execgraph"
)

// A recipe is a random definition together with what the passes do to it.
type recipe struct {
	name       string
	nodes      []recipeNode
	hasDefPass bool
	accepts    [2]bool       // whether each partition pass initialises
	adds       [2]recipeNode // and the node that it then adds
}

type recipeNode struct {
	name      string
	next      []int
	nested    *recipe // what it starts out as
	hasPass   bool
	expandsTo *recipe // what its own pass, or its definition's, makes it
}

func drawRecipes(t *rapid.T) []*recipe {
	var recipes []*recipe
	earlier := func(label string) *recipe {
		if i := rapid.IntRange(-1, len(recipes)-1).Draw(t, label); i >= 0 {
			return recipes[len(recipes)-1-i]
		}
		return nil
	}
	drawNode := func(name string) recipeNode {
		return recipeNode{name: name, nested: earlier("nested"), hasPass: rapid.Bool().Draw(t, "pass"), expandsTo: earlier("expands")}
	}
	for d := range rapid.IntRange(1, 5).Draw(t, "definitions") {
		r := &recipe{name: fmt.Sprint("d", d), hasDefPass: rapid.Bool().Draw(t, "definition pass")}
		count := rapid.IntRange(1, 4).Draw(t, "nodes")
		for i := range count {
			n := drawNode(fmt.Sprint(r.name, ".n", i))
			for later := count - 1; later > i; later-- {
				if rapid.Bool().Draw(t, "edge") {
					n.next = append(n.next, later)
				}
			}
			r.nodes = append(r.nodes, n)
		}
		for p := range r.adds {
			r.accepts[p], r.adds[p] = rapid.Bool().Draw(t, "accepts"), drawNode(fmt.Sprint(r.name, ".added", p))
		}
		recipes = append(recipes, r)
	}
	return recipes
}

// A model is the transformation algorithm as docs/execution-graph.md gives it.
type model struct {
	calls     []string
	processed map[*recipe]bool
}

func (m *model) populatePass(r *recipe) {
	if m.processed[r] {
		return
	}
	m.processed[r] = true
	modified := false
	for _, n := range r.depthFirst() {
		modified = m.populateNode(n) || modified
	}
	if modified {
		m.partitionPass(r)
	}
}

func (m *model) partitionPass(r *recipe) {
	var initialised []int
	for p, accepts := range r.accepts {
		m.calls = append(m.calls, fmt.Sprint(r.name, ". init ", p))
		if accepts {
			initialised = append(initialised, p)
		}
	}
	for _, n := range r.depthFirst() {
		for _, p := range initialised {
			m.calls = append(m.calls, fmt.Sprint(n.name, " run ", p))
		}
	}
	for _, p := range initialised {
		m.calls = append(m.calls, fmt.Sprint(r.name, ". commit ", p))
	}
	for _, p := range initialised {
		m.populateNode(r.adds[p])
	}
}

func (m *model) populateNode(n recipeNode) (modified bool) {
	def, ran := n.nested, true
	switch {
	case n.hasPass:
		m.calls = append(m.calls, n.name+" by node")
	case def != nil && def.hasDefPass:
		m.calls = append(m.calls, n.name+" by definition")
	default:
		ran = false
	}
	if ran && n.expandsTo != nil {
		def = n.expandsTo
	}
	if def != nil {
		m.populatePass(def)
	}
	return def != n.nested
}

func (r *recipe) depthFirst() []recipeNode {
	var order []recipeNode
	var stack []int
	for i := range slices.Backward(r.nodes) {
		if !slices.ContainsFunc(r.nodes, func(n recipeNode) bool { return slices.Contains(n.next, i) }) {
			stack = append(stack, i)
		}
	}
	for seen := map[int]bool{}; len(stack) > 0; {
		i := stack[len(stack)-1]
		if stack = stack[:len(stack)-1]; !seen[i] {
			seen[i], order = true, append(order, r.nodes[i])
			for _, next := range slices.Backward(r.nodes[i].next) {
				stack = append(stack, next)
			}
		}
	}
	return order
}

// A kitchen builds recipes with real passes, and logs their calls.
type kitchen struct {
	recipes map[string]*recipe
	defs    map[*recipe]*Def
	mu      sync.Mutex
	calls   []string
}

func (k *kitchen) log(call ...any) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.calls = append(k.calls, fmt.Sprint(call...))
}

func (k *kitchen) spec(n recipeNode) Spec {
	return Spec{Name: n.name, Payload: n, Def: k.defs[n.nested]}
}

func (k *kitchen) populate(how string) func() PopulatePass {
	return func() PopulatePass {
		used := false
		return func(b *Builder, node *Node) error {
			if used {
				panic("a pass ran twice")
			}
			used = true
			k.log(node.Name(), how)
			if n, _ := Payload[recipeNode](node); n.expandsTo != nil {
				b.SetDef(node, k.defs[n.expandsTo])
			}
			return nil
		}
	}
}

type loggedPartition struct {
	*kitchen
	index  int
	recipe *recipe
}

func (p *loggedPartition) Init(t *Topology) bool {
	if p.recipe != nil {
		panic("a pass was initialised twice")
	}
	p.recipe = p.recipes[t.Name()]
	p.log(t.Name(), ". init ", p.index)
	return p.recipe.accepts[p.index]
}

func (p *loggedPartition) Run(n *Node) { p.log(n.Name(), " run ", p.index) }

func (p *loggedPartition) Commit(b *Builder) error {
	p.log(b.Name(), ". commit ", p.index)
	b.Add(p.spec(p.recipe.adds[p.index]))
	return nil
}

// cook builds the last recipe and returns the passes' calls and the plan as JSON.
func cook(t *rapid.T, recipes []*recipe, sequential bool) (calls []string, plan string) {
	k := &kitchen{recipes: map[string]*recipe{}, defs: map[*recipe]*Def{}}
	var passes Registry
	for _, r := range recipes {
		k.recipes[r.name] = r
		k.defs[r] = define(t, r.name, func(b *Builder) {
			for _, n := range r.nodes {
				b.Add(k.spec(n))
			}
			for _, n := range r.nodes {
				for _, next := range n.next {
					b.Connect(b.Node(n.name), b.Node(r.nodes[next].name))
				}
			}
		})
		for _, n := range slices.Concat(r.nodes, r.adds[:]) {
			if n.hasPass {
				passes.PopulateNode(n.name, k.populate(" by node"))
			}
		}
		if r.hasDefPass {
			passes.PopulateDef(r.name, k.populate(" by definition"))
		}
	}
	for i := range 2 {
		passes.Global(fmt.Sprint(i), func() GlobalPass {
			return func(*PlanBuilder) error { k.log("global ", i); return nil }
		})
		passes.Partition(fmt.Sprint(i), func() PartitionPass { return &loggedPartition{kitchen: k, index: i} })
	}

	g := New(k.defs[recipes[len(recipes)-1]], Options{Workers: 1, Pipeline: Pipeline{Registry: &passes, Sequential: sequential}})
	defer g.Close()
	built, err := g.Build()
	must(t, err)
	must(t, g.Execute()) // and must call no pass
	var text strings.Builder
	must(t, built.WriteJSON(&text))
	return k.calls, text.String()
}

// sortPopulateCalls sorts each run of calls that may be made side by side.
func sortPopulateCalls(calls []string) {
	start := 0
	for i, call := range calls {
		if !strings.Contains(call, " by ") {
			slices.Sort(calls[start:i])
			start = i + 1
		}
	}
}

func TestPassesAreCalledInTheAlgorithmsOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		recipes := drawRecipes(t)
		m := model{processed: map[*recipe]bool{}}
		m.populatePass(recipes[len(recipes)-1])
		want := append(m.calls, "global 0", "global 1")

		calls, sequentialPlan := cook(t, recipes, true)
		if diff := cmp.Diff(want, calls); diff != "" {
			t.Fatalf("sequential calls (-want +got):\n%s", diff)
		}

		// Concurrently, the steps keep their order within each definition, and global passes are last.
		calls, concurrentPlan := cook(t, recipes, false)
		for _, list := range [][]string{want, calls} {
			slices.SortStableFunc(list[:len(list)-2], func(a, b string) int { return strings.Compare(a[:2], b[:2]) })
			sortPopulateCalls(list)
		}
		if diff := cmp.Diff(want, calls) + cmp.Diff(sequentialPlan, concurrentPlan); diff != "" {
			t.Fatalf("concurrent build (-want +got):\n%s", diff)
		}
	})
}
