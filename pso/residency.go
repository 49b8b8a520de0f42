package pso

import (
	"cmp"
	"slices"
)

// Touch marks a PSO as used by this frame.
func (p *Pool) Touch(h *Handle) { h.lastUsed = p.frame }

// Pin keeps Trim from freeing a PSO while it has users.
func (p *Pool) Pin(h *Handle) {
	p.mu.Lock()
	defer p.mu.Unlock()
	h.pinned = true
}

// Trim ends a frame. Drivers hold megabytes for each PSO, so it frees those over
// Options.MaxResident: first the ones with no users, then the longest unused, but
// none that this frame used. A freed PSO's handle stays valid and is pending again.
func (p *Pool) Trim() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if excess := p.stats.Resident - p.options.MaxResident; excess > 0 {
		for _, h := range p.handles {
			if h.state == ready && !h.pinned && h.lastUsed < p.frame {
				p.evictable = append(p.evictable, h)
			}
		}
		slices.SortFunc(p.evictable, func(a, b *Handle) int {
			return cmp.Or(cmp.Compare(min(a.users, 1), min(b.users, 1)), cmp.Compare(a.lastUsed, b.lastUsed))
		})
		for _, h := range p.evictable[:min(excess, len(p.evictable))] {
			p.evict(h)
		}
		clear(p.evictable)
		p.evictable = p.evictable[:0]
	}
	p.frame++
}

func (p *Pool) evict(h *Handle) {
	p.builder.discard(h.outcome.Swap(nil))
	h.state, h.predicted, h.stalled = dormant, false, false
	p.stats.Resident--
	p.forgetIfUnused(h)
}

// Adopt makes the render thread's first draw with a PSO now, if it is ready, so
// that no frame pays for it. The device must be between Begin and End.
func (p *Pool) Adopt(h *Handle) error {
	pipeline := h.Pipeline()
	if pipeline == nil || h.Drawn() {
		return nil
	}
	h.SetDrawn()
	if p.options.Workers == 0 {
		return nil // this thread primed it
	}
	return p.device.SerialCompiler().Prime(pipeline)
}
