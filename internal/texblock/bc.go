package texblock

import "encoding/binary"

func decodeBC1(out *texels, block []byte) { decodeBC1Colour(out, block, true, 0) }

func decodeBC1Opaque(out *texels, block []byte) { decodeBC1Colour(out, block, true, opaque) }

func decodeBC2(out *texels, block []byte) {
	decodeBC1Colour(out, block[8:], false, 0)
	alphas := binary.LittleEndian.Uint64(block)
	for i := range 16 {
		out[i] = out[i]&^opaque | texel(alphas>>(4*i)&15)*17<<24
	}
}

func decodeBC3(out *texels, block []byte) {
	decodeBC1Colour(out, block[8:], false, 0)
	decodeBC4Channel(out, block, 3)
}

func decodeBC4(out *texels, block []byte) {
	out.fill(16, opaque)
	decodeBC4Channel(out, block, 0)
}

func decodeBC5(out *texels, block []byte) {
	decodeBC4(out, block)
	decodeBC4Channel(out, block[8:], 1)
}

// decodeBC1Colour lets the order of the ends select three colours and black, if mayHaveBlack.
func decodeBC1Colour(out *texels, block []byte, mayHaveBlack bool, black texel) {
	first, second := int(binary.LittleEndian.Uint16(block)), int(binary.LittleEndian.Uint16(block[2:]))
	palette := [4]texel{from565(first), from565(second), opaque, opaque}
	three := mayHaveBlack && first <= second
	for c := range 3 {
		a, b := palette[0].channel(c), palette[1].channel(c)
		if three {
			palette[2] |= texel((a+b)/2) << (8 * c)
		} else {
			palette[2] |= texel((2*a+b)/3) << (8 * c)
			palette[3] |= texel((a+2*b)/3) << (8 * c)
		}
	}
	if three {
		palette[3] = black
	}
	codes := binary.LittleEndian.Uint32(block[4:])
	for i := range 16 {
		out[i] = palette[codes>>(2*i)&3]
	}
}

func from565(c int) texel {
	return rgba(widen(c>>11, 5, 8), widen(c>>5&63, 6, 8), widen(c&31, 5, 8), 255)
}

func decodeBC4Channel(out *texels, block []byte, channel int) {
	a, b := int(block[0]), int(block[1])
	palette := [8]int{0: a, 1: b, 6: 0, 7: 255}
	if a > b {
		for i := 1; i < 7; i++ {
			palette[i+1] = ((7-i)*a + i*b) / 7
		}
	} else {
		for i := 1; i < 5; i++ {
			palette[i+1] = ((5-i)*a + i*b) / 5
		}
	}
	codes := binary.LittleEndian.Uint64(block) >> 16
	for i := range 16 {
		out[i] = out[i].with(channel, texel(palette[codes>>(3*i)&7])*0x01010101)
	}
}

// narrow returns the nearest value of so many bits to a byte.
func narrow(value, bits int) int { return (value*(1<<bits-1) + 127) / 255 }

func flatBC1(block []byte, colour texel) {
	end := uint64(narrow(colour.channel(0), 5)<<11 | narrow(colour.channel(1), 6)<<5 | narrow(colour.channel(2), 5))
	binary.LittleEndian.PutUint64(block, end|end<<16)
}

func flatBC2(block []byte, colour texel) {
	binary.LittleEndian.PutUint64(block, uint64(narrow(colour.channel(3), 4))*0x1111_1111_1111_1111)
	flatBC1(block[8:], colour)
}

func flatBC3(block []byte, colour texel) {
	binary.LittleEndian.PutUint64(block, uint64(colour.channel(3)))
	flatBC1(block[8:], colour)
}
