package kiln_test

import (
	"testing"

	"github.com/go-gl/mathgl/mgl32"
	"github.com/go-gl/mathgl/mgl64"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/scene"
)

func TestRayGoesThroughItsPixel(t *testing.T) {
	// At the square, 10 away, each lens shows 2 units above the centre: 12 pixels to a unit.
	for _, lens := range []scene.Camera{{FOV: 0.39479112}, {OrthoHeight: 2}} {
		for _, place := range []mgl64.Vec3{{}, {6e7 + 0.3, -1e7 + 0.7, 3e6}} {
			r := newRig(t, kiln.Options{})
			node, item := r.add(marked("target"), 0, 0, 0)
			check(t, r.Scene().SetTranslation64(node, place))
			if _, ok := r.Scene().Raycast(r.Ray(32, 24), scene.RayOptions{}); ok {
				t.Error("a ray hits before there is a frame")
			}
			r.Settings.Camera, r.Settings.CameraOrigin = lens, place
			r.frame()
			r.Settings.CameraWorld, r.Settings.Width = mgl32.Ident4(), 200 // not yet drawn with

			hit, ok := r.Scene().Raycast(r.Ray(32+6, 24-9), scene.RayOptions{})
			if !ok || hit.Item != item || hit.Point64.Sub(place).Sub(mgl64.Vec3{0.5, 0.75, 0}).Len() > 1e-4 {
				t.Errorf("%+v at %v: got %+v", lens, place, hit)
			}
			if _, ok := r.Scene().Raycast(r.Ray(32+12.1, 24), scene.RayOptions{}); ok {
				t.Errorf("%+v at %v: a ray beside the square hits it", lens, place)
			}
		}
	}
}
