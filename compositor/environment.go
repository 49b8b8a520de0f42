package compositor

import (
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/internal/ibl"
	"github.com/kiln-render/kiln/internal/shading"
	"github.com/kiln-render/kiln/renderqueue"
)

// environment keeps the latest environment's maps on the device.
type environment struct {
	maps     *ibl.Maps
	lighting []gpu.Texture
	sky      gpu.Texture
}

func appendSlots(slots []gpu.TextureSlot, textures ...ibl.Texture) []gpu.TextureSlot {
	for i := range textures {
		t := &textures[i]
		slots = append(slots, gpu.TextureSlot{Name: t.Name, Shape: t.Desc.Shape(), Sampler: t.Sampler})
	}
	return slots
}

func uploadMap(device gpu.Device, t *ibl.Texture) (gpu.Texture, error) {
	texture, err := device.NewTexture(t.Desc)
	if err != nil {
		return nil, err
	}
	for level, texels := range t.Levels {
		texture.Write(level, 0, texels)
	}
	return texture, nil
}

func (e *environment) use(maps *ibl.Maps) {
	if e.maps != maps {
		e.release()
		e.maps = maps
	}
}

func (e *environment) lightingOf(device gpu.Device, maps *ibl.Maps) ([]gpu.Texture, error) {
	e.use(maps)
	for len(e.lighting) < len(maps.Lighting) {
		texture, err := uploadMap(device, &maps.Lighting[len(e.lighting)])
		if err != nil {
			return nil, err
		}
		e.lighting = append(e.lighting, texture)
	}
	return e.lighting, nil
}

func (e *environment) skyOf(device gpu.Device, maps *ibl.Maps) (_ gpu.Texture, err error) {
	if e.use(maps); e.sky == nil {
		e.sky, err = uploadMap(device, &maps.Sky)
	}
	return e.sky, err
}

func (e *environment) release() {
	for _, texture := range append(e.lighting, e.sky) {
		if texture != nil {
			texture.Release()
		}
	}
	*e = environment{}
}

// sky draws the environment behind a scene pass's opaque items. Its methods
// accept nil, for a pass that has none.
type sky struct {
	compositor *Compositor
	quad       *renderqueue.Quad
	shown      bool
}

func (c *Compositor) newSky(label string, target gpu.Target) *sky {
	s := &sky{compositor: c, quad: c.Resources.NewQuad(shading.SkyQuad())}
	s.quad.Desc = hlms.Pass{Name: label, Target: target}
	s.quad.Inputs = make([]gpu.Texture, 1)
	return s
}

func (s *sky) prepare(frame *Frame) error {
	if s == nil {
		return nil
	}
	if s.shown = frame.Skybox && frame.Environment != nil; !s.shown {
		return nil
	}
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
	return s.quad.WaitForHlmsJobs()
}

func (s *sky) upload(in *shading.PassInput) (err error) {
	if s == nil || !s.shown {
		return nil
	}
	c := s.compositor
	if s.quad.Inputs[0], err = c.environment.skyOf(c.Device, in.Environment); err != nil {
		return err
	}
	return s.quad.Upload(in)
}

func (s *sky) draw() {
	if s != nil && s.shown {
		s.quad.Draw()
	}
}

func (s *sky) collect(frame *Frame, cover coverage, visit func(renderqueue.Use)) {
	if s == nil || frame.Environment == nil || !s.shown && (!cover.anySize || s.hash(frame) != nil) {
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
