package residency

import (
	"image"
	"math"
	"math/bits"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/internal/mipmap"
)

const (
	// smallSide bounds the small levels, which stay in main memory and in the
	// disk cache. They serve an item of up to 64 pixels across.
	smallSide = 128
	// leastSide is the coarsest that a texture gets.
	leastSide = 4
	// absent is the level of a texture that is not on the device.
	absent = math.MaxInt8
)

// chain lists the sizes that a texture can have on the device, each named by its
// finest level. They all have the shape of the whole.
type chain struct {
	alpha mipmap.Alpha
	descs []gpu.TextureDesc
	sizes []int64
	// firstSmall is the finest of the small levels.
	firstSmall int
}

func newChain(whole gpu.TextureDesc, alpha mipmap.Alpha) *chain {
	if alpha.Cutoff != 0 {
		// A level of fewer texels could not keep a cut-out's coverage.
		whole.Levels = min(whole.Levels, max(bits.Len(uint(max(whole.Width, whole.Height)/leastSide)), 2))
	}
	c := &chain{alpha: alpha}
	for level, desc := 0, whole; ; {
		c.descs, c.sizes = append(c.descs, desc), append(c.sizes, textureBytes(desc))
		if level > 0 && max(whole.Width, whole.Height)>>(level-1) > smallSide {
			c.firstSmall = level
		}
		level++
		desc = shrunk(whole, level)
		// Blocks cannot be resampled.
		if max(whole.Width, whole.Height)>>level < leastSide || desc.Shape() != whole.Shape() ||
			whole.Format.Compressed() && !holds(whole, desc, level) {
			return c
		}
	}
}

// shrunk returns whole from a level on. A side that would become a power of two
// loses a texel, and a texture with no mipmaps stays so.
func shrunk(whole gpu.TextureDesc, level int) gpu.TextureDesc {
	side := func(full int) int {
		side := max(full>>level, 1)
		if bits.OnesCount(uint(full)) > 1 && bits.OnesCount(uint(side)) == 1 {
			return max(side-1, 3)
		}
		return side
	}
	desc := whole
	desc.Width, desc.Height = side(whole.Width), side(whole.Height)
	desc.Levels = max(min(whole.Levels-level, bits.Len(uint(max(desc.Width, desc.Height)))), 1)
	return desc
}

// holds reports whether coarse is exactly the levels of fine after the first few.
func holds(fine, coarse gpu.TextureDesc, skipped int) bool {
	width, height := fine.LevelSize(skipped)
	return coarse.Width == width && coarse.Height == height && coarse.Levels == fine.Levels-skipped
}

func levelBytes(desc gpu.TextureDesc, level int) int {
	rows, size := desc.Format.Rows(desc.LevelSize(level))
	return rows * size
}

func textureBytes(desc gpu.TextureDesc) (bytes int64) {
	for level := range desc.Levels {
		bytes += int64(levelBytes(desc, level))
	}
	return bytes
}

func (c *chain) last() int { return len(c.descs) - 1 }

// bytes is 0 past the last level.
func (c *chain) bytes(level int) int64 {
	if level > c.last() {
		return 0
	}
	return c.sizes[level]
}

func (c *chain) holds(fine, coarse int) bool {
	return holds(c.descs[fine], c.descs[coarse], coarse-fine)
}

// build returns the texels of the texture from a level on.
func (c *chain) build(img image.Image, level int) [][]byte {
	if whole := c.descs[0]; c.holds(0, level) {
		return c.alpha.Levels(img, whole, level, whole.Levels-1)
	}
	return c.alpha.Build(img, c.descs[level])
}

// reduce turns the texels from one level on into those from a coarser one on.
func (c *chain) reduce(texels [][]byte, fine, coarse int) [][]byte {
	if c.holds(fine, coarse) {
		return texels[coarse-fine:]
	}
	from := c.descs[fine]
	img := &image.NRGBA{Pix: texels[0], Stride: 4 * from.Width, Rect: image.Rect(0, 0, from.Width, from.Height)}
	return c.alpha.Build(img, c.descs[coarse])
}
