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
	p.reload = &reload{generator: generator, replacements: map[*Handle]*Handle{}}
	p.advanceReload()
}

// FinishReload is to be called at each frame's start, after the device's Begin.
// It reports true once, when a reload has ended: with an error and nothing
// changed if a PSO that worked now fails, and otherwise with every PSO replaced.
func (p *Pool) FinishReload() (ended bool, err error) {
	// One a frame, or the frame of the swap would pay for every first draw.
	if next := p.unadoptedReplacement(); next != nil {
		if err := p.Adopt(next); err == nil {
			return false, nil
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.reload == nil {
		return false, nil
	}
	complete, err := p.advanceReload()
	if err == nil && !complete {
		return false, nil
	}
	if err == nil {
		p.commitReload()
	}
	p.abandonReload()
	return true, err
}

func (p *Pool) unadoptedReplacement() *Handle {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.reload == nil {
		return nil
	}
	for h, next := range p.reload.replacements {
		if next.state == ready && h.Drawn() && !next.Drawn() {
			return next
		}
	}
	return nil
}

// advanceReload queues replacements, also for PSOs that are newer than the reload.
func (p *Pool) advanceReload() (complete bool, err error) {
	complete = true
	for _, h := range p.handles {
		if h.users == 0 || h.state == dormant || h.state == queued {
			// A build that is running would publish text from the old generator.
			complete = complete && h.state != building
			continue
		}
		next := p.reload.replacements[h]
		if next == nil {
			next = &Handle{key: h.key, request: h.request, reload: p.reload}
			p.reload.replacements[h] = next
			p.enqueue(next, Predicted)
		}
		if h.state == ready && next.state == failed {
			return false, next.Err()
		}
		complete = complete && !h.Pending() && !next.Pending()
	}
	return complete, nil
}

func (p *Pool) commitReload() {
	p.generator = p.reload.generator
	for _, h := range p.handles {
		if h.state != ready && h.state != failed {
			continue
		}
		next := p.reload.replacements[h]
		if h.users == 0 {
			p.evict(h)
			continue
		}
		if h.state == failed && next.state == ready {
			h.state = ready
			p.stats.Failed--
			p.stats.Built++
			p.stats.Resident++
		}
		// The replacement takes the old outcome away with it.
		next.outcome.Store(h.outcome.Swap(next.outcome.Load()))
	}
}

func (p *Pool) abandonReload() {
	if p.reload == nil {
		return
	}
	for _, next := range p.reload.replacements {
		p.cancel(next)
		p.builder.discard(next.outcome.Swap(nil))
	}
	p.reload = nil
}
