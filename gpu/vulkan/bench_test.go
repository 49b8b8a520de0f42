package vulkan

import (
	"slices"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/kiln-render/kiln/gpu"
)

// times are reported as a median and a maximum.
type times []time.Duration

func (t *times) measure(f func()) {
	start := time.Now()
	f()
	*t = append(*t, time.Since(start))
}

func (t times) report(b *testing.B, name string) {
	slices.Sort(t)
	b.ReportMetric(t[len(t)/2].Seconds()*1000, name+"-median-ms")
	b.ReportMetric(t[len(t)-1].Seconds()*1000, name+"-worst-ms")
}

// onWorkers shares count jobs among two compilers.
func onWorkers(d gpu.Device, count int, job func(c gpu.Compiler, n int) error) *errgroup.Group {
	const workers = 2
	var group errgroup.Group
	for first := range workers {
		group.Go(func() error {
			c, err := d.NewCompiler()
			if err != nil {
				return err
			}
			defer c.Detach()
			for n := first; n < count && err == nil; n += workers {
				err = job(c, n)
			}
			return err
		})
	}
	return &group
}

// BenchmarkFirstDraw draws each of 64 PSOs the moment it is ready.
func BenchmarkFirstDraw(b *testing.B) {
	s := newStage(b, openDevice(b, setup{}), 64)
	var first, second times
	for b.Loop() {
		ready := make(chan pso, 64)
		group := onWorkers(s.Device, cap(ready), func(c gpu.Compiler, n int) error {
			p, err := s.build(c, n)
			if err == nil {
				ready <- p
			}
			return err
		})
		go func() { _ = group.Wait(); close(ready) }()
		for p := range ready {
			first.measure(func() { s.frame(b, p) })
			second.measure(func() { s.frame(b, p) })
		}
		must(b, group.Wait())
	}
	first.report(b, "first")
	second.report(b, "second")
}

// BenchmarkStart builds and draws 24 PSOs from source, then from their binaries
// on a new device, with the driver's cache kept.
func BenchmarkStart(b *testing.B) {
	var cold, warm, warmFrame times
	for b.Loop() {
		psos := make([]pso, 24)
		s := newStage(b, openDevice(b, setup{}), 64)
		cold.measure(func() {
			must(b, onWorkers(s.Device, len(psos), func(c gpu.Compiler, n int) (err error) {
				psos[n], err = s.build(c, n)
				return err
			}).Wait())
			s.frame(b, psos...)
		})
		s = newStage(b, openDevice(b, setup{}), 64)
		warm.measure(func() {
			must(b, onWorkers(s.Device, len(psos), func(c gpu.Compiler, n int) error {
				program, err := c.Restore(psos[n].binary, litSamplers)
				if err != nil {
					return err
				}
				if psos[n].Pipeline, err = c.NewPipeline(program, psos[n].state); err != nil {
					return err
				}
				return c.Prime(psos[n].Pipeline)
			}).Wait())
			warmFrame.measure(func() { s.frame(b, psos...) })
		})
	}
	cold.report(b, "cold")
	warm.report(b, "warm")
	warmFrame.report(b, "warm-frame")
}

// BenchmarkFrameBesideWorker times frames while a worker makes and releases pipelines.
func BenchmarkFrameBesideWorker(b *testing.B) {
	s := newStage(b, openDevice(b, setup{}), 64)
	c := s.worker(b)
	p, err := s.build(c, 0)
	must(b, err)
	s.frame(b, p)
	program, err := c.Restore(p.binary, litSamplers)
	must(b, err)

	stop := make(chan struct{})
	var worker errgroup.Group
	worker.Go(func() error {
		for {
			made, err := c.NewPipeline(program, p.state)
			if err != nil {
				return err
			}
			made.Release()
			select {
			case <-stop:
				return nil
			default:
			}
		}
	})
	var frames times
	for b.Loop() {
		frames.measure(func() { s.frame(b, p) })
	}
	close(stop)
	must(b, worker.Wait())
	frames.report(b, "frame")
}

func BenchmarkOpen(b *testing.B) {
	for b.Loop() {
		d, err := OpenHeadless(Options{})
		must(b, err)
		must(b, d.Close())
	}
}
