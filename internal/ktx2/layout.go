package ktx2

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/kiln-render/kiln/internal/mipmap"
)

// layout is how a file's decoded texels differ from straight RGBA, top row first.
type layout struct {
	// channels names the source of each, as KTXswizzle does. z completes a normal.
	channels            string
	flipX, flipY        bool
	premultiplied, srgb bool
}

const identity = "rgba"

var (
	orientations = regexp.MustCompile(`^[rl]([du][oi]?)?$`)
	swizzles     = regexp.MustCompile(`^[rgba01]{4}$`)
)

func (l *layout) orient(value string) error {
	if !orientations.MatchString(value) {
		return fmt.Errorf("KTXorientation %.16q is not valid", value)
	}
	l.flipX, l.flipY = value[0] == 'l', strings.Contains(value, "u")
	return nil
}

func (l *layout) swizzle(value string) error {
	if !swizzles.MatchString(value) {
		return fmt.Errorf("KTXswizzle %.16q is not valid", value)
	}
	l.channels = strings.Map(func(name rune) rune {
		if c := strings.IndexRune(identity, name); c >= 0 {
			return rune(l.channels[c])
		}
		return name
	}, value)
	return nil
}

// forNormals gives a map of X and Y the Z that shaders read.
func (l layout) forNormals() layout {
	if l.channels[2] == '0' {
		l.channels = l.channels[:2] + "z" + l.channels[3:]
	}
	return l
}

func (l layout) changesNothing() bool { return l == layout{channels: identity, srgb: l.srgb} }

func (l layout) apply(texels []byte, width int) {
	if l.channels != identity {
		l.reorder(texels)
	}
	if l.premultiplied {
		mipmap.Unpremultiply(texels, l.srgb)
	}
	if l.flipY {
		reverse(texels, 4*width)
	}
	if l.flipX {
		for row := range slices.Chunk(texels, 4*width) {
			reverse(row, 4)
		}
	}
}

func (l layout) reorder(texels []byte) {
	var from [4]int
	for c := range from {
		from[c] = strings.IndexByte("rgba01z", l.channels[c])
	}
	for t := range slices.Chunk(texels, 4) {
		sources := [7]byte{t[0], t[1], t[2], t[3], 0, 255}
		t[0], t[1], t[2], t[3] = sources[from[0]], sources[from[1]], sources[from[2]], sources[from[3]]
		if l.channels[2] == 'z' {
			x, y := float64(t[0])-127.5, float64(t[1])-127.5
			t[2] = byte(128 + math.Sqrt(max(127.5*127.5-x*x-y*y, 0)))
		}
	}
}

// reverse reverses the order of runs of bytes.
func reverse(data []byte, run int) {
	for low, high := 0, len(data)-run; low < high; low, high = low+run, high-run {
		a, b := data[low:][:run], data[high:][:run]
		for i := range a {
			a[i], b[i] = b[i], a[i]
		}
	}
}
