package vulkan

// #include "vk.h"
import "C"

import (
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/internal/mesa"
)

// quirks are the driver behaviours that the back end works around.
type quirks struct {
	compilesAtDraw bool
	noHandOver     bool
}

// quirksOf needs a device to have been created, for Mesa makes its cache then.
func quirksOf(a *adapter) quirks {
	lavapipe := a.driver.driverID == C.VK_DRIVER_ID_MESA_LLVMPIPE
	return quirks{compilesAtDraw: lavapipe, noHandOver: lavapipe && !mesa.CacheUsable()}
}

func (q quirks) list() []gpu.Quirk {
	switch {
	case q.noHandOver:
		return []gpu.Quirk{{
			Name:   "mesa-no-cache",
			Reason: "Mesa's shader cache is off or cannot be written, so workers cannot prime for lavapipe and first draws stall",
		}}
	case q.compilesAtDraw:
		return []gpu.Quirk{{
			Name:   "mesa-cache-hand-over",
			Reason: "lavapipe compiles on its only queue at the first draw, so workers draw on devices of their own and pass the code through Mesa's disk cache",
		}}
	}
	return []gpu.Quirk{}
}
