package residency

import (
	"cmp"
	"math"
	"slices"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/internal/material"
)

// Maps is the textures of one datablock.
type Maps struct {
	set  *Set
	uses []use
}

// use is a texture as a datablock reads it.
type use struct {
	*texture
	uvSet int
	// texels is how many of level 0 lie along one unit of the UV set. It is 0 if
	// the shader may read them anywhere.
	texels float32
	// aspect is how many times more of them lie along U than along V.
	aspect float32
	// literal says that the shader may count texels, as it does in a look-up
	// table, so that a coarser level would be wrong and not just blurred.
	literal bool
	reading reading
	// ready says that the reading has been primed, for the size that the texture had then.
	ready bool
}

// Maps acquires the textures of a datablock that will not change, leaving out nil ones and targets.
func (s *Set) Maps(d *hlms.Datablock) *Maps {
	m := &Maps{set: s}
	for _, binding := range d.Textures {
		if binding.Texture == nil || binding.Texture.Target != gpu.NoFormat {
			continue
		}
		// A map is what has a UV transform: see shaders/Common/Maps_piece_ps.glsl.
		rowU, hasU := d.Uniform(binding.Name + "U")
		rowV, hasV := d.Uniform(binding.Name + "V")
		u := use{texture: s.acquire(binding.Texture, material.AlphaOf(d, binding.Name)), literal: !hasU || !hasV}
		if whole := u.descs[0]; !u.literal {
			area := math.Abs(float64(rowU[0]*rowV[1]-rowU[1]*rowV[0])) * float64(whole.Width) * float64(whole.Height)
			u.texels, u.uvSet = float32(math.Sqrt(area)), min(max(int(rowU[3]), 0), uvSets-1)
			u.aspect = rowU.Vec2().Len() * float32(whole.Width) / (rowV.Vec2().Len() * float32(whole.Height))
		}
		u.reading = reading{binding.Samplerblock, d.Properties["ubershader"] != 0}
		if s.sizes.loads != nil && !slices.Contains(u.readings, u.reading) {
			u.readings = append(u.readings, u.reading)
		}
		m.uses = append(m.uses, u)
	}
	return m
}

// SameTextures reports whether two datablocks bind the same images, filtered alike.
func SameTextures(a, b *hlms.Datablock) bool {
	return slices.EqualFunc(a.Textures, b.Textures, func(x, y hlms.TextureBinding) bool {
		return x == y && material.AlphaOf(a, x.Name) == material.AlphaOf(b, y.Name)
	})
}

// Compresses reports whether some texture of a datablock stays compressed on the device.
func (s *Set) Compresses(d *hlms.Datablock) bool {
	return slices.ContainsFunc(d.Textures, func(b hlms.TextureBinding) bool {
		return b.Texture != nil && s.describe(b.Texture).Format.Compressed()
	})
}

// Release starts the grace period of the textures that have no other user.
func (m *Maps) Release() {
	for _, u := range m.uses {
		u.release()
	}
	m.uses = nil
}

// Want asks for the textures ahead of need, as finely as there is room for.
func (m *Maps) Want() {
	for _, u := range m.uses {
		u.ask()
	}
}

// Preloaded reports that Want has done what it can. A texture that the view has
// crowded out stays out, and is back in the frame that needs it.
func (m *Maps) Preloaded() bool {
	for _, u := range m.uses {
		crowdedOut := u.small != nil && !u.inView() && (u.evicted || u.bytes(u.last()) > m.set.spare())
		if !u.sharp() && !crowdedOut {
			return false
		}
	}
	return true
}

// Need says that this frame shows the textures on a mesh, which may be nil.
func (m *Maps) Need(mesh *Mesh, f Footprint) {
	m.set.startFrame()
	for _, u := range m.uses {
		if !u.inView() {
			u.ask()
			u.neededAt, u.pixels, u.scale = m.set.frame, 0, 0
		}
		scale := float32(magnified)
		if u.literal {
			scale = literalScale
		} else if mesh != nil && f.Zoom > 0 {
			if measured := f.Zoom / u.texelsAlong(mesh); measured < scale { // NaN is not
				scale = measured
			}
		}
		u.pixels, u.scale = u.pixels+f.Pixels, max(u.scale, scale)
	}
}

// texelsAlong returns the texels along a unit of the mesh, as they count for the choice
// of a level. Where they are stretched, anisotropic filtering goes by the sparser axis.
func (u *use) texelsAlong(mesh *Mesh) float32 {
	d := mesh.density(u.uvSet)
	texels := float64(u.texels*d.mean) * math.Exp2(float64(u.set.MipBias))
	root := math.Sqrt(float64(max(u.aspect*d.aspect, 1/(u.aspect*d.aspect))))
	if finer := min(root, float64(cmp.Or(u.reading.sampler.Anisotropy, u.set.Anisotropy))/root); finer > 1 { // NaN is not
		texels /= finer
	}
	return float32(texels)
}

// Drawable reports whether each texture has some levels.
func (m *Maps) Drawable() bool {
	for i := range m.uses {
		if u := &m.uses[i]; !u.present() || u.literal && !u.sharp() {
			return false
		}
	}
	return true
}

func (u *use) present() bool {
	u.ready = u.ready || u.gpu != nil && u.primedFor(u.level, u.reading)
	return u.ready && u.gpu != nil
}

// Sharp reports whether each texture has what the last Plan granted for the view.
// Such maps are Drawable.
func (m *Maps) Sharp() bool { return m.blurred() == nil }

// Missing returns the name of a texture that is not sharp, or "".
func (m *Maps) Missing() string {
	if t := m.blurred(); t != nil {
		return t.source.Name
	}
	return ""
}

func (m *Maps) blurred() *texture {
	for i := range m.uses {
		if u := &m.uses[i]; !u.present() || !u.sharp() {
			return u.texture
		}
	}
	return nil
}

// At returns a texture of maps that this frame needs and can draw. Any Plan or
// upload may replace it.
func (m *Maps) At(i int) gpu.Texture { return m.uses[i].gpu }
