package pso

import "time"

// Phase is a step in a build.
type Phase uint8

// The phases, in order. A step that another job or the Store has done is left out.
const (
	// Queued ends when a worker takes the job, and is reported then.
	Queued Phase = iota
	Generate
	// Generated is an instant: the text is known, wherever it came from.
	Generated
	Restore
	Glslang
	Link
	Prime
	// Done covers the whole job, from the end of Queued.
	Done
)

// String returns the phase's name in lower case.
func (p Phase) String() string {
	return [...]string{"queued", "generate", "generated", "restore", "glslang", "link", "prime", "done"}[p]
}

// Event is a phase that has just ended.
type Event struct {
	Phase      Phase
	Tid        int
	Key        Key
	Request    *Request
	Start, End time.Time
	// Source comes with Generated.
	Source [2]string
	// Err comes with Done.
	Err error
}

// Stats counts a pool's work since it was made.
type Stats struct {
	// Built PSOs were linked from source, and Restored ones from a cached binary.
	Built, Restored, Failed int
	// Missed PSOs were first asked for by a frame. Late ones were predicted, but
	// pending when a frame needed them.
	Missed, Late int
	// Expanded counts template expansions, and StagesCompiled calls of gpu.Compiler.Compile.
	Expanded, StagesCompiled int
	// Pending and Resident are the PSOs now queued or building, and now ready.
	Pending, Resident int
	// Of those pending, Background are queued at priority Replay, and Building are on a worker.
	Background, Building int
	// Compute counts the compute PSOs among those built and restored.
	Compute int
}
