package kiln

import (
	"time"

	"github.com/kiln-render/kiln/pso"
	"github.com/kiln-render/kiln/renderqueue"
)

// FrameStats describes one frame.
type FrameStats struct {
	// Total runs from the frame's start until it was submitted, or with
	// Settings.Finish until the device had finished it.
	Total time.Duration
	// CPU went on updating, culling, sorting and recording, and Wait at the gates.
	CPU, Wait time.Duration
	// Device is the device's time for passes, under Options.TimePasses. Without
	// Settings.Finish, it is that of the frames which it has finished since the last.
	Device time.Duration
	// Draws counts the draws of items, in shadow maps too. Instances counts the items
	// drawn, but not into shadow maps.
	Draws, Instances int
	// Skipped items were left out, and Fallback ones drawn with a fallback or as they were before.
	Skipped, Fallback int
	// General items were drawn with a general shader by choice; see Specialize.
	General int
	// Pending counts the PSOs that the frame needed and did not get.
	Pending int
	// TextureBytes is the device memory that textures take or have been promised.
	// TextureBudget is the budget in force, which falls if the device runs out of memory.
	TextureBytes, TextureBudget int64
}

// Stall explains why a frame waited for a PSO, a texture or a mesh, or did without it.
type Stall = renderqueue.Stall

// Failure is a PSO that could not be built, with the material, mesh and pass that need it.
type Failure = renderqueue.Failure

// PSOStats counts the PSOs built so far. Failed includes those that no frame has
// needed, such as a PSO.Spare: see Failures. Any goroutine may call it.
func (r *Renderer) PSOStats() pso.Stats { return r.pool.Stats() }

// Stalls returns the latest thousand stalls, oldest first, and how many first
// draws in all were slow although their PSO was ready.
func (r *Renderer) Stalls() (stalls []Stall, slowFirstDraws int) { return r.resources.Stalls() }

// LatestStall returns the newest stall, if there has been one.
func (r *Renderer) LatestStall() (Stall, bool) { return r.resources.LatestStall() }

// Failures returns a *Failure for each material that frames could not draw as it
// should be. One leaves the list with the first frame that no longer has its items.
func (r *Renderer) Failures() []error { return r.resources.Failures() }

// Progress is what remains before everything in the scene can be drawn as it should be.
type Progress struct {
	// Done and Pending count PSOs.
	Done, Pending int
	// Uploads counts the meshes and textures that are on their way to the device.
	Uploads int
	// Reloading counts the PSOs in view that must be rebuilt before changed templates show.
	Reloading int
}

// Fraction returns the share that is done, from 0 to 1.
func (p Progress) Fraction() float64 {
	if p.Pending+p.Uploads == 0 {
		return 1
	}
	return float64(p.Done) / float64(p.Done+p.Pending+p.Uploads)
}

// Progress is for a loading screen. It sees what the last frame or warm-up has
// asked for, so draw a frame after adding to the scene.
func (r *Renderer) Progress() Progress {
	s := r.pool.Stats()
	if r.pool.Workers() == 0 {
		s.Pending -= s.Background // no frame will stall for these, so they are never done
	}
	return Progress{Done: s.Built + s.Restored + s.Failed, Pending: s.Pending, Uploads: r.resources.Uploads(), Reloading: r.reloader.status.Awaited}
}
