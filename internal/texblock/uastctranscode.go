package texblock

import "math/bits"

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
	for first := 0; first < 16; first += 8 {
		word, count := 0, 0
		for i := first; i < first+8; i++ {
			for plane := range mode.planes {
				word, count = word|int(b.weights[plane][i]^flips[b.pattern.subset[i]])<<(count&63), count+mode.weightBits
			}
		}
		weights.put(word, count)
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
