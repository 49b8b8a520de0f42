package scene_test

import (
	"errors"
	"math"
	"testing"

	"github.com/kiln-render/kiln/scene"
)

// animated returns a scene of one point at (1, 0, 0), with an animation for each channel.
func animated(channels ...scene.Channel) (*scene.Scene, *scene.Instance) {
	s, m := scene.New(), oneNode(points(vec3{1, 0, 0}))
	for _, c := range channels {
		m.Animations = append(m.Animations, scene.Animation{Channels: []scene.Channel{c}})
	}
	return s, must(s.Add(m))
}

func wantPoint(t *testing.T, s *scene.Scene, want vec3) {
	t.Helper()
	wantBounds(t, s, want, want)
}

// The expected values are worked by hand from appendix C of the glTF 2.0 specification.
func TestInterpolation(t *testing.T) {
	const h = math.Sqrt2 / 2
	type floats = []float32
	type samples = map[float64]vec3
	turned := func(degrees float64) vec3 {
		sin, cos := math.Sincos(degrees * math.Pi / 180)
		return vec3{float32(cos), float32(sin), 0}
	}
	for name, c := range map[string]struct {
		channel scene.Channel
		want    samples
	}{
		"linear": {
			scene.Channel{Times: floats{1, 3}, Values: floats{0, 2, 0, 4, 6, 0}},
			samples{0: {1, 2, 0}, 1.5: {2, 3, 0}, 3: {5, 6, 0}, 4.5: {2, 3, 0}, -1.5: {2, 3, 0}},
		},
		"step": {
			scene.Channel{Path: scene.Scale, Interpolation: scene.Step, Times: floats{0, 1, 2}, Values: floats{2, 1, 1, 3, 1, 1, 4, 1, 1}},
			samples{0.99: {2, 0, 0}, 1: {3, 0, 0}, 2: {4, 0, 0}},
		},
		"repeated time": {
			scene.Channel{Times: floats{0, 1, 1, 2}, Values: floats{0, 0, 0, 0, 2, 0, 0, 8, 0, 0, 10, 0}},
			samples{0.5: {1, 1, 0}, 1: {1, 8, 0}, 1.5: {1, 9, 0}},
		},
		// At t = 1/4 the weights are 27/32, 9/64, 5/32 and -3/64; tangents are scaled by the 2 s span.
		"cubic": {
			scene.Channel{Interpolation: scene.CubicSpline, Times: floats{0, 2}, Values: floats{
				99, 99, 99, 0, 1, 0, 0, 2, 32,
				32, 3, 0, 0, 5, 0, 99, 99, 99,
			}},
			samples{0: {1, 1, 0}, 0.5: {1 - 3, 1.90625, 9}, 2: {1, 5, 0}},
		},
		"slerp": {
			scene.Channel{Path: scene.Rotation, Times: floats{0, 1}, Values: floats{0, 0, 0, 1, 0, 0, h, h}},
			samples{0.25: turned(22.5), 1: turned(90)},
		},
		"slerp the short way": {
			scene.Channel{Path: scene.Rotation, Times: floats{0, 1}, Values: floats{0, 0, 0, 1, 0, 0, -h, -h}},
			samples{0.25: turned(22.5)},
		},
		"slerp between equals": {
			scene.Channel{Path: scene.Rotation, Times: floats{0, 1}, Values: floats{0, 0, h, h, 0, 0, h, h}},
			samples{0.5: turned(90)},
		},
		"cubic rotation": {
			scene.Channel{Path: scene.Rotation, Interpolation: scene.CubicSpline, Times: floats{0, 1}, Values: floats{7: 1, 18: 1, 23: 0}},
			samples{0.5: turned(90)},
		},
	} {
		t.Run(name, func(t *testing.T) {
			s, instance := animated(c.channel)
			for time, want := range c.want {
				instance.Seek(time)
				wantPoint(t, s, want)
			}
		})
	}
}

func TestPlayback(t *testing.T) {
	s, instance := animated(
		scene.Channel{Times: []float32{0, 4}, Values: []float32{0, 1, 0, 0, 5, 0}},
		scene.Channel{Path: scene.Scale, Times: []float32{0, 1}, Values: []float32{2, 2, 2, 4, 4, 4}},
	)
	expect := func(playing bool, time, duration float64, point vec3) {
		t.Helper()
		wantPoint(t, s, point)
		if s.Update(nil); instance.Playing() != playing || s.Busy() != playing || instance.Time() != time || instance.Duration() != duration {
			t.Errorf("playing is %v, at %v of %v", instance.Playing(), instance.Time(), instance.Duration())
		}
	}
	s.Animate(1)
	expect(false, 0, 0, vec3{1, 0, 0})
	check(instance.Play(0))
	s.Animate(5)
	expect(true, 1, 4, vec3{1, 2, 0})
	instance.Pause()
	s.Animate(1)
	expect(false, 1, 4, vec3{1, 2, 0})
	check(instance.Play(0))
	s.Animate(1)
	s.Animate(math.NaN())
	instance.Seek(math.Inf(1))
	expect(true, 2, 4, vec3{1, 3, 0})
	check(instance.Play(1))
	expect(true, 0, 1, vec3{2, 0, 0})
	instance.PlayAll()
	s.Animate(2.5)
	expect(true, 2.5, 4, vec3{3, 3.5, 0})
	instance.Stop()
	expect(false, 0, 0, vec3{1, 0, 0})

	if err := instance.Play(2); !errors.Is(err, scene.ErrInvalid) {
		t.Errorf("got %v", err)
	}
	instance.PlayAll()
	check(s.RemoveNode(instance.Root()))
	instance.PlayAll()
	instance.Seek(1)
	instance.SetVisible(true)
	for _, err := range []error{instance.Play(0), instance.SetVariant(-1), instance.Remove()} {
		if !errors.Is(err, scene.ErrStaleHandle) {
			t.Errorf("got %v", err)
		}
	}
	if s.Update(nil); s.Busy() {
		t.Error("a removed instance still plays")
	}
}

func TestBadValuesLeaveTheLastGoodPose(t *testing.T) {
	s, instance := animated(
		scene.Channel{Times: []float32{0, 1}, Values: []float32{0, 1, 0, nan, 0, infinity}},
		scene.Channel{Path: scene.Rotation, Times: []float32{0}, Values: []float32{0, 0, 0, 0}},
	)
	instance.PlayAll()
	s.Animate(0.5)
	wantPoint(t, s, vec3{1, 1, 0})
}

func TestAnimatedZeroScaleHides(t *testing.T) {
	s, instance := animated(scene.Channel{Path: scene.Scale, Times: []float32{0, 1}, Values: []float32{0, 0, 0, 2, 2, 2}})
	if instance.Seek(0); len(everything(s, scene.Filter{})) != 0 {
		t.Error("it is drawn")
	}
	instance.Seek(1)
	wantPoint(t, s, vec3{2, 0, 0})
}

func TestMorph(t *testing.T) {
	mesh := points(vec3{1, 0, 0})
	mesh.Targets = []scene.MorphTarget{
		{Positions: []vec3{{0, 2, 0}}},
		{Positions: []vec3{{0, 0, 4}}, Normals: []vec3{{2, 0, 0}}, Tangents: []vec3{{0, 2, 0}}},
	}
	m := oneNode(mesh)
	m.Nodes[0].Weights = []float32{0.5}
	m.Animations = []scene.Animation{{Channels: []scene.Channel{
		{Path: scene.Weights, Times: []float32{0, 1, 2}, Values: []float32{0, 0, 2, 1, 2, 1}},
	}}}
	s := scene.New()
	instance := must(s.Add(m))
	wantPoint(t, s, vec3{1, 1, 0})

	surface := must(s.SurfaceOf(instance.Items()[0]))
	instance.Seek(0.5)
	wantPoint(t, s, vec3{1, 2, 2})
	if v := surface.Morphed[0]; v.Position != (vec3{1, 2, 2}) || v.Normal != (vec3{1, 0, 0}) || v.Tangent.Vec3() != (vec3{0, 1, 0}) {
		t.Errorf("got %+v", v)
	}

	instance.Seek(1.25)
	s.Update(nil)
	morphVersion, version := surface.MorphVersion, s.Version()
	instance.Seek(1.75)
	if s.Update(nil); surface.MorphVersion != morphVersion || s.Version() != version {
		t.Error("equal weights were blended again")
	}
	instance.Stop()
	wantPoint(t, s, vec3{1, 1, 0})
	if surface.MorphVersion == morphVersion || surface == must(s.SurfaceOf(must(s.Add(m)).Items()[0])) {
		t.Error("want a new version, and a surface for each instance")
	}
}
