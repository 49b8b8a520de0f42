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

// maxPSNR stands for equal pictures, since JSON has no infinity.
const maxPSNR = 100

// psnr compares the colours of two pictures of one size, in decibels.
func psnr(a, b *image.NRGBA) float64 {
	var sum float64
	for i := range a.Pix {
		if difference := float64(a.Pix[i]) - float64(b.Pix[i]); i%4 != 3 {
			sum += difference * difference
		}
	}
	return min(10*math.Log10(255*255*float64(len(a.Pix)/4*3)/sum), maxPSNR)
}
