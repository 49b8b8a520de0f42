package residency

import (
	"fmt"
	"slices"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/internal/mipmap"
	"github.com/kiln-render/kiln/internal/texblock"
)

// texture is an hlms.Texture on the device, or on its way there.
type texture struct {
	lease
	*chain
	set    *Set
	source *hlms.Texture

	gpu gpu.Texture
	// level is the finest on the device.
	level int
	// small holds the small levels from the first load on, so that the texture
	// can leave the device and come back within a frame.
	small   [][]byte
	average mgl32.Vec4
	job     *job
	record  record
	// readings is empty unless the device has its sizes primed.
	readings []reading
	// finest is 0 unless the image has stopped being readable.
	finest int
	follower

	// neededAt is the last frame that had it in view. That frame's surfaces
	// covered pixels, and showed a texel of level 0 across up to scale pixels.
	neededAt      int
	pixels, scale float32
	// grant is the level to have, and enough the level past which the view would look no better.
	grant, enough int
	retryAt       int

	asked, refined, evicted, freed bool
}

// describe returns the whole of a texture as the device would hold it.
func (s *Set) describe(source *hlms.Texture) gpu.TextureDesc {
	caps, desc := s.device.Caps(), source.Desc()
	desc.Format = texblock.Resident(desc.Format, caps)
	return mipmap.Fit(desc, caps.MaxTextureSize)
}

// maxCutoffs bounds the copies of one cut-out, since a cutoff may be animated.
const maxCutoffs = 4

// find returns the texture that is filtered for alpha, or the nearest if there are too many.
func (s *Set) find(source *hlms.Texture, alpha mipmap.Alpha) (nearest *texture) {
	off := func(t *texture) byte { return max(t.alpha.Cutoff, alpha.Cutoff) - min(t.alpha.Cutoff, alpha.Cutoff) }
	cutoffs := 0
	for _, t := range s.textures[source] {
		if t.alpha == alpha {
			return t
		}
		if t.alpha.Cutoff != 0 && alpha.Cutoff != 0 {
			if cutoffs++; nearest == nil || off(t) < off(nearest) {
				nearest = t
			}
		}
	}
	if cutoffs < maxCutoffs {
		return nil
	}
	return nearest
}

func (s *Set) acquire(source *hlms.Texture, alpha mipmap.Alpha) *texture {
	t := s.find(source, alpha)
	if t == nil {
		t = &texture{set: s, source: source, level: absent, grant: absent, enough: absent}
		t.chain = newChain(s.describe(source), alpha)
		s.textures[source] = append(s.textures[source], t)
	}
	if s.idleTextures.acquire(&t.lease) {
		s.inUse += t.bytes(0)
		s.settled = s.settled && (!t.asked || t.level == t.finest)
	}
	return t
}

func (t *texture) release() {
	s := t.set
	if s.idleTextures.release(&t.lease, t, s.frame, t.bytes(t.level)+t.bytes(t.firstSmall)) {
		s.inUse -= t.bytes(0)
	}
}

func (t *texture) free() {
	t.set.idleTextures.remove(&t.lease)
	others := slices.DeleteFunc(t.set.textures[t.source], func(other *texture) bool { return other == t })
	if t.set.textures[t.source] = others; len(others) == 0 {
		delete(t.set.textures, t.source)
	}
	if t.job != nil {
		t.job.withdraw()
	}
	t.replace(nil, absent)
	t.freed, t.small, t.grant, t.follower = true, nil, absent, follower{}
}

func (t *texture) ask() {
	t.follow()
	if !t.asked {
		t.asked, t.set.settled = true, false
		t.set.asked = append(t.set.asked, t)
	}
}

func (t *texture) inView() bool { return t.neededAt == t.set.frame }

func (t *texture) sharp() bool {
	return t.gpu != nil && t.level <= t.enough && (t.inView() || t.job == nil || t.level <= t.grant)
}

// replace swaps what is on the device.
func (t *texture) replace(made gpu.Texture, level int) {
	if t.gpu != nil {
		t.gpu.Release()
	}
	t.set.used += t.bytes(level) - t.bytes(t.level)
	t.gpu, t.level, t.refined = made, level, t.refined || level < t.firstSmall
	t.set.nameTexture(made, t.source.Name)
}

func (t *texture) create(level int) (gpu.Texture, error) {
	made, err := t.set.device.NewTexture(t.descs[level])
	if err != nil {
		return nil, fmt.Errorf("texture %q: %w", t.source.Name, err)
	}
	return made, nil
}

// show puts the texture on the device from one of its small levels on.
func (t *texture) show(level int) error {
	if t.set.spare() < t.bytes(level) {
		t.replace(nil, absent)
	}
	made, err := t.create(level)
	if err != nil {
		return err
	}
	t.writeSmall(made, level)
	t.replace(made, level)
	return nil
}

func (t *texture) writeSmall(to gpu.Texture, level int) {
	for i, texels := range t.reduce(t.small, t.firstSmall, level) {
		to.Write(i, 0, texels)
	}
}

// copyDown drops the levels before one, with a copy on the device.
func (t *texture) copyDown(streamer gpu.Streamer, level int) error {
	made, err := t.create(level)
	if err != nil {
		return err
	}
	for i := range t.descs[level].Levels {
		streamer.CopyLevel(gpu.Level{Texture: made, Level: i}, gpu.Level{Texture: t.gpu, Level: i + level - t.level})
	}
	t.replace(made, level)
	return nil
}

// setChain is for a texture that is not on the device.
func (t *texture) setChain(c *chain) {
	if t.users > 0 {
		t.set.inUse += c.bytes(0) - t.bytes(0)
	}
	t.chain, t.grant = c, 0
}
