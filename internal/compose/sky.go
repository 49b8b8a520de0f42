package compose

import (
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/internal/shading"
	"github.com/kiln-render/kiln/internal/tier"
	"github.com/kiln-render/kiln/renderqueue"
)

// sky draws the environment behind a scene pass's opaque items. Its methods
// accept nil, for a pass that has none.
type sky struct {
	compositor *Compositor
	quad       *renderqueue.Quad
	// shown follows the settings, except while the PSO is deferred.
	shown bool
}

func (c *Compositor) newSky(desc hlms.Pass) *sky {
	s := &sky{compositor: c, quad: c.Resources.NewQuad(shading.SkyQuad())}
	s.quad.Desc = desc
	s.quad.Inputs = make([]gpu.Texture, 1)
	return s
}

func (s *sky) prepare(frame *Frame, policy renderqueue.Policy) error {
	if s == nil {
		return nil
	}
	if s.shown = frame.Skybox && frame.Environment != nil; !s.shown {
		return nil
	}
	tier.Of(s.quad).Deferrable = s.compositor.mayDefer(policy)
	return s.hash(frame)
}

func (s *sky) hash(frame *Frame) error {
	s.quad.Desc.Textures = appendSlots(s.quad.Desc.Textures[:0], frame.Environment.Sky)
	return s.quad.Prepare()
}

func (s *sky) resolve() {
	if s != nil && s.shown {
		s.quad.Resolve()
	}
}

func (s *sky) gate() error {
	if s == nil || !s.shown {
		return nil
	}
	if tier.Of(s.quad).Deferrable && s.quad.Pending() {
		s.shown, s.compositor.deferred = false, true
		return nil
	}
	return s.quad.WaitForHlmsJobs()
}

func (s *sky) upload(policy renderqueue.Policy, block []byte) error {
	if s == nil || !s.shown {
		return nil
	}
	c := s.compositor
	texture, final, err := c.environment.shown.bestSky(policy == renderqueue.Wait || c.frame.ForceFallback)
	if err != nil {
		return err
	}
	s.quad.Inputs[0], c.deferred = texture, c.deferred || !final
	return s.quad.Upload(block)
}

func (s *sky) draw() {
	if s != nil && s.shown {
		s.quad.Draw()
	}
}

func (s *sky) collect(frame *Frame, cover coverage, visit func(renderqueue.Use)) {
	if s == nil || frame.Environment == nil || !s.shown && (!cover.thorough || s.hash(frame) != nil) {
		return
	}
	s.quad.Collect(false, func(use renderqueue.Use) {
		use.Optional = !s.shown
		visit(use)
	})
}

func (s *sky) release() {
	if s != nil {
		s.quad.Release()
	}
}
