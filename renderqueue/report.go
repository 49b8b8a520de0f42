package renderqueue

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kiln-render/kiln/pso"
)

// reportLimit is how many stalls, and how many failures, are remembered.
const reportLimit = 1000

// Use is a PSO and one thing that draws with it.
type Use struct {
	// Handle is nil if no request could be made.
	Handle               *pso.Handle
	Material, Mesh, Pass string
	// Optional marks a fallback, or a PSO that only other settings need. Essential
	// marks the last rung, without which the Fallback policy cannot start.
	Optional, Essential bool
}

// String names the material, the mesh and the pass, leaving out what is unknown.
func (u Use) String() string {
	var parts []string
	if u.Pass != "" || u.Material != "" {
		parts = append(parts, fmt.Sprintf("material %q", u.Material))
	}
	if u.Mesh != "" {
		parts = append(parts, fmt.Sprintf("mesh %q", u.Mesh))
	}
	if u.Pass != "" {
		parts = append(parts, fmt.Sprintf("pass %q", u.Pass))
	}
	if u.Handle != nil {
		parts = append(parts, "PSO "+u.Handle.Key().String())
	}
	return strings.Join(parts, ", ")
}

// Failure is a PSO that could not be built.
type Failure struct {
	Use
	Err error
}

func (f *Failure) Error() string { return fmt.Sprintf("%s: %v", f.Use, f.Err) }

// Cause returns a text that is equal for the failures which one mistake has caused.
func (f *Failure) Cause() string {
	if shader := new(pso.ShaderError); errors.As(f.Err, &shader) {
		return shader.Place + ": " + shader.Cause.Message // the generated line differs
	}
	return f.Err.Error()
}

// Unwrap returns Err.
func (f *Failure) Unwrap() error { return f.Err }

// Stall explains why a frame waited for a PSO, or did without it.
type Stall struct {
	// Frame counts from 0.
	Frame int `json:"frame"`
	// Kind is "missed" if a frame asked first, "late" if the PSO was predicted but
	// pending, and "slow first draw" if it was ready and the driver still stalled.
	Kind     string `json:"kind"`
	PSO      string `json:"pso"`
	Material string `json:"material"`
	Mesh     string `json:"mesh"`
	Pass     string `json:"pass"`
	// Differences are those from the nearest PSO that was ready.
	Differences []string `json:"differences"`
}

// String explains the stall in one line.
func (s Stall) String() string {
	text := fmt.Sprintf("frame %d, %s: material %q, mesh %q, pass %q", s.Frame, s.Kind, s.Material, s.Mesh, s.Pass)
	if len(s.Differences) > 0 {
		text += fmt.Sprintf("; differs from the nearest ready PSO in %q", s.Differences)
	}
	return text
}

type report struct {
	stalls    []Stall
	slowDraws int
	failures  []*Failure
	// failed keeps each failure from being reported at every frame.
	failed map[failureKey]*Failure
	// causes have been logged. One mistake in a template fails every material.
	causes map[string]bool
}

// failureKey has one field set.
type failureKey struct {
	pso pso.Key
	// invalid could not be turned into a request.
	invalid *material
	// fallback is the cause for a fallback that could not.
	fallback string
}

// forgetInvalid withdraws the failure of a datablock that has changed or gone.
func (r *report) forgetInvalid(m *material) {
	if failure, ok := r.failed[failureKey{invalid: m}]; ok {
		delete(r.failed, failureKey{invalid: m})
		r.failures = slices.DeleteFunc(r.failures, func(other *Failure) bool { return other == failure })
	}
}

// Stalls returns the latest stalls, oldest first, and the count of slow first draws.
func (r *Resources) Stalls() (stalls []Stall, slowFirstDraws int) {
	return slices.Clone(r.report.stalls), r.report.slowDraws
}

// LatestStall returns the newest stall, if there has been one.
func (r *Resources) LatestStall() (Stall, bool) {
	if len(r.report.stalls) == 0 {
		return Stall{}, false
	}
	return r.report.stalls[len(r.report.stalls)-1], true
}

// Failures returns a *Failure for each material that could not be drawn.
func (r *Resources) Failures() (failures []error) {
	for _, failure := range r.report.failures {
		failures = append(failures, failure)
	}
	return failures
}

// ForgetFailures empties that list, for when the templates have changed.
func (r *Resources) ForgetFailures() {
	r.report.failures, r.report.failed, r.report.causes = nil, nil, nil
}

func (r *Resources) reportStall(use Use, kind pso.Stall) {
	name := "missed"
	if kind == pso.Late {
		name = "late"
	}
	r.addStall(use, name, r.pool.Differences(use.Handle.Request()))
}

func (r *Resources) reportSlowDraw(use Use, took time.Duration) {
	r.report.slowDraws++
	r.log.Debug("a first draw was slow, although its PSO was ready", "took", took)
	r.addStall(use, "slow first draw", nil)
}

func (r *Resources) addStall(use Use, kind string, differences []string) {
	stall := Stall{
		Frame: r.number, Kind: kind, PSO: use.Handle.Key().String(),
		Material: use.Material, Mesh: use.Mesh, Pass: use.Pass, Differences: differences,
	}
	r.log.Debug("stall", "explanation", stall)
	if len(r.report.stalls) == reportLimit {
		r.report.stalls = r.report.stalls[1:]
	}
	r.report.stalls = append(r.report.stalls, stall)
}

func (r *Resources) checkFailure(use Use) {
	if err := use.Handle.Err(); err != nil {
		r.reportFailure(failureKey{pso: use.Handle.Key()}, use, err)
	}
}

func (r *Resources) reportFailure(key failureKey, use Use, err error) {
	if _, seen := r.report.failed[key]; seen || len(r.report.failures) == reportLimit {
		return
	}
	if r.report.failed == nil {
		r.report.failed, r.report.causes = map[failureKey]*Failure{}, map[string]bool{}
	}
	failure := &Failure{Use: use, Err: err}
	r.report.failed[key] = failure
	r.report.failures = append(r.report.failures, failure)
	if r.report.causes[failure.Cause()] {
		r.log.Debug("another material cannot be drawn, for a cause given above", "material", use.Material, "mesh", use.Mesh)
		return
	}
	r.report.causes[failure.Cause()] = true
	r.log.Error("a material cannot be drawn", "cause", failure)
}
