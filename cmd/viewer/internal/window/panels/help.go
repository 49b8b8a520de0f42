package panels

import "github.com/kiln-render/kiln/overlay"

// helpTable is the list of controls, in columns.
type helpTable struct {
	font                    overlay.Font
	pitch, keysWidth, width float64

	columns [][]HelpGroup
	height  float64
}

// arrange fills columns of at most a height, and never splits a group.
func (t *helpTable) arrange(groups []HelpGroup, limit float64) {
	used := 0.0
	for i, group := range groups {
		height := float64(len(group.Rows)+1)*t.pitch + helpGap
		if i == 0 || used+height > limit {
			t.columns, used = append(t.columns, nil), 0
		}
		last := &t.columns[len(t.columns)-1]
		*last, used = append(*last, group), used+height
		t.height = max(t.height, used)
	}
}

const helpGap, keysWidth = 6, 100

// help stands at the left, so that the keys can be tried while it is read. It takes
// as few columns as it can, in small print or scrolling if it must, and returns its width.
func (c *canvas) help(groups []HelpGroup, free box) (width float64) {
	t := helpTable{font: body, pitch: 18, keysWidth: 108, width: 330}
	t.arrange(groups, free.h-padding)
	if float64(len(t.columns))*t.width > free.w {
		t = helpTable{font: small, pitch: 15, keysWidth: keysWidth}
		t.arrange(groups, free.h-padding)
		t.width = min(290, free.w/float64(len(t.columns)))
	}
	if t.width < 240 || t.height+padding > free.h {
		return c.helpList(groups, free)
	}

	b := box{free.x, free.y, float64(len(t.columns)) * t.width, t.height + padding}
	c.card(b)
	for i, column := range t.columns {
		x, y := b.x+padding+float64(i)*t.width, b.y+3
		right := x + t.width - 2*padding
		for _, group := range column {
			y += t.pitch
			c.Text(x, y, t.font, ember, group.Name)
			for _, row := range group.Rows {
				y += t.pitch
				c.keycaps(x, y, t.pitch-2, row.Keys)
				end := c.Text(x+t.keysWidth, y, t.font, dimInk, c.Fit(t.font, row.Action, right-x-t.keysWidth))
				if room := right - end - 8; room > 16 {
					c.textRight(right, y, t.font, blue, c.Fit(t.font, row.Value, room))
				}
			}
			y += helpGap
		}
	}
	return b.w + margin
}

func (c *canvas) helpList(groups []HelpGroup, b box) (width float64) {
	var rows []Row
	for _, group := range groups {
		rows = append(rows, Row{Text: group.Name, Heading: true})
		for _, row := range group.Rows {
			rows = append(rows, Row{Keys: row.Keys, Text: row.Action, Value: row.Value, Dim: true})
		}
	}
	b.w = min(b.w, 330)
	c.card(b)
	c.list(ListOf("help", rows), box{b.x, b.y + 6, b.w, b.h - 12})
	return b.w + margin
}

func (c *canvas) keycaps(x, baseline, height float64, keys []string) {
	for _, key := range keys {
		b := box{x, baseline - 4 - height/2, max(c.Measure(small, key)+8, 19), height}
		c.round(b, tightCorner, raised)
		c.textCentre(b.x+b.w/2, baseline, small, ink, key)
		x = b.right() + 3
	}
}
