package vulkan

// #include "vk.h"
import "C"

import (
	"cmp"

	"github.com/kiln-render/kiln/gpu"
)

// queue records and submits one thread's commands: the render thread's, an
// uploader's or a priming worker's.
type queue struct {
	*logical
	port *port
	ring
	hazards
	encoder
	samplers map[gpu.Sampler]C.VkSampler
	text     []byte // scratch for names
	err      error  // the first since takeError
	lost     error
}

func newQueue(d *logical, p *port, batches int) (*queue, error) {
	q := &queue{logical: d, port: p, samplers: map[gpu.Sampler]C.VkSampler{}}
	if err := q.createBatches(batches); err != nil {
		q.destroyBatches()
		return nil, err
	}
	return q, nil
}

func (q *queue) close() error {
	err := q.waitForAll()
	q.destroyBatches()
	for _, sampler := range q.samplers {
		C.DestroySampler(q.api, sampler)
	}
	return err
}

// check is the function of that name, and remembers a lost device.
func (q *queue) check(doing string, r C.VkResult) error {
	err := check(doing, r)
	if result(r) == deviceLost && q.lost == nil {
		q.lost = err
	}
	return err
}

// fail keeps the first error, and reports whether err is one.
func (q *queue) fail(err error) bool {
	q.err = cmp.Or(q.err, err)
	return err != nil
}

func (q *queue) takeError() error {
	err := cmp.Or(q.lost, q.err)
	q.err = nil
	return err
}

// complete calls record in a batch of its own, and waits for the commands.
func (q *queue) complete(record func() error) error {
	if err := q.beginBatch(); err != nil {
		return err
	}
	q.fail(record())
	q.fail(q.submitBatch(0, 0))
	q.fail(q.waitForAll())
	return q.takeError()
}
