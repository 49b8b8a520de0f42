package scene

import (
	"github.com/go-gl/mathgl/mgl32"
	"github.com/go-gl/mathgl/mgl64"
)

// Origin returns the point of the world that [Scene.WriteInstances] and
// [Scene.Joints] are relative to.
func (s *Scene) Origin() mgl64.Vec3 { return s.origin }

func widen(v mgl32.Vec3) mgl64.Vec3 { return mgl64.Vec3{float64(v[0]), float64(v[1]), float64(v[2])} }

func narrow(v mgl64.Vec3) mgl32.Vec3 { return mgl32.Vec3{float32(v[0]), float32(v[1]), float32(v[2])} }

// moved rounds only once.
func moved(v mgl32.Vec3, by mgl64.Vec3) mgl32.Vec3 { return narrow(widen(v).Add(by)) }
