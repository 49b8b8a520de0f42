// Compute draws a glTF model and, with compute jobs, a histogram of the picture. It
// uses Vulkan, since OpenGL has compute only from 4.3, and writes picture.png.
package main

import (
	"context"
	_ "embed"
	"errors"
	"image/png"
	"os"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/compositor"
	"github.com/kiln-render/kiln/examples/internal/example"
	"github.com/kiln-render/kiln/gpu/vulkan"
)

//go:embed histogram.compositor
var script []byte

func main() {
	model := example.Model()
	device := example.Must(vulkan.OpenHeadless(vulkan.Options{}))
	r := example.Must(kiln.New(device, kiln.Options{
		Settings:  kiln.Settings{Width: 640, Height: 360},
		Workspace: example.Must(compositor.ParseWorkspace("histogram.compositor", script, nil)),
	}))
	example.Must(r.Scene().Add(model))
	example.Must(r.Frame(context.Background(), 0))

	picture, file := example.Must(r.Image()), example.Must(os.Create("picture.png"))
	example.Check(errors.Join(png.Encode(file, picture), file.Close(), r.Close(), device.Close()))
}
