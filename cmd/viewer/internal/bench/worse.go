package bench

import "image"

// noticeable is how much further from right a cell must get to count as worse, in
// 8-bit levels, as a root mean square. A general shader is nearer than that to an own one.
const noticeable = 2

// lapse is a cell that got worse in a frame, from one distance to another.
type lapse struct {
	frame, cell int
	from, to    float64
}

// lapses has one for each frame in which some cell is further from what its cue wants
// than it need be: further than the frame before is, or than the cell was when that
// same look was last wanted. So an item may arrive roughly drawn, and may lag behind
// a change, but may not lose what it had.
func lapses(g grid, takes []take, wanted []*image.NRGBA) (found []lapse) {
	// was holds each cell's distance in the latest frame of each cue.
	was := make([][]float64, len(wanted))
	for i, t := range takes {
		before := takes[max(i-1, 0)]
		if i > 0 && t.picture == before.picture && t.cue == before.cue {
			continue
		}
		want, now, largest := wanted[t.cue], make([]float64, g.cells()), lapse{}
		for cell := range now {
			area := g.area(cell, want.Rect.Size())
			if now[cell] = distance(t.picture, want, area); i == 0 || now[cell] <= noticeable {
				continue
			}
			bar := was[before.cue][cell]
			if before.picture.Rect == want.Rect {
				bar = distance(before.picture, want, area)
			}
			for cue := t.cue; cue >= 0; cue-- {
				if was[cue] != nil && wanted[cue].Rect == want.Rect && distance(wanted[cue], want, area) <= noticeable {
					bar = min(bar, was[cue][cell])
					break
				}
			}
			if now[cell]-bar > largest.to-largest.from {
				largest = lapse{i, cell, bar, now[cell]}
			}
		}
		if was[t.cue] = now; largest.to-largest.from > noticeable {
			found = append(found, largest)
		}
	}
	return found
}
