package scene

import (
	"math"

	"github.com/go-gl/mathgl/mgl32"
	"github.com/go-gl/mathgl/mgl64"
)

// World matrices, bounds, joints and placed lights are floats, relative to an origin
// that stays near the camera. Only the nodes that are far from it need doubles.

const (
	// farthest is the distance at which floats are a ten-thousandth of a unit apart.
	farthest = 1024
	// A small scene needs its origin within so many of its radii, but never within nearest.
	radiiToOrigin, nearest = 256, 16
)

// Origin returns the point of the world that [Scene.WriteInstances] and
// [Scene.Joints] are relative to. It is zero until [Scene.Follow] moves it.
func (s *Scene) Origin() mgl64.Vec3 { return s.origin }

// Follow moves the origin, if it is too far for what is seen from a point of the
// world to be placed precisely. That changes nothing in the world, and costs as much
// as moving every node. A renderer follows its camera, after [Scene.Update].
func (s *Scene) Follow(eye mgl64.Vec3) {
	// Each move sharpens the bounds that decide the next.
	for range 3 {
		if s.refresh(nil); s.pinned || s.bounds.Empty() {
			return
		}
		from, low, high := eye.Sub(s.origin), widen(s.bounds.Min), widen(s.bounds.Max)
		var focus mgl64.Vec3
		for axis := range focus {
			focus[axis] = mgl64.Clamp(from[axis], low[axis], high[axis])
		}
		limit := max(mgl64.Clamp(radiiToOrigin*float64(s.bounds.Radius()), nearest, farthest), from.Sub(focus).Len())
		if outside := longest(focus) > limit; !outside {
			return
		}
		if focus = focus.Add(s.origin); longest(focus) < limit/2 {
			focus = mgl64.Vec3{}
		}
		// Whole numbers cancel exactly against vertices that are themselves far out.
		s.setOrigin(mgl64.Vec3{math.Round(focus[0]), math.Round(focus[1]), math.Round(focus[2])})
	}
}

// PinOrigin keeps the origin at zero for good, for code that takes instances to be in the world.
func (s *Scene) PinOrigin() {
	if s.pinned = true; s.origin != (mgl64.Vec3{}) {
		s.setOrigin(mgl64.Vec3{})
	}
}

func (s *Scene) setOrigin(origin mgl64.Vec3) {
	shift := narrow(s.origin.Sub(origin))
	for i := range s.joints { // for those whose nodes were removed
		for axis := range shift {
			s.joints[i][axis][3] += shift[axis]
		}
	}
	s.origin, s.far = origin, farthest
	if s.anyFar.Store(origin != mgl64.Vec3{}); s.anyFar.Load() {
		s.far = float32(min(longest(origin)/2, farthest))
	}
	s.aboveRoot[0][3], s.aboveRoot[1][3], s.aboveRoot[2][3] = -origin[0], -origin[1], -origin[2]
	s.touch(s.nodeAt(0))
}

func longest(v mgl64.Vec3) float64 { return max(math.Abs(v[0]), math.Abs(v[1]), math.Abs(v[2])) }

func widen(v mgl32.Vec3) mgl64.Vec3 { return mgl64.Vec3{float64(v[0]), float64(v[1]), float64(v[2])} }

func narrow(v mgl64.Vec3) mgl32.Vec3 { return mgl32.Vec3{float32(v[0]), float32(v[1]), float32(v[2])} }

// moved rounds only once.
func moved(v mgl32.Vec3, by mgl64.Vec3) mgl32.Vec3 { return narrow(widen(v).Add(by)) }

// inWorld returns a node's world matrix, as the float32 API has it.
func (s *Scene) inWorld(index uint32) mgl32.Mat4 {
	m := toMat4(s.worldOf(index))
	m.SetCol(3, moved(m.Col(3).Vec3(), s.origin).Vec4(1))
	return m
}
