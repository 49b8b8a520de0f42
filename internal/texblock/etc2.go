package texblock

import (
	"encoding/binary"
	"slices"
)

// etcModifiers is indexed by intensity table, and runs from the darkest.
var etcModifiers = [8][4]int{
	{-8, -2, 2, 8}, {-17, -5, 5, 17}, {-29, -9, 9, 29}, {-42, -13, 13, 42},
	{-60, -18, 18, 60}, {-80, -24, 24, 80}, {-106, -33, 33, 106}, {-183, -47, 47, 183},
}

var etcDistances = [8]int{3, 6, 11, 16, 23, 32, 41, 64}

var eacModifiers = [16][8]int{
	{-3, -6, -9, -15, 2, 5, 8, 14}, {-3, -7, -10, -13, 2, 6, 9, 12}, {-2, -5, -8, -13, 1, 4, 7, 12}, {-2, -4, -6, -13, 1, 3, 5, 12},
	{-3, -6, -8, -12, 2, 5, 7, 11}, {-3, -7, -9, -11, 2, 6, 8, 10}, {-4, -7, -8, -11, 3, 6, 7, 10}, {-3, -5, -8, -11, 2, 4, 7, 10},
	{-2, -6, -8, -10, 1, 5, 7, 9}, {-2, -5, -8, -10, 1, 4, 7, 9}, {-2, -4, -8, -10, 1, 3, 7, 9}, {-2, -5, -7, -10, 1, 4, 6, 9},
	{-3, -4, -7, -10, 2, 3, 6, 9}, {-1, -2, -3, -10, 0, 1, 2, 9}, {-4, -6, -8, -9, 3, 5, 7, 8}, {-3, -5, -7, -9, 2, 4, 6, 8},
}

// transposed turns raster order into the order of ETC's texels, down each column, and back.
func transposed(i int) int { return i>>2 | i&3<<2 }

// etcBlock is a colour block. Its fields go by the number of their top bit.
type etcBlock uint64

func (b etcBlock) field(top, count int) int { return int(b>>(top+1-count)) & (1<<count - 1) }

type rgb [3]int

func (c rgb) widened(from int) rgb {
	return rgb{widen(c[0], from, 8), widen(c[1], from, 8), widen(c[2], from, 8)}
}

func (c rgb) plus(d int) texel { return clamped(c[0]+d, c[1]+d, c[2]+d, 255) }

func decodeETC2(out *texels, block []byte) {
	b := etcBlock(binary.BigEndian.Uint64(block))
	b.decode(out, b.field(33, 1) == 1, false)
}

func decodeETC2A1(out *texels, block []byte) {
	b := etcBlock(binary.BigEndian.Uint64(block))
	b.decode(out, true, b.field(33, 1) == 0)
}

func decodeETC2A8(out *texels, block []byte) {
	decodeETC2(out, block[8:])
	decodeEAC(out, block, 3, func(base, multiplier, modifier int) int { return clamp8(base + multiplier*modifier) })
}

func decodeEACR11(out *texels, block []byte) {
	out.fill(16, opaque)
	decodeEAC(out, block, 0, eac11)
}

func decodeEACRG11(out *texels, block []byte) {
	decodeEACR11(out, block)
	decodeEAC(out, block[8:], 1, eac11)
}

// eac11 rounds an 11-bit value to 8.
func eac11(base, multiplier, modifier int) int {
	const most = 1<<11 - 1
	return (min(max(8*base+4+max(8*multiplier, 1)*modifier, 0), most)*255 + most/2) / most
}

func decodeEAC(out *texels, block []byte, channel int, value func(base, multiplier, modifier int) int) {
	var palette [8]texel
	for i, modifier := range eacModifiers[block[1]&15] {
		palette[i] = texel(value(int(block[0]), int(block[1]>>4), modifier)) << (8 * channel)
	}
	indices := binary.BigEndian.Uint64(block)
	for i := range 16 {
		out[i] = out[i].with(channel, palette[indices>>(45-3*transposed(i))&7])
	}
}

func (b etcBlock) decode(out *texels, differential, punched bool) {
	var bases [2]rgb
	overflowed := -1
	for c := 2; c >= 0; c-- {
		top := 63 - 8*c
		if !differential {
			bases[0][c], bases[1][c] = b.field(top, 4)*17, b.field(top-4, 4)*17
			continue
		}
		first := b.field(top, 5)
		second := first + (b.field(top-5, 3) ^ 4) - 4
		if second < 0 || second > 31 {
			overflowed = c
		}
		bases[0][c], bases[1][c] = widen(first, 5, 8), widen(second, 5, 8)
	}

	// A difference that cannot be applied selects another mode.
	var palettes [2][4]texel
	switch overflowed {
	case 0:
		palettes[0] = b.paletteT()
		palettes[1] = palettes[0]
	case 1:
		palettes[0] = b.paletteH()
		palettes[1] = palettes[0]
	case 2:
		b.decodePlanar(out)
		return
	default:
		for half, base := range bases {
			modifiers := &etcModifiers[b.field(39-3*half, 3)]
			palettes[half] = [4]texel{base.plus(modifiers[2]), base.plus(modifiers[3]), base.plus(modifiers[1]), base.plus(modifiers[0])}
			if punched {
				palettes[half][0] = base.plus(0)
			}
		}
	}
	if punched {
		palettes[0][2], palettes[1][2] = 0, 0
	}
	halfBit := 1 + 2*b.field(32, 1)
	for i := range 16 {
		index := b >> transposed(i)
		out[i] = palettes[i>>halfBit&1][index&1|index>>15&2]
	}
}

func (b etcBlock) paletteT() [4]texel {
	first := rgb{b.field(60, 2)<<2 | b.field(57, 2), b.field(55, 4), b.field(51, 4)}.widened(4)
	second := rgb{b.field(47, 4), b.field(43, 4), b.field(39, 4)}.widened(4)
	distance := etcDistances[b.field(35, 2)<<1|b.field(32, 1)]
	return [4]texel{first.plus(0), second.plus(distance), second.plus(0), second.plus(-distance)}
}

func (b etcBlock) paletteH() [4]texel {
	first := rgb{b.field(62, 4), b.field(58, 3)<<1 | b.field(52, 1), b.field(51, 1)<<3 | b.field(49, 3)}.widened(4)
	second := rgb{b.field(46, 4), b.field(42, 4), b.field(38, 4)}.widened(4)
	index := b.field(34, 1)<<2 | b.field(32, 1)<<1
	if slices.Compare(first[:], second[:]) >= 0 {
		index++
	}
	distance := etcDistances[index]
	return [4]texel{first.plus(distance), first.plus(-distance), second.plus(distance), second.plus(-distance)}
}

func (b etcBlock) decodePlanar(out *texels) {
	from676 := func(r, g, b int) rgb { return rgb{widen(r, 6, 8), widen(g, 7, 8), widen(b, 6, 8)} }
	origin := from676(b.field(62, 6), b.field(56, 1)<<6|b.field(54, 6), b.field(48, 1)<<5|b.field(44, 2)<<3|b.field(41, 3))
	right := from676(b.field(38, 5)<<1|b.field(32, 1), b.field(31, 7), b.field(24, 6))
	below := from676(b.field(18, 6), b.field(12, 7), b.field(5, 6))
	for i := range 16 {
		var colour rgb
		for c, o := range origin {
			colour[c] = (i&3*(right[c]-o) + i>>2*(below[c]-o) + 4*o + 2) >> 2
		}
		out[i] = colour.plus(0)
	}
}

// flatETC2 takes the nearest base colour, and the smallest step from it towards black or white.
func flatETC2(block []byte, colour texel) {
	b := etc1sBlock{red: byte(narrow(colour.channel(0), 5)), green: byte(narrow(colour.channel(1), 5)), blue: byte(narrow(colour.channel(2), 5))}
	if b.selectors = 0x5555_5555; b.green >= 16 {
		b.selectors = 0xaaaa_aaaa
	}
	b.toETC2(block)
}

func flatETC2A8(block []byte, colour texel) {
	binary.BigEndian.PutUint64(block, flatEAC(colour.channel(3)))
	flatETC2(block[8:], colour)
}

// flatEAC gives every texel index 4 of table 13, the one modifier that is zero.
func flatEAC(value int) uint64 { return uint64(value)<<56 | 0x1d<<48 | 0o4444_4444_4444_4444 }
