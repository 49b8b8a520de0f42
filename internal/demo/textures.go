package demo

import (
	"image"
	"math"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/hlms"
)

// A field gives a number from 0 to 1 for each point of the unit square, and tiles.
type field func(u, v float64) float64

// A painter gives the stored values of a texel.
type painter func(u, v float64) mgl32.Vec4

// size is that of a texture, in texels.
type size struct{ width, height int }

// texture paints nothing until the renderer asks, which it does in the background.
func (z size) texture(name string, srgb bool, paint painter) hlms.Map {
	decode := func() (image.Image, error) {
		img := image.NewNRGBA(image.Rect(0, 0, z.width, z.height))
		for y := range z.height {
			for x := range z.width {
				for c, value := range paint((float64(x)+0.5)/float64(z.width), (float64(y)+0.5)/float64(z.height)) {
					img.Pix[img.PixOffset(x, y)+c] = uint8(mgl32.Clamp(value, 0, 1)*255 + 0.5)
				}
			}
		}
		return img, nil
	}
	return hlms.Map{Texture: &hlms.Texture{Name: name, Width: z.width, Height: z.height, SRGB: srgb, Decode: decode}}
}

// colors blends between two sRGB colours, written 0xRRGGBBAA.
func (z size) colors(name string, f field, low, high uint32) hlms.Map {
	unpack := func(c uint32) mgl32.Vec4 {
		return mgl32.Vec4{float32(c >> 24), float32(c >> 16 & 255), float32(c >> 8 & 255), float32(c & 255)}.Mul(1.0 / 255)
	}
	return z.texture(name, true, blend(f, unpack(low), unpack(high)))
}

// data blends between two sets of values that are not colours.
func (z size) data(name string, f field, low, high mgl32.Vec3) hlms.Map {
	return z.texture(name, false, blend(f, low.Vec4(1), high.Vec4(1)))
}

// bumps makes a normal map from heights. The depth is a share of the texture's width.
func (z size) bumps(name string, height field, depth float64) hlms.Map {
	step := 0.5 / float64(z.width)
	return z.texture(name, false, func(u, v float64) mgl32.Vec4 {
		h := height(u, v)
		// Green points up the image, and v down it.
		x, y := (h-height(u+step, v))*depth/step, (height(u, v+step)-h)*depth/step
		return mgl32.Vec3{float32(x), float32(y), 1}.Normalize().Mul(0.5).Add(mgl32.Vec3{0.5, 0.5, 0.5}).Vec4(1)
	})
}

func blend(f field, low, high mgl32.Vec4) painter {
	return func(u, v float64) mgl32.Vec4 { return low.Add(high.Sub(low).Mul(float32(f(u, v)))) }
}

func mix(a, b mgl32.Vec3, t float64) mgl32.Vec3 { return a.Add(b.Sub(a).Mul(float32(t))) }

func smoothstep(low, high, x float64) float64 {
	t := min(max((x-low)/(high-low), 0), 1)
	return t * t * (3 - 2*t)
}

// sharpened keeps only the part of the field between two levels.
func (f field) sharpened(low, high float64) field {
	return func(u, v float64) float64 { return smoothstep(low, high, f(u, v)) }
}

// wave rises from 0 at whole numbers to 1 half way between.
func wave(x float64) float64 { return 2 * math.Abs(x-math.Floor(x+0.5)) }

// random gives a lattice point a number from 0 to 1. The period is a power of two.
func random(x, y, period int, seed uint32) float64 {
	h := uint32(x&(period-1))*0x9e3779b1 + uint32(y&(period-1))*0x85ebca77 + (seed+1)*0xc2b2ae3d
	h = (h ^ h>>15) * 0x2c1b3c6d
	h = (h ^ h>>12) * 0x297a2d39
	return float64(h^h>>15) / (1 << 32)
}

func noise(u, v float64, period int) float64 {
	u, v = u*float64(period), v*float64(period)
	left, top := math.Floor(u), math.Floor(v)
	across, down := smoothstep(0, 1, u-left), smoothstep(0, 1, v-top)
	row := func(y int) float64 {
		return random(int(left), y, period, uint32(period))*(1-across) + random(int(left)+1, y, period, uint32(period))*across
	}
	return row(int(top))*(1-down) + row(int(top)+1)*down
}

func clouds(u, v float64) float64 {
	return (8*noise(u, v, 4) + 4*noise(u, v, 8) + 2*noise(u, v, 16) + noise(u, v, 32)) / 15
}

// cells returns the distances, in cells, to the nearest two of some scattered points.
func cells(u, v float64) (nearest, second float64) {
	const period = 8
	u, v = u*period, v*period
	nearest, second = 9, 9
	for i := range 9 {
		x, y := int(u)+i%3-1, int(v)+i/3-1
		dx, dy := float64(x)+random(x, y, period, 0)-u, float64(y)+random(x, y, period, 1)-v
		if d := dx*dx + dy*dy; d < nearest {
			nearest, second = d, nearest
		} else if d < second {
			second = d
		}
	}
	return math.Sqrt(nearest), math.Sqrt(second)
}

func dents(u, v float64) float64 {
	nearest, _ := cells(u, v)
	return nearest * nearest
}

func cracks(u, v float64) float64 {
	nearest, second := cells(u, v)
	return 1 - smoothstep(0, 0.16, second-nearest)
}

func veins(u, v float64) float64 { return 1 - smoothstep(0, 0.4, wave(2*u+v+2.2*clouds(u, v))) }

func grain(u, v float64) float64 { return wave(9*v + 2.5*noise(u, v, 4) + 0.3*noise(u, v, 16)) }

func stripes(u, v float64) float64 { return smoothstep(0.42, 0.58, wave(4*u+3*v)) }

func bands(_, v float64) float64 { return smoothstep(0.4, 0.6, wave(6*v)) }

func checks(u, v float64) float64 { return smoothstep(-0.02, 0.02, (wave(3*u)-0.5)*(wave(3*v)-0.5)) }

func dots(u, v float64) float64 { return 1 - smoothstep(0.45, 0.85, math.Hypot(wave(8*u), wave(8*v))) }

func tiles(u, v float64) float64 { return smoothstep(0.03, 0.25, min(wave(7*u), wave(7*v))) }

func lattice(u, v float64) float64 {
	return 1 - smoothstep(0.2, 0.4, min(wave(5*(u+v)), wave(5*(u-v))))
}

func quilt(u, v float64) float64 {
	return math.Sqrt(math.Abs(math.Sin(4*math.Pi*(u+v)) * math.Sin(4*math.Pi*(u-v))))
}
