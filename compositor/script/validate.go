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
	for _, t := range n.Targets {
		v.known(textures, Ref{t.Texture, t.Pos})
		for i, p := range t.Passes {
			v.in("target %q, pass %d", t.Texture, i+1).pass(p, t.Texture, textures)
		}
	}
}

// known checks a use of a texture. Link checks the global ones.
func (v validator) known(textures nameSet, use Ref) {
	_, ok := textures[use.Name]
	v.check(ok || isGlobal(use.Name), use.Pos, "unknown texture %q", use.Name)
}

func (v validator) texture(t Texture) {
	v = v.in("texture %q", t.Name)
	for _, size := range []Size{t.Width, t.Height} {
		v.check(size.Pixels >= 0 && size.Pixels <= maxPixels, t.Pos, "size %d is not from 1 to %d", size.Pixels, maxPixels)
		v.check(size.Scale >= 0 && size.Scale <= maxScale, t.Pos, "scale %v is not above 0 and at most %d", size.Scale, maxScale)
		v.check(size.Pixels == 0 || size.Scale == 0, t.Pos, "a size has both pixels and a scale")
	}
	v.check(formats.valid(t.Format), t.Pos, "unknown format %d", t.Format)
	v.check(t.Samples == AutoSamples || t.Samples <= maxSamples && t.Samples >= 0 && bits.OnesCount(uint(t.Samples)) <= 1,
		t.Pos, "msaa %d is not a power of two up to %d", t.Samples, maxSamples)
	v.check(t.DepthPool >= 0, t.Pos, "depth pool %d is negative", t.DepthPool)
}

func (v validator) pass(p Pass, target string, textures nameSet) {
	v.check(passKinds.valid(p.Kind), p.Pos, "unknown kind %d", p.Kind)
	v.check(loadActions.valid(max(p.Load.Colour, p.Load.Depth, p.Load.Stencil)), p.Pos, "unknown load action")
	v.check(storeActions.valid(max(p.Store.Colour, p.Store.Depth, p.Store.Stencil)), p.Pos, "unknown store action")
	v.check(p.NumInitial >= 0, p.Pos, "num_initial %d is negative", p.NumInitial)
	colour, depth := p.Load.ClearValues()
	v.check(finite(colour[:]...), p.Pos, "clear colour %v is not finite", colour)
	v.check(depth >= 0 && depth <= 1, p.Pos, "clear depth %v is not from 0 to 1", depth)

	switch p.Kind {
	case RenderScene, WarmUp:
		first, last := p.Scene.Queues()
		v.check(first >= 0 && first < last && last <= RenderQueues, p.Pos,
			"rq_first %d and rq_last %d select no render queue; rq_last is exclusive, and at most %d", first, last, RenderQueues)
		v.check(shadowUpdates.valid(p.Scene.ShadowUpdate), p.Pos, "unknown shadow update %d", p.Scene.ShadowUpdate)
		v.check(policies.valid(p.Scene.Policy), p.Pos, "unknown policy %d", p.Scene.Policy)
		v.check(warmUpModes.valid(p.Mode), p.Pos, "unknown mode %d", p.Mode)
	case RenderQuad:
		v.check(p.Quad.Material.Name != "", p.Pos, "render_quad needs a material")
		v.check(len(p.Quad.Inputs) <= maxQuadInputs, p.Pos, "more than %d inputs", maxQuadInputs)
		for i, in := range p.Quad.Inputs {
			if v.check(in.Name != "", in.Pos, "input %d is missing; slots have no gaps", i) {
				v.known(textures, in)
				v.check(in.Name != target, in.Pos, "the quad reads %q, its own target", in.Name)
			}
		}
	case Custom:
		v.check(p.CustomID != "", p.Pos, "a custom pass needs an id")
	case Clear:
	}
}

func (v validator) workspace(w Workspace) {
	textures, aliases := nameSet{}, nameSet{}
	for _, t := range w.Textures {
		v.declare(textures, "texture", t.Name, t.Pos)
		v.check(isGlobal(t.Name), t.Pos, "texture %q must start with %s", t.Name, globalPrefix)
		v.texture(t)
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
