// Package warmup has the commands that fill and look after the disk cache.
package warmup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/cmd/viewer/internal/app"
	"github.com/kiln-render/kiln/diskcache"
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/warmup"
)

// NewCommands returns "warmup" and "cache".
func NewCommands() []*cobra.Command {
	return []*cobra.Command{newWarmUpCommand(native), newCacheCommand()}
}

// hazards are the calls into C, which can take a process down.
type hazards struct {
	openDevice func(backend string, log *slog.Logger) (gpu.Device, error)
	readScene  func(ctx context.Context, f *app.Flags, name string, log *slog.Logger) (app.Source, error)
}

var native = hazards{
	openDevice: app.OpenHeadless,
	readScene: func(ctx context.Context, f *app.Flags, name string, log *slog.Logger) (app.Source, error) {
		return f.Read(ctx, name, log, nil)
	},
}

// warmUpFlags are the same in the supervisor and its children.
type warmUpFlags struct {
	*sceneFlags
	minimal bool
	shard   shard
	maxSize app.ByteSize
	timeout time.Duration
	output  *output
}

func newWarmUpCommand(h hazards) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "warmup [PATH...]",
		Short: "Fill the cache for files or folders of scenes, with no display",
		Long: `Warmup builds every PSO that the scenes can need, and saves it in the cache.
A PATH is a .gltf or .glb file, a folder to search, or demo:NAME.
With no PATH, it rebuilds every PSO that the cache and the shipped caches list.`,
		Example: `  viewer warmup assets/ --msaa 1,4 --shadows=both
  viewer warmup assets/ --shard 2/8 --cache shard-2
  viewer warmup --shipped-cache game/shaders`,
	}
	f, set := &warmUpFlags{maxSize: diskcache.DefaultMaxBytes}, cmd.Flags()
	set.Var(&f.shard, "shard", "build only this share of the PSOs; count I from 0 or from 1")
	set.BoolVar(&f.minimal, "minimal", false, "leave out the PSOs for fallbacks, the sky and other picture sizes")
	set.Var(&f.maxSize, "max-size", "cap the cache at this size; the run's own results are never evicted")
	set.DurationVar(&f.timeout, "timeout", 2*time.Minute, "take a PSO, or the loading of a scene, for hung after this long")
	f.output = addOutputFlag(cmd)
	f.sceneFlags = addSceneFlags(cmd, app.DeviceFlags|app.CacheFlags|app.SceneFlags|app.ReportFlags)
	set.Lookup("no-cache").Hidden = true
	set.Lookup("env").Hidden, set.Lookup("env").Usage = false, "also prefilter `FILE.hdr` into the cache"
	set.Lookup("verbose").Usage = "name each PSO as it is done, and show all that a crashing child prints"

	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		switch {
		case f.NoCache:
			return app.Usagef("a warm-up fills the cache, so it cannot go with --no-cache")
		case f.timeout <= 0:
			return app.Usagef("--timeout must be above 0")
		case warmup.IsChild():
			return serve(cmd.Context(), f, h)
		}
		return warmUp(cmd, f, paths)
	}
	return cmd
}

// uncapped is how the cache is opened until the run's end, for a record that looks
// old may yet be the next scene's.
func uncapped(log *slog.Logger) diskcache.Options {
	return diskcache.Options{MaxBytes: math.MaxInt64, Logger: log}
}

// prepareCache fails unless the cache can save, and prefilters the environment.
func (f *warmUpFlags) prepareCache(ctx context.Context, replay bool, log *slog.Logger) error {
	return withCache(f.Flags, uncapped(log), func(cache *diskcache.Cache) (err error) {
		if replay && len(cache.Requests()) == 0 {
			return errors.New("the cache lists no PSO to rebuild: name some scenes, or a --shipped-cache")
		}
		if f.Environment != "" {
			_, err = kiln.LoadEnvironment(ctx, f.Environment, cache)
		}
		return err
	})
}

// evict applies the cap, sparing all that the run has made or used.
func (f *warmUpFlags) evict(began time.Time, log *slog.Logger) error {
	options := diskcache.Options{MaxBytes: int64(f.maxSize), KeepSince: began, Logger: log}
	return withCache(f.Flags, options, func(*diskcache.Cache) error { return nil })
}

func warmUp(cmd *cobra.Command, f *warmUpFlags, paths []string) error {
	ctx, began, screen := cmd.Context(), time.Now(), newScreen(cmd.ErrOrStderr())
	log := f.NewLogger(screen)

	// All that can be refused is, before a driver is started.
	if err := errors.Join(checkFolderOf(f.Stats), checkFolderOf(f.Trace)); err != nil {
		return err
	}
	if _, err := f.configurations(); err != nil {
		return err
	}
	scenes, unreadable := findScenes(ctx, paths, log)
	if len(paths) > 0 && len(scenes) == 0 {
		return errors.Join(append(unreadable, noScenes(ctx, paths))...)
	}
	if err := f.prepareCache(ctx, len(paths) == 0, log); err != nil {
		return err
	}

	report, stopped := warmup.Run(ctx, warmup.Options{
		Args: childArguments(cmd.Flags()), Scenes: scenes, Timeout: f.timeout, Output: screen, Logger: log,
		Progress: func(share float64, done, psos int) {
			label := app.Count(psos, "PSO")
			if len(scenes) > 1 {
				label = fmt.Sprintf("%d/%d scenes, %s", done, len(scenes), label)
			}
			screen.advance(share, label)
		},
	})
	screen.close()
	// A child that died has not said which records it used.
	if stopped == nil && !report.Crashed {
		stopped = f.evict(began, log)
	}
	var info diskcache.Info
	err := withCache(f.Flags, diskcache.Options{ReadOnly: true, Logger: log}, func(cache *diskcache.Cache) error {
		info = cache.Info()
		return nil
	})
	o := outcome{report, f, unreadable, info, time.Since(began), cmp.Or(stopped, err)}
	return errors.Join(append(unreadable, o.publish(log))...)
}

// childArguments repeats the command line, without its paths.
func childArguments(set *pflag.FlagSet) []string {
	args := []string{"warmup"}
	set.Visit(func(flag *pflag.Flag) {
		values := []string{flag.Value.String()}
		if list, ok := flag.Value.(pflag.SliceValue); ok {
			values = list.GetSlice()
		}
		for _, value := range values {
			args = append(args, "--"+flag.Name+"="+value)
		}
	})
	return args
}
