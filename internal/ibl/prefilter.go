package ibl

import (
	"context"
	"math"
	"runtime"

	"golang.org/x/sync/errgroup"
)

// prefilter convolves mirror with GGX lobes, by filtered importance sampling
// (Křivánek and Colbert, 2008) and with the view along the normal (Karis, 2013).
// It returns the levels from 1 on.
func prefilter(ctx context.Context, mirror *picture) (levels [][]byte, err error) {
	pyramid := []*picture{mirror}
	for p := mirror; p.width > 8; {
		p = p.halve()
		pyramid = append(pyramid, p)
	}
	last := lastLevel(mirror.width)
	for level := 1; level <= last; level++ {
		blurred := newPicture(mirror.width >> level)
		// Small levels have wide lobes, and can afford the samples that those need.
		taps := lobe(levelRoughness(level, last), min(max(1<<23/len(blurred.texels), 64), 1<<7<<level, 2048), pyramid)
		var rows errgroup.Group
		rows.SetLimit(runtime.GOMAXPROCS(0))
		for y := range blurred.height {
			rows.Go(func() error {
				if err := ctx.Err(); err != nil {
					return err
				}
				convolveRow(blurred.row(y), blurred.filteredPolar(y), taps)
				return nil
			})
		}
		if err := rows.Wait(); err != nil {
			return nil, err
		}
		for _, y := range [...]int{0, blurred.height - 1} {
			flatten(blurred.row(y))
		}
		levels = append(levels, blurred.halfFloats())
	}
	return levels, nil
}

// tap is a sample of a lobe about +Z.
type tap struct {
	x, y, z float64
	weight  float32
	// source has texels about as large as the tap's share of the lobe.
	source *picture
}

// lobe returns at most count taps, whose weights add up to 1.
func lobe(roughness float64, count int, pyramid []*picture) []tap {
	const goldenAngle = math.Pi * 0.7639320225002103
	a2 := math.Pow(roughness, 4)
	var taps []tap
	var total float32
	for i := range count {
		u := (float64(i) + 0.5) / float64(count)
		cos2 := (1 - u) / (1 + (a2-1)*u) // of the half vector
		z := 2*cos2 - 1
		if z <= 0 {
			break
		}
		d := cos2*(a2-1) + 1
		solidAngle := 4 * math.Pi * d * d / a2 / float64(count)
		texels := math.Sqrt(solidAngle) * float64(pyramid[0].width) / (2 * math.Pi)
		level := min(max(int(math.Round(math.Log2(texels))), 0), len(pyramid)-1)
		sin, cos := math.Sincos(float64(i) * goldenAngle)
		r := math.Sqrt(1 - z*z)
		taps = append(taps, tap{r * cos, r * sin, z, float32(z), pyramid[level]})
		total += float32(z)
	}
	for i := range taps {
		taps[i].weight /= total
	}
	return taps
}

// convolveRow adds up the taps for each texel of a row. Along a row the lobe
// only turns about Y, so each tap needs its trigonometry once.
func convolveRow(row []rgb, polar float64, taps []tap) {
	sin, cos := math.Sincos(polar)
	for _, t := range taps {
		src := t.source
		turn := math.Atan2(t.y, t.z*sin+t.x*cos) / (2 * math.Pi)
		v := math.Acos(min(max(t.z*cos-t.x*sin, -1), 1))/math.Pi*float64(src.height) - 0.5
		v = min(max(v, 0), float64(src.height-1))
		upper, lower := src.row(int(v)), src.row(min(int(v)+1, src.height-1))
		lowerWeight := t.weight * float32(v-math.Floor(v))
		upperWeight := t.weight - lowerWeight

		// Columns of the source are in 16.16 fixed point, one turn on to stay positive.
		step := src.width << 16 / len(row)
		u := int((turn+1)*float64(src.width<<16)) + step/2 - 1<<15
		mask := src.width - 1
		for x := range row {
			left, right, f := u>>16&mask, (u>>16+1)&mask, float32(u&0xffff)*0x1p-16
			row[x] = row[x].plus(upper[left], upperWeight*(1-f)).plus(upper[right], upperWeight*f).
				plus(lower[left], lowerWeight*(1-f)).plus(lower[right], lowerWeight*f)
			u += step
		}
	}
}

// flatten sets a pole's row to its mean, as all its texels are one direction.
func flatten(row []rgb) {
	var mean rgb
	for _, c := range row {
		mean = mean.plus(c, 1/float32(len(row)))
	}
	for x := range row {
		row[x] = mean
	}
}
