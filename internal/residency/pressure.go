package residency

import (
	"errors"

	"github.com/kiln-render/kiln/gpu"
)

// Relieve answers a device that has refused an allocation, of about so many
// bytes: it frees what has no users, or else lowers the texture budget. It reports
// whether another try is worth while.
func (s *Set) Relieve(bytes int64, cause error) bool {
	before := s.used
	switch {
	case errors.Is(cause, gpu.ErrDeviceLost):
		return false
	case s.freeIdle():
		return true
	case s.onDevice() == 0:
		return false
	}
	s.lowerBudget(max(s.onDevice()-bytes, s.onDevice()/4), cause)
	return s.used < before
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
