package template

import (
	"errors"
	"sync"
)

// A trial is an expansion with this much of the limits, which is still far more
// than a shader needs.
const (
	trialIterations = maxIterations / 64
	trialWork       = maxWork / 32
)

// runaways remembers how a Set's templates have passed a limit. Getting there takes
// most of a second, and every PSO of a scene would do so in turn.
type runaways struct {
	mu sync.Mutex
	// byTrial has each failure under the one that its trial ended with.
	byTrial map[Error]Error
}

// trial returns where a request passes a trial's limits, if it does.
func (r *request) trial() (failure Error, failed bool) {
	e, props := Expander{request: *r, iterations: maxIterations - trialIterations, work: maxWork - trialWork}, new(Properties)
	r.restore(props)
	if err, ok := errors.AsType[*Error](e.run(props, true)); ok && e.ranAway {
		return *err, true
	}
	return Error{}, false
}

// remember comes after a request has passed a limit.
func (all *runaways) remember(r *request, failure Error) {
	sign, failed := r.trial()
	if !failed {
		return
	}
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.byTrial == nil {
		all.byTrial = map[Error]Error{}
	}
	all.byTrial[sign] = failure
}

// recognise returns the failure of an earlier request that began to run away as r does.
func (all *runaways) recognise(r *request) error {
	all.mu.Lock()
	none := all.byTrial == nil
	all.mu.Unlock()
	if none {
		return nil
	}
	sign, _ := r.trial()
	all.mu.Lock()
	defer all.mu.Unlock()
	if failure, known := all.byTrial[sign]; known {
		return &failure
	}
	return nil
}
