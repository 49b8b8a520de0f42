package gpu

import "time"

// Profiler is a device that measures its own work, which it may do long after a
// call has returned. It never waits for a result: a report comes on the render
// thread, in the first Begin or Finish that finds the work complete.
type Profiler interface {
	// TimePasses has each pass and dispatch reported, from now until End.
	TimePasses(report func(PassTime))
	// Rehearse comes before a pipeline's first Draw, and draws nothing. If the driver
	// may compile for that draw after Draw has returned, it reports how long that
	// took. Otherwise it returns false, and the call is what to time.
	Rehearse(instances Buffer, report func(took time.Duration)) bool
	// PipelineCacheHits counts the pipelines that the driver has said it found in its
	// pipeline cache, and those that it did not. Any thread may call it.
	PipelineCacheHits() (hits, misses int)
}

// PassTime is the device's time for a pass or a dispatch.
type PassTime struct {
	Name string
	// Start is an estimate, since the device has a clock of its own.
	Start time.Time
	Took  time.Duration
}
