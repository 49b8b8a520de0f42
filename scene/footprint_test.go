package scene_test

import (
	"math"
	"testing"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/scene"
)

func TestFootprint(t *testing.T) {
	flat := &scene.Mesh{
		Indices:  []uint32{0, 1, 2},
		Vertices: []gpu.Vertex{{Position: mgl32.Vec3{-1, -1, 0}}, {Position: mgl32.Vec3{1, -1, 0}}, {Position: mgl32.Vec3{1, 1, 0}}},
	}
	for name, test := range map[string]struct {
		camera              scene.Camera
		distance, scale     float32
		wantShare, wantZoom float64
	}{
		"perspective":   {scene.Camera{FOV: math.Pi / 2}, 10, 1, 0.01, 0.05},
		"scaled":        {scene.Camera{FOV: math.Pi / 2}, 10, 2, 0.04, 0.1},
		"past the edge": {scene.Camera{FOV: math.Pi / 2}, 0.5, 1, 1, 1},
		"orthographic":  {scene.Camera{OrthoHeight: 4}, 10, 1, 1.0 / 16, 1.0 / 8},
	} {
		s, at := scene.New(), scene.At(0, 0, -test.distance)
		at.Scale = at.Scale.Mul(test.scale)
		node, err := s.AddNode(scene.Node{}, at)
		if err == nil {
			_, err = s.AddItem(node, flat, new(hlms.Datablock), scene.ItemOptions{})
		}
		if err != nil {
			t.Fatal(err)
		}
		view := test.camera.View(mgl32.Ident4(), 1, s.Bounds())
		share, zoom := s.Footprint(new(scene.Culler).Cull(s, &view, scene.Filter{}, nil)[0], &view)
		if math.Abs(float64(share)-test.wantShare)+math.Abs(float64(zoom)-test.wantZoom) > 1e-4 {
			t.Errorf("%s: share %v and zoom %v, want %v and %v", name, share, zoom, test.wantShare, test.wantZoom)
		}
	}
}
