package warmup

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"slices"
)

// Report is the outcome of a warm-up, over all its children. Each PSO counts once.
type Report struct {
	// These are zero if no child opened its device.
	Backend, Device string
	Workers         int

	// Scenes counts those that were done with no error of their own.
	Scenes int
	// Built PSOs were linked from source, and Restored ones from a cached binary.
	// Compute counts the compute PSOs among both.
	Built, Restored, Compute int
	// Expanded counts template expansions, and StagesCompiled shader stages.
	Expanded, StagesCompiled int
	// These are as in kiln.Renderer.PipelineCacheHits.
	DriverCacheHits, DriverCacheMisses int

	// FailedScenes and FailedPSOs have an error that names each, and says why.
	FailedScenes, FailedPSOs []error
	// Results has an entry for each of Options.Scenes.
	Results []Result
	// Kept has the reason for each request of the cache that this program cannot build.
	Kept []string
	// Crashed says that a child died, even if nothing failed the second time.
	Crashed bool

	trace trace
}

// Result says how one scene has fared.
type Result struct {
	Scene string
	// Err is its own error, or else that of a PSO which it needs, or says that it was not reached.
	Err      error
	Warnings int
}

// Err joins the errors of the scenes and PSOs that failed.
func (r *Report) Err() error { return errors.Join(slices.Concat(r.FailedScenes, r.FailedPSOs)...) }

// WriteTrace writes what the children did, as kiln.Renderer.WriteTrace does, if their
// options had Trace. One that died leaves none.
func (r *Report) WriteTrace(w io.Writer) error {
	return json.NewEncoder(w).Encode(trace{append([]map[string]json.RawMessage{}, r.trace.Events...)}) // not null
}

type failure struct {
	name, cause string
	// refused says that the build ended with an error, not with the child.
	refused bool
}

// conclude fills in the rest of the report.
func (s *supervisor) conclude() *Report {
	r := &s.report
	var lines []string
	firstLine := map[int]string{}
	for key, f := range s.failures {
		users, known := s.users[key]
		if f.refused && known && len(users) == 0 {
			continue
		}
		line := f.name + ": " + f.cause
		lines = append(lines, line)
		for _, id := range users {
			firstLine[id] = min(cmp.Or(firstLine[id], line), line)
		}
	}
	slices.Sort(lines)
	for _, line := range lines {
		r.FailedPSOs = append(r.FailedPSOs, errors.New(line))
	}
	for id, t := range s.tasks {
		result := Result{Scene: t.Scene, Warnings: s.warnings[id]}
		switch cause := s.badScenes[id]; {
		case cause != "":
			result.Err = errors.New(cause)
			r.FailedScenes = append(r.FailedScenes, result.Err)
		case !s.finished[id]:
			result.Err = errors.New("the warm-up stopped before it was done")
		case !t.Replay:
			if r.Scenes++; firstLine[id] != "" {
				result.Err = errors.New(firstLine[id])
			}
		}
		if !t.Replay {
			r.Results = append(r.Results, result)
		}
	}
	r.Kept = slices.Sorted(maps.Keys(s.kept))
	return r
}
