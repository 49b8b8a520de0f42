package ibl

import (
	"math"
	"sync"

	"github.com/go-gl/mathgl/mgl32"
)

// Default returns a generated studio: three soft lights in a grey room.
func Default() *Maps { return studio() }

var studio = sync.OnceValue(newStudio)

// softbox is a round light. Its radiance falls as (1-t)², where t is one minus
// the cosine of the angle from its direction, divided by size.
type softbox struct {
	direction mgl32.Vec3
	size      float32
	peak      rgb
}

var softboxes = [...]softbox{
	{mgl32.Vec3{-0.45, 0.7, 0.55}.Normalize(), 0.09, rgb{25, 24, 22}},  // key
	{mgl32.Vec3{0.85, 0.25, 0.45}.Normalize(), 0.16, rgb{5, 5.4, 6.2}}, // fill
	{mgl32.Vec3{0.1, 0.5, -0.85}.Normalize(), 0.07, rgb{16, 16, 16}},   // rim
}

// newStudio is on the path of every start, so it convolves nothing: each level is
// drawn with the lights spread out by as much as its lobe would spread them.
func newStudio() *Maps {
	last := lastLevel(minMirrorWidth)
	sharp := drawStudio(minMirrorWidth, 0)
	levels := [][]byte{sharp.halfFloats()}
	for level := 1; level <= last; level++ {
		alpha := float32(math.Pow(levelRoughness(level, last), 2))
		levels = append(levels, drawStudio(minMirrorWidth>>level, 1.25*alpha/(alpha+0.1)*min(2*alpha, 1)).halfFloats())
	}
	return newMaps(minMirrorWidth, levels[0], sharp, levels)
}

func drawStudio(width int, spread float32) *picture {
	floor, ceiling := rgb{0.11, 0.105, 0.1}, rgb{0.34, 0.35, 0.38}
	p := newPicture(width)
	zs, xs := p.azimuths()
	for y := range p.height {
		sin64, cos64 := math.Sincos(p.filteredPolar(y))
		sin, cos := float32(sin64), float32(cos64)
		up := 0.5 + 0.5*cos/(mgl32.Abs(cos)+0.15+spread/2)
		room := floor.times(1-up).plus(ceiling, up)
		row := p.row(y)
		for x := range row {
			row[x] = room
		}
		for _, box := range softboxes {
			size := box.size + spread
			peak, d := box.peak.times(box.size/size), box.direction.Mul(1/size)
			dx, dz, offset := d[0]*sin, d[2]*sin, 1-1/size+d[1]*cos
			for x := range row {
				if t := offset + dx*xs[x] + dz*zs[x]; t > 0 {
					row[x] = row[x].plus(peak, t*t)
				}
			}
		}
	}
	return p
}
