package renderqueue

import (
	"image"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/scene"
)

const tilesAcross = 64

// tiles is a set of the parts of a picture, with a word for each row from the top.
type tiles [tilesAcross]uint64

var allTiles = image.Rect(0, 0, tilesAcross, tilesAcross)

func rowOf(area image.Rectangle) uint64 { return (1<<area.Dx() - 1) << area.Min.X }

func (t *tiles) add(area image.Rectangle) {
	for y, row := area.Min.Y, rowOf(area); y < area.Max.Y; y++ {
		t[y] |= row
	}
}

func (t *tiles) meets(area image.Rectangle) bool {
	var all uint64
	for _, row := range t[area.Min.Y:area.Max.Y] {
		all |= row
	}
	return all&rowOf(area) != 0
}

// tilesOf returns at least the tiles that a box covers.
func tilesOf(box scene.Box, toClip *mgl32.Mat4) image.Rectangle {
	centre, half := toClip.Mul4x1(box.Center().Vec4(1)), box.Max.Sub(box.Min).Mul(0.5)
	reach := func(row int) float32 {
		return mgl32.Abs(toClip[row])*half[0] + mgl32.Abs(toClip[4+row])*half[1] + mgl32.Abs(toClip[8+row])*half[2]
	}
	x, y, near, far := reach(0), reach(1), centre[3]-reach(3), centre[3]+reach(3)
	if !(near > 0 && x+y+far < 1e30) { // or NaN
		return allTiles
	}
	tile := func(ndc float32) int { return int(mgl32.Clamp((ndc+1)*tilesAcross/2, 0, tilesAcross-1)) }
	from := func(clip float32) int { return tile(min(clip/near, clip/far)) }
	to := func(clip float32) int { return tile(max(clip/near, clip/far)) + 1 }
	return image.Rect(from(centre[0]-x), from(-centre[1]-y), to(centre[0]+x), to(-centre[1]+y))
}

// inPixels adds one each way, for lines, points and rounding.
func inPixels(area image.Rectangle, width, height int) image.Rectangle {
	return image.Rect(area.Min.X*width/tilesAcross-1, area.Min.Y*height/tilesAcross-1, area.Max.X*width/tilesAcross+2, area.Max.Y*height/tilesAcross+2).
		Intersect(image.Rect(0, 0, width, height))
}
