package tier

import (
	"cmp"
	"runtime"
	"slices"
	"time"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/internal/schedule"
)

const (
	// driverVariants is how many pixel shaders llvmpipe keeps. With more in a frame,
	// every draw loads its code again. Other drivers are not known to hold more.
	driverVariants = 1024
	// generalCost is what a pixel takes with a general shader, if it takes 1 with an own PSO.
	generalCost = 2
	// incumbency keeps PSOs that are about as hot from taking each other's place.
	incumbency   = 2
	buildInertia = 4
)

// rasteriser shades a triangle in whole blocks of so many pixels. A moment of its time
// is worth as much of a build's on each of so many cores.
type rasteriser struct{ block, cores float32 }

func rasteriserOf(caps *gpu.Caps) rasteriser {
	if caps.Software {
		return rasteriser{block: 4 * 4, cores: float32(runtime.GOMAXPROCS(0))}
	}
	return rasteriser{block: 2 * 2, cores: 1}
}

// promoter decides which materials get a PSO of their own under Auto. Like a
// tiered JIT, it builds one when the time that it would have saved equals the time
// that a build takes, so at worst it spends twice what foresight would.
type promoter struct {
	// inView are the PSOs that this frame's items aim at, or could earn.
	inView []*shader
	// covered is the cost of all items in pixels, and screen the pixels of the largest pass.
	covered, screen float32
	rasteriser      rasteriser
	// build is a moving average of what an own PSO takes. Until one has been built,
	// generalBuild stands for it.
	build, generalBuild time.Duration
	warned              bool
}

// shaded returns how many pixels are shaded to cover so many. Half of a mesh's triangles
// face the camera, and each wastes about a block, unless it falls between the pixels.
func (b *Binding) shaded(pixels float32) float32 {
	mesh, block := b.drawable.surface.Mesh, b.tiers.rasteriser.block
	triangles := float32(cmp.Or(len(mesh.Indices), len(mesh.Vertices)) / 3)
	return min(pixels+triangles/2*block, pixels*block)
}

// cost is in pixels of an own PSO.
func (b *Binding) cost(shaded float32) float32 {
	if b.aim == &b.general {
		return shaded * generalCost
	}
	return shaded
}

// cover adds an item's pixels to a PSO's, and reports whether they are the frame's first.
func (t *Tiers) cover(s *shader, pixels float32, optional bool) (first bool) {
	if first = s.seen != t.number; first {
		s.seen, s.pixels, s.optional = t.number, 0, true
		t.inView = append(t.inView, s)
	}
	s.pixels += pixels
	s.optional = s.optional && optional
	return first
}

func (t *Tiers) promote() {
	inView := t.inView
	defer func() {
		clear(inView)
		t.inView, t.covered, t.screen = inView[:0], 0, 0
	}()
	perPixel := float32(t.Frame.LastFrame+t.Presenting) * t.rasteriser.cores / max(t.covered, t.screen, 1)
	required := 0
	due := slices.DeleteFunc(inView, func(s *shader) bool {
		if !s.optional {
			required++
			return true
		}
		return !t.isDue(s, time.Duration(s.pixels*perPixel*(generalCost-1)))
	})
	if required > driverVariants && !t.warned {
		t.warned = true
		t.log.Warn("a frame draws with more PSOs than drivers keep at hand, which makes every draw slow; specialize auto bounds them",
			"psos", required, "limit", driverVariants)
	}

	// An eighth is left for quads, last rungs, and what has just left the view.
	room := min(cmp.Or(t.MaxResident, driverVariants), driverVariants)*7/8 - required
	if len(due) > room {
		slices.SortStableFunc(due, func(a, b *shader) int { return cmp.Compare(b.heat(), a.heat()) })
	}
	for i, s := range due {
		if s.benched = i >= room; !s.benched && s.Pending() {
			s.earned = true
			t.Scheduler.Build(s.Handle, schedule.Rank{Class: schedule.Improves, Worth: s.pixels})
		}
	}
}

// isDue adds a frame's lost time to a PSO's debt, and reports whether it is ready or worth building.
func (t *Tiers) isDue(s *shader, lost time.Duration) bool {
	if s.Pending() {
		cost := cmp.Or(t.build, t.generalBuild)
		s.debt += lost
		return s.users > 0 && cost > 0 && s.debt >= cost
	}
	if s.earned {
		s.earned, s.debt = false, 0
		if err := s.Err(); err != nil {
			t.log.Warn("a material's own PSO cannot be built, so its general shader goes on drawing it", "cause", err)
		} else {
			t.build = cmp.Or(t.build, s.Took())
			t.build += (s.Took() - t.build) / buildInertia
		}
	}
	return s.ready()
}

func (s *shader) heat() float32 {
	if s.ready() && !s.benched {
		return s.pixels * incumbency
	}
	return s.pixels
}
