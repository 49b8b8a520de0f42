package quickpng

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"image"
	"image/color"
	"image/png"
	"math/rand/v2"
	"slices"
	"testing"
)

// craft returns a file of these lines, with more chunks before them.
func craft(width, height uint32, colorType byte, lines, more []byte) []byte {
	var stream bytes.Buffer
	compressor := zlib.NewWriter(&stream)
	_, _ = compressor.Write(lines) // a buffer takes all
	_ = compressor.Close()
	header := binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(nil, width), height)
	file := append(appendChunk([]byte(signature), "IHDR", append(header, 8, colorType, 0, 0, 0)), more...)
	file = appendChunk(appendChunk(file, "IDAT", stream.Next(3)), "IDAT", stream.Bytes())
	return appendChunk(file, "IEND", nil)
}

// noise has flat stretches too.
func noise(size int) []byte {
	random, data := rand.New(rand.NewPCG(1, 2)), make([]byte, size)
	for i := range data {
		if i/50%3 > 0 {
			data[i] = byte(random.Uint32())
		}
	}
	return data
}

func checkSame(t *testing.T, got, want image.Image) {
	t.Helper()
	size, corner := want.Bounds().Size(), want.Bounds().Min
	if got.Bounds().Size() != size {
		t.Fatalf("size %v, want %v", got.Bounds().Size(), size)
	}
	for i := range size.X * size.Y {
		x, y := i%size.X, i/size.X
		if g, w := color.NRGBAModel.Convert(got.At(x, y)), color.NRGBAModel.Convert(want.At(corner.X+x, corner.Y+y)); g != w {
			t.Fatalf("pixel %d,%d is %v, want %v", x, y, g, w)
		}
	}
}

func TestPaethIsTheSpecifications(t *testing.T) {
	distance := func(a, b int) int { return max(a-b, b-a) }
	for i := 0; i < 1<<24; i += 7 {
		a, b, c := i&255, i>>8&255, i>>16
		want := c
		if pa, pb, pc := distance(a+b-c, a), distance(a+b-c, b), distance(a+b-c, c); pa <= pb && pa <= pc {
			want = a
		} else if pb <= pc {
			want = b
		}
		// Its mirror image in the next lane shows a borrow between them.
		both := func(v int) lanes { return lanes(v|(255-v)<<16) * (1<<32 + 1) }
		if got := both(a) ^ paeth(mirrored(both(a), both(b), both(c))); got != both(want) {
			t.Fatalf("paeth(%d, %d, %d) = %#x, want %d", a, b, c, got, want)
		}
	}
}

func TestEveryFilterDecodesAsInTheStandardLibrary(t *testing.T) {
	const height = 30
	for colorType, channels := range map[byte]int{typeRGB: 3, typeRGBA: 4} {
		for _, width := range []int{1, 2, 67} {
			for first := range 5 {
				lines := noise(height * (1 + channels*width))
				for y := range height {
					lines[y*(1+channels*width)] = byte((first + y + y/5) % 5)
				}
				file := craft(uint32(width), height, colorType, lines, nil)
				want, err := png.Decode(bytes.NewReader(file))
				got := decodeCommon(file)
				if err != nil || got == nil {
					t.Fatalf("%d channels, %d wide: not decoded (%v)", channels, width, err)
				}
				checkSame(t, got, want)
			}
		}
	}
}

func TestTheRestIsLeftToTheStandardLibrary(t *testing.T) {
	line := []byte{filterNone, 1, 2, 3}
	good := craft(1, 1, typeRGB, line, nil)
	damaged := slices.Clone(good)
	damaged[len(damaged)-20]++
	for name, file := range map[string][]byte{
		"grey":        craft(3, 1, 0, line, nil),
		"colour key":  craft(1, 1, typeRGB, line, appendChunk(nil, "tRNS", []byte{0, 1, 0, 2, 0, 3})),
		"no filter":   craft(1, 1, typeRGB, []byte{5, 1, 2, 3}, nil),
		"a row short": craft(1, 2, typeRGB, line, nil),
		"a row more":  craft(1, 1, typeRGB, slices.Repeat(line, 2), nil),
		"vast":        craft(1<<32-1, 1<<32-1, typeRGB, line, nil),
		"cut":         good[:len(good)-1],
		"damaged":     damaged,
	} {
		want, wantErr := png.Decode(bytes.NewReader(file))
		if got, err := Decode(file); err != wantErr { //nolint:errorlint // the very same
			t.Errorf("%s: error %v, want %v", name, err, wantErr)
		} else if err == nil {
			checkSame(t, got, want)
		}
	}
}

func TestTheStandardLibraryReadsWhatIsEncoded(t *testing.T) {
	translucent := &image.NRGBA{Pix: noise(4 * 301 * 600), Stride: 4 * 301, Rect: image.Rect(0, 0, 301, 600)} // two bands
	solid := &image.NRGBA{Pix: slices.Clone(translucent.Pix), Stride: translucent.Stride, Rect: translucent.Rect}
	for i := 3; i < len(solid.Pix); i += 4 {
		solid.Pix[i] = 255
	}
	for _, img := range []*image.NRGBA{translucent, solid, solid.SubImage(image.Rect(20, 7, 21, 10)).(*image.NRGBA)} {
		var file bytes.Buffer
		if err := Encode(&file, img); err != nil {
			t.Fatal(err)
		}
		got, err := png.Decode(&file)
		if err != nil {
			t.Fatal(err)
		}
		if _, hasAlpha := got.(*image.NRGBA); hasAlpha != (img == translucent) {
			t.Errorf("%v is read as %T", img.Rect, got)
		}
		checkSame(t, got, img)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(uint8(2), uint8(2), true, []byte{4, 1, 2, 3, 4, 5, 6, 3, 9, 8, 7, 6, 5, 4}, []byte{})
	f.Add(uint8(1), uint8(1), false, []byte{1, 1, 2, 3, 4}, appendChunk(nil, "tEXt", []byte("a")))
	f.Fuzz(func(t *testing.T, width, height uint8, rgb bool, lines, chunks []byte) {
		file := craft(uint32(width), uint32(height), map[bool]byte{true: typeRGB, false: typeRGBA}[rgb], lines, chunks)
		if got := decodeCommon(file); got != nil {
			if want, err := png.Decode(bytes.NewReader(file)); err == nil {
				checkSame(t, got, want)
			}
		}
	})
}
