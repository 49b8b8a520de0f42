package inspect

import "github.com/kiln-render/kiln/scene"

// Snapshot returns a model of the nodes and items in a scene that was built by code, and
// the scene's node for each of the model's. It leaves out the items that skip, unless
// nil, says, the nodes that hold nothing, and those that only hold one other.
func Snapshot(s *scene.Scene, skip func(scene.Item) bool) (*scene.Model, []scene.Node) {
	m, nodes := new(scene.Model), []scene.Node(nil)
	var adopt func(parent scene.Node) []int
	adopt = func(parent scene.Node) (adopted []int) {
		for child := range s.Children(parent) {
			node := scene.ModelNode{Children: adopt(child)}
			for item := range s.ItemsOf(child) {
				if surface, err := s.SurfaceOf(item); err == nil && (skip == nil || !skip(item)) {
					node.Primitives = append(node.Primitives, scene.Primitive{Mesh: surface.Mesh, Datablock: surface.Datablock})
				}
			}
			if len(node.Primitives) == 0 && len(node.Children) < 2 {
				adopted = append(adopted, node.Children...)
			} else {
				adopted, nodes, m.Nodes = append(adopted, len(nodes)), append(nodes, child), append(m.Nodes, node)
			}
		}
		return adopted
	}
	m.Scenes = []scene.ModelScene{{Roots: adopt(scene.Node{})}}
	return m, nodes
}
