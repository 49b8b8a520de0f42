package pso

// reload is a change of generator in progress. Replacements are built beside the PSOs
// that they will replace, and are swapped in at once or not at all. That commits the
// reload. If it has begun with only the PSOs that are shown, the rest then follow one by one.
type reload struct {
	generator             Generator
	shownFirst, committed bool
	replacements          map[*Handle]*Handle
}

// ReloadStatus is how far a reload has come.
type ReloadStatus struct {
	// Awaited counts the replacements that the picture lacks, before it can change.
	// Behind counts those that other PSOs lack, after it has.
	Awaited, Behind int
	// Broken is the first error of one of the latter, which had worked.
	Broken error
}

// Reload starts to rebuild every PSO with another generator, in place of any
// reload in progress. The old ones keep drawing until FinishReload. A PSO whose
// text does not change costs only its expansion.
func (p *Pool) Reload(generator Generator) { p.startReload(&reload{generator: generator}) }

// ReloadShownFirst is a Reload that waits for, and can be refused by, only the PSOs
// that frames show, if any. Later calls of FinishReload replace the others, whether they fail or not.
func (p *Pool) ReloadShownFirst(generator Generator) {
	p.startReload(&reload{generator: generator, shownFirst: true})
}

func (p *Pool) startReload(r *reload) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.broken = nil
	p.switchReload(r)
}

func (p *Pool) switchReload(r *reload) {
	if p.abandonReload(); !p.closed {
		p.reload, r.replacements = r, map[*Handle]*Handle{}
		p.queueReplacements()
	}
}

// Show records that this frame draws with a PSO, as Need does too.
func (p *Pool) Show(h *Handle) { h.shownUntil = p.frame + 1 }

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
	if p.reload.committed {
		p.catchUp()
		return false, nil
	}
	complete, undrawn, err := p.reload.progress()
	switch {
	case err != nil:
	case undrawn != nil:
		// One a frame, or the frame of the swap would pay for every first draw.
		if err = p.adoptUnlocked(undrawn); err == nil {
			return false, nil
		}
	case !complete:
		return false, nil
	default:
		p.commitReload()
	}
	// Even after a refusal, an earlier reload may have some left to do.
	p.switchReload(&reload{generator: p.generator, committed: true})
	return true, err
}

// ReloadStatus follows FinishReload.
func (p *Pool) ReloadStatus() ReloadStatus {
	p.mu.Lock()
	defer p.mu.Unlock()
	status := ReloadStatus{Broken: p.broken}
	switch {
	case p.reload == nil:
	case p.reload.committed:
		status.Behind = len(p.reload.replacements)
	default:
		for _, next := range p.reload.replacements {
			status.Awaited += int(bit(next.Pending()))
		}
	}
	return status
}

func (p *Pool) adoptUnlocked(h *Handle) error {
	p.mu.Unlock()
	defer p.mu.Lock()
	return p.Adopt(h)
}

// hasOutcomeInUse reports that a reload must replace the handle's outcome.
func (h *Handle) hasOutcomeInUse() bool {
	return h.users > 0 && (h.state == ready || h.state == failed)
}

func (p *Pool) showsAny() bool {
	for _, h := range p.handles {
		if h.users > 0 && h.state == ready && h.shownUntil >= p.frame {
			return true
		}
	}
	return false
}

// queueReplacements follows the PSOs that come and go during a reload.
func (p *Pool) queueReplacements() {
	r := p.reload
	for h, next := range r.replacements {
		if !h.hasOutcomeInUse() || r.committed && !h.stale {
			p.dropReplacement(next)
			delete(r.replacements, h)
		}
	}
	// After a frame that failed before it drew, nothing in view could refuse a mistake.
	r.shownFirst = r.shownFirst && p.showsAny()
	for _, h := range p.handles {
		shown := h.shownUntil >= p.frame
		if h.stale && h.users == 0 && h.state == ready {
			p.evict(h)
		}
		if !h.hasOutcomeInUse() || r.committed && !h.stale || r.shownFirst && !shown {
			continue
		}
		next := r.replacements[h]
		if next == nil {
			next = &Handle{key: h.key, request: h.request, reload: r, users: 1}
			r.replacements[h] = next
			p.enqueue(next, Predicted)
		}
		if shown {
			p.promote(next, Urgent)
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
	for _, h := range p.handles {
		h.outdated, h.stale = h.state == building, h.state == ready || h.state == failed
	}
	for h, next := range p.reload.replacements {
		p.replace(h, next)
	}
}

// catchUp replaces the stale PSOs that it can, with one first draw at most.
func (p *Pool) catchUp() {
	r := p.reload
	var undrawn *Handle
	for h, next := range r.replacements {
		switch {
		case next.Pending():
		case h.Drawn() && next.state == ready && !next.Drawn():
			undrawn = next
		default:
			p.replace(h, next)
			p.dropReplacement(next)
			delete(r.replacements, h)
		}
	}
	if len(r.replacements) == 0 {
		p.reload = nil
	} else if undrawn != nil {
		_ = p.adoptUnlocked(undrawn) // a frame that draws with it will meet the same error
	}
}

// replace gives h the outcome of next, which takes the old one away with it.
func (p *Pool) replace(h, next *Handle) {
	next.outcome.Store(h.outcome.Swap(next.outcome.Load()))
	switch h.stale = false; {
	case h.state == failed && next.state == ready:
		p.stats.Failed--
		p.admit(h)
	case h.state == ready && next.state == failed:
		p.stats.Failed++
		p.resident.Remove(h.element)
		if h.state, h.element = failed, nil; p.broken == nil {
			p.broken = h.Err()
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
