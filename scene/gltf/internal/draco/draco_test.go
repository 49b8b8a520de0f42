package draco_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/kiln-render/kiln/scene/gltf/internal/draco"
	"github.com/kiln-render/kiln/scene/gltf/internal/draco/dracotest"
)

var (
	methods = []dracotest.Method{dracotest.Edgebreaker, dracotest.Sequential}
	ids     = []uint32{dracotest.PositionID, dracotest.ColorID}
	roomy   = draco.Limits{Points: 1000, Faces: 1000}
	color   = []uint8{10, 20, 30, 40}
)

func quad(t testing.TB, method dracotest.Method) []byte {
	return dracotest.Encode(t, method, []float32{0, 0, 0, 1, 0, 0, 1, 1, 0, 0, 0, 0, 1, 1, 0, 0, 1, 0}, slices.Repeat(color, 6))
}

func TestDecode(t *testing.T) {
	for _, method := range methods {
		mesh, err := draco.Decode(quad(t, method), ids, roomy)
		if err != nil {
			t.Fatal(err)
		}
		if mesh.Points != 4 || len(mesh.Indices) != 6 {
			t.Errorf("method %d: %d points and %d indices", method, mesh.Points, len(mesh.Indices))
		}
		if a := mesh.Attributes[dracotest.ColorID]; a.Type != draco.Uint8 || a.Components != 4 || !slices.Equal(a.Data, slices.Repeat(color, 4)) {
			t.Errorf("method %d: colours = %v", method, a)
		}
	}
}

func TestRefusals(t *testing.T) {
	for _, method := range methods {
		data := quad(t, method)
		for _, limits := range []draco.Limits{{Points: 3, Faces: 2}, {Points: 4, Faces: 1}} {
			if _, err := draco.Decode(data, ids, limits); !errors.Is(err, draco.ErrTooLarge) {
				t.Errorf("method %d within %v: %v", method, limits, err)
			}
		}
		if _, err := draco.Decode(data, []uint32{7}, roomy); err == nil {
			t.Errorf("method %d: found an attribute that is not there", method)
		}
		for size := range len(data) {
			if _, err := draco.Decode(data[:size], ids, roomy); err == nil {
				t.Errorf("method %d: decoded the first %d of %d bytes", method, size, len(data))
			}
		}
	}
}

func FuzzDecode(f *testing.F) {
	for _, method := range methods {
		f.Add(quad(f, method))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		mesh, err := draco.Decode(data, ids, roomy)
		if err == nil && len(mesh.Indices) > 3*int(roomy.Faces) {
			t.Errorf("%d indices passed the limit", len(mesh.Indices))
		}
	})
}
