package renderqueue

import (
	"github.com/kiln-render/kiln/internal/tier"
	"github.com/kiln-render/kiln/pso"
)

// Use is a PSO and one thing that draws with it.
type Use struct {
	// Handle is nil if no request could be made.
	Handle               *pso.Handle
	Material, Mesh, Pass string
	// Optional marks a fallback, or a PSO that only other settings need. Essential
	// marks the last rung, without which the Fallback policy cannot start, and the
	// fallbacks of a PSO that has failed. Spare marks a general shader that no item needs yet.
	Optional, Essential, Spare bool
}

// String names the material, the mesh and the pass, leaving out what is unknown.
func (u Use) String() string { return tier.Use(u).String() }

// Failure is a PSO that could not be built.
type Failure struct {
	Use
	Err error
}

// asError accepts nil.
func asError(f *tier.Failure) error {
	if f == nil {
		return nil
	}
	return &Failure{Use(f.Use), f.Err}
}

func (f *Failure) inner() *tier.Failure { return &tier.Failure{Use: tier.Use(f.Use), Err: f.Err} }

func (f *Failure) Error() string { return f.inner().Error() }

// Cause returns a text that is equal for the failures which one mistake has caused.
func (f *Failure) Cause() string { return f.inner().Cause() }

// Unwrap returns Err.
func (f *Failure) Unwrap() error { return f.Err }

// Stall explains why a frame waited for a PSO, a texture or a mesh, or did without it.
type Stall struct {
	// Frame counts from 0.
	Frame int `json:"frame"`
	// Kind is "missed" if a frame asked first, "late" if the PSO was predicted but
	// pending, and "slow first draw" if it was ready and the driver still stalled.
	// It is "texture" or "mesh" if that was not on the device.
	Kind     string `json:"kind"`
	PSO      string `json:"pso"`
	Material string `json:"material"`
	Mesh     string `json:"mesh"`
	Pass     string `json:"pass"`
	// Differences are those from the nearest PSO that was ready.
	Differences []string `json:"differences"`
	// Missing names the texture or the mesh.
	Missing string `json:"missing,omitempty"`
}

// String explains the stall in one line.
func (s Stall) String() string { return tier.Stall(s).String() }

// Stalls returns the latest stalls, oldest first, and the count of slow first draws.
func (r *Resources) Stalls() (stalls []Stall, slowFirstDraws int) {
	for _, stall := range r.tiers.Stalls {
		stalls = append(stalls, Stall(stall))
	}
	return stalls, r.tiers.SlowDraws
}

// LatestStall returns the newest stall, if there has been one.
func (r *Resources) LatestStall() (Stall, bool) {
	if stalls := r.tiers.Stalls; len(stalls) > 0 {
		return Stall(stalls[len(stalls)-1]), true
	}
	return Stall{}, false
}

// Failures returns a *Failure for each material that could not be drawn.
func (r *Resources) Failures() (failures []error) {
	for _, failure := range r.tiers.Failures {
		failures = append(failures, asError(failure))
	}
	return failures
}

// ForgetFailures empties that list, for when the templates have changed.
func (r *Resources) ForgetFailures() { r.tiers.ForgetFailures() }
