package opengl

import (
	"errors"
	"fmt"
	"math/bits"
	"unsafe"

	"github.com/go-gl/gl/v4.1-core/gl"

	"github.com/kiln-render/kiln/gpu"
)

func generateName(generate func(int32, *uint32)) uint32 {
	var name uint32
	generate(1, &name)
	return name
}

// deleteName zeroes the name, which marks its object as dead.
func deleteName(remove func(int32, *uint32), name *uint32) {
	remove(1, name)
	*name = 0
}

type buffer struct {
	encoder *encoder
	name    uint32
	size    int
}

func (e *encoder) newBuffer(size int) (*buffer, error) {
	if size <= 0 {
		return nil, fmt.Errorf("opengl: a buffer cannot have %d bytes", size)
	}
	b := &buffer{encoder: e, name: generateName(gl.GenBuffers), size: size}
	err := e.checked(func() {
		gl.BindBuffer(gl.COPY_WRITE_BUFFER, b.name)
		gl.BufferData(gl.COPY_WRITE_BUFFER, size, nil, gl.DYNAMIC_DRAW)
	})
	if err != nil {
		b.delete()
		return nil, fmt.Errorf("%w, making a buffer of %d bytes", err, size)
	}
	return b, nil
}

// liveBuffer returns nil for a buffer that is nil, deleted or another device's.
func (e *encoder) liveBuffer(given gpu.Buffer) *buffer {
	if b, _ := given.(*buffer); b != nil && b.encoder == e && b.name != 0 {
		return b
	}
	return nil
}

func (b *buffer) Write(offset int, data []byte) {
	switch {
	case !b.encoder.outsidePass("Buffer.Write") || len(data) == 0:
	case b.name == 0:
		b.encoder.failf("Write to a released buffer")
	case offset < 0 || offset > b.size-len(data):
		b.encoder.failf("%d bytes at offset %d do not fit a buffer of %d", len(data), offset, b.size)
	default:
		gl.BindBuffer(gl.COPY_WRITE_BUFFER, b.name)
		gl.BufferSubData(gl.COPY_WRITE_BUFFER, offset, len(data), b.encoder.staged(data))
	}
}

func address(data []byte) unsafe.Pointer { return unsafe.Pointer(unsafe.SliceData(data)) }

// staged returns the address of data for an upload. cgo panics if it lies in a
// struct that holds pointers, as a block of uniforms may, so small data is copied.
func (e *encoder) staged(data []byte) unsafe.Pointer {
	if len(data) > 64<<10 {
		return address(data)
	}
	e.scratch.bytes = append(e.scratch.bytes[:0], data...)
	return address(e.scratch.bytes)
}

func (b *buffer) Release()                     { b.encoder.device.objects.release(b) }
func (b *buffer) counter(r *gpu.Resident) *int { return &r.Buffers }
func (b *buffer) delete()                      { deleteName(gl.DeleteBuffers, &b.name) }

type texture struct {
	encoder *encoder
	name    uint32
	// target is the binding point.
	target uint32
	// desc has the counts in use, which are at least 1.
	desc gpu.TextureDesc
}

func (e *encoder) newTexture(desc gpu.TextureDesc) (*texture, error) {
	desc.Levels = max(desc.Levels, 1)
	desc.Target = desc.Target || desc.Samples > 1
	desc.Samples = e.device.caps.Samples(desc.Samples)
	if err := checkTexture(desc, e.device.caps.MaxTextureSize); err != nil {
		return nil, fmt.Errorf("opengl: making a %dx%d texture: %w", desc.Width, desc.Height, err)
	}
	t := &texture{encoder: e, name: generateName(gl.GenTextures), target: gl.TEXTURE_2D, desc: desc}
	if desc.Samples > 1 {
		t.target = gl.TEXTURE_2D_MULTISAMPLE
	}
	if err := e.checked(t.allocate); err != nil {
		t.delete()
		return nil, fmt.Errorf("%w, making a %dx%d texture", err, desc.Width, desc.Height)
	}
	return t, nil
}

func checkTexture(desc gpu.TextureDesc, maxSize int) error {
	longer := max(desc.Width, desc.Height)
	switch {
	case desc.Format.TexelSize() == 0:
		return fmt.Errorf("unknown format %d", desc.Format)
	case min(desc.Width, desc.Height) < 1 || longer > maxSize:
		return fmt.Errorf("each side must be from 1 to %d", maxSize)
	case desc.Levels > bits.Len(uint(longer)) || desc.Levels > 1 && desc.Samples > 1:
		return fmt.Errorf("it cannot have %d levels", desc.Levels)
	case desc.Target && desc.Format == gpu.RGBA32F:
		return errors.New("RGBA32F cannot be drawn to")
	}
	return nil
}

func (t *texture) allocate() {
	t.bindForEdit()
	format := formats[t.desc.Format]
	if t.desc.Samples > 1 {
		gl.TexImage2DMultisample(t.target, int32(t.desc.Samples), format.internal, int32(t.desc.Width), int32(t.desc.Height), true)
		return
	}
	// This comes first, so that the driver need not guess how many levels follow.
	gl.TexParameteri(t.target, gl.TEXTURE_MAX_LEVEL, int32(t.desc.Levels-1))
	for level := range t.desc.Levels {
		width, height := t.levelSize(level)
		gl.TexImage2D(t.target, int32(level), int32(format.internal), int32(width), int32(height), 0, format.channels, format.kind, nil)
	}
}

// liveTexture returns nil for a texture that is nil, deleted or another device's.
func (e *encoder) liveTexture(given gpu.Texture) *texture {
	if t, _ := given.(*texture); t != nil && t.encoder == e && t.name != 0 {
		return t
	}
	return nil
}

func (t *texture) bindForEdit() {
	t.encoder.state.setActiveUnit(scratchUnit)
	gl.BindTexture(t.target, t.name)
}

// hasLevel reports whether level is one that texels can be copied to.
func (t *texture) hasLevel(level int) bool {
	return t.name != 0 && t.desc.Samples == 1 && level >= 0 && level < t.desc.Levels
}

func (t *texture) levelSize(level int) (width, height int) {
	return max(t.desc.Width>>level, 1), max(t.desc.Height>>level, 1)
}

func (t *texture) Write(level, firstRow int, rows []byte) {
	if !t.encoder.outsidePass("Texture.Write") || len(rows) == 0 {
		return
	}
	if !t.hasLevel(level) {
		t.encoder.failf("Write needs a live, single-sampled texture with a level %d", level)
		return
	}
	width, height := t.levelSize(level)
	rowSize := width * t.desc.Format.TexelSize()
	count := len(rows) / rowSize
	if len(rows)%rowSize != 0 || firstRow < 0 || firstRow > height-count {
		t.encoder.failf("%d bytes from row %d are not whole rows of a %dx%d level", len(rows), firstRow, width, height)
		return
	}
	t.bindForEdit()
	format := formats[t.desc.Format]
	gl.TexSubImage2D(t.target, int32(level), 0, int32(firstRow), int32(width), int32(count), format.channels, format.kind, t.encoder.staged(rows))
}

func (t *texture) Read(dst []byte) error {
	size := t.desc.Width * t.desc.Height * t.desc.Format.TexelSize()
	switch {
	case !t.encoder.inBatch || t.encoder.inPass:
		return errors.New("opengl: Texture.Read belongs between Begin and End, outside passes")
	case !t.hasLevel(0) || t.desc.Format == gpu.Depth32F:
		return errors.New("opengl: Read needs a live, single-sampled colour texture")
	case len(dst) < size:
		return fmt.Errorf("opengl: Read needs room for %d bytes, and got %d", size, len(dst))
	}
	return t.encoder.checked(func() {
		t.bindForEdit()
		gl.GetTexImage(t.target, 0, formats[t.desc.Format].channels, formats[t.desc.Format].kind, address(dst))
	})
}

func (t *texture) Release()                     { t.encoder.device.objects.release(t) }
func (t *texture) counter(r *gpu.Resident) *int { return &r.Textures }

func (t *texture) delete() {
	if t.desc.Target {
		t.encoder.detach(t)
	}
	deleteName(gl.DeleteTextures, &t.name)
}
