package picturetest

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/hlms/pbs"
	"github.com/kiln-render/kiln/hlms/unlit"
	"github.com/kiln-render/kiln/scene"
)

// ball shows a lit sphere before a patterned wall, which glass refracts.
func (r *rig) ball(mesh *scene.Mesh, m pbs.Material) {
	r.t.Helper()
	r.Settings.ToneMap, r.Settings.NoEnvironment, r.Settings.Camera = kiln.ACES, false, scene.Camera{FOV: 0.4}
	r.clear()
	r.add(mesh, m.Datablock(), scene.Transform{})
	wall := unlit.Material{Color: mgl32.Vec4{1, 1, 1, 1}, ColorMap: blotches(16, 16, true, hlms.Samplerblock{})}
	r.add(square(), wall.Datablock(), scene.At(0, 0, -2))
	r.light(scene.Light{Kind: scene.Point, Intensity: 20}, vec{2, 1, 2})
}

// general returns how near the fallbacks come to the own PSOs, in dB.
func (r *rig) general() float64 {
	r.t.Helper()
	own := r.draw()
	r.Settings.ForceFallback = true
	defer func() { r.Settings.ForceFallback = false }()
	return psnr(own, r.draw())
}

// Each map has another size or sampler, so none can pass for its neighbour.
func TestUbershaderDrawsEveryExtension(t *testing.T) {
	samplers, count := []hlms.Samplerblock{{}, {WrapU: gpu.Mirror}, {WrapV: gpu.Clamp}}, 0
	next := func(srgb bool) hlms.Map {
		count++
		return blotches(8+count%7*4, 8+count%5*2, srgb, samplers[count%len(samplers)])
	}
	data, colors := func() hlms.Map { return next(false) }, func() hlms.Map { return next(true) }
	tint := mgl32.Vec3{0.9, 0.5, 0.3}
	bare := sphere()
	for i := range bare.Vertices {
		bare.Vertices[i].Tangent = mgl32.Vec4{}
	}

	r := newRig(t)
	cases := map[string]func(*pbs.Material){
		"specular and sheen, without tangents": func(m *pbs.Material) {
			m.Specular = &pbs.Specular{Factor: 0.9, Color: tint.Mul(8), Map: data(), ColorMap: colors()}
			m.Sheen = &pbs.Sheen{Color: tint, Roughness: 0.8, ColorMap: colors(), RoughnessMap: data()}
			m.DiffuseTransmission = &pbs.DiffuseTransmission{Factor: 1, Color: tint, Map: data(), ColorMap: colors()}
		},
		"clearcoat and anisotropy": func(m *pbs.Material) {
			m.Clearcoat = &pbs.Clearcoat{Factor: 1, Roughness: 0.6, NormalScale: 0.5, Map: data(), RoughnessMap: data(), NormalMap: data()}
			m.Metallic, m.Anisotropy = 1, &pbs.Anisotropy{Strength: 1, Rotation: 0.5, Map: data()}
			// llvmpipe filters a mirrored map with more bits, and short random directions magnify the last.
			m.Anisotropy.Map.Samplerblock = hlms.Samplerblock{}
		},
		"iridescent glass, with every unit taken": func(m *pbs.Material) {
			m.Transmission = &pbs.Transmission{Factor: 1, Map: data()}
			m.Volume = &pbs.Volume{Thickness: 1, ThicknessMap: data(), AttenuationDistance: 1, AttenuationColor: tint}
			m.Iridescence = &pbs.Iridescence{Factor: 1, IOR: 1.8, MinThickness: 200, MaxThickness: 500, Map: data(), ThicknessMap: data()}
			m.Clearcoat = &pbs.Clearcoat{Factor: 1, Roughness: 0.5, Map: data(), RoughnessMap: data()}
			m.Sheen = &pbs.Sheen{Color: tint, Roughness: 0.5, ColorMap: colors()}
			m.MetallicRoughnessMap, m.Dispersion = data(), &pbs.Dispersion{Strength: 10}
			m.OcclusionMap = m.MetallicRoughnessMap
		},
		"no maps": func(m *pbs.Material) {
			m.Metallic, m.Transmission, m.FlatNormals = 0.5, &pbs.Transmission{Factor: 0.5}, true
			m.Clearcoat, m.Anisotropy = &pbs.Clearcoat{Factor: 1, NormalScale: 1}, &pbs.Anisotropy{Strength: 0.9, Rotation: 1}
			m.Iridescence = &pbs.Iridescence{Factor: 1, IOR: 1.8, MinThickness: 100, MaxThickness: 400}
		},
		"specular-glossiness": func(m *pbs.Material) {
			m.SpecularGlossiness, m.OcclusionMap = &pbs.SpecularGlossiness{Specular: tint, Glossiness: 0.9, Map: colors()}, data()
		},
	}
	for _, name := range slices.Sorted(maps.Keys(cases)) {
		m, mesh := material(orange, 0, 0.4), sphere()
		if cases[name](&m); m.Specular != nil {
			mesh = bare
		}
		r.ball(mesh, m)
		db := r.general()
		t.Logf("%s: %.1f dB", name, db)
		if covered := pbs.Type().Covers(m.Datablock()); !covered || !(db >= 45) {
			t.Errorf("%s: the ubershader scores %.1f dB, and Covers is %t", name, db, covered)
		}
	}
}

// The first release's templates have none of these files.
func TestUbershaderWithTemplatesThatLackItsFiles(t *testing.T) {
	dir := t.TempDir()
	err := kiln.WriteTemplates(dir)
	for _, file := range []string{"Common/Ubershader", "Pbs/AllExtensions", "Pbs/Units"} {
		if err == nil {
			err = os.Remove(filepath.Join(dir, file+"_piece_ps.glsl"))
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	r, m := newRigWith(t, kiln.Options{Templates: dir}), material(orange, 0, 0.4)
	m.BaseColorMap = blotches(20, 12, true, hlms.Samplerblock{WrapU: gpu.Mirror})
	r.ball(sphere(), m)
	if db := r.general(); !(db >= 45) {
		t.Errorf("the ubershader scores %.1f dB", db)
	}
}
