package compositor

import (
	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/scene"
)

// Camera is a point of view that a program gives to the passes which name it.
type Camera struct {
	// World places Lens. If it is zero, both are the renderer's, as is the aspect.
	World mgl32.Mat4
	Lens  scene.Camera
	// Mirror, unless zero, is a plane ax + by + cz + d = 0 whose normal points at the camera.
	// The pass sees what lies in front of it, reflected, and swapped left for right: what
	// the mirror shows at (u, v) of the unreflected picture is at (1 - u, v).
	Mirror mgl32.Vec4
}
