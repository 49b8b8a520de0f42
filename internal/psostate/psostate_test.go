package psostate

import (
	"encoding/hex"
	"maps"
	"reflect"
	"strings"
	"testing"

	"github.com/kiln-render/kiln/gpu"
)

// leaves lists every number, flag and name under value, giving each list one element.
func leaves(path string, value reflect.Value, found map[string]reflect.Value) {
	switch value.Kind() {
	case reflect.Struct:
		for field, inner := range value.Fields() {
			leaves(path+"."+field.Name, inner, found)
		}
	case reflect.Slice:
		value.Set(reflect.MakeSlice(value.Type(), 1, 1))
		fallthrough
	case reflect.Array:
		for i := range value.Len() {
			leaves(path+strings.Repeat("'", i), value.Index(i), found)
		}
	default:
		found[path] = value
	}
}

func blankState() (*gpu.PipelineState, map[string]reflect.Value) {
	state, found := new(gpu.PipelineState), map[string]reflect.Value{}
	leaves("state", reflect.ValueOf(state).Elem(), found)
	return state, found
}

func describe(s *gpu.PipelineState) map[string]string {
	traits := map[string]string{}
	Describe(traits, s)
	return traits
}

func TestNoFieldIsForgotten(t *testing.T) {
	blank, paths := blankState()
	for path := range paths {
		state, fields := blankState()
		switch field := fields[path]; field.Kind() {
		case reflect.Bool:
			field.SetBool(true)
		case reflect.String:
			field.SetString("name")
		default:
			field.SetUint(1)
		}
		if decoded, ok := Decode(Append(nil, state)); !ok || !reflect.DeepEqual(&decoded, state) {
			t.Errorf("the encoding loses %s", path)
		}
		if maps.Equal(describe(state), describe(blank)) {
			t.Errorf("a stall's explanation would not mention %s", path)
		}
		if Distance(state, blank) == 0 {
			t.Errorf("the distance ignores %s", path)
		}
	}
}

func TestUnknownValuesAreOutOfRange(t *testing.T) {
	_, paths := blankState()
	for path, field := range paths {
		if field.Kind() != reflect.Uint8 || strings.HasSuffix(path, "Mask") {
			continue
		}
		state, fields := blankState()
		fields[path].SetUint(200)
		if _, ok := Decode(Append(nil, state)); ok || OutOfRange(state) == "" {
			t.Errorf("%s can be 200", path)
		}
	}
}

// Disk caches hold these bytes. Package pso pins those of the first fields.
func TestTheLaterFieldsArePinned(t *testing.T) {
	state := gpu.PipelineState{
		Target: gpu.Target{MoreColors: [3]gpu.Format{gpu.R8, gpu.RG11B10F}},
		Stencil: gpu.StencilState{
			Front:    gpu.StencilFace{Compare: gpu.NotEqual, Fail: gpu.StencilZero, DepthFail: gpu.StencilReplace, Pass: gpu.StencilInvert},
			Back:     gpu.StencilFace{Compare: gpu.Never, Pass: gpu.StencilDecrementWrap},
			ReadMask: 0xf0, WriteMask: 0x0f,
		},
		Compute:  true,
		Textures: []gpu.TextureSlot{{Name: "t", Shape: gpu.TextureShape{Format: gpu.BC7, Kind: gpu.TextureCube}, Sampler: gpu.Sampler{Anisotropy: 8}}},
		Images:   []gpu.ImageSlot{{Name: "i", Shape: gpu.TextureShape{Format: gpu.R32F, Mipmapped: true, Kind: gpu.TextureArray}}},
		Buffers:  []string{"B"},
	}
	want := strings.Join([]string{
		strings.Repeat("00", 12), "01", "0174", "1800000000", "000000000000", // the first fields
		"070e00", "06010205", "07000007", "f00f", "01", // colours, stencil, compute
		"0208", "01", "0169", "0b0001000001", "01", "0142", // textures, images, buffers
	}, "")
	if got := hex.EncodeToString(Append(nil, &state)); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestOnlyATextureMayHaveAUniversalFormat(t *testing.T) {
	for format, valid := range map[gpu.Format]bool{gpu.ETC1S: true, gpu.UASTCSRGB: true, gpu.ETC1S - 1: false, gpu.UASTCSRGB + 1: false} {
		state, ok := Decode(Append(nil, &gpu.PipelineState{Textures: []gpu.TextureSlot{{Shape: gpu.TextureShape{Format: format}}}}))
		if ok != valid || ok && state.Textures[0].Shape.Format != format {
			t.Errorf("%v: got %+v, %t", format, state, ok)
		}
		if _, ok := Decode(Append(nil, &gpu.PipelineState{Target: gpu.Target{Color: format}})); ok {
			t.Errorf("%v is taken for a target", format)
		}
	}
}

func FuzzDecode(f *testing.F) {
	state, _ := blankState()
	f.Add(Append(nil, state))
	f.Fuzz(func(t *testing.T, data []byte) {
		if state, ok := Decode(data); ok && OutOfRange(&state) != "" {
			t.Errorf("it passed a bad %s", OutOfRange(&state))
		}
	})
}
