package opengl

import (
	"errors"
	"fmt"

	"github.com/kiln-render/kiln/gpu"
)

// pipeline has no GL object of its own.
type pipeline struct {
	program *program
	state   gpu.PipelineState
}

func (p *pipeline) Release()                     { p.program.device.objects.release(p) }
func (p *pipeline) counter(r *gpu.Resident) *int { return &r.Pipelines }
func (p *pipeline) delete()                      {}

// checkState guards the tables in enums.go, since state may come from a file.
func checkState(s *gpu.PipelineState) error {
	switch blend, target := s.Blend, s.Target; {
	case s.Layout >= gpu.Layouts || int(s.Topology) >= len(topologies) || int(s.Depth.Compare) >= len(comparisons):
		return errors.New("unknown layout, topology or depth test")
	case int(max(blend.SrcColor, blend.DstColor, blend.SrcAlpha, blend.DstAlpha)) >= len(factors):
		return fmt.Errorf("unknown factor in %+v", blend)
	case target.Color > gpu.RGBA16F, target.Depth != gpu.NoFormat && target.Depth != gpu.Depth32F,
		target.Color == gpu.NoFormat && target.Depth == gpu.NoFormat:
		return fmt.Errorf("cannot draw to %+v", target)
	case len(s.Textures) > gpu.MaxTextures:
		return fmt.Errorf("%d texture slots, and the limit is %d", len(s.Textures), gpu.MaxTextures)
	}
	for _, slot := range s.Textures {
		if !validSampler(slot.Sampler) || slot.Shape.Format.TexelSize() == 0 {
			return fmt.Errorf("the texture slot %q has an unknown format or sampler", slot.Name)
		}
	}
	return nil
}
