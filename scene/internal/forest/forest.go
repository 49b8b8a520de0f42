// Package forest checks that a model's nodes form trees.
package forest

import (
	"fmt"
	"slices"
)

// NoParent is the parent of a root.
const NoParent = -1

// Forest is a set of trees whose nodes are numbered from 0.
type Forest struct {
	Parents []int
	// Order has every node, after its parent.
	Order []int
}

// Fault is why nodes do not form trees.
type Fault struct {
	Node int
	// Child is a place in the node's list of children, or -1 for the node itself.
	Child int
	Cause string
}

// New returns the forest of so many nodes.
func New[Index ~int | ~float64](count int, children func(node int) []Index) (Forest, *Fault) {
	f := Forest{Parents: slices.Repeat([]int{NoParent}, count), Order: make([]int, 0, count)}
	for node := range count {
		for place, index := range children(node) {
			child := int(index)
			if child < 0 || child >= count {
				return Forest{}, &Fault{node, place, fmt.Sprintf("there is no child %d", child)}
			}
			if other := f.Parents[child]; other != NoParent {
				return Forest{}, &Fault{node, place, fmt.Sprintf("node %d is already a child of node %d, so the nodes have a cycle or a shared child", child, other)}
			}
			f.Parents[child] = node
		}
	}
	for node, parent := range f.Parents {
		if parent == NoParent {
			f.Order = append(f.Order, node)
		}
	}
	reached := make([]bool, count)
	for i := 0; i < len(f.Order); i++ {
		reached[f.Order[i]] = true
		for _, child := range children(f.Order[i]) {
			f.Order = append(f.Order, int(child))
		}
	}
	if node := slices.Index(reached, false); node >= 0 {
		// It may only hang from a cycle, but so many steps up must end on one.
		for range count {
			node = f.Parents[node]
		}
		return Forest{}, &Fault{node, -1, "the node is its own ancestor: the nodes have a cycle"}
	}
	return f, nil
}
