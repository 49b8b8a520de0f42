package diskcache

import (
	"bytes"
	"maps"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/pso"
)

// The fixtures stand for caches in users' hands. Never write them again: a new
// format gets a new folder, and these tests stay.
const (
	fixtureDir       = "testdata/v1/used"
	exportFixtureDir = "testdata/v1/exported"
	// This export holds requests that the viewer made. Its tests rebuild them on a driver.
	requestFixtureDir = "testdata/v1/requests"
	// This one holds the second release's, with the state's later fields.
	laterFixtureDir = "testdata/v1/later-fields"
)

func TestVersion1StillOpens(t *testing.T) {
	c := open(t, fixtureDir, Options{ReadOnly: true})
	if got, want := c.Requests(), []pso.Key{key(2), key(1)}; !slices.Equal(got, want) {
		t.Errorf("requests: got %v, want %v", got, want)
	}
	expect(t, c, requests, 1, text(1))
	expect(t, c, requests, 2, []byte("short"))
	expect(t, c, requests, 3, nil) // dropped
	expect(t, c, pso.SourceLayer, 1, text(4))
	expect(t, c, pso.StageLayer, 1, text(5))
	expect(t, c, programs, 1, []byte("put again"))
	expect(t, c, pso.DriverLayer, 1, []byte("later"))
	expect(t, c, pso.AssetLayer, 1, []byte{})
	expect(t, c, 200, 1, []byte("unknown layer"))
	expectSound(t, c)

	dir := t.TempDir()
	_, err := c.Export(t.Context(), dir)
	check(t, err)
	if !maps.Equal(files(t, dir), files(t, exportFixtureDir)) {
		t.Error("the export differs from the fixture")
	}
}

// requestsIn also checks that each keeps its bytes and its key.
func requestsIn(t *testing.T, fixture string) (decoded []*pso.Request) {
	c := open(t, fixture, Options{ReadOnly: true})
	for _, key := range c.Requests() {
		data, _ := c.Peek(requests, key)
		request, err := pso.DecodeRequest(data)
		check(t, err)
		if !bytes.Equal(request.Encode(), data) || request.Key() != key {
			t.Errorf("request %v is now encoded differently", key)
		}
		decoded = append(decoded, request)
	}
	return decoded
}

func TestLaterFieldsStillDecode(t *testing.T) {
	found := map[string]bool{}
	for _, r := range requestsIn(t, laterFixtureDir) {
		s := &r.State
		found["compute"] = found["compute"] || s.Compute && len(s.Images) > 0 && len(s.Buffers) > 0
		found["stencil"] = found["stencil"] || s.Stencil != gpu.StencilState{}
		found["a second colour"] = found["a second colour"] || s.Target.MoreColors[0] == gpu.RG16F
		found["a cube"] = found["a cube"] || len(s.Textures) > 0 && s.Textures[0].Shape.Kind == gpu.TextureCube
	}
	if len(found) == 0 || slices.Contains(slices.Collect(maps.Values(found)), false) {
		t.Errorf("found %v", found)
	}
}

func TestVersion1RequestsStillDecode(t *testing.T) {
	decoded := requestsIn(t, requestFixtureDir)
	if len(decoded) != 4 {
		t.Fatalf("got %d requests", len(decoded))
	}

	blended := decoded[3]
	properties := []pso.Property{
		{Name: "base_color_map", Value: 1}, {Name: "hlms_alphablend", Value: 1},
		{Name: "hlms_environment", Value: 1}, {Name: "hlms_shadows", Value: 1},
	}
	if blended.Hlms != "Pbs" || !slices.Equal(blended.Properties, properties) || blended.Pieces[1].Name != "hlms_material_decl" {
		t.Errorf("got %+v", blended)
	}
	shape := func(format gpu.Format, mipmapped bool) gpu.TextureShape {
		return gpu.TextureShape{Format: format, Mipmapped: mipmapped, PowerOfTwoWidth: true, PowerOfTwoHeight: true}
	}
	want := gpu.PipelineState{
		Blend:  gpu.Blend{SrcColor: gpu.SrcAlpha, DstColor: gpu.OneMinusSrcAlpha, SrcAlpha: gpu.One, DstAlpha: gpu.OneMinusSrcAlpha},
		Depth:  gpu.Depth{ReadOnly: true},
		Target: gpu.Target{Color: gpu.RGBA16F, Depth: gpu.Depth32F, Samples: 4},
		Textures: []gpu.TextureSlot{
			{Name: "environmentMap", Shape: shape(gpu.RGBA16F, true), Sampler: gpu.Sampler{WrapV: gpu.Clamp}},
			{Name: "shadowMap", Shape: shape(gpu.Depth32F, false), Sampler: gpu.Sampler{WrapU: gpu.Clamp, WrapV: gpu.Clamp, Mip: gpu.NoMipmaps, Compare: true}},
			{Name: "baseColorMap", Shape: shape(gpu.RGBA8SRGB, true)},
		},
	}
	if diff := cmp.Diff(want, blended.State); diff != "" {
		t.Errorf("the state (-want +got):\n%s", diff)
	}
}

func TestUseListsAreSplit(t *testing.T) {
	var uses, got []use
	for n := range usesPerRecord + 1 {
		uses = append(uses, use{id{requests, key(n)}, usage{int64(n), uint32(n)}})
	}
	log := logOf(useRecords(uses)...)
	s := newScanner(bytes.NewReader(log), 0, int64(len(log)))
	for h, offset, ok := s.next(); ok; h, offset, ok = s.next() {
		got = slices.AppendSeq(got, parseUses(log[offset+headerSize:offset+h.size()]))
	}
	if !slices.Equal(got, uses) {
		t.Errorf("%d of %d uses came back", len(got), len(uses))
	}
}
