package ibl

import (
	"math"
	"slices"

	"github.com/go-gl/mathgl/mgl32"
)

// Key is the light that an environment sends from its brightest direction, over and
// above its mean. It is zero where no direction stands out.
type Key struct {
	// Direction points at the light.
	Direction   mgl32.Vec3
	Illuminance mgl32.Vec3
	// Width is the mean of one minus the cosine of the angle from Direction.
	Width float32
	// Ambient is the mean luminance of all the other light.
	Ambient float32
}

// keyAngle is how far from its direction light counts as the key's.
const keyAngle = 25 * math.Pi / 180

func (c rgb) luminance() float32 { return 0.2126*c.r + 0.7152*c.g + 0.0722*c.b }

func findKey(p *picture) Key {
	for p.width > minMirrorWidth {
		p = p.halve()
	}
	coarse := p
	for coarse.width > roughestWidth {
		coarse = coarse.halve()
	}
	var mean float32
	luminances := make([]float32, len(coarse.texels))
	for i, c := range coarse.texels {
		luminances[i] = c.luminance()
		mean += luminances[i] * coarse.solidAngle(i/coarse.width) / (4 * math.Pi)
	}
	brightest := slices.Index(luminances, slices.Max(luminances))
	zs, xs := coarse.azimuths()
	sin, cos := math.Sincos(coarse.polar(brightest / coarse.width))
	x := brightest % coarse.width
	key := Key{Direction: mgl32.Vec3{xs[x] * float32(sin), float32(cos), zs[x] * float32(sin)}}

	for range 2 { // the second time about the centre that the first has found
		light, moment := p.excess(key.Direction, mean)
		total := light.luminance()
		if total <= 0.02*math.Pi*mean {
			return Key{}
		}
		moment = moment.Mul(1 / total)
		key = Key{moment.Normalize(), mgl32.Vec3{light.r, light.g, light.b}, max(1-moment.Len(), 0), max(mean-total/(4*math.Pi), 0)}
	}
	return key
}

// excess adds up the light above a luminance that comes from about a direction, and
// the directions weighted by it.
func (p *picture) excess(about mgl32.Vec3, above float32) (light rgb, moment mgl32.Vec3) {
	zs, xs := p.azimuths()
	polar, least := math.Acos(float64(mgl32.Clamp(about[1], -1, 1))), float32(math.Cos(keyAngle))
	for y := range p.height {
		if math.Abs(p.polar(y)-polar) > keyAngle {
			continue
		}
		sin, cos := math.Sincos(p.polar(y))
		solidAngle := p.solidAngle(y)
		for x, c := range p.row(y) {
			d := mgl32.Vec3{xs[x] * float32(sin), float32(cos), zs[x] * float32(sin)}
			if luminance := c.luminance(); luminance > above && d.Dot(about) > least {
				weight := (luminance - above) * solidAngle
				light, moment = light.plus(c, weight/luminance), moment.Add(d.Mul(weight))
			}
		}
	}
	return light, moment
}

// solidAngle is that of each texel of a row.
func (p *picture) solidAngle(y int) float32 {
	return float32(math.Sin(p.polar(y)) * 2 * math.Pi * math.Pi / float64(len(p.texels)))
}
