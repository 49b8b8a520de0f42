// Package opengl is the OpenGL 4.1 core render system.
//
// [OpenHeadless] needs no display. [OpenWindow] draws in a GLFW window that the
// caller made, after [WindowHints], and still owns. Either way each worker gets
// a context of its own, which shares objects with the render thread's.
//
// # Sharing the context with a host
//
// A host may make GL calls of its own, except between Begin and End. Begin and
// Present make the context current, discard pending GL errors and set all the
// state that they depend on. The host must have ended its queries, conditional
// rendering and transform feedback.
//
// End and Present restore nothing. They leave this behind:
//
//   - Bound: no program, vertex array, sampler, array buffer or pixel buffer.
//     The active texture unit is 0. After End the framebuffer is 0; after Present
//     it is the one presented to.
//   - At GL's defaults: every glEnable switch that affects drawing, the write
//     masks, the blend equation and function, the depth function and range, the
//     stencil function and operations, the cull and front faces, the polygon mode,
//     the point size and line width, clip control and the pixel store.
//   - Unspecified: the viewport, the textures on units 0 to 16, uniform buffer
//     bindings 0 to 2, image units and storage buffer bindings 0 to 3, and the
//     copy-write buffer.
package opengl
