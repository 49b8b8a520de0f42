package opengl

import (
	"slices"
	"strings"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/internal/hal"
)

// driver is what quirks are recognised by.
type driver struct {
	os, vendor, renderer, version string
	extensions                    map[string]bool
	// release is 41 for GL 4.1.
	release int
	// mesaCache says that Mesa can write its disk cache.
	mesaCache bool
}

func (d *driver) computes() bool   { return d.release >= 43 }
func (d *driver) isMesa() bool     { return strings.Contains(d.version, "Mesa") }
func (d *driver) isZink() bool     { return strings.HasPrefix(d.renderer, "zink") }
func (d *driver) isLLVMpipe() bool { return strings.HasPrefix(d.renderer, "llvmpipe") }

// endsInLLVMpipe includes Zink on lavapipe.
func (d *driver) endsInLLVMpipe() bool { return strings.Contains(d.renderer, "llvmpipe") }

// compilesInParallel is known only of llvmpipe 22, which is spared the time that another driver takes to open.
func (d *driver) compilesInParallel() bool {
	return d.isLLVMpipe() && strings.Contains(d.version, "Mesa 22.")
}

// isSoftware looks at the whole name, since Zink's holds that of the driver beneath it.
func (d *driver) isSoftware() bool {
	return slices.ContainsFunc([]string{"llvmpipe", "softpipe", "SwiftShader", "Software", "Basic Render"}, func(name string) bool {
		return strings.Contains(d.renderer, name)
	})
}

// workaround is a set of changes to what the back end does.
type workaround uint16

const (
	noWorkers workaround = 1 << iota
	oneWorker
	awaitMesaCache
	primePrivateCopy
	primeAside
	skipWorkerPriming
	finishStoragePasses
	shieldDraws
	limitBatches
)

var quirks = []struct {
	name, reason string
	applies      func(*driver) bool
	workaround   workaround
}{
	{
		"macos-one-lock", "OpenGL on macOS has one lock for all contexts, so a worker would block the frame",
		func(d *driver) bool { return d.os == "darwin" },
		noWorkers,
	},
	{
		"renderdoc", "shared contexts fail under RenderDoc",
		func(d *driver) bool { return d.extensions["GL_EXT_debug_tool"] },
		noWorkers,
	},
	{
		"nouveau", "nouveau crashes when contexts are used on several threads",
		func(d *driver) bool {
			return d.vendor == "nouveau" || d.isMesa() && strings.HasPrefix(d.renderer, "NV")
		},
		noWorkers,
	},
	{
		"intel-windows", "Intel's driver for Windows is dependable with only one compiling context",
		func(d *driver) bool { return d.os == "windows" && strings.HasPrefix(d.vendor, "Intel") },
		oneWorker,
	},
	{
		"mesa-cache-hand-over", "llvmpipe passes code between contexts through a disk cache that it writes late, so workers wait for the write",
		func(d *driver) bool { return d.endsInLLVMpipe() && d.mesaCache },
		awaitMesaCache,
	},
	{
		"mesa-code-per-context", "llvmpipe keeps a program's code for every context that drew with it, so workers prime a copy and delete it",
		func(d *driver) bool { return d.endsInLLVMpipe() && d.mesaCache },
		primePrivateCopy,
	},
	{
		"mesa-one-compiler", "all contexts share one lock or queue while llvmpipe compiles, so each worker primes on a driver of its own",
		func(d *driver) bool { return d.endsInLLVMpipe() && d.mesaCache && !d.compilesInParallel() },
		primeAside,
	},
	{
		"mesa-no-cache", "Mesa's shader cache is off or cannot be written, so workers cannot prime for llvmpipe and first draws stall",
		func(d *driver) bool { return d.endsInLLVMpipe() && !d.mesaCache },
		skipWorkerPriming,
	},
	{
		"mesa-storage-overtaken", "llvmpipe lets a write overtake a pixel shader that reads a storage buffer, so such a pass is waited for",
		func(d *driver) bool { return d.isLLVMpipe() && d.computes() },
		finishStoragePasses,
	},
	{
		"mesa-unguarded-lists", "llvmpipe can crash if one context writes a texture while another draws, so they take turns",
		(*driver).isLLVMpipe,
		shieldDraws,
	},
	{
		"zink-runs-ahead", "Zink queues a dozen frames for lavapipe and then waits for them all, so only three are let in flight",
		func(d *driver) bool { return d.isZink() && d.endsInLLVMpipe() },
		limitBatches,
	},
	{
		"zink-translates", "Zink and lavapipe translate a program again for the render thread's context, which no cache spares them, so a first draw may stall, even after a warm-up",
		func(d *driver) bool { return d.isZink() && d.endsInLLVMpipe() },
		0,
	},
	{
		"mesa-layered", "this driver translates shaders for each context at its first draw, so priming cannot spare the render thread, and first draws may stall",
		func(d *driver) bool {
			return strings.HasPrefix(d.renderer, "D3D12") || strings.HasPrefix(d.renderer, "virgl")
		},
		0,
	},
}

// applyQuirks sets what info says of quirks, workers and priming.
func applyQuirks(d *driver, info *hal.Info) (all workaround) {
	caps := &info.Caps
	caps.Quirks = []gpu.Quirk{}
	for _, quirk := range quirks {
		if !quirk.applies(d) {
			continue
		}
		all |= quirk.workaround
		caps.Quirks = append(caps.Quirks, gpu.Quirk{Name: quirk.name, Reason: quirk.reason})
		if quirk.workaround&noWorkers != 0 {
			caps.SerialReason = quirk.reason
		}
	}
	caps.SupportsMultithreadedShaderCompilation = all&noWorkers == 0
	info.NoUploaders = caps.SerialReason
	if all&oneWorker != 0 {
		caps.MaxWorkers = 1
		info.NoUploaders = "the driver's one dependable shared context is the compiler's"
	}
	switch {
	case all&skipWorkerPriming != 0:
		info.Priming = hal.PrimeSerially
	case all&awaitMesaCache != 0:
		info.Priming = hal.PrimeThroughMesa
	default:
		info.Priming = hal.PrimeAnywhere
	}
	return all
}
