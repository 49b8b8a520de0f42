package texblock

// The colour endpoint modes of ASTC's LDR profile. The others are HDR.
const (
	luminance            = 0
	luminanceOffset      = 1
	luminanceAlpha       = 4
	luminanceAlphaOffset = 5
	rgbScale             = 6
	rgbDirect            = 8
	rgbOffset            = 9
	rgbScaleAlpha        = 10
	rgbaDirect           = 12
	rgbaOffset           = 13
)

// valuesIn returns how many values a mode stores for a pair of ends.
func valuesIn(kind int) int { return kind>>2*2 + 2 }

// readASTCEnds reads a pair for each subset, in the largest range that has room.
func readASTCEnds(s stream, room int, kinds []int) (ends [4][2]lanes, legal bool) {
	count := 0
	for _, kind := range kinds {
		count += valuesIn(kind)
	}
	q := len(quants) - 1
	for q >= leastEndQuant && quants[q].size(count) > room {
		q--
	}
	if count > maxEnds || q < leastEndQuant {
		return ends, false
	}
	var stored [maxEnds]byte
	quants[q].read(s, stored[:count])
	rest := stored[:]
	for i, kind := range kinds {
		low, high := endsOf(kind, q, rest)
		ends[i], rest = [2]lanes{low.lanes(), high.lanes()}, rest[valuesIn(kind):]
	}
	return ends, true
}

func endsOf(kind, q int, stored []byte) (low, high texel) {
	v := [8]int{6: 255, 7: 255}
	for i := range valuesIn(kind) {
		v[i] = int(endValues[q][stored[i]])
	}
	if kind == luminanceAlphaOffset || kind == rgbOffset || kind == rgbaOffset {
		// Each base borrows its top bit from a signed offset.
		for i := 0; i < valuesIn(kind); i += 2 {
			v[i] = v[i]>>1 | v[i+1]&0x80
			v[i+1] = v[i] + (v[i+1]>>1&63 ^ 32) - 32
		}
	}
	grey := func(l, a int) texel { return clamped(l, l, l, a) }
	switch kind {
	case luminance:
		return grey(v[0], 255), grey(v[1], 255)
	case luminanceOffset:
		base := v[0]>>2 | v[1]&0xc0
		return grey(base, 255), grey(base+v[1]&63, 255)
	case luminanceAlpha, luminanceAlphaOffset:
		return grey(v[0], v[2]), grey(v[1], v[3])
	case rgbScale:
		v[4], v[5] = 255, 255
		fallthrough
	case rgbScaleAlpha:
		return rgba(v[0]*v[3]>>8, v[1]*v[3]>>8, v[2]*v[3]>>8, v[4]), rgba(v[0], v[1], v[2], v[5])
	case rgbDirect, rgbOffset, rgbaDirect, rgbaOffset:
		if v[0]+v[2]+v[4] <= v[1]+v[3]+v[5] {
			return clamped(v[0], v[2], v[4], v[6]), clamped(v[1], v[3], v[5], v[7])
		}
		// Ends in descending order are pulled towards blue, for precision near grey.
		return clamped((v[1]+v[5])>>1, (v[3]+v[5])>>1, v[5], v[7]), clamped((v[0]+v[4])>>1, (v[2]+v[4])>>1, v[4], v[6])
	default:
		return errorColor, errorColor
	}
}
