package script

import (
	"math"
	"strconv"
	"strings"
)

// nearestFormats stand in for those that devices lack, and for the names from before
// Ogre-Next 2.2. None loses precision, and byte order means nothing to a render target.
var nearestFormats = map[string]Format{
	"PFG_BGRA8_UNORM": RGBA8, "PFG_BGRX8_UNORM": RGBA8, "PFG_BGRA8_UNORM_SRGB": RGBA8SRGB, "PFG_BGRX8_UNORM_SRGB": RGBA8SRGB,
	"PFG_R16_UNORM": R32F, "PFG_RG16_UNORM": RG32F, "PFG_RGBA16_UNORM": RGBA32F, "PFG_RGB32_FLOAT": RGBA32F,
	"PFG_D16_UNORM": Depth32F, "PFG_D24_UNORM": Depth32F, "PFG_D24_UNORM_S8_UINT": Depth32FStencil8,

	"PF_FLOAT16_R": R16F, "PF_FLOAT16_GR": RG16F, "PF_FLOAT32_R": R32F, "PF_FLOAT32_GR": RG32F,
	"PF_FLOAT32_RGB": RGBA32F, "PF_FLOAT32_RGBA": RGBA32F, "PF_L8": R8, "PF_R8": R8, "PF_NULL": NullFormat,
	"PF_D32_FLOAT": Depth32F, "PF_D24_UNORM_X8": Depth32F, "PF_D24_UNORM_S8_UINT": Depth32FStencil8,
	"PF_R8G8B8A8": RGBA8, "PF_A8R8G8B8": RGBA8, "PF_A8B8G8R8": RGBA8, "PF_B8G8R8A8": RGBA8,
	"PF_X8R8G8B8": RGBA8, "PF_X8B8G8R8": RGBA8, "PF_R8G8B8": RGBA8, "PF_B8G8R8": RGBA8,
	"PF_BYTE_RGBA": RGBA8, "PF_BYTE_BGRA": RGBA8, "PF_BYTE_RGB": RGBA8, "PF_BYTE_BGR": RGBA8,
	"PF_FLOAT16_RGBA": RGBA16F, "PF_FLOAT16_RGB": RGBA16F,
}

func parseTexture(c *cursor) Texture {
	t := Texture{Name: c.name("a name").Name, Pos: c.pos()}
	t.Width = parseSize(c, "target_width")
	t.Height = parseSize(c, "target_height")
	if c.atNumber() {
		t.Layers = int(c.integer("a number of slices", 1, maxLayers))
	}

	hasFormat, afterUnsupported := false, false
	for c.more() {
		option := c.next("an option")
		switch {
		case parseTextureOption(c, option.text, &t):
			afterUnsupported = false
		case !hasFormat && lookupFormat(option.text, &t.Format):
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

func lookupFormat(name string, format *Format) (ok bool) {
	if *format, ok = formats.lookup(name); !ok {
		*format, ok = nearestFormats[name]
	}
	return ok
}

func parseFormat(c *cursor) (format Format) {
	if name := c.next("a pixel format"); !lookupFormat(name.text, &format) {
		c.unsupported(name)
	}
	return format
}

func parseLevel(c *cursor) int { return int(c.integer("a level", 0, maxLevels-1)) }

// parseLevelCount takes 0, as Ogre does, and any count that no texture reaches, for all.
func parseLevelCount(c *cursor) int {
	if count := int(c.integer("a number of levels", -1, math.MaxUint8)); count > 0 && count <= maxLevels {
		return count
	}
	return AllMipmaps
}

func parseDepthPool(c *cursor) (pool int, none bool) {
	pool = int(c.integer("a depth pool", 0, math.MaxUint16))
	return pool, pool == 0
}

func parseTextureOption(c *cursor, option string, t *Texture) bool {
	switch option {
	case "msaa":
		t.Samples = int(c.integer("a sample count", 1, maxSamples))
	case "msaa_auto":
		t.Samples = AutoSamples
	case "depth_pool":
		t.DepthPool, t.NoDepth = parseDepthPool(c)
	case "depth_format":
		t.DepthFormat = parseFormat(c)
	case "2d_array", "cubemap":
		t.Kind, _ = textureKinds.lookup(option)
	case "mipmaps", "mipmap":
		t.Mipmaps = parseLevelCount(c)
	case "explicit_resolve":
		t.ExplicitResolve = true
	case "keep_content":
		t.KeepContent = true
	case "reversed_depth":
		t.ReversedDepth = true
	case "uav", "depth_texture", "not_texture", "reinterpretable", "no_automipmaps", "no_fsaa", "target_orientation_mode":
		// The passes show how a texture is used.
	default:
		return false
	}
	return true
}

func isNumber(text string) bool {
	_, err := strconv.ParseFloat(text, 64)
	return err == nil
}
