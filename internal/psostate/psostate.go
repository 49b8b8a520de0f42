// Package psostate is the one encoding of gpu.PipelineState. Disk caches, the
// priming ledger, the device's check of ranges and the explanations of stalls
// all come from one walk over its fields, since a field that any of them forgot
// would become a stall.
//
// Each value takes a byte, and a name or list starts with its length as a
// uvarint. The fields of the first release come first. The later ones follow
// only if any is set, so that a state without them keeps its bytes and its key.
package psostate

import (
	"bytes"
	"slices"

	"github.com/kiln-render/kiln/gpu"
)

// Append appends the encoding of s.
func Append(data []byte, s *gpu.PipelineState) []byte {
	c := coder{data: data}
	c.firstFields(s)
	end := len(c.data)
	c.laterFields(s)
	if len(bytes.TrimLeft(c.data[end:], "\x00")) == 0 {
		return c.data[:end]
	}
	return c.data
}

// Decode accepts only what Append writes for a state that is in range.
func Decode(data []byte) (s gpu.PipelineState, ok bool) {
	c := coder{data: data, decoding: true}
	if c.firstFields(&s); len(c.data) > 0 {
		c.laterFields(&s)
	}
	return s, c.fault == "" && bytes.Equal(Append(make([]byte, 0, len(data)+64), &s), data)
}

// OutOfRange names the first part of s that holds an unknown value or too many
// slots, or returns "".
func OutOfRange(s *gpu.PipelineState) string {
	c := coder{data: make([]byte, 0, 512)}
	c.firstFields(s)
	c.laterFields(s)
	return c.fault
}

// Describe adds the name and value of each part of s to traits.
func Describe(traits map[string]string, s *gpu.PipelineState) {
	c := coder{traits: traits}
	c.firstFields(s)
	c.laterFields(s)
}

// Distance counts the parts that differ. It runs for every ready PSO on each
// miss, so it compares them in place.
func Distance(a, b *gpu.PipelineState) (count int) {
	for _, differs := range [...]bool{
		a.Layout != b.Layout, a.Topology != b.Topology, a.Blend != b.Blend, a.Depth != b.Depth,
		a.Wireframe != b.Wireframe, a.Target != b.Target, a.Stencil != b.Stencil, a.Compute != b.Compute,
	} {
		if differs {
			count++
		}
	}
	return count + unshared(a.Textures, b.Textures) + unshared(a.Images, b.Images) + unshared(a.Buffers, b.Buffers)
}

// unshared counts the slots that only one list has. They are not sorted, but few.
func unshared[T comparable](a, b []T) int {
	count := len(a) + len(b)
	for _, slot := range a {
		if slices.Contains(b, slot) {
			count -= 2
		}
	}
	return count
}

const maxSamples = 64

var lastFormat = gpu.Format(len(gpu.Formats()))

func (c *coder) firstFields(s *gpu.PipelineState) {
	part(c, "vertex layout", "", &s.Layout)
	enum(c, gpu.Layouts-1, &s.Layout)
	part(c, "topology", "", &s.Topology)
	enum(c, gpu.Points, &s.Topology)
	part(c, "blend", "", &s.Blend)
	enum(c, gpu.OneMinusDstColor, &s.Blend.SrcColor, &s.Blend.DstColor, &s.Blend.SrcAlpha, &s.Blend.DstAlpha)
	part(c, "depth", "", &s.Depth)
	enum(c, gpu.Never, &s.Depth.Compare)
	c.flags(&s.Depth.ReadOnly)
	part(c, "wireframe", "", &s.Wireframe)
	c.flags(&s.Wireframe)
	part(c, "target", "", &s.Target)
	enum(c, lastFormat, &s.Target.Color, &s.Target.Depth)
	enum(c, maxSamples, &s.Target.Samples)

	for i := range list(c, "list of textures", &s.Textures, gpu.MaxTextures) {
		slot := &s.Textures[i]
		c.name(&slot.Name)
		part(c, "texture ", slot.Name, &slot.Shape)
		c.shape(&slot.Shape)
		part(c, "sampler ", slot.Name, &slot.Sampler)
		enum(c, gpu.Mirror, &slot.Sampler.WrapU, &slot.Sampler.WrapV)
		enum(c, gpu.Nearest, &slot.Sampler.Min, &slot.Sampler.Mag)
		enum(c, gpu.NoMipmaps, &slot.Sampler.Mip)
		c.flags(&slot.Sampler.Compare)
	}
}

func (c *coder) shape(s *gpu.TextureShape) {
	enum(c, gpu.UASTCSRGB, &s.Format)
	c.require(s.Format.Info().Name != "")
	enum(c, maxSamples, &s.Samples)
	c.flags(&s.Mipmapped, &s.PowerOfTwoWidth, &s.PowerOfTwoHeight)
}

// laterFields are in disk caches too. Further ones need a third group.
func (c *coder) laterFields(s *gpu.PipelineState) {
	part(c, "target", "", &s.Target)
	for i := range s.Target.MoreColors {
		enum(c, lastFormat, &s.Target.MoreColors[i])
	}
	part(c, "stencil", "", &s.Stencil)
	for _, face := range [...]*gpu.StencilFace{&s.Stencil.Front, &s.Stencil.Back} {
		enum(c, gpu.Never, &face.Compare)
		enum(c, gpu.StencilDecrementWrap, &face.Fail, &face.DepthFail, &face.Pass)
	}
	enum(c, 255, &s.Stencil.ReadMask, &s.Stencil.WriteMask)
	part(c, "compute", "", &s.Compute)
	c.flags(&s.Compute)

	for i := range s.Textures {
		slot := &s.Textures[i]
		part(c, "texture ", slot.Name, &slot.Shape)
		enum(c, gpu.TextureCube, &slot.Shape.Kind)
		part(c, "sampler ", slot.Name, &slot.Sampler)
		enum(c, gpu.MaxAnisotropy, &slot.Sampler.Anisotropy)
	}
	for i := range list(c, "list of images", &s.Images, gpu.MaxImages) {
		slot := &s.Images[i]
		c.name(&slot.Name)
		part(c, "image ", slot.Name, &slot.Shape)
		c.shape(&slot.Shape)
		enum(c, gpu.TextureCube, &slot.Shape.Kind)
	}
	for i := range list(c, "list of buffers", &s.Buffers, gpu.MaxBuffers) {
		c.name(&s.Buffers[i])
		part(c, "slot of buffer ", s.Buffers[i], &i)
	}
}
