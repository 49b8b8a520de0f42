package texblock

import "math/bits"

// footprint is the size of an ASTC block.
type footprint struct {
	width, height int
	srgb          bool
}

// grid is a block's weights, which may be fewer than its texels.
type grid struct {
	width, height, planes int
	// quant indexes quants.
	quant int
}

const (
	voidExtent = 0x1fc
	maxWeights = 64
	maxEnds    = 18
)

// gridOf reads a block mode. A reserved one has no planes.
func gridOf(mode int) grid {
	a, b := mode>>5&3, mode>>7&3
	g, precise := grid{planes: 1 + mode>>10}, mode>>9&1
	rangeBits := mode & 3
	if rangeBits == 0 {
		rangeBits = mode >> 2 & 3
	}
	switch layout := mode >> 2 & 3; {
	case rangeBits == 0:
		return grid{}
	case mode&3 != 0 && layout < 2:
		g.width, g.height = b+4+4*layout, a+2
	case mode&3 != 0 && layout == 2:
		g.width, g.height = a+2, b+8
	case mode&3 != 0 && b < 2:
		g.width, g.height = a+2, b+6
	case mode&3 != 0:
		g.width, g.height = b, a+2
	case b == 0:
		g.width, g.height = 12, a+2
	case b == 1:
		g.width, g.height = a+2, 12
	case b == 2:
		g, precise = grid{width: a + 6, height: mode>>9 + 6, planes: 1}, 0
	case a < 2:
		g.width, g.height = 6+4*a, 10-4*a
	default:
		return grid{}
	}
	g.quant = 2*rangeBits + mode>>4&1 - 2 + 6*precise
	return g
}

func (f footprint) decode(out *texels, block []byte) {
	if !f.decodeLegal(out, load(block)) {
		out.fill(f.width*f.height, errorColor)
	}
}

func (f footprint) decodeLegal(out *texels, whole stream) bool {
	s := whole
	mode := s.take(11)
	if mode&0x1ff == voidExtent {
		return f.decodeVoid(out, whole)
	}
	g, subsets := gridOf(mode), s.take(2)+1
	count := g.width * g.height * g.planes
	weightBits := quants[g.quant].size(count)
	if count > maxWeights || weightBits < 24 || weightBits > 96 || g.width > f.width || g.height > f.height || g.planes == 2 && subsets == 4 {
		return false
	}

	// What does not fit before the ends lies just below the weights.
	start, end := 17, 128-weightBits
	below := func(count int) int {
		end -= count
		rest := whole.from(end)
		return rest.take(count)
	}
	var kinds [4]int
	seed := 0
	if subsets == 1 {
		kinds[0] = s.take(4)
	} else {
		start, seed = 29, s.take(10)
		class, field := s.take(2), s.take(4)
		if class != 0 {
			field |= below(3*subsets-4) << 4
		}
		for i := range subsets {
			if kinds[i] = field; class != 0 {
				kinds[i] = (class-1+field>>i&1)<<2 | field>>(subsets+2*i)&3
			}
		}
	}
	second := noChannel
	if g.planes == 2 {
		second = below(2)
	}
	ends, legal := readASTCEnds(s, end-start, kinds[:subsets])
	if !legal {
		return false
	}

	var weights [maxWeights]byte
	quants[g.quant].read(stream{bits.Reverse64(whole.high), bits.Reverse64(whole.low)}, weights[:count])
	for i, stored := range weights[:count] {
		weights[i] = weightValues[g.quant][stored]
	}
	f.paint(out, g, &weights, newPartition(seed, subsets, f.width*f.height), &ends, second)
	return true
}

// paint stretches the grid over the block.
func (f footprint) paint(out *texels, g grid, weights *[maxWeights]byte, p partition, ends *[4][2]lanes, second int) {
	stepX, stepY := (1024+f.width/2)/(f.width-1)*(g.width-1), (1024+f.height/2)/(f.height-1)*(g.height-1)
	mix := blendWide
	if f.srgb {
		mix = blend
	}
	for y := range f.height {
		gy := (y*stepY + 32) >> 6
		for x := range f.width {
			gx := (x*stepX + 32) >> 6
			pair := &ends[p.subset(x, y)]
			colour := mix(pair[0], pair[1], g.weight(weights, gx, gy, 0))
			if second != noChannel {
				colour = colour.with(second, mix(pair[0], pair[1], g.weight(weights, gx, gy, 1)))
			}
			out[y*f.width+x] = colour
		}
	}
}

// weight interpolates at a place in sixteenths. Neighbours past the edge count for nothing.
func (g grid) weight(weights *[maxWeights]byte, x, y, plane int) byte {
	at, down := (y>>4*g.width+x>>4)*g.planes+plane, g.width*g.planes
	get := func(i int) int { return int(weights[i&(maxWeights-1)]) }
	x, y = x&15, y&15
	both := (x*y + 8) >> 4
	return byte((get(at)*(16-x-y+both) + get(at+g.planes)*(x-both) + get(at+down)*(y-both) + get(at+down+g.planes)*both + 8) >> 4)
}

func (f footprint) decodeVoid(out *texels, s stream) bool {
	const ldr, unbounded = 0xc00 | voidExtent, 1<<52 - 1
	bounded := s.low>>12 != unbounded
	if s.take(12) != ldr {
		return false
	}
	for range 2 {
		if low, high := s.take(13), s.take(13); bounded && low >= high {
			return false
		}
	}
	out.fill(f.width*f.height, rgba(s.take(16)>>8, s.take(16)>>8, s.take(16)>>8, s.take(16)>>8))
	return true
}

func flatASTC(block []byte, colour texel) {
	w := writer{stream{low: ^uint64(0x203)}, 64}
	for c := range 4 {
		w.put(colour.channel(c)*0x101, 16)
	}
	w.store(block)
}

// partition assigns texels to subsets: each subset has a sawtooth, and the highest wins.
type partition struct {
	subsets int
	waves   [4]struct{ x, y, phase int }
}

func newPartition(seed, subsets, texels int) partition {
	p := partition{subsets: subsets}
	if subsets == 1 {
		return p
	}
	random := hashSeed(uint32(seed + (subsets-1)*1024))
	shiftX, shiftY := 5, 5-seed>>1&1
	if subsets == 3 {
		shiftX = 6
	}
	if seed&1 == 1 {
		shiftX, shiftY = shiftY, shiftX
	}
	scale := 1
	if texels < 31 {
		scale = 2
	}
	for i := range subsets {
		x, y := random>>(8*i)&15, random>>(8*i+4)&15
		p.waves[i].x, p.waves[i].y, p.waves[i].phase = x*x>>shiftX*scale, y*y>>shiftY*scale, random>>(14-4*i)
	}
	return p
}

func (p *partition) subset(x, y int) int {
	best, highest := 0, -1
	for i, wave := range p.waves[:p.subsets] {
		if height := (wave.x*x + wave.y*y + wave.phase) & 63; height > highest {
			best, highest = i, height
		}
	}
	return best
}

func hashSeed(p uint32) int {
	p ^= p >> 15
	p *= 0xeede0891 // -(2¹⁷-1)(2⁷+1)(2⁴+1)
	p ^= p >> 5
	p += p << 16
	p ^= p >> 7
	p ^= p >> 3
	p ^= p << 6
	return int(p ^ p>>17)
}
