package shading

import (
	"image"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/hlms/pbs"
	"github.com/kiln-render/kiln/internal/ibl"
	"github.com/kiln-render/kiln/scene"
)

var bounds = scene.Box{Min: mgl32.Vec3{-50, 0, -50}, Max: mgl32.Vec3{50, 8, 50}}

func light(kind scene.LightKind, position, direction mgl32.Vec3) scene.PlacedLight {
	return scene.PlacedLight{
		Light:    scene.Light{Kind: kind, Color: mgl32.Vec3{1, 1, 1}, Intensity: 1, OuterCone: 0.6},
		Position: position, Direction: direction.Normalize(),
	}
}

func inside(v *scene.View, point mgl32.Vec3) bool {
	clip := v.Projection.Mul4(v.View).Mul4x1(point.Vec4(1))
	return mgl32.Abs(clip[0]) <= clip[3] && mgl32.Abs(clip[1]) <= clip[3] && clip[2] >= 0 && clip[2] <= clip[3]
}

func TestTooManyLightsKeepsTheNearest(t *testing.T) {
	var lights []scene.PlacedLight
	for i := 3 * MaxLights; i > 0; i-- {
		lights = append(lights, light(scene.Point, mgl32.Vec3{float32(i)}, mgl32.Vec3{1}))
	}
	lights = append(lights, light(scene.Directional, mgl32.Vec3{1e6}, mgl32.Vec3{-1}))
	var block PassBlock
	if got := len(block.Set(&PassInput{Lights: lights})); got != PassBlockSize || got > gpu.MaxBlockSize {
		t.Errorf("the block has %d bytes", got)
	}
	for i, l := range block.uniforms.lights {
		want := mgl32.Vec4{float32(i), 0, 0, 1}
		if i == 0 {
			want = mgl32.Vec4{1}
		}
		if l.position != want {
			t.Fatalf("light %d is at %v, want %v", i, l.position, want)
		}
	}
}

func TestShadowMapsCoverWhatIsSeen(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	point := func() mgl32.Vec3 { return mgl32.Vec3{100*r.Float32() - 50, 8 * r.Float32(), 100*r.Float32() - 50} }
	var plan ShadowPlan
	mostCascades := 0
	for range 200 {
		orbit := scene.Orbit{Theta: 360 * r.Float32(), Phi: 180 * r.Float32(), Radius: 200 * r.Float32() * r.Float32(), Target: point()}
		camera := scene.Camera{OrthoHeight: float32(10 * r.IntN(2))}.View(orbit.World(), 1.5, bounds)
		lights := []scene.PlacedLight{light(scene.Directional, mgl32.Vec3{}, mgl32.Vec3{float32(r.IntN(3) - 1), -1, 0})}
		for range r.IntN(7) {
			lights = append(lights, light(scene.Spot, point().Add(mgl32.Vec3{0, 10, 0}), mgl32.Vec3{r.Float32(), -1, 0}))
		}
		plan.Fit(&camera, lights, bounds)
		cascades := len(plan.Maps) - len(plan.lights) + 1
		mostCascades = max(mostCascades, cascades)
		if got, want := len(plan.Maps)-cascades, min(len(lights)-1, maxSpotMaps); got != want {
			t.Fatalf("%d spot maps, want %d", got, want)
		}
		checkAtlas(t, &plan)
		for range 200 {
			p := point()
			depth := -mgl32.TransformCoordinate(p, camera.View)[2]
			cascade, _ := slices.BinarySearch(plan.cascadeEnds[:cascades-1], depth)
			if inside(&camera, p) && !inside(&plan.Maps[cascade].View, p) {
				t.Fatalf("from %+v, %v is seen but outside cascade %d", orbit, p, cascade)
			}
			for i, m := range plan.Maps[cascades:] {
				if l := lights[i+1]; p.Sub(l.Position).Normalize().Dot(l.Direction) > 0.8253 && !inside(&m.View, p) { // cos 0.6
					t.Fatalf("%v is lit by %+v but outside its map", p, l)
				}
			}
		}
	}
	if mostCascades != maxCascades {
		t.Errorf("no view had more than %d cascades", mostCascades)
	}
}

func checkAtlas(t *testing.T, plan *ShadowPlan) {
	t.Helper()
	var taken []image.Rectangle
	for _, m := range plan.Maps {
		area := image.Rect(m.X, m.Y, m.X+m.Size, m.Y+m.Size)
		if area.Empty() || !area.In(image.Rect(0, 0, ShadowAtlasSize, ShadowAtlasSize)) || slices.ContainsFunc(taken, area.Overlaps) {
			t.Fatalf("%v does not fit beside %v", area, taken)
		}
		taken = append(taken, area)
	}
}

func TestSteadyFramesAllocateNothing(t *testing.T) {
	camera := scene.Camera{}.View(mgl32.Translate3D(0, 2, 0), 1, bounds)
	lights := slices.Repeat([]scene.PlacedLight{
		light(scene.Directional, mgl32.Vec3{}, mgl32.Vec3{1, -1, 0}), light(scene.Spot, mgl32.Vec3{0, 9, 0}, mgl32.Vec3{0, -1, 0}),
	}, MaxLights)
	in := PassInput{View: &camera, Lights: lights, Environment: ibl.Default(), Shadows: &ShadowPlan{}}
	var block PassBlock
	if n := testing.AllocsPerRun(10, func() {
		in.Shadows.Fit(&camera, lights, bounds)
		block.Set(&in)
	}); n != 0 {
		t.Errorf("%v allocations a frame", n)
	}
}

func TestPlainKeepsOnlyColourBlendAndCull(t *testing.T) {
	m := pbs.Default()
	m.BaseColor, m.Alpha, m.DoubleSided = mgl32.Vec4{1, 0.5, 1, 0.5}, hlms.Blend, true
	m.BaseColorMap.Texture, m.Transmission = &hlms.Texture{Width: 1, Height: 1}, &pbs.Transmission{}
	d := m.Datablock()
	d.Macroblock.Wireframe, d.Blendblock = true, hlms.Blendblock{SrcColor: gpu.One, DstColor: gpu.One}

	plain := Plain(d, func(*hlms.Texture) (mgl32.Vec4, bool) { return mgl32.Vec4{0.25, 0.5, 1, 1}, true })
	if want := []hlms.Uniform{{Name: "baseColor", Value: mgl32.Vec4{0.25, 0.25, 1, 0.5}}, {Name: "emissive"}}; !slices.Equal(plain.Uniforms, want) {
		t.Errorf("uniforms %v, want %v", plain.Uniforms, want)
	}
	state := hlms.Macroblock{Cull: gpu.CullNone, Depth: gpu.Depth{ReadOnly: true}}
	if plain.Macroblock != state || plain.Blendblock != hlms.AlphaBlend() || plain.Refracts || len(plain.Textures) > 0 {
		t.Errorf("got %+v", plain)
	}
}
