// Package watch reports changes to files and folders, however editors save them.
package watch

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/fsnotify/fsnotify"
)

// quiet is how long the files must rest before a change is reported. A save can
// be a rename, a create and several writes.
const quiet = 50 * time.Millisecond

// patience is how long a folder that never rests can put off a report.
const patience = time.Second

// Watcher calls a function, on a goroutine of its own, after its paths change.
type Watcher struct {
	events *fsnotify.Watcher
	log    *slog.Logger
	done   chan struct{}

	mu    sync.Mutex
	paths []string
	// targets are the paths as events will name them, and what their links lead to.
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
	w.paths = slices.Clone(paths)
	w.subscribe()
}

// subscribe watches folders only: a watch on a file is lost when an editor
// renames another over it. A folder's parent tells when the folder is replaced.
func (w *Watcher) subscribe() {
	w.targets = nil
	for _, path := range w.paths {
		w.targets = append(w.targets, resolve(path)...)
	}
	var folders []string
	for _, target := range w.targets {
		parent := filepath.Dir(target)
		for !isFolder(parent) && parent != filepath.Dir(parent) {
			parent = filepath.Dir(parent) // as while version control replaces a tree
		}
		if folders = append(folders, parent); isFolder(target) {
			folders = append(folders, target)
		}
	}
	for _, folder := range w.events.WatchList() {
		if !slices.Contains(folders, folder) {
			_ = w.events.Remove(folder) // its watch may have gone with it
		}
	}
	for _, folder := range folders {
		if err := w.events.Add(folder); err != nil && !errors.Is(err, fsnotify.ErrClosed) {
			w.log.Warn("changes may not be noticed", "folder", folder, "cause", err)
		}
	}
}

// resolve returns where a path is and, for a link, where it leads. A folder has
// one watch however it is reached, so both are spelt without links.
func resolve(path string) []string {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil
	}
	if parent, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil {
		path = filepath.Join(parent, filepath.Base(path))
	}
	if linked, err := filepath.EvalSymlinks(path); err == nil && linked != path {
		return []string{path, linked}
	}
	return []string{path}
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// concerns reports a change to a target, to a file in one, or to a folder above one.
func (w *Watcher) concerns(event fsnotify.Event) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return event.Op != fsnotify.Chmod && slices.ContainsFunc(w.targets, func(target string) bool {
		return target == event.Name || target == filepath.Dir(event.Name) ||
			strings.HasPrefix(target, event.Name+string(filepath.Separator))
	})
}

func (w *Watcher) run(changed func([]string)) {
	defer close(w.done)
	var rested <-chan time.Time
	var due time.Time
	postpone := func() {
		if rested == nil {
			due = time.Now().Add(patience)
		}
		rested = time.After(min(quiet, time.Until(due)))
	}
	for {
		select {
		case event, open := <-w.events.Events:
			if !open {
				return
			}
			if w.concerns(event) {
				postpone()
			}
		case _, open := <-w.events.Errors:
			if !open {
				return
			}
			postpone() // events were lost, and one may have mattered
		case <-rested:
			rested = nil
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

// Close waits for a call in progress, so that call must not close. It accepts nil.
func (w *Watcher) Close() {
	if w != nil {
		_ = w.events.Close() // nothing is lost with a watch
		<-w.done
	}
}
