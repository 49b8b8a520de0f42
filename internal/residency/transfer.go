package residency

import (
	"sync"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/internal/schedule"
)

// stream is the contents of one buffer. With no data it gets none.
type stream struct {
	kind   gpu.BufferKind
	data   []byte
	buffer gpu.Buffer
}

// transfer fills new buffers: on the uploader's thread if it may, and otherwise in chunks.
type transfer struct {
	load    schedule.Load
	set     *Set
	streams []stream
	// finish takes over the buffers, or hears why there are none.
	finish func([]stream, error) error

	// reading is held while the uploader reads the streams' data.
	reading sync.Mutex
	// mu guards the rest until the load's Decode has returned.
	mu        sync.Mutex
	cancelled bool
	// next and offset say how far it has come.
	next, offset int
}

func (s *Set) newTransfer(streams []stream, offThread bool, finish func([]stream, error) error) *transfer {
	t := &transfer{set: s, streams: streams, finish: finish}
	t.load = schedule.Load{Upload: t.step, Light: true}
	if offThread && s.uploader.start() {
		t.load.Decode, t.load.Light = func() { s.uploader.run(t.fill) }, false
	}
	return t
}

// fill leaves to the render thread what it cannot make, since only that can make room.
func (t *transfer) fill(u gpu.Uploader) {
	t.reading.Lock()
	defer t.reading.Unlock()
	if t.isCancelled() {
		return
	}
	for i := range t.streams {
		var buffer gpu.Buffer
		if s := &t.streams[i]; len(s.data) > 0 {
			var err error
			if buffer, err = u.NewBuffer(s.kind, s.data); err != nil {
				return
			}
		}
		if !t.deliver(buffer) {
			return
		}
	}
}

func (t *transfer) isCancelled() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.cancelled
}

func (t *transfer) deliver(buffer gpu.Buffer) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.cancelled {
		if buffer != nil {
			t.set.uploader.orphan(buffer)
		}
		return false
	}
	t.streams[t.next].buffer = buffer
	t.next++
	return true
}

// step writes one chunk.
func (t *transfer) step() (done bool, err error) {
	for left := uploadChunk; t.next < len(t.streams); {
		s := &t.streams[t.next]
		if t.offset == len(s.data) {
			t.next, t.offset = t.next+1, 0
			continue
		}
		if left == 0 {
			return false, nil
		}
		if s.buffer == nil {
			if s.buffer, err = t.set.device.NewBuffer(s.kind, len(s.data)); err != nil {
				if s.buffer = nil; t.set.Relieve(int64(len(s.data)), err) {
					return false, nil
				}
				t.release()
				return true, t.finish(nil, err)
			}
		}
		size := min(left, len(s.data)-t.offset)
		s.buffer.Write(t.offset, s.data[t.offset:][:size])
		t.offset, left = t.offset+size, left-size
	}
	return true, t.finish(t.streams, nil)
}

// rush does all the steps of a transfer that is not off the thread.
func (t *transfer) rush() error {
	t.set.scheduler.Cancel(&t.load)
	for {
		if done, err := t.step(); done {
			return err
		}
	}
}

// cancel returns once the uploader has let go of the data, which its owner may then edit.
func (t *transfer) cancel() {
	t.set.scheduler.Cancel(&t.load)
	t.mu.Lock()
	t.cancelled = true
	t.release()
	t.mu.Unlock()
	t.reading.Lock()
	defer t.reading.Unlock()
}

func (t *transfer) release() {
	for _, s := range t.streams {
		releaseBuffers(s.buffer)
	}
}

func releaseBuffers(buffers ...gpu.Buffer) {
	for _, b := range buffers {
		if b != nil {
			b.Release()
		}
	}
}
