package warmup_test

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"os"
	"strings"
	"testing"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/diskcache"
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/null"
	"github.com/kiln-render/kiln/hlms/unlit"
	"github.com/kiln-render/kiln/pso"
	"github.com/kiln-render/kiln/scene"
	"github.com/kiln-render/kiln/warmup"
)

// The viewer's tests try the ways in which a child can die. This is a program of a user's.

func TestMain(m *testing.M) {
	if !warmup.IsChild() {
		m.Run()
	} else if err := warmup.Serve(context.Background(), warmup.Child{Open: open, Load: load, Minimal: true}); err != nil {
		panic(err)
	}
}

func open(io.Writer) (gpu.Device, kiln.Options, error) {
	if _, err := warmup.Run(context.Background(), warmup.Options{}); err == nil {
		return nil, kiln.Options{}, errors.New("a child has had children")
	}
	cache, err := diskcache.Open(os.Args[1], diskcache.Options{})
	return null.Open(null.Options{}), kiln.Options{Cache: cache, OnBuild: func(e pso.Event) {
		if strings.Contains(e.Source[gpu.PixelStage], "fatal") {
			os.Exit(3)
		}
	}}, err
}

func load(ctx context.Context, name string) (func(*warmup.Stage) error, error) {
	if name == "missing" {
		return nil, os.ErrNotExist
	}
	d := unlit.Material{Name: name}.Datablock()
	d.SetPiece("custom_ps_functions", "// "+name+"\n")
	return func(s *warmup.Stage) error {
		mesh := &scene.Mesh{Vertices: make([]gpu.Vertex, 3), Indices: []uint32{0, 1, 2}}
		release, err := s.Renderer.Scene().RetainMesh(mesh, d, scene.ItemOptions{})
		if err != nil {
			return err
		}
		defer release()
		return s.Build(ctx, "by day")
	}, nil
}

func TestAProgramOutlivesOneOfItsShaders(t *testing.T) {
	var share float64
	options := warmup.Options{
		Args: []string{t.TempDir()}, Scenes: []string{"meadow", "fatal", "missing", "cave"}, Logger: slog.New(slog.DiscardHandler),
		Progress: func(now float64, _, _ int) { share = now },
	}
	first, err := warmup.Run(t.Context(), options)
	if err != nil || !first.Crashed || first.Scenes != 3 || len(first.FailedScenes) != 1 || len(first.FailedPSOs) != 1 || share != 1 {
		t.Fatalf("got %+v and %v, at %g", first, err, share)
	}
	if text := first.Err().Error(); !strings.Contains(text, `of "fatal" by day (material "fatal"`) || !strings.Contains(text, "exit status 3") {
		t.Errorf("the error is %q", text)
	}

	options.Scenes = nil
	replay, err := warmup.Run(t.Context(), options)
	if err != nil || replay.Err() != nil || replay.Expanded > 0 || replay.Built+replay.Restored != first.Built || first.Built < 3 {
		t.Errorf("after %+v, the replay gave %+v and %v", first, replay, err)
	}
}
