// Custompass runs Go code as a pass of a workspace: a light meter, by which it corrects
// an underexposed glTF model over a few frames. It writes picture.png.
package main

import (
	"context"
	_ "embed"
	"fmt"
	"slices"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/compositor"
	"github.com/kiln-render/kiln/examples/internal/example"
	"github.com/kiln-render/kiln/gpu"
)

//go:embed meter.compositor
var script []byte

// meter holds the mean brightness of the model's pixels, from 0 to 1.
type meter struct{ brightness float32 }

// measure is a compositor.CustomPass. Read waits for the device, so the target is tiny.
func (m *meter) measure(_ gpu.Device, color, _ gpu.Texture, width, height int) error {
	pixels := make([]byte, 4*width*height)
	if err := color.Read(pixels); err != nil {
		return err
	}
	var light, coverage float32
	for rgba := range slices.Chunk(pixels, 4) {
		light += float32(slices.Max(rgba[:3]))
		coverage += float32(rgba[3])
	}
	m.brightness = light / max(coverage, 1)
	return nil
}

func main() {
	model := example.Model()
	var m meter
	options := kiln.Options{
		Settings:     kiln.Settings{Exposure: 0.05},
		Workspace:    example.Must(compositor.ParseWorkspace("meter.compositor", script, nil)),
		CustomPasses: map[string]compositor.CustomPass{"meter": m.measure},
	}
	example.Picture(options, func(r *kiln.Renderer) {
		example.Must(r.Scene().Add(model))
		const wanted = 0.6
		for range 4 {
			example.Must(r.Frame(context.Background(), 0))
			fmt.Printf("exposure %.2f, brightness %.2f\n", r.Settings.Exposure, m.brightness)
			r.Settings.Exposure *= min(wanted/m.brightness, 4)
		}
	})
}
