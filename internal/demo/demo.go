// Package demo generates the built-in scenes. They use only Kiln's public API,
// read no files, and are the same in every run.
package demo

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/scene"
)

// Builder adds a demo to a scene. It may be used for several, one at a time.
type Builder func(*scene.Scene) (*Demo, error)

var backdrop = mgl32.Vec4{0.012, 0.014, 0.02, 1}

// Demo says how to show a scene that was built.
type Demo struct {
	// Camera says where the camera is at a time.
	Camera func(seconds float64) scene.Orbit
	// Lens suits a picture at least Aspect wide; see [Demo.LensFor].
	Lens   scene.Camera
	Aspect float32
	// Step, unless nil, changes the scene for a frame. It runs on the scene's thread.
	Step func(s *scene.Scene, seconds float64) error
	// Settled is the time from which the picture stays the same. It is +Inf if it never does.
	Settled float64

	Shadows bool
	// Bare asks for no environment light, no tone curve and no antialiasing.
	Bare bool
	// Background is linear and opaque.
	Background mgl32.Vec4
}

// LensFor widens the lens for a narrow picture, so that nothing is cut off.
func (d *Demo) LensFor(aspect float32) scene.Camera {
	lens := d.Lens
	if aspect > 0 && aspect < d.Aspect {
		lens.FOV = float32(2 * math.Atan(math.Tan(float64(lens.FOV)/2)*float64(d.Aspect/aspect)))
	}
	return lens
}

// View returns the view of s at a time.
func (d *Demo) View(s *scene.Scene, seconds float64, aspect float32) scene.View {
	return d.LensFor(aspect).View(d.Camera(seconds).World(), aspect, s.Bounds())
}

var demos = [...]struct {
	name     string
	generate func() Builder
}{
	{"materials", materials},
	{"streaming", func() Builder { return streaming }},
	{"cubes", func() Builder { return defaultCubes }},
	{"kinds", func() Builder { return kinds(48) }},
}

// Names lists the demos. The first is the default.
func Names() []string {
	names := make([]string, len(demos))
	for i, d := range demos {
		names[i] = d.name
	}
	return names
}

// Generate makes the meshes and materials of a demo, on any goroutine. The name is one
// of [Names], "kinds-N" for N kinds of material, or "" for the default.
func Generate(name string) (Builder, error) {
	for _, d := range demos {
		if name == d.name || name == "" {
			return d.generate(), nil
		}
	}
	number, ok := strings.CutPrefix(name, "kinds-")
	if count, err := strconv.Atoi(number); ok && err == nil && count >= 1 && count <= MaxKinds {
		return kinds(count), nil
	}
	return nil, fmt.Errorf("there is no demo %q: try demo:%s, or demo:kinds-N with N from 1 to %d", name, strings.Join(Names(), ", demo:"), MaxKinds)
}

// Build adds the named demo to s.
func Build(name string, s *scene.Scene) (*Demo, error) {
	build, err := Generate(name)
	if err != nil {
		return nil, err
	}
	return build(s)
}

// addLight adds a light that shines from one point towards another.
func addLight(s *scene.Scene, light scene.Light, from, to mgl32.Vec3) error {
	turn := mgl32.QuatBetweenVectors(mgl32.Vec3{0, 0, -1}, to.Sub(from))
	node, err := s.AddNode(scene.Node{}, scene.Transform{Translation: from, Rotation: turn, Scale: mgl32.Vec3{1, 1, 1}})
	if err != nil {
		return err
	}
	return s.SetLight(node, &light)
}

// addModel adds a model with its base at a place.
func addModel(s *scene.Scene, model *scene.Model, place scene.Transform) (*scene.Instance, error) {
	instance, err := s.Add(model)
	if err != nil {
		return nil, err
	}
	return instance, s.SetTransform(instance.Root(), place)
}
