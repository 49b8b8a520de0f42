package compose

import (
	"fmt"
	"slices"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/compositor/script"
	"github.com/kiln-render/kiln/internal/tier"
	"github.com/kiln-render/kiln/scene"
)

// param names a param of a material or a job.
type param struct{ owner, name string }

// SetParam overrides a param that the workspace, or the one on its way, declares.
func (c *Compositor) SetParam(owner, name string, value mgl32.Vec4) error {
	key := param{owner, name}
	if !c.current.declares(key) && !c.next.declares(key) {
		return fmt.Errorf("the workspace has no material or job %q with a param %q", owner, name)
	}
	if !finite(value[:]) {
		return fmt.Errorf("param %q of %q: %v is not finite", name, owner, value)
	}
	old, set := c.params[key]
	c.params[key], c.edited = value, c.edited || !set || old != value
	return nil
}

// declares accepts nil.
func (in *instance) declares(p param) bool {
	if in == nil {
		return false
	}
	for pass := range in.config.Workspace.Plan().Passes {
		m := pass.Material
		if pass.Job != nil {
			m = &pass.Job.Material
		}
		if m != nil && m.Name == p.owner && slices.ContainsFunc(m.Params, func(own script.Param) bool { return own.Name == p.name }) {
			return true
		}
	}
	return false
}

// engineUniforms follow a script's params, for shaders/Common/Script_piece_all.glsl.
var engineUniforms = [...]string{"kilnRight", "kilnUp", "kilnBack", "kilnEye", "kilnLens", "kilnFrame"}

// setUniforms brings a script's shader up to date with the program and the frame.
func (q *quadPass) setUniforms() {
	c, m, shader := q.compositor, q.material, tier.Of(q.quad)
	for i, p := range m.params {
		if value, set := c.params[param{m.datablock.Name, p.Name}]; set {
			shader.SetUniform(m.datablock.Uniforms[i].Name, value)
		}
	}
	if !m.readsEngine {
		return
	}
	for i, value := range engineValues(&q.view, c.frame.Step, q.depthRead().reversed()) {
		shader.SetUniform(engineUniforms[i], value)
	}
}

func engineValues(v *scene.View, step float64, reversed bool) [len(engineUniforms)]mgl32.Vec4 {
	frame := mgl32.Vec4{float32(step)}
	if v.Ortho {
		frame[1] = 1
	}
	if reversed {
		frame[2] = 1
	}
	eye := v.Eye.Add(mgl32.Vec3{float32(v.Origin[0]), float32(v.Origin[1]), float32(v.Origin[2])})
	return [...]mgl32.Vec4{v.View.Row(0), v.View.Row(1), v.View.Row(2), eye.Vec4(1), {1 / v.Projection[0], 1 / v.Projection[5], v.Near, v.Far}, frame}
}
