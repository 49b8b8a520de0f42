package scene

import "math"

// Footprint estimates how large an item is in a view, from its bounds: the share of
// the picture that it covers, and how many of the picture's heights one unit of its
// mesh spans where it is nearest. Calls may run concurrently after [Scene.Update].
func (s *Scene) Footprint(item Visible, v *View) (share, zoom float32) {
	p, slot := s.itemAt(item.Item)
	half := &p.bounds[slot].half
	x, y, z := abs(v.View[2]), abs(v.View[6]), abs(v.View[10])
	silhouette := 4 * (x*half[1]*half[2] + y*half[0]*half[2] + z*half[0]*half[1])

	middle, nearest := float32(1), float32(1)
	if !v.Ortho {
		reach := x*half[0] + y*half[1] + z*half[2]
		middle, nearest = max(item.Depth, reach, v.Near), max(item.Depth-reach, v.Near)
	}
	across, up := abs(v.Projection[0])/2, abs(v.Projection[5])/2
	return min(silhouette*across*up/(middle*middle), 1), s.scaleOf(p, slot) * up / nearest
}

// BoundsOf returns an item's bounds, relative to [Scene.Origin], and how far the item
// reaches from their centre. Calls may run concurrently after [Scene.Update].
func (s *Scene) BoundsOf(item Visible) (box Box, radius float32) {
	p, slot := s.itemAt(item.Item)
	radius = p.bounds[slot].half.Len()
	if key := &s.surfaceAt(p, slot).key; !key.skinned && key.morph == nil {
		radius = min(radius, key.shape.radius*s.scaleOf(p, slot))
	}
	return p.bounds[slot].box(), radius
}

// scaleOf returns the most that an item's transform, or its first joint's, stretches an axis by.
func (s *Scene) scaleOf(p *itemPage, slot uint32) float32 {
	var m *affine
	switch source := p.source[slot]; {
	case source&sourceSkinned == 0:
		m = s.worldOf(source)
	case int(source&^sourceSkinned) < len(s.joints):
		m = &s.joints[source&^sourceSkinned]
	default:
		return 1
	}
	var longest float32
	for axis := range 3 {
		longest = max(longest, m[0][axis]*m[0][axis]+m[1][axis]*m[1][axis]+m[2][axis]*m[2][axis])
	}
	return float32(math.Sqrt(float64(longest)))
}

// AddedSince reports that a [Visible.Item] is newer than a [Scene.Version], and so
// is not the item that had its number then.
func (s *Scene) AddedSince(item uint32, version uint64) bool {
	p, slot := s.itemAt(item)
	return int32(p.added[slot]-uint32(version)) >= 0
}
