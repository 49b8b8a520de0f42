package scene

import (
	"math"

	"github.com/go-gl/mathgl/mgl32"
	"github.com/go-gl/mathgl/mgl64"
)

// Box is an axis-aligned box. It is empty if Min exceeds Max on any axis.
type Box struct{ Min, Max mgl32.Vec3 }

func emptyBox() Box {
	const far = math.MaxFloat32
	return Box{mgl32.Vec3{far, far, far}, mgl32.Vec3{-far, -far, -far}}
}

// Empty reports whether the box holds no point.
func (b Box) Empty() bool {
	ordered := b.Min[0] <= b.Max[0] && b.Min[1] <= b.Max[1] && b.Min[2] <= b.Max[2]
	return !ordered
}

// Center returns the middle of the box, or the origin if it is empty.
func (b Box) Center() mgl32.Vec3 { return b.extent().center }

// Radius returns the distance from the centre to a corner, or 0 if the box is empty.
func (b Box) Radius() float32 {
	h := b.extent().half
	return float32(math.Hypot(math.Hypot(float64(h[0]), float64(h[1])), float64(h[2])))
}

func (b Box) moved(by mgl64.Vec3) Box {
	if b.Empty() {
		return b
	}
	return Box{moved(b.Min, by), moved(b.Max, by)}
}

// include grows b to hold the box from low to high. It ignores NaN.
func (b *Box) include(low, high *mgl32.Vec3) {
	for axis := range 3 {
		if low[axis] < b.Min[axis] {
			b.Min[axis] = low[axis]
		}
		if high[axis] > b.Max[axis] {
			b.Max[axis] = high[axis]
		}
	}
}

// extent is a box in the form that is quick to transform and to test.
type extent struct{ center, half mgl32.Vec3 }

func (b Box) extent() (e extent) {
	if b.Empty() {
		return extent{}
	}
	for axis := range 3 {
		low, high := b.Min[axis]/2, b.Max[axis]/2
		e.center[axis], e.half[axis] = high+low, high-low
	}
	return e
}

func (e *extent) box() Box { return Box{e.center.Sub(e.half), e.center.Add(e.half)} }

// transform sets e to the box around local transformed by m.
func (e *extent) transform(m *affine, local *extent) {
	cx, cy, cz := local.center[0], local.center[1], local.center[2]
	hx, hy, hz := local.half[0], local.half[1], local.half[2]
	for r := range m {
		x, y, z := m[r][0], m[r][1], m[r][2]
		e.center[r] = x*cx + y*cy + z*cz + m[r][3]
		e.half[r] = abs(x)*hx + abs(y)*hy + abs(z)*hz
	}
}

func (e *extent) finite() bool {
	return finite(abs(e.center[0])+e.half[0]) && finite(abs(e.center[1])+e.half[1]) && finite(abs(e.center[2])+e.half[2])
}
