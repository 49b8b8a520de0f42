package kiln

import (
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/kiln-render/kiln/compositor"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/internal/watch"
)

// Reload reads the templates and libraries again, as Options.HotReload does when
// they change. Frames then rebuild the PSOs whose text differs, while the old ones
// keep drawing. A mistake changes nothing; it is logged, and ReloadErr returns it.
// Any goroutine may call Reload.
func (r *Renderer) Reload() {
	generator, err := r.loadTemplates()
	r.reloader.deliver(func(d *delivery) { d.templates, d.generator, d.templateErr = true, generator, err })
}

// ReloadErr returns why the latest change of templates or of workspace was refused,
// or nil if it took effect or has yet to.
func (r *Renderer) ReloadErr() error {
	return errors.Join(r.reloader.templateErr, r.workspaces.err)
}

// reloader brings changed files to the render thread.
type reloader struct {
	templates, workspace *watch.Watcher
	watched              atomic.Pointer[compositor.Workspace]

	mu    sync.Mutex
	inbox delivery

	// The rest belongs to the render thread.
	rebuilding  bool
	templateErr error
}

// delivery is what has been read and not yet seen by a frame.
type delivery struct {
	templates, script      bool
	generator              *hlms.Generator
	workspace              *compositor.Workspace
	templateErr, scriptErr error
}

func (l *reloader) deliver(fill func(*delivery)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	fill(&l.inbox)
}

func (l *reloader) busy() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.rebuilding || l.inbox.templates || l.inbox.script
}

func (l *reloader) watch(r *Renderer) (err error) {
	folders := slices.AppendSeq(slices.Clone(r.options.Libraries), maps.Values(r.options.overrides()))
	if len(folders) > 0 {
		if l.templates, err = watch.New(r.log, func([]string) { r.Reload() }); err != nil {
			return err
		}
		l.templates.Set(folders)
	}
	l.workspace, err = watch.New(r.log, func(files []string) {
		workspace, err := l.watched.Load().Options().Load(files[0])
		l.deliver(func(d *delivery) { d.script, d.workspace, d.scriptErr = true, workspace, err })
	})
	if err == nil {
		l.watchWorkspace(r.config.Workspace)
	}
	return err
}

func (l *reloader) watchWorkspace(w *compositor.Workspace) {
	if l.workspace != nil {
		l.watched.Store(w)
		l.workspace.Set(w.Files())
	}
}

func (l *reloader) stop() {
	l.templates.Close()
	l.workspace.Close()
}

// advance runs at each frame's start.
func (l *reloader) advance(r *Renderer) {
	var d delivery
	l.deliver(func(inbox *delivery) { d, *inbox = *inbox, delivery{} })
	l.advanceTemplates(r, &d)
	if d.script {
		if r.workspaces.err = d.scriptErr; d.scriptErr == nil {
			r.workspaces.err = r.setWorkspace(d.workspace)
		}
		r.logRefusal("workspace", r.workspaces.err)
	}
}

func (l *reloader) advanceTemplates(r *Renderer, d *delivery) {
	if d.templates {
		if l.templateErr = d.templateErr; d.templateErr == nil {
			r.pool.Reload(d.generator)
			l.rebuilding = true
		}
		r.logRefusal("templates", l.templateErr)
	}
	if !l.rebuilding {
		return
	}
	ended, err := r.pool.FinishReload()
	if !ended {
		return
	}
	l.rebuilding, l.templateErr = false, err
	if r.logRefusal("templates", err); err == nil {
		r.resources.ForgetFailures()
		r.log.Info("templates reloaded")
	}
}

func (r *Renderer) logRefusal(what string, err error) {
	if err != nil {
		r.log.Error("the change of "+what+" is refused, and nothing changes", "cause", err)
	}
}
