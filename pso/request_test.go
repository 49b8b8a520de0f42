package pso

import (
	"bytes"
	"encoding/hex"
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/kiln-render/kiln/gpu"
)

func goldenRequest() *Request {
	return &Request{
		Hlms: "Pbs", Listeners: []string{"fog"},
		Properties: []Property{{"a", -1}, {"b", 300}, {"c", math.MinInt32}},
		Pieces:     []Piece{{"p", "é\n"}},
		State: gpu.PipelineState{
			Layout: gpu.WithExtra | gpu.WithSkin, Topology: gpu.Points,
			Blend: gpu.Blend{SrcColor: gpu.SrcAlpha, DstColor: gpu.OneMinusSrcAlpha, SrcAlpha: gpu.One, DstAlpha: gpu.OneMinusDstColor},
			Depth: gpu.Depth{Compare: gpu.Always, ReadOnly: true}, Target: gpu.Target{Color: gpu.RGBA16F, Depth: gpu.Depth32F, Samples: 4},
			Textures: []gpu.TextureSlot{{
				Name:    "t",
				Shape:   gpu.TextureShape{Format: gpu.RGBA8SRGB, Samples: 8, Mipmapped: true, PowerOfTwoHeight: true},
				Sampler: gpu.Sampler{WrapU: gpu.Clamp, WrapV: gpu.Mirror, Mag: gpu.Nearest, Mip: gpu.NoMipmaps, Compare: true},
			}},
		},
	}
}

// Shipped caches hold these bytes under this key. To change either, raise
// requestVersion, and go on reading this one.
func TestTheEncodingIsPinned(t *testing.T) {
	want := strings.Join([]string{
		"01", "03506273", "0103666f67", // version, type, listeners
		"03", "016101", "0162d804", "0163ffffffff0f", // properties
		"01", "0170", "03c3a90a", // pieces
		"03", "02", "02030109", "0501", "00", "030504", // layout, topology, blend, depth, wireframe, target
		"01", "0174", "0208010001", "010200010201", // textures: name, shape, sampler
	}, "")
	r := goldenRequest()
	equal(t, "bytes", hex.EncodeToString(r.Encode()), want)
	equal(t, "key", r.Key().String(), "92e09d5758f8ac663c5577ea8fd22461")
	decoded, err := DecodeRequest(r.Encode())
	equal(t, "error", err, nil)
	equal(t, "round trip", cmp.Diff(r, decoded), "")
}

func TestDecodeRefusesBadRequests(t *testing.T) {
	good := goldenRequest().Encode()
	changed := func(change func(*gpu.PipelineState)) []byte {
		r := goldenRequest()
		change(&r.State)
		return r.Encode()
	}
	bad := [][]byte{
		append(bytes.Clone(good), 0),
		append([]byte{2}, good[1:]...),
		append([]byte{1, 0x83, 0}, good[2:]...), // a padded length
		{1, 0, 0xff, 0xff, 0xff, 0xff, 0x7f},    // billions of listeners
		bytes.Replace(good, []byte{0xff, 0x0f}, []byte{0xff, 0x1f}, 1),
		changed(func(s *gpu.PipelineState) { s.Layout = gpu.Layouts }),
		changed(func(s *gpu.PipelineState) { s.Target.Color = 200 }),
		changed(func(s *gpu.PipelineState) { s.Textures[0].Sampler.Min = gpu.NoMipmaps }),
		changed(func(s *gpu.PipelineState) { s.Textures = make([]gpu.TextureSlot, gpu.MaxTextures+1) }),
	}
	for length := range good {
		bad = append(bad, good[:length])
	}
	for _, data := range bad {
		if _, err := DecodeRequest(data); !errors.Is(err, ErrBadRequest) {
			t.Errorf("%x: got %v", data, err)
		}
	}
}

func FuzzDecodeRequest(f *testing.F) {
	f.Add(goldenRequest().Encode())
	f.Add(new(Request).Encode())
	f.Fuzz(func(t *testing.T, data []byte) {
		r, err := DecodeRequest(data)
		if err == nil && !bytes.Equal(r.Encode(), data) {
			t.Errorf("it encodes as %x, which has another key", r.Encode())
		} else if err != nil && !errors.Is(err, ErrBadRequest) {
			t.Errorf("got %v", err)
		}
	})
}
