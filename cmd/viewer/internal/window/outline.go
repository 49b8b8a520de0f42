package window

import (
	"iter"
	"slices"

	"github.com/kiln-render/kiln/cmd/viewer/internal/inspect"
	"github.com/kiln-render/kiln/scene"
)

// none stands for no node.
const none = -1

// unfoldedLimit is the most nodes that a tree shows without being asked.
const unfoldedLimit = 100

// outline is the tree of a scene's nodes, and what the user has done to it. Nodes go
// by their indices in the facts.
type outline struct {
	*inspect.Facts
	scene *scene.Scene
	nodes []outlined
	index map[scene.Node]int
	// order has those that are in the scene, each straight before its subtree, and
	// rows those of them that no fold hides.
	order, rows []int

	selected, isolated int
	// part is the primitive of the selection that the inspector describes.
	part int
	// reveal asks to scroll to the selection, and changed to show and hide items.
	reveal, changed bool
}

type outlined struct {
	scene.Node
	depth          int
	folded, hidden bool
	// shown follows from hidden, here and above, and from what is isolated.
	shown bool
}

// newOutline takes the scene's node for each of the facts', or zero for one that it lacks.
func newOutline(s *scene.Scene, facts *inspect.Facts, nodes []scene.Node) *outline {
	o := &outline{Facts: facts, scene: s, nodes: make([]outlined, len(nodes)), index: map[scene.Node]int{}, selected: none, isolated: none}
	for node, depth := range facts.Tree() {
		if nodes[node] != (scene.Node{}) {
			o.nodes[node] = outlined{Node: nodes[node], depth: depth, folded: len(nodes) > unfoldedLimit, shown: true}
			o.index[nodes[node]], o.order = node, append(o.order, node)
		}
	}
	o.listRows()
	return o
}

func (o *outline) listRows() {
	o.rows = o.rows[:0]
	fold := none
	for _, node := range o.order {
		if fold != none && o.nodes[node].depth > o.nodes[fold].depth {
			continue
		}
		if o.rows, fold = append(o.rows, node), none; o.nodes[node].folded {
			fold = node
		}
	}
}

// label falls back on the mesh's name.
func (o *outline) label(node int) string {
	n := &o.Nodes[node]
	if n.Name == "" && len(n.Primitives) > 0 {
		return nameOr(o.Meshes[n.Primitives[0].Mesh].Name, "node", node)
	}
	return nameOr(n.Name, "node", node)
}

func (o *outline) fold(node int) {
	o.nodes[node].folded = !o.nodes[node].folded
	o.listRows()
}

// choose selects a node, or none, and unfolds the way to it.
func (o *outline) choose(node int) {
	if o.selected, o.part, o.reveal = node, 0, true; node == none {
		return
	}
	for above := o.Nodes[node].Parent; above != none; above = o.Nodes[above].Parent {
		o.nodes[above].folded = false
	}
	o.listRows()
}

// chooseItem selects the node that an item is a part of.
func (o *outline) chooseItem(item scene.Item) {
	n, _ := o.scene.NodeOf(item) // a stale one is at the root
	part := slices.Index(slices.Collect(o.scene.ItemsOf(n)), item)
	for ok := true; ok; n, ok = o.scene.Parent(n) {
		if node, known := o.index[n]; known {
			o.choose(node)
			o.part = max(part, 0)
			return
		}
	}
}

// move selects a neighbouring row.
func (o *outline) move(step int) {
	at := slices.Index(o.rows, o.selected)
	if at < 0 && step < 0 {
		at = 0
	}
	if len(o.rows) > 0 {
		o.choose(o.rows[cycle(at, step, len(o.rows))])
	}
}

func (o *outline) hide(node int) {
	o.nodes[node].hidden = !o.nodes[node].hidden
	o.deriveShown()
}

// isolate leaves only a node's subtree shown, or with none, everything that is not hidden.
func (o *outline) isolate(node int) {
	o.isolated = node
	o.deriveShown()
}

func (o *outline) showAll() {
	for i := range o.nodes {
		o.nodes[i].hidden = false
	}
	o.isolate(none)
}

func (o *outline) deriveShown() {
	o.changed = true
	for _, node := range o.order {
		above := o.isolated == none
		if parent := o.Nodes[node].Parent; parent != none {
			above = o.nodes[parent].shown
		}
		o.nodes[node].shown = (above || node == o.isolated) && !o.nodes[node].hidden
	}
}

// items yields those of a node's subtree, or with none of the whole tree, each with its node.
func (o *outline) items(top int) iter.Seq2[scene.Item, int] {
	return func(yield func(scene.Item, int) bool) {
		var visit func(n scene.Node, owner int) bool
		visit = func(n scene.Node, owner int) bool {
			if node, known := o.index[n]; known {
				owner = node
			}
			for item := range o.scene.ItemsOf(n) {
				if owner != none && !yield(item, owner) {
					return false
				}
			}
			for child := range o.scene.Children(n) {
				if !visit(child, owner) {
					return false
				}
			}
			return true
		}
		if top == none {
			visit(scene.Node{}, none)
		} else {
			visit(o.nodes[top].Node, top)
		}
	}
}

// selectedItem returns the one that draws the selection's part.
func (o *outline) selectedItem() (scene.Item, bool) {
	if o.selected != none && o.part < len(o.Nodes[o.selected].Primitives) {
		skip := o.part
		for item, node := range o.items(o.selected) {
			if node == o.selected {
				if skip--; skip < 0 {
					return item, true
				}
			}
		}
	}
	return scene.Item{}, false
}

// bounds returns the world box of the selection. One that draws nothing is a point.
func (o *outline) bounds() scene.Box {
	world, _ := o.scene.WorldMatrix(o.nodes[o.selected].Node)
	box, first := scene.Box{Min: world.Col(3).Vec3(), Max: world.Col(3).Vec3()}, true
	for item := range o.items(o.selected) {
		part, _ := o.scene.ItemBounds(item)
		if part.Empty() {
			continue
		}
		if first {
			box, first = part, false
		}
		for axis := range 3 {
			box.Min[axis], box.Max[axis] = min(box.Min[axis], part.Min[axis]), max(box.Max[axis], part.Max[axis])
		}
	}
	return box
}

// identity tells a node from the others in a way that outlasts a new export, which
// renumbers them: by its name, and how many of that name come before it.
type identity struct {
	name     string
	namesake int
}

func (o *outline) identities() iter.Seq2[int, identity] {
	return func(yield func(int, identity) bool) {
		seen := map[string]int{}
		for _, node := range o.order {
			name := o.Nodes[node].Name
			if !yield(node, identity{name, seen[name]}) {
				return
			}
			seen[name]++
		}
	}
}

// resume takes over what the user did to an earlier outline of the same scene.
func (o *outline) resume(old *outline) {
	before := map[identity]int{}
	for node, id := range old.identities() {
		before[id] = node
	}
	for node, id := range o.identities() {
		was, known := before[id]
		if !known {
			continue
		}
		o.nodes[node].folded, o.nodes[node].hidden = old.nodes[was].folded, old.nodes[was].hidden
		if was == old.isolated {
			o.isolated = node
		}
		if was == old.selected {
			o.selected, o.part = node, min(old.part, max(len(o.Nodes[node].Primitives)-1, 0))
		}
	}
	o.listRows()
	o.deriveShown()
}
