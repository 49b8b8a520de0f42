package compose

import (
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/internal/ibl"
	"github.com/kiln-render/kiln/internal/residency"
)

// environment keeps one environment on the device until the next is there.
type environment struct {
	shown, next *environmentImages
	// lit says that the last frame had an environment.
	lit bool
}

// environmentImages are uploaded when first asked for.
type environmentImages struct {
	maps     *ibl.Maps
	lighting []*residency.Image
	// roughSky is the sharpest reflection. It stands in for a sky that is larger.
	sky, roughSky *residency.Image
}

func appendSlots(slots []gpu.TextureSlot, textures ...ibl.Texture) []gpu.TextureSlot {
	for i := range textures {
		t := &textures[i]
		slots = append(slots, gpu.TextureSlot{Name: t.Name, Shape: t.Desc.Shape(), Sampler: t.Sampler})
	}
	return slots
}

func newEnvironmentImages(set *residency.Set, maps *ibl.Maps) *environmentImages {
	e := &environmentImages{maps: maps, sky: set.Image(maps.Sky.Desc, maps.Sky.Levels)}
	for _, t := range maps.Lighting {
		e.lighting = append(e.lighting, set.Image(t.Desc, t.Levels))
	}
	if mirror := maps.Lighting[0]; mirror.Desc.Width < maps.Sky.Desc.Width {
		mirror.Desc.Levels = 1
		e.roughSky = set.Image(mirror.Desc, mirror.Levels[:1])
	}
	return e
}

// choose returns the environment to draw a frame with. One that is on its way is
// shown before a later one, so that a change in every frame is still seen.
func (e *environment) choose(set *residency.Set, frame *Frame, patient bool) *ibl.Maps {
	wanted := frame.Environment
	atOnce := patient || !e.lit
	e.lit = wanted != nil
	done := wanted == nil || e.shown != nil && e.shown.maps == wanted
	if e.next != nil && e.next.maps != wanted && (done || atOnce) {
		e.next.release()
		e.next = nil
	}
	if done {
		return wanted
	}
	if e.next == nil {
		e.next = newEnvironmentImages(set, wanted)
	}
	if atOnce || e.next.need(frame.Skybox) {
		e.shown.release()
		e.shown, e.next = e.next, nil
	}
	return e.shown.maps
}

func (e *environment) release() {
	e.shown.release()
	e.next.release()
	*e = environment{}
}

func (e *environmentImages) need(sky bool) (whole bool) {
	whole = !sky || e.sky.Need()
	for _, image := range e.lighting {
		whole = image.Need() && whole
	}
	return whole
}

func (e *environmentImages) appendLighting(textures []gpu.Texture) ([]gpu.Texture, error) {
	for _, image := range e.lighting {
		if err := image.Rush(); err != nil {
			return nil, err
		}
		textures = append(textures, image.GPU())
	}
	return textures, nil
}

// bestSky returns a sky that is on the device.
func (e *environmentImages) bestSky(patient bool) (sky gpu.Texture, final bool, err error) {
	image := e.roughSky
	if image == nil || patient || e.sky.Need() {
		image = e.sky
	}
	err = image.Rush()
	return image.GPU(), image == e.sky, err
}

// release accepts nil.
func (e *environmentImages) release() {
	if e != nil {
		for _, image := range append(e.lighting, e.sky, e.roughSky) {
			image.Release()
		}
	}
}
