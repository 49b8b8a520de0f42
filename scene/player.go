package scene

import (
	"cmp"
	"fmt"
	"math"
	"slices"
)

// Layer is an animation's part in a pose.
type Layer struct {
	// Animation is an index in Model.Animations.
	Animation int
	// Time is in seconds, and wraps once it is past the end.
	Time   float64
	Weight float32
}

// PlayOptions steer [Instance.PlayWith].
type PlayOptions struct {
	// Fade is the seconds over which it takes over from the present pose.
	Fade float64
	// Speed of 0 means 1. A negative one plays backwards.
	Speed float64
	// Once holds the last pose, where it would loop. See [Instance.Ended].
	Once bool
}

// player is the animation state of an instance.
type player struct {
	rig    *rig
	voices []voice
	// selected is how many voices, at the end, Play chose. The rest are held or fading out.
	selected int
	// fade is the share of the cross-fade that is done.
	fade, fadeSeconds float64
	blends            []blend // by property of the rig
	// sampled says that blends are ready for ApplyPoses.
	sampled bool
	playing bool
	place   int // in Scene.playing
}

// voice is a layer that has a clock.
type voice struct {
	animation int
	// time does not wrap, so that animations that play together keep in step.
	time, speed float64
	once        bool
	// from and to are its weights at the ends of the fade.
	from, to float32
}

func (v *voice) weight(fade float64) float32 { return v.from*float32(1-fade) + v.to*float32(fade) }

func (v *voice) timeAfter(seconds, duration float64) float64 {
	time := v.time + seconds*v.speed
	switch {
	case v.once:
		return min(max(time, 0), duration)
	case !finite64(time):
		return v.time
	}
	return time
}

func (v *voice) ended(duration float64) bool {
	return v.once && (v.speed > 0 && v.time == duration || v.speed < 0 && v.time == 0)
}

func (p *player) duration(v *voice) float64 { return p.rig.clips[v.animation].duration }

func (p *player) selection() []voice { return p.voices[len(p.voices)-p.selected:] }

func (p *player) fadeAfter(seconds float64) float64 {
	if p.fadeSeconds == 0 {
		return 1
	}
	return min(p.fade+math.Abs(seconds)/p.fadeSeconds, 1)
}

func (p *player) advance(seconds float64) {
	for i := range p.voices {
		v := &p.voices[i]
		v.time = v.timeAfter(seconds, p.duration(v))
	}
	if p.fade = p.fadeAfter(seconds); p.fade == 1 && p.fadeSeconds != 0 {
		p.voices, p.fadeSeconds = append(p.voices[:0], p.selection()...), 0
	}
}

func (p *player) ended() bool {
	return p.selected == 1 && p.fadeSeconds == 0 && p.voices[0].ended(p.duration(&p.voices[0]))
}

func (p *player) clear() { p.voices, p.selected, p.fadeSeconds = p.voices[:0], 0, 0 }

// fadeTo has all that is heard now give way to next. If next's animation is still
// fading out of a loop, it comes back from where it is.
func (p *player) fadeTo(next voice, seconds float64) {
	const faint = 1e-3
	fade, kept := p.fadeAfter(0), p.voices[:0]
	for _, v := range p.voices {
		switch v.from, v.to = v.weight(fade), 0; {
		case v.from < faint:
		case v.animation == next.animation && !v.once && !next.once && next.from == 0:
			next.time, next.from = v.time, v.from
		default:
			kept = append(kept, v)
		}
	}
	p.voices, p.selected, p.fade, p.fadeSeconds = append(kept, next), 1, 0, seconds
}

// Pose holds a blend of animations until the next Pose or Play, with none selected.
// Each property gets the weighted mean of the layers that move it. Where their
// weights sum to less than 1, its rest value makes up the difference.
func (in *Instance) Pose(layers ...Layer) error {
	if in.removed {
		return ErrStaleHandle
	}
	var total float32
	for i, l := range layers {
		if err := in.checkAnimation(l.Animation); err != nil {
			return err
		}
		if total += l.Weight; l.Weight < 0 || !finite(total) || !finite64(l.Time) {
			return fmt.Errorf("%w layer %d: a weight of %v at %v s", ErrInvalid, i, l.Weight, l.Time)
		}
	}
	in.Pause()
	p := &in.player
	p.clear()
	for _, l := range layers {
		p.voices = append(p.voices, voice{animation: l.Animation, time: l.Time, from: l.Weight, to: l.Weight})
	}
	in.pose()
	return nil
}

func (in *Instance) checkAnimation(animation int) error {
	if count := len(in.player.rig.clips); animation < 0 || animation >= count {
		return fmt.Errorf("%w animation %d: model %q has %d", ErrInvalid, animation, in.model.Name, count)
	}
	return nil
}

// pose shows the player's present state.
func (in *Instance) pose() {
	in.player.sample(0)
	in.player.sampled = false
	s := in.scene
	s.poses.changed = in.applyTransforms(s.poses.changed[:0])
	s.touchAll(s.poses.changed)
	in.applyOthers()
}

// Play loops one of Model.Animations. It resumes if that is the one selected,
// and otherwise starts from the beginning.
func (in *Instance) Play(animation int) error { return in.PlayWith(animation, PlayOptions{}) }

// PlayWith is [Instance.Play] with options. An animation that is selected, and has not
// ended, takes the new Speed and Once and goes on, so a game may call it in every frame.
// One that has [Instance.Ended] starts again.
func (in *Instance) PlayWith(animation int, o PlayOptions) error {
	if in.removed {
		return ErrStaleHandle
	}
	if err := in.checkAnimation(animation); err != nil {
		return err
	}
	if o.Fade < 0 || !finite64(o.Fade) || !finite64(o.Speed) {
		return fmt.Errorf("%w options: a fade of %v s at a speed of %v", ErrInvalid, o.Fade, o.Speed)
	}
	p := &in.player
	next := voice{animation: animation, speed: cmp.Or(o.Speed, 1), once: o.Once, to: 1}
	if p.selected == 1 && p.selection()[0].animation == animation && !p.ended() {
		v := &p.selection()[0]
		v.time, v.speed, v.once, p.sampled = wrap(v.time, p.duration(v)), next.speed, next.once, false
	} else {
		if next.speed < 0 {
			next.time = p.duration(&next)
		}
		if o.Fade == 0 {
			p.clear()
		}
		p.fadeTo(next, o.Fade)
		in.pose()
	}
	in.resume()
	return nil
}

// PlayAll is [Instance.Play] for all animations at once, if there are any. Each
// loops in its own time, and where two move the same thing the later wins.
func (in *Instance) PlayAll() {
	p := &in.player
	switch {
	case in.removed || len(p.rig.clips) == 0:
		return
	case len(p.rig.clips) == 1:
		_ = in.Play(0) // it is in range
	case p.selected != len(p.rig.clips):
		in.choose(len(p.rig.clips))
		in.pose()
	}
	in.resume()
}

// choose selects the first so many animations.
func (in *Instance) choose(count int) {
	p := &in.player
	p.clear()
	p.voices, p.selected = slices.Grow(p.voices, count), count
	for i := range count {
		p.voices = append(p.voices, voice{animation: i, speed: 1, to: 1})
	}
}

func (in *Instance) resume() {
	if p := &in.player; !p.playing {
		p.playing, p.sampled, p.place = true, false, len(in.scene.playing)
		in.scene.playing = append(in.scene.playing, in)
	}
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
func (in *Instance) Stop() { _ = in.Pose() } // which fails only once it is removed

// Seek poses the instance at a time, which wraps once it is past the end of a loop.
// With no animation selected it selects the first, paused. It ignores a time that is
// not finite.
func (in *Instance) Seek(seconds float64) {
	p := &in.player
	if in.removed || len(p.rig.clips) == 0 || !finite64(seconds) {
		return
	}
	if p.selected == 0 {
		in.choose(1)
	}
	for i := range p.selection() {
		v := &p.selection()[i]
		v.time = seconds
		v.time = v.timeAfter(0, p.duration(v))
	}
	in.pose()
}

// Time returns the position in seconds, from 0 to [Instance.Duration].
func (in *Instance) Time() float64 {
	if in.player.selected == 0 {
		return 0
	}
	return wrap(in.player.selection()[0].time, in.Duration())
}

// Duration returns the seconds in the longest selected animation, or 0 for none.
func (in *Instance) Duration() float64 {
	longest := 0.0
	for _, v := range in.player.selection() {
		longest = max(longest, in.player.duration(&v))
	}
	return longest
}

// Playing reports whether [Scene.Animate] advances the instance.
func (in *Instance) Playing() bool { return in.player.playing }

// Ended reports that an animation that plays once has reached its end, and has faded in.
func (in *Instance) Ended() bool { return in.player.ended() }

// wrap leaves the end itself alone, so that the last pose can be sought.
func wrap(time, duration float64) float64 {
	switch {
	case duration == 0:
		return 0
	case time >= 0 && time <= duration:
		return time
	}
	return min(max(math.FMA(-math.Floor(time/duration), duration, time), 0), duration) // math.Mod is a loop
}
