package residency

import "container/list"

const (
	// graceFrames is how long an unused mesh or texture stays on the device.
	graceFrames = 120
	// graceBytes bounds the unused meshes, and likewise the textures, once they
	// have been so for blinkFrames. A program that makes new ones in every frame
	// would otherwise hold graceFrames of them.
	graceBytes  = 128 << 20
	blinkFrames = 8
	// objectBytes stands for what the driver spends on an object of any size.
	objectBytes = 16 << 10
)

// grace holds what has no users, the longest unused first.
type grace[T interface{ free() }] struct {
	idle  list.List
	bytes int64
}

type idler[T any] struct {
	value T
	since int
	bytes int64
}

// lease counts the users of one value.
type lease struct {
	users int
	idle  *list.Element
}

// acquire reports whether this is the only user.
func (g *grace[T]) acquire(l *lease) bool {
	g.remove(l)
	l.users++
	return l.users == 1
}

// release reports whether that was the last user.
func (g *grace[T]) release(l *lease, value T, frame int, bytes int64) bool {
	if l.users--; l.users > 0 {
		return false
	}
	l.idle = g.idle.PushBack(idler[T]{value, frame, bytes + objectBytes})
	g.bytes += bytes + objectBytes
	return true
}

// remove must be called by the value's free.
func (g *grace[T]) remove(l *lease) {
	if l.idle != nil {
		g.bytes -= g.idle.Remove(l.idle).(idler[T]).bytes
		l.idle = nil
	}
}

func (g *grace[T]) expire(frame int) {
	for g.idle.Len() > 0 {
		oldest := g.idle.Front().Value.(idler[T])
		if age := frame - oldest.since; age < blinkFrames || age < graceFrames && g.bytes <= graceBytes {
			return
		}
		oldest.value.free()
	}
}

// freeOldest reports whether there was anything to free.
func (g *grace[T]) freeOldest() bool {
	oldest := g.idle.Front()
	if oldest != nil {
		oldest.Value.(idler[T]).value.free()
	}
	return oldest != nil
}
