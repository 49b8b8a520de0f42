package pbs_test

import (
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"testing"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/hlms/pbs"
)

// request describes all of a datablock that selects its PSO.
func request(d *hlms.Datablock) string {
	text := fmt.Sprint(d.Type, d.Properties, d.Pieces, d.Macroblock.Depth, d.Macroblock.Wireframe, d.Blendblock, d.Refracts)
	for _, u := range d.Uniforms {
		text += " " + u.Name
	}
	for _, b := range d.Textures {
		text += fmt.Sprint(" ", b.Name, b.Texture.Desc().Shape(), b.Samplerblock)
	}
	return text
}

func newMap() hlms.Map { return hlms.Map{Texture: &hlms.Texture{Width: 4, Height: 4}} }

// loaded has every map but the specular-glossiness one.
func loaded() pbs.Material {
	return pbs.Material{
		BaseColorMap: newMap(), MetallicRoughnessMap: newMap(), NormalMap: newMap(), OcclusionMap: newMap(), EmissiveMap: newMap(),
		Specular:     &pbs.Specular{Map: newMap(), ColorMap: newMap()},
		Clearcoat:    &pbs.Clearcoat{Map: newMap(), RoughnessMap: newMap(), NormalMap: newMap()},
		Sheen:        &pbs.Sheen{ColorMap: newMap(), RoughnessMap: newMap()},
		Transmission: &pbs.Transmission{Map: newMap()},
		Volume:       &pbs.Volume{ThicknessMap: newMap()},
		Iridescence:  &pbs.Iridescence{Map: newMap(), ThicknessMap: newMap()},
		Anisotropy:   &pbs.Anisotropy{Map: newMap()},
	}
}

func TestValuesSelectNoShader(t *testing.T) {
	a, b := loaded(), loaded()
	b.BaseColor, b.Metallic, b.IOR, b.Emissive, b.DoubleSided = mgl32.Vec4{1}, 1, 2, mgl32.Vec3{3}, true
	b.NormalMap.UVSet, b.NormalMap.Transform = 2, &hlms.UVTransform{Rotation: 1}
	b.Volume.AttenuationDistance, b.Clearcoat.Factor = 1, 1
	if x, y := request(a.Datablock()), request(b.Datablock()); x != y {
		t.Errorf("requests differ:\n%s\n%s", x, y)
	}
}

func TestPackedMapsAreFetchedOnce(t *testing.T) {
	m := pbs.Material{MetallicRoughnessMap: newMap()}
	m.OcclusionMap = m.MetallicRoughnessMap
	if n := len(m.Datablock().Textures); n != 1 {
		t.Errorf("%d textures for one image", n)
	}
	m.OcclusionMap.UVSet = 1
	if n := len(m.Datablock().Textures); n != 2 {
		t.Errorf("%d textures for two UV sets", n)
	}
}

func TestMapsBeyondTheLimitAreDropped(t *testing.T) {
	m := loaded()
	want := []string{"iridescenceMap", "iridescenceThicknessMap", "anisotropyMap", "specularColorMap", "specularMap", "clearcoatNormalMap"}
	if got := m.DroppedMaps(); !slices.Equal(got, want) {
		t.Errorf("dropped %v, want %v", got, want)
	}
	if n := len(m.Datablock().Textures); n != hlms.MaxDatablockTextures {
		t.Errorf("%d textures", n)
	}
}

func TestStandInsShareOneRequest(t *testing.T) {
	odd := loaded()
	odd.Alpha, odd.SpecularGlossiness = hlms.Mask, &pbs.SpecularGlossiness{Map: newMap()}
	odd.BaseColorMap = hlms.Map{Texture: &hlms.Texture{Width: 1, Height: 1}, Samplerblock: hlms.Samplerblock{WrapU: gpu.Mirror, Mag: gpu.Nearest}}
	odd.NormalMap.Texture = &hlms.Texture{Width: 100, Height: 7, SRGB: true}
	odd.OcclusionMap.Texture = &hlms.Texture{Width: 8, Height: 8, NoMipmaps: true}

	generalize := pbs.Type().Generalize
	extended := request(generalize(loaded().Datablock()))
	odd.Transmission = &pbs.Transmission{}
	for _, m := range []pbs.Material{odd, {Transmission: odd.Transmission}} {
		if got := request(generalize(m.Datablock())); got != extended {
			t.Errorf("got  %s\nwant %s", got, extended)
		}
	}
	want := request(generalize(&hlms.Datablock{Type: pbs.Name}))
	core := pbs.Material{Alpha: hlms.Mask, BaseColorMap: odd.BaseColorMap, NormalMap: odd.NormalMap, OcclusionMap: odd.OcclusionMap}
	if got := request(generalize(core.Datablock())); got != want || got == extended {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	custom := pbs.Default().Datablock()
	custom.SetPiece("custom_ps_posExecution", "discard;")
	if got := request(generalize(custom)); got != want {
		t.Errorf("a datablock with a piece has the stand-in %s", got)
	}
}

func TestGlassSharesTheExtendedPSO(t *testing.T) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	h, err := hlms.New(hlms.Options{Types: []hlms.Type{pbs.Type()}})
	if err != nil {
		t.Fatal(err)
	}
	var hashes [2]*hlms.Hash
	for i, m := range []pbs.Material{{Sheen: &pbs.Sheen{}}, {Transmission: &pbs.Transmission{}}} {
		standIn := pbs.Type().Generalize(m.Datablock())
		if hashes[i], err = h.HashRenderable(hlms.Renderable{Datablock: standIn}); err != nil || standIn.Refracts != (i == 1) {
			t.Fatalf("stand-in %d: error %v, Refracts %t", i, err, standIn.Refracts)
		}
	}
	if !reflect.DeepEqual(hashes[0], hashes[1]) {
		t.Errorf("the requests differ:\n%v\n%v", hashes[0], hashes[1])
	}
}

func TestCovers(t *testing.T) {
	covers := pbs.Type().Covers
	m := pbs.Material{BaseColorMap: newMap(), NormalMap: newMap(), DoubleSided: true}
	for _, m.Alpha = range []hlms.AlphaMode{hlms.Opaque, hlms.Mask, hlms.Blend} {
		if !covers(m.Datablock()) {
			t.Errorf("alpha mode %d is not covered", m.Alpha)
		}
	}
	crowded := loaded()
	if !covers(crowded.Datablock()) {
		t.Error("a material with every map is not covered")
	}
	crowded.BaseColorMap = hlms.Map{} // which lets in a seventh map of an extension
	if covers(crowded.Datablock()) {
		t.Error("a material with more maps than spare units is covered")
	}
	for name, change := range map[string]func(*hlms.Datablock){
		"piece":    func(d *hlms.Datablock) { d.SetPiece("custom_ps_posExecution", "discard;") },
		"property": func(d *hlms.Datablock) { d.SetProperty("wet", 1) },
		"uniform":  func(d *hlms.Datablock) { d.SetUniform("wave", mgl32.Vec4{}) },
		"texture":  func(d *hlms.Datablock) { d.Textures[0].Name = "noise" },
	} {
		d := m.Datablock()
		if change(d); covers(d) {
			t.Errorf("a datablock with its own %s is covered", name)
		}
	}

	d := m.Datablock()
	d.Blendblock.DstColor, d.Macroblock = gpu.One, hlms.Macroblock{Depth: gpu.Depth{Compare: gpu.Always}, Wireframe: true}
	if standIn := pbs.Type().Generalize(d); !covers(d) || standIn.Blendblock != d.Blendblock || standIn.Macroblock != d.Macroblock {
		t.Errorf("unusual state became %v and %v", standIn.Blendblock, standIn.Macroblock)
	}
}

func TestCasters(t *testing.T) {
	caster, m := pbs.Type().Caster, loaded()
	m.Transmission = nil
	if got, want := request(caster(m.Datablock())), request(&hlms.Datablock{Type: pbs.Name}); got != want {
		t.Errorf("an opaque caster is %s", got)
	}
	m.Alpha = hlms.Mask
	masked := pbs.Material{Alpha: hlms.Mask, BaseColorMap: newMap()}.Datablock()
	if got := caster(m.Datablock()); request(got) != request(caster(masked)) || len(got.Textures) != 1 {
		t.Errorf("a masked caster is %s", request(got))
	}
	masked.SetPiece("custom_vs_preTransform", "worldPosition.y += 1.0;")
	if got := request(caster(masked)); got != request(masked) {
		t.Errorf("a caster that moves its vertices is %s", got)
	}
	glow := m.Datablock()
	glow.Blendblock = hlms.Blendblock{SrcColor: gpu.One, DstColor: gpu.One}
	if caster(glow) != nil {
		t.Error("an additive material casts a shadow")
	}
}

func ExampleMaterial_Datablock() {
	paint := pbs.Default()
	paint.BaseColor, paint.Metallic = mgl32.Vec4{0.8, 0.1, 0.1, 1}, 0
	paint.Clearcoat = &pbs.Clearcoat{Factor: 1, Roughness: 0.05}
	d := paint.Datablock()

	// A new value needs no new shader.
	d.SetUniform("roughness", mgl32.Vec4{0.4})
	fmt.Println(d.Type, d.Properties)
	// Output: Pbs map[clearcoat:1]
}

func BenchmarkGeneralize(b *testing.B) {
	typ, d := pbs.Type(), loaded().Datablock()
	for b.Loop() {
		typ.Covers(d)
		typ.Generalize(d)
	}
}
