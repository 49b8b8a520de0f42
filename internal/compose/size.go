package compose

import (
	"math/bits"
	"slices"

	"github.com/kiln-render/kiln/compositor/script"
	"github.com/kiln-render/kiln/internal/schedule"
	"github.com/kiln-render/kiln/internal/tier"
)

// Drivers specialise a shader on whether a texture's sides are powers of two, and on whether
// it has mipmaps, which one texel cannot. So the output's size selects the PSOs of the quads
// that read targets which follow it.

// longestSide has shown every pattern of powers of two that a longer one could.
const longestSide = 16384

type size struct{ width, height int }

// pattern is what selects PSOs in the length of a target's side.
type pattern struct{ powerOfTwo, tooShortForMipmaps bool }

func (t *target) pattern(side script.Size, output int) pattern {
	length := side.Resolve(output)
	return pattern{bits.OnesCount(uint(length)) == 1, length == 1 && t.levels != 0}
}

func widthOf(t *target) script.Size  { return t.width }
func heightOf(t *target) script.Size { return t.height }

// alike reports that two lengths of the output give the targets' sides the same pattern.
func alike(targets []*target, side func(*target) script.Size, a, b int) bool {
	return !slices.ContainsFunc(targets, func(t *target) bool { return t.pattern(side(t), a) != t.pattern(side(t), b) })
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

// everySize yields a size of output for each set of shapes that a shader's textures could have.
func (q *quadPass) everySize(yield func(size) bool) {
	textures := slices.Concat(q.inputs, q.images)
	heights := patterns(textures, heightOf)
	for _, width := range patterns(textures, widthOf) {
		for _, height := range heights {
			if !yield(size{width, height}) {
				return
			}
		}
	}
}

// expect names the PSO for a size of output, and queues nothing.
func (q *quadPass) expect(output size) tier.Use {
	at := func(t *target) *target {
		resized := *t
		resized.resize(output)
		return &resized
	}
	desc := &q.quad.Desc
	inputs, images := slices.Clone(desc.Textures), desc.Images
	for i, t := range q.inputs {
		inputs[i] = q.slot(i, at(t))
	}
	desc.Images = slices.Clone(images)
	defer func() { desc.Images = images }()
	for i, t := range q.images {
		desc.Images[i].Shape = at(t).desc.Shape()
	}
	return tier.Of(q.quad).Expect(inputs)
}

// quads yields the full-screen draws that read targets, and that the next frame may run.
func (in *instance) quads(yield func(*quadPass) bool) {
	for _, p := range in.passes {
		quads := [3]*quadPass{p.shader()}
		if s, ok := p.work.(*scenePass); ok {
			if copy(quads[1:], s.veils.quads()); s.refraction != nil {
				quads[0] = s.refraction.first
			}
		}
		for _, q := range quads {
			if q != nil && p.live && !yield(q) {
				return
			}
		}
	}
}

// readyFor asks for the quads' PSOs at a size, and reports whether they have been built.
func (in *instance) readyFor(output size) bool {
	ready := true
	for q := range in.quads {
		if h := q.expect(output).Handle; h != nil && h.Pending() {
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
	exact, inner = inner == output, in.shrink(inner, in.compositor.frame.RenderScale)
	for _, b := range in.buffers {
		b.output = inner
	}
	for _, t := range in.targets {
		if t.resize(output); !t.whole().pinned {
			t.stretch(inner)
		}
	}
	return exact
}

// pin marks the targets that cannot be stretched: the output, and whatever shares a
// pass of the device with one that cannot, or is copied to or from it.
func (in *instance) pin() {
	in.output.pinned = true
	for spread := true; spread; {
		spread = false
		for _, p := range in.passes {
			together := slices.Collect(p.all)
			switch w := p.work.(type) {
			case *copyPass:
				together = []*target{w.from, w.to}
			case *mipmapPass:
				together = []*target{w.texture, w.scratch}
			}
			if slices.ContainsFunc(together, func(t *target) bool { return t.whole().pinned }) {
				for _, t := range together {
					spread, t.whole().pinned = spread || !t.whole().pinned, true
				}
			}
		}
	}
}

// shrink returns the size that is nearest to a share of another, and selects the same PSOs.
func (in *instance) shrink(full size, scale float32) size {
	if !(scale > 0 && scale < 1) {
		return full
	}
	return size{
		nearestAlike(in.targets, widthOf, full.width, int(float32(full.width)*scale)),
		nearestAlike(in.targets, heightOf, full.height, int(float32(full.height)*scale)),
	}
}
