package picturetest

import (
	"fmt"
	"math"
	"testing"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/hlms/pbs"
	"github.com/kiln-render/kiln/hlms/unlit"
	"github.com/kiln-render/kiln/scene"
)

var orange = vec{0.8, 0.4, 0.1}

func material(base vec, metallic, roughness float32) pbs.Material {
	m := pbs.Default()
	m.BaseColor, m.Metallic, m.Roughness = single(base).Vec4(1), metallic, roughness
	return m
}

// expectBRDF lights a material with one lux, in and beside its highlight.
func (r *rig) expectBRDF(what string, m pbs.Material, levels float64, brdf func(l, v vec) vec) {
	r.t.Helper()
	d := m.Datablock()
	for _, c := range []struct {
		view  float64
		light vec
	}{{0, tilted(25)}, {30, tilted(-15)}, {65, tilted(-45)}, {50, vec{0.2, 0.7, 0.6}.Normalize()}} {
		v := r.lookFrom(c.view)
		r.show(d)
		r.light(scene.Light{Intensity: 1}, c.light)
		r.draw().expect(fmt.Sprintf("%s from %v degrees", what, c.view), 0, 0, brdf(c.light, v).Mul(c.light[2]), levels)
	}
}

func TestCoreBRDF(t *testing.T) {
	r := newRig(t)
	for _, c := range [][2]float32{{0, 0.3}, {0, 1}, {1, 0.5}, {0.5, 0.7}} {
		r.expectBRDF(fmt.Sprint("metallic, roughness ", c), material(orange, c[0], c[1]), 1, core(orange, float64(c[0]), float64(c[1])).brdf)
	}
	m, want := material(orange, 0, 0.5), core(orange, 0, 0.5)
	m.IOR, want.ior = 2.4, 2.4
	r.expectBRDF("IOR", m, 1, want.brdf)
}

func TestCoreMaps(t *testing.T) {
	m := material(vec{1, 0.5, 1}, 0.5, 0.8)
	m.BaseColorMap, m.MetallicRoughnessMap = solid(true, 200, 150, 100, 255), solid(false, 0, 153, 204, 255)
	m.OcclusionMap = m.MetallicRoughnessMap // black, but only to the environment
	want := core(vec{fromSRGB(200), fromSRGB(150) / 2, fromSRGB(100)}, 0.5*0.8, 0.8*0.6)
	newRig(t).expectBRDF("maps", m, 1, want.brdf)
}

func TestEmission(t *testing.T) {
	r, m := newRig(t), material(vec{}, 0, 1)
	m.Emissive, m.EmissiveMap = mgl32.Vec3{4, 1, 0.5}, solid(true, 100, 150, 200, 255)
	r.show(m.Datablock())
	r.draw().expect("emission", 0, 0, vec{4 * fromSRGB(100), fromSRGB(150), fromSRGB(200) / 2}, 1)
}

func TestSpecular(t *testing.T) {
	m, want := material(orange, 0.2, 0.5), core(orange, 0.2, 0.5)
	m.Specular = &pbs.Specular{Factor: 0.9, Map: solid(false, 0, 0, 0, 153), Color: mgl32.Vec3{2, 5, 9}, ColorMap: solid(true, 255, 128, 255, 0)}
	want.specular, want.specularColor = 0.9*0.6, vec{2, 5 * fromSRGB(128), 9}
	newRig(t).expectBRDF("specular", m, 1, want.brdf)
}

func TestSpecularGlossiness(t *testing.T) {
	m := material(orange, 1, 1)
	m.SpecularGlossiness = &pbs.SpecularGlossiness{Specular: mgl32.Vec3{0.1, 0.3, 0.5}, Glossiness: 0.8, Map: solid(true, 255, 255, 200, 153)}
	want := core(orange, 0, 1-0.8*0.6)
	want.specularColor = vec{0.1, 0.3, 0.5 * fromSRGB(200)}.Mul(1 / 0.04)
	newRig(t).expectBRDF("specular-glossiness", m, 1, want.brdf)
}

func TestClearcoat(t *testing.T) {
	m, packed := material(orange, 0, 1), solid(false, 204, 102, 0, 255)
	m.Emissive = mgl32.Vec3{0, 0, 0.3}
	m.Clearcoat = &pbs.Clearcoat{Factor: 1, Roughness: 1, Map: packed, RoughnessMap: packed}
	newRig(t).expectBRDF("clearcoat", m, 1, func(l, v vec) vec {
		under := core(orange, 0, 1).brdf(l, v).Add(vec{0, 0, 0.3 / l[2]})
		return mix(under, grey(specularBRDF(l, v, 0.16, 0.16)), 0.8*fresnel(grey(0.04), v[2])[0])
	})
}

func TestSheen(t *testing.T) {
	m, packed := material(orange, 0, 1), solid(true, 255, 255, 128, 153)
	m.Sheen = &pbs.Sheen{Color: mgl32.Vec3{0.2, 0.9, 1}, Roughness: 1, ColorMap: packed, RoughnessMap: packed}
	newRig(t).expectBRDF("sheen", m, 1.5, func(l, v vec) vec {
		// The specification's scaling that depends on the view alone.
		scaling := 1 - 0.9*albedo(func(l vec) float64 { return sheenBRDF(l, v, 0.6) })
		return core(orange, 0, 1).brdf(l, v).Mul(scaling).Add(vec{0.2, 0.9, fromSRGB(128)}.Mul(sheenBRDF(l, v, 0.6)))
	})
}

func TestAnisotropy(t *testing.T) {
	r, m := newRig(t), material(orange, 1, 0.5)
	const along, across = 0.25 + 0.75*0.6*0.6, 0.25
	metal := func(alphaX, alphaY float64) func(l, v vec) vec {
		return func(l, v vec) vec {
			return fresnel(orange, v.Dot(l.Add(v).Normalize())).Mul(specularBRDF(l, v, alphaX, alphaY))
		}
	}
	m.Anisotropy = &pbs.Anisotropy{Strength: 0.6}
	r.expectBRDF("along the tangent", m, 1, metal(along, across))
	// The map points at 45 degrees, and the rotation adds as much.
	m.Anisotropy = &pbs.Anisotropy{Strength: 1, Rotation: math.Pi / 4, Map: solid(false, 218, 218, 153, 255)}
	r.expectBRDF("along the bitangent", m, 1, metal(across, along))
}

func TestIridescence(t *testing.T) {
	r, m := newRig(t), material(vec{}, 0, 0.5)
	for _, c := range []struct{ ior, thickness float64 }{{1.8, 220}, {1.8, 300}, {1.25, 400}, {1.8, 0}} {
		// The map picks the middle of the range.
		m.Iridescence = &pbs.Iridescence{
			Factor: 1, IOR: float32(c.ior), MaxThickness: float32(c.thickness * 255 / 128), ThicknessMap: solid(false, 0, 128, 0, 255),
		}
		r.show(m.Datablock())
		r.light(scene.Light{Intensity: 2}, tilted(0))
		reflectance := grey(0.04)
		if c.thickness > 0 {
			reflectance = filmReflectance(c.ior, 1.5, c.thickness)
		}
		want := reflectance.Mul(2 * specularBRDF(tilted(0), tilted(0), 0.25, 0.25))
		r.draw().expect(fmt.Sprint("film ", c), 0, 0, want, 3) // the extension approximates the spectrum
	}
}

func TestTransmissionAndVolume(t *testing.T) {
	r, glass := newRig(t), material(vec{1, 0.5, 1}, 0, 0)
	r.Settings.Background = mgl32.Vec4{3: 1}
	backdrop := func(x float32) {
		r.add(square(), unlit.Material{Color: mgl32.Vec4{0.8, 0.8, 0.8, 1}}.Datablock(), scene.At(x, 0, -0.01))
	}
	glass.Transmission, glass.Volume = &pbs.Transmission{Factor: 0.5}, &pbs.Volume{}
	r.show(glass.Datablock())
	backdrop(1)
	p := r.draw()
	passed := vec{1, 0.5, 1}.Mul(0.8 * 0.5 * 0.96)
	p.expect("a thin wall", 0.5, 0, passed, 1)
	p.expect("with nothing behind", -0.5, 0, vec{}, 0)

	// The node doubles the thickness, which makes two attenuation distances.
	glass.Volume = &pbs.Volume{Thickness: 0.5, AttenuationDistance: 0.5, AttenuationColor: mgl32.Vec3{0.9, 1, 0.5}}
	r.clear()
	r.add(square(), glass.Datablock(), scaled(scene.At(0, 0, 0), 2, 2, 2))
	backdrop(0)
	r.draw().expect("Beer's law", 0, 0, mul(passed, vec{0.81, 1, 0.25}), 1)

	// Snell's law bends the ray towards the normal, and so moves the backdrop's edge.
	glass.Volume = &pbs.Volume{Thickness: 1}
	r.show(glass.Datablock())
	backdrop(1)
	v := r.lookFrom(45)
	edge := -math.Sin(math.Pi/4 - math.Asin(v[0]/1.5))
	p = r.draw()
	p.expect("before the edge", edge-0.08, 0, vec{}, 1)
	p.expect("after the edge", edge+0.08, 0, passed, 2)

	// Red has an index of 1.1 and blue of 1.9, so blue is bent further.
	glass.Dispersion = &pbs.Dispersion{Strength: 32}
	r.show(glass.Datablock())
	backdrop(1)
	p = r.draw()
	p.expect("the blue fringe", edge-0.05, 0, vec{2: passed[2]}, 2)
	p.expect("before the red", edge+0.1, 0, vec{0, passed[1], passed[2]}, 2)
}

func TestDiffuseTransmission(t *testing.T) {
	r, leaf := newRig(t), matte(0.8)
	leaf.DiffuseTransmission = &pbs.DiffuseTransmission{Factor: 0.5, Color: single(orange), Map: solid(false, 0, 0, 0, 153)}
	d := leaf.Datablock()
	for degrees, want := range map[float64]vec{60: grey(0.8 * 0.7), 120: orange.Mul(0.3)} {
		r.show(d)
		r.light(scene.Light{Intensity: 2 * math.Pi}, tilted(degrees))
		r.draw().expect(fmt.Sprint("lit from ", degrees), 0, 0, want, 1)
	}
	r.show(d)
	r.surround(func(d vec) vec { return grey(max(-math.Copysign(1, d[2]), 1e-4)) })
	r.draw().expect("a bright world behind", 0, 0, orange.Mul(0.3), 3)
}

func TestRoughTransmission(t *testing.T) {
	r, glass := newRig(t), material(orange, 0, 0.7)
	glass.Transmission, r.Settings.Background = &pbs.Transmission{Factor: 1}, mgl32.Vec4{3: 1}
	r.show(glass.Datablock())
	r.light(scene.Light{Intensity: 2}, tilted(160))
	// A thin wall's BTDF is its BRDF for the light's mirror image.
	l, v := tilted(20), tilted(0)
	want := orange.Mul(2 * l[2] * specularBRDF(l, v, 0.49, 0.49) * (1 - fresnel(grey(0.04), tilted(10)[2])[0]))
	r.draw().expect("a light behind", 0, 0, want, 1)

	r.show(glass.Datablock())
	r.add(square(), unlit.Material{Color: mgl32.Vec4{1, 1, 1, 1}}.Datablock(), scene.At(1, 0, -0.01))
	p := r.draw()
	if a, b, c, d := p.at(-0.9, 0).R, p.at(-0.1, 0).R, p.at(0.1, 0).R, p.at(0.9, 0).R; a+10 > b || b+10 > c || c+10 > d {
		t.Errorf("an edge behind rough glass goes %d, %d, %d, %d, which is no blur", a, b, c, d)
	}
}
