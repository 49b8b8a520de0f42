package renderqueue

import (
	"cmp"
	"image"
	"math"
	"slices"

	"github.com/kiln-render/kiln/scene"
)

// Glass needs a capture of what is behind it, and veils a layer that is merged before
// anything else covers them. Both cost full-screen draws, so items share them in rounds:
// a capture, then glass and blended items, then veils. An item goes in an earlier round
// than another only where they overlap on screen and one round could not order them.

// lastRound counts from the eye. It takes all that is left: its glass sees only what
// is opaque, and its veils blend before the tone curve.
const lastRound = 4

// stretch is a part of the sorted items that shares a capture or a layer.
type stretch struct {
	item  int
	veils bool
	// area holds the veils, in an outline's units.
	area image.Rectangle
}

// rounds is scratch for arrange.
type rounds struct {
	members []member
	glass   []int
	covers  []cover
}

// cover is a part of the picture where farther items can have no round nearer than
// round, and veils none nearer than veilsRound.
type cover struct {
	outline
	round, veilsRound int
}

type member struct {
	item, group uint32
	bucket      bucket
	bounds      scene.Box
	outline
	// place is the order of drawing within a round.
	place float64
	round int
}

// arrange reorders a lane that is sorted from back to front, and appends its stretches.
func (r *rounds) arrange(q *Queue, start, end int) {
	s := &q.sorter
	toClip := q.view.Projection.Mul4(q.view.View)
	r.members = r.members[:0]
	for i := start; i < end; i++ {
		state := &s.byGroup[s.groups[i]]
		m := member{item: s.items[i], group: s.groups[i], bucket: state.bucket, outline: everywhere, place: float64(i)}
		var radius float32
		if m.bounds, radius = q.pass.stage.Scene.BoundsOf(scene.Visible{Item: m.item}); !state.roams {
			m.outline = outlineOf(m.bounds, radius, &q.view, &toClip)
		}
		r.members = append(r.members, m)
	}
	r.placeAroundGlass(&q.view)
	r.assign()

	for i := range r.members {
		m := &r.members[i]
		s.items[start+i], s.groups[start+i] = m.item, m.group
		if i == 0 || compareStretches(&r.members[i-1], m) != 0 {
			s.stretches = append(s.stretches, stretch{item: start + i, veils: m.bucket == veiling})
		}
		last := &s.stretches[len(s.stretches)-1]
		last.area = last.area.Union(m.area)
	}
}

func compareStretches(a, b *member) int {
	return cmp.Or(cmp.Compare(b.round, a.round), falseFirst(a.bucket == veiling, b.bucket == veiling))
}

// assign gives each member the nearest round that it can have, and sorts them by that.
func (r *rounds) assign() {
	if !slices.ContainsFunc(r.members, func(m member) bool { return m.bucket != veiling }) {
		return
	}
	r.covers = r.covers[:0]
	for i := range slices.Backward(r.members) {
		m := &r.members[i]
		if m.round = r.nearestRound(m); m.bucket == veiling && m.round == lastRound {
			m.bucket = blended
		}
		switch next := min(m.round+1, lastRound); m.bucket {
		case refracting:
			r.add(cover{m.outline, next, next})
		case blended:
			r.add(cover{m.outline, m.round, next})
		default:
			r.add(cover{m.outline, m.round, m.round})
		}
	}
	slices.SortFunc(r.members, func(a, b member) int { return cmp.Or(compareStretches(&a, &b), cmp.Compare(a.place, b.place)) })
}

func (r *rounds) nearestRound(m *member) (round int) {
	for i := range r.covers {
		c := &r.covers[i]
		least := c.round
		if m.bucket == veiling {
			least = c.veilsRound
		}
		if least > round && c.overlaps(&m.outline) {
			round = least
		}
	}
	return round
}

// add keeps the first covers apart, and merges the rest with their like.
func (r *rounds) add(c cover) {
	const mostApart = 128
	if c.veilsRound == 0 {
		return
	}
	for i := mostApart; i < len(r.covers); i++ {
		if like := &r.covers[i]; like.round == c.round && like.veilsRound == c.veilsRound {
			like.area, like.radius = like.area.Union(c.area), everywhere.radius
			return
		}
	}
	r.covers = append(r.covers, c)
}

// mostGlass bounds the glass items that others are placed around.
const mostGlass = 16

// placeAroundGlass corrects the order of centres where that would matter most, since glass
// hides what is drawn after it: for the wine in a glass, or what is behind a long window.
func (r *rounds) placeAroundGlass(view *scene.View) {
	r.glass = r.glass[:0]
	for i := range r.members {
		if r.members[i].bucket == refracting {
			r.glass = append(r.glass, i)
		}
	}
	if len(r.glass) == 0 {
		return
	}
	girth := func(i int) float32 { return r.members[i].bounds.Max.Sub(r.members[i].bounds.Min).LenSqr() }
	slices.SortFunc(r.glass, func(a, b int) int { return cmp.Or(cmp.Compare(girth(b), girth(a)), cmp.Compare(a, b)) })
	for _, g := range r.glass[:min(len(r.glass), mostGlass)] {
		glass := &r.members[g]
		for i := range r.members {
			m := &r.members[i]
			if !m.overlaps(&glass.outline) || girth(i) >= girth(g) {
				continue
			}
			const nudge = 0.5 / mostGlass
			switch side := sideOf(m.bounds, glass.bounds, view); {
			case side > 0:
				m.place = min(m.place, glass.place-nudge)
			case side < 0:
				m.place = max(m.place, glass.place+nudge)
			}
		}
	}
	slices.SortStableFunc(r.members, func(a, b member) int { return cmp.Compare(a.place, b.place) })
	for i := range r.members {
		r.members[i].place = float64(i)
	}
}

// sideOf is positive for a box that is inside another or behind it, negative for one in
// front of it, and 0 if they cut each other or the line of sight misses the other.
func sideOf(box, other scene.Box, view *scene.View) float32 {
	centre, toEye, eye := box.Center(), view.View.Row(2).Vec3(), float32(math.MaxFloat32)
	if !view.Ortho {
		toEye, eye = view.Eye.Sub(centre), 1
	}
	inside, apart := true, false
	enter, leave := float32(-math.MaxFloat32), eye
	for axis := range 3 {
		inside = inside && box.Min[axis] >= other.Min[axis] && box.Max[axis] <= other.Max[axis]
		apart = apart || box.Min[axis] > other.Max[axis] || box.Max[axis] < other.Min[axis]
		low, high := (other.Min[axis]-centre[axis])/toEye[axis], (other.Max[axis]-centre[axis])/toEye[axis]
		enter, leave = max(enter, min(low, high)), min(leave, max(low, high))
	}
	switch {
	case inside:
		return 1
	case apart && enter <= leave:
		return leave
	}
	return 0
}
