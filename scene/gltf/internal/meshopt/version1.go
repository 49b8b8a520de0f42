package meshopt

import (
	"encoding/binary"
	"math/bits"
)

// KHR_meshopt_compression adds version 1 of the attribute stream and the COLOR
// filter. The meshoptimizer in Debian 12 and Ubuntu 24.04 predates both, so they
// are decoded here, from the extension's appendices.

const (
	version1Header = 0xa1
	groupSize      = 16
	maxBlockSize   = 256
)

// decodeVersion1 fills out with elements of stride bytes, and reports whether data was sound.
func decodeVersion1(out []byte, stride int, data []byte) bool {
	channels := stride / 4
	tailSize := stride + channels
	bodyEnd := len(data) - max(tailSize, 24)
	if bodyEnd < 1 {
		return false
	}
	body, tail := stream{rest: data[1:bodyEnd]}, data[len(data)-tailSize:]
	previous, modes := tail[:stride], tail[stride:]

	var planes [4][maxBlockSize]byte // the deltas of each byte of a channel
	for len(out) > 0 && !body.short {
		count := min(len(out)/stride, 8192/stride&^(groupSize-1), maxBlockSize)
		for c, control := range body.take(channels) {
			for k := range planes {
				body.readPlane(planes[k][:], count, control>>(2*k)&3)
			}
			value := binary.LittleEndian.Uint32(previous[4*c:])
			for i := range count {
				var ok bool
				if value, ok = applyDelta(value, [4]byte{planes[0][i], planes[1][i], planes[2][i], planes[3][i]}, modes[c]); !ok {
					return false
				}
				binary.LittleEndian.PutUint32(out[i*stride+4*c:], value)
			}
		}
		previous, out = out[(count-1)*stride:], out[count*stride:]
	}
	return !body.short && len(body.rest) == 0
}

// applyDelta returns the next value of a channel of four bytes.
func applyDelta(value uint32, delta [4]byte, mode byte) (next uint32, ok bool) {
	switch {
	case mode == 0:
		for k, d := range delta {
			next |= uint32(byte(value>>(8*k))+unzigzag(d)) << (8 * k)
		}
	case mode == 1:
		for k := range 2 {
			next |= uint32(uint16(value>>(16*k))+unzigzag(binary.LittleEndian.Uint16(delta[2*k:]))) << (16 * k)
		}
	case mode&15 == 2:
		next = value ^ bits.RotateLeft32(binary.LittleEndian.Uint32(delta[:]), -int(mode>>4))
	default:
		return 0, false
	}
	return next, true
}

func unzigzag[T uint8 | uint16](v T) T { return v>>1 ^ -(v & 1) }

// stream reads bytes, and gives zeros once it has run short.
type stream struct {
	rest  []byte
	short bool
}

func (s *stream) take(n int) []byte {
	if n > len(s.rest) {
		s.short = true
		return make([]byte, n)
	}
	taken := s.rest[:n]
	s.rest = s.rest[n:]
	return taken
}

// readPlane reads count deltas into a plane that has room for whole groups.
func (s *stream) readPlane(plane []byte, count int, control byte) {
	switch control {
	case 2:
		clear(plane[:count])
	case 3:
		copy(plane, s.take(count))
	default:
		groups := (count + groupSize - 1) / groupSize
		header := s.take((groups + 3) / 4)
		for g := range groups {
			width := [...]int{0, 1, 2, 4, 8}[control+header[g/4]>>(g%4*2)&3]
			s.readGroup(plane[g*groupSize:][:groupSize], width)
		}
	}
}

// readGroup reads deltas of width bits each. All ones means that a whole byte follows the group.
func (s *stream) readGroup(group []byte, width int) {
	packed := s.take(groupSize * width / 8)
	if width == 0 || width == 8 {
		clear(group[copy(group, packed):])
		return
	}
	escape := byte(1<<width - 1)
	for i := range group {
		shift := i * width % 8
		if width > 1 { // only single bits run from the low end
			shift = 8 - width - shift
		}
		if group[i] = packed[i*width/8] >> shift & escape; group[i] == escape {
			group[i] = s.take(1)[0]
		}
	}
}

// decodeColors turns YCoCg and alpha into RGBA, in components of stride/4 bytes.
// Alpha's highest set bit says how many bits the colour was stored with.
func decodeColors(data []byte, stride int) {
	size := stride / 4
	full := float32(int(1)<<(8*size) - 1)
	for ; len(data) > 0; data = data[stride:] {
		y, co, cg, alpha := int(data[0]), int(int8(data[1])), int(int8(data[2])), int(data[3])
		if size == 2 {
			at := func(k int) uint16 { return binary.LittleEndian.Uint16(data[2*k:]) }
			y, co, cg, alpha = int(at(0)), int(int16(at(1))), int(int16(at(2))), int(at(3))
		}
		most := 1<<bits.Len(uint(alpha|1)) - 1
		for k, stored := range [...]int{y + co - cg, y + cg, y - co - cg, alpha<<1&most | alpha&1} {
			value := uint16(float32(min(max(stored, 0), most))*(full/float32(most)) + 0.5)
			if data[k*size] = byte(value); size == 2 {
				data[k*size+1] = byte(value >> 8)
			}
		}
	}
}
