package kiln_test

import (
	"log/slog"
	"reflect"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/null"
	"github.com/kiln-render/kiln/internal/demo"
	"github.com/kiln-render/kiln/internal/spy"
	"github.com/kiln-render/kiln/scene"
)

const tick = time.Second / 60

// crowdOn returns a renderer of a thousand animated characters that has drawn a few frames.
func crowdOn(t testing.TB, device gpu.Device, shadows bool) *kiln.Renderer {
	r, err := kiln.New(device, kiln.Options{Settings: kiln.Settings{Width: 64, Height: 48, Shadows: shadows}, Logger: slog.New(slog.DiscardHandler)})
	check(t, err)
	t.Cleanup(func() { check(t, r.Close()) })
	d, err := demo.Crowd(r.Scene(), 1000)
	check(t, err)
	r.Settings.Camera, r.Settings.CameraWorld = d.Lens, d.Camera(0).World()
	for range 3 {
		step(t, r)
	}
	return r
}

func step(t testing.TB, r *kiln.Renderer) {
	if _, err := r.Frame(t.Context(), tick); err != nil {
		t.Fatal(err)
	}
}

func TestACrowdIsTheSameOnAnyNumberOfCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	play := func(cores int) (draws []spy.Draw, joints []gpu.Instance) {
		runtime.GOMAXPROCS(cores)
		device := spy.Wrap(null.Open(null.Options{}))
		r := crowdOn(t, device, true)
		before := slices.Clone(r.Scene().Joints())
		for i, in := range r.Scene().Instances()[:500] {
			check(t, in.PlayWith(demo.Sway, scene.PlayOptions{Fade: float64(i) / 5000, Speed: float64(i), Once: i%2 == 0}))
		}
		device.Take()
		for range 3 {
			step(t, r)
		}
		draws, _ = device.Take()
		if joints = r.Scene().Joints(); joints[0] == before[0] || joints[len(joints)-1] == before[len(joints)-1] {
			t.Error("the characters stand still")
		}
		return draws, joints
	}
	draws, joints := play(1)
	casters := 0
	for _, d := range draws {
		if d.State.Layout&gpu.WithSkin != 0 && d.State.Target.Color == 0 {
			casters++
		}
	}
	if casters != 3*3 {
		t.Errorf("%d draws of characters' shadows in three frames, want three cascades", casters)
	}
	if otherDraws, otherJoints := play(4); !reflect.DeepEqual(draws, otherDraws) || !slices.Equal(joints, otherJoints) {
		t.Error("four cores give other commands or joints than one")
	}
}

func TestACrowdsSteadyFrameAllocatesNothing(t *testing.T) {
	r := crowdOn(t, null.Open(null.Options{}), true)
	if n := testing.AllocsPerRun(10, func() { step(t, r) }); n != 0 {
		t.Errorf("%v allocations a frame", n)
	}
}

// BenchmarkCrowd times whole frames. Compare cores with -cpu 1,2.
func BenchmarkCrowd(b *testing.B) {
	b.Run("playing", func(b *testing.B) {
		r := crowdOn(b, null.Open(null.Options{}), true)
		b.ResetTimer()
		for range b.N {
			step(b, r)
		}
	})
	b.Run("posed", func(b *testing.B) {
		r := crowdOn(b, null.Open(null.Options{}), false)
		characters := r.Scene().Instances()[:1000]
		pose := func(frame int) {
			for i, in := range characters {
				time := float64(frame+i) / 61
				_ = in.Pose(scene.Layer{Animation: demo.Sway, Time: time, Weight: 0.4}, scene.Layer{Animation: demo.Scuttle, Time: time, Weight: 0.6})
			}
			step(b, r)
		}
		pose(0)
		b.ResetTimer()
		for frame := range b.N {
			pose(frame)
		}
	})
}
