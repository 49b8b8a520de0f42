package compose

import (
	"github.com/kiln-render/kiln/execgraph"
)

// fuse is the partition pass. It joins a clear to the next pass's load, and
// passes on one target, so that each run costs the device one pass.
type fuse struct {
	runs []run
}

type run struct {
	batch *batch
	nodes []*execgraph.Node
}

func (f *fuse) Init(t *execgraph.Topology) bool { return t.Name() == kindNode }

func (f *fuse) Run(n *execgraph.Node) {
	next, ok := execgraph.Payload[*batch](n)
	if !ok {
		return
	}
	if len(f.runs) == 0 || !f.runs[len(f.runs)-1].batch.accepts(next.first()) {
		f.runs = append(f.runs, run{batch: new(batch)})
	}
	r := &f.runs[len(f.runs)-1]
	r.batch.passes, r.nodes = append(r.batch.passes, next.passes...), append(r.nodes, n)
}

func (f *fuse) Commit(b *execgraph.Builder) error {
	for _, r := range f.runs {
		if len(r.nodes) > 1 {
			b.Replace(r.nodes, r.batch.spec())
		}
	}
	return nil
}
