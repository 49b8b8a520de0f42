// Package kiln is a real-time renderer whose frames do not stall on shader
// compilation.
//
// Open a device with one of the back ends under package gpu, make a [Renderer]
// around it, add a model to its scene, and draw:
//
//	device, err := opengl.OpenHeadless(opengl.Options{})
//	r, err := kiln.New(device, kiln.Options{})
//	model, err := gltf.Load(ctx, "helmet.glb", gltf.Options{})
//	_, err = r.Scene().Add(model)
//	_, err = r.Frame(ctx, 0)
//	picture, err := r.Image()
//
// A frame asks for the pipeline state objects (PSOs) that it needs, and worker
// threads build them. [Settings.Policy] says what it does meanwhile: wait, leave
// items out, or draw them with a fallback. [Renderer.WarmUp] and a disk cache
// build them ahead of time.
//
// # Threads
//
// The goroutine that opened the device is the render thread. A renderer, its
// scenes and their datablocks belong to it, except where a method says otherwise;
// methods that touch the device return [ErrWrongThread] elsewhere. Other
// goroutines load models, change the scene through scene.Scene.Queue, and wait
// with [Renderer.Await].
package kiln
