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
	maxTiles         = 1 << 12
	// A tile's side is a multiple of this, so that the pixels of a SIMD group share a list.
	tileStep = 4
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

// clusters cuts a target into square tiles, and a view in perspective into slices that
// thicken with depth.
type clusters struct {
	viewport image.Rectangle
	// tile is in pixels.
	tile, slices int
	// The slices divide the range from near to far, and the first and last go on beyond it.
	near, far float32
	// spans are in the order of the lights.
	spans []span
}

// span is the tiles that a light reaches in a slice.
type span struct {
	image.Rectangle
	slice, light int
}

// tiles returns those that the viewport has a part of.
func (c *clusters) tiles() image.Rectangle {
	return image.Rectangle{c.viewport.Min.Div(c.tile), c.viewport.Max.Add(image.Pt(c.tile-1, c.tile-1)).Div(c.tile)}
}

func (c *clusters) count() int { return c.tiles().Dx() * c.tiles().Dy() * c.slices }

// fit makes the clusters as many as the lights repay, and finds what each light reaches.
func (c *clusters) fit(in *PassInput, lights []chosenLight) {
	view := in.View
	near, far, bounded := view.Far, view.Near, 0
	var thickness float32
	for i := range lights {
		if v := lights[i].volume; v != everywhere && v.meets(view) {
			from, to := max(v.centre[2]-v.radius, view.Near), min(v.centre[2]+v.radius, view.Far)
			near, far, thickness, bounded = min(near, from), max(far, to), thickness+to-from, bounded+1
		}
	}
	size := image.Pt(max(in.Width, 1), max(in.Height, 1))
	c.viewport = image.Rectangle{Max: size}.Add(in.Corner)
	c.tile, c.slices, c.near, c.far = max(c.viewport.Max.X, c.viewport.Max.Y), 1, 1, 2
	if bounded > 1 {
		wanted := float64(min(clustersPerLight*bounded, maxClusters))
		if !view.Ortho && far > 1.001*near {
			// Slices much thinner than the lights would only repeat each other.
			c.slices = int(min(float64(2*(far-near)/thickness)*float64(bounded), math.Cbrt(wanted)))
			c.near, c.far = max(near, far/256), far
		}
		side := math.Sqrt(float64(size.X*size.Y) / min(wanted/float64(c.slices), maxTiles))
		c.tile = tileStep * int(math.Ceil(side/tileStep))
	}
	for c.count()+c.findSpans(view, lights) > maxLinks {
		c.tile, c.slices = 2*c.tile, (c.slices+1)/2
	}
}

// findSpans returns how many links they take, with the shared ones.
func (c *clusters) findSpans(view *scene.View, lights []chosenLight) (links int) {
	c.spans = c.spans[:0]
	var ends [32]float32
	ends[0], ends[c.slices] = view.Near, view.Far
	for slice := 1; slice < c.slices; slice++ {
		ends[slice] = c.near * float32(math.Pow(float64(c.far/c.near), float64(slice)/float64(c.slices)))
	}
	all := c.tiles()
	for i := range lights {
		l := &lights[i]
		if l.shared() {
			links++
			continue
		}
		for slice := range c.slices {
			tiles := all
			if l.volume != everywhere {
				near, far := max(ends[slice], l.centre[2]-l.radius), min(ends[slice+1], l.centre[2]+l.radius)
				if near > far {
					continue
				}
				tiles = c.tilesOf(l.volume, view, near, far).Intersect(all)
			}
			c.spans, links = append(c.spans, span{tiles, slice, i}), links+tiles.Dx()*tiles.Dy()
		}
	}
	return links
}

// tilesOf bounds the part of a volume that lies between two depths.
func (c *clusters) tilesOf(v volume, view *scene.View, near, far float32) (tiles image.Rectangle) {
	gap := v.centre[2] - mgl32.Clamp(v.centre[2], near, far)
	radius := sqrt(max(v.radius*v.radius-gap*gap, 0))
	if view.Ortho {
		near, far = 1, 1
	}
	along := func(centre, zoom float32, corner, pixels int) (first, end int) {
		tile := func(clip float32) int { return (corner + int(mgl32.Clamp(clip/2+0.5, 0, 1)*float32(pixels))) / c.tile }
		low, high := centre*zoom-radius*mgl32.Abs(zoom), centre*zoom+radius*mgl32.Abs(zoom)
		return tile(min(low/near, low/far)), tile(max(high/near, high/far)) + 1
	}
	tiles.Min.X, tiles.Max.X = along(v.centre[0], view.Projection[0], c.viewport.Min.X, c.viewport.Dx())
	tiles.Min.Y, tiles.Max.Y = along(v.centre[1], -view.Projection[5], c.viewport.Min.Y, c.viewport.Dy())
	return tiles
}

// numbering returns what a tile's row and column are multiplied by, and what is then
// added, to give its first cluster's texel.
func (c *clusters) numbering(first int) (row, column, offset int) {
	tiles := c.tiles()
	row, column = tiles.Dx()*c.slices, c.slices
	return row, column, first - tiles.Min.Y*row - tiles.Min.X*column
}

// uniforms returns pass.clusters and pass.clusterDepth.
func (c *clusters) uniforms(first int) (tiles, depth mgl32.Vec4) {
	row, column, offset := c.numbering(first)
	scale := -float64(c.slices) / math.Log2(float64(c.far/c.near))
	return mgl32.Vec4{1 / float32(c.tile), float32(row), float32(column), float32(offset)},
		mgl32.Vec4{float32(scale), float32(scale * math.Log2(float64(c.near)))}
}
