package kiln_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/execgraph"
	"github.com/kiln-render/kiln/scene"
)

func TestStagesRunInOrderAndTheFrameShowsTheirWrites(t *testing.T) {
	r := newRig(t, kiln.Options{})
	body, _ := r.add(marked("body"), 0, 0, 0)
	follower, _ := r.add(marked("follower"), 0, 0, 0)
	var target float32
	var order []string
	add := func(stage *execgraph.Def, name string, hints execgraph.Hint, run func(*execgraph.Context) error) {
		check(t, stage.Edit(func(b *execgraph.Builder) {
			b.Add(execgraph.Spec{Name: name, Hints: hints, Run: func(c *execgraph.Context) error {
				order = append(order, name)
				return run(c)
			}})
		}))
	}
	stages := r.Stages()
	add(stages.AfterSimulation, "follow", execgraph.SceneWrite, func(*execgraph.Context) error {
		world, err := r.Scene().WorldMatrix(body)
		check(t, err)
		return r.Scene().SetTransform(follower, scene.At(world[12], 1, 0))
	})
	add(stages.Simulation, "physics", execgraph.Threadsafe|execgraph.SceneWrite, func(c *execgraph.Context) error {
		c.Defer(func() error { return r.Scene().SetTransform(body, scene.At(target, 0, 0)) })
		return nil
	})
	add(stages.BeforeSimulation, "input", 0, func(*execgraph.Context) error {
		target = 1000 - target
		return nil
	})

	var drawn []int
	for range 3 {
		order = nil
		stats, err := r.Frame(t.Context(), time.Millisecond)
		check(t, err)
		if want := []string{"input", "physics", "follow"}; !slices.Equal(order, want) {
			t.Errorf("ran %q, want %q", order, want)
		}
		drawn, r.Settings.Samples = append(drawn, stats.Instances), 1 // which makes a new workspace
	}
	if drawn[1] != drawn[0]+2 || drawn[2] != drawn[0] {
		t.Errorf("frames drew %v instances, as both items left the view, came back and left", drawn)
	}
}

// The reads have to catch up with the move, which the race detector sees if they do so at once.
func TestASimulationReadsWhatHasJustMovedOnAnyWorker(t *testing.T) {
	r := newRig(t, kiln.Options{})
	body, item := r.add(marked("body"), 0, 0, 0)
	s := r.Scene()
	var x float32
	read := func(c *execgraph.Context) error {
		time.Sleep(time.Millisecond) // for the other workers to wake
		var got float32
		switch c.Task() % 3 {
		case 0:
			world, _ := s.WorldMatrix(body)
			got = world[12]
		case 1:
			hit, _ := s.Raycast(scene.Ray{Origin: [3]float32{x, 0, 1}, Direction: [3]float32{0, 0, -1}}, scene.RayOptions{})
			got = hit.Point[0]
		default:
			_, options := s.ItemOptions(item)
			_, surface := s.SurfaceOf(item)
			if err := errors.Join(options, surface); err != nil {
				return err
			}
			got = s.Bounds().Center()[0]
		}
		if got < x-0.01 || got > x+0.01 {
			return fmt.Errorf("the body is at %v, want %v", got, x)
		}
		return nil
	}
	check(t, r.Stages().Simulation.Edit(func(b *execgraph.Builder) {
		b.Add(execgraph.Spec{Name: "physics", Hints: execgraph.Threadsafe, Run: func(c *execgraph.Context) error { return c.Spawn(6, read) }})
	}))
	for range 10 {
		x += 3
		check(t, s.SetTransform(body, scene.At(x, 0, 0)))
		r.frame()
	}
}
