package scene

import (
	"fmt"
	"sync"
	"sync/atomic"
)

type changeQueue struct {
	mu      sync.Mutex
	changes []queuedChange
	waiting atomic.Bool // lets an idle frame skip the lock
}

type queuedChange struct {
	apply  func(*Scene) error
	result chan<- error
}

// Queue has change run on the render thread at the start of a frame, in the
// order of the calls. The channel receives its result and need not be read. A
// panic in change becomes an error. Any goroutine may call Queue.
func (s *Scene) Queue(change func(*Scene) error) <-chan error {
	result := make(chan error, 1)
	q := &s.queue
	q.mu.Lock()
	defer q.mu.Unlock()
	q.changes = append(q.changes, queuedChange{change, result})
	q.waiting.Store(true)
	return result
}

// ApplyQueued runs the queued changes. Any that they queue wait for the next call.
func (s *Scene) ApplyQueued() {
	q := &s.queue
	if !q.waiting.Load() {
		return
	}
	q.mu.Lock()
	changes := q.changes
	q.changes = nil
	q.waiting.Store(false)
	q.mu.Unlock()

	for _, change := range changes {
		change.result <- s.applyGuarded(change.apply)
	}
}

func (s *Scene) applyGuarded(change func(*Scene) error) (err error) {
	defer func() {
		switch value := recover().(type) {
		case nil:
		case error:
			err = fmt.Errorf("scene: queued change panicked: %w", value)
		default:
			err = fmt.Errorf("scene: queued change panicked: %v", value)
		}
	}()
	return change(s)
}
