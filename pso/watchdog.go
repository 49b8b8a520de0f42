package pso

import "time"

// watchdog times a worker's stay in a driver or a listener. Neither can be
// interrupted, so all that it can do is tell the others not to wait.
type watchdog struct {
	timeout time.Duration
	timer   *time.Timer
	// barked is closed once bark has returned.
	barked chan struct{}
}

func startWatchdog(timeout time.Duration, bark func()) *watchdog {
	w := &watchdog{timeout: timeout, barked: make(chan struct{})}
	w.timer = time.AfterFunc(timeout, func() {
		bark()
		close(w.barked)
	})
	return w
}

// stop ends the watch, and reports whether the work was in time.
func (w *watchdog) stop() bool {
	if w.timer.Stop() {
		return true
	}
	<-w.barked
	return false
}

// hasBarked accepts nil.
func (w *watchdog) hasBarked() bool { return w != nil && isClosed(w.barked) }

// await waits for another worker's step, and reports false if that worker is
// hung. This one's clock starts anew, or one hang would write off all who wait.
func (w *watchdog) await(done <-chan struct{}, other *watchdog) bool {
	if isClosed(done) { // always so with no workers, where both watchdogs are nil
		return true
	}
	if w.timer.Stop() {
		defer w.timer.Reset(w.timeout)
	}
	select {
	case <-done:
		return true
	case <-other.barked:
		return isClosed(done)
	}
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
