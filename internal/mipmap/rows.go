package mipmap

// rows is an RGBA8 picture whose rows are made as they are read, so that a level
// on the way to a smaller one takes no memory, and stays in the processor's cache.
type rows struct {
	width, height int
	// texels is the whole picture, tightly packed, if it exists.
	texels []byte
	// Otherwise fill makes a row, and the last two are remembered.
	fill   func(out []byte, y int)
	recent [2]struct {
		y      int
		texels []byte
	}
	// surveyed is the memory of the last survey.
	surveyed survey
	// outline marks the texels of a cut-out's level that its edges pass through.
	outline []bool
}

// row stays valid while only its neighbour is read. Reading is cheapest from the top down.
func (r *rows) row(y int) []byte {
	if r.texels != nil {
		return r.texels[4*y*r.width:][:4*r.width]
	}
	slot := &r.recent[y&1]
	if slot.texels == nil {
		slot.y, slot.texels = -1, make([]byte, 4*r.width)
	}
	if slot.y != y {
		slot.y = y
		r.fill(slot.texels, y)
	}
	return slot.texels
}

// whole returns all the rows, and keeps them.
func (r *rows) whole() []byte {
	if r.texels == nil {
		r.texels = make([]byte, 4*r.width*r.height)
		r.refill()
	}
	return r.texels
}

// refill makes again the rows that it keeps, and forgets the recent ones.
func (r *rows) refill() {
	r.recent[0].y, r.recent[1].y = -1, -1
	if r.texels != nil && r.fill != nil {
		for y := range r.height {
			r.fill(r.row(y), y)
		}
	}
}
