package scene_test

import (
	"slices"
	"testing"

	"github.com/kiln-render/kiln/scene"
)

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
