// Package opengl is the OpenGL 4.1 core render system.
//
// [OpenHeadless] needs no display. [OpenWindow] draws in a GLFW window that the
// caller made, after [WindowHints], and still owns. Either way each worker gets
// a context of its own, which shares objects with the render thread's.
//
// Where a shared context cannot be made, NewCompiler returns an error and the
// device stays usable.
//
// # Extensions
//
// None is required. These are used where the driver has them:
//
//   - ARB_base_instance draws from any instance without moving attribute pointers.
//   - ARB_clip_control keeps the precision of reversed depth.
//   - ARB_copy_image copies textures. Without it, one that is not a target goes through the CPU.
//   - ARB_invalidate_subdata serves Pass.DiscardColor and DiscardDepth.
//   - EXT_texture_sRGB_decode presents without decoding and encoding each pixel.
//   - EXT_texture_filter_anisotropic gives [gpu.Anisotropy].
//   - EXT_texture_compression_s3tc and ARB_texture_compression_bptc give [gpu.CompressedBC],
//     ARB_ES3_compatibility [gpu.CompressedETC2], and KHR_texture_compression_astc_ldr [gpu.CompressedASTC].
//   - KHR_debug serves Options.Debug, and names objects for RenderDoc.
//   - NVX_gpu_memory_info gives Caps.Memory.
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
