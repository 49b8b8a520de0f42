package window

import (
	"fmt"
	"math"
	"slices"

	"github.com/kiln-render/kiln/cmd/viewer/internal/app"
	"github.com/kiln-render/kiln/cmd/viewer/internal/window/panels"
	"github.com/kiln-render/kiln/scene"
)

// playback is the clock of a model's animations, or of a demo.
type playback struct {
	*app.Content
	paused bool
	// pace is how often the speed has been doubled.
	pace int
	// clock is a demo's time in seconds.
	clock float64
	// actors are the instances that a demo set playing.
	actors []*scene.Instance
}

const slowest, fastest = -3, 2

func (p *playback) speed() float64 { return math.Ldexp(1, p.pace) }

// start plays what the flags ask for.
func (p *playback) start(flags *app.Flags, s *scene.Scene) error {
	if p.Demo != nil {
		p.actors = slices.DeleteFunc(s.Instances(), func(in *scene.Instance) bool { return !in.Playing() })
		p.scrub(flags.Time)
	}
	err := flags.Play(p.Content)
	p.setPaused(false)
	return err
}

func (p *playback) animations() []scene.Animation {
	if p.Instance == nil {
		return nil
	}
	return p.Instance.Model().Animations
}

// animated reports that there is something to play.
func (p *playback) animated() bool {
	if p.Demo != nil {
		return p.Demo.Settled > 0
	}
	return p.Instance.Duration() > 0
}

func (p *playback) playing() bool {
	return p.animated() && !p.paused && (p.Demo == nil || p.clock < p.Demo.Settled)
}

func (p *playback) setPaused(paused bool) {
	p.paused = paused
	for _, actor := range p.actors {
		if paused {
			actor.Pause()
		} else {
			actor.PlayAll()
		}
	}
	switch {
	case p.Demo != nil:
	case paused || !p.animated():
		p.Instance.Pause()
	default:
		p.play()
	}
}

func (p *playback) play() {
	if p.Animation < 0 {
		p.Instance.PlayAll()
	} else {
		_ = p.Instance.Play(p.Animation) // it is in range
	}
}

// choose plays an animation, or with -1 all at once.
func (p *playback) choose(index int) {
	if count := len(p.animations()); count > 0 && index < count {
		p.Animation = index
		p.play()
		p.setPaused(false)
	}
}

// scrub pauses, and moves by some seconds.
func (p *playback) scrub(seconds float64) {
	p.setPaused(true)
	if p.Demo != nil {
		p.clock = max(p.clock+seconds, 0)
		for _, actor := range p.actors {
			actor.Seek(p.clock)
		}
	} else if p.animated() {
		p.Instance.Seek(p.Instance.Time() + seconds)
	}
}

// seekFraction pauses at a share of a model's animation.
func (p *playback) seekFraction(fraction float64) {
	if p.Instance != nil && p.animated() {
		p.setPaused(true)
		p.Instance.Seek(fraction * p.Instance.Duration())
	}
}

func (p *playback) name() string {
	switch animations := p.animations(); {
	case len(animations) == 0:
		return ""
	case p.Animation < 0 && len(animations) > 1:
		return fmt.Sprintf("all %d animations", len(animations))
	default:
		index := max(p.Animation, 0)
		return nameOr(animations[index].Name, "animation", index)
	}
}

func (p *playback) timeline() *panels.Timeline {
	if p.Instance == nil || !p.animated() {
		return nil
	}
	name := p.name()
	if p.pace != 0 {
		name = fmt.Sprintf("×%g %s", p.speed(), name)
	}
	return &panels.Timeline{Name: name, Time: p.Instance.Time(), Duration: p.Instance.Duration(), Playing: !p.paused}
}

// nameOr gives something that has no name its number, as the flags count.
func nameOr(name, kind string, index int) string {
	if name == "" {
		return fmt.Sprint(kind, " ", index)
	}
	return name
}

// cycle steps through count values from 0, and wraps at either end.
func cycle[T ~int | ~uint8](value T, step, count int) T {
	return T(((int(value)+step)%count + count) % count)
}
