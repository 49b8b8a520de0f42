package renderqueue

import "github.com/kiln-render/kiln/internal/residency"

// precision is how well the groups' sizes on screen are known.
type precision uint8

const (
	unmeasured precision = iota
	// sampled is good enough to rank builds. It has no zoom, which one item can decide.
	sampled
	exact
)

// samplesPerGroup is how many items of a group stand for the rest.
const samplesPerGroup = 64

// footprints are indexed by group.
type footprints struct {
	known         precision
	width, height int
	byGroup       []residency.Footprint
	samples       []uint32
}

func (f *footprints) of(group uint32) residency.Footprint {
	if f.known == unmeasured {
		return residency.Footprint{}
	}
	return f.byGroup[group]
}

// measure finds the footprints, no better than anything depends on them.
func (q *Queue) measure(settled bool) {
	f, p := &q.footprints, q.pass.tier
	if f.width != p.Width || f.height != p.Height {
		f.known, f.width, f.height = unmeasured, p.Width, p.Height
	}
	want := unmeasured
	switch {
	case p.Height == 0:
	case q.pass.resources.tiers.Residency.Measures():
		want = exact
	case !settled || p.Promotes():
		want = sampled
	}
	if want <= f.known {
		return
	}

	f.known, f.byGroup, f.samples = want, extend(f.byGroup, len(q.itemsIn)), extend(f.samples, len(q.itemsIn))
	for _, group := range q.groups {
		f.byGroup[group], f.samples[group] = residency.Footprint{}, 0
	}
	s := q.pass.stage.Scene
	for _, v := range q.visible {
		if want == sampled && f.samples[v.Group] == samplesPerGroup {
			continue
		}
		share, zoom := s.Footprint(v, &q.view)
		g := &f.byGroup[v.Group]
		if g.Pixels += share; want == exact {
			g.Zoom = max(g.Zoom, zoom*float32(p.Height))
		}
		f.samples[v.Group]++
	}
	for _, group := range q.groups {
		g := &f.byGroup[group]
		g.Pixels = min(g.Pixels*float32(q.itemsIn[group])/float32(f.samples[group]), 1) * float32(p.Width*p.Height)
	}
}
