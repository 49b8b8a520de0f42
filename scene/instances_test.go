package scene_test

import (
	"slices"
	"testing"

	"github.com/kiln-render/kiln/scene"
)

func TestCameraByName(t *testing.T) {
	s := scene.New()
	for i, name := range []string{"front", "side", "side"} {
		if err := s.SetCamera(must(s.AddNode(root, scene.At(float32(i), 0, 0))), &scene.Camera{Name: name}); err != nil {
			t.Fatal(err)
		}
	}
	if side, ok := s.Camera("side"); !ok || side.World.Col(3).X() != 1 {
		t.Errorf("Camera = %+v, %v, want the first of that name", side, ok)
	}
	if _, ok := s.Camera("top"); ok {
		t.Error("found a camera that is not there")
	}
}

func TestInstancesAreListedInTheOrderAdded(t *testing.T) {
	s := scene.New()
	var want []*scene.Instance
	for i := range 20 {
		in, err := s.Add(&scene.Model{})
		if err == nil && i%3 == 0 {
			err = in.Remove()
		} else {
			want = append(want, in)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if got := s.Instances(); !slices.Equal(got, want) {
		t.Errorf("Instances = %v, want %v", got, want)
	}
}
