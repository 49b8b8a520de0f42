package demo

import (
	"errors"
	"math"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/scene"
)

func materials() Builder {
	rows := exhibits()
	return func(s *scene.Scene) (*Demo, error) { return theatre(s, rows) }
}

// theatre shows the exhibits on plinths, in curved rows that rise.
func theatre(s *scene.Scene, rows [][]*scene.Model) (*Demo, error) {
	const (
		focus, frontRadius = 13.0, 11.0 // the rows are arcs about a point on +Z
		rowDepth, rowRise  = 1.45, 0.74
		spacing            = 1.38
		floorThickness     = 0.3
	)
	stone := dielectric(rgb{0.1, 0.105, 0.12}, 0.65)
	floor := primitive("stone", drum("floor", 96, 8.4, floorThickness, 0.06), stone, nil)
	if _, err := addModel(s, rigid(floor), scene.At(0, -floorThickness, -0.3)); err != nil {
		return nil, err
	}

	for row, models := range rows {
		radius, height := frontRadius+rowDepth*float64(row), 0.14+rowRise*float64(row)
		plinth := rigid(scene.Primitive{Mesh: drum("plinth", 28, 0.52, height, 0.025), Datablock: floor.Datablock})
		for i, model := range models {
			angle := (float64(i) - float64(len(models)-1)/2) * spacing / radius
			place := scene.At(float32(radius*math.Sin(angle)), 0, float32(focus-radius*math.Cos(angle)))
			place.Rotation = mgl32.QuatRotate(float32(0.45-angle), mgl32.Vec3{0, 1, 0})
			if _, err := addModel(s, plinth, place); err != nil {
				return nil, err
			}
			place.Translation[1] = float32(height)
			instance, err := addModel(s, model, place)
			if err != nil {
				return nil, err
			}
			instance.PlayAll()
		}
	}

	sun := scene.Light{Color: rgb{1, 0.95, 0.88}, Intensity: 2.6}
	spot := scene.Light{Kind: scene.Spot, Color: rgb{1, 0.8, 0.58}, Intensity: 260, InnerCone: 0.2, OuterCone: 0.42}
	err := errors.Join(
		addLight(s, sun, mgl32.Vec3{-6, 8, 4.5}, mgl32.Vec3{}),
		addLight(s, spot, mgl32.Vec3{4.5, 8, 6.5}, mgl32.Vec3{0, 0.4, 1.2}),
	)
	if err != nil {
		return nil, err
	}
	return &Demo{
		Camera: func(seconds float64) scene.Orbit {
			return scene.Orbit{Theta: float32(12 * math.Sin(seconds/4)), Phi: 66, Radius: 16.2, Target: mgl32.Vec3{0, 1.4, 0.3}}
		},
		Lens:       scene.Camera{FOV: mgl32.DegToRad(27)},
		Aspect:     16.0 / 9,
		Settled:    math.Inf(1),
		Shadows:    true,
		Background: backdrop,
	}, nil
}
