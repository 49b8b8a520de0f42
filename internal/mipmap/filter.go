package mipmap

import (
	"encoding/binary"
	"math"
)

// halve returns the next level.
func (r *rows) halve(curve *curve) *rows {
	width, height := max(r.width/2, 1), max(r.height/2, 1)
	if r.width%2 == 1 || r.height%2 == 1 {
		// Dropping the odd row would shift the picture a little at each level.
		return r.resample(width, height, curve)
	}
	return &rows{width: width, height: height, fill: func(out []byte, y int) {
		if curve == linearCurve() {
			halveLinear(out, r.row(2*y), r.row(2*y+1))
		} else {
			halveCurved(out, r.row(2*y), r.row(2*y+1), curve)
		}
	}}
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
func (r *rows) resample(width, height int, curve *curve) *rows {
	across, down := spans(r.width, width), spans(r.height, height)
	sums := make([]light, r.width)
	alpha := linearCurve()
	return &rows{width: width, height: height, fill: func(out []byte, y int) {
		clear(sums)
		for i, weight := range down[y].weights {
			addRow(sums, r.row(down[y].first+i), weight, curve)
		}
		for x, column := range across {
			var sum light
			for i, weight := range column.weights {
				sum = sum.plus(sums[column.first+i].unweighed(), weight)
			}
			sum = sum.unweighed()
			texel := out[4*x : 4*x+4 : 4*x+4]
			texel[0], texel[1] = curve.encode(uint32(sum.rg)), curve.encode(uint32(sum.rg>>32))
			texel[2], texel[3] = curve.encode(uint32(sum.ba)), alpha.encode(uint32(sum.ba>>32))
		}
	}}
}

func addRow(sums []light, row []byte, weight uint32, curve *curve) {
	linear := &curve.toLinear
	for x := range sums {
		t := row[4*x : 4*x+4 : 4*x+4]
		texel := light{uint64(linear[t[0]]) | uint64(linear[t[1]])<<32, uint64(linear[t[2]]) | uint64(t[3])*0x101<<32}
		sums[x] = sums[x].plus(texel, weight)
	}
}
