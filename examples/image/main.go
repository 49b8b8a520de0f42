// Image renders the glTF model that its argument names to picture.png, with no display.
package main

import (
	"context"
	"errors"
	"image/png"
	"log"
	"os"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/gpu/opengl"
	"github.com/kiln-render/kiln/scene/gltf"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: image MODEL.glb")
	}
	ctx := context.Background()
	model := must(gltf.Load(ctx, os.Args[1], gltf.Options{}))
	device := must(opengl.OpenHeadless(opengl.Options{}))
	r := must(kiln.New(device, kiln.Options{}))
	must(r.Scene().Add(model))
	must(r.Frame(ctx, 0)) // waits while worker threads build the shaders

	picture, file := must(r.Image()), must(os.Create("picture.png"))
	if err := errors.Join(png.Encode(file, picture), file.Close(), r.Close(), device.Close()); err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
