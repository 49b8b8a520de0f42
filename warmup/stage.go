package warmup

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/pso"
	"github.com/kiln-render/kiln/renderqueue"
)

// Stage is a child's renderer, lent to one scene. The next scene gets it as it is left.
type Stage struct {
	Renderer *kiln.Renderer
	// Builds is how many calls of Build the scene will make, if more than one. It
	// serves only to report progress.
	Builds int
	// Warnings is the program's own count for the scene, and goes into the report.
	Warnings int

	child *child
	task  task
	built int
}

// Renew replaces the renderer with a new one, for a scene that cannot be taken out
// again. An error ends the warm-up.
func (s *Stage) Renew() error {
	c := s.child
	err := c.closeRenderer()
	if err == nil {
		err = c.openRenderer()
	}
	if s.Renderer = c.renderer; err != nil {
		c.stop(err)
	}
	return err
}

// Build has the PSOs built that the renderer needs as it stands, with its scenes,
// settings and workspace. Those that fail go into the report, which names them by the
// scene and the configuration; that may be empty.
func (s *Stage) Build(ctx context.Context, configuration string) error {
	c := s.child
	list, err := s.Renderer.PSOs(!c.Minimal)
	if err != nil {
		return err
	}
	if s.built++; configuration != "" {
		configuration = " " + configuration
	}
	b := &batch{task: s.task.ID, step: s.built - 1, steps: max(s.Builds, s.built), names: map[pso.Key]string{}}
	all := message{Kind: listed, Task: s.task.ID}
	for _, p := range list {
		if p.Spare {
			all.Spares = append(all.Spares, p.Key)
		} else {
			all.Needed = append(all.Needed, p.Key)
		}
		if c.take(p.Key) {
			use := renderqueue.Use{Material: p.Material, Mesh: p.Mesh, Pass: p.Pass}
			b.names[p.Key] = fmt.Sprintf("PSO %s of %q%s (%s)", p.Key, s.task.Scene, configuration, use)
		}
	}
	if c.out.send(all); len(b.names) == 0 || ctx.Err() != nil {
		return ctx.Err()
	}
	c.out.send(message{Kind: left, Task: s.task.ID})
	defer c.out.send(message{Kind: entered, Task: s.task.ID})

	// It returns once the last PSO has started, so that the next scene's are queued before
	// the workers run out. But only a wait frees PSOs, and traces the errors of the
	// workspace's own, which come with the first scene, to the script.
	ctx, moveOn := context.WithCancel(ctx)
	defer moveOn()
	if s.task != c.Tasks[0] && !c.Careful && s.Renderer.PSOStats().Resident < 2*residentPSOs {
		b.allStarted = moveOn
	}
	c.builds.begin(b)
	return c.sift(s.Renderer.WarmUp(ctx, kiln.WarmUpOptions{Thorough: !c.Minimal, BuildOptions: b.options()}))
}

// residentPSOs is how many stay in the driver, for later ones to share stages with.
const residentPSOs = 32

func (c *child) openRenderer() (err error) {
	options := c.options
	// It is the supervisor that keeps the time, since it can also end the thread.
	options.BuildTimeout, options.MaxResidentPSOs = math.MaxInt64, residentPSOs
	options.OnBuild = func(e pso.Event) {
		if c.builds.observe(e); c.options.OnBuild != nil {
			c.options.OnBuild(e)
		}
	}
	if c.Careful {
		options.Threads = 1
	}
	c.rendererMade = time.Now()
	if c.renderer, err = kiln.New(c.device, options); err != nil {
		return err
	}
	threads, _ := c.renderer.Threads()
	c.out.send(message{Kind: opened, Device: device{c.device.Caps().Backend, c.device.Caps().Device, threads}})
	return nil
}

// closeRenderer waits for the builds that have started.
func (c *child) closeRenderer() error {
	r := c.renderer
	if c.renderer = nil; r == nil {
		return nil
	}
	if err := r.Close(); err != nil || !c.options.Trace {
		return err
	}
	t, err := traceOf(r, c.rendererMade.Sub(c.Began))
	if err == nil {
		c.out.send(message{Kind: traced, Trace: t})
	}
	return err
}
