package scene

import (
	"github.com/go-gl/mathgl/mgl32"
	"github.com/go-gl/mathgl/mgl64"
)

// Digits are lost only where a node's translation cancels its parent's. So a branch
// that is far from the origin keeps its world matrix in doubles too, and its children
// are placed from that. All else stays in floats.

// affine64 is an affine in doubles.
type affine64 [3]mgl64.Vec4

func widenAffine(m *affine) (wide affine64) {
	for r := range m {
		wide[r] = mgl64.Vec4{float64(m[r][0]), float64(m[r][1]), float64(m[r][2]), float64(m[r][3])}
	}
	return wide
}

func (a *affine64) times(b *affine64) (m affine64) {
	for r := range m {
		for c := range m[r] {
			m[r][c] = a[r][0]*b[0][c] + a[r][1]*b[1][c] + a[r][2]*b[2][c]
		}
		m[r][3] += a[r][3]
	}
	return m
}

func (a *affine64) apply(point mgl64.Vec3) (moved mgl64.Vec3) {
	for r := range a {
		moved[r] = a[r][0]*point[0] + a[r][1]*point[1] + a[r][2]*point[2] + a[r][3]
	}
	return moved
}

func setTranslation(m *affine, t mgl64.Vec3) {
	m[0][3], m[1][3], m[2][3] = float32(t[0]), float32(t[1]), float32(t[2])
}

// precise is the digits that a node's Transform lacks. Each part counts only while
// the Transform has what it was rounded to, so setting that needs no thought of this.
type precise struct {
	translation mgl64.Vec3
	linear      mgl64.Mat3
	// rotation and scale are what linear was rounded to. No node has a zero rotation.
	rotation mgl32.Quat
	scale    mgl32.Vec3
}

func (p *nodePage) preciseAt(slot uint32) *precise {
	if p.precise == nil {
		return nil
	}
	return p.precise[slot]
}

func (p *nodePage) makePrecise(slot uint32) *precise {
	if p.precise == nil {
		p.precise = new([pageSize]*precise)
	}
	if p.precise[slot] == nil {
		p.precise[slot] = new(precise)
	}
	return p.precise[slot]
}

// refine takes from a model's matrix the parts that agree with a node's transform.
func (p *nodePage) refine(slot uint32, m *mgl64.Mat4) {
	const agreement = 1e-3 // a file's matrix may be a little sheared
	t, digits := &p.local[slot], p.makePrecise(slot)
	digits.translation, digits.linear = m.Col(3).Vec3(), m.Mat3()
	var rounded affine
	compose(&rounded, t)
	for c := range 3 {
		axis := widen(column(&rounded, c))
		if agrees := axis.Sub(digits.linear.Col(c)).Len() <= agreement*axis.Len(); !agrees {
			return
		}
	}
	digits.rotation, digits.scale = t.Rotation, t.Scale
}

// SetTranslation64 is [Scene.SetTranslation] in double precision, for places that
// are far from their parent. Transform returns it rounded, and setting that keeps it.
func (s *Scene) SetTranslation64(n Node, translation mgl64.Vec3) error {
	if err := s.SetTranslation(n, narrow(translation)); err != nil {
		return err
	}
	p, slot := s.nodeAt(n.index)
	p.makePrecise(slot).translation = translation
	return nil
}

func (p *nodePage) translation64(slot uint32) mgl64.Vec3 {
	rounded := &p.local[slot].Translation
	t := widen(*rounded)
	if digits := p.preciseAt(slot); digits != nil {
		for axis, x := range digits.translation {
			if float32(x) == rounded[axis] {
				t[axis] = x
			}
		}
	}
	return t
}

func (p *nodePage) local64(slot uint32) (m affine64) {
	var linear mgl64.Mat3
	if t, digits := &p.local[slot], p.preciseAt(slot); digits != nil && digits.rotation == t.Rotation && digits.scale == t.Scale {
		linear = digits.linear
	} else {
		turn := mgl64.Quat{W: float64(t.Rotation.W), V: widen(t.Rotation.V)}
		linear = turn.Scale(1 / turn.Len()).Mat4().Mat3().Mul3(mgl64.Diag3(widen(t.Scale)))
	}
	for r, x := range p.translation64(slot) {
		m[r] = linear.Row(r).Vec4(x)
	}
	return m
}

// WorldMatrix64 is [Scene.WorldMatrix] in double precision.
func (s *Scene) WorldMatrix64(n Node) (mgl64.Mat4, error) {
	p, slot := s.findNode(n)
	if p == nil {
		return mgl64.Mat4{}, ErrStaleHandle
	}
	m := p.local64(slot)
	for p.parent[slot] != none {
		p, slot = s.nodeAt(p.parent[slot])
		parent := p.local64(slot)
		m = parent.times(&m)
	}
	return mgl64.Mat4FromRows(m[0], m[1], m[2], mgl64.Vec4{3: 1}), nil
}

func (s *Scene) isFar(m *affine) bool {
	return abs(m[0][3]) > s.far || abs(m[1][3]) > s.far || abs(m[2][3]) > s.far
}

// farParent returns the world matrix of a node's parent, or nil if floats hold that well enough.
func (s *Scene) farParent(p *nodePage, slot uint32) *affine64 {
	if p.parent[slot] == none {
		return &s.aboveRoot
	}
	if p, slot = s.nodeAt(p.parent[slot]); s.isFar(&p.world[slot]) {
		return &p.farWorld[slot]
	}
	return nil
}

// world64 computes a node's world matrix from its parent's.
func (s *Scene) world64(p *nodePage, slot uint32) affine64 {
	local, parent := p.local64(slot), s.farParent(p, slot)
	if parent == nil {
		near := widenAffine(s.worldOf(p.parent[slot]))
		return near.times(&local)
	}
	return parent.times(&local)
}

// sharpen redoes the translation of a node whose world matrix has just been computed
// in floats. For a branch it writes to the page.
func (s *Scene) sharpen(p *nodePage, slot uint32) {
	world := &p.world[slot]
	if parent := s.farParent(p, slot); parent != nil {
		setTranslation(world, parent.apply(p.translation64(slot)))
	}
	if p.branches.has(slot) && s.isFar(world) {
		if p.farWorld == nil {
			p.farWorld = new([pageSize]affine64)
		}
		p.farWorld[slot] = s.world64(p, slot)
	}
}
