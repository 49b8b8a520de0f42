package kiln

import (
	"cmp"

	"github.com/kiln-render/kiln/compositor"
	"github.com/kiln-render/kiln/internal/compose"
)

// workspaceChange follows the workspace, and the settings that shape its passes.
type workspaceChange struct {
	// working is the last workspace that took effect, and err why a later one did not.
	working *compositor.Workspace
	err     error
}

func (r *Renderer) wantedConfig() compose.Config {
	s := &r.Settings
	return compose.Config{
		Workspace: r.config.Workspace, Samples: cmp.Or(s.Samples, defaultSamples), SamplesGiven: s.Samples > 1, Shadows: s.Shadows,
		Effects: compose.Effects{SSAO: s.SSAO, AutoExposure: s.AutoExposure, Bloom: s.Bloom},
	}
}

// configure passes on a change in the settings that shape the passes.
func (r *Renderer) configure() error { return r.setConfig(r.wantedConfig()) }

func (r *Renderer) setConfig(config compose.Config) error {
	if config == r.config {
		return nil
	}
	if err := r.compositor.Configure(config); err != nil {
		return err
	}
	r.config = config
	return nil
}

// SetWorkspace changes the workspace; nil means the default. Unless the policy is
// Wait, the old one goes on drawing until the new one's PSOs are ready. If one of
// its quads fails, the old one stays, and ReloadErr says why.
func (r *Renderer) SetWorkspace(w *compositor.Workspace) error {
	if w == nil {
		w = compositor.DefaultWorkspace()
	}
	return r.withDevice(func() error { return r.setWorkspace(w) })
}

func (r *Renderer) setWorkspace(w *compositor.Workspace) error {
	config := r.wantedConfig()
	config.Workspace = w
	if err := r.setConfig(config); err != nil {
		return err
	}
	if r.frames == 0 {
		r.workspaces.working = w
	}
	r.reloader.watchWorkspace(w)
	return nil
}

// advanceWorkspace runs at each frame's start.
func (r *Renderer) advanceWorkspace() error {
	if err := r.configure(); err != nil {
		return err
	}
	ended, err := r.compositor.Advance(&r.frame)
	switch {
	case !ended:
		return err
	case err == nil:
		r.workspaces.working = r.config.Workspace
	default:
		r.config.Workspace = r.workspaces.working
		r.logRefusal("workspace", err)
	}
	r.workspaces.err = err
	return nil
}
