package shading

import (
	"math"
	"slices"

	"github.com/go-gl/mathgl/mgl32"
)

// The light map's layout, which Common/Lights_piece_ps.glsl describes.
const (
	firstShadowTexel = 1
	firstLightTexel  = firstShadowTexel + MaxShadowedLights + 1

	// A link's bits hold its light's number, its next link's texel, and flags. Exactly one
	// of directional and placed is set, so that they are an ordinary float's.
	lightBits, nextBits = 12, 17
	directionalFlag     = 1 << 29
	placedFlag          = 1 << 30
	shadowedFlag        = 1 << 31

	// maxLinks leaves room for the lights and the shadow maps.
	maxLinks = 1<<nextBits - 3*MaxLights
)

// lightMap holds the texels of kilnLightMap, and what it takes to fill them.
type lightMap struct {
	// lights starts with those of the shadow plan, in its order.
	lights       []chosenLight
	clusters     clusters
	texels       []mgl32.Vec4
	firstCluster int
}

// fill pushes the lights onto their clusters' lists, from the last to the first.
func (m *lightMap) fill(plan *ShadowPlan) {
	m.texels = append(m.texels[:0], make([]mgl32.Vec4, firstLightTexel)...)
	for i := range m.lights {
		m.texels = append(m.texels, m.lights[i].color, m.lights[i].cone)
	}
	m.texels = plan.appendMaps(append(m.texels, black.color, black.cone))
	m.texels[0] = (&chosenLight{lightUniforms: black}).link(len(m.lights))

	m.texels = append(m.texels, m.texels[0])
	tail := len(m.texels) - 1
	for i := range slices.Backward(m.lights) {
		if l := &m.lights[i]; l.shared() {
			m.push(tail, l.link(i))
		}
	}
	m.firstCluster = len(m.texels)
	for range m.clusters.count() {
		m.texels = append(m.texels, m.texels[tail])
	}
	row, column, offset := m.clusters.numbering(m.firstCluster)
	for _, s := range slices.Backward(m.clusters.spans) {
		link := m.lights[s.light].link(s.light)
		for y := s.Min.Y; y < s.Max.Y; y++ {
			for x := s.Min.X; x < s.Max.X; x++ {
				m.push(offset+y*row+x*column+s.slice, link)
			}
		}
	}
}

// push puts a link at the head of a list, which stays in its texel.
func (m *lightMap) push(head int, link mgl32.Vec4) {
	if old := m.texels[head]; old[3] != m.texels[0][3] {
		link[3] = math.Float32frombits(math.Float32bits(link[3]) | uint32(len(m.texels))<<lightBits)
		m.texels = append(m.texels, old)
	}
	m.texels[head] = link
}

// link returns one that ends a list.
func (l *chosenLight) link(number int) mgl32.Vec4 {
	var flags uint32 = placedFlag
	if l.position[3] == 0 {
		flags = directionalFlag
	}
	if l.shadowed {
		flags |= shadowedFlag
	}
	return l.position.Vec3().Vec4(math.Float32frombits(flags | uint32(number)))
}
