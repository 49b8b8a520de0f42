package scene

import (
	"math"

	"github.com/go-gl/mathgl/mgl32"
)

// Clearance returns the farthest that a perspective view's near plane can be without
// cutting a visible item, by their bounds. Of an item that is nearer than that, it gives up
// a hundredth of the item's size, or slack if that is less. It follows [Scene.Update].
func (s *Scene) Clearance(v *View, slack float32) float32 {
	s.refresh(nil)
	// The near plane's corners are so many times as far from the eye as its centre.
	spread := mgl32.Vec3{1 / v.Projection[0], 1 / v.Projection[5], 1}.Len()
	clearance, eye := float32(math.MaxFloat32), moved(v.Eye, v.Origin.Sub(s.origin))
	for page := range s.summaries {
		if bounds := s.summaries[page].bounds; bounds.Empty() || bounds.extent().distance(eye) >= clearance*spread {
			continue
		}
		p := s.items[page]
		for slot, state := range p.state[:s.slotsIn(page)] {
			if e := p.bounds[slot]; state <= stateGroup && e.half != (mgl32.Vec3{}) {
				if free := e.distance(eye) / spread; free < clearance {
					clearance = min(clearance, max(free, min(e.half.Len()/50, slack)))
				}
			}
		}
	}
	return clearance
}

// distance is 0 for a point inside.
func (e extent) distance(point mgl32.Vec3) float32 {
	var outside mgl32.Vec3
	for axis := range outside {
		outside[axis] = max(abs(point[axis]-e.center[axis])-e.half[axis], 0)
	}
	return outside.Len()
}
