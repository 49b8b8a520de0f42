package scene

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/kiln-render/kiln/scene/internal/forest"
)

// checkedModel is what checking a model found out. Adding one cannot fail, so a
// bad model leaves the scene as it was.
type checkedModel struct {
	*Model
	forest.Forest
	shapes map[*Mesh]*shape
	skins  map[*Skin]bool
}

func (s *Scene) checkModel(m *Model) (*checkedModel, error) {
	trees, fault := forest.New(len(m.Nodes), func(i int) []int { return m.Nodes[i].Children })
	if fault != nil {
		return nil, fmt.Errorf("node %d %q: %s", fault.Node, m.Nodes[fault.Node].Name, fault.Cause)
	}
	c := &checkedModel{Model: m, Forest: trees, shapes: map[*Mesh]*shape{}, skins: map[*Skin]bool{}}
	for i, scene := range m.Scenes {
		for _, root := range scene.Roots {
			if !c.hasNode(root) {
				return nil, fmt.Errorf("scene %d: there is no node %d", i, root)
			}
		}
	}
	for i := range m.Nodes {
		if err := c.checkNode(&m.Nodes[i], s); err != nil {
			return nil, fmt.Errorf("node %d %q: %w", i, m.Nodes[i].Name, err)
		}
	}
	for i := range m.Controls {
		if err := m.Controls[i].check(m); err != nil {
			return nil, fmt.Errorf("control %d: %w", i, err)
		}
	}
	for i, animation := range m.Animations {
		for j := range animation.Channels {
			if err := c.checkChannel(&animation.Channels[j]); err != nil {
				return nil, fmt.Errorf("animation %d %q: channel %d: %w", i, animation.Name, j, err)
			}
		}
	}
	return c, nil
}

func (m *Model) hasNode(i int) bool { return i >= 0 && i < len(m.Nodes) }

func (c *checkedModel) checkNode(n *ModelNode, s *Scene) error {
	if !n.Transform.finite() {
		return errors.New("the transform is not finite")
	}
	if !allFinite(n.Weights...) {
		return errors.New("a morph weight is not finite")
	}
	for i := range n.Instances {
		if !n.Instances[i].finite() {
			return fmt.Errorf("the transform of instance %d is not finite", i)
		}
	}
	if err := errors.Join(n.Light.check(), n.Camera.check(), c.checkSkin(n.Skin)); err != nil {
		return err
	}
	for i := range n.Primitives {
		if err := c.checkPrimitive(&n.Primitives[i], n.Skin, s); err != nil {
			return fmt.Errorf("primitive %d: %w", i, err)
		}
	}
	return nil
}

func (c *checkedModel) checkPrimitive(p *Primitive, skin *Skin, s *Scene) error {
	if c.shapes[p.Mesh] == nil {
		shape, err := s.shapeOf(p.Mesh)
		if err != nil {
			return err
		}
		c.shapes[p.Mesh] = shape
	}
	if used := c.shapes[p.Mesh].jointsUsed(); skin != nil && used > len(skin.Joints) {
		return fmt.Errorf("mesh %q uses joint %d, but the skin has %d", p.Mesh.Name, used-1, len(skin.Joints))
	}
	if p.Datablock == nil {
		return errors.New("no datablock")
	}
	for _, variant := range p.variantIndices() {
		switch {
		case variant < 0 || variant >= len(c.Variants):
			return fmt.Errorf("there is no variant %d", variant)
		case p.Variants[variant] == nil:
			return fmt.Errorf("no datablock for variant %d", variant)
		}
	}
	return nil
}

// variantIndices is sorted, so that surface IDs are the same in every run.
func (p *Primitive) variantIndices() []int {
	if len(p.Variants) == 0 {
		return nil
	}
	return slices.Sorted(maps.Keys(p.Variants))
}

func (c *checkedModel) checkSkin(skin *Skin) error {
	if skin == nil || c.skins[skin] {
		return nil
	}
	c.skins[skin] = true
	if n := len(skin.InverseBind); n > 0 && n < len(skin.Joints) {
		return fmt.Errorf("skin: %d inverse bind matrices for %d joints", n, len(skin.Joints))
	}
	for i, joint := range skin.Joints {
		switch {
		case !c.hasNode(joint):
			return fmt.Errorf("skin: joint %d: there is no node %d", i, joint)
		case len(skin.InverseBind) > 0 && !allFinite(skin.InverseBind[i][:]...):
			return fmt.Errorf("skin: inverse bind matrix %d is not finite", i)
		}
	}
	return nil
}

func (c *checkedModel) checkChannel(ch *Channel) error {
	switch {
	case ch.Path == Controlled && (ch.Control < 0 || ch.Control >= len(c.Controls)):
		return fmt.Errorf("there is no control %d", ch.Control)
	case ch.Parameter < 0 || ch.Path == Controlled && ch.Parameter >= c.Controls[ch.Control].Parameters:
		return fmt.Errorf("there is no parameter %d", ch.Parameter)
	case ch.Path != Controlled && !c.hasNode(ch.Node):
		return fmt.Errorf("there is no node %d", ch.Node)
	case ch.Path > Controlled:
		return fmt.Errorf("unknown path %d", ch.Path)
	case ch.Interpolation > CubicSpline:
		return fmt.Errorf("unknown interpolation %d", ch.Interpolation)
	case len(ch.Times) == 0:
		return errors.New("no keys")
	case len(ch.Values) != len(ch.Times)*ch.valuesPerKey()*ch.width():
		return fmt.Errorf("%d values do not suit %d keys", len(ch.Values), len(ch.Times))
	}
	for i, time := range ch.Times {
		if !finite(time) || i > 0 && time < ch.Times[i-1] {
			return fmt.Errorf("the time of key %d, %v, falls or is not finite", i, time)
		}
	}
	return nil
}

func (l *Light) check() error {
	switch {
	case l == nil:
	case l.Kind > Spot:
		return fmt.Errorf("light: unknown kind %d", l.Kind)
	case !finite3(l.Color) || !allFinite(l.Intensity, l.Range, l.InnerCone, l.OuterCone):
		return errors.New("light: a value is not finite")
	}
	return nil
}

func (c *Camera) check() error {
	switch {
	case c == nil:
	case !allFinite(c.FOV, c.OrthoHeight, c.Near, c.Far, c.Aspect):
		return fmt.Errorf("camera %q: a value is not finite", c.Name)
	case c.FOV < 0:
		return fmt.Errorf("camera %q: the field of view, %v, is negative", c.Name, c.FOV)
	}
	return nil
}
