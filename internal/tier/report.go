package tier

import (
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/kiln-render/kiln/pso"
)

// reportLimit is how many stalls, and how many failures, are remembered.
const reportLimit = 1000

// Use is renderqueue.Use.
type Use struct {
	Handle                     *pso.Handle
	Material, Mesh, Pass       string
	Optional, Essential, Spare bool
}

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

// Failure is renderqueue.Failure.
type Failure struct {
	Use Use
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

// Stall is renderqueue.Stall.
type Stall struct {
	Frame                           int
	Kind, PSO, Material, Mesh, Pass string
	Differences                     []string
	Missing                         string
}

func (s Stall) String() string {
	text := fmt.Sprintf("frame %d, %s: material %q, mesh %q, pass %q", s.Frame, s.Kind, s.Material, s.Mesh, s.Pass)
	if s.Missing != "" {
		text += fmt.Sprintf("; %q is not on the device yet", s.Missing)
	}
	if len(s.Differences) > 0 {
		text += fmt.Sprintf("; differs from the nearest ready PSO in %q", s.Differences)
	}
	return text
}

// Report explains what frames have waited for or done without, and what has failed.
type Report struct {
	// Stalls and Failures are the latest, oldest first.
	Stalls    []Stall
	Failures  []*Failure
	SlowDraws int

	log   *slog.Logger
	frame int
	// failed keeps each failure from being reported at every frame.
	failed map[failureKey]reported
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

// reported is a failure with the drawable that it names, if any.
type reported struct {
	*Failure
	by *drawable
}

// forget withdraws the failure of a PSO that nobody uses, or of a datablock that has changed or gone.
func (r *Report) forget(key failureKey) {
	if failure, ok := r.failed[key]; ok {
		delete(r.failed, key)
		r.Failures = slices.DeleteFunc(r.Failures, func(other *Failure) bool { return other == failure.Failure })
	}
}

// forgetDrawable withdraws the failures that name one. Whoever shares its PSOs reports them anew.
func (r *Report) forgetDrawable(d *drawable) {
	for key, failure := range r.failed {
		if failure.by == d {
			r.forget(key)
		}
	}
}

// ForgetFailures is for when the templates have changed.
func (r *Report) ForgetFailures() { r.Failures, r.failed, r.causes = nil, nil, nil }

func (t *Tiers) reportPending(use Use, kind pso.Stall) {
	stall := Stall{Kind: "missed", Differences: t.Pool.Differences(use.Handle.Request())}
	if kind == pso.Late {
		stall.Kind = "late"
	}
	t.addStall(use, stall)
}

func (r *Report) reportMissing(use Use, kind, name string) {
	r.addStall(use, Stall{Kind: kind, Missing: name})
}

func (r *Report) slowDraw(use Use) func(time.Duration) {
	return func(took time.Duration) {
		r.SlowDraws++
		r.log.Debug("a first draw was slow, although its PSO was ready", "took", took)
		r.addStall(use, Stall{Kind: "slow first draw"})
	}
}

func (r *Report) addStall(use Use, stall Stall) {
	stall.Frame, stall.PSO = r.frame, use.Handle.Key().String()
	stall.Material, stall.Mesh, stall.Pass = use.Material, use.Mesh, use.Pass
	r.log.Debug("stall", "explanation", stall)
	if len(r.Stalls) == reportLimit {
		r.Stalls = r.Stalls[1:]
	}
	r.Stalls = append(r.Stalls, stall)
}

// checkFailure takes a nil drawable for a fallback.
func (r *Report) checkFailure(use Use, by *drawable) {
	if err := use.Handle.Err(); err != nil {
		r.reportFailure(failureKey{pso: use.Handle.Key()}, use, by, err)
	}
}

func (r *Report) reportFailure(key failureKey, use Use, by *drawable, err error) {
	if _, seen := r.failed[key]; seen || len(r.Failures) == reportLimit {
		return
	}
	if r.failed == nil {
		r.failed = map[failureKey]reported{}
	}
	if r.causes == nil || len(r.causes) > reportLimit {
		r.causes = map[string]bool{}
	}
	failure := &Failure{Use: use, Err: err}
	r.failed[key] = reported{failure, by}
	r.Failures = append(r.Failures, failure)
	if r.causes[failure.Cause()] {
		r.log.Debug("another material cannot be drawn, for a cause given above", "material", use.Material, "mesh", use.Mesh)
		return
	}
	r.causes[failure.Cause()] = true
	r.log.Error("a material cannot be drawn", "cause", failure)
}
