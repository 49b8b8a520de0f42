package mipmap

import (
	"encoding/binary"
	"math"
)

// halve returns the next level.
func (l level) halve(curve *curve) level {
	width, height := max(l.width/2, 1), max(l.height/2, 1)
	if l.width%2 == 1 || l.height%2 == 1 {
		// Dropping the odd row would shift the picture a little at each level.
		return l.resample(width, height, curve)
	}
	half := level{width, height, make([]byte, 4*width*height)}
	for y := range height {
		if curve == linearCurve() {
			halveLinear(half.row(y), l.row(2*y), l.row(2*y+1))
		} else {
			halveCurved(half.row(y), l.row(2*y), l.row(2*y+1), curve)
		}
	}
	return half
}

func (l level) row(y int) []byte { return l.texels[4*y*l.width:][:4*l.width] }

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
	linear := &curve.toLinear
	mean := func(a, b, c, d byte) byte {
		return curve.encode((uint32(linear[a]) + uint32(linear[b]) + uint32(linear[c]) + uint32(linear[d])) / 4)
	}
	for ; len(out) >= 4 && len(top) >= 8 && len(bottom) >= 8; out, top, bottom = out[4:], top[8:], bottom[8:] {
		out[0] = mean(top[0], top[4], bottom[0], bottom[4])
		out[1] = mean(top[1], top[5], bottom[1], bottom[5])
		out[2] = mean(top[2], top[6], bottom[2], bottom[6])
		out[3] = byte((uint32(top[3]) + uint32(top[7]) + uint32(bottom[3]) + uint32(bottom[7]) + 2) / 4)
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

func unweigh(sum uint32) uint32 { return (sum + 1<<(weightBits-1)) >> weightBits }

// resample filters down the columns, a row at a time, and then along that row.
func (l level) resample(width, height int, curve *curve) level {
	out := level{width, height, make([]byte, 4*width*height)}
	columns := spans(l.width, width)
	sums := make([][4]uint32, l.width)
	alpha := linearCurve()
	for y, rows := range spans(l.height, height) {
		clear(sums)
		for i, weight := range rows.weights {
			addRow(sums, l.row(rows.first+i), weight, curve)
		}
		row := out.row(y)
		for x, column := range columns {
			var r, g, b, a uint32
			for i, weight := range column.weights {
				sum := &sums[column.first+i]
				r, g, b, a = r+unweigh(sum[0])*weight, g+unweigh(sum[1])*weight, b+unweigh(sum[2])*weight, a+unweigh(sum[3])*weight
			}
			texel := row[4*x:][:4]
			texel[0], texel[1], texel[2] = curve.encode(unweigh(r)), curve.encode(unweigh(g)), curve.encode(unweigh(b))
			texel[3] = alpha.encode(unweigh(a))
		}
	}
	return out
}

func addRow(sums [][4]uint32, row []byte, weight uint32, curve *curve) {
	linear := &curve.toLinear
	for x := 0; x < len(sums) && len(row) >= 4; x, row = x+1, row[4:] {
		sum := &sums[x]
		sum[0] += uint32(linear[row[0]]) * weight
		sum[1] += uint32(linear[row[1]]) * weight
		sum[2] += uint32(linear[row[2]]) * weight
		sum[3] += uint32(row[3]) * 0x101 * weight
	}
}
