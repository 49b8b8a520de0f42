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
func (a value) finite() bool          { return a.x*0+a.y*0+(a.z*0+a.w*0) == 0 }

func lerp(from, to value, t float32) value { return from.plus(to.minus(from).times(t)) }

func hermite(from, out, to, in value, at keySpan) value {
	t := at.share
	t2, t3 := t*t, t*t*t
	return lerp(from, to, 3*t2-2*t3).plus(out.times(at.seconds * (t3 - 2*t2 + t))).plus(in.times(at.seconds * (t3 - t2)))
}

// slerp takes the short way round. It sums sin(tθ)/sin θ as a power series in g = 1 - cos θ,
// whose term i is the one before times g(i² - t²)/(i(2i+1)), and so under half of it.
func slerp(from, to value, t float32) value {
	const smallGap = 0.02 // which is 23 degrees, and more than there is between most keys
	cosine := from.dot(to)
	gap, s := 1-abs(cosine), 1-t
	if gap < 0 { // keys that are too long
		gap = 0
	}
	s2, t2 := s*s, t*t
	first, second := gap*(1.0/3), gap*(1.0/10)
	termA, termB := s*(1-s2)*first, t*(1-t2)*first
	a, b := s+termA, t+termB
	termA, termB = termA*((4-s2)*second), termB*((4-t2)*second)
	a, b = a+termA, b+termB
	for i := float32(3); gap > smallGap && (termA+termB)*gap > 1e-6; i++ {
		k := gap / (i * (2*i + 1))
		termA, termB = termA*((i*i-s2)*k), termB*((i*i-t2)*k)
		a, b = a+termA, b+termB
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

// isPlain reports that it is linear between vectors or unit quaternions, as a skeleton's nearly all are.
func (c *Channel) isPlain() bool {
	plain := c.Path <= Scale && c.Interpolation == Linear
	for k := c.Values; plain && c.Path == Rotation && len(k) > 0; k = k[4:] {
		q := value{k[0], k[1], k[2], k[3]}
		plain = abs(q.dot(q)-1) < 1e-5
	}
	return plain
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
	case t.Path == Rotation:
		return v.normalized()
	case t.Path == Visibility && abs(v.x) > 0:
		return value{x: 1}
	}
	return v
}
