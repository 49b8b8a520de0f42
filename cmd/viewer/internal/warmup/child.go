package warmup

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math"
	"os"
	"slices"
	"time"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/cmd/viewer/internal/app"
	"github.com/kiln-render/kiln/diskcache"
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/overlay"
	"github.com/kiln-render/kiln/pso"
)

const (
	// grace is how long a child that is told to stop may go on with its builds.
	grace = 3 * time.Second
	// residentPSOs is how many stay in the driver, for later ones to share stages with.
	residentPSOs = 32
)

// child is the process that has the driver.
type child struct {
	orders
	flags   *warmUpFlags
	hazards hazards
	out     *outbox
	log     *slog.Logger
	cache   *diskcache.Cache
	device  gpu.Device
	stage   stage
	builds  *builds
	// rendererMade is the origin of the renderer's trace.
	rendererMade time.Time
	// taken holds the PSOs that need no more looking at.
	taken map[pso.Key]bool
}

func runChild(ctx context.Context, f *warmUpFlags, h hazards, in io.Reader, out io.Writer) error {
	c := &child{flags: f, hazards: h, out: &outbox{w: out}, taken: map[pso.Key]bool{}}
	if err := gob.NewDecoder(in).Decode(&c.orders); err != nil {
		return fmt.Errorf("--%s is for the warm-up's own use: %w", childFlag, err)
	}
	for _, key := range c.Settled {
		c.taken[key] = true
	}
	c.log = f.NewLogger(c.out)

	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go func() {
		_, _ = io.Copy(io.Discard, in)
		stop(nil)
		time.Sleep(grace)
		os.Exit(1) // a thread in the driver cannot be stopped any other way
	}()

	err := c.open(stop)
	if err == nil {
		err = c.work(ctx)
	}
	if closing := c.close(); err == nil {
		err = closing
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	c.out.send(message{Kind: stopped, Text: textOf(err)})
	return nil
}

func (c *child) open(stop context.CancelCauseFunc) (err error) {
	c.stage = stage{replace: c.replaceRenderer, flags: c.flags.Flags, thorough: !c.flags.minimal}
	if c.stage.configurations, err = c.flags.configurations(); err != nil {
		return err
	}
	if c.cache, err = openWritable(c.flags.Flags, uncapped(c.log)); err != nil {
		return err
	}
	c.builds = newBuilds(c.out, c.cache, stop)
	device, err := c.hazards.openDevice(c.flags.Backend.Word, c.log)
	if err != nil {
		return err
	}
	c.device = device
	c.stage.Renderer, err = c.replaceRenderer(nil)
	return err
}

func (c *child) replaceRenderer(old *kiln.Renderer) (*kiln.Renderer, error) {
	if err := c.closeRenderer(old); err != nil {
		return nil, err
	}
	options, err := c.flags.options(c.cache, c.log)
	if err != nil {
		return nil, err
	}
	// It is the supervisor that keeps the time, since it can also end the thread.
	options.BuildTimeout = math.MaxInt64
	options.OnBuild, options.MaxResidentPSOs = c.builds.observe, residentPSOs
	if c.Careful {
		options.Threads = 1
	}
	c.rendererMade = time.Now()
	r, err := kiln.New(c.device, options)
	if err != nil {
		return nil, err
	}
	threads, _ := r.Threads()
	c.out.send(message{Kind: opened, Device: device{c.device.Caps().Backend, c.device.Caps().Device, threads}})
	if c.stage.thorough {
		err = new(overlay.Canvas).Show(r) // a window's panels have a PSO too
	}
	return r, err
}

// closeRenderer waits for the builds that have started. It accepts nil.
func (c *child) closeRenderer(r *kiln.Renderer) error {
	if r == nil {
		return nil
	}
	if err := r.Close(); err != nil || c.flags.Trace == "" {
		return err
	}
	t, err := traceOf(r, c.rendererMade.Sub(c.Began))
	if err == nil {
		c.out.send(message{Kind: traced, Trace: t})
	}
	return err
}

func (c *child) close() error {
	err := c.closeRenderer(c.stage.Renderer)
	if c.cache != nil {
		err = errors.Join(err, c.cache.Close())
	}
	if c.device != nil {
		err = errors.Join(err, c.device.Close())
	}
	return err
}

// work returns only an error that ends the whole warm-up.
func (c *child) work(ctx context.Context) error {
	var next func() (app.Source, error)
	for i, t := range c.Tasks {
		if t.Replay {
			return c.replay(ctx, t)
		}
		if next == nil {
			next = c.read(ctx, t)
		}
		source, err := next()
		if next = nil; i+1 < len(c.Tasks) && !c.Careful {
			next = c.read(ctx, c.Tasks[i+1])
		}
		if err == nil {
			if err := c.stage.clear(); err != nil {
				return err
			}
			err = c.warm(ctx, t, source)
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		c.out.send(message{Kind: handedOut, Task: t.ID, Text: textOf(err)})
	}
	return nil
}

// read starts to read a scene, and returns a function that waits for it.
func (c *child) read(ctx context.Context, t task) func() (app.Source, error) {
	var source app.Source
	done := make(chan error, 1)
	go func() {
		c.out.send(message{Kind: entered, Task: t.ID})
		var err error
		source, err = c.hazards.readScene(ctx, c.flags.Flags, t.Scene, c.log)
		c.out.send(message{Kind: left, Task: t.ID})
		done <- err
	}()
	return func() (app.Source, error) {
		err := <-done
		return source, err
	}
}

// take reports whether a PSO is this child's to build. It says so only once.
func (c *child) take(key pso.Key) bool {
	if c.taken[key] || !c.flags.shard.owns(key) || c.Careful && !slices.Contains(c.Suspects, key) {
		return false
	}
	c.taken[key] = true
	return true
}

func (c *child) warm(ctx context.Context, t task, source app.Source) error {
	c.out.send(message{Kind: entered, Task: t.ID})
	defer c.out.send(message{Kind: left, Task: t.ID})
	return c.stage.show(source, func(needs []need, step, steps int) error {
		b := &batch{task: t.ID, step: step, steps: steps, names: map[pso.Key]string{}}
		for _, n := range needs {
			if c.take(n.Key) {
				b.names[n.Key] = n.String()
			}
		}
		if len(b.names) == 0 || ctx.Err() != nil {
			return ctx.Err()
		}
		c.out.send(message{Kind: left, Task: t.ID})
		defer c.out.send(message{Kind: entered, Task: t.ID})
		// The first scene brings the workspace's own PSOs, and only a wait traces
		// their errors to the script.
		return c.build(ctx, b, t != c.Tasks[0])
	})
}

// build has the PSOs of a batch built. With overlap, it returns as soon as the last
// one has started, so that the next scene's are queued before the workers run out.
func (c *child) build(ctx context.Context, b *batch, overlap bool) error {
	ctx, moveOn := context.WithCancel(ctx)
	defer moveOn()
	// Only a wait frees PSOs, so there must be one now and then.
	if overlap && !c.Careful && c.stage.PSOStats().Resident < 2*residentPSOs {
		b.allStarted = moveOn
	}
	c.builds.begin(b)
	return c.sift(c.stage.WarmUp(ctx, kiln.WarmUpOptions{Thorough: c.stage.thorough, BuildOptions: b.options()}))
}

func (c *child) replay(ctx context.Context, t task) error {
	b := &batch{task: t.ID, steps: 1, names: map[pso.Key]string{}}
	for _, key := range c.cache.Requests() {
		// Reading it is a use, which spares even one that is not built here from eviction.
		if c.cache.Get(pso.RequestLayer, key); c.take(key) {
			b.names[key] = "PSO " + key.String()
		}
	}
	c.builds.begin(b)
	applied, err := c.stage.ApplyCache(ctx, kiln.ApplyOptions{BuildOptions: b.options()})
	for _, reason := range applied.Kept {
		c.out.send(message{Kind: kept, Text: reason.Error()})
	}
	if err = c.sift(err); ctx.Err() == nil {
		c.out.send(message{Kind: handedOut, Task: t.ID, Text: textOf(err)})
	}
	return ctx.Err()
}

// sift returns the part of a batch's error that is not reported in some other way.
func (c *child) sift(err error) error {
	errs := []error{err}
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		errs = nil
		for _, part := range joined.Unwrap() {
			errs = append(errs, c.sift(part))
		}
	} else if failure, ok := errors.AsType[*kiln.Failure](err); ok {
		if failure.Handle != nil {
			c.out.send(message{Kind: explained, Key: failure.Handle.Key(), Text: failure.Err.Error()})
		}
		return nil
	} else if errors.Is(err, context.Canceled) {
		return nil
	}
	return errors.Join(errs...)
}
