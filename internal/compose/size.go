package compose

import (
	"iter"
	"math/bits"
	"slices"

	"github.com/kiln-render/kiln/compositor/script"
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/internal/schedule"
	"github.com/kiln-render/kiln/internal/tier"
)

// Drivers specialise a shader on whether a texture's sides are powers of two, so
// the output's size selects the PSOs of the quads that read targets which follow it.

// longestSide has shown every pattern of powers of two that a longer one could.
const longestSide = 16384

type size struct{ width, height int }

func powerOfTwo(side script.Size, output int) bool {
	return bits.OnesCount(uint(side.Resolve(output))) == 1
}

func widthOf(t *target) script.Size  { return t.width }
func heightOf(t *target) script.Size { return t.height }

// alike reports that two lengths of the output give the targets' sides the same pattern.
func alike(targets []*target, side func(*target) script.Size, a, b int) bool {
	return !slices.ContainsFunc(targets, func(t *target) bool { return powerOfTwo(side(t), a) != powerOfTwo(side(t), b) })
}

// patterns returns one length of the output for each pattern.
func patterns(targets []*target, side func(*target) script.Size) (lengths []int) {
	for length := 1; length <= longestSide; length++ {
		if !slices.ContainsFunc(lengths, func(known int) bool { return alike(targets, side, known, length) }) {
			lengths = append(lengths, length)
		}
	}
	return lengths
}

// nearestAlike returns the length that is nearest to want, of those alike to have.
func nearestAlike(targets []*target, side func(*target) script.Size, have, want int) int {
	for distance := 0; ; distance++ {
		for _, length := range [...]int{want - distance, want + distance} {
			if length == have || length >= 1 && length <= max(have, want) && alike(targets, side, have, length) {
				return length
			}
		}
	}
}

// everyShape yields a quad's inputs as any size of output could make them.
func (q *quadPass) everyShape() iter.Seq[[]gpu.TextureSlot] {
	return func(yield func([]gpu.TextureSlot) bool) {
		heights := patterns(q.inputs, heightOf)
		for _, width := range patterns(q.inputs, widthOf) {
			for _, height := range heights {
				if !yield(q.slotsAt(size{width, height})) {
					return
				}
			}
		}
	}
}

func (q *quadPass) slotsAt(output size) []gpu.TextureSlot {
	slots := make([]gpu.TextureSlot, len(q.inputs))
	for i, input := range q.inputs {
		resized := *input
		resized.resize(output)
		slots[i] = resized.slot(inputName(i), q.material.filter)
	}
	return slots
}

// quads yields the full-screen draws that read targets, and that the next frame may run.
func (in *instance) quads(yield func(*quadPass) bool) {
	for _, p := range in.passes {
		q, _ := p.work.(*quadPass)
		if s, ok := p.work.(*scenePass); ok && s.refraction != nil {
			q = s.refraction.first
		}
		if q != nil && p.live && !yield(q) {
			return
		}
	}
}

// readyFor asks for the quads' PSOs at a size, and reports whether they have been built.
func (in *instance) readyFor(output size) bool {
	ready := true
	for q := range in.quads {
		if h := tier.Of(q.quad).Expect(q.slotsAt(output)).Handle; h != nil && h.Pending() {
			in.compositor.tiers.Scheduler.Build(h, schedule.Rank{Class: schedule.StandsIn})
			ready = false
		}
	}
	return ready
}

// resize gives the targets their sizes for an output. If that would hold up a frame
// which must not wait, they take the nearest size that would not, and are stretched.
func (in *instance) resize(output size, patient bool) (exact bool) {
	inner := output
	if !patient && in.size != (size{}) && in.size != output && !in.readyFor(output) {
		inner = size{nearestAlike(in.targets, widthOf, in.size.width, output.width), nearestAlike(in.targets, heightOf, in.size.height, output.height)}
	} else {
		in.size = output
	}
	// Targets of the output's size may share a depth buffer with it.
	bound := inner != output && slices.ContainsFunc(in.passes, func(p *pass) bool { return p.color == in.output && p.depth != nil })
	for _, t := range in.targets {
		if t.resize(output); t != in.output && (!bound || t.width != in.output.width || t.height != in.output.height) {
			t.stretch(inner)
		}
	}
	return inner == output
}
