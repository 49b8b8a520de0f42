// Package texblock decodes block-compressed textures to RGBA8, and transcodes the
// two universal formats, ETC1S and UASTC, to those that devices sample. It follows
// the Khronos Data Format Specification. Any bytes are a valid input: an illegal
// block decodes to the colour that the specification gives it.
package texblock

import "encoding/binary"

// Codec is a block format.
type Codec struct {
	width, height, size int
	decode              func(out *texels, block []byte)
	// flat writes a block of one colour, in the formats that are uploaded.
	flat func(block []byte, colour texel)
}

// texels holds the largest block, in raster order.
type texels [12 * 12]texel

// The codecs. BC4, BC5 and the EAC formats are unsigned.
var (
	BC1        = &Codec{4, 4, 8, decodeBC1, flatBC1}
	BC1Opaque  = &Codec{4, 4, 8, decodeBC1Opaque, nil}
	BC2        = &Codec{4, 4, 16, decodeBC2, flatBC2}
	BC3        = &Codec{4, 4, 16, decodeBC3, flatBC3}
	BC4        = &Codec{4, 4, 8, decodeBC4, nil}
	BC5        = &Codec{4, 4, 16, decodeBC5, nil}
	BC7        = &Codec{4, 4, 16, decodeBC7, flatBC7}
	ETC2RGB8   = &Codec{4, 4, 8, decodeETC2, flatETC2}
	ETC2RGB8A1 = &Codec{4, 4, 8, decodeETC2A1, flatETC2}
	ETC2RGBA8  = &Codec{4, 4, 16, decodeETC2A8, flatETC2A8}
	EACR11     = &Codec{4, 4, 8, decodeEACR11, nil}
	EACRG11    = &Codec{4, 4, 16, decodeEACRG11, nil}
	UASTC      = &Codec{4, 4, 16, decodeUASTC, nil}
	// ETC1S blocks are laid out as BasisLZ yields them: a byte each for 5-bit red, green
	// and blue and for the intensity table, then two bits a texel in raster order,
	// from 0 for the darkest. ETC1SAlpha follows each with one whose green is alpha.
	ETC1S      = &Codec{4, 4, 8, decodeETC1S, nil}
	ETC1SAlpha = &Codec{4, 4, 16, decodeETC1SAlpha, nil}
)

// ASTC returns the codec of a footprint, in the LDR profile.
func ASTC(width, height int, srgb bool) *Codec {
	return &Codec{width, height, 16, footprint{width, height, srgb}.decode, flatASTC}
}

// Size returns the bytes in an image.
func (c *Codec) Size(width, height int) int {
	return (width + c.width - 1) / c.width * ((height + c.height - 1) / c.height) * c.size
}

// Decode returns an image as tightly packed RGBA8. data has Size bytes.
func (c *Codec) Decode(data []byte, width, height int) []byte {
	out := make([]byte, 4*width*height)
	block := new(texels)
	for top := 0; top < height; top += c.height {
		for left := 0; left < width; left += c.width {
			c.decode(block, data[:c.size])
			data = data[c.size:]
			for y := range min(c.height, height-top) {
				storeRow(out[4*((top+y)*width+left):], block[y*c.width:][:min(c.width, width-left)])
			}
		}
	}
	return out
}

func storeRow(out []byte, row []texel) {
	if len(row) == 4 {
		binary.LittleEndian.PutUint64(out[8:], uint64(row[2])|uint64(row[3])<<32)
		binary.LittleEndian.PutUint64(out, uint64(row[0])|uint64(row[1])<<32)
		return
	}
	for x, t := range row {
		binary.LittleEndian.PutUint32(out[4*x:], uint32(t))
	}
}

// Flat returns a block of one colour for each RGBA8 texel.
func (c *Codec) Flat(colours []byte) []byte {
	out := make([]byte, len(colours)/4*c.size)
	for i := range len(colours) / 4 {
		c.flat(out[i*c.size:][:c.size], texel(binary.LittleEndian.Uint32(colours[4*i:])))
	}
	return out
}
