package ktx2

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/internal/texblock"
)

func open(data []byte) (*File, error) {
	return Open(func(offset, size int) ([]byte, error) { return data[offset:][:size], nil }, len(data))
}

func mustOpen(t testing.TB, data []byte) *File {
	t.Helper()
	f, err := open(data)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func mustRead(t testing.TB, f *File, level int, format gpu.Format) []byte {
	t.Helper()
	data, err := f.NewReader(false).Level(level, format)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// handmade is a file of one level.
type handmade struct {
	header
	model, transfer, flags byte
	channels               []byte
	// keys have their values after a NUL.
	keys []string
	data []byte
}

func (m handmade) bytes() []byte {
	descriptor := make([]byte, 28+16*max(len(m.channels), 1))
	descriptor[10], descriptor[12], descriptor[14], descriptor[15] = byte(len(descriptor)-4), m.model, m.transfer, m.flags
	for i, channel := range m.channels {
		descriptor[28+16*i+3] = channel
	}
	var keys []byte
	for _, key := range m.keys {
		keys = append(binary.LittleEndian.AppendUint32(keys, uint32(len(key)+1)), key...)
		keys = append(keys, make([]byte, 4-len(key)%4)...)
	}
	h := m.header
	copy(h.Magic[:], Magic)
	h.DescriptorOffset, h.DescriptorSize = headerSize+levelIndexSize, uint32(len(descriptor))
	h.KeysOffset, h.KeysSize = h.DescriptorOffset+h.DescriptorSize, uint32(len(keys))
	start, _ := binary.Append(nil, binary.LittleEndian, struct {
		header
		levelIndex
	}{h, levelIndex{Offset: uint64(h.KeysOffset + h.KeysSize), Size: uint64(len(m.data))}})
	return slices.Concat(start, descriptor, keys, m.data)
}

func single(vkFormat uint32, data ...byte) handmade {
	return handmade{header: header{VkFormat: vkFormat, Width: 1, Height: 1, Faces: 1}, data: data}
}

func (m handmade) with(change func(*handmade)) handmade {
	change(&m)
	return m
}

func (m handmade) keyed(keys ...string) handmade {
	m.keys = keys
	return m
}

func (m handmade) compressed(scheme uint32) handmade {
	if m.Scheme = scheme; scheme == zstdScheme {
		m.data = zstd.EncodeTo(nil, m.data)
		return m
	}
	var out bytes.Buffer
	w := zlib.NewWriter(&out)
	_, _ = w.Write(m.data)
	_ = w.Close()
	m.data = out.Bytes()
	return m
}

// solidUASTC is a block of 10, 20, 30, 40 under a descriptor's channel.
func solidUASTC(channel byte) handmade {
	m := single(0, binary.LittleEndian.AppendUint64(nil, 0x17|0x281e140a<<5)...)
	m.model, m.channels, m.data = uastcModel, []byte{channel}, append(m.data, make([]byte, 8)...)
	return m
}

var square = single(9, 1, 2, 3, 4).with(func(m *handmade) { m.Width, m.Height = 2, 2 })

func reds(values ...byte) (texels []byte) {
	for _, v := range values {
		texels = append(texels, v, 0, 0, 255)
	}
	return texels
}

var forms = map[string]struct {
	file handmade
	want []byte
}{
	"RGBA8 sRGB":    {single(43, 1, 2, 3, 4), []byte{1, 2, 3, 4}},
	"BGRA8":         {single(44, 1, 2, 3, 4), []byte{3, 2, 1, 4}},
	"RGB8":          {single(23, 1, 2, 3), []byte{1, 2, 3, 255}},
	"RG8":           {single(16, 1, 2), []byte{1, 2, 0, 255}},
	"R5G6B5":        {single(4, 0x00, 0xfc), []byte{255, 130, 0, 255}},
	"R4G4B4A4":      {single(2, 0x34, 0x12), []byte{17, 34, 51, 68}},
	"A2B10G10R10":   {single(64, 0xff, 0x03, 0x00, 0x60), []byte{255, 0, 128, 85}},
	"RGBA16":        {single(91, 0xff, 0xff, 0x80, 0x80, 0xff, 0, 0, 0), []byte{255, 128, 1, 0}},
	"BC1":           {single(133, 0, 0, 0, 0, 3, 0, 0, 0), []byte{0, 0, 0, 0}},
	"BC1, no alpha": {single(132, 0, 0, 0, 0, 3, 0, 0, 0), []byte{0, 0, 0, 255}},
	"BC7 sRGB":      {single(146, texblock.BC7.Flat([]byte{1, 2, 3, 4})...), []byte{1, 2, 3, 4}},
	"ASTC 12x12":    {single(184, texblock.ASTC(12, 12, true).Flat([]byte{1, 2, 3, 4})...), []byte{1, 2, 3, 4}},
	"UASTC RGBA":    {solidUASTC(3), []byte{10, 20, 30, 40}},
	"UASTC RRRG":    {solidUASTC(5), []byte{10, 40, 0, 255}},
	"UASTC RG":      {solidUASTC(6), []byte{10, 20, 0, 255}},
	"RRRG swizzled": {solidUASTC(5).keyed("KTXswizzle\x00rrrg"), []byte{10, 10, 10, 40}},
	"luminance":     {single(9, 7).keyed("KTXwriter\x00me", "KTXswizzle\x00rrr1"), []byte{7, 7, 7, 255}},
	"premultiplied": {single(37, 10, 20, 0, 51).with(func(m *handmade) { m.flags = 1 }), []byte{50, 100, 0, 51}},
	"in light":      {single(43, 188, 0, 0, 128).with(func(m *handmade) { m.flags, m.transfer = 1, 2 }), []byte{255, 0, 0, 128}},
	"upwards":       {square.keyed("KTXorientation\x00ru"), reds(3, 4, 1, 2)},
	"leftwards":     {square.keyed("KTXorientation\x00ld"), reds(2, 1, 4, 3)},
	"1D":            {square.with(func(m *handmade) { m.Width, m.Height = 4, 0 }), reds(1, 2, 3, 4)},
	"one layer":     {square.with(func(m *handmade) { m.Layers = 1 }), reds(1, 2, 3, 4)},
	"Zstandard":     {square.compressed(zstdScheme), reds(1, 2, 3, 4)},
	"zlib":          {square.compressed(zlibScheme), reds(1, 2, 3, 4)},
}

func TestFormsOfFile(t *testing.T) {
	for name, c := range forms {
		f := mustOpen(t, c.file.bytes())
		if got := mustRead(t, f, 0, gpu.RGBA8); !bytes.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
		// Only blocks that need no change may stay as they are.
		if want := map[string]gpu.Format{"BC1": gpu.BC1, "BC7 sRGB": gpu.BC7, "UASTC RGBA": gpu.UASTC}[name]; f.Format() != want {
			t.Errorf("%s: its format is %v, want %v", name, f.Format(), want)
		}
	}
}

func TestASecondETC1SSliceMayBeGreen(t *testing.T) {
	data := fixture(t, "etc1s-alpha")
	was := mustRead(t, mustOpen(t, data), 0, gpu.RGBA8)
	data[binary.LittleEndian.Uint32(data[48:])+28+16+3] = 4
	for i, got := range mustRead(t, mustOpen(t, data), 0, gpu.RGBA8) {
		if want := [4]byte{was[i&^3], was[i|3], 0, 255}[i%4]; got != want {
			t.Fatalf("byte %d is %d, want %d", i, got, want)
		}
	}
}

func TestNormalsOfTwoChannelsGainAThird(t *testing.T) {
	for _, c := range []struct {
		file handmade
		want []byte
	}{
		{single(16, 128, 128), []byte{128, 128, 255, 255}},
		{single(16, 204, 128), []byte{204, 128, 229, 255}},
		{single(141, 204, 0, 0, 0, 0, 0, 0, 0, 128, 0, 0, 0, 0, 0, 0, 0), []byte{204, 128, 229, 255}},
		{single(23, 204, 128, 7), []byte{204, 128, 7, 255}},
	} {
		if got, err := mustOpen(t, c.file.bytes()).NewReader(true).Level(0, gpu.RGBA8); !bytes.Equal(got, c.want) {
			t.Errorf("VkFormat %d: got %v, %v, want %v", c.file.VkFormat, got, err, c.want)
		}
	}
}

func TestRefusalsNameTheCause(t *testing.T) {
	huge := func(m *handmade) { m.Width, m.Height = 1<<14, 1<<14 }
	for cause, file := range map[string]handmade{
		"cube map":             square.with(func(m *handmade) { m.Faces = 6 }),
		"3 layers":             square.with(func(m *handmade) { m.Layers = 3 }),
		"3D":                   square.with(func(m *handmade) { m.Depth = 2 }),
		"0 by 2":               square.with(func(m *handmade) { m.Width = 0 }),
		"3 levels":             square.with(func(m *handmade) { m.Levels = 3 }),
		"scheme 0x10000":       square.with(func(m *handmade) { m.Scheme = 1 << 16 }),
		"BasisLZ only":         square.with(func(m *handmade) { m.Scheme = 1 }),
		"4 bytes, which can":   square.with(huge),
		"hold its 268435456":   square.compressed(zstdScheme).with(huge),
		"cannot hold its 2684": square.compressed(zlibScheme).with(huge),
		"Zstandard":            square.compressed(zstdScheme).with(func(m *handmade) { m.Width = 1 }),
		"3 by 2 takes 6":       square.compressed(zlibScheme).with(func(m *handmade) { m.Width = 3 }),
		"KTXswizzle":           square.keyed("KTXswizzle\x00xyzw"),
		"KTXorientation":       square.keyed("KTXorientation\x00S=r,T=d"),
		"floating point":       single(97),
		"signed or integer":    single(41),
		"BC6H":                 single(143),
		"HDR ASTC":             single(1000066000),
		"HDR UASTC":            single(0).with(func(m *handmade) { m.model = 167 }),
		"colour model 1":       single(0).with(func(m *handmade) { m.model = 1 }),
	} {
		f, err := open(file.bytes())
		if err == nil {
			_, err = f.NewReader(false).Level(0, gpu.RGBA8)
		}
		if err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want an error about %q", err, cause)
		}
	}
}

// readAll checks that each level is refused or has its size.
func readAll(t *testing.T, data []byte) {
	f, err := open(data)
	if err != nil || f.Width*f.Height > 1<<16 {
		return
	}
	r := f.NewReader(true)
	for level := range f.Levels() {
		for _, format := range []gpu.Format{gpu.RGBA8, gpu.BC7, gpu.ASTC4x4, gpu.ETC2RGBA8} {
			rows, size := format.Rows(f.levelSize(level))
			if got, err := r.Level(level, format); err == nil && len(got) != rows*size {
				t.Fatalf("level %d has %d bytes in %v, want %d", level, len(got), format, rows*size)
			}
		}
	}
}

func FuzzRead(f *testing.F) {
	for name := range fixtures {
		f.Add(fixture(f, name))
	}
	for _, c := range forms {
		f.Add(c.file.bytes())
	}
	f.Fuzz(readAll)
}
