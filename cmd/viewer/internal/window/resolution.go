package window

import (
	"math"
	"time"
)

const (
	// slowFrame is where a moving camera starts to drag. It is above two frames of a display.
	slowFrame = 50 * time.Millisecond
	// coarsest is the most pixels across that one stands for.
	coarsest = 4
	// sharpenAfter bridges the pauses between notches of a wheel.
	sharpenAfter = 250 * time.Millisecond
)

// resolution trades pixels for speed on a slow device, while the user moves the camera.
type resolution struct {
	// sharp is what the last frames at full resolution took. One slow frame proves nothing.
	sharp   [2]time.Duration
	movedAt time.Time
}

// scale returns a kiln.Settings.RenderScale: a whole fraction, so that all pixels grow alike.
func (r *resolution) scale(moving bool, now time.Time) float32 {
	took := min(r.sharp[0], r.sharp[1])
	if took <= slowFrame || !moving && now.Sub(r.movedAt) >= sharpenAfter {
		return 0
	}
	return float32(1 / min(math.Ceil(math.Sqrt(took.Seconds()/slowFrame.Seconds())), coarsest))
}

// record follows a frame.
func (r *resolution) record(scale float32, took time.Duration, moved bool, now time.Time) {
	if scale == 0 {
		r.sharp = [2]time.Duration{r.sharp[1], took}
	}
	if moved {
		r.movedAt = now
	}
}
