package pso

import (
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
	value   T
	err     error
}

// acquire returns the entry for key. It waits only if another thread is already
// building it, and otherwise builds it here, so jobs cannot deadlock on the queue.
func (l *level[T]) acquire(key Key, build func() (T, error)) (*shared[T], error) {
	l.mu.Lock()
	entry, found := l.entries[key]
	if !found {
		if l.entries == nil {
			l.entries = map[Key]*shared[T]{}
		}
		entry = &shared[T]{key: key, done: make(chan struct{})}
		l.entries[key] = entry
	}
	entry.holders++
	l.mu.Unlock()

	if !found {
		entry.err = guard(func() (err error) {
			entry.value, err = build()
			return err
		})
		close(entry.done)
	}
	<-entry.done
	if entry.err != nil {
		l.release(entry)
		return nil, entry.err
	}
	return entry, nil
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
