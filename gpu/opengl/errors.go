package opengl

import (
	"errors"
	"fmt"
	"strings"

	"github.com/go-gl/gl/v4.1-core/gl"

	"github.com/kiln-render/kiln/gpu"
)

// failf keeps the batch's first error.
func (e *encoder) failf(format string, args ...any) { e.keep(fmt.Errorf("opengl: "+format, args...)) }

func (e *encoder) keep(err error) {
	if e.err == nil {
		e.err = err
	}
}

// checked runs f and returns its errors, and GL's, apart from the batch's.
func (e *encoder) checked(f func()) error {
	e.keep(e.driverError())
	earlier := e.err
	e.err = nil
	f()
	e.keep(e.driverError())
	err := e.err
	e.err = earlier
	return err
}

// driverError returns and clears what GL has to complain of.
func (e *encoder) driverError() error {
	var detail string
	if e.device.features.debug {
		detail = e.drainDebugLog()
	}
	code := takeErrorCode()
	switch code {
	case gl.NO_ERROR:
		return nil
	case gl.CONTEXT_LOST:
		return fmt.Errorf("opengl: %w", gpu.ErrDeviceLost)
	case gl.OUT_OF_MEMORY:
		return errors.New("opengl: out of memory" + detail)
	}
	if detail == "" {
		detail = " (KILN_GPU_DEBUG=1 may say more)"
	}
	return fmt.Errorf("opengl: error %#04x%s", code, detail)
}

// takeErrorCode clears GL's error flags, of which there is one for each code.
func takeErrorCode() uint32 {
	first := gl.GetError()
	for code, flags := first, 0; code != gl.NO_ERROR && flags < 8; flags++ {
		code = gl.GetError()
	}
	return first
}

// enableDebugLog has the driver queue its messages. A callback would not do:
// go-gl has one for the whole process, and the host may want it.
func enableDebugLog() {
	gl.Enable(gl.DEBUG_OUTPUT)
	gl.Enable(gl.DEBUG_OUTPUT_SYNCHRONOUS)
	gl.DebugMessageControl(gl.DONT_CARE, gl.DONT_CARE, gl.DEBUG_SEVERITY_NOTIFICATION, 0, nil, false)
}

// drainDebugLog logs the driver's warnings and returns its errors.
func (e *encoder) drainDebugLog() (errors string) {
	for {
		gl.GetIntegerv(gl.DEBUG_NEXT_LOGGED_MESSAGE_LENGTH, &e.scratch.integer)
		if e.scratch.integer <= 0 {
			return errors
		}
		var kind uint32
		text := make([]byte, e.scratch.integer+1)
		if gl.GetDebugMessageLog(1, int32(len(text)), nil, &kind, nil, nil, nil, &text[0]) == 0 {
			return errors
		}
		if message := strings.TrimRight(string(text), "\x00\n"); kind == gl.DEBUG_TYPE_ERROR {
			errors += ": " + message
		} else {
			e.device.options.Logger.Warn("OpenGL", "message", message)
		}
	}
}
