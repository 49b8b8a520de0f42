package warmup

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"slices"

	"github.com/spf13/cobra"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/cmd/viewer/internal/app"
	"github.com/kiln-render/kiln/compositor"
	"github.com/kiln-render/kiln/diskcache"
)

// sceneFlags are the shared flags, for a command that takes several configurations.
type sceneFlags struct {
	*app.Flags
	shadows shadowModes
}

func addSceneFlags(cmd *cobra.Command, shown app.Group) *sceneFlags {
	f, set := &sceneFlags{Flags: app.AddFlags(cmd, shown)}, cmd.Flags()
	shadows := set.Lookup("shadows")
	shadows.Value, shadows.DefValue = &f.shadows, ""
	set.Lookup("msaa").Usage = "antialias with `N` samples; 1 for none (repeatable; default 4)"
	set.Lookup("workspace").Usage = "use the compositor script in `FILE`; \"\" for the built-in one (repeatable)"
	set.Lookup("workspace-name").Usage += " (repeatable)"
	return f
}

// configuration is one combination of the settings that shape the passes.
type configuration struct {
	workspace *compositor.Workspace
	file      string
	samples   int
	shadows   bool
}

// configurations returns every combination that the flags ask for.
func (f *sceneFlags) configurations() (all []configuration, err error) {
	if len(f.WorkspaceNames) > 0 && cmp.Or(f.Workspaces...) == "" {
		return nil, app.Usagef("--workspace-name needs a --workspace")
	}
	for _, file := range orZero(f.Workspaces) {
		workspaces, err := f.workspacesOf(file)
		if err != nil {
			return nil, err
		}
		for _, workspace := range workspaces {
			for _, samples := range orZero(f.Samples) {
				for _, shadows := range orZero(f.shadows) {
					all = append(all, configuration{workspace, file, samples, shadows})
				}
			}
		}
	}
	return all, nil
}

func (f *sceneFlags) workspacesOf(file string) (all []*compositor.Workspace, err error) {
	if file == "" {
		return append(all, compositor.DefaultWorkspace()), nil
	}
	for _, name := range orZero(f.WorkspaceNames) {
		workspace, err := compositor.Options{Name: name}.Load(file)
		if err != nil {
			return nil, err
		}
		all = append(all, workspace)
	}
	return all, nil
}

func orZero[T comparable](list []T) (distinct []T) {
	for _, value := range list {
		if !slices.Contains(distinct, value) {
			distinct = append(distinct, value)
		}
	}
	if distinct == nil {
		return make([]T, 1)
	}
	return distinct
}

// String gives the flags that choose the configuration, each after a space.
func (c configuration) String() (flags string) {
	if c.file != "" {
		flags += fmt.Sprintf(" --workspace %q", c.file)
		if name := c.workspace.Options().Name; name != "" {
			flags += fmt.Sprintf(" --workspace-name %q", name)
		}
	}
	if c.samples != 0 {
		flags += fmt.Sprint(" --msaa ", c.samples)
	}
	if c.shadows {
		flags += " --shadows"
	}
	return flags
}

// options returns a renderer's options, less those that a configuration sets.
func (f *sceneFlags) options(cache *diskcache.Cache, log *slog.Logger) (kiln.Options, error) {
	plain := *f.Flags
	plain.Workspaces, plain.WorkspaceNames, plain.Samples = nil, nil, nil
	return plain.Options(cache, log)
}

// stage puts one scene after another before a renderer, in each configuration.
type stage struct {
	*kiln.Renderer
	flags          *app.Flags
	configurations []configuration
	// thorough adds the PSOs that are optional.
	thorough bool
	// cluttered says that a demo is in the scene. It cannot be taken out again, so the
	// next scene needs another renderer.
	cluttered bool
}

// show calls visit for each configuration, while the renderer is set up to draw the
// scene in it. steps is the number of calls.
func (s *stage) show(source app.Source, visit func(c configuration, steps int) error) (err error) {
	flags := *s.flags
	flags.Variant = "" // all of them are covered
	s.cluttered = source.Model == nil
	content, err := flags.Add(s.Renderer, source)
	if err != nil {
		return err
	}
	if content.Instance != nil {
		defer func() { err = errors.Join(err, content.Instance.Remove()) }()
	}
	d := content.Demo
	if d != nil && d.Step != nil {
		if err := d.Step(s.Scene(), math.MaxInt32); err != nil {
			return err
		}
	}
	lightings := 1
	if d != nil && d.Bare && s.thorough {
		lightings = 2 // a later --env changes its PSOs
	}

	var errs []error
	steps := len(s.configurations) * lightings
	for step := range steps {
		c := s.configurations[step/lightings]
		err := s.configure(content, c, step%lightings == 1)
		if err == nil {
			err = visit(c, steps)
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("%q%s: %w", source.Name, c, err))
		}
	}
	// These are materials that could not even be turned into a request.
	for _, failure := range s.Failures() {
		errs = append(errs, fmt.Errorf("%q: %w", source.Name, failure))
	}
	return errors.Join(errs...)
}

func (s *stage) configure(content *app.Content, c configuration, forceEnvironment bool) error {
	s.Settings.Samples, s.Settings.Shadows, s.Settings.NoEnvironment = c.samples, c.shadows, false
	if err := s.SetWorkspace(c.workspace); err != nil {
		return err
	}
	if content.Demo != nil {
		flags := *s.flags
		if c.file == "" {
			flags.Workspaces = nil
		}
		if err := flags.SuitDemo(s.Renderer, content.Demo); err != nil {
			return err
		}
	}
	if forceEnvironment {
		s.Settings.NoEnvironment = false
	}
	return nil
}
