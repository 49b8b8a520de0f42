package texblock

import "slices"

// etc1sToBC7 uses mode 6, whose 16 steps come close to the four colours. Where one
// channel is clamped they bend away from a line, and mode 5 may fit that channel apart.
func etc1sToBC7(out, block []byte) {
	b := loadETC1S(block)
	palette := b.palette()
	if first := b.selector(0); b.selectors == first*0x5555_5555 {
		flatBC7(out, palette[first])
		return
	}
	straight := b.fit(&palette, 4)
	if straight.miss() > tolerableMiss {
		apart := slices.Index(straight.misses[:], slices.Max(straight.misses[:]))
		var values [4]byte
		for i, colour := range palette {
			values[i], palette[i] = byte(colour.channel(apart)), colour.with(apart, ^texel(0))
		}
		if rest, one := b.fit(&palette, 2), b.fitChannel(&values); rest.miss()+one.miss() < straight.miss() {
			encodeMode5(out, &rest, &one, apart+1)
			return
		}
	}
	to := bc7Block{mode: 6, ends: [3][2]texel{straight.ends}}
	straight.index(&to.indices[0])
	to.encode(out)
}

// etc1sAlphaToBC7 uses mode 5, which has separate indices for alpha, unless the block is opaque.
func etc1sAlphaToBC7(out, block []byte) {
	colour, alpha := loadETC1S(block), loadETC1S(block[8:])
	if _, least, _ := alpha.counts(); alpha.alphas()[least] == 255 {
		etc1sToBC7(out, block)
		return
	}
	palette := colour.palette()
	colours, alphas := colour.fit(&palette, 2), alpha.fitChannel(alpha.alphas())
	encodeMode5(out, &colours, &alphas, 0)
}

func encodeMode5(out []byte, colours, channel *line, rotation int) {
	to := bc7Block{mode: 5, rotation: rotation}
	for e := range 2 {
		to.ends[0][e] = colours.ends[e].with(3, channel.ends[e]<<24)
	}
	colours.index(&to.indices[0])
	channel.index(&to.indices[1])
	to.encode(out)
}

// tolerableMiss is 2 off in each channel of each texel.
const tolerableMiss = 16 * 3 * 2 * 2

// line stands in for a block's palette.
type line struct {
	block etc1sBlock
	ends  [2]texel
	// steps is the BC7 index of each selector.
	steps [4]byte
	// misses is the squared error in each channel.
	misses rgb
}

func (l *line) miss() int { return l.misses[0] + l.misses[1] + l.misses[2] }

func (l *line) index(indices *[16]byte) {
	for i := range indices {
		indices[i] = l.steps[l.block.selector(i)]
	}
}

// fitChannel fits single values as red, and keeps ends of 0 and 255 exact.
func (b etc1sBlock) fitChannel(values *[4]byte) line {
	return b.fit(&[4]texel{texel(values[0]), texel(values[1]), texel(values[2]), texel(values[3])}, 2)
}

// fit returns a line through the colours that the block uses, for indices of so many bits.
func (b etc1sBlock) fit(palette *[4]texel, width int) line {
	counts, least, greatest := b.counts()
	best := b.lineBetween(palette, &counts, least, greatest, width)
	if width == 2 && greatest-least == 2 && best.miss() > 0 {
		// Four steps have no middle, but are spaced much as the whole palette is.
		if whole := b.lineBetween(palette, &counts, 0, 3, width); whole.miss() < best.miss() {
			best = whole
		}
	}
	if best.miss() > tolerableMiss/2 {
		best.refine(palette, &counts, width)
	}
	return best
}

func (b etc1sBlock) lineBetween(palette *[4]texel, counts *[4]int, low, high, width int) line {
	l := line{block: b, ends: [2]texel{palette[low], palette[high]}}
	if l.ends[0] == l.ends[1] {
		return l
	}
	// No channel falls as the selector rises, so lanes can be subtracted.
	start := l.ends[0].lanes()
	axis := l.ends[1].lanes() - start
	length := dot(axis, axis)
	l.steps[high] = 1<<width - 1
	for s := low + 1; s < high; s++ {
		l.steps[s] = bc7Indices[width][(64*dot(palette[s].lanes()-start, axis)+length/2)/length]
		l.addMiss(palette[s], counts[s], bc7Weights[width][l.steps[s]])
	}
	return l
}

func (l *line) addMiss(want texel, count int, weight byte) {
	got := blend(l.ends[0].lanes(), l.ends[1].lanes(), weight)
	for c := range l.misses {
		off := got.channel(c) - want.channel(c)
		l.misses[c] += count * off * off
	}
}

// dot ignores alpha.
func dot(a, b lanes) uint32 {
	return uint32(uint16(a))*uint32(uint16(b)) + uint32(uint16(a>>16))*uint32(uint16(b>>16)) + uint32(uint16(a>>32))*uint32(uint16(b>>32))
}

// refine moves the ends to the least squares.
func (l *line) refine(palette *[4]texel, counts *[4]int, width int) {
	var lows, highs, mixed int
	var toLow, toHigh rgb
	for s, count := range counts {
		high := int(bc7Weights[width][l.steps[s]])
		low := 64 - high
		lows, highs, mixed = lows+count*low*low, highs+count*high*high, mixed+count*low*high
		for c := range 3 {
			toLow[c] += count * low * palette[s].channel(c)
			toHigh[c] += count * high * palette[s].channel(c)
		}
	}
	if lows*highs == mixed*mixed {
		return
	}
	scale, isColour := 64/float64(lows*highs-mixed*mixed), palette[0]&opaque != 0
	for c := range 3 {
		for e, sum := range [2]int{highs*toLow[c] - mixed*toHigh[c], lows*toHigh[c] - mixed*toLow[c]} {
			if old := l.ends[e].channel(c); isColour || old != 0 && old != 255 {
				l.ends[e] = l.ends[e].with(c, texel(clamp8(int(float64(sum)*scale+0.5)))<<(8*c))
			}
		}
	}
	l.misses = rgb{}
	for s, count := range counts {
		l.addMiss(palette[s], count, bc7Weights[width][l.steps[s]])
	}
}
