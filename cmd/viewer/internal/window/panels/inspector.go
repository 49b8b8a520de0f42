package panels

// Inspector is the panel that the title opens into.
type Inspector struct {
	Tabs []Tab
	// Lists share its height. With none, it shows Notes.
	Lists []List
	Notes []string
}

// Tab chooses what the inspector shows.
type Tab struct {
	Name   string
	Chosen bool
	Click  func()
}

const tabHeight, listGap = 22.0, 7.0

// inspector stands at the left, as tall as its lists need, and returns the width that it takes.
func (c *canvas) inspector(v *View, free box) (width float64) {
	in, b := v.Inspector, box{free.x, free.y, min(max(free.w/5, 232), 320, free.w), 0}
	lists := in.Lists
	if lists == nil {
		lists = []List{c.notes(in.Notes, b.w-2*padding-4)}
	}
	head := c.titleHeight() + tabHeight + 6
	rows := shareRows(lists, int((free.h-head-listGap*float64(len(lists)))/rowHeight))
	b.h = head
	for _, count := range rows {
		b.h += rowHeight*float64(count) + listGap
	}
	c.card(b)
	c.heading(v, box{b.x, b.y, b.w, c.titleHeight()})
	c.tabs(in.Tabs, box{b.x + 6, b.y + c.titleHeight(), b.w - 12, tabHeight})
	y := b.y + head
	for i, l := range lists {
		if i > 0 {
			c.fill(box{b.x, y - 4, b.w, 1}, raised)
		}
		c.list(l, box{b.x, y, b.w, rowHeight * float64(rows[i])})
		y += rowHeight*float64(rows[i]) + listGap
	}
	return b.w + margin
}

// shareRows deals rows out in turn to the lists that want more. Later lists get two at a time.
func shareRows(lists []List, room int) []int {
	rows := make([]int, len(lists))
	for before := room + 1; room > 0 && room < before; {
		before = room
		for i, l := range lists {
			dealt := min(min(i+1, 2), l.Len-rows[i], room)
			rows[i], room = rows[i]+dealt, room-dealt
		}
	}
	return rows
}

func (c *canvas) tabs(tabs []Tab, b box) {
	c.round(b, tightCorner, well)
	spare := b.w
	for _, tab := range tabs {
		spare -= c.Measure(compact, tab.Name)
	}
	for _, tab := range tabs {
		tint := dimInk
		if b.w = c.Measure(compact, tab.Name) + spare/float64(len(tabs)); tab.Chosen {
			c.round(b, tightCorner, chosen)
			tint = ember
		}
		c.textCentre(b.x+b.w/2, b.y+15, compact, tint, tab.Name)
		c.onClick(b, tab.Click)
		b.x += b.w
	}
}

// notes wraps paragraphs, of which every other one is dim.
func (c *canvas) notes(paragraphs []string, width float64) List {
	const longest = 12
	var rows []Row
	for i, paragraph := range paragraphs {
		for _, line := range c.Wrap(compact, paragraph, width, longest) {
			rows = append(rows, Row{Text: line, Dim: i%2 == 1})
		}
	}
	return ListOf("notes", rows)
}
