package mipmap

import (
	"encoding/binary"
	"math"
)

// filter is a box filter in linear light.
type filter struct {
	curve *curve
	// byAlpha weights each colour by its alpha.
	byAlpha bool
}

// halve returns the next level.
func (f filter) halve(r *rows) *rows {
	width, height := max(r.width/2, 1), max(r.height/2, 1)
	if r.width%2 == 1 || r.height%2 == 1 {
		// Dropping the odd row would shift the picture a little at each level.
		return f.resample(r, width, height)
	}
	return &rows{width: width, height: height, fill: func(out []byte, y int) {
		top, bottom := r.row(2*y), r.row(2*y+1)
		if f.curve == linearCurve() {
			halveLinear(out, top, bottom)
		} else {
			halveCurved(out, top, bottom, f.curve)
		}
		if f.byAlpha {
			reweigh(out, top, bottom, f.curve)
		}
	}}
}

// reweigh redoes the colours whose four alphas differ, which in most images are few.
func reweigh(out, top, bottom []byte, curve *curve) {
	linear, bottom := &curve.toLinear, bottom[:len(top)]
	for at := 0; at+8 <= len(top); at += 8 {
		a, b := top[at:at+8:at+8], bottom[at:at+8:at+8]
		w := [4]uint32{uint32(a[3]), uint32(a[7]), uint32(b[3]), uint32(b[7])}
		if (w[0]^w[1])|(w[0]^w[2])|(w[0]^w[3]) == 0 {
			continue
		}
		for c := range 3 {
			sum := linear[a[c]]*w[0] + linear[a[4+c]]*w[1] + linear[b[c]]*w[2] + linear[b[4+c]]*w[3]
			out[at/2+c] = curve.encode(sum / (w[0] + w[1] + w[2] + w[3]))
		}
	}
}

// halveLinear adds up all four channels at once, each in 16 bits of its own.
func halveLinear(out, top, bottom []byte) {
	const evenBytes, rounding = 0x00ff00ff00ff00ff, 0x00020002
	for ; len(out) >= 4 && len(top) >= 8 && len(bottom) >= 8; out, top, bottom = out[4:], top[8:], bottom[8:] {
		a, b := binary.LittleEndian.Uint64(top), binary.LittleEndian.Uint64(bottom)
		rb, ga := a&evenBytes+b&evenBytes, a>>8&evenBytes+b>>8&evenBytes
		rb, ga = (rb+rb>>32+rounding)>>2&evenBytes, (ga+ga>>32+rounding)>>2&evenBytes
		binary.LittleEndian.PutUint32(out, uint32(rb|ga<<8))
	}
}

func halveCurved(out, top, bottom []byte, curve *curve) {
	linear, bottom := &curve.toLinear, bottom[:len(top)]
	for at := 0; at+8 <= len(top); at += 8 {
		a, b, texel := top[at:at+8:at+8], bottom[at:at+8:at+8], out[at/2:at/2+4:at/2+4]
		texel[0] = curve.encode((linear[a[0]] + linear[a[4]] + linear[b[0]] + linear[b[4]]) / 4)
		texel[1] = curve.encode((linear[a[1]] + linear[a[5]] + linear[b[1]] + linear[b[5]]) / 4)
		texel[2] = curve.encode((linear[a[2]] + linear[a[6]] + linear[b[2]] + linear[b[6]]) / 4)
		texel[3] = byte((uint32(a[3]) + uint32(a[7]) + uint32(b[3]) + uint32(b[7]) + 2) / 4)
	}
}

// The weights of a span add up to 1<<weightBits, which leaves 16 bits for a texel.
const weightBits = 16

// span is the source texels, along one axis, of one destination texel.
type span struct {
	first   int
	weights []uint32
}

// spans weighs source texels by how much of each a box covers. The box is at
// least a texel wide, which makes enlarging a linear interpolation.
func spans(from, to int) []span {
	scale := float64(from) / float64(to)
	reach := max(scale, 1) / 2
	list := make([]span, to)
	weights := make([]uint32, 0, from+2*to)
	for i := range list {
		centre := (float64(i) + 0.5) * scale
		low, high := max(centre-reach, 0), min(centre+reach, float64(from))
		start, given := len(weights), uint32(0)
		for texel := int(low); float64(texel) < high; texel++ {
			// Rounding the running total keeps the sum exact.
			total := uint32(math.Round((min(float64(texel+1), high) - low) / (high - low) * (1 << weightBits)))
			weights, given = append(weights, total-given), total
		}
		list[i] = span{int(low), weights[start:]}
	}
	return list
}

// light is a texel in linear light, with 32 bits for each channel, so that one
// multiplication weighs two of them.
type light struct{ rg, ba uint64 }

func (l light) plus(other light, weight uint32) light {
	return light{l.rg + other.rg*uint64(weight), l.ba + other.ba*uint64(weight)}
}

// unweighed returns a weighted sum to 16 bits a channel.
func (l light) unweighed() light {
	const both = 1<<32 | 1
	const half, mask = both << (weightBits - 1), both * math.MaxUint16
	return light{(l.rg + half) >> weightBits & mask, (l.ba + half) >> weightBits & mask}
}

// resample filters down the columns, a row at a time, and then along that row.
func (f filter) resample(r *rows, width, height int) *rows {
	across, down := spans(r.width, width), spans(r.height, height)
	sums := make([]light, r.width)
	curve, alpha := f.curve, linearCurve()
	return &rows{width: width, height: height, fill: func(out []byte, y int) {
		clear(sums)
		for i, weight := range down[y].weights {
			f.addRow(sums, r.row(down[y].first+i), weight)
		}
		for x, column := range across {
			var sum light
			for i, weight := range column.weights {
				sum = sum.plus(sums[column.first+i].unweighed(), weight)
			}
			if sum = sum.unweighed(); f.byAlpha {
				sum = sum.straight()
			}
			texel := out[4*x : 4*x+4 : 4*x+4]
			texel[0], texel[1] = curve.encode(uint32(sum.rg)), curve.encode(uint32(sum.rg>>32))
			texel[2], texel[3] = curve.encode(uint32(sum.ba)), alpha.encode(uint32(sum.ba>>32))
		}
	}}
}

// straight divides colour by alpha.
func (l light) straight() light {
	alpha := uint32(l.ba >> 32)
	if alpha == 0 || alpha == math.MaxUint16 {
		return l
	}
	divide := func(v uint64) uint64 { return uint64(min(uint32(v)*math.MaxUint16/alpha, math.MaxUint16)) }
	return light{divide(l.rg) | divide(l.rg>>32)<<32, divide(l.ba) | uint64(alpha)<<32}
}

func (f filter) addRow(sums []light, row []byte, weight uint32) {
	linear := &f.curve.toLinear
	for x := range sums {
		t := row[4*x : 4*x+4 : 4*x+4]
		r, g, b, a := linear[t[0]], linear[t[1]], linear[t[2]], uint32(t[3])
		if f.byAlpha && a != 255 {
			r, g, b = (r*a+127)/255, (g*a+127)/255, (b*a+127)/255
		}
		sums[x] = sums[x].plus(light{uint64(r) | uint64(g)<<32, uint64(b) | uint64(a*0x101)<<32}, weight)
	}
}
