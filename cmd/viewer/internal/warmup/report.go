package warmup

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/kiln-render/kiln/cmd/viewer/internal/app"
	"github.com/kiln-render/kiln/diskcache"
	"github.com/kiln-render/kiln/internal/atomicfile"
	"github.com/kiln-render/kiln/pso"
)

// keptShown is how many unavailable records are named without --verbose.
const keptShown = 10

// tally is the outcome of a warm-up, over all its children. Each PSO counts once.
type tally struct {
	device                            device
	built, restored, expanded, stages int
	failures                          map[pso.Key]failure
	// badScenes has an error for each task that has one.
	badScenes map[int]string
	// kept holds the reasons for the requests that cannot be built here.
	kept map[string]bool
	// problems belong to no scene and no PSO.
	problems []error
	trace    trace
}

type failure struct {
	name, cause string
}

// report prints the summary, writes the files that the flags ask for, and returns
// all that went wrong. stopped is why the warm-up ended early, or nil.
func (s *supervisor) report(out io.Writer, cache diskcache.Info, stopped error) error {
	took := time.Since(s.began)
	for i, reason := range slices.Sorted(maps.Keys(s.kept)) {
		if i < keptShown || s.flags.Verbose {
			s.log.Warn("kept but not built: " + reason)
		}
	}
	var lines []string
	for _, task := range slices.Sorted(maps.Keys(s.badScenes)) {
		lines = append(lines, s.badScenes[task])
	}
	for _, f := range s.failures {
		lines = append(lines, f.name+": "+f.cause)
	}
	slices.Sort(lines[len(s.badScenes):])
	for _, line := range lines {
		s.log.Error(line)
	}

	errs := append(s.problems, s.verdict(stopped))
	if s.device != (device{}) {
		_, err := io.WriteString(out, app.Printable(s.summary(cache, took, stopped != nil)))
		errs = append(errs, err)
	}
	if s.flags.Stats != "" {
		errs = append(errs, s.stats(took).Write(s.flags.Stats))
	}
	if s.flags.Trace != "" {
		s.trace.Events = append([]map[string]json.RawMessage{}, s.trace.Events...) // not null
		errs = append(errs, atomicfile.Write(s.flags.Trace, func(w io.Writer) error { return json.NewEncoder(w).Encode(s.trace) }))
	}
	return errors.Join(errs...)
}

func (s *supervisor) verdict(stopped error) error {
	var failed []string
	if n := len(s.badScenes); n > 0 {
		failed = append(failed, app.Count(n, "scene"))
	}
	if n := len(s.failures); n > 0 {
		failed = append(failed, app.Count(n, "PSO"))
	}
	switch {
	case stopped != nil:
		return stopped
	case len(failed) > 0:
		return fmt.Errorf("%s failed", strings.Join(failed, " and "))
	case len(s.settled) == 0 && len(s.kept) > 0 && s.flags.shard.count <= 1:
		return errors.New("this program can build none of the PSOs that the cache lists")
	}
	return nil
}

func (s *supervisor) compiles() bool { return s.device.Backend != "null" }

func (s *supervisor) summary(cache diskcache.Info, took time.Duration, early bool) string {
	var b strings.Builder
	if early {
		b.WriteString("Stopped early; what was done is in the cache.\n")
	}
	if !s.tasks[0].Replay {
		good := 0
		for id := range s.finished {
			if s.badScenes[id] == "" {
				good++
			}
		}
		fmt.Fprintf(&b, "Scenes:  %d of %d done, %d failed\n", good, len(s.tasks), len(s.badScenes))
	}
	fmt.Fprintf(&b, "PSOs:    %d", len(s.settled))
	if s.flags.shard.count > 0 {
		fmt.Fprintf(&b, " in shard %s", &s.flags.shard)
	}
	if s.compiles() {
		fmt.Fprintf(&b, ": %d built, %d restored, %d failed; %s compiled\n", s.built, s.restored, len(s.failures), app.Count(s.stages, "stage"))
	} else {
		fmt.Fprintf(&b, ": %d recorded, %d failed. The null back end compiles nothing: these are portable records only\n", s.built, len(s.failures))
	}
	if len(s.kept) > 0 {
		fmt.Fprintf(&b, "Kept:    %s that this program cannot build\n", app.Count(len(s.kept), "record"))
	}
	fmt.Fprintf(&b, "Device:  %s (%s), %s\n", s.device.Name, s.device.Backend, app.Count(s.device.Threads, "worker"))
	fmt.Fprintf(&b, "Cache:   %s, %s in %q\n", app.Count(cache.Records, "record"), roughSize(cache.Bytes), cache.Dir)
	fmt.Fprintf(&b, "Time:    %.1f s\n", took.Seconds())
	return b.String()
}

func (s *supervisor) stats(took time.Duration) app.Stats {
	stats := app.Stats{
		Backend: s.device.Backend, Device: s.device.Name, Threads: s.device.Threads, Policy: s.flags.Policy.Word,
		Specialize: s.flags.Specialize.Word, WarmUpMS: app.Milliseconds(took), TemplatesExpanded: s.expanded,
		PSOs: app.PSOStats{Total: len(s.settled), Built: s.built, Restored: s.restored, Failed: len(s.failures)},
	}
	if s.compiles() {
		stats.StagesCompiled = s.stages
	}
	return stats
}
