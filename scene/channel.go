package scene

import "math"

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

// keySpan is where a time falls among keys: a share of the way from one to the next.
// On a key, and outside the keys, the share is 0.
type keySpan struct {
	key            int
	share, seconds float32
}

func findSpan(times []float32, time float32) keySpan {
	key := 0
	for n := len(times); n > 1; n -= n / 2 {
		if times[key+n/2] <= time {
			key += n / 2
		}
	}
	if key == len(times)-1 || time <= times[key] {
		return keySpan{key: key}
	}
	seconds := times[key+1] - times[key]
	return keySpan{key, (time - times[key]) / seconds, seconds}
}

// value is a number, a vector or a quaternion. Unlike an array, it stays in registers.
type value struct{ x, y, z, w float32 }

func (a value) dot(b value) float32   { return a.x*b.x + a.y*b.y + (a.z*b.z + a.w*b.w) }
func (a value) times(k float32) value { return value{a.x * k, a.y * k, a.z * k, a.w * k} }
func (a value) plus(b value) value    { return value{a.x + b.x, a.y + b.y, a.z + b.z, a.w + b.w} }
func (a value) minus(b value) value   { return value{a.x - b.x, a.y - b.y, a.z - b.z, a.w - b.w} }
func (a value) finite() bool          { return a.dot(value{}) == 0 }

func lerp(from, to value, t float32) value { return from.plus(to.minus(from).times(t)) }

func hermite(from, out, to, in value, at keySpan) value {
	t := at.share
	t2, t3 := t*t, t*t*t
	return lerp(from, to, 3*t2-2*t3).plus(out.times(at.seconds * (t3 - 2*t2 + t))).plus(in.times(at.seconds * (t3 - t2)))
}

// slerpSeries has 1/(i(2i+1)) from i = 1. Each term is under half of the last.
var slerpSeries = func() (factors [20]float32) {
	for i := range factors {
		factors[i] = 1 / float32((i+1)*(2*i+3))
	}
	return factors
}()

// slerp takes the short way round. It sums sin(tθ)/sin θ as a power series in 1 - cos θ,
// of which neighbouring keys need two or three terms.
func slerp(from, to value, t float32) value {
	cosine := from.dot(to)
	gap, s := 1-abs(cosine), 1-t
	a, b := s, t
	termA, termB, i := s, t, float32(1)
	for n := 0; n < len(slerpSeries) && (termA+termB)*gap > 1e-6; n++ {
		k := gap * slerpSeries[n]
		termA, termB = termA*((i*i-s*s)*k), termB*((i*i-t*t)*k)
		a, b, i = a+termA, b+termB, i+1
	}
	if cosine < 0 {
		b = -b
	}
	return from.times(a).plus(to.times(b))
}

// normalized turns a zero quaternion into NaNs, for the caller to reject.
func (a value) normalized() value {
	x, y, z, w := float64(a.x), float64(a.y), float64(a.z), float64(a.w)
	scale := 1 / math.Sqrt(x*x+y*y+z*z+w*w)
	return value{float32(x * scale), float32(y * scale), float32(z * scale), float32(w * scale)}
}

// element returns one of a track's values or tangents, or for a list of numbers, one of those.
func (t *track) element(index, number int) value {
	v := t.Values[index*t.width+number:]
	switch t.Path {
	case Rotation:
		return value{v[0], v[1], v[2], v[3]}
	case Translation, Scale:
		return value{v[0], v[1], v[2], 0}
	}
	return value{x: v[0]}
}

// sample interpolates as appendix C of glTF 2.0 says. Outside the keys it holds the nearest.
func (t *track) sample(at keySpan, number int) (v value) {
	switch key := at.key; {
	case t.Interpolation == CubicSpline:
		if v = t.element(3*key+1, number); at.share != 0 {
			v = hermite(v, t.element(3*key+2, number), t.element(3*key+4, number), t.element(3*key+3, number), at)
		}
	case t.Interpolation == Step || at.share == 0:
		v = t.element(key, number)
	case t.Path == Rotation:
		v = slerp(t.element(key, 0), t.element(key+1, 0), at.share)
	default:
		v = lerp(t.element(key, number), t.element(key+1, number), at.share)
	}
	switch {
	case t.Path == Rotation && abs(v.dot(v)-1) > 4e-6:
		return v.normalized()
	case t.Path == Visibility && abs(v.x) > 0:
		return value{x: 1}
	}
	return v
}
