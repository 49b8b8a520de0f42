package opengl

import (
	"fmt"
	"runtime"
	"strings"

	"github.com/go-gl/gl/v4.1-core/gl"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/internal/hal"
	"github.com/kiln-render/kiln/gpu/internal/mesa"
)

// extensions is what the driver has beyond GL 4.1, and that no feature shows.
type extensions struct {
	baseInstance, clipControl, copyImage, debug, invalidate, skipSRGBDecode, textureStorage bool
	// helpers says that pixel stages are told which of their invocations nobody sees.
	helpers bool
}

// describeDriver fills in the back end's info, extensions and workarounds.
func (b *backend) describeDriver() error {
	if err := b.context.makeCurrent(); err != nil {
		return err
	}
	if err := loadFunctions(); err != nil {
		return fmt.Errorf("the driver lacks an OpenGL 4.1 function: %w", err)
	}
	driver := driver{
		os:         runtime.GOOS,
		vendor:     getString(gl.VENDOR),
		renderer:   getString(gl.RENDERER),
		version:    getString(gl.VERSION),
		release:    getInteger(gl.MAJOR_VERSION)*10 + getInteger(gl.MINOR_VERSION),
		extensions: map[string]bool{},
	}
	if driver.release < 41 {
		return fmt.Errorf("the context is OpenGL %s, and Kiln needs 4.1; call opengl.WindowHints before glfw.CreateWindow", driver.version)
	}
	for i := range uint32(getInteger(gl.NUM_EXTENSIONS)) {
		driver.extensions[gl.GoStr(gl.GetStringi(gl.EXTENSIONS, i))] = true
	}
	b.extensions = extensions{
		baseInstance:   driver.extensions["GL_ARB_base_instance"],
		helpers:        driver.isLLVMpipe() && driver.extensions["GL_ARB_ES3_1_compatibility"],
		clipControl:    driver.extensions["GL_ARB_clip_control"],
		copyImage:      driver.extensions["GL_ARB_copy_image"],
		debug:          driver.extensions["GL_KHR_debug"],
		invalidate:     driver.extensions["GL_ARB_invalidate_subdata"],
		skipSRGBDecode: driver.extensions["GL_EXT_texture_sRGB_decode"],
		textureStorage: driver.extensions["GL_ARB_texture_storage"],
	}

	binaryFormats := make([]int32, getInteger(gl.NUM_PROGRAM_BINARY_FORMATS))
	if len(binaryFormats) > 0 {
		gl.GetIntegerv(gl.PROGRAM_BINARY_FORMATS, &binaryFormats[0])
	}
	var build string
	if driver.isMesa() {
		build = mesa.Build()
		driver.mesaCache = len(binaryFormats) > 0 && mesa.CacheUsable()
	}

	b.info.Caps = gpu.Caps{
		Backend:  "gl",
		Device:   driver.renderer,
		Driver:   driver.version,
		Software: driver.isSoftware(),
		Fingerprint: strings.Join([]string{
			"opengl", runtime.GOOS, runtime.GOARCH, driver.vendor, driver.renderer, driver.version, build,
			fmt.Sprintf("formats %x", binaryFormats), b.extensions.preludeVersion(),
		}, "; "),
		CompilerFingerprint: "opengl; " + b.extensions.preludeVersion(),
		MaxTextureSize:      getInteger(gl.MAX_TEXTURE_SIZE),
		SampleCounts:        sampleCounts(),
		ProgramBinaries:     len(binaryFormats) > 0,
		Formats:             formatUses(&driver),
	}
	b.describeFeatures(&driver)
	b.binariesGrow = !driver.isMesa()
	b.clock = &clock{flushes: driver.isLLVMpipe()}
	b.info.Clock, b.info.CompilesAfterDraw = b.clock, driver.isZink()
	b.workarounds = applyQuirks(&driver, &b.info)
	if b.info.Priming == hal.PrimeSerially {
		b.options.Logger.Warn("Mesa's shader cache is off or cannot be written, so each pipeline's first draw will stall")
	}
	return nil
}

// dedicatedMemory is GPU_MEMORY_INFO_DEDICATED_VIDMEM_NVX, in KiB.
const dedicatedMemory = 0x9047

func (b *backend) describeFeatures(d *driver) {
	caps := &b.info.Caps
	if d.extensions["GL_EXT_texture_filter_anisotropic"] || d.extensions["GL_ARB_texture_filter_anisotropic"] {
		caps.Features |= gpu.Anisotropy
		b.info.MaxAnisotropy = getInteger(gl.MAX_TEXTURE_MAX_ANISOTROPY)
	}
	if b.extensions.clipControl {
		caps.Features |= gpu.ExactDepth
	}
	if d.computes() {
		caps.Features |= gpu.Compute | gpu.StorageBuffers
	}
	if d.extensions["GL_NVX_gpu_memory_info"] {
		caps.Memory = int64(getInteger(dedicatedMemory)) << 10
	}
}

// sampleCounts tries each count, since drivers round up those that they lack.
func sampleCounts() []int {
	var probe uint32
	gl.GenTextures(1, &probe)
	defer gl.DeleteTextures(1, &probe)
	gl.ActiveTexture(gl.TEXTURE0 + scratchUnit)
	defer gl.ActiveTexture(gl.TEXTURE0)
	gl.BindTexture(gl.TEXTURE_2D_MULTISAMPLE, probe)

	counts := []int{1}
	most := min(getInteger(gl.MAX_COLOR_TEXTURE_SAMPLES), getInteger(gl.MAX_DEPTH_TEXTURE_SAMPLES), 16)
	for count := 2; count <= most; count *= 2 {
		var got int32
		gl.TexImage2DMultisample(gl.TEXTURE_2D_MULTISAMPLE, int32(count), gl.RGBA16F, 1, 1, true)
		gl.GetTexLevelParameteriv(gl.TEXTURE_2D_MULTISAMPLE, 0, gl.TEXTURE_SAMPLES, &got)
		if int(got) == count {
			counts = append(counts, count)
		}
	}
	return counts
}

func getString(name uint32) string { return gl.GoStr(gl.GetString(name)) }

func getInteger(name uint32) int {
	var value int32
	gl.GetIntegerv(name, &value)
	return int(value)
}
