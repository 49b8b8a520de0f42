package script

import (
	"math"
	"strconv"
	"strings"
)

// oldFormats are the names from before Ogre-Next 2.2. Byte order means nothing
// to a render target, and those without alpha get it.
var oldFormats = map[string]Format{
	"PF_R8G8B8A8": RGBA8, "PF_A8R8G8B8": RGBA8, "PF_A8B8G8R8": RGBA8, "PF_B8G8R8A8": RGBA8,
	"PF_X8R8G8B8": RGBA8, "PF_X8B8G8R8": RGBA8, "PF_R8G8B8": RGBA8, "PF_B8G8R8": RGBA8,
	"PF_BYTE_RGBA": RGBA8, "PF_BYTE_BGRA": RGBA8, "PF_BYTE_RGB": RGBA8, "PF_BYTE_BGR": RGBA8,
	"PF_FLOAT16_RGBA": RGBA16F, "PF_FLOAT16_RGB": RGBA16F,
}

func parseTexture(c *cursor) Texture {
	t := Texture{Name: c.name("a name").Name, Pos: c.pos()}
	t.Width = parseSize(c, "target_width")
	t.Height = parseSize(c, "target_height")

	hasFormat, afterUnsupported := false, false
	for c.more() {
		option := c.next("an option")
		switch {
		case parseTextureOption(c, option.text, &t):
			afterUnsupported = false
		case !hasFormat && parseFormat(option.text, &t):
			hasFormat, afterUnsupported = true, false
		case afterUnsupported && isNumber(option.text): // its argument
		default:
			c.unsupported(option)
			hasFormat = hasFormat || strings.HasPrefix(option.text, "PF")
			afterUnsupported = true
		}
	}
	if !hasFormat {
		c.errorf(c.pos(), "missing a pixel format")
	}
	return t
}

func parseSize(c *cursor, relative string) Size {
	switch {
	case c.accept(relative):
		return Size{}
	case c.accept(relative + "_scaled"):
		scale := c.float()
		if scale <= 0 {
			c.errorf(c.pos(), "%s_scaled must be above 0", relative)
		}
		return Size{Scale: scale}
	case c.more() && strings.HasPrefix(c.rest[0].text, "target_orientation_"):
		size := c.next("a size")
		if c.unsupported(size); strings.HasSuffix(size.text, "_scaled") {
			c.float()
		}
		return Size{}
	}
	return Size{Pixels: int(c.integer(relative+", "+relative+"_scaled or pixels", 1, maxPixels))}
}

func parseFormat(name string, t *Texture) bool {
	format, ok := formats.lookup(name)
	if !ok {
		format, ok = oldFormats[name]
	}
	t.Format = format
	return ok
}

func parseTextureOption(c *cursor, option string, t *Texture) bool {
	switch option {
	case "msaa":
		t.Samples = int(c.integer("a sample count", 1, maxSamples))
	case "msaa_auto":
		t.Samples = AutoSamples
	case "depth_pool":
		t.DepthPool = int(c.integer("a depth pool", 0, math.MaxUint16))
		t.NoDepth = t.DepthPool == 0
	default:
		return false
	}
	return true
}

func isNumber(text string) bool {
	_, err := strconv.ParseFloat(text, 64)
	return err == nil
}
