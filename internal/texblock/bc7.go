package texblock

import "math/bits"

// bc7Mode gives the width of each field of a block.
type bc7Mode struct {
	subsets, partition, rotation, selection int
	colour, alpha                           int
	// A P-bit is one more bit below all channels, of an end or of both ends of a subset.
	endP, sharedP bool
	index         [2]int
}

var bc7Modes = [8]bc7Mode{
	{subsets: 3, partition: 4, colour: 4, endP: true, index: [2]int{3}},
	{subsets: 2, partition: 6, colour: 6, sharedP: true, index: [2]int{3}},
	{subsets: 3, partition: 6, colour: 5, index: [2]int{2}},
	{subsets: 2, partition: 6, colour: 7, endP: true, index: [2]int{2}},
	{subsets: 1, rotation: 2, selection: 1, colour: 5, alpha: 6, index: [2]int{2, 3}},
	{subsets: 1, rotation: 2, colour: 7, alpha: 8, index: [2]int{2, 2}},
	{subsets: 1, colour: 7, alpha: 7, endP: true, index: [2]int{4}},
	{subsets: 2, partition: 6, colour: 5, alpha: 5, endP: true, index: [2]int{2}},
}

func (m *bc7Mode) channels() int { return 3 + min(m.alpha, 1) }

func (m *bc7Mode) bits(channel int) int {
	if channel == 3 {
		return m.alpha
	}
	return m.colour
}

// bc7Weights is indexed by the bits in an index.
var bc7Weights = [5][16]byte{
	2: {0, 21, 43, 64},
	3: {0, 9, 18, 27, 37, 46, 55, 64},
	4: {0, 4, 9, 13, 17, 21, 26, 30, 34, 38, 43, 47, 51, 55, 60, 64},
}

func decodeBC7(out *texels, block []byte) {
	if block[0] == 0 {
		out.fill(16, 0)
		return
	}
	s, number := load(block), bits.TrailingZeros8(block[0])
	mode := &bc7Modes[number]
	s.take(number + 1)
	pattern := bc7Patterns[mode.subsets][s.take(mode.partition)]
	rotation, selection := s.take(mode.rotation), s.take(mode.selection)
	ends := mode.readEnds(&s)

	var weights [2][16]byte
	for plane, width := range mode.index {
		if width == 0 {
			weights[1] = weights[0]
			break
		}
		for i := range 16 {
			weights[plane][i] = bc7Weights[width][s.take(width-int(pattern.anchors>>i&1))]
		}
	}
	for i := range 16 {
		pair := ends[2*pattern.subset(i):]
		out[i] = blend(pair[0], pair[1], weights[selection][i]).with(3, blend(pair[0], pair[1], weights[1-selection][i]))
		if rotation != 0 {
			out[i] = out[i].swapAlpha(rotation - 1)
		}
	}
}

func (m *bc7Mode) readEnds(s *stream) (ends [6]lanes) {
	var stored [6][4]int
	for c := range m.channels() {
		for e := range 2 * m.subsets {
			stored[e][c] = s.take(m.bits(c))
		}
	}
	p, pBits := 0, 0
	for e := range 2 * m.subsets {
		if m.endP || m.sharedP && e%2 == 0 {
			p, pBits = s.take(1), 1
		}
		end := [4]int{3: 255}
		for c := range m.channels() {
			end[c] = widen(stored[e][c]<<pBits|p, m.bits(c)+pBits, 8)
		}
		ends[e] = rgba(end[0], end[1], end[2], end[3]).lanes()
	}
	return ends
}
