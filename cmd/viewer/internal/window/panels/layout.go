package panels

import (
	"fmt"
	"image/color"
)

func rgba(hex uint32) color.NRGBA {
	return color.NRGBA{uint8(hex >> 24), uint8(hex >> 16), uint8(hex >> 8), uint8(hex)}
}

var (
	backdrop = rgba(0x1c1f25ff)
	card     = rgba(0x111318ff)
	well     = rgba(0x1e2129ff)
	raised   = rgba(0x323744ff)
	chosen   = rgba(0x4d3219ff)
	faintInk = rgba(0x5b6272ff)
	ink      = rgba(0xeceef2ff)
	dimInk   = rgba(0x9aa1b0ff)
	ember    = rgba(0xff9e45ff)
	blue     = rgba(0x5aa9f0ff)
	green    = rgba(0x63cf9aff)
	red      = rgba(0xff6259ff)
	// These are the tints of a general shader and of the last rung.
	magenta = rgba(0xe070e8ff)
	yellow  = rgba(0xf0dc5aff)
)

const (
	margin, padding = 12.0, 12.0
	lineHeight      = 18.0
	chipHeight      = 30.0
)

// button is a place that takes the pointer. Its functions may be nil.
type button struct {
	box
	control Control
	click   func()
	drag    func(y float64)
	wheel   func(notches float64)
}

func (c *canvas) button(b box, control Control) {
	c.buttons = append(c.buttons, button{box: b, control: control})
}

func (c *canvas) onClick(b box, click func()) {
	c.buttons = append(c.buttons, button{box: b, control: Card, click: click})
}

// card is the ground of a panel, which keeps clicks from the scene.
func (c *canvas) card(b box) {
	c.round(b, wideCorner, card)
	c.button(b, Card)
}

// layOut places the panels. A small window loses the panels that do not fit.
func (c *canvas) layOut(v *View) {
	if c.width < 8*margin || c.height < 8*margin {
		return
	}
	if v.Marker != nil {
		c.marker(v.Marker)
	}
	free, taken := box{margin, margin, c.width - 2*margin, c.height - 2*margin}, 0.0
	if v.Help != nil {
		taken = c.help(v.Help, free)
	} else if v.Inspector != nil {
		taken = c.inspector(v, free)
	}
	if free.x, free.w = free.x+taken, free.w-taken; taken > 0 && free.w < 12*margin {
		return
	}
	titleWidth := free.w
	if v.Monitor != nil {
		titleWidth -= c.monitor(v.Monitor, free)
	}
	if v.Title != "" && taken == 0 {
		c.title(v, box{free.x, free.y, titleWidth, c.titleHeight()})
	}

	// The rest stacks up from the bottom.
	bottom := footOf(free, free.w, chipHeight)
	used := 0.0
	if v.Hint != "" && taken == 0 && (v.Timeline == nil || free.w > c.Measure(body, v.Hint)+300) {
		used = c.hint(v.Hint, bottom) + margin
	}
	if v.Timeline != nil {
		b := footOf(free, min(560, free.w-used), chipHeight)
		b.x = max(b.x, free.x+used)
		c.timeline(v.Timeline, b)
	}
	if v.Timeline != nil || used > 0 {
		free.h -= chipHeight + 8
	}
	if v.Axes != nil {
		c.axes(v.Axes, free)
	}
	if v.Progress != nil {
		free.h -= c.progress(v.Progress, free) + 8
	}
	if v.Error != "" {
		free.h -= c.errorCard(v.Error, free) + 8
	}
	if v.Notice != "" {
		c.notice(v.Notice, free)
	}
}

// titleHeight leaves no room for the subtitle in a low window.
func (c *canvas) titleHeight() float64 {
	if c.height < 400 {
		return chipHeight
	}
	return chipHeight + 18
}

const titleIndent = padding + 14

// title is the inspector while that is closed.
func (c *canvas) title(v *View, b box) {
	width := c.Measure(strong, v.Title)
	if b.h > chipHeight {
		width = max(width, c.Measure(small, v.Subtitle))
	}
	b.w = min(b.w, width+titleIndent+padding)
	c.card(b)
	if c.heading(v, b); v.Warnings != "" {
		b = box{b.x, b.bottom() + 6, c.Measure(compact, v.Warnings) + titleIndent + padding, 24}
		c.round(b, wideCorner, card)
		c.round(box{b.x + padding, b.y + 8, 8, 8}, 4, yellow)
		c.Text(b.x+titleIndent, b.y+16, compact, yellow, v.Warnings)
		c.button(b, WarningsButton)
	}
}

func (c *canvas) heading(v *View, b box) {
	room := b.w - titleIndent - padding
	c.chevron(b.x+padding, b.y+chipHeight/2, v.Inspector != nil)
	c.Text(b.x+titleIndent, b.y+20, strong, ink, c.Fit(strong, v.Title, room))
	if b.h > chipHeight {
		c.Text(b.x+titleIndent, b.y+37, small, dimInk, c.Fit(small, v.Subtitle, room))
	}
	c.button(b, InspectorButton)
}

func (c *canvas) hint(text string, b box) (width float64) {
	text = c.Fit(body, text, b.w-2*padding)
	b.w = c.Measure(body, text) + 2*padding
	c.round(b, wideCorner, card)
	c.Text(b.x+padding, b.y+20, body, dimInk, text)
	c.button(b, HelpButton)
	return b.w
}

func (c *canvas) bar(b box, fraction float64) {
	c.round(b, tightCorner, raised)
	b.w *= min(max(fraction, 0), 1)
	c.round(b, tightCorner, ember)
}

func (c *canvas) timeline(t *Timeline, b box) {
	c.card(b)
	c.button(box{b.x, b.y, 34, b.h}, PlayButton)
	if icon := (box{b.x + 14, b.y + 9, 10, 12}); t.Playing {
		c.fill(box{icon.x, icon.y, 3, icon.h}, ink)
		c.fill(box{icon.right() - 4, icon.y, 3, icon.h}, ink)
	} else {
		c.triangle(icon, ink)
	}

	left, clock := b.x+36, fmt.Sprintf("%.2f / %.2f s", t.Time, t.Duration)
	if b.w > 360 {
		left = c.Text(left, b.y+20, body, ink, c.Fit(body, t.Name, 140)) + padding
	}
	// Room for the widest time, so that the track keeps its length.
	right := b.right() - 2*padding - c.Measure(small, fmt.Sprintf("%.2f / %.2[1]f s", t.Duration))
	c.textRight(b.right()-padding, b.y+19, small, dimInk, clock)
	if right > left && t.Duration > 0 {
		fraction := min(max(t.Time/t.Duration, 0), 1)
		c.bar(box{left, b.y + 12, right - left, 6}, fraction)
		c.round(box{left + fraction*(right-left) - 3, b.y + 8, 6, 14}, tightCorner, ink)
		c.button(box{left, b.y, right - left, b.h}, TimeTrack)
	}
}

// triangle points to the right.
func (c *canvas) triangle(b box, tint color.NRGBA) {
	for x, pixel := 0.0, 1/c.Scale(); x < b.w; x += pixel {
		inset := x / b.w * b.h / 2
		c.fill(box{b.x + x, b.y + inset, pixel, b.h - 2*inset}, tint)
	}
}

// footOf returns a box of a size, in the middle of the bottom of free.
func footOf(free box, width, height float64) box {
	return box{free.x + (free.w-width)/2, free.bottom() - height, width, height}
}

func (c *canvas) progress(p *Progress, free box) (height float64) {
	b := footOf(free, min(320, free.w), 46)
	c.round(b, wideCorner, card)
	c.Text(b.x+padding, b.y+20, body, ink, c.Fit(body, p.Label, b.w-2*padding))
	c.bar(box{b.x + padding, b.y + 29, b.w - 2*padding, 6}, p.Fraction)
	return b.h
}

// paragraph wraps text, and returns the width of its longest line.
func (c *canvas) paragraph(text string, limit float64, most int) (lines []string, width float64) {
	lines = c.Wrap(body, text, limit, most)
	for _, line := range lines {
		width = max(width, c.Measure(body, line))
	}
	return lines, width
}

func (c *canvas) notice(text string, free box) {
	lines, width := c.paragraph(text, min(600, free.w)-2*padding, 3)
	b := footOf(free, width+2*padding, padding+lineHeight*float64(len(lines)))
	c.round(b, wideCorner, raised)
	for i, line := range lines {
		c.textCentre(b.x+b.w/2, b.y+20+lineHeight*float64(i), body, ink, line)
	}
}

func (c *canvas) errorCard(text string, free box) (height float64) {
	const dismiss, indent = "Esc dismisses this", titleIndent
	lines, width := c.paragraph(text, min(680, free.w)-indent-padding, min(max(int((free.h-40)/lineHeight), 1), 10))
	b := footOf(free, max(width, c.Measure(small, dismiss))+indent+padding, 38+lineHeight*float64(len(lines)))
	c.round(b, wideCorner, card)
	c.round(box{b.x + 10, b.y + 10, 6, b.h - 20}, tightCorner, red)
	for i, line := range lines {
		c.Text(b.x+indent, b.y+24+lineHeight*float64(i), body, ink, line)
	}
	c.Text(b.x+indent, b.bottom()-12, small, dimInk, dismiss)
	c.button(b, ErrorCard)
	return b.h
}
