package tier

import (
	"time"

	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/internal/schedule"
	"github.com/kiln-render/kiln/pso"
)

// shader is a PSO, with what its users in view add up to.
type shader struct {
	*pso.Handle
	users int

	// seen is the last frame that showed a user, and pixels what they covered in it.
	seen   int
	pixels float32

	// A general shader would stand in for so many pending PSOs, over so many pixels.
	// ahead says that it is being built before them.
	backlog       int
	backlogPixels float32
	ahead         bool

	// optional marks an own PSO whose users have a general shader that is as good.
	// debt is the time that it would have saved, earned that it has been asked for,
	// and benched that hotter ones take up the room.
	optional        bool
	debt            time.Duration
	earned, benched bool
}

// shader merges a renderable's hash with a pass's. Nothing has queued the result.
func (t *Tiers) shader(pass *hlms.Hash, renderable hlms.Renderable) (*shader, error) {
	hash, err := t.hlms.HashRenderable(renderable)
	if err != nil {
		return nil, err
	}
	request, err := t.hlms.Merge(pass, hash)
	if err != nil {
		return nil, err
	}
	h := t.Pool.Handle(request)
	s := t.shaders[h]
	if s == nil {
		s = &shader{Handle: h}
		t.shaders[h] = s
		if t.OnRequest != nil {
			t.OnRequest(request, renderable.Datablock.Name)
		}
	} else {
		t.Pool.Release(h)
	}
	s.users++
	return s, nil
}

// release accepts nil.
func (t *Tiers) release(shaders ...*shader) {
	for _, s := range shaders {
		if s == nil {
			continue
		}
		if s.users--; s.users == 0 {
			delete(t.shaders, s.Handle)
			t.forget(failureKey{pso: s.Key()})
			t.Pool.Release(s.Handle)
		}
	}
}

// ready and failed accept nil.
func (s *shader) ready() bool  { return s != nil && s.Pipeline() != nil }
func (s *shader) failed() bool { return s == nil || s.Err() != nil }

// backlogForStandIn is how many pending PSOs make it worth building a general
// shader ahead of them: it costs about as much as they do.
const backlogForStandIn = 3

// standInFor notes that a pending general shader would stand in for a pending own PSO.
func (t *Tiers) standInFor(general *shader, pixels float32, anotherPSO bool) {
	if general.backlogPixels == 0 {
		t.standIns = append(t.standIns, general)
	}
	if general.backlogPixels += max(pixels, 1); anotherPSO {
		general.backlog++
	}
}

func (t *Tiers) rankStandIns() {
	for _, s := range t.standIns {
		rank := schedule.Rank{Class: schedule.Predicted}
		if s.ahead = s.backlog >= backlogForStandIn; s.ahead {
			rank = schedule.Rank{Class: schedule.StandsIn, Worth: s.backlogPixels}
		}
		if s.users > 0 {
			t.Scheduler.Build(s.Handle, rank)
		}
		s.backlog, s.backlogPixels = 0, 0
	}
	clear(t.standIns)
	t.standIns = t.standIns[:0]
}
