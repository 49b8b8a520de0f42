package ibl

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"runtime"
	"strings"
	"testing"

	"github.com/go-gl/mathgl/mgl32"
	"github.com/google/go-cmp/cmp"

	"github.com/kiln-render/kiln/pso"
)

func direction(u, v float64) mgl32.Vec3 {
	sin, cos := math.Sincos(v * math.Pi)
	z, x := math.Sincos((u - 0.5) * 2 * math.Pi)
	return mgl32.Vec3{float32(x * sin), float32(cos), float32(z * sin)}
}

// flatFile returns an uncompressed grey .hdr file.
func flatFile(width, height int, radiance func(d mgl32.Vec3) float32) []byte {
	file := fmt.Appendf(nil, "#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y %d +X %d\n", height, width)
	for y := range height {
		for x := range width {
			fraction, exponent := math.Frexp(float64(radiance(direction((float64(x)+0.5)/float64(width), (float64(y)+0.5)/float64(height)))))
			m := byte(min(math.Round(fraction*256), 255))
			file = append(file, m, m, m, byte(exponent+128))
		}
	}
	return file
}

// encodedFile is 8x1: red is a run, green is literal, and blue is both.
const encodedFile = "#?RGBE\n# a comment\n\n-Y 1 +X 8\n\x02\x02\x00\x08" +
	"\x88\x80" + "\x08\x00\x10\x20\x30\x40\x50\x60\x70" + "\x86\x40\x02\x01\x02" + "\x88\x81"

func mustLoad(t *testing.T, file []byte, store pso.Store) *Maps {
	t.Helper()
	maps, err := Load(t.Context(), "test.hdr", file, store)
	if err != nil {
		t.Fatal(err)
	}
	return maps
}

func red(level []byte, texel int) float64 {
	h := int(binary.LittleEndian.Uint16(level[8*texel:]))
	if h < 1024 {
		return math.Ldexp(float64(h), -24)
	}
	return math.Ldexp(float64(1024+h&1023), h>>10-25)
}

func TestRunLengthEncoding(t *testing.T) {
	_, data, err := parseHeader([]byte(encodedFile))
	if err != nil {
		t.Fatal(err)
	}
	planes, row := make([]byte, 32), make([]rgb, 8)
	if rest, err := readScanline(planes, data); err != nil || len(rest) > 0 {
		t.Fatalf("%d bytes left, error %v", len(rest), err)
	}
	toRadiance(row, planes)
	if got, want := [2]rgb{row[1], row[7]}, [2]rgb{{1, 0.125, 0.5}, {1, 0.875, 2.0 / 128}}; got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestOrientations(t *testing.T) {
	file := flatFile(4, 2, func(d mgl32.Vec3) float32 { return 4 + d[1]*2 + d[2] })
	want, err := decode(t.Context(), file)
	if err != nil {
		t.Fatal(err)
	}
	file = flatFile(4, 2, func(d mgl32.Vec3) float32 { return 4 - d[1]*2 - d[2] })
	got, err := decode(t.Context(), bytes.Replace(file, []byte("-Y 2 +X"), []byte("+Y 2 -X"), 1))
	if err != nil {
		t.Fatal(err)
	}
	for i := range want.texels {
		if mgl32.Abs(got.texels[i].r-want.texels[i].r) > 1e-4 {
			t.Fatalf("texel %d is %v, want %v", i, got.texels[i], want.texels[i])
		}
	}
}

func TestUniformWorldStaysUniform(t *testing.T) {
	for _, size := range [][2]int{{1, 1}, {100, 300}} {
		maps := mustLoad(t, flatFile(size[0], size[1], func(mgl32.Vec3) float32 { return 2 }), nil)
		for level, texels := range maps.Lighting[0].Levels {
			for i := range len(texels) / 8 {
				if got := red(texels, i); math.Abs(got-2) > 0.002 {
					t.Fatalf("%v: level %d, texel %d is %v", size, level, i, got)
				}
			}
		}
	}
}

// A cosine lobe keeps 2/3 of a linear term and 1/4 of a quadratic one, and the
// lobe of roughness 1 is a cosine lobe.
func TestConvolution(t *testing.T) {
	axis := mgl32.Vec3{2, 3, -6}.Normalize()
	world := func(d mgl32.Vec3, linear, quadratic float32) float32 {
		c := d.Dot(axis)
		return 2 + linear*c + quadratic*(3*c*c-1)/2
	}
	maps := mustLoad(t, flatFile(256, 128, func(d mgl32.Vec3) float32 { return world(d, 1, 1) }), nil)
	levels, roughest := maps.Lighting[0].Levels, newPicture(roughestWidth)
	for i := range roughest.texels {
		n := direction((float64(i%roughestWidth)+0.5)/roughestWidth, roughest.filteredPolar(i/roughestWidth)/math.Pi)
		want := float64(world(n, 2.0/3, 0.25))
		if got := red(levels[len(levels)-1], i); math.Abs(got-want) > 0.015 {
			t.Fatalf("the roughest reflection at %v is %v, want %v", n, got, want)
		}
	}
}

func TestDefaultHasTheShapeOfAnyOther(t *testing.T) {
	a, b := Default(), mustLoad(t, []byte(encodedFile), nil)
	for _, pair := range [][2]Texture{{a.Sky, b.Sky}, {a.Lighting[0], b.Lighting[0]}} {
		if x, y := pair[0], pair[1]; x.Name != y.Name || x.Desc.Shape() != y.Desc.Shape() || x.Sampler != y.Sampler {
			t.Errorf("%s is %+v, but %s is %+v", x.Name, x.Desc, y.Name, y.Desc)
		}
	}
}

// The studio's levels are drawn, not filtered, and must still resemble the real thing.
func TestDefaultResemblesItsPrefiltering(t *testing.T) {
	want, err := prefilter(t.Context(), drawStudio(minMirrorWidth, 0))
	if err != nil {
		t.Fatal(err)
	}
	for i, level := range want {
		var difference, total float64
		for texel := range len(level) / 8 {
			difference += math.Abs(red(Default().Lighting[0].Levels[i+1], texel) - red(level, texel))
			total += red(level, texel)
		}
		if difference > 0.15*total {
			t.Errorf("level %d is off by %.0f%%", i+1, 100*difference/total)
		}
	}
}

type memoryStore struct {
	records map[pso.Key][]byte
	puts    int
}

func (s *memoryStore) Get(_ pso.Layer, key pso.Key) ([]byte, bool) {
	data, ok := s.records[key]
	return data, ok
}

func (s *memoryStore) Put(_ pso.Layer, key pso.Key, data []byte) {
	s.puts++
	if s.records[key] == nil {
		s.records[key] = data
	}
}

func (s *memoryStore) Drop(_ pso.Layer, key pso.Key) { delete(s.records, key) }

func TestCache(t *testing.T) {
	store := &memoryStore{records: map[pso.Key][]byte{}}
	cold := mustLoad(t, []byte(encodedFile), store)
	check := func(when string, puts int) {
		t.Helper()
		got := mustLoad(t, []byte(encodedFile), store)
		if !cmp.Equal(got, cold, cmp.Comparer(bytes.Equal)) || store.puts != puts {
			t.Errorf("%s: other maps, or %d puts where %d were due", when, store.puts, puts)
		}
	}
	check("warm", 1)
	for key, record := range store.records {
		store.records[key] = record[:len(record)-1]
	}
	check("with a short record", 2)
	check("after its repair", 2)
}

var badFiles = []struct {
	file, says string
	cause      error
}{
	{"", "#?RADIANCE", ErrFormat},
	{"version https://git-lfs.github.com/spec/v1\n", "Git LFS", ErrFormat},
	{"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n", "header does not end", ErrFormat},
	{"#?RADIANCE\nFORMAT=32-bit_rle_xyze\n\n-Y 1 +X 1\nabcd", "xyze", ErrFormat},
	{"#?RADIANCE\n\n+X 1 -Y 1\nabcd", "resolution", ErrFormat},
	{"#?RADIANCE\n\n-Y 0 +X 1\n", "resolution", ErrFormat},
	{"#?RADIANCE\n\n-Y 16384 +X 32767\nabcd", "at least", ErrFormat},
	{"#?RADIANCE\n\n-Y 1 +X 99999999999999999999\n", "limit", ErrTooLarge},
	{encodedFile[:len(encodedFile)-1], "scanline 0, at byte 30: the file ends early", ErrFormat},
	{strings.Replace(encodedFile, "\x88\x80", "\x89\x80", 1), "a run of 9", ErrFormat},
	{strings.Replace(encodedFile, "\x88\x80", "\x00\x80", 1), "a run of 0", ErrFormat},
	{strings.Replace(encodedFile, "\x00\x08", "\x00\x09", 1), "9 pixels, not 8", ErrFormat},
}

func TestBadFiles(t *testing.T) {
	for _, bad := range badFiles {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := Load(t.Context(), "bad.hdr", []byte(bad.file), nil)
		runtime.ReadMemStats(&after)
		if !errors.Is(err, bad.cause) || !strings.Contains(err.Error(), bad.says) || !strings.HasPrefix(err.Error(), `"bad.hdr"`) {
			t.Errorf("%q: got %v, want %v with %q", bad.file, err, bad.cause, bad.says)
		}
		if spent := after.TotalAlloc - before.TotalAlloc; spent > 1<<20 {
			t.Errorf("%q: the refusal took %d bytes", bad.file, spent)
		}
	}
}

func TestCancel(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Load(ctx, "test.hdr", []byte(encodedFile), nil); !errors.Is(err, context.Canceled) {
		t.Errorf("Load: %v", err)
	}
	if _, err := prefilter(ctx, newPicture(minMirrorWidth)); !errors.Is(err, context.Canceled) {
		t.Errorf("prefilter: %v", err)
	}
}

func TestHalf(t *testing.T) {
	for value, want := range map[float32]uint64{0: 0, 0x1p-24: 1, 0x1p-14: 0x400, 1: 0x3c00, 1.9999: 0x4000, 65504: 0x7bff, 1e12: 0x7bff} {
		if got := half(value); got != want {
			t.Errorf("half(%v) = %#x, want %#x", value, got, want)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte(encodedFile))
	f.Add(flatFile(3, 2, func(d mgl32.Vec3) float32 { return 1 + d[0] }))
	for _, bad := range badFiles {
		f.Add([]byte(bad.file))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		sky, err := decode(t.Context(), file)
		if err != nil {
			if !errors.Is(err, ErrFormat) && !errors.Is(err, ErrTooLarge) {
				t.Fatalf("an error of no known cause: %v", err)
			}
			return
		}
		for _, c := range sky.texels {
			if sum := c.r + c.g + c.b; !(sum >= 0 && sum < 1e15) {
				t.Fatalf("a texel is %v", c)
			}
		}
	})
}

func BenchmarkLoad(b *testing.B) {
	file := flatFile(2048, 1024, func(d mgl32.Vec3) float32 { return 2 + d[0] })
	for name, store := range map[string]pso.Store{"cold": nil, "warm": &memoryStore{records: map[pso.Key][]byte{}}} {
		b.Run(name, func(b *testing.B) {
			load := func() {
				if _, err := Load(b.Context(), "test.hdr", file, store); err != nil {
					b.Fatal(err)
				}
			}
			load()
			for b.Loop() {
				load()
			}
		})
	}
}

func BenchmarkDefault(b *testing.B) {
	for b.Loop() {
		newStudio()
	}
}
