package execgraph

import "sync"

// A Port carries a typed value between nodes, and from one frame to the next.
// A graph has one value per port, unless a definition around the node declared
// the port (see [Builder.Declare]); then the nearest such instance has its own.
//
// Any goroutine may Get and Set. A port orders nothing by itself: connect the writer
// to its readers, or see [PlanBuilder.Order].
type Port[T any] struct {
	name string
}

// AnyPort is a *Port of any type.
type AnyPort interface {
	Name() string
	newCell() any
}

// A Scope is where a port is looked up: a running node's *[Context] or an *[Instance].
type Scope interface {
	scope() *Instance
}

// NewPort returns a port distinct from all others. The name is only a label.
func NewPort[T any](name string) *Port[T] { return &Port[T]{name} }

// Name returns the port's label.
func (p *Port[T]) Name() string { return p.name }

// Get returns the value last set, or the zero value.
func (p *Port[T]) Get(s Scope) T {
	c := s.scope().cell(p).(*cell[T])
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.value
}

// Set replaces the value.
func (p *Port[T]) Set(s Scope, value T) {
	c := s.scope().cell(p).(*cell[T])
	c.mu.Lock()
	defer c.mu.Unlock()
	c.value = value
}

func (p *Port[T]) newCell() any { return new(cell[T]) }

type cell[T any] struct {
	mu    sync.RWMutex
	value T
}

// A store holds the graph-wide cells, which outlive rebuilds.
type store struct {
	cells sync.Map // *Port[T] to *cell[T]
}

func newCells(ports []AnyPort) map[AnyPort]any {
	if len(ports) == 0 {
		return nil
	}
	cells := make(map[AnyPort]any, len(ports))
	for _, port := range ports {
		cells[port] = port.newCell()
	}
	return cells
}

func (in *Instance) scope() *Instance { return in }

func (in *Instance) cell(port AnyPort) any {
	for outer := in; outer != nil; outer = outer.parent {
		if c, ok := outer.locals[port]; ok {
			return c
		}
	}
	c, ok := in.ports.cells.Load(port)
	if !ok {
		c, _ = in.ports.cells.LoadOrStore(port, port.newCell())
	}
	return c
}
