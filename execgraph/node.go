package execgraph

// A Hint tells the scheduler what may run beside a node.
//
// A node with no hint is serial: it runs on the goroutine that called
// [Graph.Execute], in the same order among the serial nodes every time.
type Hint uint8

const (
	// Threadsafe nodes run on any worker, beside each other and beside serial nodes.
	Threadsafe Hint = 1 << iota
	// SceneWrite nodes run on the calling goroutine with nothing else in flight.
	// Together with Threadsafe, the node runs in parallel instead and hands its
	// writes to [Context.Defer].
	SceneWrite

	deferredWrite = Threadsafe | SceneWrite
)

// String returns "serial", "threadsafe", "scene-write" or "threadsafe+scene-write".
func (h Hint) String() string {
	switch h {
	case 0:
		return "serial"
	case Threadsafe:
		return "threadsafe"
	case SceneWrite:
		return "scene-write"
	case deferredWrite:
		return "threadsafe+scene-write"
	}
	return "invalid"
}

// A Spec describes a node. It has Run or Def, or neither while it waits for a
// populate pass; a node that ends up with neither only passes its edges on.
type Spec struct {
	Name    string // unique within the definition
	Kind    string // what populate passes match; defaults to Name
	Payload any    // what the node stands for; read it with [Payload]

	Hints Hint // for Run, or for the Executor of Def
	Run   func(*Context) error
	Def   *Def

	// Reads and Writes list the ports that the node uses, for global passes and [PlanBuilder.Order].
	Reads, Writes []AnyPort
}

// A Node is a node's identity within a definition. It never changes, so any
// goroutine may use it.
type Node struct {
	name, kind string
	payload    any
}

// Name returns the node's name.
func (n *Node) Name() string { return n.name }

// Kind returns the name by which populate passes match the node.
func (n *Node) Kind() string { return n.kind }

// Payload returns the node's payload if it is a T.
func Payload[T any](n *Node) (T, bool) {
	payload, ok := n.payload.(T)
	return payload, ok
}
