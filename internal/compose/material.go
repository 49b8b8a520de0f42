package compose

import (
	"errors"
	"fmt"
	"strings"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/compositor/script"
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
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
	source  script.Pos
}

// sourcePiece holds the user's text alone, so that its lines are the file's.
const sourcePiece = "quad_source"

func (b *instantiator) materialOf(planned *script.PlanPass) *quadMaterial {
	switch {
	case planned.Material != nil:
		return scriptMaterial(planned.Material)
	case planned.Quad.Material.Name == "Kiln/ToneMap":
		return &quadMaterial{datablock: shading.ToneMapQuad(), multisampled: true}
	}
	// Samples cannot be filtered, so a copy that stretches needs them resolved first.
	from, to := b.views[planned.Inputs[0]].color, b.views[planned.Target].color
	return &quadMaterial{datablock: shading.CopyQuad(), multisampled: from.width == to.width && from.height == to.height}
}

func scriptMaterial(m *script.Material) *quadMaterial {
	d := &hlms.Datablock{Name: m.Name, Type: shading.QuadName}
	d.Macroblock.Depth = gpu.Depth{Compare: gpu.Always, ReadOnly: true}
	switch m.Blend {
	case script.BlendAlpha:
		d.Blendblock = hlms.AlphaBlend()
	case script.BlendAdd:
		d.Blendblock = hlms.Blendblock{SrcColor: gpu.One, DstColor: gpu.One, SrcAlpha: gpu.Zero, DstAlpha: gpu.One}
	}
	for _, p := range m.Params {
		var value mgl32.Vec4
		copy(value[:], p.Value)
		d.SetUniform("param_"+p.Name, value)
	}
	d.SetPiece("quad_shader", wrapper(m))
	d.SetPiece(sourcePiece, m.Source)

	q := &quadMaterial{datablock: d, source: m.SourcePos, partial: m.Blend != script.BlendOff || strings.Contains(m.Source, "discard")}
	if m.Filter == script.FilterNearest {
		q.filter = gpu.Nearest
	}
	return q
}

// wrapper returns the GLSL around a user's shader. Params are variables, not
// macros, so that one called x spoils neither uv.x nor a function's own x.
func wrapper(m *script.Material) string {
	var before, after, assign strings.Builder
	for _, p := range m.Params {
		fmt.Fprintf(&before, "%s %s;\n", [...]string{1: "float", "vec2", "vec3", "vec4"}[len(p.Value)], p.Name)
		fmt.Fprintf(&assign, "\t%s = material.param_%[1]s.%s;\n", p.Name, "xyzw"[:len(p.Value)])
	}
	for _, p := range m.Properties {
		fmt.Fprintf(&before, "#define %s %d\n", p.Name, p.Value)
		fmt.Fprintf(&after, "#undef %s\n", p.Name)
	}
	return fmt.Sprintf(`%s#define shade kilnShade
@insertpiece( %s )
#undef shade
%svec4 shade( vec2 kilnUV )
{
%s	return kilnShade( kilnUV );
}
`, &before, sourcePiece, &after, &assign)
}

// explain names the user's file in a compile error. Requests cannot hold that
// name, since they must be the same on every machine.
func (q *quadMaterial) explain(err error) error {
	var shaderErr *pso.ShaderError
	if q.source.Line == 0 || !errors.As(err, &shaderErr) {
		return err
	}
	// A fault that shows only after the user's text, such as a missing brace, gets its first line.
	line, column := 1, 1
	_, _ = fmt.Sscanf(shaderErr.Place, `piece "`+sourcePiece+`":%d:%d`, &line, &column)
	place := script.Pos{File: q.source.File, Line: q.source.Line + line - 1, Column: column}
	return &pso.ShaderError{Place: place.String(), Cause: shaderErr.Cause}
}
