package demo

import (
	"fmt"
	"math"

	"github.com/go-gl/mathgl/mgl32"
	"github.com/go-gl/mathgl/mgl64"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/scene"
)

const (
	// StreamingKinds is the number of materials that arrive in the streaming demo.
	StreamingKinds = 40
	// StreamingInterval is the seconds before each arrival.
	StreamingInterval = 0.1

	streamColumns = 5
	streamRows    = StreamingKinds / streamColumns
	streamSpacing = 1.5
	lastArrival   = StreamingKinds * StreamingInterval
	streamSettled = lastArrival + 1
)

// streaming starts with a bare floor. Its Step adds what is due by a time, so a
// late enough time adds everything at once.
func streaming(s *scene.Scene) (*Demo, error) {
	const width, depth = streamColumns * streamSpacing, streamRows * streamSpacing
	plane := patch(func(u, v float64) mgl64.Vec3 { return mgl64.Vec3{(u - 0.5) * width, 0, (v - 0.5) * depth} })
	floor := exhibit("floor", plane.mesh("floor", 1, 1, mgl32.Vec2{1, 1}), dielectric(rgb{0.1, 0.105, 0.12}, 0.8), nil)
	if _, err := s.Add(floor); err != nil {
		return nil, err
	}
	sun := scene.Light{Color: white, Intensity: 2.5, NoShadows: true}
	if err := addLight(s, sun, mgl32.Vec3{-2, 4, 3}, mgl32.Vec3{}); err != nil {
		return nil, err
	}

	st := &stream{
		shapes:   [...]*scene.Mesh{Ball(12), ring(10, 5), pebble(12), drum("drum", 10, 0.4, 0.8, 0.08)},
		tentacle: tentacle(7, 7),
	}
	return &Demo{
		Camera: flight, Lens: scene.Camera{FOV: math.Pi / 4}, Aspect: 1,
		Step: st.step, Settled: streamSettled, Background: backdrop,
	}, nil
}

// flight follows the row that is filling, then draws back to show them all.
func flight(seconds float64) scene.Orbit {
	progress := min(max(seconds/lastArrival, 0), 1)
	retreat := smoothstep(lastArrival, streamSettled, seconds)
	towards := func(from, to float64) float32 { return float32(from*(1-retreat) + to*retreat) }
	return scene.Orbit{
		Theta:  towards(14*math.Sin(2*math.Pi*progress), 0),
		Phi:    towards(66, 42),
		Radius: towards(10.5, 15),
		Target: mgl32.Vec3{0, 0.4, towards((0.5-progress)*streamRows*streamSpacing, 1)},
	}
}

type stream struct {
	shapes   [4]*scene.Mesh
	tentacle *scene.Mesh
	arrived  int
}

func (st *stream) step(s *scene.Scene, seconds float64) error {
	const rounding = 1e-9 // three times 0.1 is more than 0.3
	for ; st.arrived < StreamingKinds && float64(st.arrived+1)*StreamingInterval <= seconds+rounding; st.arrived++ {
		column, row := float32(st.arrived%streamColumns), float32(st.arrived/streamColumns)
		place := scene.At((column-(streamColumns-1)/2.0)*streamSpacing, 0, ((streamRows-1)/2.0-row)*streamSpacing)
		if _, err := addModel(s, st.model(st.arrived), place); err != nil {
			return err
		}
	}
	return nil
}

func (st *stream) model(kind int) *scene.Model {
	p := scene.Primitive{Mesh: st.shapes[kind%len(st.shapes)], Datablock: CoreKind(kind)}
	switch kind % 11 {
	case 4:
		p.Mesh = painted(p.Mesh, sunset)
	case 7:
		p.Mesh = st.tentacle
		return skinned(p)
	}
	return rigid(p)
}

var (
	streamSizes    = [...]size{{64, 64}, {48, 48}, {32, 32}, {60, 32}, {128, 64}, {32, 50}, {75, 45}}
	streamPatterns = [...]field{checks, stripes, dots, bands, tiles, lattice}
	streamSamplers = [...]hlms.Samplerblock{
		{},
		{WrapU: gpu.Mirror, WrapV: gpu.Mirror},
		{WrapV: gpu.Clamp, Mip: gpu.Nearest},
		{Min: gpu.Nearest, Mag: gpu.Nearest, Mip: gpu.Nearest},
		{WrapU: gpu.Clamp, WrapV: gpu.Clamp},
		{WrapU: gpu.Mirror, Mip: gpu.NoMipmaps},
		{Mag: gpu.Nearest},
		{WrapV: gpu.Mirror, Min: gpu.Nearest, Mag: gpu.Nearest, Mip: gpu.NoMipmaps},
	}
)

// CoreKind returns a material with no extension. It gives each kind its own pair of an alpha mode and a set of
// glTF's five core maps: 3 and 32 have no common factor.
func CoreKind(kind int) *hlms.Datablock {
	color := hue(kind)
	m := dielectric(color, 0.25+0.1*float32(kind%5))
	m.Name = fmt.Sprint("kind ", kind)
	m.Alpha, m.DoubleSided = hlms.AlphaMode(kind%3), kind%6 == 1
	if m.Alpha == hlms.Blend {
		m.BaseColor[3] = 0.75
	}

	maps := (13*kind + 3) % 32
	pattern := streamPatterns[kind/3%len(streamPatterns)]
	for slot, target := range [...]*hlms.Map{&m.BaseColorMap, &m.NormalMap, &m.MetallicRoughnessMap, &m.EmissiveMap, &m.OcclusionMap} {
		if maps>>slot&1 == 0 {
			continue
		}
		z, name := streamSizes[(kind+slot)%len(streamSizes)], fmt.Sprint(m.Name, " map ", slot)
		switch target {
		case &m.BaseColorMap:
			*target = z.colors(name, pattern, 0x90909050, 0xffffffff)
		case &m.NormalMap:
			*target = z.bumps(name, pattern, 0.008)
		case &m.MetallicRoughnessMap:
			m.Metallic, *target = 1, z.data(name, pattern, rgb{1, 1, 0}, rgb{1, 0.7, 1})
		case &m.EmissiveMap:
			m.Emissive, *target = color.Mul(0.6), z.colors(name, pattern, 0x000000ff, 0xffffffff)
		case &m.OcclusionMap:
			*target = z.data(name, pattern, rgb{0.4, 0.4, 0.4}, white)
		}
		target.Samplerblock = streamSamplers[(kind/2+3*slot)%len(streamSamplers)]
	}
	return m.Datablock()
}
