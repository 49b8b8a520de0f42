package shading

import (
	"fmt"
	"image"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/internal/ibl"
	"github.com/kiln-render/kiln/scene"
)

var bounds = scene.Box{Min: mgl32.Vec3{-50, 0, -50}, Max: mgl32.Vec3{50, 8, 50}}

func light(kind scene.LightKind, position, direction mgl32.Vec3) scene.PlacedLight {
	return scene.PlacedLight{
		Light:    scene.Light{Kind: kind, Color: mgl32.Vec3{1, 1, 1}, Intensity: 100, OuterCone: 0.6},
		Position: position, Direction: direction.Normalize(),
	}
}

func inside(v *scene.View, point mgl32.Vec3) bool {
	clip := v.Projection.Mul4(v.View).Mul4x1(point.Vec4(1))
	return mgl32.Abs(clip[0]) <= clip[3] && mgl32.Abs(clip[1]) <= clip[3] && clip[2] >= 0 && clip[2] <= clip[3]
}

func somewhere(r *rand.Rand) mgl32.Vec3 {
	return mgl32.Vec3{100*r.Float32() - 50, 8 * r.Float32(), 100*r.Float32() - 50}
}

func someCamera(r *rand.Rand) scene.View {
	orbit := scene.Orbit{Theta: 360 * r.Float32(), Phi: 180 * r.Float32(), Radius: 200 * r.Float32() * r.Float32(), Target: somewhere(r)}
	return scene.Camera{OrthoHeight: float32(10 * r.IntN(2))}.View(orbit.World(), 1.5, bounds)
}

func scatter(r *rand.Rand, count int, reach float32) (lights []scene.PlacedLight) {
	for range count {
		l := light(scene.Point+scene.LightKind(r.IntN(2)), somewhere(r), somewhere(r))
		l.Range, l.OuterCone = reach*(0.5+r.Float32()), 1.5*r.Float32()
		lights = append(lights, l)
	}
	return lights
}

// listAt follows kilnFirstLink and kilnNextLight, and returns the positions of the lights.
func listAt(b *PassBlock, in *PassInput, point mgl32.Vec3) (positions []mgl32.Vec4) {
	u, texels := &b.uniforms, b.lightMap.texels
	clip := in.View.Projection.Mul4(in.View.View).Mul4x1(point.Vec4(1))
	tile := func(clip float32, corner, pixels int) int {
		return int((float32(corner+min(int((clip/2+0.5)*float32(pixels)), pixels-1)) + 0.5) * u.clusters[0])
	}
	slice := mgl32.Clamp(float32(math.Log2(float64(1/clip[3])))*u.clusterDepth[0]+u.clusterDepth[1], 0, u.clusters[2]-1)
	link := tile(-clip[1]/clip[3], in.Corner.Y, in.Height)*int(u.clusters[1]) + tile(clip[0]/clip[3], in.Corner.X, in.Width)*int(u.clusters[2])
	for link += int(u.clusters[3]) + int(slice); link != 0; {
		bits := math.Float32bits(texels[link][3])
		positions, link = append(positions, texels[link].Vec3().Vec4(float32(bits>>30&1))), int(bits>>12&0x1ffff)
	}
	return positions
}

func reaches(l *scene.PlacedLight, point mgl32.Vec3) bool {
	offset := point.Sub(l.Position)
	return l.Kind == scene.Directional || (l.Range == 0 || offset.Len() < l.Range) &&
		(l.Kind == scene.Point || float64(offset.Normalize().Dot(l.Direction)) > math.Cos(outerCone(l)))
}

func TestClustersListEveryLightThatReachesAndFewOthers(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	var block PassBlock
	var listed, points int
	for round := range 60 {
		camera := someCamera(r)
		count, size := [...]int{0, 1, 5, 1000, 1000, 1000}[round%6], [...]float32{3, 30, 30, 3, 3, 60}[round%6]
		in := PassInput{View: &camera, Width: 900, Height: 600, Lights: scatter(r, count, size), Shadows: new(noShadows)}
		in.Corner = image.Pt(r.IntN(2)*r.IntN(900), r.IntN(2)*r.IntN(600))
		if round%4 == 1 {
			in.Lights = append(in.Lights, light(scene.Directional, mgl32.Vec3{}, mgl32.Vec3{1, -1, 0}), light(scene.Point, somewhere(r), somewhere(r)))
		}
		if round%5 < 2 {
			in.Shadows.Fit(&in, bounds, 0)
		}
		if texels := block.SetLights(&in); len(texels) > 1<<nextBits {
			t.Fatalf("the map has %d texels", len(texels))
		}
		for range 300 {
			p := somewhere(r)
			if !inside(&camera, p) {
				continue
			}
			list := listAt(&block, &in, p)
			for i := range in.Lights {
				if l := &in.Lights[i]; reaches(l, p) {
					position := encodeLight(l).position
					if at := slices.Index(list, position); at < 0 || slices.Contains(list[at+1:], position) {
						t.Fatalf("round %d: %+v reaches %v, and is not in its list once", round, l, p)
					}
				}
			}
			if count == 1000 && size == 3 {
				listed, points = listed+len(list), points+1
			}
		}
	}
	if points == 0 || listed > 8*points {
		t.Errorf("of 1,000 small lights, %d points pay for %d", points, listed)
	}
}

func TestTooManyLightsKeepsTheNearest(t *testing.T) {
	var lights []scene.PlacedLight
	for i := 2 * MaxLights; i > 0; i-- {
		lights = append(lights, light(scene.Point, mgl32.Vec3{2: -float32(i)}, mgl32.Vec3{1}))
	}
	lights = append(lights, light(scene.Directional, mgl32.Vec3{1e6}, mgl32.Vec3{-1}))
	camera := scene.Camera{Near: 0.1, Far: 1e4}.View(mgl32.Ident4(), 1, bounds)
	in := PassInput{View: &camera, Lights: lights}
	var block PassBlock
	block.SetLights(&in)
	if got := len(block.Set(&in)); got > gpu.MaxBlockSize || len(block.lightMap.lights) != MaxLights || block.uniforms.lightCount != blockLights {
		t.Errorf("the block has %d bytes and %d lights, and the map %d", got, block.uniforms.lightCount, len(block.lightMap.lights))
	}
	for i, l := range block.lightMap.lights {
		want := mgl32.Vec4{0, 0, -float32(i), 1}
		if i == 0 {
			want = mgl32.Vec4{1}
		}
		if l.position != want || i < blockLights && block.uniforms.lights[i].position != want {
			t.Fatalf("light %d is at %v, want %v", i, l.position, want)
		}
	}
}

// floor is a view across a floor with so many small lights, and a sun.
func floor(count int) *PassInput {
	camera := scene.Camera{}.View(scene.Orbit{Phi: 60, Radius: 90}.World(), 16.0/9, bounds)
	lights := append(scatter(rand.New(rand.NewPCG(1, 1)), count, 3), light(scene.Directional, mgl32.Vec3{}, mgl32.Vec3{1, -1, 0}))
	return &PassInput{View: &camera, Width: 1280, Height: 720, Lights: lights, Environment: ibl.Default(), Shadows: new(noShadows)}
}

func TestSteadyFramesAllocateNothing(t *testing.T) {
	in := floor(1000)
	var block PassBlock
	frame := func() {
		in.Shadows.Fit(in, bounds, 0)
		block.SetLights(in)
		block.Set(in)
	}
	frame()
	if n := testing.AllocsPerRun(10, frame); n != 0 {
		t.Errorf("%v allocations a frame", n)
	}
}

func BenchmarkSetLights(b *testing.B) {
	for _, count := range []int{1, 100, 1000, 4000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			in := floor(count)
			var block PassBlock
			b.ReportAllocs()
			for b.Loop() {
				block.SetLights(in)
			}
			b.ReportMetric(float64(len(block.lightMap.texels))*16/1024, "KiB")
		})
	}
}
