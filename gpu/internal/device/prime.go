package device

import (
	"errors"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/internal/hal"
	"github.com/kiln-render/kiln/gpu/internal/mesa"
	"github.com/kiln-render/kiln/internal/psostate"
)

// A priming draw quicker than this generated no code.
const quickestCodeGeneration = 2 * time.Millisecond

// Prime decides whether to draw, and sees that the result reaches the render thread.
func (c *compiler) Prime(given gpu.Pipeline) error {
	d := c.device
	p, _ := given.(*pipeline)
	if p == nil || !p.liveOn(d) {
		return errors.New("gpu: Prime needs a live pipeline of this device")
	}
	if c != d.serial && !p.state.Compute {
		defer c.primeLiveSizes(p) // last, when a first frame has made its targets
	}
	return c.run(func() error {
		way, aside, key := d.info.Priming, c != d.serial, p.ledgerKey()
		if way == hal.PrimeNever || aside && (way == hal.PrimeSerially || d.ledger.PrimedEarlier(key)) {
			return nil
		}
		start := time.Now()
		err := c.inner.Prime(p.inner, func(queue hal.Queue, twin hal.Pipeline) error { return c.primer.run(queue, p, twin) })
		if err != nil || way != hal.PrimeThroughMesa {
			return err
		}
		if aside && time.Since(start) >= quickestCodeGeneration {
			mesa.AwaitCacheWrites()
		}
		d.ledger.Add(key)
		return nil
	})
}

// ledgerKey is 0 if the program has no identity that lasts between runs.
func (p *pipeline) ledgerKey() mesa.PipelineKey {
	if p.program.identity == 0 {
		return 0
	}
	return mesa.PipelineKey(xxh3.HashSeed(psostate.Append(nil, &p.state), p.program.identity))
}
