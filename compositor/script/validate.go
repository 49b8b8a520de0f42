package script

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"
	"strings"
)

const (
	maxChannels   = 64
	maxQuadInputs = 8
	maxPixels     = 16384
	maxScale      = 16
	maxSamples    = 32
	maxLayers     = 256
	maxLevels     = 15
	maxExposed    = 4

	globalPrefix = "global_"
)

// Validate checks each definition by itself, as [Parse] and [Script.Link] do.
// How a workspace fits its nodes is checked only when it is linked.
func (s *Script) Validate() error {
	var r report
	v := validator{report: &r}
	nodes, workspaces, materials := nameSet{}, nameSet{}, nameSet{}
	for _, n := range s.Nodes {
		v.declare(nodes, "node", n.Name, n.Pos)
		v.in("node %q", n.Name).node(n)
	}
	for _, w := range s.Workspaces {
		v.declare(workspaces, "workspace", w.Name, w.Pos)
		v.in("workspace %q", w.Name).workspace(w)
	}
	for _, m := range s.Materials {
		v.declare(materials, "material", m.Name, m.Pos)
		v.in("material %q", m.Name).material(m)
	}
	jobs, shadowNodes := nameSet{}, nameSet{}
	for _, j := range s.Jobs {
		v.declare(jobs, "job", j.Name, j.Pos)
		v.in("job %q", j.Name).job(j)
	}
	for _, n := range s.ShadowNodes {
		v.declare(shadowNodes, "shadow node", n.Name, n.Pos)
		v.in("shadow node %q", n.Name).shadowNode(n)
	}
	return r.err()
}

// A validator prefixes each mistake with the definitions around it, because
// those written in code have no position.
type validator struct {
	report *report
	prefix string
}

func (v validator) in(format string, args ...any) validator {
	return validator{v.report, v.prefix + fmt.Sprintf(clipNames.Replace(format), args...) + ": "}
}

// clipNames keeps a huge name from being copied for everything inside it.
var clipNames = strings.NewReplacer("%q", "%.100q")

func (v validator) check(ok bool, pos Pos, format string, args ...any) bool {
	if !ok {
		v.report.errorf(pos, "%s"+format, append([]any{v.prefix}, args...)...)
	}
	return ok
}

// A nameSet holds where each name was declared.
type nameSet map[string]Pos

func (v validator) declare(names nameSet, what, name string, pos Pos) {
	earlier, taken := names[name]
	switch {
	case name == "":
		v.check(false, pos, "a %s has no name", what)
	case taken && earlier.Line > 0:
		v.check(false, pos, "%s %q is already declared, at %s", what, name, earlier)
	case taken:
		v.check(false, pos, "%s %q is already declared", what, name)
	default:
		names[name] = pos
	}
}

func isGlobal(texture string) bool { return strings.HasPrefix(texture, globalPrefix) }

func (v validator) node(n Node) {
	textures := nameSet{}
	declare := func(name string, pos Pos) {
		v.declare(textures, "texture", name, pos)
		v.check(!isGlobal(name), pos, "%q starts with %s, which is for a workspace's textures", name, globalPrefix)
	}
	v.check(max(len(n.Inputs), len(n.Outputs)) <= maxChannels, n.Pos, "more than %d channels", maxChannels)
	for i, in := range n.Inputs {
		if v.check(in.Name != "", in.Pos, "input channel %d is missing; channels have no gaps", i) {
			declare(in.Name, in.Pos)
		}
	}
	for _, t := range n.Textures {
		declare(t.Name, t.Pos)
		v.texture(t)
	}
	for i, out := range n.Outputs {
		if v.check(out.Name != "", out.Pos, "output channel %d is missing; channels have no gaps", i) &&
			v.check(!isGlobal(out.Name), out.Pos, "global texture %q cannot go through a channel", out.Name) {
			v.known(textures, out)
		}
	}
	v.buffers(n)
	views := nameSet{}
	for _, view := range n.Views {
		v.declare(views, "rtv", view.Name, view.Pos)
		v.in("rtv %q", view.Name).view(view, textures)
	}
	for _, t := range n.Targets {
		drawn := t.Texture
		if _, isView := views[t.Texture]; isView {
			drawn = "" // Link knows what it draws to
		} else if t.Texture != "" {
			v.known(textures, Ref{t.Texture, t.Pos})
		}
		v.check(t.Layer >= 0 && t.Layer < maxLayers, t.Pos, "slice %d is not from 0 to %d", t.Layer, maxLayers-1)
		for i, p := range t.Passes {
			v := v.in("target %q, pass %d", t.Texture, i+1)
			v.check(t.Texture != "" || !p.subject().hasTarget(), p.Pos, "%v needs a target with a name", p.Kind)
			v.pass(p, drawn, textures)
		}
	}
}

// known checks a use of a texture. Link checks the global ones.
func (v validator) known(textures nameSet, use Ref) {
	_, ok := textures[use.Name]
	v.check(ok || isGlobal(use.Name), use.Pos, "unknown texture %q", use.Name)
}

func (v validator) size(size Size, pos Pos) {
	v.check(size.Pixels >= 0 && size.Pixels <= maxPixels, pos, "size %d is not from 1 to %d", size.Pixels, maxPixels)
	v.check(size.Scale >= 0 && size.Scale <= maxScale, pos, "scale %v is not above 0 and at most %d", size.Scale, maxScale)
	v.check(size.Pixels == 0 || size.Scale == 0, pos, "a size has both pixels and a scale")
}

func (v validator) texture(t Texture) {
	v = v.in("texture %q", t.Name)
	v.size(t.Width, t.Pos)
	v.size(t.Height, t.Pos)
	v.check(formats.valid(t.Format), t.Pos, "unknown format %d", t.Format)
	v.check(t.Samples == AutoSamples || t.Samples <= maxSamples && t.Samples >= 0 && bits.OnesCount(uint(t.Samples)) <= 1,
		t.Pos, "msaa %d is not a power of two up to %d", t.Samples, maxSamples)
	v.depthPool(t.DepthPool, t.DepthFormat, t.Pos)
	v.check(textureKinds.valid(t.Kind), t.Pos, "unknown kind %d", t.Kind)
	v.check(!t.ReversedDepth || t.Format.isDepth() && t.Kind == Texture2D && t.Mipmaps == 0, t.Pos,
		"reversed_depth needs a depth format, with no slices or mipmaps")
	v.check(t.Layers >= 0 && t.Layers <= maxLayers, t.Pos, "%d slices are not from 1 to %d", t.Layers, maxLayers)
	v.check(t.Mipmaps >= AllMipmaps && t.Mipmaps <= maxLevels, t.Pos, "%d levels are not from 1 to %d", t.Mipmaps, maxLevels)
	v.check(t.Samples == 0 || t.Samples == 1 || t.Kind == Texture2D && (t.Mipmaps == 0 || t.Mipmaps == 1), t.Pos,
		"an array, a cube or a texture with mipmaps cannot be multisampled; an rtv can resolve into it")
}

func (v validator) depthPool(pool int, format Format, pos Pos) {
	v.check(pool >= 0, pos, "depth pool %d is negative", pool)
	v.check(format == TargetFormat || format.isDepth(), pos, "depth_format %v holds no depth", format)
}

func (v validator) pass(p Pass, target string, textures nameSet) {
	v.check(passKinds.valid(p.Kind), p.Pos, "unknown kind %d", p.Kind)
	v.check(conditions.valid(p.OnlyIf), p.Pos, "unknown condition %d", p.OnlyIf)
	v.check(loadActions.valid(max(p.Load.Colour, p.Load.Depth, p.Load.Stencil)), p.Pos, "unknown load action")
	v.check(storeActions.valid(max(p.Store.Colour, p.Store.Depth, p.Store.Stencil)), p.Pos, "unknown store action")
	v.check(p.NumInitial >= 0, p.Pos, "num_initial %d is negative", p.NumInitial)
	colour, depth := p.Load.ClearValues()
	v.check(finite(colour[:]...), p.Pos, "clear colour %v is not finite", colour)
	v.check(depth >= 0 && depth <= 1, p.Pos, "clear depth %v is not from 0 to 1", depth)
	for _, load := range p.Colours {
		v.check(loadActions.valid(load.Action), p.Pos, "unknown load action")
		v.check(load.Clear == nil || finite(load.Clear[:]...), p.Pos, "a clear colour is not finite")
	}
	v.viewport(p.Viewport, p.Pos)
	v.check(len(p.Expose) <= maxExposed, p.Pos, "more than %d textures are exposed", maxExposed)
	exposed := nameSet{}
	for _, e := range p.Expose {
		v.known(textures, e)
		v.shaderName(exposed, "exposed texture", e.Name, e.Pos)
	}

	v.check(warmUpModes.valid(p.Mode), p.Pos, "unknown mode %d", p.Mode)
	if p.Kind == WarmUp {
		v.check(p.subject() == RenderQuad || p.Quad.Material.Name == "" && len(p.Quad.Inputs) == 0, p.Pos,
			"a warm_up is for a scene, for a material with its inputs, or for a job")
	}
	switch p.subject() {
	case RenderScene:
		first, last := p.Scene.Queues()
		v.check(first >= 0 && first < last && last <= RenderQueues, p.Pos,
			"rq_first %d and rq_last %d select no render queue; rq_last is exclusive, and at most %d", first, last, RenderQueues)
		v.check(shadowUpdates.valid(p.Scene.ShadowUpdate), p.Pos, "unknown shadow update %d", p.Scene.ShadowUpdate)
		v.check(policies.valid(p.Scene.Policy), p.Pos, "unknown policy %d", p.Scene.Policy)
	case RenderQuad:
		v.check(p.Quad.Material.Name != "", p.Pos, "render_quad needs a material")
		v.check(normals.valid(p.Quad.Normals), p.Pos, "unknown quad_normals %d", p.Quad.Normals)
		v.inputs(p.Quad.Inputs, p.Pos, textures)
		for _, in := range p.Quad.Inputs {
			v.check(in.Name != target || target == "", in.Pos, "the quad reads %q, its own target", in.Name)
		}
	case Compute:
		v.dispatch(p.Dispatch, p.Pos, textures)
	case TextureCopy:
		if v.check(p.Copy.From.Name != "" && p.Copy.To.Name != "", p.Pos, "texture_copy needs an in and an out") {
			v.known(textures, p.Copy.From)
			v.known(textures, p.Copy.To)
		}
		v.check(p.Copy.FirstLevel >= 0 && p.Copy.Levels >= AllMipmaps, p.Pos, "mip_range is negative")
	case SetStencil:
		v.stencil(p.Stencil, p.Pos)
	case Custom:
		v.check(p.CustomID != "", p.Pos, "a custom pass needs an id")
		v.check(hints.valid(p.Hint), p.Pos, "unknown hint %d", p.Hint)
	case Clear, GenerateMipmaps:
	}
}

func (v validator) inputs(inputs []Ref, pos Pos, textures nameSet) {
	v.check(len(inputs) <= maxQuadInputs, pos, "more than %d inputs", maxQuadInputs)
	for i, in := range inputs {
		if v.check(in.Name != "", in.Pos, "input %d is missing; slots have no gaps", i) {
			v.known(textures, in)
		}
	}
}

func (v validator) viewport(p Viewport, pos Pos) {
	const edge = 1.001 // thirds are written with few digits
	v.check(p == Viewport{} || min(p.Left, p.Top) >= 0 && min(p.Width, p.Height) > 0 && max(p.Left+p.Width, p.Top+p.Height) <= edge,
		pos, "the rectangle %v %v %v %v does not lie between 0 and 1", p.Left, p.Top, p.Width, p.Height)
}

func (v validator) workspace(w Workspace) {
	textures, aliases := nameSet{}, nameSet{}
	for _, t := range w.Textures {
		v.declare(textures, "texture", t.Name, t.Pos)
		v.check(isGlobal(t.Name), t.Pos, "texture %q must start with %s", t.Name, globalPrefix)
		v.texture(t)
	}
	buffers := nameSet{}
	for _, b := range w.Buffers {
		v.buffer(buffers, b)
	}
	for _, a := range w.Aliases {
		v.declare(aliases, "node alias", a.Name, a.Pos)
	}
	for _, e := range w.Externals {
		v.check(e.Channel >= 0 && e.Channel < maxChannels, e.Pos, "external channel %d is not from 0 to %d", e.Channel, maxChannels-1)
	}
}

func (v validator) material(m Material) {
	hasFile, hasSource := m.Shader.Name != "", strings.TrimSpace(m.Source) != ""
	v.check(hasFile || hasSource, m.Pos, "needs a shader or a source")
	v.check(!hasFile || !hasSource, cmp.Or(m.Shader.Pos, m.Pos), "has both a shader and a source")
	v.check(blends.valid(m.Blend), m.Pos, "unknown blend %d", m.Blend)
	v.check(filters.valid(m.Filter), m.Pos, "unknown filter %d", m.Filter)

	names := nameSet{}
	for _, p := range m.Params {
		v.shaderName(names, "param", p.Name, p.Pos)
		v.check(len(p.Value) >= 1 && len(p.Value) <= 4 && finite(p.Value...), p.Pos, "param %q needs 1 to 4 finite numbers", p.Name)
	}
	for _, p := range m.Properties {
		v.shaderName(names, "property", p.Name, p.Pos)
	}
}

// templateNames are those that the GLSL around a quad's shader declares.
var templateNames = []string{"shade", "main", "pass", "material", "listener", "vUV", "outColor", "PI"}

// shaderName checks a name that will be written into GLSL.
func (v validator) shaderName(names nameSet, what, name string, pos Pos) {
	if !v.check(isIdentifier(name), pos, "%s %q is not a GLSL identifier", what, name) {
		return
	}
	isInput := name != "input" && strings.TrimRight(name, "0123456789") == "input"
	reserved := isInput || slices.Contains(templateNames, name) ||
		strings.HasPrefix(name, "gl_") || strings.HasPrefix(name, "kiln") || strings.Contains(name, "__")
	v.check(!reserved, pos, "%s name %q is reserved", what, name)
	v.declare(names, what, name, pos)
}
