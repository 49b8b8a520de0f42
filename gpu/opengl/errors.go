package opengl

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/go-gl/gl/v4.1-core/gl"

	"github.com/kiln-render/kiln/gpu"
)

// keep keeps the batch's first error.
func (q *queue) keep(err error) {
	if q.err == nil {
		q.err = err
	}
}

// checked runs f and returns its errors, and GL's, apart from the batch's.
func (q *queue) checked(f func()) error {
	q.keep(q.driverError())
	earlier := q.err
	q.err = nil
	f()
	own, driver := q.err, q.driverError()
	q.err = earlier
	if errors.Is(driver, gpu.ErrDeviceLost) {
		return driver // which makes a sound shader or binary fail too
	}
	return cmp.Or(own, driver)
}

// driverError returns and clears what GL has to complain of.
func (q *queue) driverError() error {
	var detail string
	if q.backend.logsErrors() {
		detail = q.drainDebugLog()
	}
	code := takeErrorCode()
	switch code {
	case gl.NO_ERROR:
		return nil
	case gl.CONTEXT_LOST:
		return fmt.Errorf("opengl: %w", gpu.ErrDeviceLost)
	case gl.OUT_OF_MEMORY:
		return fmt.Errorf("opengl: %w%s", gpu.ErrOutOfMemory, detail)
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

func (b *backend) logsErrors() bool { return b.options.Debug && b.extensions.debug }

// enableDebugLog has the driver queue its messages. A callback would not do:
// go-gl has one for the whole process, and the host may want it.
func enableDebugLog() {
	gl.Enable(gl.DEBUG_OUTPUT)
	gl.Enable(gl.DEBUG_OUTPUT_SYNCHRONOUS)
	gl.DebugMessageControl(gl.DONT_CARE, gl.DONT_CARE, gl.DEBUG_SEVERITY_NOTIFICATION, 0, nil, false)
	// Mesa calls it slow to fill a static buffer in parts, as a large mesh is.
	gl.DebugMessageControl(gl.DEBUG_SOURCE_API, gl.DEBUG_TYPE_PERFORMANCE, gl.DONT_CARE, 0, nil, false)
}

// drainDebugLog logs the driver's warnings and returns its errors.
func (q *queue) drainDebugLog() (faults string) {
	for {
		gl.GetIntegerv(gl.DEBUG_NEXT_LOGGED_MESSAGE_LENGTH, &q.scratch.integer)
		if q.scratch.integer <= 0 {
			return faults
		}
		var kind uint32
		text := make([]byte, q.scratch.integer+1)
		if gl.GetDebugMessageLog(1, int32(len(text)), nil, &kind, nil, nil, nil, &text[0]) == 0 {
			return faults
		}
		if message := strings.TrimRight(string(text), "\x00\n"); kind == gl.DEBUG_TYPE_ERROR {
			faults += ": " + message
		} else {
			q.backend.options.Logger.Warn("OpenGL", "message", message)
		}
	}
}
