package compose

import (
	"slices"

	"github.com/kiln-render/kiln/gpu"
)

// attachments are where a pass draws. Any may be nil.
type attachments struct {
	color, depth *target
	// more are the colours after the first.
	more [gpu.MaxColors - 1]*target
}

func (a attachments) colors() [gpu.MaxColors]*target {
	all := [gpu.MaxColors]*target{a.color}
	copy(all[1:], a.more[:])
	return all
}

// all yields those that are present.
func (a attachments) all(yield func(*target) bool) {
	for _, t := range a.colors() {
		if t != nil && !yield(t) {
			return
		}
	}
	if a.depth != nil {
		yield(a.depth)
	}
}

// holds reports that some part of a texture is attached.
func (a attachments) holds(texture *target) bool {
	colors := a.colors()
	return a.depth.whole() == texture || slices.ContainsFunc(colors[:], func(t *target) bool { return t.whole() == texture })
}

func (a attachments) either() *target {
	if a.color != nil {
		return a.color
	}
	return a.depth
}

func (a attachments) hasStencil() bool { return a.depth != nil && a.depth.format.Info().Stencil }

func (a attachments) state() gpu.Target {
	var state gpu.Target
	for t := range a.all {
		if t.samples > 1 {
			state.Samples = uint8(t.samples)
		}
	}
	if a.color != nil {
		state.Color = a.color.format
	}
	if a.depth != nil {
		state.Depth = a.depth.format
	}
	for i, t := range a.more {
		if t != nil {
			state.MoreColors[i] = t.format
		}
	}
	return state
}
