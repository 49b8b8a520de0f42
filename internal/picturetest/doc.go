// Package picturetest holds only tests. They draw scenes made in code, through
// the public API and on the real OpenGL and Vulkan drivers, and compare the
// pixels with values worked out from the glTF specifications.
package picturetest
