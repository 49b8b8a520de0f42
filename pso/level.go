package pso

import (
	"errors"
	"fmt"
	"sync"
)

// level holds the sub-builds of one kind (source, stage, program or pipeline),
// so that each key is built once however many jobs want it.
type level[T any] struct {
	// free, if set, disposes of a value that nobody holds any more.
	free func(T)

	mu      sync.Mutex
	entries map[Key]*shared[T]
}

// shared is a counted reference to a sub-build.
type shared[T any] struct {
	key     Key
	holders int
	done    chan struct{}
	// builder watches over the job that builds it.
	builder *watchdog
	value   T
	err     error
}

// errExited fails what a goroutine was building when it ended.
var errExited = errors.New("runtime.Goexit was called during the build")

// acquire returns the entry for key. It waits only if another thread is already
// building it, and otherwise builds it here, so jobs cannot deadlock on the queue.
func (l *level[T]) acquire(key Key, dog *watchdog, build func() (T, error)) (held *shared[T], err error) {
	l.mu.Lock()
	entry, found := l.entries[key]
	if !found {
		if l.entries == nil {
			l.entries = map[Key]*shared[T]{}
		}
		entry = &shared[T]{key: key, done: make(chan struct{}), builder: dog, err: errExited}
		l.entries[key] = entry
	}
	entry.holders++
	l.mu.Unlock()

	defer func() {
		if held == nil {
			l.release(entry)
		}
	}()
	if !found {
		entry.fill(build)
	} else if !dog.await(entry.done, entry.builder) {
		return nil, fmt.Errorf("%w in a step that this PSO shares with another", ErrHung)
	}
	if entry.err != nil {
		return nil, entry.err
	}
	return entry, nil
}

func (s *shared[T]) fill(build func() (T, error)) {
	defer close(s.done)
	s.err = guard(func() (err error) {
		s.value, err = build()
		return err
	})
}

// release gives up a reference. It accepts nil.
func (l *level[T]) release(entry *shared[T]) {
	if entry == nil {
		return
	}
	l.mu.Lock()
	entry.holders--
	last := entry.holders == 0
	if last {
		delete(l.entries, entry.key)
	}
	l.mu.Unlock()
	if last && entry.err == nil && l.free != nil {
		l.free(entry.value)
	}
}

// guard turns a panic, such as a listener's, into an error.
func guard(step func() error) (err error) {
	defer func() {
		switch value := recover().(type) {
		case nil:
		case error:
			err = fmt.Errorf("panic: %w", value)
		default:
			err = fmt.Errorf("panic: %v", value)
		}
	}()
	return step()
}
