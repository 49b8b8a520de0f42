// Package example holds the steps that examples/image spells out, so that the
// other examples can keep to their subjects. Any error ends the program.
package example

import (
	"context"
	"errors"
	"image/png"
	"log"
	"os"
	"path/filepath"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/gpu/opengl"
	"github.com/kiln-render/kiln/scene"
	"github.com/kiln-render/kiln/scene/gltf"
)

// Check ends the program if there is an error.
func Check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// Must is Check for a call that has a result too.
func Must[T any](value T, err error) T {
	Check(err)
	return value
}

// Model loads the glTF file that is the program's argument.
func Model() *scene.Model {
	if len(os.Args) != 2 {
		log.Fatalf("usage: %s MODEL.glb", filepath.Base(os.Args[0]))
	}
	return Must(gltf.Load(context.Background(), os.Args[1], gltf.Options{}))
}

// Picture opens a renderer with no display, has prepare fill its scene, and draws
// one more frame to picture.png.
func Picture(options kiln.Options, prepare func(*kiln.Renderer)) {
	options.Settings.Width, options.Settings.Height = 640, 360
	device := Must(opengl.OpenHeadless(opengl.Options{}))
	r := Must(kiln.New(device, options))
	prepare(r)
	Must(r.Frame(context.Background(), 0))
	Check(errors.Join(r.Failures()...))

	picture, file := Must(r.Image()), Must(os.Create("picture.png"))
	Check(errors.Join(png.Encode(file, picture), file.Close(), r.Close(), device.Close()))
}
