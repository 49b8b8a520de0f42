package gpu

import (
	"bytes"
	"fmt"
	"slices"
	"testing"
	"unsafe"
)

func TestSamples(t *testing.T) {
	for _, test := range []struct {
		counts     []int
		asked, got int
	}{
		{[]int{1, 2, 4, 8}, 0, 1}, {[]int{1, 2, 4, 8}, 4, 4}, {[]int{1, 2, 4, 8}, 7, 4}, {[]int{1, 2, 4, 8}, 64, 8},
		{[]int{1, 4, 8}, 2, 4}, // the pass was made for a multisampled target
		{[]int{1}, 4, 1},
	} {
		if got := (&Caps{SampleCounts: test.counts}).Samples(test.asked); got != test.got {
			t.Errorf("%+v: got %d", test, got)
		}
	}
}

func TestShape(t *testing.T) {
	for desc, want := range map[TextureDesc]string{
		{Format: RGBA8, Width: 1, Height: 3, Levels: 1, Samples: 1}: "RGBA8 2^n by n",
		{Format: RGBA8SRGB, Width: 6, Height: 64, Levels: 7}:        "RGBA8SRGB mipmapped n by 2^n",
		{Format: Depth32F, Width: 8, Height: 8, Samples: 4}:         "Depth32F x4 2^n by 2^n",
		{Format: 99}: "invalid(99) n by n",
	} {
		if got := desc.Shape().String(); got != want {
			t.Errorf("%+v: got %q, want %q", desc, got, want)
		}
	}
	if (TextureDesc{Samples: 1}).Shape() != (TextureDesc{}).Shape() {
		t.Error("0 and 1 samples would be two PSOs")
	}
}

func TestAttributesTileTheirStreams(t *testing.T) {
	for layout := range Layouts {
		var ends, want [InstanceStream + 1]int
		want[VertexStream], want[InstanceStream] = VertexStream.Stride(), InstanceStream.Stride()
		if layout&WithExtra != 0 {
			want[ExtraStream] = ExtraStream.Stride()
		}
		if layout&WithSkin != 0 {
			want[SkinStream] = SkinStream.Stride()
		}
		var locations []int
		for _, a := range layout.Attributes() {
			if a.Offset != ends[a.Stream] || slices.Contains(locations, a.Location) {
				t.Errorf("%v: %+v overlaps another, or leaves a gap", layout, a)
			}
			locations = append(locations, a.Location)
			if ends[a.Stream] += 4 * a.Components; a.Uint16 {
				ends[a.Stream] -= 2 * a.Components
			}
		}
		if ends != want {
			t.Errorf("%v: the attributes end at %v, and the streams at %v", layout, ends, want)
		}
	}
}

func TestAttributesMatchTheFields(t *testing.T) {
	for location, offset := range map[int]uintptr{
		1: unsafe.Offsetof(Vertex{}.Normal), 2: unsafe.Offsetof(Vertex{}.Tangent), 3: unsafe.Offsetof(Vertex{}.UV),
		8: unsafe.Offsetof(VertexExtra{}.UV), 11: unsafe.Offsetof(VertexSkin{}.Weights),
	} {
		if a := (WithExtra | WithSkin).Attributes()[location]; a.Location != location || a.Offset != int(offset) {
			t.Errorf("got %+v, want location %d at offset %d", a, location, offset)
		}
	}
}

func TestBytesSharesMemory(t *testing.T) {
	values := []uint16{0, 0}
	view := Bytes(values)
	if values[1] = 0x0707; !bytes.Equal(view, []byte{0, 0, 7, 7}) || len(Bytes[Vertex](nil)) != 0 {
		t.Errorf("got %v", view)
	}
}

func TestNumbersInDiskCachesArePinned(t *testing.T) {
	for _, list := range []string{
		fmt.Sprintf("%d", []Topology{Triangles, Lines, Points}),
		fmt.Sprintf("%d", []Factor{Zero, One, SrcAlpha, OneMinusSrcAlpha, SrcColor, OneMinusSrcColor, DstAlpha, OneMinusDstAlpha, DstColor, OneMinusDstColor}),
		fmt.Sprintf("%d", []Compare{LessEqual, Less, Equal, GreaterEqual, Greater, Always}),
		fmt.Sprintf("%d", []Format{NoFormat, RGBA8, RGBA8SRGB, RGBA16F, RGBA32F, Depth32F}),
		fmt.Sprintf("%d", []Wrap{Repeat, Clamp, Mirror}),
		fmt.Sprintf("%d", []Filter{Linear, Nearest, NoMipmaps}),
		fmt.Sprintf("%d", []Layout{0, WithExtra, WithSkin}),
	} {
		if want := "[0 1 2 3 4 5 6 7 8 9"[:len(list)-1] + "]"; list != want {
			t.Errorf("got %s, want %s", list, want)
		}
	}
}
