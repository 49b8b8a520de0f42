package hal

import (
	"sync/atomic"
	"time"
)

// Timestamps is how many a Clock has.
const Timestamps = 1024

// Clock times the work of the Backend's queue, on the render thread.
type Clock interface {
	// Stamp has the time noted once all earlier commands are complete, and before any
	// later one starts. It comes inside a batch, and again only after a Read.
	Stamp(index int)
	// Read never waits. It gives an even timestamp, and the time from it to the next.
	Read(index int) (start, took time.Duration, complete bool)
	// Hidden calls draw with an empty scissor. SetViewport follows.
	Hidden(draw func())
}

// CacheCounts counts the pipelines that a driver has and has not found in its cache.
type CacheCounts struct{ Hits, Misses atomic.Int64 }
