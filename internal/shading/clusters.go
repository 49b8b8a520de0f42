package shading

import (
	"image"
	"math"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/scene"
)

const (
	clustersPerLight = 32
	maxClusters      = 1 << 14
	maxTiles         = 64
	// maxLinks bounds a frame's upload. Lights that would need more get larger clusters.
	maxLinks = 1 << 17
)

// volume is a sphere in view space, with z as the depth, beyond which a light gives nothing.
type volume struct {
	centre mgl32.Vec3
	radius float32
}

var everywhere = volume{radius: math.MaxFloat32}

func volumeOf(l *scene.PlacedLight, view *scene.View) volume {
	if l.Kind == scene.Directional || l.Range <= 0 || l.Range > 1e15 {
		return everywhere
	}
	v := volume{l.Position, l.Range}
	if angle := outerCone(l); l.Kind == scene.Spot && angle < math.Pi/2 {
		sin, cos := math.Sincos(angle)
		along, radius := cos, sin
		if angle < math.Pi/4 { // the tip would lie outside the sphere about the rim
			along, radius = 0.5/cos, 0.5/cos
		}
		v = volume{l.Position.Add(direction(l).Mul(float32(along) * l.Range)), float32(radius) * l.Range}
	}
	v.centre = view.View.Mul4x1(v.centre.Vec4(1)).Vec3()
	v.centre[2] = -v.centre[2]
	return v
}

// meets reports that some of the volume may be in view.
func (v volume) meets(view *scene.View) bool {
	depth := v.centre[2]
	for axis := range 2 {
		zoom := mgl32.Abs(view.Projection.At(axis, axis))
		outside := mgl32.Abs(v.centre[axis]) - 1/zoom
		if !view.Ortho {
			outside = (mgl32.Abs(v.centre[axis])*zoom - depth) / sqrt(zoom*zoom+1)
		}
		if outside > v.radius {
			return false
		}
	}
	return depth+v.radius >= view.Near && depth-v.radius <= view.Far
}

// clusters cuts a view into tiles across, and into slices that thicken with depth.
type clusters struct {
	tiles, slices int
	// A depth lies log2((depth-near)/unit+1)/octaves of the way through the slices.
	near, unit, octaves float32
	// spans are in the order of the lights.
	spans []span
}

// span is the tiles that a light reaches in a slice.
type span struct {
	image.Rectangle
	slice, light int
}

func (c *clusters) count() int { return c.tiles * c.tiles * c.slices }

func (c *clusters) index(x, y, slice int) int { return (slice*c.tiles+y)*c.tiles + x }

// fit makes the clusters as many as the lights repay, and finds what each light reaches.
func (c *clusters) fit(view *scene.View, lights []chosenLight) {
	near, far, bounded := view.Far, view.Near, 0
	var thickness float32
	for i := range lights {
		if v := lights[i].volume; v != everywhere && v.meets(view) {
			from, to := max(v.centre[2]-v.radius, view.Near), min(v.centre[2]+v.radius, view.Far)
			near, far, thickness, bounded = min(near, from), max(far, to), thickness+to-from, bounded+1
		}
	}
	c.tiles, c.slices, c.near, c.unit, c.octaves = 1, 1, 0, 1, 1
	if bounded > 1 && thickness > 0 {
		c.near, c.unit = near, far-near
		if !view.Ortho {
			c.unit = max(near, c.unit/256)
		}
		c.octaves = float32(math.Log2(float64((far-near)/c.unit) + 1))
		// Slices much thinner than the lights would only repeat each other.
		wanted := float64(min(clustersPerLight*bounded, maxClusters))
		c.slices = int(min(float64(2*(far-near)/thickness)*float64(bounded), math.Cbrt(wanted)))
		c.tiles = min(int(math.Sqrt(wanted/float64(c.slices))), maxTiles)
	}
	for c.findSpans(view, lights) > maxLinks {
		c.tiles, c.slices = (c.tiles+1)/2, (c.slices+1)/2
	}
}

// findSpans returns how many links they take.
func (c *clusters) findSpans(view *scene.View, lights []chosenLight) (links int) {
	c.spans = c.spans[:0]
	var ends [32]float32
	ends[0], ends[c.slices] = view.Near, view.Far
	for slice := 1; slice < c.slices; slice++ {
		ends[slice] = c.near + c.unit*float32(math.Exp2(float64(c.octaves)*float64(slice)/float64(c.slices))-1)
	}
	for i := range lights {
		v := lights[i].volume
		for slice := range c.slices {
			s := span{image.Rect(0, 0, c.tiles, c.tiles), slice, i}
			if v != everywhere {
				s.Rectangle = c.tilesOf(v, view, ends[slice], ends[slice+1])
			}
			if !s.Empty() {
				c.spans, links = append(c.spans, s), links+s.Dx()*s.Dy()
			}
		}
	}
	return links
}

// tilesOf bounds the part of a volume that lies between two depths.
func (c *clusters) tilesOf(v volume, view *scene.View, near, far float32) image.Rectangle {
	depth := v.centre[2]
	if near, far = max(near, depth-v.radius), min(far, depth+v.radius); near > far {
		return image.Rectangle{}
	}
	gap := depth - mgl32.Clamp(depth, near, far)
	radius := sqrt(max(v.radius*v.radius-gap*gap, 0))
	if view.Ortho {
		near, far = 1, 1
	}
	across := func(axis int) (first, end int) {
		zoom := view.Projection.At(axis, axis)
		centre, half := v.centre[axis]*zoom, radius*mgl32.Abs(zoom)
		tile := func(clip float32) float32 { return mgl32.Clamp(clip*0.5+0.5, 0, 1) * float32(c.tiles) }
		low, high := centre-half, centre+half
		return int(tile(min(low/near, low/far))), int(math.Ceil(float64(tile(max(high/near, high/far)))))
	}
	var r image.Rectangle
	r.Min.X, r.Max.X = across(0)
	r.Min.Y, r.Max.Y = across(1)
	return r.Intersect(image.Rect(0, 0, c.tiles, c.tiles))
}

// uniforms returns pass.clusters and pass.clusterDepth.
func (c *clusters) uniforms(view *scene.View) (counts, depth mgl32.Vec4) {
	depth = view.View.Row(2).Mul(-1 / c.unit)
	depth[3] += 1 - c.near/c.unit
	return mgl32.Vec4{float32(c.tiles), float32(c.tiles), float32(c.slices), 1 / c.octaves}, depth
}
