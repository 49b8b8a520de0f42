package opengl

import (
	"fmt"
	"runtime"
	"strings"

	"github.com/go-gl/gl/v4.1-core/gl"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/internal/mesa"
	"github.com/kiln-render/kiln/internal/glslang"
)

// features is what the driver has beyond GL 4.1.
type features struct {
	baseInstance, clipControl, debug, invalidate, skipSRGBDecode bool
}

// describeDriver fills in the device's caps, features and workarounds.
func (d *device) describeDriver() error {
	if err := d.context.makeCurrent(); err != nil {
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
		extensions: map[string]bool{},
	}
	if getInteger(gl.MAJOR_VERSION)*10+getInteger(gl.MINOR_VERSION) < 41 {
		return fmt.Errorf("the context is OpenGL %s, and Kiln needs 4.1; call opengl.WindowHints before glfw.CreateWindow", driver.version)
	}
	for i := range uint32(getInteger(gl.NUM_EXTENSIONS)) {
		driver.extensions[gl.GoStr(gl.GetStringi(gl.EXTENSIONS, i))] = true
	}
	d.features = features{
		baseInstance:   driver.extensions["GL_ARB_base_instance"],
		clipControl:    driver.extensions["GL_ARB_clip_control"],
		debug:          driver.extensions["GL_KHR_debug"] && d.options.Debug,
		invalidate:     driver.extensions["GL_ARB_invalidate_subdata"],
		skipSRGBDecode: driver.extensions["GL_EXT_texture_sRGB_decode"],
	}

	d.binaryFormats = make([]int32, getInteger(gl.NUM_PROGRAM_BINARY_FORMATS))
	if len(d.binaryFormats) > 0 {
		gl.GetIntegerv(gl.PROGRAM_BINARY_FORMATS, &d.binaryFormats[0])
	}
	var build string
	if driver.isMesa() {
		build = mesa.Build()
		driver.mesaCache = len(d.binaryFormats) > 0 && mesa.CacheUsable()
	}

	d.caps = gpu.Caps{
		Backend: "gl",
		Device:  driver.renderer,
		Driver:  driver.version,
		Fingerprint: strings.Join([]string{
			"opengl", runtime.GOOS, runtime.GOARCH, driver.vendor, driver.renderer, driver.version, build,
			fmt.Sprintf("formats %x", d.binaryFormats), preludeVersion,
		}, "; "),
		CompilerFingerprint: "opengl; glslang " + glslang.Version() + "; " + preludeVersion,
		MaxTextureSize:      getInteger(gl.MAX_TEXTURE_SIZE),
		SampleCounts:        sampleCounts(),
		ProgramBinaries:     len(d.binaryFormats) > 0,
	}
	d.workarounds = applyQuirks(&driver, &d.caps)
	if d.workarounds&skipWorkerPriming != 0 {
		d.options.Logger.Warn("Mesa's shader cache is off or cannot be written, so each pipeline's first draw will stall")
	}
	return nil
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
