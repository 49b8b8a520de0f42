package ktx2

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"math"
	"os"
	"testing"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/internal/texblock"
)

// fixtures are generated pictures, encoded by "basisu -ktx2 -mipmap" 1.16.4, with
// -uastc for those so named and "-swizzle rrra" for the grey one. uastc-modes has
// three tiles for each mode, and "-uastc_level 3 -linear -ktx2_no_zstandard" in place of
// -mipmap. Each hash is of the RGBA32 levels that "basisu -unpack" gives for the
// same encoding in a .basis file, the largest first.
var fixtures = map[string]struct {
	width, height, levels int
	format                gpu.Format
	hash                  string
}{
	"etc1s":       {37, 22, 6, gpu.ETC1S, "a47bf39e0970ebdb3b9d3e73ab256402"},
	"etc1s-alpha": {37, 22, 6, gpu.ETC1SAlpha, "bfb244d13b75361559bc92be02143a7a"},
	"etc1s-grey":  {37, 22, 6, gpu.ETC1SAlpha, "506d30815fe9467384348716d91eba64"},
	"uastc":       {37, 22, 6, gpu.UASTC, "d0b4c0388fa910dc196d1cda792b8016"},
	"uastc-alpha": {37, 22, 6, gpu.UASTC, "29f51d49e73e2e4441d0179e77431bc7"},
	"uastc-modes": {76, 12, 1, gpu.NoFormat, "bb8d290a5ea47381c404943ba2871ce9"},
}

func fixture(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name + ".ktx2")
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestBasisFilesDecodeAsTheReferenceDoes(t *testing.T) {
	for name, want := range fixtures {
		f := mustOpen(t, fixture(t, name))
		if f.Width != want.width || f.Height != want.height || f.Levels() != want.levels || f.Format() != want.format || f.Linear == f.SRGB || f.Linear != (name == "uastc-modes") {
			t.Errorf("%s: got %+v in %v", name, f, f.Format())
		}
		hash := sha256.New()
		for level := range f.Levels() {
			hash.Write(mustRead(t, f, level, gpu.RGBA8))
		}
		if got := hex.EncodeToString(hash.Sum(nil)[:16]); got != want.hash {
			t.Errorf("%s: the texels hash to %s, want %s", name, got, want.hash)
		}
	}
}

func TestTheFixtureHasEveryUASTCMode(t *testing.T) {
	blocks, err := mustOpen(t, fixture(t, "uastc-modes")).NewReader(false).inflate(0)
	if err != nil {
		t.Fatal(err)
	}
	for mode, code := range [19]struct{ value, bits byte }{
		{1, 4}, {53, 6}, {29, 5}, {3, 5}, {19, 5}, {11, 5}, {27, 5}, {7, 5}, {23, 5}, {15, 5},
		{2, 3}, {0, 2}, {6, 3}, {31, 5}, {13, 5}, {5, 7}, {21, 6}, {37, 6}, {9, 4},
	} {
		if first := blocks[16*mode]; first&(1<<code.bits-1) != code.value {
			t.Errorf("block %d starts with %#x, which is another mode", mode, first)
		}
	}
}

func psnr(a, b []byte) float64 {
	sum := 0.0
	for i := range a {
		sum += math.Pow(float64(a[i])-float64(b[i]), 2)
	}
	return 10 * math.Log10(255*255*float64(len(a))/sum)
}

func TestTranscodingLosesLittleOrNothing(t *testing.T) {
	for _, c := range []struct {
		name   string
		format gpu.Format
		least  float64
	}{
		{"etc1s", gpu.ETC2RGB8SRGB, math.Inf(1)}, {"etc1s", gpu.BC7, 50},
		{"etc1s-alpha", gpu.ETC2RGBA8, 55}, {"etc1s-alpha", gpu.BC7SRGB, 40},
		{"uastc-alpha", gpu.ASTC4x4, math.Inf(1)}, {"uastc-alpha", gpu.BC7, 48}, {"uastc", gpu.BC7, 53},
	} {
		f := mustOpen(t, fixture(t, c.name))
		got, want := texblock.Of(c.format).Decode(mustRead(t, f, 0, c.format), f.Width, f.Height), mustRead(t, f, 0, gpu.RGBA8)
		if db := psnr(got, want); db < c.least {
			t.Errorf("%s in %v has %.1f dB, want %v", c.name, c.format, db, c.least)
		}
	}
}

func TestASmallLevelIsReadAlone(t *testing.T) {
	data, read := fixture(t, "uastc-alpha"), 0
	f, err := Open(func(offset, size int) ([]byte, error) {
		read += size
		return data[offset:][:size], nil
	}, len(data))
	if err != nil {
		t.Fatal(err)
	}
	if mustRead(t, f, 3, gpu.RGBA8); read > len(data)/3 {
		t.Errorf("%d of the %d bytes were read", read, len(data))
	}
}

func TestEveryTruncationIsRefusedAtOnce(t *testing.T) {
	for name := range fixtures {
		data := fixture(t, name)
		for size := range len(data) {
			if _, err := open(data[:size]); err == nil {
				t.Fatalf("%s opens with %d of its %d bytes", name, size, len(data))
			}
		}
	}
}

func TestDamageToAnyByteIsSurvived(t *testing.T) {
	for _, name := range []string{"etc1s-alpha", "uastc"} {
		data := fixture(t, name)
		for at := range data {
			damaged := bytes.Clone(data)
			damaged[at] ^= 1 << (at % 8)
			readAll(t, damaged)
		}
	}
}

func BenchmarkLevel(b *testing.B) {
	for _, name := range []string{"etc1s", "etc1s-alpha", "uastc-alpha"} {
		f := mustOpen(b, fixture(b, name))
		r := f.NewReader(false)
		for _, format := range []gpu.Format{gpu.RGBA8, gpu.BC7} {
			b.Run(name+"/"+format.String(), func(b *testing.B) {
				b.SetBytes(int64(4 * f.Width * f.Height))
				for b.Loop() {
					if _, err := r.Level(0, format); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
