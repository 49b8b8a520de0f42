package hlms

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms/template"
	"github.com/kiln-render/kiln/internal/thread"
	"github.com/kiln-render/kiln/pso"
)

// generatorVersion is part of every fingerprint. Raise it when the same templates
// and request would give other text.
const generatorVersion = 2

// Generator is the templates as they were at one moment. It implements
// pso.Generator; a hot reload makes a new one.
type Generator struct {
	hlms *Hlms
	sets map[string]*typeSet
}

// typeSet is one type's templates.
type typeSet struct {
	*template.Set
	// property is set for all of the type's shaders.
	property string
	hooks    func() *template.Hooks
}

// Load reads every type's templates and libraries. Any goroutine may call it.
func (h *Hlms) Load() (*Generator, error) {
	g := &Generator{hlms: h, sets: map[string]*typeSet{}}
	for _, t := range h.options.Types {
		libraries := slices.Concat(t.Libraries, h.options.Libraries)
		if h.options.Common.FS != nil {
			libraries = slices.Insert(libraries, 0, h.options.Common)
		}
		set, err := template.Load(t.Templates, libraries...)
		if err == nil && !set.Has(template.ComputeStage) && (!set.Has(template.VertexStage) || !set.Has(template.PixelStage)) {
			err = fmt.Errorf("%q needs both VertexShader_vs.glsl and PixelShader_ps.glsl", t.Templates.Name)
		}
		if err != nil {
			return nil, fmt.Errorf("templates of Hlms type %q: %w", t.Name, err)
		}
		g.sets[t.Name] = &typeSet{set, TypeProperty(t.Name), sync.OnceValue(func() *template.Hooks { return findHooks(set) })}
	}
	return g, nil
}

func findHooks(sets ...*template.Set) *template.Hooks {
	return template.FindHooks(sets, PassBuffer, MaterialBuffer)
}

// Warnings returns the traps in the templates, each once. Any goroutine may call it.
func (g *Generator) Warnings() []template.Warning {
	var warnings []template.Warning
	seen := map[template.Warning]bool{}
	var sets []*template.Set
	for _, t := range g.hlms.options.Types {
		sets = append(sets, g.sets[t.Name].Set)
		for _, w := range g.sets[t.Name].Warnings() {
			if !seen[w] {
				seen[w] = true
				warnings = append(warnings, w)
			}
		}
	}
	return append(warnings, findHooks(sets...).Strays()...)
}

// StrayPieces warns of a request's pieces that look like hooks, and that its type
// does not insert. Any goroutine may call it.
func (g *Generator) StrayPieces(r *pso.Request) []template.Warning {
	set := g.sets[r.Hlms]
	var pieces []template.Piece
	for _, p := range r.Pieces {
		if !strings.HasPrefix(p.Name, "hlms_") {
			pieces = append(pieces, template.Piece(p))
		}
	}
	if set == nil || len(pieces) == 0 {
		return nil
	}
	return set.hooks().StrayAmong(pieces)
}

// Attach makes the calling thread the owner of tid.
func (g *Generator) Attach(tid int) {
	g.hlms.checkRange(Tid(tid))
	g.hlms.slots[tid+1].owner.Store(uint64(thread.Current()))
}

// Fingerprint hashes the request's templates, and the cache keys of its type and listeners.
func (g *Generator) Fingerprint(r *pso.Request) (pso.Key, error) {
	set := g.sets[r.Hlms]
	if set == nil {
		return pso.Key{}, fmt.Errorf("its Hlms type %q is %w", r.Hlms, pso.ErrUnavailable)
	}
	text := fmt.Appendf(nil, "%d %x", generatorVersion, set.Hash())
	if kind := g.hlms.Type(r.Hlms); kind.PreGenerate != nil {
		text = fmt.Appendf(text, " type %q", kind.CacheKey)
	}
	for _, name := range r.Listeners {
		l := g.hlms.listener(name)
		if l == nil {
			return pso.Key{}, fmt.Errorf("its listener %q is %w", name, pso.ErrUnavailable)
		}
		text = fmt.Appendf(text, " %q", l.CacheKey)
	}
	return xxh3.Hash128(text).Bytes(), nil
}

func (h *Hlms) listener(name string) *Listener {
	for i := range h.options.Listeners {
		if h.options.Listeners[i].Name == name {
			return &h.options.Listeners[i]
		}
	}
	return nil
}

// Generate creates a shader cache entry: it runs the worker hooks and expands
// its stages. Fingerprint must have accepted the request.
func (g *Generator) Generate(tid int, r *pso.Request) (text [2]string, err error) {
	s := &g.hlms.slots[tid+1]
	s.generating = true
	defer func() { s.generating = false }()

	if r.State.Compute {
		err = g.expand(Tid(tid), r, gpu.ComputeStage, func(_ gpu.Stage, out *stageText) { text[0] = out.String() })
		return text, err
	}
	err = g.expand(Tid(tid), r, gpu.PixelStage, func(stage gpu.Stage, out *stageText) { text[stage] = out.String() })
	if err != nil {
		return text, err
	}
	if s.properties.Get(reversedDepth) != 0 {
		text = [2]string{reverseVertexStage(text[gpu.VertexStage]), reversePixelStage(text[gpu.PixelStage])}
	}
	text[gpu.PixelStage] = withColors(text[gpu.PixelStage], countColors(r.State.Target))
	shader := Shader{Type: r.Hlms, Vertex: text[gpu.VertexStage], Pixel: text[gpu.PixelStage]}
	for _, name := range r.Listeners {
		if l := g.hlms.listener(name); l.ShaderCreated != nil {
			if err := l.call("ShaderCreated", func() { l.ShaderCreated(g.hlms, shader, Tid(tid)) }); err != nil {
				return text, err
			}
		}
	}
	return text, nil
}

// Locate expands the request again to find where a line came from.
func (g *Generator) Locate(tid int, r *pso.Request, stage gpu.Stage, line int) string {
	place, _ := g.Blame(tid, r, &gpu.CompileError{Stage: stage, Line: line})
	return place
}

// Blame implements pso.Blamer.
func (g *Generator) Blame(tid int, r *pso.Request, cause *gpu.CompileError) (place, hint string) {
	s := &g.hlms.slots[tid+1]
	s.generating = true
	defer func() { s.generating = false }()

	place = r.Hlms // unless the templates fail this time
	_ = g.expand(Tid(tid), r, cause.Stage, func(stage gpu.Stage, out *stageText) {
		if stage == cause.Stage {
			var line int
			line, hint = blame(out.body, cause.Line-strings.Count(out.preamble, "\n"), cause.Message, func(line int) string { return out.Locate(line).File })
			place = out.Locate(line).String()
		}
	})
	return place, hint
}

// stageText is an expanded stage that is being adapted. No line of the body moves.
type stageText struct {
	template.Output
	preamble, body string
}

func (t *stageText) String() string { return t.preamble + t.body }

// expand hands each stage up to last to use, while its output is valid.
func (g *Generator) expand(tid Tid, r *pso.Request, last gpu.Stage, use func(gpu.Stage, *stageText)) error {
	s := &g.hlms.slots[tid+1]
	s.reset()
	s.load(r)
	if err := g.hlms.preGenerate(tid, r); err != nil {
		return err
	}
	set := g.sets[r.Hlms]
	s.properties.Set(set.property, 1)
	first := gpu.VertexStage
	if r.State.Compute {
		first = gpu.ComputeStage
	}
	for stage := first; stage <= last; stage++ {
		out, err := s.expander.Expand(set.Set, template.Stage(stage), &s.properties, s.pieces)
		if err != nil {
			return err
		}
		text := &stageText{Output: out, body: string(out.Text)}
		if err := text.bindBuffers(set.Set); err != nil {
			return err
		}
		text.defineAliases()
		text.bridgeReleases(stage)
		use(stage, text)
	}
	return nil
}

// preGenerate runs the hooks that come before the templates, the type's first.
func (h *Hlms) preGenerate(tid Tid, r *pso.Request) (err error) {
	var halves Halves
	kind := h.Type(r.Hlms)
	if h.needsHalves(kind, r.Listeners) {
		halves = h.slots[tid+1].takeHalves(r)
	}
	if kind.PreGenerate != nil {
		err = kind.call("PreGenerate", func() { kind.PreGenerate(h, halves, tid) })
	}
	for _, name := range r.Listeners {
		l := h.listener(name)
		if err == nil && l.PropertiesMergedPreGenerationStep != nil {
			err = l.call("PropertiesMergedPreGenerationStep", func() { l.PropertiesMergedPreGenerationStep(h, r.Hlms, tid) })
		}
		if err == nil && l.PreGenerate != nil {
			err = l.call("PreGenerate", func() { l.PreGenerate(h, halves, tid) })
		}
	}
	return err
}
