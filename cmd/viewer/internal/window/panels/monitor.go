package panels

import (
	"fmt"
	"image/color"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/cmd/viewer/internal/app"
	"github.com/kiln-render/kiln/pso"
)

const (
	barWidth     = 3.0
	monitorWidth = barWidth*GraphFrames + 2*padding
	// lanesHeight is the most that the lanes take, however many they are.
	lanesHeight = 72.0
	stallLines  = 5
)

// section is a part of the monitor.
type section struct {
	height float64
	draw   func(b box)
}

// monitor fills the top right of free with as many sections as fit, and returns
// the width that it takes.
func (c *canvas) monitor(m *Monitor, free box) (width float64) {
	const gap = 14
	if !m.Open || free.w < monitorWidth {
		return c.smallMonitor(m, free)
	}
	sections := []section{
		{96, func(b box) { c.graph(m.Frames, b) }},
		{36 + min(lanesHeight, 12*float64(len(m.Lanes))), func(b box) { c.lanes(m, b) }},
		{36, func(b box) { c.counts(m, b) }},
		{32, func(b box) { c.tiers(m, b) }},
		{42, func(b box) { c.policy(m.Policy, b) }},
	}
	if m.Stall != nil {
		sections = append(sections, c.stall(m.Stall))
	}
	panel := box{free.right() - monitorWidth, free.y, monitorWidth, 2*padding - gap}
	for i, s := range sections {
		if i > 0 && panel.h+s.height+gap > free.h-chipHeight-8 {
			sections = sections[:i]
			break
		}
		panel.h += s.height + gap
	}
	c.card(panel)
	c.chevron(panel.x+padding, panel.y+padding+6, true)
	c.button(box{panel.x, panel.y, panel.w, chipHeight}, MonitorButton)
	y := panel.y + padding
	for _, s := range sections {
		s.draw(box{panel.x + padding, y, panel.w - 2*padding, s.height})
		y += s.height + gap
	}
	return monitorWidth + margin
}

// smallMonitor is one line, which leaves the window to the model.
func (c *canvas) smallMonitor(m *Monitor, free box) (width float64) {
	frame, state, tint := "", app.Count(m.Built+m.Cached, "PSO"), dimInk
	if len(m.Frames) > 0 {
		frame = milliseconds(m.Frames[len(m.Frames)-1].Total)
	}
	if m.Pending > 0 {
		state, tint = fmt.Sprint(m.Pending, " pending"), ember
	}
	b := box{0, free.y, titleIndent + c.Measure(strong, "00.0 ms") + 8 + c.Measure(compact, state) + padding, chipHeight}
	if b.x = free.right() - b.w; b.w > free.w || b.w > c.width/2 {
		return 0
	}
	c.round(b, wideCorner, card)
	c.chevron(b.x+padding, b.y+chipHeight/2, false)
	c.Text(b.x+titleIndent, b.y+20, strong, blue, frame)
	c.textRight(b.right()-padding, b.y+20, compact, tint, state)
	c.button(b, MonitorButton)
	return b.w + margin
}

func milliseconds(d time.Duration) string {
	if d >= 100*time.Millisecond {
		return fmt.Sprintf("%d ms", d.Milliseconds())
	}
	return fmt.Sprintf("%.1f ms", d.Seconds()*1000)
}

type swatch struct {
	color color.NRGBA
	name  string
}

func (c *canvas) legend(x, baseline float64, swatches ...swatch) {
	for _, s := range swatches {
		c.round(box{x, baseline - 7, 7, 7}, tightCorner, s.color)
		x = c.Text(x+11, baseline, small, dimInk, s.name) + 10
	}
}

// graphTop returns the time at the graph's top: two frames at 60 Hz, doubled
// until the worst frame fits.
func graphTop(worst time.Duration) time.Duration {
	top := time.Second / 30
	for top < worst {
		top *= 2
	}
	return top
}

func (c *canvas) graph(frames []Frame, b box) {
	frames = frames[max(len(frames)-GraphFrames, 0):]
	var worst time.Duration
	for _, f := range frames {
		worst = max(worst, f.Total)
	}
	end := c.Text(b.x+titleIndent-padding, b.y+11, strong, ink, "Frame")
	if len(frames) > 0 {
		c.Text(end+8, b.y+11, strong, blue, milliseconds(frames[len(frames)-1].Total))
		c.textRight(b.right(), b.y+11, small, dimInk, "worst "+milliseconds(worst))
	}

	plot := box{b.x, b.y + 20, b.w, b.h - 38}
	c.round(plot, tightCorner, well)
	// The root keeps ordinary frames readable beside a stall a hundred times as long.
	top := graphTop(worst)
	height := func(d time.Duration) float64 { return max(plot.h*math.Sqrt(d.Seconds()/top.Seconds()), 1) }
	rise := func(x float64, d time.Duration, tint color.NRGBA) {
		c.fill(box{x, plot.bottom() - height(d), barWidth - 1, height(d)}, tint)
	}
	for i, f := range frames {
		x, tint := plot.right()-barWidth*float64(len(frames)-i), blue
		if f.Fallback {
			tint = yellow
		}
		rise(x, f.Total, tint)
		if f.Wait > 0 {
			rise(x, min(f.Wait, f.Total), red)
		}
	}
	c.fill(box{plot.x, plot.bottom() - height(time.Second/60), plot.w, 1}, rgba(0xffffff40))
	c.legend(b.x, b.bottom()-2, swatch{blue, "frame"}, swatch{yellow, "with fallbacks"}, swatch{red, "wait at gate"})
}

func phaseColor(phase pso.Phase) color.NRGBA {
	switch phase {
	case pso.Restore:
		return green
	case pso.Prime:
		return ember
	default:
		return blue
	}
}

func (c *canvas) lanes(m *Monitor, b box) {
	heading := "Workers"
	if m.Serial {
		heading = "Render thread (no workers)"
	}
	c.Text(b.x, b.y+11, strong, ink, heading)
	c.textRight(b.right(), b.y+11, small, dimInk, fmt.Sprint(LaneTime.Seconds(), " s"))

	pitch := (b.h - 36) / float64(len(m.Lanes))
	place := func(t time.Time) float64 {
		return b.right() - b.w*min(max(m.Now.Sub(t).Seconds()/LaneTime.Seconds(), 0), 1)
	}
	for i, spans := range m.Lanes {
		lane := box{b.x, b.y + 20 + pitch*float64(i), b.w, pitch * 0.75}
		c.round(lane, tightCorner, well)
		// Most phases are shorter than a pixel. Each gets one, unless it is taken.
		taken := b.x
		for _, span := range spans {
			left, right := max(place(span.Start), taken), place(span.End)
			if right > taken {
				taken = min(max(right, left+1), b.right())
				c.fill(box{left, lane.y, taken - left, lane.h}, phaseColor(span.Phase))
			}
		}
	}
	c.legend(b.x, b.bottom()-2, swatch{blue, "compile"}, swatch{ember, "priming draw"}, swatch{green, "from cache"})
}

func (c *canvas) counts(m *Monitor, b box) {
	type count struct {
		swatch
		value int
	}
	counts := [...]count{
		{swatch{ember, "pending"}, m.Pending}, {swatch{yellow, "fallback"}, m.Fallback}, {swatch{magenta, "general"}, m.General},
		{swatch{ink, "built"}, m.Built}, {swatch{green, "cached"}, m.Cached},
	}
	if m.Policy == kiln.Skip {
		counts[1] = count{swatch{red, "skipped"}, m.Skipped}
	}
	for i, n := range counts {
		if n.value == 0 {
			n.color = dimInk
		}
		centre := b.x + b.w*(float64(i)+0.5)/float64(len(counts))
		c.textCentre(centre, b.y+17, large, n.color, strconv.Itoa(n.value))
		c.textCentre(centre, b.y+33, small, dimInk, n.name)
	}
}

func (c *canvas) tiers(m *Monitor, b box) {
	c.Text(b.x, b.y+11, strong, ink, "Tiers")
	c.textRight(b.right(), b.y+11, small, dimInk, "specialize "+m.Specialize.String())
	if m.Tinted {
		c.legend(b.x, b.bottom()-2, swatch{magenta, "general shader"}, swatch{yellow, "last rung"}, swatch{dimInk, "own: no tint"})
	} else {
		c.Text(b.x, b.bottom()-2, small, dimInk, "I tints each item by what draws it")
	}
}

func (c *canvas) policy(current kiln.Policy, b box) {
	const width = 56.0
	c.Text(b.x, b.y+11, strong, ink, "While a PSO builds")
	row := box{b.x, b.y + 20, 3 * width, 22}
	c.round(row, tightCorner, well)
	for i, policy := range [...]kiln.Policy{kiln.Wait, kiln.Skip, kiln.Fallback} {
		cell, tint := box{row.x + width*float64(i), row.y, width, row.h}, dimInk
		if policy == current {
			c.round(cell, tightCorner, chosen)
			tint = ember
		}
		c.textCentre(cell.x+width/2, cell.y+15, strong, tint, policy.String())
		c.button(cell, WaitButton+Control(i))
	}
	cold := box{row.right() + 8, row.y, b.w - row.w - 8, row.h}
	c.round(cold, tightCorner, raised)
	c.textCentre(cold.x+cold.w/2, cold.y+15, body, ink, "start cold")
	c.button(cold, ColdButton)
}

func (c *canvas) stall(s *kiln.Stall) section {
	const pitch = 14
	text := fmt.Sprintf("Material %q", s.Material)
	if s.Mesh != "" {
		text += fmt.Sprintf(" on %q", s.Mesh)
	}
	text += fmt.Sprintf(", in %s.", s.Pass)
	if len(s.Differences) > 0 {
		text += " Differs from the nearest ready PSO in " + strings.Join(s.Differences, "; ")
	}
	lines := c.Wrap(small, text, monitorWidth-2*padding, stallLines)
	return section{16 + pitch*float64(len(lines)), func(b box) {
		c.Text(b.x, b.y+11, strong, ink, "Latest stall")
		c.textRight(b.right(), b.y+11, small, dimInk, fmt.Sprintf("%s, frame %d", s.Kind, s.Frame))
		for i, line := range lines {
			c.Text(b.x, b.y+28+pitch*float64(i), small, dimInk, line)
		}
	}}
}
