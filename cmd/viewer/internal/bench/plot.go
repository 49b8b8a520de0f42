package bench

import (
	"errors"
	"fmt"
	"image"
	"image/color"
	"math"
	"slices"

	"github.com/go-gl/mathgl/mgl32"
	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/gobold"
	"golang.org/x/image/font/gofont/goregular"

	"github.com/kiln-render/kiln/internal/demo"
)

// plot shows frame times. Each series has a panel of its own, on shared scales, since
// forty spikes would hide any line beneath them.
type plot struct {
	caption string
	series  []series
}

type series struct {
	name   string
	frames timedFrames
}

// The plot is twice the size at which a README shows it.
const (
	plotWidth, plotHeight = 1760, 760
	plotMargin, panelGap  = 40, 28
)

var (
	plotArea = image.Rect(160, 224, plotWidth-plotMargin, plotHeight-96)

	ink, faintInk = color.RGBA{31, 35, 40, 255}, color.RGBA{89, 99, 110, 255}
	paper, rule   = color.RGBA{246, 248, 250, 255}, color.RGBA{216, 222, 228, 255}
	// The palette is Okabe and Ito's, which colour-blind readers can tell apart.
	palette = [...]color.RGBA{{213, 94, 0, 255}, {230, 159, 0, 255}, {0, 114, 178, 255}, {0, 158, 115, 255}}
)

// plotter is a plot being drawn.
type plotter struct {
	canvas
	title, heading, body font.Face
	// lowest and highest are powers of ten of a millisecond.
	lowest, highest float64
	seconds         float64
}

func (p plot) draw() (image.Image, error) {
	d := plotter{canvas: canvas{image.NewRGBA(image.Rect(0, 0, plotWidth, plotHeight))}, lowest: 0, highest: 2, seconds: 1}
	var errs [3]error
	d.title, errs[0] = newFace(gobold.TTF, 36)
	d.heading, errs[1] = newFace(gobold.TTF, 28)
	d.body, errs[2] = newFace(goregular.TTF, 23)
	if err := errors.Join(errs[:]...); err != nil {
		return nil, err
	}
	const shortest = 0.01
	for _, s := range p.series {
		for _, f := range s.frames {
			power := math.Log10(max(f.MS, shortest))
			d.lowest, d.highest = min(d.lowest, math.Floor(power)), max(d.highest, math.Ceil(power))
			d.seconds = max(d.seconds, s.secondsAt(f))
		}
	}

	d.fill(d.Rect, color.White)
	d.text(d.title, ink, plotMargin, 62, left, fmt.Sprintf("Frame times while %d new kinds of material arrive", demo.StreamingKinds))
	d.text(d.body, faintInk, plotMargin, 102, left, p.caption+". Lower is better.")
	d.text(d.body, faintInk, (plotArea.Min.X+plotArea.Max.X)/2, plotHeight-24, centre, "seconds after the first frame")
	for power := d.lowest; power <= d.highest; power++ {
		if power != 1 { // the rule's label is there
			d.text(d.body, faintInk, plotArea.Min.X-14, int(d.y(math.Pow(10, power)))+8, right, fmt.Sprintf("%g ms", math.Pow(10, power)))
		}
	}
	d.text(d.body, ink, plotArea.Min.X-14, int(d.y(frameBudget))+8, right, fmt.Sprintf("%g ms", frameBudget))

	step := (plotArea.Dx() + panelGap) / max(len(p.series), 1)
	for i, s := range p.series {
		area := plotArea
		area.Min.X += i * step
		area.Max.X = area.Min.X + step - panelGap
		d.panel(area, s, palette[i%len(palette)])
	}
	return d.RGBA, nil
}

func (s series) secondsAt(f timedFrame) float64 {
	return (f.EndMS - s.frames[0].EndMS) / 1000
}

func (d *plotter) y(ms float64) float32 {
	share := max(math.Log10(ms)-d.lowest, 0) / (d.highest - d.lowest)
	return float32(float64(plotArea.Max.Y) - share*float64(plotArea.Dy()))
}

func (d *plotter) panel(area image.Rectangle, s series, paint color.Color) {
	x := func(seconds float64) float32 {
		return float32(float64(area.Min.X) + seconds/d.seconds*float64(area.Dx()))
	}
	d.fill(area, paper)
	for power := d.lowest; power <= d.highest; power++ {
		y := int(d.y(math.Pow(10, power)))
		d.fill(image.Rect(area.Min.X, y-1, area.Max.X, y+1), rule)
	}
	for seconds := 0.0; seconds < 0.97*d.seconds; seconds += tickStep(d.seconds) {
		at := int(x(seconds))
		d.fill(image.Rect(at, area.Max.Y, at+2, area.Max.Y+8), faintInk)
		d.text(d.body, faintInk, at+1, area.Max.Y+34, centre, fmt.Sprintf("%.3g", seconds))
	}

	points := make([]mgl32.Vec2, len(s.frames))
	for i, f := range s.frames {
		points[i] = mgl32.Vec2{x(s.secondsAt(f)), d.y(f.MS)}
	}
	d.line(points, 1.8, paint)
	const dash = 10
	for at, y := area.Min.X, int(d.y(frameBudget)); at < area.Max.X; at += 2 * dash {
		d.fill(image.Rect(at, y-1, min(at+dash, area.Max.X), y+1), ink)
	}

	summary := fmt.Sprintf("worst %s ms", number(worst(s.frames.times())))
	if slices.ContainsFunc(s.frames, func(f timedFrame) bool { return f.Skipped > 0 }) {
		summary += ", items missing"
	}
	d.fill(image.Rect(area.Min.X, area.Min.Y-68, area.Min.X+28, area.Min.Y-60), paint)
	d.text(d.heading, ink, area.Min.X+40, area.Min.Y-54, left, s.name)
	d.text(d.body, faintInk, area.Min.X, area.Min.Y-20, left, summary)
}

// tickStep returns a round step that divides a span into three to six.
func tickStep(span float64) float64 {
	step := math.Pow(10, math.Floor(math.Log10(span/6)))
	for _, factor := range [...]float64{1, 2, 5} {
		if span <= 6*step*factor {
			return step * factor
		}
	}
	return 10 * step
}
