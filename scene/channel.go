package scene

import (
	"math"
	"sort"
)

// valuesPerKey counts a cubic key's tangents.
func (c *Channel) valuesPerKey() int {
	if c.Interpolation == CubicSpline {
		return 3
	}
	return 1
}

// width returns the number of components in a value.
func (c *Channel) width() int {
	switch c.Path {
	case Rotation:
		return 4
	case Weight, Visibility:
		return 1
	case Weights, Controlled:
		return len(c.Values) / (len(c.Times) * c.valuesPerKey())
	default:
		return 3
	}
}

// sample sets value to the channel's at a time, as appendix C of glTF 2.0 says.
// Outside the keys it holds the nearest.
func (c *Channel) sample(value []float32, time float32) {
	width, perKey := len(value), c.valuesPerKey()
	// element returns a key's in-tangent (-1), value (0) or out-tangent (1).
	element := func(key, which int) []float32 { return c.Values[(key*perKey+perKey/2+which)*width:][:width] }

	next := sort.Search(len(c.Times), func(i int) bool { return c.Times[i] > time })
	key := max(next-1, 0)
	if next == 0 || next == len(c.Times) || c.Interpolation == Step || time == c.Times[key] {
		copy(value, element(key, 0))
	} else {
		span := c.Times[next] - c.Times[key]
		t := (time - c.Times[key]) / span
		from, to := element(key, 0), element(next, 0)
		switch {
		case c.Interpolation == CubicSpline:
			hermite(value, from, element(key, 1), to, element(next, -1), t, span)
		case c.Path == Rotation:
			slerp(value, from, to, t)
		default:
			for i := range value {
				value[i] = from[i] + (to[i]-from[i])*t
			}
		}
	}
	if c.Path == Rotation {
		normalize(value)
	}
}

func hermite(value, from, out, to, in []float32, t, span float32) {
	t2, t3 := t*t, t*t*t
	toWeight, outWeight, inWeight := 3*t2-2*t3, span*(t3-2*t2+t), span*(t3-t2)
	for i := range value {
		value[i] = from[i] + (to[i]-from[i])*toWeight + out[i]*outWeight + in[i]*inWeight
	}
}

// slerp takes the short way round.
func slerp(value, from, to []float32, t float32) {
	var cosine float64
	for i := range value {
		cosine += float64(from[i]) * float64(to[i])
	}
	a, b := 1-float64(t), float64(t)
	// Nearly equal rotations would divide by nearly zero, and a line is as good.
	if c := math.Abs(cosine); c < 0.9999 {
		angle, sine := math.Acos(c), math.Sqrt(1-c*c)
		a, b = math.Sin(a*angle)/sine, math.Sin(b*angle)/sine
	}
	if cosine < 0 {
		b = -b
	}
	for i := range value {
		value[i] = float32(a)*from[i] + float32(b)*to[i]
	}
}

// normalize turns a zero quaternion into NaNs, for the caller to reject.
func normalize(q []float32) {
	var sum float64
	for _, x := range q {
		sum += float64(x) * float64(x)
	}
	scale := 1 / math.Sqrt(sum)
	for i, x := range q {
		q[i] = float32(float64(x) * scale)
	}
}
