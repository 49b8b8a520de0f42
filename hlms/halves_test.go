package hlms_test

import (
	"fmt"
	"runtime"
	"testing"
	"testing/fstest"

	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/hlms/template"
	"github.com/kiln-render/kiln/pso"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestWorkerHooksSeeTheWholeRequest(t *testing.T) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	kind := hlms.Type{
		Name: "Own", CacheKey: "1",
		Templates: template.Folder{FS: fstest.MapFS{
			"VertexShader_vs.glsl": {Data: []byte("@insertpiece( fromType ).")},
			"PixelShader_ps.glsl":  {Data: []byte("@insertpiece( fromListener ).")},
		}},
		PrepareRenderableHash: func(h *hlms.Hlms, r hlms.Renderable) { h.SetProperty("derived", int32(r.Tag), hlms.NoTid) },
		PreGenerate: func(h *hlms.Hlms, _ hlms.Halves, tid hlms.Tid) {
			own, _ := h.Piece("own", tid)
			h.SetPiece("fromType", own+" twice "+own, tid)
		},
	}
	options := hlms.Options{Types: []hlms.Type{kind}, Listeners: []hlms.Listener{{
		Name: "lister",
		PreGenerate: func(h *hlms.Hlms, halves hlms.Halves, tid hlms.Tid) {
			h.SetPiece("fromListener", fmt.Sprint(halves.Pass, halves.Renderable, h.Properties(tid), h.Pieces(tid)[0].Name), tid)
		},
	}}}
	h := must(hlms.New(options))
	pass := must(h.HashPass(&hlms.Pass{Flags: []string{"both", "pass"}}, nil))
	d := &hlms.Datablock{Type: "Own", Properties: map[string]int32{"both": 2}, Pieces: map[string]string{"own": "x"}}
	request := must(h.Merge(pass, must(h.HashRenderable(hlms.Renderable{Datablock: d, Tag: 7}))))

	// A cache's request must give the same, with nothing left of the scene.
	generator := must(h.Load())
	generator.Attach(0)
	want := [2]string{"x twice x.", "[{both 1} {pass 1}] [{both 2} {derived 7}] [{both 2} {derived 7} {pass 1}]fromType."}
	if text := must(generator.Generate(0, must(pso.DecodeRequest(request.Encode())))); text != want {
		t.Errorf("the text is %q", text)
	}

	options.Types[0].CacheKey = "2"
	if must(generator.Fingerprint(request)) == must(must(must(hlms.New(options)).Load()).Fingerprint(request)) {
		t.Error("the type's CacheKey is not in the fingerprint")
	}
}
