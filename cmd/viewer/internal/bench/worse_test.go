package bench

import (
	"context"
	"image"
	"image/color"
	"io"
	"slices"
	"testing"

	"github.com/spf13/cobra"
)

// shades returns pictures of two cells. The left has a shade, and the right stays black.
func shades(greys ...uint8) (pictures []*image.NRGBA) {
	for _, grey := range greys {
		picture := image.NewNRGBA(image.Rect(0, 0, 2, 1))
		picture.Set(0, 0, color.Gray{grey})
		pictures = append(pictures, picture)
	}
	return pictures
}

func TestWhatCountsAsWorse(t *testing.T) {
	const empty, flat, textured, tinted, white = 0, 100, 140, 150, 255
	for name, c := range map[string]struct {
		wanted, drawn []uint8
		cues          []int
		worse         int
	}{
		"arrives rough, then improves":  {[]uint8{empty, textured}, []uint8{empty, empty, flat, textured}, []int{0, 1, 1, 1}, 0},
		"lags behind a change":          {[]uint8{textured, tinted}, []uint8{textured, textured, tinted}, []int{0, 1, 1}, 0},
		"flickers by a level":           {[]uint8{textured}, []uint8{textured, textured + 1, textured}, []int{0, 0, 0}, 0},
		"goes flat on a change":         {[]uint8{textured, tinted}, []uint8{textured, flat, flat, tinted}, []int{0, 1, 1, 1}, 1},
		"vanishes twice":                {[]uint8{textured}, []uint8{textured, empty, textured, empty}, []int{0, 0, 0, 0}, 2},
		"comes back flat from a flash":  {[]uint8{textured, white, textured}, []uint8{textured, white, flat, textured}, []int{0, 1, 2, 2}, 1},
		"comes back flat when re-added": {[]uint8{textured, empty, textured}, []uint8{textured, empty, flat}, []int{0, 1, 2}, 1},
	} {
		var takes []take
		for i, picture := range shades(c.drawn...) {
			takes = append(takes, take{cue: c.cues[i], picture: picture})
		}
		if got := len(lapses(grid{2, 1}, takes, shades(c.wanted...))); got != c.worse {
			t.Errorf("an item that %s: %d frames got worse, want %d", name, got, c.worse)
		}
	}
}

// The item is hidden behind the renderer's back, so only the pictures can tell.
func TestAVanishingItemIsSeenInRealPictures(t *testing.T) {
	c := newConfig(new(cobra.Command))
	if err := c.set.Parse([]string{"--size=48x32", "--msaa=1", "--no-cache"}); err != nil {
		t.Fatal(err)
	}
	c.log = c.NewLogger(io.Discard)
	for hiddenIn, want := range map[int]int{0: 0, 1: 1} {
		plays := 0
		result, err := c.judge(t.Context(), act{cells: 6, script: func(_ context.Context, w *wall) []cue {
			plays++
			show := func(visible bool) cue {
				return cue{2, func() error { return w.Scene().SetVisible(w.shown[4].Items()[0], visible) }}
			}
			return []cue{w.arrive(0, 1, slices.Repeat(each(1, slowKind), 6)...), show(plays != hiddenIn), show(true)}
		}})
		if err != nil || result.WorseFrames != want {
			t.Errorf("%d frames got worse, want %d; error %v", result.WorseFrames, want, err)
		}
	}
}
