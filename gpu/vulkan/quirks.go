package vulkan

// #include "vk.h"
import "C"

import (
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/internal/hal"
)

// quirks are the driver behaviours that the back end works around.
type quirks struct {
	priming    hal.Priming
	locksCache bool
	// compilesOnQueue says that code is made at the first draw, and kept only by the queue that drew.
	compilesOnQueue bool
	// compilesSizes says that a texture's size, or its number of levels, is a constant in its sampling code.
	compilesSizes bool
	// blockPadding is the number of unused bytes before each uniform block.
	//
	// Where a shader branches on a uniform, lavapipe 22.3 compiles the block's
	// first word into it as a constant. A shader that reads that word would be
	// compiled again for each of its values, as whenever the camera turns.
	blockPadding int
}

func quirksOf(a *adapter) quirks {
	switch a.driver.driverID {
	case C.VK_DRIVER_ID_MESA_LLVMPIPE:
		const mesa26 = 26 << 22
		return quirks{priming: hal.PrimeThroughMesa, blockPadding: 16, compilesSizes: a.properties.driverVersion >= mesa26}
	case C.VK_DRIVER_ID_GOOGLE_SWIFTSHADER:
		return quirks{priming: hal.PrimeAnywhere, compilesOnQueue: true, compilesSizes: true}
	case C.VK_DRIVER_ID_MOLTENVK:
		return quirks{locksCache: true}
	}
	return quirks{}
}

func (q quirks) list() []gpu.Quirk {
	list := []gpu.Quirk{}
	switch q.priming {
	case hal.PrimeSerially:
		list = append(list, gpu.Quirk{
			Name:   "mesa-no-cache",
			Reason: "Mesa's shader cache is off or cannot be written, so workers cannot prime for lavapipe and first draws stall",
		})
	case hal.PrimeThroughMesa:
		list = append(list, gpu.Quirk{
			Name:   "mesa-cache-hand-over",
			Reason: "lavapipe compiles on its only queue at the first draw, so workers draw on devices of their own and pass the code through Mesa's disk cache",
		})
	}
	if q.blockPadding > 0 {
		list = append(list, gpu.Quirk{
			Name:   "mesa-inlined-uniform",
			Reason: "lavapipe may compile a shader again for each value of a uniform block's first word, so blocks start with padding",
		})
	}
	if q.compilesSizes && !q.compilesOnQueue {
		list = append(list, gpu.Quirk{
			Name: "mesa-compiles-sizes",
			Reason: "lavapipe compiles for each exact size of texture, so a worker samples each size before a frame does; " +
				"a target or environment of a new size still stalls the first frame that reads it with an older PSO",
		})
	}
	if q.compilesOnQueue {
		list = append(list, gpu.Quirk{
			Name: "swiftshader-one-queue",
			Reason: "SwiftShader compiles on its only queue and shares no code between devices or runs, so stalls cannot be avoided " +
				"for a PSO, or a texture's number of levels, that is new while frames are drawn; only a warm-up in the same process avoids them",
		})
	}
	if q.locksCache {
		list = append(list, gpu.Quirk{
			Name:   "moltenvk-cache-lock",
			Reason: "MoltenVK holds a pipeline cache's lock while it compiles, so each worker has a cache of its own",
		})
	}
	return list
}
