package compat_test

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/kiln-render/kiln/gpu/null"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/hlms/compat"
	"github.com/kiln-render/kiln/hlms/template"
	"github.com/kiln-render/kiln/pso"
)

// ported is a listener that never uses its tid. It checks the text that it leads to.
var ported = hlms.Listener{
	Name:            "ported",
	PreparePassHash: func(h *hlms.Hlms, _ *hlms.Pass) { compat.SetProperty(h, "pass", 5) },
	PropertiesMergedPreGenerationStep: func(h *hlms.Hlms, _ string, _ hlms.Tid) {
		runtime.Gosched()
		compat.SetProperty(h, "sum", compat.Property(h, "pass")+compat.Property(h, "kind"))
		compat.UnsetProperty(h, "pass")
	},
	ShaderCreated: func(h *hlms.Hlms, shader hlms.Shader, tid hlms.Tid) {
		if want := fmt.Sprintln(5+h.Property("kind", tid), 0); shader.Pixel != want {
			panic(fmt.Sprintf("got %q, want %q", shader.Pixel, want))
		}
	},
}

func build(t *testing.T, mode hlms.Threading, workers int, listener hlms.Listener) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	files := fstest.MapFS{"VertexShader_vs.glsl": {}, "PixelShader_ps.glsl": {Data: []byte("@value(sum) @value(pass)\n")}}
	h, err := hlms.New(hlms.Options{
		Threading: mode, Tids: workers, Listeners: []hlms.Listener{listener},
		Types: []hlms.Type{{Name: "Test", Templates: template.Folder{FS: files}}},
	})
	check(t, err)
	generator, err := h.Load()
	check(t, err)
	pool, err := pso.New(null.Open(null.Options{}), generator, pso.Options{Workers: workers})
	check(t, err)
	defer func() { check(t, pool.Close()) }()

	var handles []*pso.Handle
	for kind := range int32(30) {
		pass, err := h.HashPass(new(hlms.Pass), nil)
		if err != nil {
			return err
		}
		renderable, err := h.HashRenderable(hlms.Renderable{Datablock: &hlms.Datablock{Type: "Test", Properties: map[string]int32{"kind": kind}}})
		check(t, err)
		request, err := h.Merge(pass, renderable)
		check(t, err)
		handles = append(handles, pool.Request(request, pso.Urgent))
	}
	check(t, pool.Wait(t.Context(), handles...))
	for _, handle := range handles {
		if handle.Err() != nil {
			return handle.Err()
		}
	}
	return nil
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestTheTidIsFoundFromTheThread(t *testing.T) {
	check(t, build(t, hlms.ThreadingOff, 0, ported))
	check(t, build(t, hlms.ThreadingAuto, 0, ported))
	check(t, build(t, hlms.ThreadingAuto, 4, ported))
}

func TestThreadingOnTakesExplicitTidsOnly(t *testing.T) {
	workerOnly := ported
	workerOnly.PreparePassHash = nil
	for _, listener := range []hlms.Listener{ported, workerOnly} {
		if err := build(t, hlms.ThreadingOn, 2, listener); !errors.Is(err, hlms.ErrWrongTid) || !strings.Contains(err.Error(), "explicit tids only") {
			t.Errorf("got %v", err)
		}
	}
}

func TestAnotherGoroutineHasNoTid(t *testing.T) {
	err := build(t, hlms.ThreadingAuto, 2, hlms.Listener{Name: "stray", PreparePassHash: func(h *hlms.Hlms, _ *hlms.Pass) {
		caught := make(chan error)
		go func() {
			defer func() { caught <- recover().(error) }()
			compat.Property(h, "a")
		}()
		panic(<-caught)
	}})
	if !errors.Is(err, hlms.ErrWrongTid) || !strings.Contains(err.Error(), "neither the render thread nor a worker") {
		t.Errorf("got %v", err)
	}
}
