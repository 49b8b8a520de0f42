package inspect

import "github.com/kiln-render/kiln/scene"

// Snapshot returns a model of the nodes and items in a scene that was built by
// code, and the scene's node for each of the model's.
func Snapshot(s *scene.Scene) (*scene.Model, []scene.Node) {
	var nodes []scene.Node
	adopt := func(parent scene.Node) (children []int) {
		for child := range s.Children(parent) {
			children, nodes = append(children, len(nodes)), append(nodes, child)
		}
		return children
	}
	m := &scene.Model{Scenes: []scene.ModelScene{{Roots: adopt(scene.Node{})}}}
	for i := 0; i < len(nodes); i++ {
		node := scene.ModelNode{Children: adopt(nodes[i])}
		for item := range s.ItemsOf(nodes[i]) {
			if surface, err := s.SurfaceOf(item); err == nil {
				node.Primitives = append(node.Primitives, scene.Primitive{Mesh: surface.Mesh, Datablock: surface.Datablock})
			}
		}
		m.Nodes = append(m.Nodes, node)
	}
	return m, nodes
}
