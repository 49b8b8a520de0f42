package hlms_test

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/null"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/hlms/template"
	"github.com/kiln-render/kiln/pso"
)

// strictDevice is a null device whose compiler rejects a line with "oops" in it.
type strictDevice struct{ gpu.Device }

type strictCompiler struct{ gpu.Compiler }

func (d strictDevice) SerialCompiler() gpu.Compiler       { return strictCompiler{d.Device.SerialCompiler()} }
func (d strictDevice) NewCompiler() (gpu.Compiler, error) { return d.SerialCompiler(), nil }

func (strictCompiler) Compile(stage gpu.Stage, source string) ([]byte, error) {
	if before, _, found := strings.Cut(source, "oops"); found {
		return nil, &gpu.CompileError{Stage: stage, Line: 1 + strings.Count(before, "\n"), Message: "undeclared"}
	}
	return nil, nil
}

// build returns the pixel text and the error of each renderable's PSO.
func build(t *testing.T, workers int, options hlms.Options, renderables ...hlms.Renderable) (texts []string, errs []error) {
	t.Helper()
	options.Tids = workers
	h := newHlms(t, options)
	generator, err := h.Load()
	check(t, err)
	var generated sync.Map
	pool, err := pso.New(strictDevice{null.Open(null.Options{})}, generator, pso.Options{Workers: workers, Observe: func(e pso.Event) {
		if e.Phase == pso.Generated {
			generated.Store(e.Key, e.Source[gpu.PixelStage])
		}
	}})
	check(t, err)
	var handles []*pso.Handle
	for _, r := range renderables {
		handles = append(handles, pool.Request(requestOf(t, h, r), pso.Urgent))
	}
	check(t, pool.Wait(t.Context(), handles...))
	for _, handle := range handles {
		text, _ := generated.LoadOrStore(handle.Key(), "")
		texts, errs = append(texts, text.(string)), append(errs, handle.Err())
	}
	check(t, pool.Close())
	return texts, errs
}

func onWorker(hook func(h *hlms.Hlms, tid hlms.Tid)) hlms.Options {
	step := func(h *hlms.Hlms, _ string, tid hlms.Tid) { hook(h, tid) }
	return hlms.Options{Listeners: []hlms.Listener{{Name: "fog", PropertiesMergedPreGenerationStep: step}}}
}

func TestTextIsTheSameWithAnyNumberOfWorkers(t *testing.T) {
	var renderables []hlms.Renderable
	var want []string
	for n := range 90 {
		renderables = append(renderables, kind(n))
		want = append(want, [...]string{fmt.Sprintf("%d %d mist\n", n, 2*n), fmt.Sprintf("%d 0 \n", n), "0 0 \n"}[n%3])
	}
	for _, workers := range []int{0, 1, 7} {
		// With no lock: the race detector checks that a tid can index per-thread storage.
		created := make([]int, max(workers, 1))
		options := onWorker(func(h *hlms.Hlms, tid hlms.Tid) {
			n := h.Property("kind", tid)
			switch runtime.Gosched(); n % 3 {
			case 0:
				h.SetProperty("fog", 2*n, tid)
				h.SetPiece("extra", "mist", tid)
			case 2:
				h.UnsetProperty("kind", tid)
			}
		})
		options.Listeners[0].ShaderCreated = func(h *hlms.Hlms, shader hlms.Shader, tid hlms.Tid) {
			if created[tid]++; !strings.HasPrefix(shader.Pixel, fmt.Sprint(h.Property("kind", tid), " ")) {
				t.Errorf("%v has another shader's properties", tid)
			}
		}
		texts, errs := build(t, workers, options, renderables...)
		check(t, errors.Join(errs...))
		same(t, texts, want)
		total := 0
		for _, count := range created {
			total += count
		}
		same(t, total, len(want))
	}
}

func TestAFaultyListenerFailsOnlyItsOwnPSO(t *testing.T) {
	for want, fault := range map[string]func(*hlms.Hlms, hlms.Tid){
		`listener "fog" panicked in PropertiesMergedPreGenerationStep: no`: func(*hlms.Hlms, hlms.Tid) { panic("no") },
		"NoTid was used where the caller's own is tid":                     func(h *hlms.Hlms, _ hlms.Tid) { h.Property("a", hlms.NoTid) },
		"wrong tid: 5 is outside [0, ":                                     func(h *hlms.Hlms, _ hlms.Tid) { h.SetPiece("a", "", 5) },
		"was used from a goroutine that has no tid": func(h *hlms.Hlms, tid hlms.Tid) {
			caught := make(chan error)
			go func() {
				defer func() { caught <- recover().(error) }()
				h.SetProperty("a", 1, tid)
			}()
			panic(<-caught)
		},
	} {
		for _, workers := range []int{0, 2} {
			err := failSecond(t, workers, fault)
			mentions(t, err, want)
			same(t, errors.Is(err, hlms.ErrWrongTid), !strings.HasSuffix(want, ": no"))
		}
	}
	mentions(t, failSecond(t, 2, func(h *hlms.Hlms, tid hlms.Tid) { h.Property("a", 1-tid) }), "pass along the tid that the hook was given")
	mentions(t, failSecond(t, 1, func(*hlms.Hlms, hlms.Tid) { runtime.Goexit() }), "Goexit")
}

// failSecond builds three PSOs, and returns the error of the one that meets the fault.
func failSecond(t *testing.T, workers int, fault func(*hlms.Hlms, hlms.Tid)) error {
	t.Helper()
	texts, errs := build(t, workers, onWorker(func(h *hlms.Hlms, tid hlms.Tid) {
		if h.Property("kind", tid) == 2 {
			h.SetProperty("fog", 1, tid)
			fault(h, tid)
		}
	}), kind(1), kind(2), kind(3))
	check(t, errors.Join(errs[0], errs[2]))
	same(t, texts, []string{"1 0 \n", "", "3 0 \n"})
	return errs[1]
}

func TestRenderThreadHooksTakeNoTid(t *testing.T) {
	h := newHlms(t, hlms.Options{Listeners: []hlms.Listener{{
		Name:                  "fog",
		PreparePassHash:       func(h *hlms.Hlms, _ *hlms.Pass) { h.SetProperty("fog", 1, 0) },
		PrepareRenderableHash: func(h *hlms.Hlms, _ hlms.Renderable) { h.SetProperty("fog", 1, 0) },
	}}})
	generator, err := h.Load()
	check(t, err)
	generator.Attach(0) // as with no workers
	_, err = merge(h, hlms.Pass{}, kind(1))
	mentions(t, err, "PreparePassHash", "PrepareRenderableHash", "tid 0 was used where the caller's own is NoTid")
}

func TestAPoolWithMoreWorkersThanTidsIsRefused(t *testing.T) {
	generator, err := newHlms(t, hlms.Options{Tids: 2}).Load()
	check(t, err)
	_, err = pso.New(null.Open(null.Options{}), generator, pso.Options{Workers: 3})
	mentions(t, err, "2 is outside [0, 2)")
}

func TestErrorsPointToTheTemplate(t *testing.T) {
	options := hlms.Options{
		Types: []hlms.Type{typeOf("Test", "@foreach(3, n)\nline @n\n@end\n@property(kind == 1)\n  oops\n@end\n"+
			"@insertpiece(library)\n@insertpiece(extra)\n@div(x, 1, kind)\n")},
		Libraries: []template.Folder{folder("lib", "a_piece_ps.glsl", "@piece(library)\nfine\n@property(kind == 2)\noops\n@end\n@end\n")},
	}
	supplied := kind(3)
	supplied.Datablock.SetPiece("extra", "fine\noops")
	for _, workers := range []int{0, 2} {
		_, errs := build(t, workers, options, kind(1), kind(2), supplied, kind(0), kind(4))
		mentions(t, errs[0], "Test/PixelShader_ps.glsl:5:3: undeclared")
		mentions(t, errs[1], "lib/a_piece_ps.glsl:4:1: undeclared")
		mentions(t, errs[2], `piece "extra":2:1: undeclared`)
		mentions(t, errs[3], "Test/PixelShader_ps.glsl:9:")
		check(t, errs[4])
	}
}

func TestAFingerprintCoversWhatItsRequestUses(t *testing.T) {
	request := &pso.Request{Hlms: "A", Listeners: []string{"used"}}
	fingerprint := func(change func(*hlms.Options)) (pso.Key, error) {
		options := hlms.Options{Types: []hlms.Type{typeOf("A", "a"), typeOf("B", "b")}, Listeners: []hlms.Listener{{Name: "used"}, {Name: "unused"}}}
		change(&options)
		generator, err := newHlms(t, options).Load()
		check(t, err)
		return generator.Fingerprint(request)
	}
	plain, err := fingerprint(func(*hlms.Options) {})
	check(t, err)
	library := folder("lib", "a_piece_all.glsl", "@piece(a)a@end")
	for name, test := range map[string]struct {
		change  func(*hlms.Options)
		differs bool
		err     error
	}{
		"its template":      {func(o *hlms.Options) { o.Types[0] = typeOf("A", "new") }, true, nil},
		"its listener":      {func(o *hlms.Options) { o.Listeners[0].CacheKey = "2" }, true, nil},
		"a library":         {func(o *hlms.Options) { o.Libraries = []template.Folder{library} }, true, nil},
		"the common pieces": {func(o *hlms.Options) { o.Common = library }, true, nil},
		"another template":  {func(o *hlms.Options) { o.Types[1] = typeOf("B", "new") }, false, nil},
		"another listener":  {func(o *hlms.Options) { o.Listeners[1].CacheKey = "2" }, false, nil},
		"threads":           {func(o *hlms.Options) { o.Threading, o.Tids = hlms.ThreadingOn, 8 }, false, nil},
		"no such type":      {func(o *hlms.Options) { o.Types = o.Types[1:] }, true, pso.ErrUnavailable},
		"no such listener":  {func(o *hlms.Options) { o.Listeners = nil }, true, pso.ErrUnavailable},
	} {
		if got, err := fingerprint(test.change); (got != plain) != test.differs || !errors.Is(err, test.err) {
			t.Errorf("%s: got %v and %v, beside %v", name, got, err, plain)
		}
	}
}

func TestLoadNamesTheTypeAtFault(t *testing.T) {
	for _, templates := range []template.Folder{{}, folder("half", "PixelShader_ps.glsl", "")} {
		_, err := newHlms(t, hlms.Options{Types: []hlms.Type{{Name: "Toon", Templates: templates}}}).Load()
		mentions(t, err, `Hlms type "Toon"`)
	}
}

func TestASharedLibraryWarnsOnce(t *testing.T) {
	generator, err := newHlms(t, hlms.Options{
		Types:  []hlms.Type{typeOf("A", ""), typeOf("B", "")},
		Common: folder("lib", "a_piece_ps.glsl", "@property(a==1) x @end\n"),
	}).Load()
	check(t, err)
	same(t, len(generator.Warnings()), 1)
}
