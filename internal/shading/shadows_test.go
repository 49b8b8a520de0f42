package shading

import (
	"image"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/scene"
)

// mapAt follows kilnSampleShadow, and returns the index of the map that a point reads.
func mapAt(p *ShadowPlan, s *shadow, l *scene.PlacedLight, point mgl32.Vec3) int {
	which, _ := slices.BinarySearch(s.ends[:], p.depth.Dot(point.Vec4(1)))
	if s.kind == cube {
		var farthest float32
		for axis, offset := range point.Sub(l.Position) {
			if mgl32.Abs(offset) > farthest {
				if which, farthest = 2*axis, mgl32.Abs(offset); offset < 0 {
					which++
				}
			}
		}
	}
	return s.maps[which]
}

func TestShadowMapsCoverWhatIsSeen(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for round := range 300 {
		plan := noShadows
		if round%3 == 0 {
			plan.Layout = someLayout(r)
		}
		camera := someCamera(r)
		in := PassInput{View: &camera, Lights: scatter(r, r.IntN(20), float32(40*r.IntN(2)))}
		for range r.IntN(3) {
			in.Lights = append(in.Lights, light(scene.Directional, mgl32.Vec3{}, mgl32.Vec3{float32(r.IntN(3) - 1), -1, 0}))
		}
		plan.Fit(&in, bounds, 0)
		checkAtlas(t, &plan)
		for range 100 {
			p := somewhere(r)
			for i := range in.Lights {
				l, s := &in.Lights[i], plan.shadowOf(i)
				switch {
				case !inside(&camera, p) || !reaches(l, p) || p.Sub(l.Position).Len() < 0.5:
				case s == nil && len(plan.shadows) < len(plan.Layout.slots):
					t.Fatalf("%+v has no shadow, and only %d others have", l, len(plan.shadows))
				case s != nil && (mapAt(&plan, s, l, p) < 0 || !inside(&plan.Maps[mapAt(&plan, s, l, p)].View, p)):
					t.Fatalf("%v is lit by %+v but outside its map", p, l)
				}
			}
		}
	}
}

func someLayout(r *rand.Rand) ShadowLayout {
	slots := make([]ShadowSlot, r.IntN(MaxShadowedLights+1))
	for i := range slots {
		slots[i] = ShadowSlot{Kinds: 7, Lambda: r.Float32()}
		for range 1 + r.IntN(MaxCascades) {
			slots[i].Sizes = append(slots[i].Sizes, MinShadowMap<<r.IntN(9))
		}
	}
	layout, _ := NewShadowLayout(slots, 512<<r.IntN(5))
	return layout
}

func checkAtlas(t *testing.T, plan *ShadowPlan) {
	t.Helper()
	var taken []image.Rectangle
	for _, m := range plan.Maps {
		area := image.Rect(m.X, m.Y, m.X+m.Size, m.Y+m.Size)
		if area.Empty() || !area.In(image.Rect(0, 0, plan.Layout.AtlasSize, plan.Layout.AtlasSize)) || slices.ContainsFunc(taken, area.Overlaps) {
			t.Fatalf("%v does not fit beside %v", area, taken)
		}
		taken = append(taken, area)
	}
}

func TestShadowsGoToTheLightsThatMatter(t *testing.T) {
	camera := scene.Camera{}.View(mgl32.Translate3D(0, 2, 0), 1, bounds)
	in := PassInput{View: &camera}
	for i := 40; i > 0; i-- {
		in.Lights = append(in.Lights, light(scene.Point, mgl32.Vec3{0, 2, -float32(i)}, mgl32.Vec3{1}))
	}
	behind := light(scene.Point, mgl32.Vec3{0, 2, 2}, mgl32.Vec3{1})
	behind.Range = 1
	in.Lights = append(in.Lights, behind)
	plan := noShadows
	plan.Fit(&in, bounds, 0)
	for i := range in.Lights {
		if got, want := plan.shadowOf(i) != nil, i >= 40-MaxShadowedLights && i < 40; got != want {
			t.Fatalf("light %d has a shadow: %t", i, got)
		}
	}
	size := func(light int) int { return plan.Maps[plan.shadowOf(light).maps[0]].Size }
	if nearest, farthest := size(39), size(40-MaxShadowedLights); nearest <= farthest {
		t.Errorf("the nearest light has maps of %d, and the farthest of %d", nearest, farthest)
	}

	before := slices.Clone(plan.shadows)
	in.Lights[30].Intensity *= 1.8
	in.Lights[24].Intensity *= 0.6
	if plan.Fit(&in, bounds, 0); !slices.Equal(plan.shadows, before) {
		t.Error("a flicker moved the shadows")
	}
}

func TestNearShadowsAreSharpHoweverFarTheView(t *testing.T) {
	land := scene.Box{Min: mgl32.Vec3{-2000, 0, -2000}, Max: mgl32.Vec3{2000, 30, 2000}}
	camera := scene.Camera{}.View(mgl32.Translate3D(0, 2, 0), 16.0/9, land)
	in := PassInput{View: &camera, Lights: []scene.PlacedLight{light(scene.Directional, mgl32.Vec3{}, mgl32.Vec3{1, -1, 0})}}
	plan := noShadows
	for _, c := range []struct{ distance, depth, texel float32 }{{0, 10, 0.03}, {0, 50, 0.12}, {0, 1900, 5}, {20, 19, 0.04}} {
		plan.Fit(&in, land, c.distance)
		point := mgl32.Vec3{0, 0, -c.depth}
		index := mapAt(&plan, &plan.shadows[0], &in.Lights[0], point)
		if texel := plan.mapTexels(index).area[3]; texel > c.texel || !inside(&plan.Maps[index].View, point) {
			t.Errorf("with a distance of %v, a texel %v m away is %v m wide, or the point is outside", c.distance, c.depth, texel)
		}
	}
}
