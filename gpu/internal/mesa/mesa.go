// Package mesa knows the habits of Mesa's drivers that no graphics API shows.
//
// Its software drivers generate machine code separately for each context or
// device. Code reaches one from another only through Mesa's disk cache, which
// threads of the lowest priority write in the background.
//
// Any goroutine may call this package. Outside Linux it finds nothing.
package mesa

import (
	"bytes"
	"os"
	"time"
)

const (
	// A write takes about a millisecond once it has a core. The bound is for a
	// machine so busy, or a disk so slow, that it does not get one.
	maxWait      = 2 * time.Second
	pollInterval = 200 * time.Microsecond
)

// AwaitCacheWrites returns once the code that Mesa has generated so far is in
// its disk cache, or after two seconds. It does not sleep if nothing is being
// written; when it does, that gives the writer a core.
func AwaitCacheWrites() {
	// Watching one thread takes less from the writer's core than searching them all.
	var writer string
	awaitIdle(func() bool {
		if writer == "" || !writing(writer) {
			writer = findWriter("/proc/self/task")
		}
		return writer != ""
	}, maxWait)
}

// awaitIdle wants two idle looks in a row, since a writer can be missed while
// it starts or waits for a lock.
func awaitIdle(busy func() bool, limit time.Duration) {
	deadline := time.Now().Add(limit)
	for idle := 0; idle < 2 && time.Now().Before(deadline); idle++ {
		if busy() {
			idle = -1
			time.Sleep(pollInterval)
		}
	}
}

// findWriter returns the stat file of a cache thread that has work, if any has.
func findWriter(tasks string) string {
	threads, _ := os.ReadDir(tasks)
	for _, thread := range threads {
		if stat := tasks + "/" + thread.Name() + "/stat"; writing(stat) {
			return stat
		}
	}
	return ""
}

// writing relies on a queued write waking its thread before the GL or Vulkan
// call returns, so that one which sleeps has no work.
func writing(statFile string) bool {
	stat, _ := os.ReadFile(statFile)
	// The line starts "tid (name) state", and the name may hold brackets.
	end := bytes.LastIndexByte(stat, ')')
	if end < 0 || end+2 >= len(stat) || !bytes.Contains(stat[:end], []byte("disk$")) {
		return false
	}
	return stat[end+2] == 'R' || stat[end+2] == 'D'
}
