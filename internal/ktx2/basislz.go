package ktx2

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
)

// codeBooks is BasisLZ's global data. A block is one of its endpoints and one of
// its selectors, which are the two halves of a texblock.ETC1S block.
type codeBooks struct {
	endpoints, selectors []uint32
	images               []imageDesc

	predictions, endpointDeltas, selectorSymbols, selectorRuns huffman
	historySize                                                int
}

type booksHeader struct {
	Endpoints, Selectors uint16
	// Sizes are those of the endpoints, the selectors, the tables and what extends them.
	Sizes [4]uint32
}

type imageDesc struct {
	Flags uint32
	// Slices are the colour and the alpha.
	Slices [2]struct{ Offset, Size uint32 }
}

func readCodeBooks(data []byte, levels int) (*codeBooks, error) {
	errShort := errors.New("the BasisLZ global data is cut short")
	var h booksHeader
	at, err := binary.Decode(data, binary.LittleEndian, &h)
	if err != nil {
		return nil, errShort
	}
	b := &codeBooks{endpoints: make([]uint32, h.Endpoints), selectors: make([]uint32, h.Selectors), images: make([]imageDesc, levels)}
	size, err := binary.Decode(data[at:], binary.LittleEndian, b.images)
	if err != nil {
		return nil, errShort
	}
	data = data[at+size:]
	for i, section := range []struct {
		name string
		read func(*bitReader)
	}{{"endpoints", b.readEndpoints}, {"selectors", b.readSelectors}, {"Huffman tables", b.readTables}} {
		if uint64(h.Sizes[i]) > uint64(len(data)) {
			return nil, errShort
		}
		r := &bitReader{data: data[:h.Sizes[i]]}
		if section.read(r); r.failed() {
			return nil, fmt.Errorf("the BasisLZ %s are damaged", section.name)
		}
		data = data[h.Sizes[i]:]
	}
	return b, nil
}

func (b *codeBooks) readEndpoints(r *bitReader) {
	// The last value of a channel picks the table for its change.
	dark, middle, bright, intensities := r.table(), r.table(), r.table(), r.table()
	grey := r.take(1) == 1
	colour, intensity := [3]int{16, 16, 16}, 0
	for i := range b.endpoints {
		intensity = (intensity + r.symbol(intensities)) & 7
		for c, last := range colour {
			switch {
			case grey && c > 0:
				colour[c] = colour[0]
			case last < 10:
				colour[c] = (last + r.symbol(dark)) & 31
			case last < 22:
				colour[c] = (last + r.symbol(middle)) & 31
			default:
				colour[c] = (last + r.symbol(bright)) & 31
			}
		}
		b.endpoints[i] = uint32(colour[0] | colour[1]<<8 | colour[2]<<16 | intensity<<24)
	}
}

func (b *codeBooks) readSelectors(r *bitReader) {
	r.invalid = r.take(2) != 0
	var changes huffman
	if raw := r.take(1) == 1; !raw {
		changes = r.table()
	}
	for i := range b.selectors {
		for shift := 0; shift < 32; shift += 8 {
			if changes == nil || i == 0 {
				b.selectors[i] |= uint32(r.take(8)) << shift
			} else {
				b.selectors[i] |= uint32(byte(r.symbol(changes))^byte(b.selectors[i-1]>>shift)) << shift
			}
		}
	}
}

func (b *codeBooks) readTables(r *bitReader) {
	b.predictions, b.endpointDeltas, b.selectorSymbols, b.selectorRuns = r.table(), r.table(), r.table(), r.table()
	b.historySize = r.take(13)
}

// inflate returns a level as texblock.ETC1S or ETC1SAlpha. Its size is in blocks.
func (b *codeBooks) inflate(level int, data []byte, width, height int, alpha bool) ([]byte, error) {
	const predictedFrame = 2
	desc, names := b.images[level], []string{"colour", "alpha"}
	if desc.Flags&predictedFrame != 0 {
		return nil, errors.New("a frame of video is not supported")
	}
	if !alpha {
		names = names[:1]
	}
	stride := 8 * len(names)
	out := make([]byte, stride*width*height)
	for i, name := range names {
		at := desc.Slices[i]
		if uint64(at.Offset)+uint64(at.Size) > uint64(len(data)) {
			return nil, fmt.Errorf("the %s slice runs past its end", name)
		}
		s := slice{codeBooks: b, bitReader: bitReader{data: data[at.Offset:][:at.Size]}}
		if !s.decode(out[8*i:], stride, width, height) {
			return nil, fmt.Errorf("the %s slice is damaged", name)
		}
	}
	return out, nil
}

// slice is the state of decoding one image.
type slice struct {
	*codeBooks
	bitReader

	// prediction covers two blocks by two, and may be repeated.
	prediction, predictionRun int
	// history holds recent selectors, the more used nearer the front. New ones
	// take turns to enter its second half.
	history            []int
	rover, selectorRun int
}

// Where a block's endpoint comes from.
const (
	fromLeft = iota
	fromAbove
	fromAboveLeft
	fromDelta
)

func (s *slice) decode(out []byte, stride, width, height int) bool {
	s.history, s.rover = make([]int, max(s.historySize, 1)), s.historySize/2
	predictions := make([]byte, (width+1)/2)
	// Each row of endpoints starts one place early. Those outside the image are invalid.
	above, row := slices.Repeat([]int{-1}, width+1), slices.Repeat([]int{-1}, width+1)
	endpoint := 0
	for y := range height {
		for x := range width {
			if (x|y)&1 == 0 {
				predictions[x/2] = s.nextPrediction()
			}
			switch predictions[x/2] >> (4*(y&1) + 2*(x&1)) & 3 {
			case fromLeft:
				endpoint = row[x]
			case fromAbove:
				endpoint = above[x+1]
			case fromAboveLeft:
				endpoint = above[x]
			case fromDelta:
				if endpoint += s.symbol(s.endpointDeltas); endpoint >= len(s.endpoints) {
					endpoint -= len(s.endpoints)
				}
			}
			row[x+1] = endpoint
			selector := s.nextSelector()
			if uint(endpoint) >= uint(len(s.endpoints)) || selector >= len(s.selectors) {
				return false
			}
			binary.LittleEndian.PutUint64(out[(y*width+x)*stride:], uint64(s.endpoints[endpoint])|uint64(s.selectors[selector])<<32)
		}
		if s.failed() {
			return false
		}
		above, row = row, above
	}
	return true
}

// leastRun is added to the length of each run.
const leastRun = 3

func (s *slice) nextPrediction() byte {
	const repeat = 256
	if s.predictionRun > 0 {
		s.predictionRun--
	} else if symbol := s.symbol(s.predictions); symbol == repeat {
		s.predictionRun = s.number(4) + leastRun - 1
	} else {
		s.prediction = symbol
	}
	return byte(s.prediction)
}

// nextSelector reads a symbol that is a selector, or else a place in the history, or
// else a run of the history's first.
func (s *slice) nextSelector() int {
	const longRun = 63
	if s.selectorRun > 0 {
		s.selectorRun--
		return s.history[0]
	}
	symbol := s.symbol(s.selectorSymbols)
	switch place := symbol - len(s.selectors); {
	case place < 0:
		s.history[s.rover] = symbol
		if s.rover++; s.rover == len(s.history) {
			s.rover /= 2
		}
		return symbol
	case place < s.historySize:
		s.history[place], s.history[place/2] = s.history[place/2], s.history[place]
		return s.history[place/2]
	case place > s.historySize:
		s.invalid = true
	}
	if s.selectorRun = s.symbol(s.selectorRuns); s.selectorRun == longRun {
		s.selectorRun = s.number(7)
	}
	s.selectorRun += leastRun - 1
	return s.history[0]
}
