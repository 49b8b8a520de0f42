package mipmap

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"math"
	"math/bits"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/kiln-render/kiln/gpu"
)

var asData Alpha

var formats = []gpu.Format{gpu.RGBA8, gpu.RGBA8SRGB}

func chain(format gpu.Format, width, height int) gpu.TextureDesc {
	return gpu.TextureDesc{Format: format, Width: width, Height: height, Levels: bits.Len(uint(max(width, height)))}
}

func picture(width, height int, texels ...byte) *image.NRGBA {
	img := image.NewNRGBA(image.Rect(0, 0, width, height))
	for at := 0; len(texels) > 0 && at < len(img.Pix); at += len(texels) {
		copy(img.Pix[at:], texels)
	}
	return img
}

func randomize(planes ...[]byte) {
	random := rand.NewChaCha8([32]byte{})
	for _, plane := range planes {
		_, _ = random.Read(plane)
	}
}

func TestColourIsAveragedAsLight(t *testing.T) {
	for format, want := range map[gpu.Format][]byte{gpu.RGBA8: {128, 128, 0, 128}, gpu.RGBA8SRGB: {188, 188, 0, 128}} {
		// The green is under zero alpha, and still counts.
		if got := asData.Build(picture(2, 2, 255, 0, 0, 255, 0, 255, 0, 0), chain(format, 2, 2))[1]; !bytes.Equal(got, want) {
			t.Errorf("%v: got %v, want %v", format, got, want)
		}
	}
}

func TestAFlatColourSurvivesExactly(t *testing.T) {
	for _, format := range formats {
		for value := range 256 {
			texel := []byte{byte(value), byte(255 - value), 9, byte(value)}
			for _, desc := range []gpu.TextureDesc{chain(format, 4, 4), chain(format, 7, 3)} {
				for _, level := range asData.Build(picture(4, 4, texel...), desc) {
					if !bytes.Equal(level, bytes.Repeat(texel, len(level)/4)) {
						t.Fatalf("%+v: %v became %v", desc, texel, level)
					}
				}
			}
		}
	}
}

type level struct {
	width, height int
	texels        []byte
}

// boxMean is the exact mean light of one channel under a texel of a smaller level.
func boxMean(l level, width, height, texel, channel int, format gpu.Format) (mean float64) {
	// Scaled by both sizes, every edge is at a whole number.
	overlap := func(i, size, at, smaller int) float64 {
		return float64(max(min((i+1)*smaller, (at+1)*size)-max(i*smaller, at*size), 0)) / float64(size)
	}
	for i := range l.width * l.height {
		weight := overlap(i%l.width, l.width, texel%width, width) * overlap(i/l.width, l.height, texel/width, height)
		if weight > 0 {
			mean += weight * lightOf(float64(l.texels[4*i+channel]), channel, format)
		}
	}
	return mean
}

func lightOf(stored float64, channel int, format gpu.Format) float64 {
	if format == gpu.RGBA8SRGB && channel < 3 {
		return DecodeSRGB(stored / 255)
	}
	return stored / 255
}

func TestEachLevelIsTheBoxFilterOfTheLast(t *testing.T) {
	for _, size := range [][2]int{{1, 1}, {16, 16}, {16, 2}, {3, 3}, {13, 10}, {1, 37}, {64, 1}} {
		for _, format := range formats {
			img := picture(size[0], size[1])
			randomize(img.Pix)
			last := level{size[0], size[1], img.Pix}
			for _, texels := range asData.Build(img, chain(format, size[0], size[1]))[1:] {
				next := level{max(last.width/2, 1), max(last.height/2, 1), texels}
				if len(texels) != 4*next.width*next.height {
					t.Fatalf("%v: the %dx%d level has %d bytes", size, next.width, next.height, len(texels))
				}
				for i, got := range texels {
					want := boxMean(last, next.width, next.height, i/4, i%4, format)
					if want < lightOf(float64(got)-0.8, i%4, format) || want > lightOf(float64(got)+0.8, i%4, format) {
						t.Fatalf("%v %v: byte %d of the %dx%d level is %d, want the light %g", size, format, i, next.width, next.height, got, want)
					}
				}
				last = next
			}
			if last.width*last.height != 1 {
				t.Errorf("%v: the chain ends at %dx%d", size, last.width, last.height)
			}
		}
	}
}

func TestAnImageOfAnotherSizeIsResampled(t *testing.T) {
	for name, test := range map[string]struct {
		img   image.Image
		width int
		want  []byte
	}{
		"enlarged":              {&image.Gray{Pix: []byte{0, 200}, Stride: 2, Rect: image.Rect(0, 0, 2, 1)}, 4, []byte{0, 50, 150, 200}},
		"shrunk along one side": {&image.Gray{Pix: []byte{200, 0, 0, 0, 0, 0, 0, 40}, Stride: 8, Rect: image.Rect(0, 0, 8, 1)}, 2, []byte{50, 10}},
		"empty":                 {picture(0, 0), 2, []byte{0, 0}},
	} {
		texels := asData.Build(test.img, gpu.TextureDesc{Format: gpu.RGBA8, Width: test.width, Height: 1})[0]
		for x, want := range test.want {
			if texels[4*x] != want {
				t.Errorf("%s: got %v, want the reds %v", name, texels, test.want)
			}
		}
	}
}

func TestSomeLevelsAreThoseOfTheWholeChain(t *testing.T) {
	for _, img := range append(decoded(16), decoded(21)...) {
		for _, desc := range []gpu.TextureDesc{chain(gpu.RGBA8SRGB, 16, 16), chain(gpu.RGBA8, 50, 7)} {
			all := asData.Build(img, desc)
			for first := range all {
				for last := first; last < len(all); last++ {
					if !slices.EqualFunc(asData.Levels(img, desc, first, last), all[first:last+1], bytes.Equal) {
						t.Fatalf("%T as %+v: levels %d to %d differ", img, desc, first, last)
					}
				}
			}
		}
	}
}

func TestSkippedLevelsTakeNoMemory(t *testing.T) {
	img := image.NewYCbCr(image.Rect(0, 0, 512, 512), image.YCbCrSubsampleRatio420)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	asData.Levels(img, chain(gpu.RGBA8, 512, 512), 5, 9)
	runtime.ReadMemStats(&after)
	if took, second := after.TotalAlloc-before.TotalAlloc, uint64(4*256*256); took > second/2 {
		t.Errorf("the small levels took %d bytes, and level 1 would take %d", took, second)
	}
}

type croppable interface {
	image.Image
	SubImage(image.Rectangle) image.Image
}

// decoded returns noise in each type that the PNG, JPEG and WebP decoders return.
func decoded(side int) []croppable {
	r := image.Rect(0, 0, side, side)
	nrgba, nrgba64, rgba, rgba64 := image.NewNRGBA(r), image.NewNRGBA64(r), image.NewRGBA(r), image.NewRGBA64(r)
	gray, gray16, cmyk := image.NewGray(r), image.NewGray16(r), image.NewCMYK(r)
	paletted, withAlpha := image.NewPaletted(r, nil), image.NewNYCbCrA(r, image.YCbCrSubsampleRatio420)
	randomize(nrgba.Pix, nrgba64.Pix, rgba.Pix, rgba64.Pix, gray.Pix, gray16.Pix, cmyk.Pix, paletted.Pix, withAlpha.Y, withAlpha.Cb, withAlpha.Cr, withAlpha.A)
	for i := range side * side {
		rgba.Pix[4*i+3], rgba64.Pix[8*i+6], rgba64.Pix[8*i+7] = 255, 255, 255
		if i%2 == 0 {
			nrgba.Pix[4*i+3], nrgba64.Pix[8*i+6], nrgba64.Pix[8*i+7], withAlpha.A[i] = 0, 0, 0, 0
		}
	}
	for i := range 256 {
		paletted.Palette = append(paletted.Palette, color.NRGBA{R: byte(i), G: 200, B: byte(3 * i), A: byte(i % 2 * i)})
	}
	return []croppable{nrgba, nrgba64, rgba, rgba64, gray, gray16, cmyk, paletted, withAlpha, &withAlpha.YCbCr}
}

// unpremultiplied finds a colour by making it opaque first.
func unpremultiplied(c color.Color) [4]uint32 {
	_, _, _, a := c.RGBA()
	switch straight := c.(type) {
	case color.NRGBA:
		straight.A = 255
		c = straight
	case color.NRGBA64:
		straight.A = 65535
		c = straight
	case color.NYCbCrA:
		c = straight.YCbCr
	}
	r, g, b, _ := c.RGBA()
	return [4]uint32{r >> 8, g >> 8, b >> 8, a >> 8}
}

func TestEveryDecodedTypeKeepsItsColourUnderZeroAlpha(t *testing.T) {
	images := decoded(9)
	for ratio := range image.YCbCrSubsampleRatio410 + 1 {
		img := image.NewYCbCr(image.Rect(0, 0, 10, 9), ratio)
		randomize(img.Y, img.Cb, img.Cr)
		images = append(images, img)
	}
	for _, whole := range images {
		unknownType := struct{ image.Image }{whole}
		for _, img := range []image.Image{whole, whole.SubImage(image.Rect(1, 3, 8, 9)), whole.SubImage(image.Rect(0, 2, 9, 5)), unknownType} {
			r := img.Bounds()
			texels := asData.Build(img, gpu.TextureDesc{Format: gpu.RGBA8SRGB, Width: r.Dx(), Height: r.Dy()})[0]
			for i := range 4 * r.Dx() * r.Dy() {
				if want := unpremultiplied(img.At(r.Min.X+i/4%r.Dx(), r.Min.Y+i/4/r.Dx())); uint32(texels[i]) != want[i%4] {
					t.Fatalf("%T %v: texel %d is %v, want %v", whole, r, i/4, texels[i&^3:][:4], want)
				}
			}
		}
	}
}

func TestPremultipliedImagesAreMadeStraight(t *testing.T) {
	img := &image.RGBA{Pix: []byte{51, 17, 0, 51}, Stride: 4, Rect: image.Rect(0, 0, 1, 1)}
	if got := asData.Build(img, chain(gpu.RGBA8, 1, 1))[0]; !bytes.Equal(got, []byte{255, 85, 0, 51}) {
		t.Errorf("got %v", got)
	}
}

func TestFitKeepsTheShape(t *testing.T) {
	sides := []int{1, 2, 3, 5, 63, 64, 65, 128, 129, 257, 1000, 65536}
	for _, width := range sides {
		for _, height := range sides {
			desc := chain(gpu.RGBA8, width, height)
			got := Fit(desc, 64)
			if got.Shape() != desc.Shape() || got != chain(gpu.RGBA8, got.Width, got.Height) ||
				max(got.Width, got.Height) > 64 || max(got.Width, got.Height) < min(max(width, height), 31) || max(width, height) <= 64 && got != desc {
				t.Errorf("%+v became %+v", desc, got)
			}
		}
	}
}

func TestAverageIsLinear(t *testing.T) {
	got := Average(picture(256, 256, 255, 188, 0, 255, 0, 188, 0, 0).Pix, gpu.RGBA8SRGB)
	for i, want := range [4]float64{0.5, 0.5, 0, 0.5} {
		if math.Abs(float64(got[i])-want) > 0.01 {
			t.Errorf("got %v", got)
		}
	}
}

func TestUnpremultiplyDividesLight(t *testing.T) {
	texels := []byte{188, 255, 0, 128, 1, 2, 3, 255, 0, 0, 0, 0}
	if Unpremultiply(texels, true); !bytes.Equal(texels, []byte{255, 255, 0, 128, 1, 2, 3, 255, 0, 0, 0, 0}) {
		t.Errorf("got %v", texels)
	}
}

func BenchmarkLevels(b *testing.B) {
	run := func(img image.Image, format gpu.Format) {
		side := img.Bounds().Dx()
		desc := chain(format, side, side)
		for _, first := range []int{0, 5} {
			b.Run(fmt.Sprintf("%d/%v/%T/from%d", side, format, img, first), func(b *testing.B) {
				for b.Loop() {
					asData.Levels(img, desc, first, desc.Levels-1)
				}
			})
		}
	}
	images := decoded(2048)
	run(images[0], gpu.RGBA8)
	run(&image.NRGBA{Pix: images[0].(*image.NRGBA).Pix, Stride: 4 * 2047, Rect: image.Rect(0, 0, 2047, 2047)}, gpu.RGBA8SRGB)
	for _, img := range images {
		run(img, gpu.RGBA8SRGB)
	}
}
