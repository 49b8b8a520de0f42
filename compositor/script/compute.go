package script

import (
	"slices"
	"strconv"
)

// What every device with compute shaders allows.
const (
	maxUAVSlots        = 8
	maxUAVsOfAKind     = 4
	maxThreadsPerGroup = 1024
	maxGroupDepth      = 64
	maxGroups          = 65535
	maxBufferBytes     = 1 << 27
)

// A Job is the shader of a compute pass. Its Material does not blend.
type Job struct {
	Material
	ThreadsPerGroup [3]int // zeros mean 8 by 8 by 1
	// Groups counts the work groups. If it is zeros, there are enough to give a thread
	// to each texel or element of the resource named Cover, such as uav0 or input1.
	Groups [3]int
	Cover  string // empty means the pass's first UAV
}

// A Dispatch is what a compute pass runs.
type Dispatch struct {
	Job    Ref
	Inputs []Ref // the texture in each slot
	UAVs   []UAV
	Camera Ref
}

// A UAV is a level of a texture, or a buffer, that a job reads or writes anywhere.
type UAV struct {
	Slot        int
	Resource    Ref
	Buffer      bool
	Read, Write bool
	Level       int
	Format      Format // if not TargetFormat, it must be the texture's
}

// A Buffer is memory for jobs.
type Buffer struct {
	Name                  string
	Pos                   Pos
	Elements, ElementSize int
	// Unless 0, these multiply the elements by so much of the final output's sides.
	Width, Height float32
}

// Len returns the number of elements, given the final output's size.
func (b Buffer) Len(width, height int) int {
	n := b.Elements
	if b.Width > 0 {
		n *= Size{Scale: b.Width}.Resolve(width)
	}
	if b.Height > 0 {
		n *= Size{Scale: b.Height}.Resolve(height)
	}
	return n
}

func parseJob(c *cursor) Job {
	j := Job{Material: Material{Name: c.name("a name").Name, Pos: c.pos()}}
	c.block("job", func(c *cursor) bool {
		switch c.keyword() {
		case "threads_per_group":
			j.ThreadsPerGroup = parseExtent(c, maxThreadsPerGroup)
		case "thread_groups":
			j.Groups = parseExtent(c, maxGroups)
		case "thread_groups_based_on_uav":
			j.Groups, j.Cover = [3]int{}, "uav"+strconv.Itoa(int(c.integer("a slot", 0, maxUAVSlots-1)))
		case "thread_groups_based_on_texture":
			j.Groups, j.Cover = [3]int{}, "input"+strconv.Itoa(int(c.integer("a slot", 0, maxQuadInputs-1)))
		default:
			return parseShader(c, &j.Material)
		}
		return true
	})
	return j
}

// parseExtent reads one to three counts.
func parseExtent(c *cursor, most int64) [3]int {
	extent := [3]int{1, 1, 1}
	for i := 0; i == 0 || i < len(extent) && c.more(); i++ {
		extent[i] = int(c.integer("a count", 1, most))
	}
	return extent
}

func parseDispatch(c *cursor, d *Dispatch) bool {
	switch c.keyword() {
	case "job":
		d.Job = c.name("a name")
	case "input":
		d.Inputs = parseInput(c, d.Inputs)
	case "uav", "uav_buffer":
		d.UAVs = append(d.UAVs, parseUAV(c))
	case "camera":
		d.Camera = c.name("a name")
	default:
		return false
	}
	return true
}

func parseUAV(c *cursor) UAV {
	u := UAV{Slot: int(c.integer("a slot", 0, maxUAVSlots-1)), Resource: c.name("a name"), Buffer: c.keyword() == "uav_buffer"}
	for c.more() {
		switch {
		case c.accept("read"):
			u.Read = true
		case c.accept("write"):
			u.Write = true
		case c.accept("allow_write_after_write"), c.accept("0"): // a hint, and a buffer's default range
		case u.Buffer:
			c.unsupported(c.next("an option"))
		case c.accept("mipmap"):
			u.Level = parseLevel(c)
		default:
			u.Format = parseFormat(c)
		}
	}
	return u
}

func parseBuffer(c *cursor) Buffer {
	b := Buffer{Name: c.name("a name").Name, Pos: c.pos()}
	b.Elements = int(c.integer("a number of elements", 1, maxBufferBytes))
	b.ElementSize = int(c.integer("an element's bytes", 1, maxBufferBytes))
	for c.more() {
		switch option := c.next("an option"); option.text {
		case "target_width":
			b.Width = 1
		case "target_height":
			b.Height = 1
		case "target_width_scaled":
			b.Width = c.float()
		case "target_height_scaled":
			b.Height = c.float()
		default:
			c.unsupported(option)
		}
	}
	return b
}

func (v validator) job(j Job) {
	v.material(j.Material)
	v.check(j.Blend == BlendOff, j.Pos, "a job does not blend")
	x, y, z := j.ThreadsPerGroup[0], j.ThreadsPerGroup[1], j.ThreadsPerGroup[2]
	v.check(j.ThreadsPerGroup == [3]int{} || min(x, y, z) >= 1 && max(x, y, x*y*z) <= maxThreadsPerGroup && z <= maxGroupDepth,
		j.Pos, "a group has from 1 to %d threads, and is at most %d deep", maxThreadsPerGroup, maxGroupDepth)
	v.check(j.Groups == [3]int{} || slices.Min(j.Groups[:]) >= 1 && slices.Max(j.Groups[:]) <= maxGroups,
		j.Pos, "each count of groups is from 1 to %d", maxGroups)
}

// dispatch leaves the names of buffers to Link, since a workspace's may be anything.
func (v validator) dispatch(d Dispatch, pos Pos, textures nameSet) {
	v.check(d.Job.Name != "", pos, "a compute pass needs a job")
	v.inputs(d.Inputs, pos, textures)
	taken, buffers := map[int]bool{}, 0
	for _, u := range d.UAVs {
		at := u.Resource.Pos
		v.check(u.Slot >= 0 && u.Slot < maxUAVSlots && u.Level >= 0, at, "a uav's slot or level is out of range")
		v.check(!taken[u.Slot], at, "uav slot %d is filled twice; textures and buffers share the slots", u.Slot)
		v.check(u.Read || u.Write, at, "uav %q needs read, write or both", u.Resource.Name)
		if taken[u.Slot] = true; u.Buffer {
			buffers++
		} else {
			v.known(textures, u.Resource)
		}
	}
	v.check(max(buffers, len(d.UAVs)-buffers) <= maxUAVsOfAKind, pos, "more than %d uav textures or buffers", maxUAVsOfAKind)
}

func (v validator) buffers(n Node) {
	names := nameSet{}
	v.check(max(len(n.BufferInputs), len(n.BufferOutputs)) <= maxChannels, n.Pos, "more than %d buffer channels", maxChannels)
	for i, in := range n.BufferInputs {
		if v.check(in.Name != "", in.Pos, "input buffer channel %d is missing; channels have no gaps", i) {
			v.declare(names, "buffer", in.Name, in.Pos)
		}
	}
	for _, b := range n.Buffers {
		v.buffer(names, b)
	}
	for i, out := range n.BufferOutputs {
		_, known := names[out.Name]
		if v.check(out.Name != "", out.Pos, "output buffer channel %d is missing; channels have no gaps", i) {
			v.check(known, out.Pos, "unknown buffer %q", out.Name)
		}
	}
}

func (v validator) buffer(names nameSet, b Buffer) {
	v.declare(names, "buffer", b.Name, b.Pos)
	v.check(min(b.Elements, b.ElementSize) >= 1 && b.Elements <= maxBufferBytes/max(b.ElementSize, 1), b.Pos,
		"buffer %q is not from 1 to %d bytes", b.Name, maxBufferBytes)
	v.check(min(b.Width, b.Height) >= 0 && max(b.Width, b.Height) <= maxScale, b.Pos, "a scale of buffer %q is not from 0 to %d", b.Name, maxScale)
}
