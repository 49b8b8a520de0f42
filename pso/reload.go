package pso

// reload is a change of generator in progress. Replacements are built beside
// the PSOs that they will replace, and all are swapped in at once or none is.
type reload struct {
	generator    Generator
	replacements map[*Handle]*Handle
}

// Reload starts to rebuild every PSO with another generator, in place of any
// reload in progress. The old ones keep drawing until FinishReload. A PSO whose
// text does not change costs only its expansion.
func (p *Pool) Reload(generator Generator) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.abandonReload()
	if !p.closed {
		p.reload = &reload{generator: generator, replacements: map[*Handle]*Handle{}}
		p.queueReplacements()
	}
}

// FinishReload is to be called at each frame's start, after the device's Begin.
// It reports true once, when a reload has ended: with an error and nothing
// changed if a PSO that worked now fails, and otherwise with every PSO replaced.
func (p *Pool) FinishReload() (ended bool, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.reload == nil {
		return false, nil
	}
	p.queueReplacements()
	complete, undrawn, err := p.reload.progress()
	switch {
	case err != nil:
	case undrawn != nil:
		// One a frame, or the frame of the swap would pay for every first draw.
		p.mu.Unlock()
		err = p.Adopt(undrawn)
		p.mu.Lock()
		if err == nil {
			return false, nil
		}
	case !complete:
		return false, nil
	default:
		p.commitReload()
	}
	p.abandonReload()
	return true, err
}

// hasOutcomeInUse reports that a reload must replace the handle's outcome.
func (h *Handle) hasOutcomeInUse() bool {
	return h.users > 0 && (h.state == ready || h.state == failed)
}

// queueReplacements follows the PSOs that come and go during a reload.
func (p *Pool) queueReplacements() {
	for h, next := range p.reload.replacements {
		if !h.hasOutcomeInUse() {
			p.dropReplacement(next)
			delete(p.reload.replacements, h)
		}
	}
	for _, h := range p.handles {
		if h.hasOutcomeInUse() && p.reload.replacements[h] == nil {
			next := &Handle{key: h.key, request: h.request, reload: p.reload, users: 1}
			p.reload.replacements[h] = next
			p.enqueue(next, Predicted)
		}
	}
}

// progress also returns a replacement whose first draw is yet to be made, if any.
func (r *reload) progress() (complete bool, undrawn *Handle, err error) {
	complete = true
	for h, next := range r.replacements {
		switch {
		case next.Pending():
			complete = false
		case h.state == ready && next.state == failed:
			return false, nil, next.Err()
		case h.Drawn() && !next.Drawn():
			undrawn = next
		}
	}
	return complete, undrawn, nil
}

// commitReload does not wait for builds that are running, since a scene that
// streams may never be without one.
func (p *Pool) commitReload() {
	p.generator = p.reload.generator
	for h := range each(&p.resident) {
		if h.users == 0 {
			p.evict(h)
		}
	}
	for _, h := range p.handles {
		h.outdated = h.state == building
	}
	for h, next := range p.reload.replacements {
		// The replacement takes the old outcome away with it.
		next.outcome.Store(h.outcome.Swap(next.outcome.Load()))
		if h.state == failed && next.state == ready {
			p.stats.Failed--
			p.admit(h)
		}
	}
}

func (p *Pool) abandonReload() {
	if p.reload == nil {
		return
	}
	for _, next := range p.reload.replacements {
		p.dropReplacement(next)
	}
	p.reload = nil
}

func (p *Pool) dropReplacement(next *Handle) {
	next.users = 0
	p.cancel(next)
	p.builder.discard(next.outcome.Swap(nil))
}
