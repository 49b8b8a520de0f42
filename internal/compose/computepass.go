package compose

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/kiln-render/kiln/compositor/script"
	"github.com/kiln-render/kiln/execgraph"
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/internal/residency"
)

// computePass is a compute pass. Its PSO is asked for and awaited as a quad's is.
type computePass struct {
	*quadPass
	buffers []*buffer
	levels  []int

	threads, groups [3]int
	// covers returns the number of threads that are wanted along each axis, unless groups says.
	covers func() [3]int

	boundImages  []gpu.Image
	boundBuffers []gpu.Buffer
}

// imageFormats are the formats that jobs can store, as GLSL spells them.
var imageFormats = map[gpu.Format]string{
	gpu.RGBA8: "rgba8", gpu.RGBA16F: "rgba16f", gpu.RGBA32F: "rgba32f", gpu.R8: "r8", gpu.RG8: "rg8", gpu.R16F: "r16f",
	gpu.RG16F: "rg16f", gpu.R32F: "r32f", gpu.RG32F: "rg32f", gpu.RGB10A2: "rgb10_a2", gpu.RG11B10F: "r11f_g11f_b10f",
}

func uavName(slot int) string { return "uav" + strconv.Itoa(slot) }

func (b *instantiator) setCompute(n *node, p *pass, planned *script.PlanPass) {
	job, uavs := planned.Job, planned.Dispatch.UAVs
	needs := gpu.Compute
	if slices.ContainsFunc(uavs, func(u script.UAV) bool { return u.Buffer }) {
		needs |= gpu.StorageBuffers
	}
	if !b.require(planned, needs) {
		return
	}
	c := &computePass{threads: [3]int{8, 8, 1}, groups: job.Groups}
	inputs := b.inputsOf(n, p, planned, false)
	cover := job.Cover
	if cover == "" && len(uavs) > 0 {
		cover = uavName(uavs[0].Slot)
	}
	for slot, t := range inputs {
		if inputName(slot) == cover {
			c.covers = t.texels(0)
		}
	}

	var images []*target
	var declarations strings.Builder
	var imageSlots []gpu.ImageSlot
	var bufferSlots []string
	for i, uav := range uavs {
		name := uavName(uav.Slot)
		if uav.Buffer {
			buf := b.buffers[planned.UAVs[i]]
			c.buffers, bufferSlots = append(c.buffers, buf), append(bufferSlots, name)
			if p.readsBuffers = append(p.readsBuffers, buf); uav.Write {
				p.writesBuffers = append(p.writesBuffers, buf)
			}
			if name == cover {
				if c.covers = buf.elements; buf.Height == 0 {
					c.threads = [3]int{64, 1, 1}
				}
			}
			continue
		}
		t := b.image(uav, b.textures[planned.UAVs[i]])
		images, imageSlots, c.levels = append(images, t), append(imageSlots, gpu.ImageSlot{Name: name}), append(c.levels, uav.Level)
		// A job may write as few texels as it likes, so the rest must be there.
		if p.reads = append(p.reads, t); uav.Write {
			p.writes = append(p.writes, t)
		}
		if declarations.WriteString(declareImage(uav, t)); name == cover {
			c.covers = t.texels(uav.Level)
		}
	}
	if c.covers == nil && c.groups == [3]int{} {
		b.errorf(planned.Pos, "job %q: the pass has no %s to give a thread to each texel of; say thread_groups", job.Name, cmp.Or(cover, "uav"))
	}
	c.threads = cmp.Or(job.ThreadsPerGroup, c.threads)
	fmt.Fprintf(&declarations, "layout( local_size_x = %d, local_size_y = %d, local_size_z = %d ) in;\n", c.threads[0], c.threads[1], c.threads[2])

	material := jobMaterial(job, declareInputs(inputs, nil)+declarations.String())
	c.quadPass = b.compositor.newQuadPass(material, n.label(p), attachments{}, inputs...)
	c.quad.Desc.Compute, c.quad.Desc.Images, c.quad.Desc.Buffers = true, imageSlots, bufferSlots
	c.images, c.camera.name, c.color = images, planned.Dispatch.Camera.Name, cmp.Or(append(slices.Clone(images), b.output)...)
	p.work = c
}

// image makes a texture one that jobs can store to.
func (b *instantiator) image(uav script.UAV, t *target) *target {
	pos, name := uav.Resource.Pos, uav.Resource.Name
	switch b.part(t, uav.Level, 0, pos); {
	case imageFormats[t.format] == "" || t.samples > 1:
		b.errorf(pos, "uav %q: it is sRGB, depth or multisampled, as no uav can be; write to another texture, and copy that with a quad", name)
	case !b.compositor.Device.Caps().Can(t.format, gpu.Stored):
		b.errorf(pos, "uav %q: this device cannot store to %v", name, t.format)
	case uav.Format != script.TargetFormat && formats[uav.Format] != t.format:
		b.errorf(pos, "uav %q: it is %v, and cannot be taken for %v", name, t.format, uav.Format)
	}
	t.storage = true
	return t
}

func declareImage(uav script.UAV, t *target) string {
	access := ""
	if !uav.Read {
		access = "writeonly "
	} else if !uav.Write {
		access = "readonly "
	}
	return fmt.Sprintf("layout( %s ) uniform %simage%s %s;\n", imageFormats[t.format], access, t.glslKind(), uavName(uav.Slot))
}

// texels returns a function that gives the extent of a level.
func (t *target) texels(level int) func() [3]int {
	return func() [3]int {
		width, height := t.desc.LevelSize(level)
		return [3]int{width, height, max(t.layers, 1)}
	}
}

func (c *computePass) run() error {
	c.boundImages, c.boundBuffers = c.boundImages[:0], c.boundBuffers[:0]
	for i, t := range c.images {
		c.boundImages = append(c.boundImages, gpu.Image{Texture: t.texture(), Level: min(c.levels[i], max(t.desc.Levels-1, 0))})
	}
	for _, b := range c.buffers {
		c.boundBuffers = append(c.boundBuffers, b.memory.Buffer)
	}
	groups := c.groups
	if groups == [3]int{} {
		for axis, threads := range c.covers() {
			groups[axis] = (threads + c.threads[axis] - 1) / c.threads[axis]
		}
	}
	if slices.Max(groups[:]) > gpu.MaxGroups {
		return fmt.Errorf("the job needs %v groups, and the limit is %d along each axis", groups, gpu.MaxGroups)
	}
	if err := c.upload(); err != nil {
		return err
	}
	c.quad.Dispatch(c.boundImages, c.boundBuffers, groups)
	return nil
}

// maxBuffer is the size of storage buffer that every device with those supports.
const maxBuffer = 1 << 27

// buffer is memory for jobs. It starts as zeros, and again when its size changes.
type buffer struct {
	script.Buffer
	port *execgraph.Port[gpu.Buffer]
	// output is the size that it follows, and used says that some live pass needs it.
	output size
	used   bool
	memory residency.Buffer
	bytes  int
}

func (b *buffer) elements() [3]int {
	rows := script.Buffer{Elements: 1, Height: b.Height}.Len(b.output.width, b.output.height)
	return [3]int{b.Len(b.output.width, b.output.height) / rows, rows, 1}
}

// allocate reports whether the contents are gone.
func (b *buffer) allocate(set *residency.Set) (blanked bool, err error) {
	count := b.Len(b.output.width, b.output.height)
	if count > maxBuffer/b.ElementSize || count < 1 {
		return false, fmt.Errorf("buffer %q has %d elements of %d bytes, and the limit is %d bytes", b.Name, count, b.ElementSize, maxBuffer)
	}
	bytes := (count*b.ElementSize + 3) &^ 3
	if bytes == b.bytes {
		return false, nil
	}
	b.release()
	if err := b.memory.Write(set, gpu.StorageBuffer, make([]byte, bytes)); err != nil {
		return false, fmt.Errorf("buffer %q: %w", b.Name, err)
	}
	b.bytes = bytes
	return true, nil
}

func (b *buffer) release() {
	b.memory.Release()
	b.bytes = 0
}
