package bench

import (
	"image"
	"math"
	"slices"
)

// quantile interpolates between the sorted values; q is from 0 to 1. No values give 0.
func quantile(values []float64, q float64) float64 {
	if len(values) == 0 {
		return 0
	}
	sorted := slices.Sorted(slices.Values(values))
	below, fraction := math.Modf(q * float64(len(sorted)-1))
	low, high := sorted[int(below)], sorted[min(int(below)+1, len(sorted)-1)]
	return low + (high-low)*fraction
}

func median(values []float64) float64 { return quantile(values, 0.5) }

func worst(values []float64) float64 { return quantile(values, 1) }

// distance is the root mean square of the differences in colour between two pictures
// of one size, within an area, in 8-bit levels.
func distance(a, b *image.NRGBA, area image.Rectangle) float64 {
	sum := 0
	for y := area.Min.Y; y < area.Max.Y; y++ {
		for i, end := a.PixOffset(area.Min.X, y), a.PixOffset(area.Max.X, y); i < end; i++ {
			if difference := int(a.Pix[i]) - int(b.Pix[i]); i%4 != 3 {
				sum += difference * difference
			}
		}
	}
	return math.Sqrt(float64(sum) / float64(max(3*area.Dx()*area.Dy(), 1)))
}

// maxPSNR stands for equal pictures, since JSON has no infinity.
const maxPSNR = 100

// psnr compares the colours of two pictures of one size, in decibels.
func psnr(a, b *image.NRGBA) float64 {
	return min(20*math.Log10(255/distance(a, b, a.Rect)), maxPSNR)
}
