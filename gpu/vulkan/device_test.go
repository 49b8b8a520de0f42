package vulkan

import (
	"testing"
)

func TestSteadyFramesDoNotAllocate(t *testing.T) {
	for name, push := range map[string]bool{"pushed": true, "pooled": false} {
		t.Run(name, func(t *testing.T) {
			s := newStage(t, openDevice(t, setup{adjust: func(a *adapter) { a.pushDescriptors = a.pushDescriptors && push }}), 8)
			c, err := s.NewCompiler()
			must(t, err)
			defer c.Detach()
			p, err := s.build(c, 0)
			must(t, err)
			for range framesInFlight {
				s.frame(t, p)
			}
			if allocations := testing.AllocsPerRun(20, func() { s.frame(t, p) }); allocations != 0 {
				t.Errorf("a frame allocates %v times", allocations)
			}
		})
	}
}
