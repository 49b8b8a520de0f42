package gltf

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/kiln-render/kiln/scene"
	"github.com/kiln-render/kiln/scene/internal/forest"
)

// findRoots checks that nodes form trees, and returns the root of each one's tree.
func findRoots(nodes []nodeJSON) ([]int, error) {
	trees, fault := forest.New(len(nodes), func(i int) []integer { return nodes[i].Children })
	if fault != nil {
		path := item("nodes", fault.Node)
		if fault.Child >= 0 {
			path = item(path+".children", fault.Child)
		}
		return nil, errorAt(path, "%s", fault.Cause)
	}
	roots, depths := make([]int, len(nodes)), make([]int, len(nodes))
	for _, i := range trees.Order {
		roots[i] = i
		if parent := trees.Parents[i]; parent != forest.NoParent {
			roots[i], depths[i] = roots[parent], depths[parent]+1
		}
		if depths[i] >= maxNodeDepth {
			return nil, errorAt(item("nodes", i), "%w: nodes may nest %d deep", ErrLimit, maxNodeDepth)
		}
	}
	return roots, nil
}

func (l *loader) addScenes(model *scene.Model, roots, outermost []int) {
	if len(l.doc.Scenes) == 0 {
		var all scene.ModelScene
		for i, root := range roots {
			if root == i {
				all.Roots = append(all.Roots, outermost[i])
			}
		}
		model.Scenes = []scene.ModelScene{all}
		return
	}
	model.DefaultScene = l.doc.Scene.or(0)
	listedBy := map[int]int{} // the last scene so far that lists a node
	for s, desc := range l.doc.Scenes {
		for _, listed := range desc.Nodes {
			listedBy[int(listed)] = s
		}
	}
	for s, desc := range l.doc.Scenes {
		for _, listed := range desc.Nodes {
			listedBy[int(listed)] = s
		}
		out, seen := scene.ModelScene{Name: desc.Name}, map[int]bool{}
		for _, listed := range desc.Nodes {
			root := roots[int(listed)]
			if other, shown := listedBy[root]; shown && other != s {
				l.warn(item("scenes", s), "nodes[%d] is a child in scenes[%d], and is shown here without the rest of its tree", int(listed), other)
				root = int(listed)
			} else if root != int(listed) {
				l.warn(item("scenes", s), "nodes[%d] is not a root, so it is shown as part of nodes[%d]", int(listed), root)
			}
			if !seen[root] {
				seen[root], out.Roots = true, append(out.Roots, outermost[root])
			}
		}
		model.Scenes = append(model.Scenes, out)
	}
}

// warnOfEmptyScene explains a blank picture of a file that has something to show.
func (l *loader) warnOfEmptyScene(model *scene.Model) {
	// A search that finds a mesh is the last, so any node seen before has none below it.
	seen := make([]bool, len(model.Nodes))
	var draws func(node int) bool
	draws = func(node int) bool {
		if seen[node] {
			return false
		}
		seen[node] = true
		return len(model.Nodes[node].Primitives) > 0 || slices.ContainsFunc(model.Nodes[node].Children, draws)
	}
	hasMesh := func(s scene.ModelScene) bool { return slices.ContainsFunc(s.Roots, draws) }
	if hasMesh(model.Scenes[model.DefaultScene]) {
		return
	}
	if other := slices.IndexFunc(model.Scenes, hasMesh); other >= 0 {
		l.warn(item("scenes", model.DefaultScene), "the default scene is empty, but scenes[%d] %q is not", other, model.Scenes[other].Name)
	}
}

// sharedChild returns a node that has two parents, or -1.
func sharedChild(nodes []nodeJSON) int {
	isChild := make([]bool, len(nodes))
	for i := range nodes {
		for _, child := range nodes[i].Children {
			if isChild[int(child)] {
				return int(child)
			}
			isChild[int(child)] = true
		}
	}
	return -1
}

// separateScenes mends a child that has a parent in each of several scenes, by
// giving each scene copies of the nodes that it shares. The default scene keeps
// the originals. A child with two parents in one scene stays so, and is refused.
func (l *loader) separateScenes() error {
	doc := l.doc
	child := sharedChild(doc.Nodes)
	if child < 0 || len(doc.Scenes) < 2 {
		return nil
	}
	s := separation{loader: l, originals: slices.Clone(doc.Nodes), taken: make([]bool, len(doc.Nodes))}
	l.copies = map[int][]int{}
	for i := range doc.Scenes {
		index := (doc.Scene.or(0) + i) % len(doc.Scenes)
		if err := s.separate(&doc.Scenes[index]); err != nil {
			return locate(item("scenes", index), err)
		}
	}
	if sharedChild(doc.Nodes) < 0 {
		l.warn(item("nodes", child), "the node has a parent in more than one scene, so each scene gets a copy")
	}
	return nil
}

type separation struct {
	*loader
	originals []nodeJSON
	taken     []bool // by an earlier scene
}

func (s *separation) separate(desc *sceneJSON) error {
	doc := s.doc
	var shown []integer
	places := map[integer]*integer{} // of the scene's own nodes, by their originals
	for queue := slices.Clone(desc.Nodes); len(queue) > 0; queue = queue[1:] {
		original, i := queue[0], int(queue[0])
		if places[original] != nil {
			continue
		}
		node := &s.originals[i]
		if err := s.budget.spend(nodeBytes + 16*len(node.Children)); err != nil {
			return err
		}
		places[original], shown, queue = &original, append(shown, original), append(queue, node.Children...)
		if s.taken[i] {
			places[original], s.copies[i] = new(integer(len(doc.Nodes))), append(s.copies[i], len(doc.Nodes))
			doc.Nodes = append(doc.Nodes, *node)
		}
		if s.taken[i] = true; len(doc.Nodes) > maxEntries["nodes"] {
			return fmt.Errorf("%w: with copies of those that scenes share, a file may have %d nodes", ErrLimit, maxEntries["nodes"])
		}
	}

	moved := func(nodes []integer) []integer {
		out := make([]integer, len(nodes))
		for i := range nodes {
			out[i] = *cmp.Or(places[nodes[i]], &nodes[i])
		}
		return out
	}
	desc.Nodes = moved(desc.Nodes)
	var skins memo[integer, *integer]
	for _, original := range shown {
		node := &doc.Nodes[int(*places[original])]
		if node.Children = moved(node.Children); node.Skin == nil {
			continue
		}
		var err error
		node.Skin, err = skins.get(*node.Skin, func() (*integer, error) {
			skin := doc.Skins[int(*node.Skin)]
			joints := moved(skin.Joints)
			index := node.Skin
			if !slices.Equal(joints, skin.Joints) {
				index, doc.Skins = new(integer(len(doc.Skins))), append(doc.Skins, skinJSON{joints, skin.InverseBindMatrices})
			}
			return index, s.budget.spend(8 * len(joints))
		})
		if err != nil {
			return err
		}
	}
	return nil
}
