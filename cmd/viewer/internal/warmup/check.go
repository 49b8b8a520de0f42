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
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/null"
	"github.com/kiln-render/kiln/internal/glslang"
	"github.com/kiln-render/kiln/pso"
	"github.com/kiln-render/kiln/renderqueue"
)

// coverage is the result of "cache check". Scripts rely on its keys.
type coverage struct {
	Scenes  int          `json:"scenes"`
	PSOs    int          `json:"psos"`
	Missing []missingPSO `json:"missing"`
	// Unshipped are those that only the user's own cache has, if there is a shipped one.
	Unshipped []missingPSO `json:"unshipped"`
	// Errors has one for each scene or folder that could not be checked, or whose shaders fail.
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
cache or in a shipped one, and checks any templates, libraries and scripts of yours
against them. A PATH is a .gltf or .glb file, a folder, or demo:NAME.`,
		Example: "  viewer cache check assets/ --cache game/shaders --msaa 1,4 --shadows=both",
		Args:    cobra.MinimumNArgs(1),
	}
	output := addOutputFlag(cmd)
	shippedOnly := cmd.Flags().Bool("shipped-only", false, "consult only --shipped-cache, as on a player's machine")
	f := addSceneFlags(cmd, app.CacheFlags|app.SceneFlags)
	cmd.RunE = func(cmd *cobra.Command, paths []string) (err error) {
		if *shippedOnly && len(f.ShippedDirs) == 0 {
			return app.Usagef("--shipped-only needs a --shipped-cache")
		}
		f.NoCache = f.NoCache || *shippedOnly
		c := &checker{flags: f, log: f.NewLogger(cmd.ErrOrStderr()), seen: map[pso.Key]bool{}}
		err = c.openCaches()
		defer func() { err = errors.Join(err, c.close()) }()
		if err == nil {
			err = c.check(cmd.Context(), paths)
		}
		if err != nil {
			return err
		}
		if n := len(c.Unshipped); n > 0 {
			c.log.Warn(fmt.Sprintf("no shipped cache has %s that your own has, such as %s; --shipped-only fails on that", app.Count(n, "PSO"), c.Unshipped[0].Description))
		}
		return errors.Join(printResult(output, c.coverage, c.describe), c.verdict())
	}
	return cmd
}

// checker is one run of "cache check".
type checker struct {
	coverage
	flags *sceneFlags
	log   *slog.Logger
	// shipped is cache without the user's own. It is nil if that makes no difference.
	cache, shipped *diskcache.Cache
	stage          stage
	seen           map[pso.Key]bool
}

func (c *checker) openCaches() (err error) {
	f, options := c.flags, diskcache.Options{ReadOnly: true, Logger: c.log}
	if c.cache, err = openCache(f.Flags, options); err != nil || f.NoCache {
		return err
	}
	if len(f.ShippedDirs) > 0 {
		options.ShippedDirs = f.ShippedDirs
		c.shipped, err = diskcache.Open("", options)
		return err
	}
	switch info := c.cache.Info(); {
	case info.File != "":
	case f.Given("cache") && !isFolder(info.Dir):
		return fmt.Errorf("there is no cache in %q, which is not a folder", info.Dir)
	default:
		c.log.Warn(fmt.Sprintf("there is no cache in %q", info.Dir))
	}
	return nil
}

func (c *checker) close() (err error) {
	if c.stage.Renderer != nil {
		err = c.stage.Close()
	}
	for _, cache := range []*diskcache.Cache{c.cache, c.shipped} {
		if cache != nil {
			err = errors.Join(err, cache.Close())
		}
	}
	return err
}

func (c *checker) check(ctx context.Context, paths []string) error {
	f := c.flags
	scenes, unreadable := findScenes(ctx, paths, c.log)
	if len(scenes) == 0 {
		return errors.Join(append(unreadable, noScenes(ctx, paths))...)
	}
	options, err := f.options(nil, c.log)
	if err != nil {
		return err
	}
	options.DumpShaders = "" // it writes no file
	c.stage.flags = f.Flags
	if c.stage.configurations, err = f.configurations(); err != nil {
		return err
	}

	c.coverage = coverage{Scenes: len(scenes), Missing: []missingPSO{}, Unshipped: []missingPSO{}, Errors: []string{}}
	for _, err := range unreadable {
		c.blame(err)
	}
	for _, scene := range scenes {
		if err := c.stage.clear(options); err != nil {
			return err
		}
		if err := c.checkScene(ctx, scene); ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			c.blame(err)
		}
	}
	c.PSOs = len(c.seen)
	return nil
}

func (c *checker) blame(err error) {
	text := app.Explain(err)
	c.log.Error(text)
	c.Errors = append(c.Errors, text)
}

func (c *checker) checkScene(ctx context.Context, scene string) error {
	source, err := c.flags.Read(ctx, scene, c.log, nil)
	if err != nil {
		return err
	}
	if c.flags.Strict {
		source.DecodeImages(ctx)
	}
	err = c.stage.show(source, func(config configuration, _ int) error { return c.lookUp(ctx, scene, config) })
	return errors.Join(err, c.flags.CheckStrict(source))
}

func (c *checker) lookUp(ctx context.Context, scene string, config configuration) error {
	list, err := c.stage.PSOs(false)
	fresh := map[pso.Key]bool{}
	for _, p := range list {
		if p.Optional || c.seen[p.Key] {
			continue
		}
		c.seen[p.Key], fresh[p.Key] = true, true
		use := renderqueue.Use{Material: p.Material, Mesh: p.Mesh, Pass: p.Pass}
		entry := missingPSO{p.Key.String(), scene, p.Material, p.Mesh, p.Pass, fmt.Sprintf("PSO %s of %q%s (%s)", p.Key, scene, config, use)}
		if !c.cache.Has(pso.RequestLayer, p.Key) {
			c.Missing = append(c.Missing, entry)
		} else if c.shipped != nil && !c.shipped.Has(pso.RequestLayer, p.Key) {
			c.Unshipped = append(c.Unshipped, entry)
		}
	}
	// A request says nothing of the templates, so a cache lists it however broken they are.
	if f := c.flags; err == nil && (f.Templates != "" || len(f.Libraries)+len(f.Properties) > 0 || config.file != "") {
		build := kiln.BuildOptions{CacheOnly: true, Select: func(key pso.Key) bool { return fresh[key] }}
		if err = c.stage.WarmUp(ctx, kiln.WarmUpOptions{BuildOptions: build}); err != nil {
			return errors.New(app.Explain(err))
		}
	}
	return err
}

// frontEnd judges shaders with no driver.
type frontEnd struct{}

func (frontEnd) Validate(stage gpu.Stage, source string) error {
	return glslang.Validate(stage, source)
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
	s.Renderer, err = kiln.New(null.Open(null.Options{Validator: frontEnd{}}), options)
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
		errs = append(errs, fmt.Errorf("%s failed the check", app.Count(n, "path")))
	}
	if n := len(c.Missing); n > 0 {
		errs = append(errs, fmt.Errorf("the cache lacks %s; run \"viewer warmup\" with the same paths and flags", app.Count(n, "PSO")))
	}
	return errors.Join(errs...)
}
