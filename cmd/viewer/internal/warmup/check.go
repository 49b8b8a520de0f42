package warmup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/cmd/viewer/internal/app"
	"github.com/kiln-render/kiln/diskcache"
	"github.com/kiln-render/kiln/gpu/null"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/pso"
	"github.com/kiln-render/kiln/renderqueue"
)

// coverage is the result of "cache check". Scripts rely on its keys.
type coverage struct {
	Scenes  int          `json:"scenes"`
	PSOs    int          `json:"psos"`
	Missing []missingPSO `json:"missing"`
	// Errors has one for each scene or folder that could not be checked.
	Errors []string `json:"errors"`
}

type missingPSO struct {
	PSO      string `json:"pso"`
	Scene    string `json:"scene"`
	Material string `json:"material"`
	Mesh     string `json:"mesh"`
	Pass     string `json:"pass"`
	// Description names the configuration too.
	Description string `json:"description"`
}

func newCheckCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check PATH...",
		Short: "Fail, naming each PSO of these scenes that the cache lacks",
		Long: `Check is the gate for CI. It needs no GPU and changes nothing.
It asks for the PSOs that "viewer render" would need with the same flags, in the
cache or in a shipped one. A PATH is a .gltf or .glb file, a folder, or demo:NAME.`,
		Example: "  viewer cache check assets/ --cache game/shaders --msaa 1,4 --shadows=both",
		Args:    cobra.MinimumNArgs(1),
	}
	output := addOutputFlag(cmd)
	f := addSceneFlags(cmd, app.CacheFlags|app.SceneFlags)
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		log := f.NewLogger(cmd.ErrOrStderr())
		return withCache(f.Flags, diskcache.Options{ReadOnly: true, Logger: log}, func(cache *diskcache.Cache) error {
			result, err := check(cmd.Context(), f, cache, paths, log)
			if err != nil {
				return err
			}
			return errors.Join(printResult(output, result, result.describe), result.verdict())
		})
	}
	return cmd
}

func check(ctx context.Context, f *sceneFlags, cache *diskcache.Cache, paths []string, log *slog.Logger) (result *coverage, err error) {
	scenes, unreadable := findScenes(ctx, paths, log)
	if len(scenes) == 0 {
		return nil, errors.Join(append(unreadable, noScenes(ctx, paths))...)
	}
	options, err := f.options(nil, log)
	if err != nil {
		return nil, err
	}
	options.Threading, options.DumpShaders = hlms.ThreadingOff, "" // it only lists PSOs, and writes no file
	s := &stage{flags: f.Flags}
	if s.configurations, err = f.configurations(); err != nil {
		return nil, err
	}
	defer func() {
		if s.Renderer != nil {
			err = errors.Join(err, s.Close())
		}
	}()

	result = &coverage{Scenes: len(scenes), Missing: []missingPSO{}, Errors: []string{}}
	blame := func(err error) {
		log.Error(err.Error())
		result.Errors = append(result.Errors, err.Error())
	}
	for _, err := range unreadable {
		blame(err)
	}
	seen := map[pso.Key]bool{}
	lookUp := func(scene string, c configuration) error {
		list, err := s.PSOs(false)
		for _, p := range list {
			if p.Optional || seen[p.Key] {
				continue
			}
			if seen[p.Key] = true; !cache.Has(pso.RequestLayer, p.Key) {
				use := renderqueue.Use{Material: p.Material, Mesh: p.Mesh, Pass: p.Pass}
				description := fmt.Sprintf("PSO %s of %q%s (%s)", p.Key, scene, c, use)
				result.Missing = append(result.Missing, missingPSO{p.Key.String(), scene, p.Material, p.Mesh, p.Pass, description})
			}
		}
		return err
	}
	for _, scene := range scenes {
		if err := s.clear(options); err != nil {
			return nil, err
		}
		source, err := f.Read(ctx, scene, log, nil)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if err == nil {
			err = s.show(source, func(c configuration, _ int) error { return lookUp(scene, c) })
		}
		if err != nil {
			blame(err)
		}
	}
	result.PSOs = len(seen)
	return result, nil
}

// clear gives the stage a renderer with an empty scene, on the null back end.
func (s *stage) clear(options kiln.Options) (err error) {
	if s.Renderer != nil {
		if !s.cluttered {
			return nil
		}
		if err := s.Close(); err != nil {
			return err
		}
	}
	s.cluttered = false
	s.Renderer, err = kiln.New(null.Open(null.Options{}), options)
	return err
}

func (c *coverage) describe(w io.Writer) {
	for _, m := range c.Missing {
		fmt.Fprintln(w, "missing", m.Description)
	}
	fmt.Fprintf(w, "The cache has %d of %s for %s.\n", c.PSOs-len(c.Missing), app.Count(c.PSOs, "PSO"), app.Count(c.Scenes, "scene"))
}

func (c *coverage) verdict() error {
	var errs []error
	if n := len(c.Errors); n > 0 {
		errs = append(errs, fmt.Errorf("%s could not be checked", app.Count(n, "path")))
	}
	if n := len(c.Missing); n > 0 {
		errs = append(errs, fmt.Errorf("the cache lacks %s; run \"viewer warmup\" with the same paths and flags", app.Count(n, "PSO")))
	}
	return errors.Join(errs...)
}
