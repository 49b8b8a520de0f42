package hlms

import (
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/kiln-render/kiln/hlms/template"
	"github.com/kiln-render/kiln/internal/thread"
)

// Tid identifies a thread that generates shaders. It is in [0, threads), so it
// can index a listener's own per-thread storage.
type Tid int

// NoTid is the render thread's own tid, which no worker shares.
const NoTid Tid = -1

// ErrWrongTid is what a call panics with if its tid is not the calling thread's.
// In a hook, that fails the PSO or the pass at hand and nothing else.
var ErrWrongTid = errors.New("wrong tid")

// slot is one tid's state.
type slot struct {
	owner atomic.Uint64

	properties template.Properties
	// pieces are sorted by name.
	pieces   []template.Piece
	expander template.Expander
	// generating tells tid 0 from NoTid when the render thread owns both.
	generating bool
}

func (s *slot) reset() {
	s.properties.Reset()
	s.pieces = s.pieces[:0]
}

// slot returns the state of a tid that the calling thread is entitled to.
func (h *Hlms) slot(tid Tid) *slot {
	h.checkRange(tid)
	own, ok := h.ownTid()
	switch {
	case !ok:
		panic(fmt.Errorf("%w: %s was used from a goroutine that has no tid; use it only in the hook that was given it", ErrWrongTid, tid))
	case own != tid:
		panic(fmt.Errorf("%w: %s was used where the caller's own is %s; pass along the tid that the hook was given, or NoTid if it has none", ErrWrongTid, tid, own))
	}
	return &h.slots[tid+1]
}

func (h *Hlms) checkRange(tid Tid) {
	if tids := len(h.slots) - 1; tid < NoTid || int(tid) >= tids {
		panic(fmt.Errorf("%w: %d is outside [0, %d)", ErrWrongTid, tid, tids))
	}
}

func (h *Hlms) ownTid() (Tid, bool) {
	caller := uint64(thread.Current())
	for i := 1; i < len(h.slots); i++ {
		if h.slots[i].owner.Load() == caller && h.slots[i].generating {
			return Tid(i - 1), true
		}
	}
	return NoTid, h.slots[0].owner.Load() == caller
}

// CallingTid finds the tid of the calling thread, for package compat. It panics
// with ErrWrongTid under ThreadingOn, or if the thread has none.
func (h *Hlms) CallingTid() Tid {
	if h.options.Threading == ThreadingOn {
		panic(fmt.Errorf("%w: threading mode on takes explicit tids only; use package hlms in place of hlms/compat", ErrWrongTid))
	}
	tid, ok := h.ownTid()
	if !ok {
		panic(fmt.Errorf("%w: the calling goroutine is neither the render thread nor a worker", ErrWrongTid))
	}
	return tid
}

// String returns "NoTid" or, say, "tid 2".
func (t Tid) String() string {
	if t == NoTid {
		return "NoTid"
	}
	return fmt.Sprintf("tid %d", int(t))
}
