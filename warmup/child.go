package warmup

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/pso"
)

// grace is how long a child that is told to stop may go on with its builds.
const grace = 3 * time.Second

// Child is the program's part in the process that has the driver.
type Child struct {
	// Open returns the device, and a renderer's options with the Cache to fill. Serve
	// closes both. What is written to output, as by a logger, reaches Options.Output at once.
	Open func(output io.Writer) (gpu.Device, kiln.Options, error)
	// Load reads a scene of Options.Scenes, on another goroutine, while the one before
	// builds. Its show then puts the scene on the stage, calls Build for each
	// configuration that it is drawn in, and takes it off again.
	Load func(ctx context.Context, scene string) (show func(*Stage) error, err error)
	// Select, unless nil, says which PSOs to build.
	Select func(pso.Key) bool
	// Minimal leaves out what kiln.WarmUpOptions.Thorough adds.
	Minimal bool
}

// IsChild reports that [Run] has started this process, which should call [Serve].
func IsChild() bool { return os.Getenv(childVariable) != "" }

// child is the process that has the driver.
type child struct {
	Child
	orders
	out  *outbox
	stop context.CancelCauseFunc

	device   gpu.Device
	options  kiln.Options
	renderer *kiln.Renderer
	builds   *builds
	// driverCache is set as the device closes.
	driverCache driverCache
	// rendererMade is the origin of the renderer's trace.
	rendererMade time.Time
	// taken holds the PSOs that need no more looking at.
	taken map[pso.Key]bool
}

// Serve does a child's work, and takes over standard input and output. The program
// should then exit; if it has not soon after its parent has gone, Serve ends it. Call
// it on the main thread where the device needs that. Errors in the work go to [Run].
func Serve(ctx context.Context, program Child) error {
	if !IsChild() || program.Open == nil {
		return errors.New("warmup: Serve needs an Open, and a process that Run has started")
	}
	c := &child{Child: program, out: &outbox{w: os.Stdout}, taken: map[pso.Key]bool{}}
	if err := gob.NewDecoder(os.Stdin).Decode(&c.orders); err != nil {
		return fmt.Errorf("warmup: reading the orders: %w", err)
	}
	for _, key := range c.Settled {
		c.taken[key] = true
	}

	ctx, c.stop = context.WithCancelCause(ctx)
	defer c.stop(nil)
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		c.stop(nil)
		time.Sleep(grace)
		os.Exit(1) // a thread in the driver cannot be stopped any other way
	}()

	err := c.open()
	if err == nil {
		err = c.work(ctx)
	}
	if closing := c.close(); err == nil {
		err = closing
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	c.out.send(message{Kind: stopped, Text: textOf(err), DriverCache: c.driverCache})
	return nil
}

func (c *child) open() error {
	device, options, err := c.Open(c.out)
	if err != nil {
		return err
	}
	if c.device, c.options = device, options; device == nil || options.Cache == nil {
		return errors.New("warmup: Open must return a device and a cache")
	}
	if err := options.Cache.Writable(); err != nil {
		return fmt.Errorf("cannot save: %w", err)
	}
	if c.Load == nil && !c.Tasks[0].Replay {
		return errors.New("warmup: there are scenes, and no Load")
	}
	c.builds = newBuilds(c.out, options.Cache, c.stop)
	return c.openRenderer()
}

func (c *child) close() error {
	err := c.closeRenderer()
	if c.options.Cache != nil {
		err = errors.Join(err, c.options.Cache.Close())
	}
	if profiler, ok := c.device.(gpu.Profiler); ok {
		c.driverCache.Hits, c.driverCache.Misses = profiler.PipelineCacheHits()
	}
	if c.device != nil {
		err = errors.Join(err, c.device.Close())
	}
	return err
}

// work returns only an error that ends the whole warm-up.
func (c *child) work(ctx context.Context) error {
	var next func() (func(*Stage) error, error)
	for i, t := range c.Tasks {
		if t.Replay {
			return c.replay(ctx, t)
		}
		if next == nil {
			next = c.read(ctx, t)
		}
		show, err := next()
		if next = nil; i+1 < len(c.Tasks) && !c.Careful {
			next = c.read(ctx, c.Tasks[i+1])
		}
		stage := &Stage{Renderer: c.renderer, child: c, task: t}
		if err == nil {
			err = c.warm(stage, show)
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		c.out.send(message{Kind: handedOut, Task: t.ID, Text: textOf(err), Warnings: stage.Warnings})
	}
	return nil
}

// read starts to read a scene, and returns a function that waits for it.
func (c *child) read(ctx context.Context, t task) func() (func(*Stage) error, error) {
	var show func(*Stage) error
	done := make(chan error, 1)
	go func() {
		c.out.send(message{Kind: entered, Task: t.ID})
		var err error
		show, err = c.Load(ctx, t.Scene)
		c.out.send(message{Kind: left, Task: t.ID})
		done <- err
	}()
	return func() (func(*Stage) error, error) {
		err := <-done
		return show, err
	}
}

// take reports whether a PSO is this child's to build. It says so only once.
func (c *child) take(key pso.Key) bool {
	if c.taken[key] || c.Select != nil && !c.Select(key) || c.Careful && !slices.Contains(c.Suspects, key) {
		return false
	}
	c.taken[key] = true
	return true
}

func (c *child) warm(stage *Stage, show func(*Stage) error) error {
	t := stage.task
	c.out.send(message{Kind: entered, Task: t.ID})
	defer c.out.send(message{Kind: left, Task: t.ID})
	return show(stage)
}

func (c *child) replay(ctx context.Context, t task) error {
	b := &batch{task: t.ID, steps: 1, names: map[pso.Key]string{}}
	for _, key := range c.options.Cache.Requests() {
		// Reading it is a use, which spares even one that is not built here from eviction.
		if c.options.Cache.Get(pso.RequestLayer, key); c.take(key) {
			b.names[key] = "PSO " + key.String()
		}
	}
	c.builds.begin(b)
	applied, err := c.renderer.ApplyCache(ctx, kiln.ApplyOptions{BuildOptions: b.options()})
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
