package warmup

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"sync"
	"time"

	"github.com/kiln-render/kiln/pso"
)

// childVariable marks a child's environment. It takes orders on its standard input, and
// answers with messages on its standard output. It stops when its standard input ends,
// as that does when the supervisor dies.
const childVariable = "KILN_WARMUP_CHILD"

// orders are what a child is to do. They travel as a gob, since a path need not be UTF-8.
type orders struct {
	// Began is the origin of the traces.
	Began time.Time
	Tasks []task
	// Settled PSOs have been built, have failed or have been set aside.
	Settled []pso.Key
	// A Careful child does one thing at a time, and builds only the Suspects.
	Careful  bool
	Suspects []pso.Key
}

// task is a scene to warm up or, with no scene, the cache's own list.
type task struct {
	ID     int
	Scene  string
	Replay bool
}

type kind uint8

const (
	// printed is for the user's eyes.
	printed kind = iota
	// opened says that the device is up.
	opened
	// entered and left enclose work on a task's scene: reading it, or listing its PSOs.
	entered
	left
	// started and built enclose a PSO's build. Its records are on disk by the latter.
	started
	built
	// listed has the PSOs of a task's scene, whether or not this child builds them.
	listed
	// explained has a better text for a PSO that failed.
	explained
	// kept is a request that this program cannot build.
	kept
	// handedOut says that every PSO of a task has been started.
	handedOut
	traced
	// stopped is the last message. With a text, no other child would do better.
	stopped
)

// message is a line of a child's output. Its kind decides which fields matter.
type message struct {
	Kind kind
	Task int     `json:",omitzero"`
	Key  pso.Key `json:",omitzero"`
	// Text names the PSO that has started. Elsewhere, it is the error, if any.
	Text string `json:",omitzero"`
	// Share is how much of its task has been started, from 0 to 1.
	Share  float64 `json:",omitzero"`
	Work   work    `json:",omitzero"`
	Device device  `json:",omitzero"`
	Trace  *trace  `json:",omitzero"`
	// DriverCache comes with stopped.
	DriverCache driverCache `json:",omitzero"`
	// Needed and Spares divide a list by kiln.PSO.Spare.
	Needed, Spares []pso.Key `json:",omitzero"`
	Warnings       int       `json:",omitzero"`
}

// work is what one PSO took.
type work struct {
	Restored, Compute bool
	Expanded, Stages  int
}

type driverCache struct{ Hits, Misses int }

type device struct {
	Backend, Name string
	Threads       int
}

// marker starts each message, since a driver may print to standard output too.
const marker = "\x1ekiln "

// outbox sends messages from any goroutine.
type outbox struct {
	mu sync.Mutex
	w  io.Writer
}

// send reports no error: with nobody to hear it, the child is about to stop anyway.
func (o *outbox) send(m message) {
	data, _ := json.Marshal(m)
	o.mu.Lock()
	defer o.mu.Unlock()
	_, _ = o.w.Write(append(append([]byte(marker), data...), '\n'))
}

// Write sends text for the user.
func (o *outbox) Write(text []byte) (int, error) {
	o.send(message{Kind: printed, Text: string(text)})
	return len(text), nil
}

// receive passes on messages until r ends. What is not a message goes to noise.
func receive(r io.Reader, messages chan<- message, noise io.Writer) {
	defer close(messages)
	for lines := bufio.NewReader(r); ; {
		line, err := lines.ReadBytes('\n')
		before, data, _ := bytes.Cut(line, []byte(marker))
		_, _ = noise.Write(before)
		var m message
		if json.Unmarshal(data, &m) == nil {
			messages <- m
		}
		if err != nil {
			return
		}
	}
}

func textOf(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}
