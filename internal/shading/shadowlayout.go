package shading

import (
	"math"
	"slices"
)

const (
	// MaxCascades is how many maps a directional light may have.
	MaxCascades = 4
	// MinShadowMap and MaxShadowAtlas bound the sides of a layout's maps and of its atlas.
	MinShadowMap, MaxShadowAtlas = 32, 8192

	defaultAtlas = 2048
	// An atlas is at least this many of the smallest maps wide, so every light has room for a cube.
	mapsAcross = 16
)

// ShadowLayout says which lights have shadows, and how fine.
type ShadowLayout struct {
	// AtlasSize is the side of the Depth32F texture that holds the maps.
	AtlasSize int
	slots     []ShadowSlot
}

// ShadowSlot is the place of one light in a layout.
type ShadowSlot struct {
	// Kinds has the bit 1<<k for each scene.LightKind k that may take it.
	Kinds uint8
	// Sizes are the sides of the cascades: powers of two, and at least one. A cone has
	// the first, and each face of a cube half of that.
	Sizes []int
	// Lambda moves the cascades' ends from even steps, at 0, to even ratios, at 1.
	Lambda float32
	// fitted has the view decide how many cascades there are, and where they end.
	fitted bool
}

// DefaultShadowLayout is that of a shadow node which no script defines.
var DefaultShadowLayout = ShadowLayout{defaultAtlas, slices.Repeat([]ShadowSlot{{
	Kinds: math.MaxUint8, Sizes: slices.Repeat([]int{defaultAtlas / 2}, MaxCascades), Lambda: 0.8, fitted: true,
}}, MaxShadowedLights)}

// NewShadowLayout takes up to MaxShadowedLights slots. It reports whether their maps fit an
// atlas of at most limit. Those that do not are halved, in the frames that use them all.
func NewShadowLayout(slots []ShadowSlot, limit int) (layout ShadowLayout, fits bool) {
	area := 0
	for _, slot := range slots {
		for _, size := range slot.Sizes {
			area += size * size
		}
	}
	side := mapsAcross * MinShadowMap
	for side*side < area && 2*side <= limit {
		side *= 2
	}
	return ShadowLayout{side, slots}, area <= side*side
}

// assign gives each shadow in turn the first free slot that suits its light, and drops those
// that find none.
func (l *ShadowLayout) assign(shadows []shadow) []shadow {
	var taken [MaxShadowedLights]bool
	kept := shadows[:0]
	for _, s := range shadows {
		for i := range l.slots {
			if !taken[i] && l.slots[i].Kinds&(1<<s.lightKind) != 0 {
				taken[i], s.slot = true, &l.slots[i]
				kept = append(kept, s)
				break
			}
		}
	}
	return kept
}
