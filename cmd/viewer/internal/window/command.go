// Package window is the interactive viewer. docs/viewer.md lists its controls.
//
// One goroutine, the process's first, turns the window's events into changes of
// state and then draws if anything changed. Files are read, and screenshots
// written, on others.
package window

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kiln-render/kiln/cmd/viewer/internal/app"
	"github.com/kiln-render/kiln/diskcache"
	"github.com/kiln-render/kiln/internal/demo"
	"github.com/kiln-render/kiln/pso"
)

// config is what the command line asks for.
type config struct {
	*app.Flags
	scenes      []string
	overlay     bool
	screenshots string
}

// NewCommand returns the root command, which opens a window.
func NewCommand() *cobra.Command {
	cmd, c := newCommand()
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := c.complete(args); err != nil {
			return err
		}
		return run(cmd.Context(), c, c.NewLogger(cmd.ErrOrStderr()))
	}
	return cmd
}

func newCommand() (*cobra.Command, *config) {
	cmd := &cobra.Command{
		Use:   "viewer [SCENE...]",
		Short: "Show glTF scenes, with no frame waiting for a shader",
		Long: `Viewer shows glTF scenes in a window. Shaders compile on worker threads, and an
overlay shows what that does to each frame.

A SCENE is a .gltf or .glb file, or one of demo:` + strings.Join(demo.Names(), ", demo:") + `.
With none, it shows the first demo. Drop a model or an .hdr file on the window to
open it, and press H for the keys.`,
		Example: `  viewer
  viewer helmet.glb --env courtyard.hdr --skybox
  viewer models/*.glb                        # the arrow keys step through them
  viewer demo:streaming --policy wait        # see the stalls that fallbacks avoid
  viewer helmet.glb --library pieces         # edit the pieces, and see them reload
  viewer helmet.glb --frames 300 --realtime --stats stats.json`,
		Args: checkScenes, SuggestionsMinimumDistance: 2, ValidArgsFunction: completeScene,
	}
	c := new(config)
	cmd.Flags().BoolVar(&c.overlay, "overlay", true, "start with the overlay shown; Tab switches it")
	cmd.Flags().StringVar(&c.screenshots, "screenshots", ".", "save screenshots in `DIR`")
	c.Flags = app.AddFlags(cmd, app.AllFlags)
	policy := cmd.Flags().Lookup("policy")
	c.Policy.Word, policy.DefValue, policy.Usage = "fallback", "fallback", "what a frame does about a pending PSO"
	specialize := cmd.Flags().Lookup("specialize")
	c.Specialize.Word, specialize.DefValue, specialize.Usage = "auto", "auto", "which materials get a PSO of their own"
	return cmd, c
}

func completeScene(_ *cobra.Command, _ []string, typed string) (demos []string, _ cobra.ShellCompDirective) {
	for _, name := range demo.Names() {
		if strings.HasPrefix(app.DemoPrefix+name, typed) {
			demos = append(demos, app.DemoPrefix+name)
		}
	}
	return demos, cobra.ShellCompDirectiveDefault
}

// checkScenes takes a bare word that names no file for a mistyped subcommand.
func checkScenes(cmd *cobra.Command, args []string) error {
	if len(args) == 0 || strings.ContainsAny(args[0], `.:/\`) {
		return nil
	}
	if _, err := os.Stat(args[0]); !errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if near := cmd.SuggestionsFor(args[0]); len(near) > 0 {
		return app.Usagef("%q is neither a command nor a file; did you mean %q?", args[0], near[0])
	}
	return app.Usagef("%q is neither a command nor a file", args[0])
}

// complete fills in the default scene, and finds the mistakes that need no window.
func (c *config) complete(args []string) error {
	if c.scenes = args; len(args) == 0 {
		c.scenes = []string{app.DemoPrefix + demo.Names()[0]}
	}
	if len(c.scenes) == 1 && !strings.HasPrefix(c.scenes[0], app.DemoPrefix) {
		if _, err := os.Stat(c.scenes[0]); errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("%q: %w", c.scenes[0], fs.ErrNotExist)
		}
	}
	_, err := c.Options(nil, nil)
	return err
}

func run(ctx context.Context, c *config, log *slog.Logger) (err error) {
	d, err := openDisplay(c.Backend.Word, c.Size, c.Given("size"))
	if err != nil {
		return err
	}
	engine, building := new(app.Engine), false
	defer func() {
		// A thread that is still in the driver may be using the window.
		if err = errors.Join(err, engine.Release(building)); !building {
			d.close()
		}
	}()
	if engine.Cache, err = c.OpenCache(diskcache.Options{Logger: log}); err != nil {
		return err
	}
	app.HeadStart(c.Backend.Word, engine.Cache)
	if engine.Device, err = app.OpenWindow(c.Backend.Word, d.window, log); err != nil {
		return err
	}
	v := newViewer(ctx, c, d, engine.Device, engine.Cache, log)
	var repainted error
	d.repaint = func() {
		if !v.quit {
			_, repainted = v.paint()
			v.quit = v.quit || repainted != nil
		}
	}
	err = v.run()
	err = errors.Join(err, repainted, v.close())
	building = v.building || errors.Is(err, pso.ErrHung)
	return err
}
