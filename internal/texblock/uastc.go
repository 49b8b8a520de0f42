package texblock

import "math/bits"

// uastcMode is the layout of a UASTC block, and what it corresponds to in ASTC and BC7.
type uastcMode struct {
	code, codeBits int
	// hintBits help in transcoding to ETC and BC1, which would lose too much.
	hintBits int
	// kind is ASTC's colour endpoint mode, and quant indexes quants.
	kind, quant        int
	weightBits, planes int
	patterns           []uastcPattern
	astc, bc7          int
}

const uastcSolid = 8

var uastcModes = [19]uastcMode{
	{0x01, 4, 15, rgbDirect, 19, 4, 1, undivided, 578, 6},
	{0x35, 6, 15, rgbDirect, 20, 2, 1, undivided, 66, 3},
	{0x1d, 5, 15, rgbDirect, 8, 3, 1, halves, 83, 1},
	{0x03, 5, 15, rgbDirect, 7, 2, 1, thirds, 66, 2},
	{0x13, 5, 15, rgbDirect, 12, 2, 1, halves, 66, 3},
	{0x0b, 5, 15, rgbDirect, 20, 3, 1, undivided, 83, 6},
	{0x1b, 5, 15, rgbDirect, 18, 2, 2, undivided, 1090, 5},
	{0x07, 5, 15, rgbDirect, 12, 2, 1, mergedThirds, 66, 2},
	uastcSolid: {code: 0x17, codeBits: 5},
	{0x0f, 5, 23, rgbaDirect, 8, 2, 1, halves, 66, 7},
	{0x02, 3, 17, rgbaDirect, 13, 4, 1, undivided, 578, 6},
	{0x00, 2, 17, rgbaDirect, 13, 2, 2, undivided, 1090, 5},
	{0x06, 3, 17, rgbaDirect, 19, 3, 1, undivided, 83, 6},
	{0x1f, 5, 23, rgbaDirect, 20, 1, 2, undivided, 1089, 5},
	{0x0d, 5, 23, rgbaDirect, 20, 2, 1, undivided, 66, 6},
	{0x05, 7, 23, luminanceAlpha, 20, 4, 1, undivided, 578, 6},
	{0x15, 6, 23, luminanceAlpha, 20, 2, 1, halves, 66, 7},
	{0x25, 6, 23, luminanceAlpha, 20, 2, 2, undivided, 1090, 5},
	{0x09, 4, 15, rgbDirect, 11, 5, 1, undivided, 595, 6},
}

// uastcModeOf is indexed by a block's first seven bits. One code is reserved.
var uastcModeOf = func() (table [128]*uastcMode) {
	for i := range uastcModes {
		mode := &uastcModes[i]
		for code := mode.code; code < len(table); code += 1 << mode.codeBits {
			table[code] = mode
		}
	}
	return table
}()

// weightQuants gives the index in quants of weights of so many bits.
var weightQuants = [6]int{1: 0, 2: 2, 3: 5, 4: 8, 5: 11}

// uastcPattern is a partition that ASTC, by its seed, and BC7, by its number, both have.
type uastcPattern struct {
	subsets, seed, bc7 int
	subset             [16]byte
	// anchors has a bit for the first texel of each subset.
	anchors uint16
}

var (
	undivided = newPatterns(1, []int{0}, []int{0})
	halves    = newPatterns(2,
		[]int{28, 20, 16, 29, 91, 9, 107, 72, 149, 204, 50, 114, 496, 17, 78, 39, 252, 828, 43, 156, 116, 210, 476, 273, 684, 359, 246, 195, 694, 524},
		[]int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 29, 32, 33, 52})
	thirds = newPatterns(3,
		[]int{260, 74, 32, 156, 183, 15, 745, 0, 335, 902, 254},
		[]int{4, 8, 9, 10, 11, 12, 13, 20, 35, 36, 57})
	// mergedThirds have three subsets in BC7, two of them alike.
	mergedThirds = newPatterns(2,
		[]int{36, 48, 61, 137, 161, 183, 226, 281, 302, 307, 479, 495, 593, 594, 605, 799, 812, 988, 993},
		[]int{10, 11, 0, 2, 8, 13, 1, 33, 40, 20, 21, 58, 3, 32, 59, 34, 20, 14, 31})
)

func newPatterns(subsets int, seeds, bc7 []int) []uastcPattern {
	patterns := make([]uastcPattern, len(seeds))
	for n, seed := range seeds {
		p, source, seen := &patterns[n], newPartition(seed, subsets, 16), 0
		p.subsets, p.seed, p.bc7 = subsets, seed, bc7[n]
		for i := range p.subset {
			subset := source.subset(i&3, i>>2)
			if p.subset[i] = byte(subset); seen>>subset&1 == 0 {
				p.anchors, seen = p.anchors|1<<i, seen|1<<subset
			}
		}
	}
	return patterns
}

// uastcBlock is a block taken apart. Without a mode it is all of one colour.
type uastcBlock struct {
	mode    *uastcMode
	colour  texel
	pattern *uastcPattern
	// second is the channel that follows the second plane of weights.
	second  int
	stored  [maxEnds]byte
	weights [2][16]byte
}

func (b *uastcBlock) unpack(block []byte) {
	b.colour = errorColor
	s, mode := load(block), uastcModeOf[block[0]&127]
	if mode == nil {
		return
	}
	s.take(mode.codeBits + mode.hintBits)
	if mode == &uastcModes[uastcSolid] {
		b.colour = texel(s.take(32))
		return
	}
	pattern := s.take(bits.Len(uint(len(mode.patterns) - 1)))
	if pattern >= len(mode.patterns) {
		return
	}
	b.mode, b.pattern, b.second = mode, &mode.patterns[pattern], noChannel
	if mode.planes == 2 {
		if b.second = 3; mode.kind != luminanceAlpha {
			b.second = s.take(2)
		}
	}
	readUASTCEnds(&s, quants[mode.quant], b.values())

	// Half of the weights fit in a word, which is quicker to shift.
	width, anchors := mode.weightBits, b.pattern.anchors
	for first := 0; first < 16; first += 8 {
		word := uint64(s.take((8*width - bits.OnesCount8(byte(anchors>>first))) * mode.planes))
		for i := first; i < first+8; i++ {
			count := (width - int(anchors>>i&1)) & 7
			mask := byte(1<<count - 1)
			if b.weights[0][i], word = byte(word)&mask, word>>count; mode.planes == 2 {
				b.weights[1][i], word = byte(word)&mask, word>>count
			}
		}
	}
}

func (b *uastcBlock) values() []byte { return b.stored[:b.pattern.subsets*valuesIn(b.mode.kind)] }

// readUASTCEnds reads all the digits, as plain numbers, and then all the low bits.
func readUASTCEnds(s *stream, q quant, values []byte) {
	switch q.base {
	case 3:
		for first := 0; first < len(values); first += 5 {
			group := values[first:min(first+5, len(values))]
			number := byte(s.take((8*len(group) + 4) / 5))
			for i := range group {
				group[i], number = number%3, number/3
			}
		}
	case 5:
		for i := 0; i < len(values); i += 3 {
			number := byte(s.take(7))
			values[i], values[i+1], values[i+2] = number%5, number/5%5, number/25%5
		}
	}
	for i, digit := range values {
		values[i] = digit<<q.bits | byte(s.take(q.bits))
	}
}

// ends returns each subset's pair. Unlike ASTC's, their order means nothing.
func (b *uastcBlock) ends() (ends [3][2]texel) {
	value, size := &endValues[b.mode.quant], valuesIn(b.mode.kind)
	for i := range 2 * b.pattern.subsets {
		v := b.stored[i/2*size+i&1:]
		end := texel(value[v[0]])
		switch b.mode.kind {
		case luminanceAlpha:
			end = end*0x010101 | texel(value[v[2]])<<24
		case rgbDirect:
			end |= texel(value[v[2]])<<8 | texel(value[v[4]])<<16 | opaque
		default:
			end |= texel(value[v[2]])<<8 | texel(value[v[4]])<<16 | texel(value[v[6]])<<24
		}
		ends[i/2][i&1] = end
	}
	return ends
}

// decodeUASTC rounds as for linear values even in sRGB, as the reference transcoder does.
func decodeUASTC(out *texels, block []byte) {
	var b uastcBlock
	if b.unpack(block); b.mode == nil {
		out.fill(16, b.colour)
		return
	}
	var ends [4][2]lanes
	for s, pair := range b.ends() {
		ends[s] = [2]lanes{pair[0].lanes(), pair[1].lanes()}
	}
	weights := &weightValues[weightQuants[b.mode.weightBits]]
	for i, subset := range &b.pattern.subset {
		pair := &ends[subset&3]
		out[i] = blendWide(pair[0], pair[1], weights[b.weights[0][i]&31])
	}
	if b.second != noChannel {
		for i, weight := range &b.weights[1] {
			out[i] = out[i].with(b.second, blendWide(ends[0][0], ends[0][1], weights[weight&31]))
		}
	}
}
