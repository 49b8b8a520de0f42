package execgraph

import "slices"

// Reads returns the ports that the node's [Spec] says it reads.
func (in *Instance) Reads() []AnyPort { return slices.Clone(in.reads) }

// Writes returns the ports that the node's [Spec] says it writes.
func (in *Instance) Writes() []AnyPort { return slices.Clone(in.writes) }

// Order connects instances so that their ports end up as if they ran in the order
// given: each runs after the last writer of a port that it reads or writes, and
// after those that read what it overwrites.
func (b *PlanBuilder) Order(instances ...*Instance) {
	if !b.mayChange(instances...) {
		return
	}
	writer, readers := map[AnyPort]*Instance{}, map[AnyPort][]*Instance{}
	for _, in := range instances {
		for _, port := range slices.Concat(in.reads, in.writes) {
			if from := writer[port]; from != nil && from != in {
				connect(from, in)
			}
		}
		for _, port := range in.reads {
			readers[port] = append(readers[port], in)
		}
		for _, port := range in.writes {
			for _, from := range readers[port] {
				if from != in {
					connect(from, in)
				}
			}
			writer[port], readers[port] = in, nil
		}
	}
}

func portNames(ports []AnyPort) (names []string) {
	for _, port := range ports {
		names = append(names, port.Name())
	}
	return names
}
