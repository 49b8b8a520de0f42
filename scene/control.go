package scene

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/kiln-render/kiln/hlms"
)

// Control derives a light, a camera or a material from parameters that
// [Controlled] channels animate. Its functions get a value for each parameter,
// which is empty while that is at rest. They run on the thread of every scene
// that holds the model, and only when a value has changed.
type Control struct {
	Parameters int
	// Rest has the parameters' values at rest, for blends whose weights sum to less
	// than 1. One that has none follows the layers that move it, in full.
	Rest [][]float32

	// Light and Camera replace those of Nodes, which are indices in Model.Nodes.
	// A result that is nil or cannot be used leaves the last one.
	Nodes  []int
	Light  func(values [][]float32) *Light
	Camera func(values [][]float32) *Camera

	// Uniforms sets those of Datablock, of which each instance draws with its own
	// copy. As long as it names no new ones, no PSO is built.
	Datablock *hlms.Datablock
	Uniforms  func(values [][]float32) []hlms.Uniform
}

func (c *Control) check(m *Model) error {
	if i := slices.IndexFunc(c.Nodes, func(node int) bool { return !m.hasNode(node) }); i >= 0 {
		return fmt.Errorf("there is no node %d", c.Nodes[i])
	}
	switch {
	case c.Parameters < 0:
		return fmt.Errorf("%d parameters", c.Parameters)
	case c.Uniforms != nil && c.Datablock == nil:
		return errors.New("uniforms for no datablock")
	}
	return nil
}

// rest returns one of a parameter's numbers, or NaN.
func (c *Control) rest(parameter, number int) float32 {
	if parameter < len(c.Rest) && number < len(c.Rest[parameter]) {
		return c.Rest[parameter][number]
	}
	return float32(math.NaN())
}

// controls is the state of an instance's.
type controls struct {
	values  [][][]float32 // by control, then parameter
	stale   []bool
	scratch []float32
	copies  map[*hlms.Datablock]*hlms.Datablock
}

func newControls(all []Control) (c controls) {
	if len(all) == 0 {
		return c
	}
	c.stale, c.copies = make([]bool, len(all)), map[*hlms.Datablock]*hlms.Datablock{}
	for _, control := range all {
		c.values = append(c.values, make([][]float32, control.Parameters))
		if control.Datablock != nil {
			c.copies[control.Datablock] = control.Datablock.Clone()
		}
	}
	return c
}

// own returns what the instance draws with in place of one of the model's datablocks.
func (c *controls) own(d *hlms.Datablock) *hlms.Datablock {
	if own := c.copies[d]; own != nil {
		return own
	}
	return d
}

// set gives a parameter those of its numbers that some layer moves.
func (c *controls) set(control, parameter int, numbers []blend) {
	c.scratch = c.scratch[:0]
	for i := 0; i < len(numbers) && numbers[i].weight > 0; i++ {
		c.scratch = append(c.scratch, numbers[i].value.x)
	}
	if old := &c.values[control][parameter]; !slices.Equal(*old, c.scratch) && allFinite(c.scratch...) {
		*old, c.stale[control] = append((*old)[:0], c.scratch...), true
	}
}

// applyControls follows the parameters that have changed.
func (in *Instance) applyControls() {
	s := in.scene
	for i, stale := range in.controls.stale {
		if !stale {
			continue
		}
		in.controls.stale[i], s.changed = false, true
		c, values := &in.model.Controls[i], in.controls.values[i]
		if c.Uniforms != nil {
			for _, u := range c.Uniforms(values) {
				in.controls.own(c.Datablock).SetUniform(u.Name, u.Value)
			}
		}
		var light *Light
		if c.Light != nil {
			light = c.Light(values)
		}
		var camera *Camera
		if c.Camera != nil {
			camera = c.Camera(values)
		}
		for _, index := range c.Nodes {
			a := in.attachmentOf(index)
			if a != nil && a.light != nil && light != nil && light.check() == nil {
				s.setLight(a.node, light)
			}
			if a != nil && a.camera != nil && camera != nil && camera.check() == nil {
				s.setCamera(a.node, camera)
			}
		}
	}
}

// attachmentOf returns nil for a node of the model that was left out or removed.
func (in *Instance) attachmentOf(index int) *attachment {
	if n, ok := in.Node(index); ok {
		return in.scene.attachmentOf(n)
	}
	return nil
}
