package vulkan

// #include "vk.h"
import "C"

import (
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/internal/hal"
)

// uploader has batches of its own, which go to a spare queue if there is one and
// between frames if not. It waits for them, so the frames need no semaphore.
type uploader struct {
	frames, own *queue
}

func (u *uploader) Attach() (err error) {
	u.own, err = newQueue(u.frames.logical, u.frames.uploads, framesInFlight)
	return err
}

func (u *uploader) Detach() {
	if u.own != nil {
		_ = u.own.close() // Every upload was waited for, and its error returned.
	}
}

func (u *uploader) NewTexture(desc gpu.TextureDesc, levels [][]byte) (hal.Texture, error) {
	q := u.own
	if desc.Format.Info().Depth && q.port != q.graphics { // Only a queue that draws can copy depth.
		var err error
		if q, err = newQueue(q.logical, q.graphics, 1); err != nil {
			return nil, err
		}
		defer func() { _ = q.close() }()
	}
	t, err := q.newTexture(desc)
	if err != nil {
		return nil, err
	}
	if err := q.complete(func() error {
		q.transition(t, copyTo)
		q.imageBarrier()
		for level, texels := range levels {
			size := len(texels) / desc.Layers
			for layer := range desc.Layers {
				q.copyRows(t, level, layer, 0, texels[layer*size:][:size])
			}
		}
		q.transition(t, handedOver)
		q.imageBarrier()
		return nil
	}); err != nil {
		t.free()
		return nil, err
	}
	t.queue, t.use = u.frames, sampled
	return t, nil
}

func (u *uploader) NewBuffer(desc hal.BufferDesc, data []byte) (hal.Buffer, error) {
	q := u.own
	b, err := q.newBuffer(desc)
	if err != nil {
		return nil, err
	}
	if b.desc.PerFrame {
		copy(b.memory.bytes()[b.padding:], data)
	} else if err := q.complete(func() error { q.copyBytes(b.store, b.padding, data); return nil }); err != nil {
		b.free()
		return nil, err
	}
	b.queue = u.frames
	return b, nil
}

// sharing lets the frames use what this queue makes, with no transfer of ownership.
func (q *queue) sharing(p *pins) (mode C.VkSharingMode, count C.uint32_t, families *C.uint32_t) {
	if q.port == q.graphics {
		return C.VK_SHARING_MODE_EXCLUSIVE, 0, nil
	}
	return C.VK_SHARING_MODE_CONCURRENT, 2, pinSlice(p, []C.uint32_t{q.graphics.family, q.port.family})
}
