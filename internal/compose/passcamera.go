package compose

import (
	"fmt"
	"math"
	"slices"

	"github.com/go-gl/mathgl/mgl32"
	"github.com/go-gl/mathgl/mgl64"

	"github.com/kiln-render/kiln/compositor"
	"github.com/kiln-render/kiln/compositor/script"
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/scene"
)

// SetCamera gives passes a camera by name. The zero value takes it away.
func (c *Compositor) SetCamera(name string, camera compositor.Camera) error {
	switch {
	case !finite(camera.World[:]) || !finite(camera.Mirror[:]):
		return fmt.Errorf("camera %q: its place or its mirror is not finite", name)
	case camera.Mirror != mgl32.Vec4{} && camera.Mirror.Vec3().Len() == 0:
		return fmt.Errorf("camera %q: its mirror has no normal", name)
	}
	if c.edited = c.edited || camera != c.cameras[name]; camera == (compositor.Camera{}) {
		delete(c.cameras, name)
	} else {
		c.cameras[name] = camera
	}
	return nil
}

func finite(values []float32) bool {
	return !slices.ContainsFunc(values, func(f float32) bool { return f-f != 0 })
}

// turn is how camera_cubemap_reorient changes a camera. The zero value does not.
type turn struct {
	// face counts from 1.
	face int
	// square gives the lens the right angle of a cube's face.
	square bool
}

// turnOf counts a face that is drawn with samples, and resolved into a cube.
func (b *instantiator) turnOf(planned *script.PlanPass) turn {
	if !planned.Reorient {
		return turn{}
	}
	t := turn{face: min(planned.Layer, 5) + 1, square: b.textures[planned.Target].kind == gpu.TextureCube}
	if planned.View != nil {
		for _, index := range planned.View.Textures {
			t.square = t.square || b.textures[index].kind == gpu.TextureCube
		}
	}
	return t
}

// faceTurns are Ogre's. A cube is left-handed, so its +Z face looks along -Z.
var faceTurns = [...]mgl32.Mat4{
	mgl32.HomogRotate3DY(-math.Pi / 2), mgl32.HomogRotate3DY(math.Pi / 2),
	mgl32.HomogRotate3DX(math.Pi / 2), mgl32.HomogRotate3DX(-math.Pi / 2),
	mgl32.Ident4(), mgl32.HomogRotate3DY(math.Pi),
}

func (t turn) apply(lens scene.Camera, world mgl32.Mat4) (scene.Camera, mgl32.Mat4) {
	if t.square {
		lens.FOV, lens.Aspect, lens.OrthoHeight = math.Pi/2, 0, 0
	}
	if t.face > 0 {
		world = world.Mul4(faceTurns[t.face-1])
	}
	return lens, world
}

// mirror is a plane with a unit normal, relative to some origin.
type mirror mgl32.Vec4

func mirrorFrom(plane mgl32.Vec4, origin mgl64.Vec3) mirror {
	p := mgl64.Vec4{float64(plane[0]), float64(plane[1]), float64(plane[2]), float64(plane[3])}
	p = p.Mul(1 / p.Vec3().Len())
	return mirror{float32(p[0]), float32(p[1]), float32(p[2]), float32(p.Dot(origin.Vec4(1)))}
}

// reflect puts a camera behind the mirror. Its X is turned back, so that triangles keep their winding.
func (m mirror) reflect(world mgl32.Mat4) mgl32.Mat4 {
	plane := mgl32.Vec4(m)
	return mgl32.Ident4().Sub(plane.Vec3().Vec4(0).OuterProd4(plane).Mul(2)).Mul4(world).Mul4(mgl32.Scale3D(-1, 1, 1))
}

// clip makes the mirror the near plane, as Lengyel does: the far plane then passes
// through the frustum's corner that is furthest from it.
func (m mirror) clip(v *scene.View) {
	normal := v.View.Mul4x1(mgl32.Vec4(m).Vec3().Vec4(0)).Vec3()
	plane := normal.Vec4(mgl32.Vec4(m).Dot(v.Eye.Vec4(1)))
	towards := func(axis int) float32 {
		return float32(math.Copysign(float64(1/v.Projection.At(axis, axis)), float64(plane[axis])))
	}
	corner := mgl32.Vec4{towards(0) * v.Far, towards(1) * v.Far, -v.Far, 1}
	if v.Ortho {
		corner[0], corner[1] = towards(0), towards(1)
	}
	if reach := plane.Dot(corner); plane.W() < 0 && reach > 0 { // or the camera is not looking into the mirror
		v.Projection.SetRow(2, plane.Mul(v.Projection.Row(3).Dot(corner)/reach))
	}
}
