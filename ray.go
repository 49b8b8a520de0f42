package kiln

import (
	"github.com/go-gl/mathgl/mgl64"

	"github.com/kiln-render/kiln/scene"
)

// Ray returns the ray through a point of the last frame, for [scene.Scene.Raycast]. The
// point is in pixels from the top left, so the first pixel's centre is (0.5, 0.5).
// The ray starts at the eye, or for an orthographic camera in the eye's plane, and its
// direction has unit length. In a split screen it is by the camera of the viewport that
// holds the point. Before the first frame it is zero, and hits nothing.
func (r *Renderer) Ray(x, y float32) scene.Ray {
	v, clip, ok := r.compositor.ViewAt(x, y)
	if !ok {
		return scene.Ray{}
	}
	axis := func(row int) mgl64.Vec3 {
		return mgl64.Vec3{float64(v.View.At(row, 0)), float64(v.View.At(row, 1)), float64(v.View.At(row, 2))}
	}
	right, up := float64(clip[0]/v.Projection.At(0, 0)), float64(clip[1]/v.Projection.At(1, 1))
	aside, ahead := axis(0).Mul(right).Add(axis(1).Mul(up)), axis(2).Mul(-1)
	origin := v.Origin.Add(mgl64.Vec3{float64(v.Eye[0]), float64(v.Eye[1]), float64(v.Eye[2])})
	if v.Ortho {
		origin = origin.Add(aside).Add(ahead.Mul(float64(min(v.Near, 0))))
	} else {
		ahead = ahead.Add(aside).Normalize()
	}
	return r.scene.RayFrom(origin, [3]float32{float32(ahead[0]), float32(ahead[1]), float32(ahead[2])})
}
