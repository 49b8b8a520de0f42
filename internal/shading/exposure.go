package shading

// headroom is the most exposure, up or down, that is left for after a half-float
// target. That then reaches from 500 times white to far below the darkest grey.
const headroom = 128

// SplitExposure divides an exposure into what shaders apply before they write to a
// target, and the rest. The first is 1 wherever it can be, so that users' quads, clears
// and custom passes find plain scene light in a target.
func SplitExposure(exposure float32) (pre, rest float32) {
	exposure = orOne(exposure)
	rest = min(max(exposure, 1.0/headroom), headroom)
	return exposure / rest, rest
}

func orOne(factor float32) float32 {
	if factor > 0 {
		return factor
	}
	return 1
}
