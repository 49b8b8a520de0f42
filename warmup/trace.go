package warmup

import (
	"bytes"
	"encoding/json"
	"strconv"
	"time"

	"github.com/kiln-render/kiln"
)

// trace is a file in Chrome's trace format.
type trace struct {
	Events []map[string]json.RawMessage `json:"traceEvents"`
}

// traceOf returns a renderer's trace, moved later by offset.
func traceOf(r *kiln.Renderer, offset time.Duration) (*trace, error) {
	var file bytes.Buffer
	if err := r.WriteTrace(&file); err != nil {
		return nil, err
	}
	t := new(trace)
	if err := json.Unmarshal(file.Bytes(), t); err != nil {
		return nil, err
	}
	for _, event := range t.Events {
		if start, err := strconv.ParseFloat(string(event["ts"]), 64); err == nil {
			event["ts"] = strconv.AppendFloat(nil, start+float64(offset.Microseconds()), 'f', 3, 64)
		}
	}
	return t, nil
}

// add takes over the events of another trace, as those of a process.
func (t *trace) add(other *trace, process int) {
	for _, event := range other.Events {
		event["pid"] = strconv.AppendInt(nil, int64(process), 10)
	}
	t.Events = append(t.Events, other.Events...)
}
