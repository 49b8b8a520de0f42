package demo

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/hlms/pbs"
	"github.com/kiln-render/kiln/scene"
)

// MaxKinds is the limit of N in the demo "kinds-N".
const MaxKinds = 10_000

func kinds(count int) Builder {
	datablocks := MixedKinds(count)
	return func(s *scene.Scene) (*Demo, error) { return ballWall(s, datablocks) }
}

// ballWall is a square of balls, all in view.
func ballWall(s *scene.Scene, datablocks []*hlms.Datablock) (*Demo, error) {
	const spacing, fov = 1.1, math.Pi / 6
	side, mesh := int(math.Ceil(math.Sqrt(float64(len(datablocks))))), Ball(8)
	for i, datablock := range datablocks {
		middle := float32(side-1) / 2
		node, err := s.AddNode(scene.Node{}, scene.At((float32(i%side)-middle)*spacing, (middle-float32(i/side))*spacing-0.5, 0))
		if err != nil {
			return nil, err
		}
		if _, err := s.AddItem(node, mesh, datablock, scene.ItemOptions{}); err != nil {
			return nil, err
		}
	}
	if err := addLight(s, scene.Light{Color: white, Intensity: 2.5}, mgl32.Vec3{-2, 4, 3}, mgl32.Vec3{}); err != nil {
		return nil, err
	}
	distance := float32(float64(side)*spacing/2/math.Tan(fov/2)) + 0.5
	return &Demo{
		Camera: func(float64) scene.Orbit { return scene.Orbit{Phi: 90, Radius: distance} },
		Lens:   scene.Camera{FOV: fov}, Aspect: 1, Background: backdrop,
	}, nil
}

// MixedKinds returns the first count of a fixed series of materials, each of which
// differs from the others in its maps, its extensions or its alpha mode.
func MixedKinds(count int) []*hlms.Datablock {
	m := mixer{Rand: rand.New(rand.NewPCG(1, 2)), shelf: map[string]hlms.Map{}}
	datablocks, seen := make([]*hlms.Datablock, 0, count), map[string]bool{}
	for len(datablocks) < count {
		material := m.material(len(datablocks))
		d := material.Datablock()
		if kind := fmt.Sprint(d.Properties); !seen[kind] && len(material.DroppedMaps()) == 0 {
			seen[kind], datablocks = true, append(datablocks, d)
		}
	}
	return datablocks
}

// mixer makes up materials. They share a few dozen textures.
type mixer struct {
	*rand.Rand
	shelf map[string]hlms.Map
}

func (x mixer) oneIn(n int) bool { return x.IntN(n) == 0 }

// maybe returns a map of a sort once in n times, and otherwise none.
func (x mixer) maybe(n int, sort string, paint func(z size, name string, pattern field) hlms.Map) hlms.Map {
	if !x.oneIn(n) {
		return hlms.Map{}
	}
	index := x.IntN(len(streamPatterns))
	name := fmt.Sprint(sort, " ", index)
	m, ok := x.shelf[name]
	if !ok {
		m = paint(streamSizes[index], name, streamPatterns[index])
		x.shelf[name] = m
	}
	m.Samplerblock = streamSamplers[x.IntN(len(streamSamplers))]
	return m
}

func (x mixer) colors(n int) hlms.Map {
	return x.maybe(n, "colours", func(z size, name string, f field) hlms.Map { return z.colors(name, f, 0x90909050, 0xffffffff) })
}

func (x mixer) bumps(n int) hlms.Map {
	return x.maybe(n, "bumps", func(z size, name string, f field) hlms.Map { return z.bumps(name, f, 0.008) })
}

func (x mixer) data(n int) hlms.Map {
	return x.maybe(n, "data", func(z size, name string, f field) hlms.Map { return z.data(name, f, rgb{0.6, 0.5, 0.3}, white) })
}

// material has each core map half the time, each extension a quarter of the time,
// and an extension's map a third of the time.
func (x mixer) material(number int) pbs.Material {
	m := dielectric(hue(number), 0.2+0.6*x.Float32())
	m.Name, m.Metallic = fmt.Sprint("kind ", number), float32(x.IntN(2))
	m.BaseColorMap, m.NormalMap, m.MetallicRoughnessMap, m.OcclusionMap = x.colors(2), x.bumps(2), x.data(2), x.data(2)
	if m.EmissiveMap = x.colors(2); m.EmissiveMap.Texture != nil {
		m.Emissive = hue(number + 1).Mul(0.15)
	}
	switch x.IntN(8) {
	case 0:
		m.Alpha, m.DoubleSided = hlms.Mask, true
	case 1:
		m.Alpha, m.BaseColor[3] = hlms.Blend, 0.75
	case 2:
		m.Metallic, m.Transmission = 0, &pbs.Transmission{Factor: 0.9, Map: x.data(3)}
		if x.oneIn(2) {
			m.Volume = &pbs.Volume{Thickness: 0.5, ThicknessMap: x.data(3), AttenuationDistance: 1, AttenuationColor: hue(number)}
		}
	}
	if x.oneIn(4) {
		m.Specular = &pbs.Specular{Factor: 1, Color: rgb{1, 0.6, 0.3}, ColorMap: x.colors(3)}
	}
	if x.oneIn(4) {
		m.Clearcoat = varnish()
		m.Clearcoat.Map, m.Clearcoat.NormalMap = x.data(3), x.bumps(3)
	}
	if x.oneIn(4) {
		m.Sheen = &pbs.Sheen{Color: hue(number + 2), Roughness: 0.5, ColorMap: x.colors(3)}
	}
	if x.oneIn(4) {
		m.Iridescence = &pbs.Iridescence{Factor: 1, IOR: 1.4, MinThickness: 100, MaxThickness: 450, ThicknessMap: x.data(3)}
	}
	if x.oneIn(4) {
		m.Anisotropy = &pbs.Anisotropy{Strength: 0.7, Map: x.data(3)}
	}
	return m
}

// hue returns a bright colour that is far from those of nearby numbers.
func hue(number int) (color rgb) {
	for i := range color {
		color[i] = float32(0.5 + 0.42*math.Cos(2*math.Pi*(float64(number)/math.Phi+float64(i)/3)))
	}
	return color
}
