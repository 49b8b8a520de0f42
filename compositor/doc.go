// Package compositor describes what a frame draws, and where.
//
// A [Workspace] is a script of passes in Ogre-Next's compositor syntax, with the
// shaders of its full-screen passes. Load one and hand it to package kiln, which
// runs it as an execution graph. A [CustomPass] is a pass written in Go.
// docs/compositor.md describes the scripts.
package compositor

import "github.com/kiln-render/kiln/gpu"

// WorkspaceNode is the name of the node, in a renderer's graph, that draws the frame.
const WorkspaceNode = "workspace"

// CustomPass runs a script's "pass custom", on the render thread and outside any
// pass of the device. Depth is nil if no scene is drawn to the target. The
// textures are only lent for the call, since targets may share memory.
// Under "hint threadsafe" it runs on any thread, and the device and textures are nil.
type CustomPass func(device gpu.Device, color, depth gpu.Texture, width, height int) error
