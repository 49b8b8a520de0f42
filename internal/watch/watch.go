// Package watch reports changes to files and folders, however editors save them.
package watch

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/fsnotify/fsnotify"
)

// quiet is how long the files must rest before a change is reported. A save can
// be a rename, a create and several writes.
const quiet = 50 * time.Millisecond

// Watcher calls a function, on a goroutine of its own, after its paths change.
type Watcher struct {
	events *fsnotify.Watcher
	log    *slog.Logger
	done   chan struct{}

	mu    sync.Mutex
	paths []string
	// targets are the paths made absolute, and what their links lead to.
	targets []string
}

// New returns a watcher of nothing. changed is given the paths of the latest Set.
func New(log *slog.Logger, changed func(paths []string)) (*Watcher, error) {
	events, err := fsnotify.NewWatcher()
	if err != nil {
		return nil, fmt.Errorf("watching files: %w", err)
	}
	w := &Watcher{events: events, log: log, done: make(chan struct{})}
	go w.run(changed)
	return w, nil
}

// Set replaces the files and folders that are watched.
func (w *Watcher) Set(paths []string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.paths, w.targets = slices.Clone(paths), nil
	for _, path := range paths {
		if absolute, err := filepath.Abs(path); err == nil {
			w.targets = append(w.targets, absolute)
			if linked, err := filepath.EvalSymlinks(absolute); err == nil && linked != absolute {
				w.targets = append(w.targets, linked)
			}
		}
	}
	w.subscribe()
}

// subscribe watches folders only: a watch on a file is lost when an editor
// renames another over it. A folder's parent tells when the folder is replaced.
func (w *Watcher) subscribe() {
	for _, target := range w.targets {
		err := w.events.Add(filepath.Dir(target))
		if info, statErr := os.Stat(target); statErr == nil && info.IsDir() {
			err = w.events.Add(target)
		}
		if err != nil {
			w.log.Warn("changes will not be noticed", "path", target, "cause", err)
		}
	}
}

func (w *Watcher) concerns(event fsnotify.Event) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return event.Op != fsnotify.Chmod && (slices.Contains(w.targets, event.Name) || slices.Contains(w.targets, filepath.Dir(event.Name)))
}

func (w *Watcher) run(changed func([]string)) {
	defer close(w.done)
	var rested <-chan time.Time
	for {
		select {
		case event, open := <-w.events.Events:
			if !open {
				return
			}
			if w.concerns(event) {
				rested = time.After(quiet)
			}
		case _, open := <-w.events.Errors:
			if !open {
				return
			}
			rested = time.After(quiet) // events were lost, and one may have mattered
		case <-rested:
			w.mu.Lock()
			w.subscribe()
			paths := w.paths
			w.mu.Unlock()
			if len(paths) > 0 {
				changed(paths)
			}
		}
	}
}

// Close waits for a call in progress. It accepts nil.
func (w *Watcher) Close() {
	if w != nil {
		_ = w.events.Close() // nothing is lost with a watch
		<-w.done
	}
}
