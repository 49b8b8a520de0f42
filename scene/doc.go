// Package scene holds what is drawn: a hierarchy of nodes with items, lights
// and cameras on them, and the models, animations, skins and morph targets that
// move them. It casts rays, and knows no device.
//
// # A frame
//
// A renderer calls [Scene.ApplyQueued], [Scene.Animate] and [Scene.Update], then
// [Culler.Cull] for each view and [Scene.WriteInstances] for what it draws.
// Update works only on what changed, and a steady frame allocates nothing.
//
// # Threads
//
// A scene belongs to one goroutine at a time: the render thread, once a renderer
// draws it. Any goroutine may call [Scene.Queue]. Between Update and the next
// change, methods that only read may run on any number of goroutines. Those that ask
// for transforms, bounds, lights, cameras and rays may do so before Update too.
//
// # Layout
//
// Nodes and items live in fixed pages of parallel arrays. A page never moves, so
// growing copies nothing; it is also the unit of parallel work, and culling can
// accept or reject one whole.
package scene
