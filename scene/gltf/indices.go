package gltf

import (
	"slices"

	"github.com/kiln-render/kiln/gpu"
)

func sequence(n int) []uint32 {
	indices := make([]uint32, n)
	for i := range indices {
		indices[i] = uint32(i)
	}
	return indices
}

// toList turns strips, fans and loops into lists, and drops an incomplete last shape.
func toList(m mode, in []uint32) []uint32 {
	n := len(in)
	switch m {
	case points, lines, triangles:
		return in[:n-n%corners(m.topology())]
	case lineStrip, lineLoop:
		out := make([]uint32, 0, 2*n)
		for i := 1; i < n; i++ {
			out = append(out, in[i-1], in[i])
		}
		if m == lineLoop && n > 1 {
			out = append(out, in[n-1], in[0])
		}
		return out
	default:
		out := make([]uint32, 0, 3*n)
		for i := range n - 2 {
			a, b, c := in[i], in[i+1+i%2], in[i+2-i%2]
			if m == triangleFan {
				a, b, c = in[i+1], in[i+2], in[0]
			}
			if a != b && b != c && c != a { // repeats only stitch strips together
				out = append(out, a, b, c)
			}
		}
		return out
	}
}

// corners returns the number of indices in one shape.
func corners(t gpu.Topology) int {
	switch t {
	case gpu.Points:
		return 1
	case gpu.Lines:
		return 2
	default:
		return 3
	}
}

// compact returns the vertices in use, rising, and renumbers indices to match.
// Exporters often give every primitive the whole model's vertices, so its time
// depends on the indices and not on count.
func compact(indices []uint32, count int) (rows []uint32) {
	if count > 8*len(indices) {
		rows = slices.Clone(indices)
		slices.Sort(rows)
		rows = slices.Compact(rows)
		for i, index := range indices {
			place, _ := slices.BinarySearch(rows, index)
			indices[i] = uint32(place)
		}
		return rows
	}
	places := make([]uint32, count)
	for _, index := range indices {
		places[index] = 1
	}
	rows = make([]uint32, 0, min(count, len(indices)))
	for row, used := range places {
		if used != 0 {
			places[row] = uint32(len(rows))
			rows = append(rows, uint32(row))
		}
	}
	if len(rows) < count {
		for i, index := range indices {
			indices[i] = places[index]
		}
	}
	return rows
}

// pick returns the values at these places, or nil if there are no values.
func pick[T any](values []T, places []uint32) []T {
	if len(values) == 0 {
		return nil
	}
	out := make([]T, len(places))
	for i, place := range places {
		out[i] = values[place]
	}
	return out
}
