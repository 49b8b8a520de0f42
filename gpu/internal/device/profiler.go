package device

import (
	"time"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/internal/hal"
	"github.com/kiln-render/kiln/internal/clock"
)

// span is the work between two timestamps. It has one of the reports.
type span struct {
	name    string
	encoded time.Time
	pass    func(gpu.PassTime)
	draw    func(time.Duration)
	// call is how long the draw took to encode, which is where Zink translates.
	call time.Duration
}

// profiler is a ring of spans. Span n has the timestamps 2n and 2n+1, and those
// that find no room go unmeasured.
type profiler struct {
	spans        []span
	oldest, open int
	// reportPass lasts until End. current is the open pass's span, if timing.
	reportPass func(gpu.PassTime)
	timing     bool
	current    int
	// epoch is the latest time that the device's clock can have started at, given
	// that no work starts before it is encoded.
	epoch time.Time
}

const maxSpans = hal.Timestamps / 2

// startSpan reports whether there was room.
func (d *Device) startSpan(s span) (index int, started bool) {
	p := &d.profiler
	if p.open == maxSpans || d.info.Clock == nil {
		return 0, false
	}
	if p.spans == nil {
		p.spans = make([]span, maxSpans)
	}
	index, s.encoded = (p.oldest+p.open)%maxSpans, clock.Now()
	p.spans[index] = s
	p.open++
	d.info.Clock.Stamp(2 * index)
	return index, true
}

func (d *Device) endSpan(index int) { d.info.Clock.Stamp(2*index + 1) }

// reportSpans comes when every span has been submitted.
func (d *Device) reportSpans() {
	for p := &d.profiler; p.open > 0; p.oldest, p.open = (p.oldest+1)%maxSpans, p.open-1 {
		start, took, complete := d.info.Clock.Read(2 * p.oldest)
		if !complete {
			return
		}
		s := p.spans[p.oldest]
		p.spans[p.oldest] = span{}
		if epoch := s.encoded.Add(-start); epoch.After(p.epoch) {
			p.epoch = epoch
		}
		if s.pass != nil {
			s.pass(gpu.PassTime{Name: s.name, Start: p.epoch.Add(start), Took: took})
		} else {
			s.draw(max(took, s.call))
		}
	}
}

// TimePasses implements gpu.Profiler.
func (d *Device) TimePasses(report func(gpu.PassTime)) { d.profiler.reportPass = report }

func (d *Device) startTiming(name string) {
	if p := &d.profiler; p.reportPass != nil {
		p.current, p.timing = d.startSpan(span{name: name, pass: p.reportPass})
	}
}

func (d *Device) endTiming() {
	if p := &d.profiler; p.timing {
		p.timing = false
		d.endSpan(p.current)
	}
}

// Rehearse implements gpu.Profiler. It draws one primitive with an empty scissor,
// so the time is the compiler's and not that of geometry or pixels.
func (d *Device) Rehearse(instances gpu.Buffer, report func(time.Duration)) bool {
	if !d.info.CompilesAfterDraw || !d.drawing("Rehearse") {
		return false
	}
	b := d.drawable(instances, 0, 1)
	if b == nil {
		return false
	}
	index, started := d.startSpan(span{draw: report})
	if !started {
		return false
	}
	primitive := d.scratch.mesh
	primitive.IndexCount = min(primitive.IndexCount, 3)
	d.backend.BindMesh(&primitive)
	start := clock.Now()
	d.info.Clock.Hidden(func() { d.backend.Draw(b.inner, 0, 1) })
	d.profiler.spans[index].call = clock.Since(start)
	d.endSpan(index)
	d.backend.BindMesh(&d.scratch.mesh)
	d.backend.SetViewport(d.bound.viewport)
	return true
}

// PipelineCacheHits implements gpu.Profiler.
func (d *Device) PipelineCacheHits() (hits, misses int) {
	if counts := d.info.CacheCounts; counts != nil {
		return int(counts.Hits.Load()), int(counts.Misses.Load())
	}
	return 0, 0
}
