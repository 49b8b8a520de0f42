package ibl

import (
	"math"
	"math/bits"
)

// resampler makes a sky of a file's scanlines, with a tent filter. Skies are
// powers of two, as drivers compile that into shaders.
type resampler struct {
	*picture
	// For each column and row of the file, where its texels go.
	columns, rows [][]share
	line          []rgb
}

type share struct {
	to     int
	weight float32
}

func newResampler(width, height int) *resampler {
	sky := newPicture(min(max(1<<bits.Len(uint(width-1)), minMirrorWidth), maxSkyWidth))
	if sky.width == width && sky.height == height {
		return &resampler{picture: sky}
	}
	return &resampler{sky, shares(width, sky.width, true), shares(height, sky.height, false), make([]rgb, sky.width)}
}

func shares(from, to int, wrap bool) [][]share {
	all := make([][]share, from)
	step := float64(from) / float64(to)
	radius := max(step, 1)
	for i := range to {
		centre := (float64(i)+0.5)*step - 0.5
		first, last := int(math.Floor(centre-radius))+1, int(math.Ceil(centre+radius))-1
		total := 0.0
		for j := first; j <= last; j++ {
			total += radius - math.Abs(float64(j)-centre)
		}
		for j := first; j <= last; j++ {
			source := min(max(j, 0), from-1)
			if wrap {
				source = (j%from + from) % from
			}
			all[source] = append(all[source], share{i, float32((radius - math.Abs(float64(j)-centre)) / total)})
		}
	}
	return all
}

// add takes row y of the file.
func (r *resampler) add(y int, row []rgb) {
	if r.line == nil {
		copy(r.row(y), row)
		return
	}
	clear(r.line)
	for x, c := range row {
		for _, s := range r.columns[x] {
			r.line[s.to] = r.line[s.to].plus(c, s.weight)
		}
	}
	for _, s := range r.rows[y] {
		dst := r.row(s.to)
		for x, c := range r.line {
			dst[x] = dst[x].plus(c, s.weight)
		}
	}
}
