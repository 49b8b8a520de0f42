package scene_test

import (
	"errors"
	"fmt"
	"math"
	"testing"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/scene"
)

// slide moves a node from one place to another in a second.
func slide(from, to vec3) scene.Channel {
	return scene.Channel{Times: []float32{0, 1}, Values: append(from[:], to[:]...)}
}

func turn(degrees float32) scene.Channel {
	q := mgl32.QuatRotate(mgl32.DegToRad(degrees), vec3{0, 0, 1})
	return scene.Channel{Path: scene.Rotation, Times: []float32{0}, Values: append(q.V[:], q.W)}
}

func TestPose(t *testing.T) {
	const up, back, grow, quarter, nearlyRound = 0, 1, 2, 3, 4
	s, in := animated(
		slide(vec3{}, vec3{0, 8, 0}), slide(vec3{0, 0, 4}, vec3{0, 0, 4}),
		scene.Channel{Path: scene.Scale, Times: []float32{0}, Values: []float32{3, 3, 3}}, turn(90), turn(330),
	)
	turned := func(degrees float64) vec3 {
		sin, cos := math.Sincos(degrees * math.Pi / 180)
		return vec3{float32(cos), float32(sin), 0}
	}
	layer := func(animation int, time float64, weight float32) scene.Layer {
		return scene.Layer{Animation: animation, Time: time, Weight: weight}
	}
	for name, c := range map[string]struct {
		layers []scene.Layer
		want   vec3
	}{
		"none":                   {nil, vec3{1, 0, 0}},
		"a mean":                 {[]scene.Layer{layer(up, 1, 0.25), layer(back, 0, 0.75)}, vec3{1, 2, 3}},
		"too much weight":        {[]scene.Layer{layer(up, 1, 1), layer(back, 0, 3)}, vec3{1, 2, 3}},
		"too little":             {[]scene.Layer{layer(up, 1, 0.25), layer(grow, 0, 0.5)}, vec3{2, 2, 0}},
		"no weight":              {[]scene.Layer{layer(up, 1, 0), layer(back, 0, 1)}, vec3{1, 0, 4}},
		"different properties":   {[]scene.Layer{layer(up, 1, 1), layer(grow, 0, 1)}, vec3{3, 8, 0}},
		"one animation twice":    {[]scene.Layer{layer(up, 0.5, 1), layer(up, 2.25, 1)}, vec3{1, 3, 0}},
		"a rotation and rest":    {[]scene.Layer{layer(quarter, 0, 0.25)}, turned(22.5)},
		"rotations the near way": {[]scene.Layer{layer(quarter, 0, 0.75), layer(nearlyRound, 0, 0.25)}, turned(60)},
	} {
		t.Run(name, func(t *testing.T) {
			in.PlayAll()
			check(in.Pose(c.layers...))
			s.Animate(0.3)
			wantPoint(t, s, c.want)
			if s.Update(nil); s.Busy() {
				t.Error("a held pose keeps the scene busy")
			}
		})
	}

	check(in.Pose(layer(back, 0, 1)))
	for _, err := range []error{
		in.Pose(layer(up, 1, 1), layer(5, 0, 1)), in.Pose(layer(up, 0, -1)), in.Pose(layer(up, 0, nan)), in.Pose(layer(up, math.Inf(1), 1)),
		in.PlayWith(-1, scene.PlayOptions{}), in.PlayWith(up, scene.PlayOptions{Fade: -1}), in.PlayWith(up, scene.PlayOptions{Speed: math.NaN()}),
	} {
		if !errors.Is(err, scene.ErrInvalid) {
			t.Errorf("got %v", err)
		}
	}
	wantPoint(t, s, vec3{1, 0, 4})
}

func TestPoseLeavesAloneWhatNoLayerMoves(t *testing.T) {
	s, in := animated(slide(vec3{}, vec3{0, 8, 0}), turn(90))
	check(in.Pose(scene.Layer{Animation: 1, Weight: 1}))
	check(in.Pose(scene.Layer{Time: 1, Weight: 1}))
	node, _ := in.Node(0)
	check(s.SetRotation(node, mgl32.QuatRotate(math.Pi, vec3{0, 0, 1})))
	check(in.Pose(scene.Layer{Time: 0.5, Weight: 1}))
	wantPoint(t, s, vec3{-1, 4, 0})
}

func TestMorphWeightsBlend(t *testing.T) {
	mesh := points(vec3{})
	mesh.Targets = []scene.MorphTarget{{Positions: []vec3{{1, 0, 0}}}, {Positions: []vec3{{0, 1, 0}}}}
	m := oneNode(mesh)
	m.Nodes[0].Weights = []float32{1, 1}
	m.Animations = []scene.Animation{
		{Channels: []scene.Channel{{Path: scene.Weights, Times: []float32{0}, Values: []float32{3, 5}}}},
		{Channels: []scene.Channel{
			{Path: scene.Weight, Parameter: 1, Times: []float32{0}, Values: []float32{9}},
			{Path: scene.Weight, Parameter: 2, Times: []float32{0}, Values: []float32{99}},
		}},
	}
	s := scene.New()
	check(must(s.Add(m)).Pose(scene.Layer{Weight: 0.5}, scene.Layer{Animation: 1, Weight: 0.5}))
	wantPoint(t, s, vec3{2, 7, 0})
}

func TestCrossFade(t *testing.T) {
	s, in := animated(slide(vec3{}, vec3{0, 8, 0}), slide(vec3{0, 0, 4}, vec3{0, 0, 4}), slide(vec3{4, 0, 0}, vec3{4, 0, 0}))
	fade := func(animation int, seconds float64, want vec3) {
		t.Helper()
		before := s.Bounds().Min
		check(in.PlayWith(animation, scene.PlayOptions{Fade: 0.5}))
		wantPoint(t, s, before)
		s.Animate(seconds)
		wantPoint(t, s, want)
	}
	fade(1, 0.25, vec3{1, 0, 2}) // from rest
	fade(1, 0.25, vec3{1, 0, 4}) // asking again starts nothing
	fade(0, 0.25, vec3{1, 1, 2})
	fade(2, 0.25, vec3{3, 1, 1})     // both go on as they fade out
	fade(0, 0.25, vec3{2, 3.75, .5}) // it comes back from where it was
	fade(0, 0.5, vec3{1, 2, 0})

	check(in.Pose(scene.Layer{Time: 1, Weight: 1}))
	fade(1, 0.25, vec3{1, 4, 2})

	changeOfMind := 0
	if n := testing.AllocsPerRun(100, func() {
		changeOfMind++
		check(in.PlayWith(changeOfMind%3, scene.PlayOptions{Fade: 9}))
		s.Animate(0.1)
	}); n != 0 {
		t.Errorf("%v allocations a frame", n)
	}
}

func TestPlayOnceAndSpeed(t *testing.T) {
	s, in := animated(slide(vec3{}, vec3{0, 8, 0}))
	after := func(seconds float64, height float32, ended bool) {
		t.Helper()
		s.Animate(seconds)
		wantPoint(t, s, vec3{1, height, 0})
		if s.Update(nil); in.Ended() != ended || in.Playing() == ended || s.Busy() == ended || in.Time() != float64(height/8) {
			t.Errorf("at %v s, ended is %v and playing is %v", in.Time(), in.Ended(), in.Playing())
		}
	}
	check(in.PlayWith(0, scene.PlayOptions{Speed: 2}))
	after(0.625, 2, false)
	check(in.PlayWith(0, scene.PlayOptions{Speed: 0.5, Once: true}))
	after(1, 6, false)
	after(1, 8, true)
	after(1, 8, true)
	check(in.PlayWith(0, scene.PlayOptions{Once: true}))
	after(0.25, 2, false)
	after(0.75, 8, true)
	check(in.PlayWith(0, scene.PlayOptions{Speed: -1, Once: true}))
	after(0.25, 6, false)
	after(5, 0, true)
	check(in.Play(0))
	after(1.5, 4, false)
}

func TestSampledPosesShowOnlyWhenApplied(t *testing.T) {
	s, first := animated(slide(vec3{}, vec3{0, 8, 0}), slide(vec3{}, vec3{0, 0, 8}))
	second, removed := must(s.Add(first.Model())), must(s.Add(first.Model()))
	for _, in := range s.Instances() {
		check(in.Play(0))
	}
	s.SamplePoses(0.5, concurrently(2))
	if wantPoint(t, s, vec3{1, 0, 0}); first.Time() != 0 {
		t.Error("the clock has moved")
	}
	check(second.Play(1))
	check(removed.Remove())
	s.ApplyPoses(nil)
	s.ApplyPoses(nil)
	wantBounds(t, s, vec3{1, 0, 0}, vec3{1, 4, 4})
}

func TestSlerpAtEveryAngle(t *testing.T) {
	for degrees := float32(0); degrees < 180; degrees += 1.79 {
		c := turn(degrees)
		c.Times, c.Values = []float32{0, 1}, append([]float32{0, 0, 0, 1}, c.Values...)
		s, in := animated(c)
		for _, share := range []float64{0.1, 0.5, 0.8} {
			in.Seek(share)
			at := s.Bounds().Min
			if got, want := math.Atan2(float64(at[1]), float64(at[0])), share*float64(mgl32.DegToRad(degrees)); math.Abs(got-want) > 2e-6 {
				t.Fatalf("%v of %v degrees is %v radians, want %v", share, degrees, got, want)
			}
		}
	}
}

// BenchmarkPose blends two layers on 1,000 characters of 30 joints, with keys for so many parts of each joint's transform.
func BenchmarkPose(b *testing.B) {
	for _, paths := range [][]scene.Path{{scene.Rotation}, {scene.Translation, scene.Rotation, scene.Scale}} {
		m := &scene.Model{Nodes: make([]scene.ModelNode, 30), Animations: make([]scene.Animation, 2)}
		for i := range 2 * len(m.Nodes) * len(paths) {
			c := scene.Channel{Node: i / 2 / len(paths), Path: paths[i/2%len(paths)]}
			for key := range 31 {
				value := turn(30 * float32(math.Sin(float64(i)+float64(key)/5))).Values
				if c.Path != scene.Rotation {
					value = value[1:]
				}
				c.Times, c.Values = append(c.Times, float32(key)/30), append(c.Values, value...)
			}
			m.Animations[i%2].Channels = append(m.Animations[i%2].Channels, c)
		}
		b.Run(fmt.Sprintf("parts=%d", len(paths)), func(b *testing.B) {
			s, time := scene.New(), 0.0
			for range 1000 {
				must(s.Add(m))
			}
			for characters := s.Instances(); b.Loop(); {
				for _, in := range characters {
					time += 0.0137
					check(in.Pose(scene.Layer{Time: time, Weight: 0.4}, scene.Layer{Animation: 1, Time: time, Weight: 0.6}))
				}
			}
		})
	}
}
