package quickpng

import "encoding/binary"

// The ways in which a row is predicted from the pixels to its left and above.
const (
	filterNone = iota
	filterSub
	filterUp
	filterAverage
	filterPaeth
)

// A pixel is RGBA, with red in the lowest byte. Its channels are worked on together.
type pixel uint32

const (
	opaque  pixel = 0xff000000
	topBits pixel = 0x80808080
)

func load(b []byte) pixel      { return pixel(binary.LittleEndian.Uint32(b)) }
func (p pixel) store(b []byte) { binary.LittleEndian.PutUint32(b, uint32(p)) }

func (p pixel) plus(q pixel) pixel  { return (p&^topBits + q&^topBits) ^ (p^q)&topBits }
func (p pixel) minus(q pixel) pixel { return (p | topBits - q&^topBits) ^ (p^^q)&topBits }
func (p pixel) mean(q pixel) pixel  { return p&q + (p^q)>>1&^topBits }

// lanes is a pixel with 16 bits to a channel, which leaves room to compare them.
type lanes uint64

const (
	values lanes = 0x00ff00ff00ff00ff
	signs  lanes = 0x8000800080008000
)

func (p pixel) lanes() lanes { return (lanes(p) | lanes(p)<<24) & values }
func (l lanes) pixel() pixel { return pixel(l | l>>24) }

// mask fills the lanes of signs+x in which x is not negative.
func (l lanes) mask() lanes { return l&signs - l&signs>>15 }

// mirrored flips the lanes in which above is less than corner.
func mirrored(left, above, corner lanes) (a, b, c lanes) {
	flip := values &^ (signs + above - corner).mask()
	return left ^ flip, above ^ flip, corner ^ flip
}

// paeth takes the three mirrored, and returns the bits in which the nearest to a+b-c differs
// from a. The nearest is a outside one interval, and b in its upper part. Apart, both are inlined.
func paeth(a, b, c lanes) (change lanes) {
	return (a ^ c ^ (b^c)&(signs+2*a+b-3*c).mask()) &^ ((signs + a - b) | (signs + 3*c - 2*b - a)).mask()
}

// alphaFor returns what a pixel of 3 or 4 channels lacks.
func alphaFor(channels int) pixel {
	if channels == 3 {
		return opaque
	}
	return 0
}

// unfilter makes a row of RGBA from its residues, which have a spare byte at their end.
// It reports whether the filter is known.
func unfilter(filter byte, row, above, residues []byte, channels int) bool {
	alpha, above := alphaFor(channels), above[:len(row)]
	var left pixel
	switch filter {
	case filterNone:
		for x, at := 0, 0; x+4 <= len(row); x, at = x+4, at+channels {
			(load(residues[at:at+4]) | alpha).store(row[x : x+4])
		}
	case filterSub:
		for x, at := 0, 0; x+4 <= len(row); x, at = x+4, at+channels {
			left = left.plus(load(residues[at : at+4]))
			(left | alpha).store(row[x : x+4])
		}
	case filterUp:
		for x, at := 0, 0; x+4 <= len(row); x, at = x+4, at+channels {
			(load(above[x:x+4]).plus(load(residues[at:at+4])) | alpha).store(row[x : x+4])
		}
	case filterAverage:
		for x, at := 0, 0; x+4 <= len(row); x, at = x+4, at+channels {
			left = left.mean(load(above[x : x+4])).plus(load(residues[at : at+4]))
			(left | alpha).store(row[x : x+4])
		}
	case filterPaeth:
		unfilterPaeth(row, above, residues, channels)
	default:
		return false
	}
	return true
}

func unfilterPaeth(row, above, residues []byte, channels int) {
	alpha, above := alphaFor(channels), above[:len(row)]
	var left, corner lanes
	for x, at := 0, 0; x+4 <= len(row); x, at = x+4, at+channels {
		up := load(above[x : x+4]).lanes()
		if up != corner { // or the prediction is left, as in all flat parts
			left ^= paeth(mirrored(left, up, corner))
		}
		left, corner = (left+load(residues[at:at+4]).lanes())&values, up
		(left.pixel() | alpha).store(row[x : x+4])
	}
}

// filterRow is the inverse of unfilterPaeth.
func filterRow(residues, row, above []byte, channels int) {
	above = above[:len(row)]
	var left, corner pixel
	for x, at := 0, 0; x+4 <= len(row); x, at = x+4, at+channels {
		p, up := load(row[x:x+4]), load(above[x:x+4])
		if up != corner {
			left ^= paeth(mirrored(left.lanes(), up.lanes(), corner.lanes())).pixel()
		}
		p.minus(left).store(residues[at : at+4])
		left, corner = p, up
	}
}
