package texblock

import "encoding/binary"

// texel is RGBA8, with red in the lowest byte.
type texel uint32

const (
	opaque     texel = 0xff << 24
	errorColor       = opaque | 0xff00ff
	// noChannel is the channel of a second plane that is not there.
	noChannel = 4
)

func rgba(r, g, b, a int) texel { return texel(r | g<<8 | b<<16 | a<<24) }

func clamped(r, g, b, a int) texel { return rgba(clamp8(r), clamp8(g), clamp8(b), clamp8(a)) }

func clamp8(v int) int { return min(max(v, 0), 255) }

func (t texel) channel(c int) int { return int(t >> (8 * c & 31) & 0xff) }

// with takes channel c from other.
func (t texel) with(c int, other texel) texel {
	mask := texel(0xff) << (8 * c)
	return t&^mask | other&mask
}

// swapAlpha exchanges channel c with alpha.
func (t texel) swapAlpha(c int) texel {
	differ := texel(t.channel(c) ^ t.channel(3))
	return t ^ differ<<(8*c) ^ differ<<24
}

func (t *texels) fill(count int, colour texel) {
	for i := range t[:count] {
		t[i] = colour
	}
}

// lanes is a texel with 16 bits for each channel, so that all are interpolated at once.
type lanes uint64

const everyLane lanes = 0x0001_0001_0001_0001

func (t texel) lanes() lanes { return lanes(t&0x00ff00ff) | lanes(t&0xff00ff00)<<24 }

func (l lanes) texel() texel { return texel(l&0x00ff00ff) | texel(l>>24)&0xff00ff00 }

// blend interpolates by weight/64 as BC7 does, and ASTC for sRGB.
func blend(low, high lanes, weight byte) texel {
	return ((low*lanes(64-weight) + high*lanes(weight) + 32*everyLane) >> 6).texel()
}

// blendWide is ASTC's linear interpolation: the ends are widened to 16 bits by
// repeating them, and the top 8 bits of the result are kept.
func blendWide(low, high lanes, weight byte) texel {
	sum := low*lanes(64-weight) + high*lanes(weight)
	return ((sum + (sum+32*everyLane)>>8&(0xff*everyLane)) >> 6).texel()
}

// widen repeats a value's bits until they fill a larger field.
func widen(value, from, to int) int {
	wide := value << (to - from)
	for ; from < to; from *= 2 {
		wide |= wide >> from
	}
	return wide
}

// stream is a 128-bit block, read from its lowest bit.
type stream struct{ low, high uint64 }

func load(block []byte) stream {
	return stream{binary.LittleEndian.Uint64(block), binary.LittleEndian.Uint64(block[8:])}
}

// take reads up to 63 bits. Past the end they are zero.
func (s *stream) take(count int) int {
	n := uint(count) & 63
	value := s.low & (1<<n - 1)
	s.low, s.high = s.low>>n|s.high<<1<<(63-n), s.high>>n
	return int(value)
}

// from returns the stream without its first bits.
func (s stream) from(at int) stream {
	n := uint(at)
	return stream{s.low>>n | s.high<<(64-n) | s.high>>(n-64), s.high >> n}
}

// first returns the stream with zeros after count bits.
func (s stream) first(count int) stream {
	return stream{s.low & (1<<count - 1), s.high & (1<<max(count-64, 0) - 1)}
}

// writer fills a 128-bit block from its lowest bit.
type writer struct {
	stream
	at uint
}

// put writes a value that fits in count bits.
func (w *writer) put(value, count int) {
	v := uint64(value)
	if w.at < 64 {
		w.low |= v << w.at
		w.high |= v >> 1 >> (63 - w.at)
	} else {
		w.high |= v << (w.at & 63)
	}
	w.at += uint(count)
}

func (s stream) store(block []byte) {
	binary.LittleEndian.PutUint64(block[8:], s.high)
	binary.LittleEndian.PutUint64(block, s.low)
}
