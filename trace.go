package kiln

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/kiln-render/kiln/execgraph"
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/internal/clock"
	"github.com/kiln-render/kiln/pso"
)

// maxTraceEvents is some minutes of frames, and as much as Perfetto opens readily.
const maxTraceEvents = 1 << 20

// The lanes of a trace: the graph's workers from 0, which is the render thread,
// then the device, and then the PSO workers.
const (
	deviceLane      = firstWorkerLane - 1
	firstWorkerLane = 1000
)

// WriteTrace writes what Options.Trace has recorded, in Chrome's trace format for
// Perfetto. Any goroutine may call it, also after Close.
func (r *Renderer) WriteTrace(w io.Writer) error {
	t := r.trace
	if t == nil {
		return errors.New("the renderer was made without Options.Trace")
	}
	t.mu.Lock()
	events := slices.Clone(t.events)
	t.mu.Unlock()

	names := map[int]string{0: "render thread"}
	for tid := range r.pool.Workers() {
		names[firstWorkerLane+tid] = fmt.Sprintf("worker %d", tid)
	}
	for i := range events {
		switch lane := &events[i].Lane; {
		case *lane == deviceLane:
			names[deviceLane] = "device"
		case *lane >= firstWorkerLane && r.pool.Workers() == 0:
			*lane = 0
		case *lane < firstWorkerLane && *lane > 0:
			names[*lane] = fmt.Sprintf("graph worker %d", *lane)
		}
	}
	for _, lane := range slices.Sorted(maps.Keys(names)) {
		events = append(events, traceEvent{Name: "thread_name", Phase: "M", Lane: lane, Args: traceArgs{Name: names[lane]}})
	}
	return json.NewEncoder(w).Encode(struct {
		Events []traceEvent `json:"traceEvents"`
	}{events})
}

type traceEvent struct {
	Name     string `json:"name"`
	Category string `json:"cat,omitempty"`
	Phase    string `json:"ph"`
	// Start and Duration are in microseconds.
	Start    float64   `json:"ts"`
	Duration float64   `json:"dur"`
	Process  int       `json:"pid"`
	Lane     int       `json:"tid"`
	ID       string    `json:"id,omitempty"`
	Args     traceArgs `json:"args,omitzero"`
}

type traceArgs struct {
	Name  string `json:"name,omitempty"`
	Path  string `json:"path,omitempty"`
	PSO   string `json:"pso,omitempty"`
	Hlms  string `json:"hlms,omitempty"`
	Frame string `json:"frame,omitempty"`
}

// trace records spans. Its methods accept nil, for a renderer that keeps none.
type trace struct {
	origin time.Time
	mu     sync.Mutex
	events []traceEvent
}

func newTrace() *trace { return &trace{origin: clock.Now()} }

func microseconds(d time.Duration) float64 { return float64(d) / float64(time.Microsecond) }

func (t *trace) add(event traceEvent, start, end time.Time) {
	event.Start, event.Duration = microseconds(start.Sub(t.origin)), microseconds(end.Sub(start))
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.events) < maxTraceEvents {
		t.events = append(t.events, event)
	}
}

func (t *trace) frame(number int, start time.Time) {
	if t != nil {
		t.add(traceEvent{Name: "frame", Category: "frame", Phase: "X", Args: traceArgs{Frame: strconv.Itoa(number)}}, start, clock.Now())
	}
}

func (t *trace) pass(p gpu.PassTime) {
	if t != nil {
		t.add(traceEvent{Name: p.Name, Category: "device", Phase: "X", Lane: deviceLane}, p.Start, p.Start.Add(p.Took))
	}
}

func (t *trace) build(e pso.Event) {
	if t == nil || e.Phase == pso.Generated {
		return
	}
	event := traceEvent{
		Name: e.Phase.String(), Category: "pso", Phase: "X", Lane: firstWorkerLane + e.Tid,
		Args: traceArgs{PSO: e.Key.String(), Hlms: e.Request.Hlms},
	}
	switch e.Phase {
	case pso.Queued:
		// Times in the queue overlap without nesting, which only async events may.
		event.ID, event.Phase = event.Args.PSO, "b"
		t.add(event, e.Start, e.Start)
		event.Phase, e.Start = "e", e.End
	case pso.Done:
		event.Name = "build"
	}
	t.add(event, e.Start, e.End)
}

// nodeTracer records the graph's nodes. Each worker has a stack of its own.
type nodeTracer struct {
	trace  *trace
	starts [][]time.Time
}

func (t *trace) observer(workers int) execgraph.Observer {
	return &nodeTracer{t, make([][]time.Time, workers)}
}

func (n *nodeTracer) NodeStarted(_ *execgraph.Instance, worker int) {
	n.starts[worker] = append(n.starts[worker], clock.Now())
}

func (n *nodeTracer) NodeEnded(in *execgraph.Instance, worker int, _ error) {
	top := len(n.starts[worker]) - 1
	event := traceEvent{Name: in.Node().Name(), Category: "graph", Phase: "X", Lane: worker, Args: traceArgs{Path: in.Path()}}
	n.trace.add(event, n.starts[worker][top], clock.Now())
	n.starts[worker] = n.starts[worker][:top]
}
