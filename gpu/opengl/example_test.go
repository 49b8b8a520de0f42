package opengl_test

import (
	"errors"
	"fmt"
	"log"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/opengl"
)

func ExampleOpenHeadless() {
	dev, err := opengl.OpenHeadless(opengl.Options{})
	if err != nil {
		log.Fatal(err)
	}
	if err := dev.Begin(); err != nil {
		log.Fatal(err)
	}
	target, err := dev.NewTexture(gpu.TextureDesc{Format: gpu.RGBA8, Width: 1, Height: 1, Target: true})
	if err != nil {
		log.Fatal(err)
	}
	dev.BeginPass(&gpu.Pass{Color: target, LoadColor: gpu.Clear, ClearColor: [4]float32{1, 0, 0, 1}})
	dev.EndPass()

	pixel := make([]byte, 4)
	if err := errors.Join(target.Read(pixel), dev.End(), dev.Close()); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d\n", pixel)
	// Output: [255 0 0 255]
}
