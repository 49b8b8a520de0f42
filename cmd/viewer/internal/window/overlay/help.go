package overlay

// help lists the controls in as few columns as the window's height allows, and in
// small print if it must.
func (c *canvas) help(groups []HelpGroup) {
	t := helpTable{style: body, pitch: 21, keysWidth: 116, width: 356}
	t.arrange(groups, min(c.height-6*margin, 460))
	if float64(len(t.columns))*t.width > c.width-4*margin {
		t = helpTable{style: small, pitch: 14, keysWidth: 92}
		t.arrange(groups, c.height-4*margin)
		t.width = min(300, (c.width-2*margin)/float64(len(t.columns)))
	}

	b := box{w: float64(len(t.columns))*t.width + margin, h: t.height + padding}
	b.x, b.y = (c.width-b.w)/2, max((c.height-b.h)/2, 0)
	c.round(b, wideCorner, card)
	for i, column := range t.columns {
		x, y := b.x+1.5*padding+float64(i)*t.width, b.y+padding/2
		right := x + t.width - 2*padding
		for _, group := range column {
			y += t.pitch
			c.text(x, y, t.style, ember, group.Name)
			for _, row := range group.Rows {
				y += t.pitch
				c.text(x, y, t.style, ink, c.fit(t.style, row.Keys, t.keysWidth-4))
				end := c.text(x+t.keysWidth, y, t.style, dimInk, c.fit(t.style, row.Action, right-x-t.keysWidth))
				if room := right - end - 8; room > 24 {
					c.textRight(right, y, t.style, blue, c.fit(t.style, row.Value, room))
				}
			}
			y += t.pitch / 2
		}
	}
}

type helpTable struct {
	style                   style
	pitch, keysWidth, width float64

	columns [][]HelpGroup
	height  float64
}

// arrange fills columns of at most a height, and never splits a group.
func (t *helpTable) arrange(groups []HelpGroup, limit float64) {
	used := 0.0
	for i, group := range groups {
		height := (float64(len(group.Rows)) + 1.5) * t.pitch
		if i == 0 || used+height > limit {
			t.columns, used = append(t.columns, nil), 0
		}
		last := &t.columns[len(t.columns)-1]
		*last, used = append(*last, group), used+height
		t.height = max(t.height, used)
	}
}
