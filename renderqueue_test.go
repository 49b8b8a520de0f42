package kiln_test

import (
	"log/slog"
	"testing"
	"time"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/null"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/hlms/template"
	"github.com/kiln-render/kiln/hlms/unlit"
	"github.com/kiln-render/kiln/pso"
	"github.com/kiln-render/kiln/renderqueue"
	"github.com/kiln-render/kiln/scene"
	"github.com/kiln-render/kiln/shaders"
)

// A program may drive a render queue itself, and watch the pool before any gate.
func TestARenderQueueWithoutARenderer(t *testing.T) {
	device := null.Open(null.Options{})
	h, err := hlms.New(hlms.Options{Tids: 1, Types: []hlms.Type{unlit.Type()}, Common: template.Folder{Name: "Common", FS: shaders.Common}})
	check(t, err)
	generator, err := h.Load()
	check(t, err)
	pool, err := pso.New(device, generator, pso.Options{Workers: 1})
	check(t, err)
	defer func() { check(t, pool.Close()) }()

	s := scene.New()
	node, err := s.AddNode(scene.Node{}, scene.At(0, 0, -10))
	check(t, err)
	_, err = s.AddItem(node, square, new(unlit.Material).Datablock(), scene.ItemOptions{})
	check(t, err)
	s.Update(nil)

	check(t, device.Begin())
	defer func() { check(t, device.End()) }()
	resources := renderqueue.NewResources(device, h, pool, slog.New(slog.DiscardHandler))
	defer resources.Close()
	stage := resources.NewStage(s)
	defer stage.Release()
	pass := stage.NewPass(scene.Filter{})
	defer pass.Release()
	queue := pass.NewQueue()
	defer queue.Release()

	resources.Prepare(renderqueue.Frame{Context: t.Context()})
	pass.Desc.Target = gpu.Target{Color: gpu.RGBA8}
	check(t, stage.Sync())
	check(t, pass.Prepare(renderqueue.Skip))
	queue.Cull(&scene.View{View: mgl32.Ident4(), Projection: mgl32.Perspective(1, 1, 1, 100), Near: 1, Far: 100}, nil)
	queue.Resolve()
	for limit := time.Now().Add(20 * time.Second); pool.Stats().Built == 0; time.Sleep(time.Millisecond) {
		if time.Now().After(limit) {
			t.Fatalf("what Resolve has asked for is never built: %+v", pool.Stats())
		}
	}
	queue.Sort()
	queue.Record(nil)
	check(t, queue.WaitForHlmsJobs())
	if counts := resources.Counts(); queue.Len() != 1 || counts.Skipped != 0 {
		t.Errorf("%d draws, and counts = %+v", queue.Len(), counts)
	}
	check(t, resources.FinishFrame())
}
