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
	if excess := p.resident.Len() - p.options.MaxResident; excess > 0 {
		for h := range each(&p.resident) {
			if !h.pinned && h.lastUsed < p.frame {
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

// admit makes a handle ready, given that its outcome is a success.
func (p *Pool) admit(h *Handle) {
	h.state, h.element = ready, p.resident.PushBack(h)
	if h.outcome.Load().pipeline.value.program.value.restored {
		p.stats.Restored++
	} else {
		p.stats.Built++
	}
	if h.request.State.Compute {
		p.stats.Compute++
	}
}

func (p *Pool) evict(h *Handle) {
	p.builder.discard(h.outcome.Swap(nil))
	p.resident.Remove(h.element)
	h.state, h.element, h.predicted, h.stalled, h.stale = dormant, nil, false, false, false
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
