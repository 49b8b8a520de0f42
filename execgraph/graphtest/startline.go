package graphtest

import (
	"sync"
	"time"

	"github.com/kiln-render/kiln/execgraph"
)

// patience bounds the wait for nodes that may never come: instances need not be alike.
const patience = 2 * time.Millisecond

// A startLine holds threadsafe nodes back and releases them together. Quick
// nodes would otherwise run one after another, ordered by the scheduler's lock,
// and the race detector would have nothing to report.
type startLine struct {
	runners int

	mu      sync.Mutex
	waiting int
	start   chan struct{}
}

func (l *startLine) NodeStarted(in *execgraph.Instance, _ int) {
	if in.Hints()&execgraph.Threadsafe == 0 {
		return
	}
	l.mu.Lock()
	if l.waiting == 0 {
		l.start = make(chan struct{})
	}
	start := l.start
	l.waiting++
	full := l.waiting == l.runners
	l.mu.Unlock()

	if !full {
		select {
		case <-start:
			return
		case <-time.After(patience):
		}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.start == start {
		close(start)
		l.start, l.waiting = nil, 0
	}
}

func (*startLine) NodeEnded(*execgraph.Instance, int, error) {}
