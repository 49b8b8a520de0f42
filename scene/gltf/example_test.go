package gltf_test

import (
	"context"
	"errors"
	"fmt"
	"testing/fstest"

	"github.com/kiln-render/kiln/scene/gltf"
)

func ExampleLoadFS() {
	files := fstest.MapFS{"lamp.gltf": {Data: []byte(`{"asset": {"version": "2.0"}, "nodes": [{"name": "Shade"}]}`)}}
	model, err := gltf.LoadFS(context.Background(), files, "lamp.gltf", gltf.Options{})
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(model.Nodes[0].Name)
	// Output: Shade
}

func ExampleError() {
	files := fstest.MapFS{"lamp.gltf": {Data: []byte(`{"asset": {"version": "2.0"}, "nodes": [{"mesh": 3}]}`)}}
	_, err := gltf.LoadFS(context.Background(), files, "lamp.gltf", gltf.Options{})
	if fault, ok := errors.AsType[*gltf.Error](err); ok {
		fmt.Println(fault.Path)
		fmt.Println(fault)
	}
	// Output:
	// nodes[0].mesh
	// "lamp.gltf": nodes[0].mesh: 3 is not an index in meshes, of which there are 0
}
