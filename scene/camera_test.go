package scene_test

import (
	"math"
	"testing"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/scene"
)

func TestProjection(t *testing.T) {
	// The camera stands at x = 10 and looks down -X. Its scale must not matter.
	world := scene.Orbit{Theta: 90, Phi: 90, Radius: 10}.World().Mul4(mgl32.Scale3D(2, 3, 4))
	for _, c := range []struct {
		camera      scene.Camera
		point, want vec3
	}{
		{scene.Camera{FOV: math.Pi / 2, Near: 1, Far: 5}, vec3{9, 1, -2}, vec3{1, 1, 0}},
		{scene.Camera{FOV: math.Pi / 2, Near: 1, Far: 5}, vec3{5, -5, 5}, vec3{-0.5, -1, 1}},
		{scene.Camera{OrthoHeight: 3, Near: 1, Far: 5}, vec3{7, 3, -6}, vec3{1, 1, 0.5}},
	} {
		v := c.camera.View(world, 2, scene.Box{})
		if got := mgl32.TransformCoordinate(c.point, v.Projection.Mul4(v.View)); !near(got, c.want) || !near(v.Eye, vec3{10, 0, 0}) {
			t.Errorf("%+v puts %v at %v from %v, want %v", c.camera, c.point, got, v.Eye, c.want)
		}
	}
}

func TestViewIsUsableWhateverItIsGiven(t *testing.T) {
	cameras := []scene.Camera{{}, {Near: 5000}, {Far: 0.001}, {Near: 2, Far: 1}, {Near: -1}, {FOV: 9}, {OrthoHeight: 1}, {OrthoHeight: -1, Far: 1}}
	boxes := []scene.Box{
		scene.New().Bounds(), {}, {Min: vec3{-1, -1, -1}, Max: vec3{1, 1, 1}},
		{Min: vec3{0, 0, 5}, Max: vec3{1, 1, 6}}, {Min: vec3{0, 0, -5}, Max: vec3{1, 1, -5}},
	}
	for _, camera := range cameras {
		for _, box := range boxes {
			for _, world := range []mgl32.Mat4{mgl32.Ident4(), {}, mgl32.Scale3D(1, 0, 1), scene.FrameAll(box, 0, 0).World()} {
				v := camera.View(world, nan, box)
				det := float64(v.Projection.Det())
				if ok := v.Near < v.Far && (v.Near > 0 || v.Ortho) && near(vec3{v.View.Det()}, vec3{1}) && math.Abs(det) > 0 && !math.IsInf(det, 0); !ok {
					t.Errorf("%+v in %v gives %+v", camera, box, v)
				}
			}
		}
	}
}

func TestOrbitAtThePole(t *testing.T) {
	w := scene.Orbit{Theta: 90, Target: vec3{1, 2, 3}}.World()
	for i, want := range []vec3{{0, 0, -1}, {-1, 0, 0}, {0, 1, 0}, {1, 2, 3}} {
		if got := w.Col(i).Vec3(); !near(got, want) {
			t.Errorf("column %d is %v, want %v", i, got, want)
		}
	}
}

func TestAPictureHoldsTheCamerasOwnFrame(t *testing.T) {
	for _, lens := range []scene.Camera{{FOV: mgl32.DegToRad(90), Aspect: 2}, {OrthoHeight: 1, Aspect: 2}} {
		for aspect, want := range map[float32]mgl32.Vec2{1: {1, 0.5}, 2: {1, 1}, 4: {0.5, 1}} {
			corner := lens.View(mgl32.Ident4(), aspect, scene.Box{}).Projection.Mul4x1(mgl32.Vec4{2, 1, -1, 1})
			if !corner.Vec2().ApproxEqualThreshold(want, 1e-5) {
				t.Errorf("%+v at an aspect of %v: the corner is at %v, want %v", lens, aspect, corner, want)
			}
		}
	}
}
