package demo

import (
	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/hlms/pbs"
	"github.com/kiln-render/kiln/hlms/unlit"
	"github.com/kiln-render/kiln/scene"
)

type rgb = mgl32.Vec3

var (
	white  = rgb{1, 1, 1}
	gold   = rgb{1, 0.72, 0.29}
	copper = rgb{0.95, 0.5, 0.34}
	steel  = rgb{0.78, 0.8, 0.84}
)

func dielectric(color rgb, roughness float32) pbs.Material {
	m := pbs.Default()
	m.BaseColor, m.Metallic, m.Roughness = color.Vec4(1), 0, roughness
	return m
}

func metal(color rgb, roughness float32) pbs.Material {
	m := dielectric(color, roughness)
	m.Metallic = 1
	return m
}

func glass(color rgb, roughness float32) pbs.Material {
	m := dielectric(color, roughness)
	m.Transmission = &pbs.Transmission{Factor: 1}
	return m
}

func varnish() *pbs.Clearcoat { return &pbs.Clearcoat{Factor: 1, Roughness: 0.04, NormalScale: 1} }

// finish is a change to a material.
type finish func(m *pbs.Material)

func primitive(name string, mesh *scene.Mesh, m pbs.Material, f finish) scene.Primitive {
	m.Name = name
	if f != nil {
		f(&m)
	}
	return scene.Primitive{Mesh: mesh, Datablock: m.Datablock()}
}

func exhibit(name string, mesh *scene.Mesh, m pbs.Material, f finish) *scene.Model {
	return rigid(primitive(name, mesh, m, f))
}

// workshop holds what the exhibits share.
type workshop struct {
	size
	ball, pebble, ring *scene.Mesh
}

// exhibits returns rows of models, from the front. No two need the same shader.
func exhibits() [][]*scene.Model {
	w := workshop{size{128, 128}, Ball(32), pebble(32), ring(32, 14)}
	return [][]*scene.Model{w.frontRow(), w.secondRow(), w.thirdRow(), w.backRow()}
}

func (w workshop) frontRow() []*scene.Model {
	return []*scene.Model{
		exhibit("velvet", w.pebble, dielectric(rgb{0.1, 0.005, 0.16}, 0.9), func(m *pbs.Material) {
			m.Sheen = &pbs.Sheen{Color: rgb{0.9, 0.35, 0.9}, Roughness: 0.4}
		}),
		exhibit("hammered copper", w.ball, metal(copper, 0.22), func(m *pbs.Material) {
			m.NormalMap = w.bumps("dents", dents, 0.016)
		}),
		exhibit("emerald", w.ring, glass(white, 0.03), func(m *pbs.Material) {
			m.Volume = &pbs.Volume{Thickness: 0.35, AttenuationDistance: 0.4, AttenuationColor: rgb{0.1, 0.85, 0.45}}
		}),
		exhibit("car paint", w.ball, metal(rgb{0.6, 0.01, 0.015}, 0.42), func(m *pbs.Material) { m.Clearcoat = varnish() }),
		exhibit("gold", w.ring, metal(gold, 0.16), nil),
		exhibit("marble", w.ball, dielectric(white, 0.12), func(m *pbs.Material) {
			m.BaseColorMap = w.colors("marble", veins, 0xece8e0ff, 0x4a5560ff)
		}),
		exhibit("lava", w.pebble, dielectric(rgb{0.015, 0.012, 0.012}, 0.55), func(m *pbs.Material) {
			m.Emissive, m.EmissiveMap = rgb{5, 5, 5}, w.colors("embers", cracks, 0x000000ff, 0xff5a0aff)
			m.NormalMap = w.bumps("crust", cracks, -0.008)
		}),
	}
}

func (w workshop) secondRow() []*scene.Model {
	return []*scene.Model{
		exhibit("walnut", w.ball, dielectric(white, 0.5), func(m *pbs.Material) {
			m.BaseColorMap, m.Clearcoat = w.colors("walnut", grain, 0x40200eff, 0x96582aff), varnish()
		}),
		exhibit("brushed steel", w.ring, metal(steel, 0.25), func(m *pbs.Material) {
			m.Anisotropy = &pbs.Anisotropy{Strength: 0.85}
		}),
		exhibit("glazed tiles", w.ball, dielectric(white, 0.1), func(m *pbs.Material) {
			m.BaseColorMap = w.colors("tiles", tiles, 0xd8d2c4ff, 0x0a5fa8ff)
			m.NormalMap = w.bumps("grout", tiles, 0.006)
		}),
		skinned(primitive("tentacle", tentacle(20, 24), dielectric(white, 0.3), func(m *pbs.Material) {
			m.BaseColorMap = w.colors("rings", bands, 0xf2571bff, 0xffe6c8ff)
		})),
		exhibit("oil film", w.ball, metal(rgb{0.25, 0.25, 0.28}, 0.14), func(m *pbs.Material) {
			m.Iridescence = &pbs.Iridescence{
				Factor: 1, IOR: 1.8, MinThickness: 180, MaxThickness: 620, ThicknessMap: w.data("film", clouds, rgb{}, white),
			}
		}),
		morphing(primitive("gourd", Ball(40), dielectric(rgb{0.02, 0.42, 0.4}, 0.25), func(m *pbs.Material) {
			m.Specular = &pbs.Specular{Factor: 1, Color: rgb{2, 1.6, 0.8}}
		})),
		exhibit("filigree", w.ball, metal(gold, 0.3), func(m *pbs.Material) {
			m.BaseColorMap = w.colors("lattice", lattice, 0xffffff00, 0xffffffff)
			m.Alpha, m.DoubleSided = hlms.Mask, true
		}),
		exhibit("sunset", painted(w.pebble, sunset), dielectric(white, 0.3), nil),
	}
}

func (w workshop) thirdRow() []*scene.Model {
	land := field(clouds).sharpened(0.5, 0.53)
	rust := field(clouds).sharpened(0.42, 0.6)
	return []*scene.Model{
		exhibit("pearl", w.ball, dielectric(rgb{0.85, 0.78, 0.76}, 0.25), func(m *pbs.Material) {
			m.Metallic, m.Iridescence = 0.4, &pbs.Iridescence{Factor: 1, IOR: 1.4, MaxThickness: 420}
		}),
		exhibit("quilted satin", w.pebble, dielectric(rgb{0.4, 0.015, 0.05}, 0.55), func(m *pbs.Material) {
			m.NormalMap, m.Sheen = w.bumps("quilt", quilt, 0.022), &pbs.Sheen{Color: rgb{1, 0.4, 0.4}, Roughness: 0.35}
		}),
		exhibit("planet", w.ball, dielectric(white, 1), func(m *pbs.Material) {
			m.BaseColorMap = w.colors("land", land, 0x0b3f8cff, 0x6f9a3cff)
			m.MetallicRoughnessMap = w.data("sea", land, rgb{1, 0.15, 0}, rgb{1, 0.9, 0})
		}),
		exhibit("neon", w.ring, dielectric(rgb{0.01, 0.012, 0.02}, 0.2), func(m *pbs.Material) {
			m.Emissive, m.EmissiveMap = rgb{2.5, 2.5, 2.5}, w.colors("neon", stripes, 0x000000ff, 0x10b4ffff)
		}),
		exhibit("golf ball", w.ball, dielectric(rgb{0.85, 0.85, 0.82}, 0.3), func(m *pbs.Material) {
			m.NormalMap, m.OcclusionMap = w.bumps("dimples", dots, -0.008), w.data("hollows", dots, white, rgb{0.7, 0.7, 0.7})
		}),
		exhibit("amber", w.pebble, glass(rgb{1, 0.55, 0.1}, 0.25), nil),
		exhibit("verdigris", w.ring, metal(white, 1), func(m *pbs.Material) {
			m.BaseColorMap = w.colors("patina", rust, 0xf0b090ff, 0x3c9c88ff)
			m.MetallicRoughnessMap = w.data("corrosion", rust, rgb{1, 0.25, 1}, rgb{0.8, 0.9, 0})
			m.OcclusionMap = m.MetallicRoughnessMap
		}),
		exhibit("bubble", w.ball, glass(white, 0), func(m *pbs.Material) {
			m.Iridescence = &pbs.Iridescence{Factor: 1, IOR: 1.9, MaxThickness: 480}
		}),
		exhibit("chequered steel", w.ball, metal(steel, 1), func(m *pbs.Material) {
			m.MetallicRoughnessMap = w.data("polish", checks, rgb{1, 0.08, 1}, rgb{1, 0.55, 1})
		}),
	}
}

func (w workshop) backRow() []*scene.Model {
	sign := unlit.Material{Name: "sign", Color: white.Vec4(1), ColorMap: w.colors("sign", stripes, 0xffc83cff, 0xe8502aff)}
	glow := unlit.Material{Name: "glow", Color: white.Vec4(1)}
	return []*scene.Model{
		rigid(scene.Primitive{Mesh: w.ring, Datablock: sign.Datablock()}),
		exhibit("tinted plastic", w.ball, dielectric(rgb{0.05, 0.3, 0.9}, 0.1), func(m *pbs.Material) {
			m.BaseColor[3], m.Alpha = 0.55, hlms.Blend
		}),
		exhibit("brass", w.pebble, dielectric(rgb{0.02, 0.015, 0}, 1), func(m *pbs.Material) {
			m.SpecularGlossiness = &pbs.SpecularGlossiness{Specular: rgb{0.9, 0.75, 0.4}, Glossiness: 0.7}
		}),
		exhibit("wet slate", w.ball, dielectric(rgb{0.03, 0.045, 0.07}, 0.8), func(m *pbs.Material) {
			m.Clearcoat = varnish()
			m.Clearcoat.NormalMap = w.bumps("ripples", clouds, 0.06)
		}),
		exhibit("brocade", w.pebble, dielectric(rgb{0.01, 0.12, 0.06}, 0.85), func(m *pbs.Material) {
			m.Sheen = &pbs.Sheen{Color: white, Roughness: 0.5, ColorMap: w.colors("thread", lattice, 0x103020ff, 0xffd870ff)}
		}),
		exhibit("candy", w.ring, dielectric(white, 0.12), func(m *pbs.Material) {
			m.BaseColorMap, m.Alpha = w.colors("candy", stripes, 0xffffff60, 0xe01438ff), hlms.Blend
		}),
		exhibit("rippled glass", w.ball, glass(rgb{0.75, 0.92, 1}, 0.05), func(m *pbs.Material) {
			m.NormalMap, m.Volume = w.bumps("ripples", grain, 0.008), &pbs.Volume{Thickness: 0.6}
		}),
		exhibit("spot varnish", w.pebble, dielectric(rgb{0.85, 0.45, 0.02}, 0.8), func(m *pbs.Material) {
			m.Clearcoat = varnish()
			m.Clearcoat.Map = w.data("spots", dots, rgb{}, white)
		}),
		exhibit("engine turning", w.ball, metal(rgb{0.55, 0.45, 0.9}, 0.3), func(m *pbs.Material) {
			m.Anisotropy = &pbs.Anisotropy{Strength: 0.9, Map: w.data("turning", checks, rgb{1, 0.5, 1}, rgb{0.5, 1, 1})}
		}),
		rigid(scene.Primitive{Mesh: painted(w.ring, sunset), Datablock: glow.Datablock()}),
	}
}
