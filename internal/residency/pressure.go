package residency

import (
	"errors"

	"github.com/kiln-render/kiln/gpu"
)

// firstPause is for how many frames a budget stays lowered. Each try at the full
// one may blur the view again, so each later pause is four times as long.
const firstPause, longestPause = 300, 1 << 20

// pressure is what the device's refusals have done to the budget.
type pressure struct {
	configured int64
	// The budget is configured again from the frame regainAt on, unless that is 0.
	pause, regainAt int
	// unrelieved is the budget before the frame relievedAt began to lower it.
	unrelieved int64
	relievedAt int
	// hopeless is the least allocation that has failed with no texture left to give way.
	hopeless  int64
	warnedLow bool
}

// Relieve answers a device that has refused an allocation, of about so many
// bytes: it frees what has no users, or else lowers the texture budget. It reports
// whether another try is worth while.
func (s *Set) Relieve(bytes int64, cause error) bool {
	switch {
	case errors.Is(cause, gpu.ErrDeviceLost):
		return false
	case s.freeIdle():
		return true
	case s.onDevice() == 0 || s.hopeless > 0 && bytes >= s.hopeless:
		return false
	}
	if s.relievedAt != s.frame {
		s.relievedAt, s.unrelieved = s.frame, s.budget
	}
	before := s.used
	if s.lowerBudget(max(s.onDevice()-bytes, s.onDevice()/4), cause); s.used < before {
		return true
	}
	s.budget, s.hopeless = s.unrelieved, bytes
	return false
}

func (s *Set) regainBudget() {
	if s.regainAt > 0 && s.frame >= s.regainAt {
		s.budget, s.regainAt, s.hopeless = max(s.budget, s.configured), 0, 0
	}
}

// retreat answers a texture's failed allocation. Wrappers and other people's back
// ends have errors of their own, so any but a lost device counts as lack of memory.
func (s *Set) retreat(t *texture, bytes int64, cause error) error {
	if errors.Is(cause, gpu.ErrDeviceLost) {
		return cause
	}
	if before := s.budget; !s.freeIdle() {
		held := s.onDevice()
		if s.lowerBudget(max(held, (held+bytes)/2), cause); s.budget >= before {
			t.retryAt = s.frame + retryFrames
			return cause
		}
	}
	return s.pursueAll()
}

func (s *Set) freeIdle() (freed bool) {
	for s.idleMeshes.freeOldest() || s.idleTextures.freeOldest() {
		freed = true
	}
	return freed
}

// onDevice returns used without what has only been set aside.
func (s *Set) onDevice() int64 {
	bytes := s.used
	for j := range s.jobs {
		bytes -= j.reserved
	}
	return bytes
}

// lowerBudget leaves a margin, for targets and meshes that are yet to come.
func (s *Set) lowerBudget(available int64, cause error) {
	s.budget, s.settled = min(s.budget, available)/8*7, false
	if s.regainAt == 0 {
		s.pause = min(max(4*s.pause, firstPause), longestPause)
		s.regainAt = s.frame + s.pause
	}
	s.grantLevels()
	for j := range s.jobs {
		if j.reserved > 0 {
			j.withdraw()
		}
	}
	s.keepToBudget()
	if !s.warnedLow {
		s.warnedLow = true
		s.log.Warn("the device is out of memory, so the texture budget is lowered", "budget", s.budget, "cause", cause)
	}
}
