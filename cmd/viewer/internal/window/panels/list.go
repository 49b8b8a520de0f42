package panels

import (
	"image/color"
	"math"

	"github.com/kiln-render/kiln/overlay"
)

// List is a column of rows that scrolls. Only the rows in view are asked for.
type List struct {
	// Name is what its place is remembered by.
	Name string
	Len  int
	Row  func(i int) Row
	// Reveal, unless nil, is a row to scroll to.
	Reveal *int
}

// ListOf returns a list of a few rows.
func ListOf(name string, rows []Row) List {
	return List{Name: name, Len: len(rows), Row: func(i int) Row { return rows[i] }}
}

// Row is a line of a list. What is nil or empty is left out.
type Row struct {
	Text, Value          string
	Heading, Chosen, Dim bool
	Depth                int
	// Keys stand before the text, and Swatch before the value.
	Keys   []string
	Swatch *color.NRGBA
	Click  func()
	// Open folds a branch of a tree, and Shown is its eye.
	Open, Shown *Switch
}

// Switch is a part of a row that takes a click of its own.
type Switch struct {
	On   bool
	Flip func()
}

const (
	rowHeight, indent = 20.0, 11.0
	rowsPerNotch      = 3
	// deepest keeps the names of a long chain of nodes in view.
	deepest = 8
)

// list draws as many whole rows as b holds.
func (c *canvas) list(l List, b box) {
	room := min(int(b.h/rowHeight), l.Len)
	if room < 1 {
		return
	}
	last := float64(l.Len - room)
	scrollTo := func(row float64) { c.scrolled[l.Name] = min(max(row, 0), last) }
	if scrollTo(c.scrolled[l.Name]); l.Reveal != nil {
		scrollTo(min(max(c.scrolled[l.Name], float64(*l.Reveal-room+1)), float64(*l.Reveal)))
	}
	first := int(math.Round(c.scrolled[l.Name]))
	c.buttons = append(c.buttons, button{box: b, control: Card, wheel: func(notches float64) { scrollTo(c.scrolled[l.Name] - notches*rowsPerNotch) }})
	for i := range room {
		c.row(l.Row(first+i), box{b.x + 4, b.y + rowHeight*float64(i), b.w - 12, rowHeight})
	}
	if room == l.Len {
		return
	}
	track := box{b.right() - 9, b.y, 9, rowHeight * float64(room)}
	thumb := max(track.h*float64(room)/float64(l.Len), 12)
	c.round(box{track.x + 3, track.y + (track.h-thumb)*float64(first)/last, 4, thumb}, 2, faintInk)
	c.buttons = append(c.buttons, button{box: track, control: Card, drag: func(y float64) { scrollTo(last * (y - track.y - thumb/2) / (track.h - thumb)) }})
}

func (c *canvas) row(r Row, b box) {
	font, tint, baseline := compact, ink, b.y+14
	switch {
	case r.Heading:
		font, tint = overlay.Font{Size: compact.Size, Bold: true}, ember
	case r.Chosen:
		c.round(b, tightCorner, chosen)
	case r.Dim:
		tint = dimInk
	}
	if r.Click != nil {
		c.onClick(b, r.Click)
	}

	left, right := b.x+8+indent*float64(min(r.Depth, deepest)), b.right()-4
	if r.Open != nil {
		c.chevron(left-indent, b.y+b.h/2, r.Open.On)
		c.onClick(box{left - indent - 6, b.y, indent + 6, b.h}, r.Open.Flip)
	}
	if r.Keys != nil {
		c.keycaps(left, baseline, b.h-3, r.Keys)
		left += keysWidth
	}
	if r.Shown != nil {
		c.eye(right-9, b.y+b.h/2, r.Shown.On)
		c.onClick(box{right - 18, b.y, 22, b.h}, r.Shown.Flip)
		right -= 18
	}
	// In a tree, the name matters more.
	if r.Value != "" && (r.Shown == nil || c.Measure(font, r.Text)+c.Measure(compact, r.Value)+8 <= right-left) {
		// The text keeps what it needs, up to about half.
		value := c.Fit(compact, r.Value, right-left-min(c.Measure(font, r.Text)+8, 0.6*(right-left)))
		valueInk := dimInk
		if r.Click != nil && r.Shown == nil {
			valueInk = blue
		} else if r.Dim && r.Shown == nil {
			valueInk = ink
		}
		c.textRight(right, baseline, compact, valueInk, value)
		right -= c.Measure(compact, value) + 6
	}
	if r.Swatch != nil {
		c.round(box{right - 10, b.y + 5, 10, 10}, tightCorner, *r.Swatch)
		right -= 16
	}
	c.Text(left, baseline, font, tint, c.Fit(font, r.Text, right-left))
}

// chevron points down if what it stands before is open, and otherwise to the right.
func (c *canvas) chevron(left, middle float64, open bool) {
	if !open {
		c.triangle(box{left + 1, middle - 4, 5, 8}, dimInk)
		return
	}
	for y, pixel := 0.0, 1/c.Scale(); y < 4; y += pixel {
		c.fill(box{left - 1 + y, middle - 2 + y, 8 - 2*y, pixel}, dimInk)
	}
}

func (c *canvas) eye(left, middle float64, open bool) {
	if open {
		c.round(box{left, middle - 4, 8, 8}, 4, dimInk)
	} else {
		c.fill(box{left, middle - 1, 8, 2}, faintInk)
	}
}
