package mipmap

import (
	"math"
	"sort"
)

// Alpha is what a texture's alpha means. The zero value is data, filtered like any channel.
type Alpha struct {
	// Coverage weights colour by alpha, so that what cannot be seen does not tint what can.
	Coverage bool
	// Cutoff, unless 0, is the least alpha that is drawn. Each level then draws
	// the same share of its area as the image.
	Cutoff byte
}

// retouch comes after all filtering, so that no level depends on which others were kept.
func (a Alpha) retouch(source *rows, levels []*rows) {
	if !a.Coverage || len(levels) == 0 {
		return
	}
	share := 0.0
	if a.Cutoff != 0 {
		share = source.survey().drawn(int(a.Cutoff), a.Cutoff)
	}
	cuts := share > 0 && share < 1
	if cuts {
		source.markOutline(a.Cutoff, levels)
	}
	for _, level := range levels {
		if level.bleed(); cuts {
			level.keepCoverage(share, a.Cutoff)
		}
	}
}

// markOutline finds the levels' texels that the image's outline passes through. Only
// those may change, or a fence in one corner would move a gradient's edge in another.
func (r *rows) markOutline(cutoff byte, levels []*rows) {
	for _, level := range levels {
		if level.outline == nil {
			level.outline = make([]bool, level.width*level.height)
		}
		clear(level.outline)
	}
	for y := range r.height {
		above, row := r.row(max(y-1, 0)), r.row(y)
		left := row[3] >= cutoff
		for x := range r.width {
			drawn := row[4*x+3] >= cutoff
			if drawn != left || drawn != (above[4*x+3] >= cutoff) {
				for _, level := range levels {
					level.outline[y*level.height/r.height*level.width+x*level.width/r.width] = true
				}
			}
			left = drawn
		}
	}
}

// onOutline is added to the alpha of such a texel, in a survey and a stretch.
const onOutline = 256

// markedAlpha returns a texel's alpha, with onOutline if it is so marked.
func (r *rows) markedAlpha(x, y int) uint16 {
	alpha := uint16(r.row(y)[4*x+3])
	if r.outline != nil && r.outline[y*r.width+x] {
		alpha += onOutline
	}
	return alpha
}

// bleed gives each clear texel the mean colour of its visible neighbours, since
// a sampler blends it with them whatever its alpha.
func (r *rows) bleed() {
	for y := range r.height {
		row := r.row(y)
		around := [3][]byte{r.row((y + r.height - 1) % r.height), row, r.row((y + 1) % r.height)}
		for at := 0; at < len(row); at += 4 {
			if row[at+3] != 0 {
				continue
			}
			columns := [3]int{at - 4, at, at + 4}
			if at == 0 {
				columns[0] = len(row) - 4
			}
			if columns[2] == len(row) {
				columns[2] = 0
			}
			if alphaOf(&around, columns[0])|alphaOf(&around, at)|alphaOf(&around, columns[2]) == 0 {
				continue
			}
			var sum [4]uint32
			for _, near := range &around {
				for _, x := range &columns {
					if alpha := uint32(near[x+3]); alpha != 0 {
						sum = [4]uint32{sum[0] + uint32(near[x])*alpha, sum[1] + uint32(near[x+1])*alpha, sum[2] + uint32(near[x+2])*alpha, sum[3] + alpha}
					}
				}
			}
			row[at], row[at+1], row[at+2] = byte(sum[0]/sum[3]), byte(sum[1]/sum[3]), byte(sum[2]/sum[3])
		}
	}
}

// alphaOf is 0 if a column of three texels is clear.
func alphaOf(around *[3][]byte, at int) byte {
	return around[0][at+3] | around[1][at+3] | around[2][at+3]
}

// survey is a picture's alpha at places spread evenly over it, as a sampler would
// read it. Counting texels would not do: one barely over the cutoff draws next to nothing.
type survey []struct {
	// corners are the four texels around the place, and x and y its fractions in 16ths.
	corners [4]uint16
	x, y    uint8
}

// survey is valid until the next.
func (r *rows) survey() survey {
	if r.surveyed == nil {
		r.surveyed = make(survey, min(max(16*r.width*r.height, 1<<10), 1<<14))
	}
	s := r.surveyed
	for i := range s {
		// A Fibonacci lattice lines up with no pattern, and goes down the rows in order.
		_, across := math.Modf(float64(i) * math.Phi)
		x, y := int(across*float64(16*r.width)), int((float64(i)+0.5)/float64(len(s))*float64(16*r.height))
		left, right, top, bottom := x/16, (x/16+1)%r.width, y/16, (y/16+1)%r.height
		s[i].corners = [4]uint16{r.markedAlpha(left, top), r.markedAlpha(right, top), r.markedAlpha(left, bottom), r.markedAlpha(right, bottom)}
		s[i].x, s[i].y = uint8(x%16), uint8(y%16)
	}
	return s
}

// drawn returns the share that reaches cutoff, once alpha has been stretched to put edge there.
func (s survey) drawn(edge int, cutoff byte) float64 {
	alpha, count := stretch(edge, int(cutoff)), 0
	for i := range s {
		c, x, y := &s[i].corners, 2*int(s[i].x)+1, 2*int(s[i].y)+1
		top, bottom := int(alpha[c[0]])*(32-x)+int(alpha[c[1]])*x, int(alpha[c[2]])*(32-x)+int(alpha[c[3]])*x
		if top*(32-y)+bottom*y >= 32*32*int(cutoff) {
			count++
		}
	}
	return float64(count) / float64(len(s))
}

// stretch returns, for the outline, a line through edge and cutoff on which clear and opaque stay as they are.
func stretch(edge, cutoff int) (table [2 * onOutline]byte) {
	for a := range onOutline {
		if table[a] = byte(a); edge <= cutoff {
			table[onOutline+a] = byte(min(a*cutoff/edge, 255))
		} else {
			table[onOutline+a] = byte(max(255-((255-a)*(256-cutoff)+255-edge)/(256-edge), 0))
		}
	}
	return table
}

// edgeFor returns the alpha that, moved to cutoff, draws nearest to a share.
func (s survey) edgeFor(share float64, cutoff byte) int {
	edge := 1 + sort.Search(254, func(i int) bool { return s.drawn(i+1, cutoff) <= share })
	if edge > 1 && s.drawn(edge-1, cutoff)-share < share-s.drawn(edge, cutoff) {
		return edge - 1
	}
	return edge
}

// keepCoverage changes alpha so that a share of the level reaches cutoff.
func (r *rows) keepCoverage(share float64, cutoff byte) {
	s := r.survey()
	scarcer := min(share, 1-share)
	noise := math.Sqrt(scarcer / float64(len(s)))
	off := func(edge int) float64 { return math.Abs(s.drawn(edge, cutoff) - share) }
	if off(int(cutoff)) <= 0.02*scarcer+noise {
		return
	}
	edge := s.edgeFor(share, cutoff)
	// Where the pattern has blurred to an even grey, any edge draws all or nothing, or blotches.
	const near = 3
	if off(edge) > 0.2*scarcer+noise || s.drawn(max(edge-near, 1), cutoff)-s.drawn(min(edge+near, 255), cutoff) > 0.5 {
		r.addGrain()
		edge = r.survey().edgeFor(share, cutoff)
	}
	alpha := stretch(edge, int(cutoff))
	for i, marked := range r.outline {
		if marked {
			r.texels[4*i+3] = alpha[onOutline+int(r.texels[4*i+3])]
		}
	}
}

// addGrain spreads partial alphas apart, in an ordered dither that repeats as a texture does.
func (r *rows) addGrain() {
	bayer := [4][4]int{{0, 8, 2, 10}, {12, 4, 14, 6}, {3, 11, 1, 9}, {15, 7, 13, 5}}
	for y := range r.height {
		row := r.row(y)
		for x := range r.width {
			if alpha := int(row[4*x+3]); r.outline[y*r.width+x] {
				row[4*x+3] = byte(alpha + (2*bayer[y%4][x%4]-15)*min(alpha, 255-alpha)/16)
			}
		}
	}
}
