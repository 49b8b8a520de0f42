package scene

import (
	"fmt"
	"math"

	"github.com/go-gl/mathgl/mgl32"
)

// player is the animation state of an instance.
type player struct {
	// The selected animations start at first, and there is a duration for each.
	first     int
	durations []float64
	// clock does not wrap, since each animation loops in its own time.
	clock   float64
	playing bool
	place   int       // in Scene.playing
	weights []float32 // scratch
}

// Animate advances the playing instances by so many seconds.
func (s *Scene) Animate(seconds float64) {
	if seconds == 0 {
		return
	}
	for _, in := range s.playing {
		in.Seek(in.player.clock + seconds)
	}
}

// Play loops one of Model.Animations. It resumes if that is the one selected,
// and otherwise starts from the beginning.
func (in *Instance) Play(animation int) error {
	if in.removed {
		return ErrStaleHandle
	}
	if count := len(in.model.Animations); animation < 0 || animation >= count {
		return fmt.Errorf("%w animation %d: model %q has %d", ErrInvalid, animation, in.model.Name, count)
	}
	in.play(animation, 1)
	return nil
}

// PlayAll is [Instance.Play] for all animations at once, if there are any. Each
// loops in its own time, and where two move the same thing the later wins.
func (in *Instance) PlayAll() {
	if count := len(in.model.Animations); count > 0 && !in.removed {
		in.play(0, count)
	}
}

func (in *Instance) play(first, count int) {
	p := &in.player
	if p.first != first || len(p.durations) != count {
		in.choose(first, count)
		in.Seek(0)
	}
	if !p.playing {
		p.playing, p.place = true, len(in.scene.playing)
		in.scene.playing = append(in.scene.playing, in)
	}
}

func (in *Instance) choose(first, count int) {
	in.Stop()
	in.player.first = first
	for _, animation := range in.model.Animations[first:][:count] {
		var duration float32
		for _, c := range animation.Channels {
			duration = max(duration, c.Times[len(c.Times)-1])
		}
		in.player.durations = append(in.player.durations, float64(duration))
	}
}

func (in *Instance) selected() []Animation {
	return in.model.Animations[in.player.first:][:len(in.player.durations)]
}

// Pause holds the present pose.
func (in *Instance) Pause() {
	if !in.player.playing {
		return
	}
	in.player.playing = false
	list := in.scene.playing
	last, place := len(list)-1, in.player.place
	list[place] = list[last]
	list[place].player.place = place
	list[last] = nil
	in.scene.playing = list[:last]
}

// Stop returns to the rest pose, with no animation selected.
func (in *Instance) Stop() {
	in.Pause()
	for _, animation := range in.selected() {
		for i := range animation.Channels {
			in.rest(&animation.Channels[i])
		}
	}
	in.applyControls()
	in.player.clock, in.player.durations = 0, in.player.durations[:0]
}

// Seek poses the instance at a time, which wraps once it is past the end. With
// no animation selected it selects the first, paused. It ignores a time that is
// not finite.
func (in *Instance) Seek(seconds float64) {
	if in.removed || len(in.model.Animations) == 0 || math.IsNaN(seconds) || math.IsInf(seconds, 0) {
		return
	}
	p := &in.player
	if len(p.durations) == 0 {
		in.choose(0, 1)
	}
	p.clock = seconds
	for i, animation := range in.selected() {
		time := float32(wrap(seconds, p.durations[i]))
		for j := range animation.Channels {
			in.pose(&animation.Channels[j], time)
		}
	}
	in.applyControls()
}

// Time returns the position in seconds, from 0 to [Instance.Duration].
func (in *Instance) Time() float64 { return wrap(in.player.clock, in.Duration()) }

// Duration returns the seconds in the longest selected animation, or 0 for none.
func (in *Instance) Duration() float64 {
	longest := 0.0
	for _, duration := range in.player.durations {
		longest = max(longest, duration)
	}
	return longest
}

// Playing reports whether [Scene.Animate] advances the instance.
func (in *Instance) Playing() bool { return in.player.playing }

// wrap leaves the end itself alone, so that the last pose can be sought.
func wrap(time, duration float64) float64 {
	switch {
	case duration == 0:
		return 0
	case time >= 0 && time <= duration:
		return time
	}
	if time = math.Mod(time, duration); time < 0 {
		time += duration
	}
	return time
}

func (in *Instance) pose(c *Channel, time float32) {
	var value []float32
	var vector [4]float32
	if width := c.width(); width <= len(vector) {
		value = vector[:width]
	} else {
		in.player.weights = append(in.player.weights[:0], make([]float32, width)...)
		value = in.player.weights
	}
	c.sample(value, time)
	if allFinite(value...) { // or else the last good value stays
		in.set(c, value)
	}
}

func (in *Instance) rest(c *Channel) {
	if c.Path == Controlled {
		in.set(c, nil)
		return
	}
	node := &in.model.Nodes[c.Node]
	t := node.Transform.withDefaults()
	switch c.Path {
	case Translation:
		in.set(c, t.Translation[:])
	case Rotation:
		in.set(c, []float32{t.Rotation.X(), t.Rotation.Y(), t.Rotation.Z(), t.Rotation.W})
	case Scale:
		in.set(c, t.Scale[:])
	case Weights:
		in.set(c, node.Weights)
	case Weight:
		weight := []float32{0}
		copy(weight, node.Weights[min(c.Parameter, len(node.Weights)):])
		in.set(c, weight)
	case Visibility:
		visible := []float32{1}
		if node.Hidden {
			visible[0] = 0
		}
		in.set(c, visible)
	}
}

// set gives the channel's property a value, and makes work only if it differs.
func (in *Instance) set(c *Channel, value []float32) {
	if c.Path == Controlled {
		in.controls.set(c.Control, c.Parameter, value)
		return
	}
	s, node := in.scene, in.nodes[c.Node]
	p, slot := s.findNode(node)
	if p == nil || node == (Node{}) {
		return
	}
	t := p.local[slot]
	switch c.Path {
	case Translation:
		t.Translation = mgl32.Vec3(value)
	case Rotation:
		t.Rotation = mgl32.Quat{W: value[3], V: mgl32.Vec3(value)}
	case Scale:
		t.Scale = mgl32.Vec3(value)
	case Visibility:
		s.setNodeHidden(node, value[0] == 0)
	case Weights, Weight:
		if a := p.attachmentAt(slot); a != nil && a.morphed != nil {
			s.setWeights(a.morphed, a.morphed.movedBy(c), value)
		}
	}
	if t != p.local[slot] {
		p.local[slot] = t
		s.touch(p, slot)
	}
}

// movedBy returns the weights that a channel moves.
func (n *morphedNode) movedBy(c *Channel) []float32 {
	if c.Path == Weight {
		return n.weights[min(c.Parameter, len(n.weights)):min(c.Parameter+1, len(n.weights))]
	}
	return n.weights
}
