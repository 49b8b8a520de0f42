package ktx2

import (
	"encoding/binary"
	"math/bits"
)

// bitReader reads from the lowest bit of each byte. It goes on past damage with
// zeros, so that loops need to check only now and then.
type bitReader struct {
	data []byte
	at   int
	// invalid says that the bits made no sense.
	invalid bool
}

func (r *bitReader) failed() bool { return r.invalid || r.at > 8*len(r.data) }

// peek returns at least 25 bits.
func (r *bitReader) peek() uint32 {
	at := r.at >> 3
	if at+4 <= len(r.data) {
		return binary.LittleEndian.Uint32(r.data[at:]) >> (r.at & 7)
	}
	var last [4]byte
	copy(last[:], r.data[min(at, len(r.data)):])
	return binary.LittleEndian.Uint32(last[:]) >> (r.at & 7)
}

func (r *bitReader) take(count int) int {
	value := r.peek() & (1<<count - 1)
	r.at += count
	return int(value)
}

// number reads chunks of so many bits, each followed by one that says whether more come.
func (r *bitReader) number(chunk int) (value int) {
	for shift := 0; shift < 32; shift += chunk {
		if value |= r.take(chunk) << shift; r.take(1) == 0 {
			return value
		}
	}
	r.invalid = true
	return 0
}

// huffman is indexed by as many coming bits as its longest code has.
type huffman []struct{ symbol, length uint16 }

func (r *bitReader) symbol(h huffman) int {
	entry := h[int(r.peek())&(len(h)-1)]
	if r.at += int(entry.length); entry.length == 0 {
		r.invalid = true
	}
	return int(entry.symbol)
}

const longestCode = 16

// newHuffman assigns codes as Deflate does.
func (r *bitReader) newHuffman(lengths []byte) huffman {
	var counts, next [longestCode + 2]int
	longest := 0
	for _, length := range lengths {
		counts[length]++
		longest = max(longest, int(length))
	}
	for length := 1; length <= longest; length++ {
		next[length+1] = (next[length] + counts[length]) << 1
	}
	h := make(huffman, 1<<longest)
	if next[longest+1] > 2<<longest {
		r.invalid = true
		return h
	}
	for symbol, length := range lengths {
		if length == 0 {
			continue
		}
		for i := int(bits.Reverse16(uint16(next[length])) >> (longestCode - length)); i < len(h); i += 1 << length {
			h[i].symbol, h[i].length = uint16(symbol), uint16(length)
		}
		next[length]++
	}
	return h
}

// lengthOrder is the order in which the code for code lengths is sent.
var lengthOrder = [...]int{17, 18, 19, 20, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15, 16}

// lengthRuns describes the symbols above longestCode: runs of zeros, or of the last length.
var lengthRuns = [...]struct {
	bits, least int
	repeats     bool
}{{3, 3, false}, {7, 11, false}, {2, 3, true}, {7, 7, true}}

// table reads a code. An encoder sends one that it never uses as having no symbols.
func (r *bitReader) table() huffman {
	lengths := make([]byte, r.take(14))
	if len(lengths) == 0 {
		return r.newHuffman(nil)
	}
	var lengthLengths [len(lengthOrder)]byte
	sent := r.take(5)
	r.invalid = r.invalid || sent > len(lengthOrder)
	for _, symbol := range lengthOrder[:min(sent, len(lengthOrder))] {
		lengthLengths[symbol] = byte(r.take(3))
	}
	code := r.newHuffman(lengthLengths[:])
	for at := 0; at < len(lengths) && !r.failed(); {
		symbol := r.symbol(code)
		if symbol <= longestCode {
			lengths[at] = byte(symbol)
			at++
			continue
		}
		run := lengthRuns[symbol-longestCode-1]
		end := at + run.least + r.take(run.bits)
		if end > len(lengths) || run.repeats && (at == 0 || lengths[at-1] == 0) {
			r.invalid = true
			break
		}
		for ; run.repeats && at < end; at++ {
			lengths[at] = lengths[at-1]
		}
		at = end
	}
	return r.newHuffman(lengths)
}
