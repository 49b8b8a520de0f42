package texblock

import (
	"encoding/binary"
	"math"
	"math/bits"
	"sync/atomic"
)

// etc1sBlock is one base colour, which each texel's selector makes lighter or darker.
type etc1sBlock struct {
	red, green, blue, intensity byte
	selectors                   uint32
}

func loadETC1S(block []byte) etc1sBlock {
	return etc1sBlock{block[0] & 31, block[1] & 31, block[2] & 31, block[3] & 7, binary.LittleEndian.Uint32(block[4:])}
}

// etc1sValues is indexed by intensity table, base value and selector.
var etc1sValues = func() (table [8][32][4]byte) {
	for intensity, modifiers := range etcModifiers {
		for base := range 32 {
			for selector, modifier := range modifiers {
				table[intensity][base][selector] = byte(clamp8(widen(base, 5, 8) + modifier))
			}
		}
	}
	return table
}()

func (b etc1sBlock) palette() (colours [4]texel) {
	values := &etc1sValues[b.intensity]
	r, g, blue := &values[b.red], &values[b.green], &values[b.blue]
	for i := range colours {
		colours[i] = texel(r[i]) | texel(g[i])<<8 | texel(blue[i])<<16 | opaque
	}
	return colours
}

func (b etc1sBlock) alphas() *[4]byte { return &etc1sValues[b.intensity][b.green] }

func (b etc1sBlock) selector(i int) uint32 { return b.selectors >> (2 * i & 31) & 3 }

// counts returns how many texels have each selector, and the least and greatest in use.
func (b etc1sBlock) counts() (counts [4]int, least, greatest int) {
	const even = 0x5555_5555
	low, high := b.selectors&even, b.selectors>>1&even
	counts = [4]int{bits.OnesCount32(even &^ (low | high)), bits.OnesCount32(low &^ high), bits.OnesCount32(high &^ low), bits.OnesCount32(low & high)}
	for greatest = 3; counts[greatest] == 0; {
		greatest--
	}
	for counts[least] == 0 {
		least++
	}
	return counts, least, greatest
}

func decodeETC1S(out *texels, block []byte) {
	b := loadETC1S(block)
	palette := b.palette()
	for i := range 16 {
		out[i] = palette[b.selector(i)]
	}
}

func decodeETC1SAlpha(out *texels, block []byte) {
	colour, alpha := loadETC1S(block), loadETC1S(block[8:])
	palette, alphas := colour.palette(), alpha.alphas()
	for i := range 16 {
		out[i] = palette[colour.selector(i)]&^opaque | texel(alphas[alpha.selector(i)])<<24
	}
}

// etc1sToETC2 loses nothing.
func etc1sToETC2(out, block []byte) { loadETC1S(block).toETC2(out) }

// etcIndexBits places the indices of a block's first row of selectors.
var etcIndexBits = func() (table [256]uint32) {
	for row := range table {
		for x := range 4 {
			table[row] |= [4]uint32{0x10001, 0x10000, 0, 1}[row>>(2*x)&3] << (4 * x)
		}
	}
	return table
}()

func (b etc1sBlock) toETC2(out []byte) {
	const differential = 2
	out[0], out[1], out[2], out[3] = b.red<<3, b.green<<3, b.blue<<3, b.intensity<<5|b.intensity<<2|differential
	var indices uint32
	for y := range 4 {
		indices |= etcIndexBits[byte(b.selectors>>(8*y))] << y
	}
	binary.BigEndian.PutUint32(out[4:], indices)
}

// etc1sAlphaToETC2 keeps the colour, and finds the closest EAC block for alpha.
func etc1sAlphaToETC2(out, block []byte) {
	etc1sToETC2(out[8:], block)
	b := loadETC1S(block[8:])
	_, least, greatest := b.counts()
	known := &eacFits[b.intensity][b.green][least][greatest]
	fit := known.Load()
	if fit == 0 {
		fit = fitEAC(b.alphas()[least:greatest+1], least)
		known.Store(fit)
	}
	packed := uint64(fit>>16) << 48
	for i := range 16 {
		packed |= uint64(fit>>(3*b.selector(i))&7) << (45 - 3*transposed(i))
	}
	binary.BigEndian.PutUint64(out, packed)
}

// eacFits remembers fitEAC, since few of its cases occur in an image.
var eacFits [8][32][4][4]atomic.Uint32

// fitEAC returns the two bytes that start an EAC block, above 16 bits with the
// index for each selector. values belong to the selectors from first on.
func fitEAC(values []byte, first int) (fit uint32) {
	low, high := int(values[0]), int(values[len(values)-1])
	leastMiss := math.MaxInt
	try := func(base, multiplier, table int) {
		candidate, total := uint32(base<<24|multiplier<<20|table<<16), 0
		for i, value := range values {
			best, miss := 0, math.MaxInt
			for index, modifier := range &eacModifiers[table] {
				if off := abs(clamp8(base+multiplier*modifier) - int(value)); off < miss {
					best, miss = index, off
				}
			}
			if value == 0 || value == 255 {
				miss *= 256 // what is opaque or clear stays so
			}
			candidate, total = candidate|uint32(best)<<(3*(first+i)), total+miss*miss
		}
		if total < leastMiss {
			fit, leastMiss = candidate, total
		}
	}
	for table, modifiers := range &eacModifiers {
		step := (high - low) / (modifiers[7] - modifiers[3])
		for multiplier := min(max(step, 1), 15); multiplier <= min(step+2, 15); multiplier++ {
			for offset := -2; offset <= 2; offset++ {
				try(clamp8((low+high+multiplier)/2+offset), multiplier, table)
			}
		}
	}
	return fit
}
