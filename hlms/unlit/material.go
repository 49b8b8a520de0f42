// Package unlit is the Hlms type that ignores light: KHR_materials_unlit, and overlays.
package unlit

import (
	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/hlms"
)

// Material is a linear colour, multiplied by a map and by any vertex colours.
type Material struct {
	Name        string
	Color       mgl32.Vec4
	ColorMap    hlms.Map
	Alpha       hlms.AlphaMode
	AlphaCutoff float32
	DoubleSided bool
	// SceneLinear makes the colour light, as for a glow: it may exceed 1, and is exposed,
	// blended and tone mapped with the scene. Otherwise it is shown as given.
	SceneLinear bool
}
