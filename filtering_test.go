package kiln_test

import (
	"slices"
	"testing"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/null"
	"github.com/kiln-render/kiln/hlms/pbs"
	"github.com/kiln-render/kiln/internal/spy"
)

func TestOnlyAChosenAnisotropySelectsPSOs(t *testing.T) {
	// draw returns the material's anisotropy in its PSO, and as it is bound.
	draw := func(software bool, settings kiln.Settings) (keyed, bound uint8, general int) {
		device := spy.Wrap(null.Open(null.Options{}))
		device.Capabilities.Software = software
		r, m := rigOn(t, device, kiln.Options{}), pbs.Default()
		m.BaseColorMap.Texture = checker(8, 8, true, red, green)
		r.add(m.Datablock(), 0, 0, 0)
		r.frame()
		r.Settings.Anisotropy, r.Settings.Specialize = settings.Anisotropy, settings.Specialize
		device.Take()
		general = r.frame().General
		draws, _ := device.Take()
		slot := slices.IndexFunc(draws[0].State.Textures, func(s gpu.TextureSlot) bool { return s.Name == "baseColorMap" })
		return draws[0].State.Textures[slot].Sampler.Anisotropy, draws[0].Samplers[slot].Anisotropy, general
	}
	for _, c := range []struct {
		software     bool
		asked        int
		keyed, bound uint8
	}{{false, 0, 0, 8}, {true, 0, 0, 0}, {false, 1, 0, 0}, {true, 4, 4, 4}, {false, 99, 16, 16}} {
		if keyed, bound, _ := draw(c.software, kiln.Settings{Anisotropy: c.asked}); keyed != c.keyed || bound != c.bound {
			t.Errorf("%+v: the PSO has %d, and the draw %d", c, keyed, bound)
		}
		if keyed, _, general := draw(c.software, kiln.Settings{Anisotropy: c.asked, Specialize: kiln.SpecializeNever}); keyed != 0 || general != 1 {
			t.Errorf("%+v: the general shader has %d, and draws %d items", c, keyed, general)
		}
	}
}
