package kiln

import (
	"errors"
	"maps"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/kiln-render/kiln/compositor"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/internal/material"
	"github.com/kiln-render/kiln/internal/watch"
	"github.com/kiln-render/kiln/pso"
)

// Reload reads the templates and libraries again, as Options.HotReload does when
// they change. Frames then rebuild the PSOs whose text differs, those in view first,
// while the old ones keep drawing. A mistake that one of those meets changes nothing;
// it is logged, and ReloadErr returns it. Any goroutine may call Reload.
func (r *Renderer) Reload() {
	var read templates
	if _, read.err = r.options.hlmsOptions(&read.survey); read.err == nil {
		read.generator, read.err = r.loadTemplates()
	}
	r.reloader.deliver(func(d *delivery) { d.templates = &read })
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
	// rebuilding are the templates that have yet to take effect, if any.
	rebuilding  *templates
	status      pso.ReloadStatus
	templateErr error
}

// templates is one reading of them.
type templates struct {
	generator *hlms.Generator
	survey    material.Survey
	err       error
}

// delivery is what has been read and not yet seen by a frame.
type delivery struct {
	templates *templates
	script    bool
	workspace *compositor.Workspace
	scriptErr error
}

func (l *reloader) deliver(fill func(*delivery)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	fill(&l.inbox)
}

func (l *reloader) busy() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.rebuilding != nil || l.status.Behind > 0 || l.inbox.templates != nil || l.inbox.script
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
	if read := d.templates; read != nil {
		if l.templateErr = read.err; read.err == nil {
			r.pool.ReloadShownFirst(read.generator)
			l.rebuilding = read
			r.log.Info("reloading the templates")
		}
		r.logRefusal("templates", l.templateErr)
	}
	if l.rebuilding == nil && l.status.Behind == 0 {
		return
	}
	if ended, err := r.pool.FinishReload(); ended {
		if r.logRefusal("templates", err); err == nil {
			r.adopt(l.rebuilding)
		}
		l.rebuilding, l.templateErr = nil, err
	}
	if slices.ContainsFunc(r.Failures(), mended) {
		r.resources.ForgetFailures()
	}
	warned := l.status.Broken != nil
	if l.status = r.pool.ReloadStatus(); l.status.Broken != nil && !warned {
		r.log.Warn("the templates now fail for something that is not in view", "cause", l.status.Broken)
	}
}

func mended(err error) bool {
	failure, ok := errors.AsType[*Failure](err)
	return ok && failure.Handle != nil && failure.Handle.Err() == nil
}

func (r *Renderer) adopt(read *templates) {
	if r.generator = read.generator; !reflect.DeepEqual(r.survey, read.survey) {
		r.survey = read.survey
		r.tiers.Rederive()
	}
	r.resources.ForgetFailures()
	r.log.Info("templates reloaded")
}

func (r *Renderer) logRefusal(what string, err error) {
	if err != nil {
		r.log.Error("the change of "+what+" is refused, and nothing changes", "cause", err)
	}
}
