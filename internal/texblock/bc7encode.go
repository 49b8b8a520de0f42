package texblock

import "math/bits"

// bc7Block is a block whose ends are not yet quantized, nor its anchors in order.
type bc7Block struct {
	mode, partition, rotation int
	ends                      [3][2]texel
	indices                   [2][16]byte
}

func (b *bc7Block) encode(block []byte) {
	mode := &bc7Modes[b.mode]
	pattern := bc7Patterns[mode.subsets][b.partition]
	flips := b.orderAnchors(mode, pattern)

	var stored [6]texel
	pBits, pCount := 0, 0
	for s, pair := range b.ends[:mode.subsets] {
		var p int
		switch {
		case mode.sharedP:
			p = mode.bestP(pair[:]...)
			stored[2*s], stored[2*s+1] = mode.quantize(pair[0], p), mode.quantize(pair[1], p)
			pBits, pCount = pBits|p<<pCount, pCount+1
		case mode.endP:
			for e, end := range pair {
				p = mode.bestP(end)
				stored[2*s+e] = mode.quantize(end, p)
				pBits, pCount = pBits|p<<pCount, pCount+1
			}
		default:
			stored[2*s], stored[2*s+1] = mode.quantize(pair[0], noP), mode.quantize(pair[1], noP)
		}
	}

	var w writer
	w.put(1<<b.mode, b.mode+1)
	w.put(b.partition|b.rotation, mode.partition+mode.rotation)
	for c := range mode.channels() {
		width := mode.bits(c)
		for _, end := range stored[:2*mode.subsets] {
			w.put(end.channel(c), width)
		}
	}
	w.put(pBits, pCount)
	for plane, width := range mode.index {
		if width == 0 {
			break
		}
		packed, count := 0, 0
		for i, index := range b.indices[plane] {
			packed |= int(index^flips[plane][pattern.subset(i)]) << (count & 63)
			count += width - int(pattern.anchors>>i&1)
		}
		w.put(packed, count)
	}
	w.store(block)
}

// orderAnchors swaps ends where an anchor's index has the top bit, which is not
// stored. It returns what inverts the indices to match, by plane and subset.
func (b *bc7Block) orderAnchors(mode *bc7Mode, pattern bc7Pattern) (flips [2][4]byte) {
	channels := [2]texel{^texel(0)}
	if mode.index[1] != 0 {
		channels = [2]texel{^opaque, opaque}
	}
	for anchors := pattern.anchors; anchors != 0; anchors &= anchors - 1 {
		i := bits.TrailingZeros16(anchors)
		for plane, width := range mode.index {
			if s := pattern.subset(i); width != 0 && b.indices[plane][i]>>(width-1) != 0 {
				differ := (b.ends[s][0] ^ b.ends[s][1]) & channels[plane]
				b.ends[s][0], b.ends[s][1] = b.ends[s][0]^differ, b.ends[s][1]^differ
				flips[plane][s] = 1<<width - 1
			}
		}
	}
	return flips
}

// noP is the P-bit of a mode that has none.
const noP = 2

// nearest is the closest stored value to a byte, and how far off it is.
type nearest struct{ stored, miss byte }

// bc7Nearest is indexed by the stored bits less 5, the P-bit and the byte.
var bc7Nearest = func() (table [4][noP + 1][256]nearest) {
	for width := 5; width <= 8; width++ {
		for p := range noP + 1 {
			miss := func(stored, value int) int {
				if p == noP || width == 8 {
					return abs(widen(stored, width, 8) - value)
				}
				return abs(widen(stored<<1|p, width+1, 8) - value)
			}
			stored := 0
			for value := range 256 {
				if stored+1 < 1<<width && miss(stored+1, value) < miss(stored, value) {
					stored++
				}
				table[width-5][p][value] = nearest{byte(stored), byte(miss(stored, value))}
			}
		}
	}
	return table
}()

func abs(v int) int { return max(v, -v) }

func (m *bc7Mode) quantize(end texel, p int) texel {
	colour, alpha := &bc7Nearest[m.colour-5][p], &bc7Nearest[max(m.alpha-5, 0)][p]
	return texel(colour[byte(end)].stored) | texel(colour[byte(end>>8)].stored)<<8 |
		texel(colour[byte(end>>16)].stored)<<16 | texel(alpha[byte(end>>24)].stored)<<24
}

// bestP returns the P-bit that brings ends closest. What is opaque or clear stays exactly so.
func (m *bc7Mode) bestP(ends ...texel) int {
	if alpha := ends[0].channel(3); m.alpha != 0 && (alpha == 0 || alpha == 255) {
		return alpha & 1
	}
	table, gain := &bc7Nearest[m.colour-5], 0
	for _, end := range ends {
		for c := range m.channels() {
			even, odd := int(table[0][end.channel(c)].miss), int(table[1][end.channel(c)].miss)
			gain += even*even - odd*odd
		}
	}
	return min(max(gain, 0), 1)
}

// flatBC7 is exact: a third of the way between two 7-bit ends reaches any byte.
func flatBC7(block []byte, colour texel) {
	var w writer
	w.put(1<<5, 8)
	for c := range 3 {
		value := colour.channel(c)
		w.put(value>>1, 7)
		w.put(value>>1+value&1-value>>7, 7)
	}
	w.put(colour.channel(3)*0x101, 16)
	w.put(0x5555_5555>>1|1, 31)
	w.store(block)
}
