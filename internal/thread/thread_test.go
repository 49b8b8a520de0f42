package thread

import (
	"runtime"
	"testing"
)

func TestALockedGoroutineHasAnIDOfItsOwn(t *testing.T) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	own, others := Current(), make(chan ID)
	for range 100 {
		go func() { others <- Current() }()
		if other := <-others; other == own || other == 0 || Current() != own {
			t.Fatalf("this goroutine was on %d and is on %d; another is on %d", own, Current(), other)
		}
	}
}
