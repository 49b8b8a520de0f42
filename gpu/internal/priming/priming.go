// Package priming holds what the back ends' priming draws have in common.
package priming

import "github.com/kiln-render/kiln/gpu"

// StandIn describes a tiny texture of the given shape.
func StandIn(shape gpu.TextureShape) gpu.TextureDesc {
	desc := gpu.TextureDesc{Format: shape.Format, Width: 3, Height: 3, Samples: int(shape.Samples)}
	if shape.PowerOfTwoWidth {
		desc.Width = 4
	}
	if shape.PowerOfTwoHeight {
		desc.Height = 4
	}
	if shape.Mipmapped {
		desc.Levels = 2
	}
	return desc
}
