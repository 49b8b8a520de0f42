package renderqueue

import (
	"image"
	"math"
	"slices"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/scene"
)

// across is the number of units in each side of the picture.
const across = 4096

// outline holds what an item covers on screen. It is a rectangle and a disc at once,
// since the first alone would have balls overlap that only stand side by side.
type outline struct {
	area image.Rectangle
	// centre is a direction from the eye or, in an orthographic view, a point.
	centre mgl32.Vec3
	radius float32
}

var everywhere = outline{area: image.Rect(0, 0, across, across), radius: math.MaxFloat32}

func (o *outline) overlaps(other *outline) bool {
	return o.area.Overlaps(other.area) && o.centre.Sub(other.centre).Len() <= o.radius+other.radius
}

// outlineOf takes the bounds of an item as a box, and as a radius about its centre.
func outlineOf(box scene.Box, radius float32, view *scene.View, toClip *mgl32.Mat4) outline {
	o := outline{area: areaOf(box, toClip), radius: everywhere.radius}
	seen := view.View.Mul4x1(box.Center().Vec4(1)).Vec3()
	if view.Ortho {
		o.centre, o.radius = seen.Vec2().Vec3(0), radius
	} else if tangent := seen.LenSqr() - radius*radius; tangent > 0 {
		o.centre, o.radius = seen.Normalize(), radius/float32(math.Sqrt(float64(tangent)))
	}
	return o
}

func areaOf(box scene.Box, toClip *mgl32.Mat4) (area image.Rectangle) {
	size := box.Max.Sub(box.Min)
	corners := [8]mgl32.Vec4{toClip.Mul4x1(box.Min.Vec4(1))}
	for axis := range 3 {
		edge := toClip.Col(axis).Mul(size[axis])
		for i := range 1 << axis {
			corners[1<<axis+i] = corners[i].Add(edge)
		}
	}
	unit := func(ndc float32) int { return int(mgl32.Clamp((ndc+1)*across/2, 0, across-1)) }
	for _, c := range corners {
		if !(c[3] > 0 && mgl32.Abs(c[0])+mgl32.Abs(c[1])+c[3] < 1e30) { // or NaN
			return everywhere.area
		}
		x, y := unit(c[0]/c[3]), unit(-c[1]/c[3])
		area = area.Union(image.Rect(x, y, x+1, y+1))
	}
	return area
}

// Area holds the pixels that the draws may touch, unless a template, a library or a
// listener moves vertices. It comes after the gate.
func (q *Queue) Area() image.Rectangle {
	var area image.Rectangle
	if slices.ContainsFunc(q.draws, draw.mayLeaveBounds) {
		area = everywhere.area
	}
	toClip := q.view.Projection.Mul4(q.view.View)
	for i := 0; i < len(q.visible) && area != everywhere.area; i++ {
		box, _ := q.pass.stage.Scene.BoundsOf(q.visible[i])
		area = area.Union(areaOf(box, &toClip))
	}
	return inPixels(area, q.pass.tier.Width, q.pass.tier.Height)
}

func (d draw) mayLeaveBounds() bool {
	block := d.shown.Datablock()
	return d.shown.Look.Rigid || block != nil && len(block.Pieces) > 0 || !d.shown.Settled() // a former look may have pieces
}

// inPixels adds one each way, for lines, points and rounding.
func inPixels(area image.Rectangle, width, height int) image.Rectangle {
	return image.Rect(area.Min.X*width/across-1, area.Min.Y*height/across-1, area.Max.X*width/across+2, area.Max.Y*height/across+2).
		Intersect(image.Rect(0, 0, width, height))
}
