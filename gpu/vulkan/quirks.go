package vulkan

// #include "vk.h"
import "C"

import "github.com/kiln-render/kiln/gpu"

// quirks are the driver behaviours that the back end works around.
type quirks struct {
	compilesAtDraw  bool
	inlinesUniforms bool
}

func quirksOf(a *adapter) quirks {
	lavapipe := a.driver.driverID == C.VK_DRIVER_ID_MESA_LLVMPIPE
	return quirks{compilesAtDraw: lavapipe}
}

func (q quirks) list() []gpu.Quirk {
	found := []gpu.Quirk{}
	if q.compilesAtDraw {
		found = append(found, gpu.Quirk{
			Name: "compiles-at-first-draw",
			Reason: "The driver generates code on its only queue, at a pipeline's first draw. " +
				"Each worker draws first on a device of its own, and the code comes across in Mesa's shader cache.",
		})
	}
	return found
}
