package texblock

import (
	"math/bits"
	"slices"
)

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

	width, anchors := mode.weightBits, b.pattern.anchors
	for i := range 16 {
		count := width - int(anchors>>i&1)
		if b.weights[0][i] = byte(s.take(count)); mode.planes == 2 {
			b.weights[1][i] = byte(s.take(count))
		}
	}
}

func (b *uastcBlock) values() []byte { return b.stored[:b.pattern.subsets*valuesIn(b.mode.kind)] }

// readUASTCEnds reads all the digits, as plain numbers, and then all the low bits.
func readUASTCEnds(s *stream, q quant, values []byte) {
	switch q.base {
	case 3:
		for group := range slices.Chunk(values, 5) {
			number := byte(s.take((8*len(group) + 4) / 5))
			for i := range group {
				group[i], number = number%3, number/3
			}
		}
	case 5:
		for group := range slices.Chunk(values, 3) {
			number := byte(s.take(7))
			group[0], group[1], group[2] = number%5, number/5%5, number/25%5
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

// uastcToASTC loses nothing.
func uastcToASTC(out, block []byte) {
	var b uastcBlock
	if b.unpack(block); b.mode == nil {
		flatASTC(out, b.colour)
		return
	}
	mode, subsets := b.mode, b.pattern.subsets
	flips := b.orderEnds()
	var w, weights writer
	w.put(mode.astc|(subsets-1)<<11, 13)
	if subsets > 1 {
		w.put(b.pattern.seed, 12)
	}
	w.put(mode.kind, 4)
	quants[mode.quant].write(&w, b.values())
	for i, subset := range &b.pattern.subset {
		for plane := range mode.planes {
			weights.put(int(b.weights[plane][i]^flips[subset]), mode.weightBits)
		}
	}
	if b.second != noChannel {
		w.at = 126 - weights.at
		w.put(b.second, 2)
	}
	stream{w.low | bits.Reverse64(weights.high), w.high | bits.Reverse64(weights.low)}.store(out)
}

// orderEnds swaps the ends that ASTC would pull towards blue, and returns what
// inverts each subset's weights to match.
func (b *uastcBlock) orderEnds() (flips [3]byte) {
	if b.mode.kind == luminanceAlpha {
		return flips
	}
	value, size := &endValues[b.mode.quant], valuesIn(b.mode.kind)
	for s := range b.pattern.subsets {
		v := b.stored[s*size:][:size]
		if int(value[v[0]])+int(value[v[2]])+int(value[v[4]]) > int(value[v[1]])+int(value[v[3]])+int(value[v[5]]) {
			for i := 0; i < size; i += 2 {
				v[i], v[i+1] = v[i+1], v[i]
			}
			flips[s] = 1<<b.mode.weightBits - 1
		}
	}
	return flips
}

// bc7Indices gives the nearest index, by its bits and then by a weight in 64ths.
var bc7Indices = func() (table [len(bc7Weights)][65]byte) {
	for width := 2; width < len(table); width++ {
		weights, index := bc7Weights[width][:1<<width], 0
		for weight := range table[width] {
			if index+1 < len(weights) && 2*weight > int(weights[index]+weights[index+1]) {
				index++
			}
			table[width][weight] = byte(index)
		}
	}
	return table
}()

// uastcToBC7 keeps the partition, and rounds the ends and the weights.
func uastcToBC7(out, block []byte) {
	var b uastcBlock
	if b.unpack(block); b.mode == nil {
		flatBC7(out, b.colour)
		return
	}
	to, ends := bc7Block{mode: b.mode.bc7, partition: b.pattern.bc7}, b.ends()
	mode := &bc7Modes[to.mode]
	pattern := bc7Patterns[mode.subsets][to.partition]
	for anchors := pattern.anchors; anchors != 0; anchors &= anchors - 1 {
		i := bits.TrailingZeros16(anchors)
		to.ends[pattern.subset(i)] = ends[b.pattern.subset[i]]
	}
	if b.second < 3 {
		to.rotation = b.second + 1
		to.ends[0] = [2]texel{ends[0][0].swapAlpha(b.second), ends[0][1].swapAlpha(b.second)}
	}
	weights, indices := &weightValues[weightQuants[b.mode.weightBits]], &bc7Indices[mode.index[0]]
	for plane := range b.mode.planes {
		for i, weight := range &b.weights[plane] {
			to.indices[plane][i] = indices[weights[weight&31]]
		}
	}
	to.encode(out)
}
