//go:build !linux && !darwin && !windows

package bench

// peakRSS returns 0, for unknown.
func peakRSS() int64 { return 0 }
