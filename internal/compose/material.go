package compose

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/compositor/script"
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/hlms/template"
	"github.com/kiln-render/kiln/internal/shading"
	"github.com/kiln-render/kiln/pso"
)

// quadMaterial is a quad's shader, and where it came from.
type quadMaterial struct {
	datablock *hlms.Datablock
	filter    gpu.Filter
	// multisampled marks a shader that reads each sample of its input itself.
	multisampled bool
	// partial marks one that lets some of what the target held show.
	partial bool
	// declaresInputs marks one whose inputs the template leaves to it, and readsEngine
	// one that has the engineUniforms.
	declaresInputs, readsEngine bool
	// params are the datablock's first uniforms.
	params []script.Param
	source script.Pos
}

func (q *quadMaterial) checksDepth() bool { return q.datablock.Macroblock.Depth.Compare != gpu.Always }

const toneMapMaterial = "Kiln/ToneMap"

// sourcePiece holds the user's text alone, so that its lines are the file's.
const sourcePiece = "quad_source"

func (b *instantiator) builtIn(planned *script.PlanPass, p *pass, depthOnly bool) *quadMaterial {
	from, name := b.textures[planned.Inputs[0]], planned.Quad.Material.Name
	switch {
	case from.kind != gpu.Texture2D:
		b.errorf(planned.Pos, "material %q cannot read %q, which has slices", name, planned.Quad.Inputs[0].Name)
	case name == toneMapMaterial:
		return &quadMaterial{datablock: shading.ToneMapQuad(), multisampled: true}
	case depthOnly || from.isDepth():
		return &quadMaterial{datablock: shading.CopyDepthQuad(), multisampled: true}
	}
	// Samples cannot be filtered, so a copy that stretches needs them resolved first.
	to := p.color
	return &quadMaterial{
		datablock:    shading.CopyQuad(),
		multisampled: from.width == to.width && from.height == to.height && to.shift == 0 && p.viewport == script.Viewport{},
	}
}

// newMaterial returns what quads and jobs have in common.
func newMaterial(m *script.Material, hlmsType string, readsEngine bool) *quadMaterial {
	d := &hlms.Datablock{Name: m.Name, Type: hlmsType}
	d.Macroblock.Depth = gpu.Depth{Compare: gpu.Always, ReadOnly: true}
	for _, p := range m.Params {
		var value mgl32.Vec4
		copy(value[:], p.Value)
		d.SetUniform("param_"+p.Name, value)
	}
	d.SetPiece(sourcePiece, m.Source)
	q := &quadMaterial{datablock: d, source: m.SourcePos, params: m.Params, readsEngine: readsEngine || strings.Contains(m.Source, "kiln")}
	if q.readsEngine {
		for _, name := range engineUniforms {
			d.SetUniform(name, mgl32.Vec4{})
		}
	}
	if m.Filter == script.FilterNearest {
		q.filter = gpu.Nearest
	}
	return q
}

// normals are the GLSL of quad_normals.
var normals = map[script.Normals]string{
	script.ViewCorners:           "kilnViewPosition( kilnUV, 1.0 )",
	script.ViewCornersNormalized: "kilnViewPosition( kilnUV, 1.0 ) / material.kilnLens.w",
	script.ViewCornersLeftHanded: "kilnViewPosition( kilnUV, 1.0 ) / material.kilnLens.w * vec3( 1.0, 1.0, -1.0 )",
	script.WorldCorners:          "kilnWorldPosition( kilnUV, 1.0 )",
	script.WorldCornersCentered:  "kilnWorldVector( kilnViewPosition( kilnUV, 1.0 ) )",
	script.CameraDirection:       "kilnWorldVector( kilnViewPosition( kilnUV, 1.0 ) ) / material.kilnLens.w",
}

func scriptMaterial(planned *script.PlanPass, inputs, exposed []*target, writesDepth bool) *quadMaterial {
	m, normal := planned.Material, normals[planned.Quad.Normals]
	q := newMaterial(m, shading.QuadName, normal != "" || planned.Quad.Camera.Name != "" || planned.Reorient)
	q.partial = m.Blend != script.BlendOff || m.DepthCheck || strings.Contains(m.Source, "discard")
	if m.DepthCheck {
		q.datablock.Macroblock.Depth.Compare = gpu.LessEqual
		q.datablock.SetProperty("quad_far", 1)
	}
	switch m.Blend {
	case script.BlendAlpha:
		q.datablock.Blendblock = hlms.AlphaBlend()
	case script.BlendAdd:
		q.datablock.Blendblock = hlms.Blendblock{SrcColor: gpu.One, DstColor: gpu.One, SrcAlpha: gpu.Zero, DstAlpha: gpu.One}
	case script.BlendMultiply:
		q.datablock.Blendblock = hlms.Blendblock{SrcColor: gpu.DstColor, DstColor: gpu.Zero, SrcAlpha: gpu.Zero, DstAlpha: gpu.One}
	}

	w := wrap(m, q.readsEngine)
	if q.declaresInputs = len(exposed) > 0 || slices.ContainsFunc(inputs, func(t *target) bool { return t.glslKind() != "2D" || t.explicit }); q.declaresInputs {
		w.before = declareInputs(append(inputs, exposed...), planned.Expose) + w.before
	}
	if normal != "" {
		w.before += "vec3 kilnNormal;\n"
		w.assign += "\tkilnNormal = " + normal + ";\n"
	}
	result := "kilnShade( kilnUV )"
	if writesDepth {
		result = "vec4( gl_FragDepth = " + result + ".r )"
	}
	q.datablock.SetPiece("quad_shader", fmt.Sprintf(`%s#define shade kilnShade
@insertpiece( %s )
#undef shade
%svec4 shade( vec2 kilnUV )
{
%s	return %s;
}
`, w.before, sourcePiece, w.after, w.assign, result))
	return q
}

// jobMaterial gives a job's source, which is a template, its properties as such too.
func jobMaterial(job *script.Job, declarations string) *quadMaterial {
	q := newMaterial(&job.Material, shading.ComputeName, strings.Contains(job.Source, "@insertpiece"))
	q.declaresInputs = true
	for _, p := range job.Properties {
		q.datablock.SetProperty(p.Name, p.Value)
	}
	w := wrap(&job.Material, q.readsEngine)
	q.datablock.SetPiece("compute_shader", fmt.Sprintf(`%s%s#define main kilnJob
@insertpiece( %s )
#undef main
%svoid main()
{
%s	kilnJob();
}
`, declarations, w.before, sourcePiece, w.after, w.assign))
	return q
}

// declareInputs declares a sampler for each texture, of which the last are exposed. With
// explicit_resolve there may be any number of samples, so kilnSample_NAME reads them all alike.
func declareInputs(textures []*target, exposed []script.Ref) string {
	var text strings.Builder
	for i, t := range textures {
		name := inputName(i)
		if at := i - len(textures) + len(exposed); at >= 0 {
			name = exposed[at].Name
		}
		fmt.Fprintf(&text, "uniform sampler%s %s;\n", t.glslKind(), name)
		if t.explicit && t.kind == gpu.Texture2D {
			fmt.Fprintf(&text, "#define kilnSample_%s( texel, i ) texelFetch( %[1]s, texel, ( i ) * %d )\n", name, min(t.samples-1, 1))
		}
	}
	return text.String()
}

// wrapper is the GLSL before and after a user's shader, and what runs first.
type wrapper struct{ before, after, assign string }

// wrap makes params variables, not macros, so that one called x spoils neither
// uv.x nor a function's own x.
func wrap(m *script.Material, readsEngine bool) wrapper {
	var before, after, assign strings.Builder
	if readsEngine {
		before.WriteString("@insertpiece( kiln_script_functions )\n")
	}
	for _, p := range m.Params {
		fmt.Fprintf(&before, "%s %s;\n", [...]string{1: "float", "vec2", "vec3", "vec4"}[len(p.Value)], p.Name)
		fmt.Fprintf(&assign, "\t%s = material.param_%[1]s.%s;\n", p.Name, "xyzw"[:len(p.Value)])
	}
	for _, p := range m.Properties {
		fmt.Fprintf(&before, "#define %s %d\n", p.Name, p.Value)
		fmt.Fprintf(&after, "#undef %s\n", p.Name)
	}
	return wrapper{before.String(), after.String(), assign.String()}
}

// explain names the user's file in a compile error. Requests cannot hold that
// name, since they must be the same on every machine.
func (q *quadMaterial) explain(err error) error {
	if fault, ok := errors.AsType[*template.Error](err); ok && strings.Contains(fault.File, sourcePiece) {
		return &script.Error{Pos: q.place(fault.Line, fault.Column), Cause: fault.Message}
	}
	var shaderErr *pso.ShaderError
	if q.source.Line == 0 || !errors.As(err, &shaderErr) {
		return err
	}
	// A fault that shows only after the user's text, such as a missing brace, gets its first line.
	line, column := 1, 1
	_, _ = fmt.Sscanf(shaderErr.Place, `piece "`+sourcePiece+`":%d:%d`, &line, &column)
	return &pso.ShaderError{Place: q.place(line, column).String(), Cause: shaderErr.Cause, Hint: shaderErr.Hint}
}

func (q *quadMaterial) place(line, column int) script.Pos {
	return script.Pos{File: q.source.File, Line: q.source.Line + line - 1, Column: column}
}
