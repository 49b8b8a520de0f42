package opengl

import (
	"unsafe"

	"github.com/go-gl/gl/v4.1-core/gl"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/internal/hal"
)

type texture struct {
	// queue may have framebuffers for it.
	queue *queue
	name  uint32
	// target is the binding point.
	target uint32
	desc   gpu.TextureDesc
}

func (q *queue) NewTexture(desc gpu.TextureDesc) (hal.Texture, error) {
	t := &texture{queue: q, name: generateName(gl.GenTextures), target: textureKinds[desc.Kind], desc: desc}
	if desc.Samples > 1 {
		t.target = gl.TEXTURE_2D_MULTISAMPLE
	}
	if err := q.checked(func() { q.allocate(t) }); err != nil {
		t.Destroy()
		return nil, err
	}
	return t, nil
}

func (q *queue) allocate(t *texture) {
	q.bindForEdit(t)
	desc, format := t.desc, formats[t.desc.Format]
	if desc.Samples > 1 {
		gl.TexImage2DMultisample(t.target, int32(desc.Samples), format.internal, int32(desc.Width), int32(desc.Height), true)
		return
	}
	// Mesa holds a lock that every context's draws need while glTexImage clears the memory.
	if q.backend.extensions.textureStorage {
		if desc.Kind == gpu.TextureArray {
			gl.TexStorage3D(t.target, int32(desc.Levels), format.internal, int32(desc.Width), int32(desc.Height), int32(desc.Layers))
		} else {
			gl.TexStorage2D(t.target, int32(desc.Levels), format.internal, int32(desc.Width), int32(desc.Height))
		}
		return
	}
	// This comes first, so that the driver need not guess how many levels follow.
	gl.TexParameteri(t.target, gl.TEXTURE_MAX_LEVEL, int32(desc.Levels-1))
	for level := range int32(desc.Levels) {
		width, height := t.levelSize(int(level))
		size, layers := int32(hal.LevelBytes(desc, int(level))), int32(desc.Layers)
		switch compressed := desc.Format.Compressed(); {
		case desc.Kind == gpu.TextureArray && compressed:
			gl.CompressedTexImage3D(t.target, level, format.internal, width, height, layers, 0, size, nil)
		case desc.Kind == gpu.TextureArray:
			gl.TexImage3D(t.target, level, int32(format.internal), width, height, layers, 0, format.channels, format.kind, nil)
		case compressed:
			for layer := range desc.Layers {
				gl.CompressedTexImage2D(t.face(layer), level, format.internal, width, height, 0, size/layers, nil)
			}
		default:
			for layer := range desc.Layers {
				gl.TexImage2D(t.face(layer), level, int32(format.internal), width, height, 0, format.channels, format.kind, nil)
			}
		}
	}
}

func (t *texture) Destroy() {
	if t.desc.Target {
		t.queue.detach(t)
	}
	deleteName(gl.DeleteTextures, t.name)
}

func (q *queue) NameTexture(given hal.Texture, name string) {
	q.backend.label(gl.TEXTURE, given.(*texture).name, name)
}

func (q *queue) bindForEdit(t *texture) {
	q.state.setActiveUnit(scratchUnit)
	gl.BindTexture(t.target, t.name)
}

// face is the target by which GL knows a layer's image.
func (t *texture) face(layer int) uint32 {
	if t.desc.Kind == gpu.TextureCube {
		return gl.TEXTURE_CUBE_MAP_POSITIVE_X + uint32(layer)
	}
	return t.target
}

func (t *texture) levelSize(level int) (width, height int32) {
	w, h := t.desc.LevelSize(level)
	return int32(w), int32(h)
}

func (q *queue) WriteTexture(dst hal.Level, firstRow int, rows []byte) {
	t, level, layer := dst.Texture.(*texture), int32(dst.Level), int32(dst.Layer)
	format, side := formats[t.desc.Format], t.desc.Format.Info().BlockSide
	width, height := t.levelSize(dst.Level)
	_, rowSize := t.desc.Format.Rows(int(width), 1)
	top := int32(firstRow * side)
	height = min(int32(len(rows)/rowSize*side), height-top)
	if q != q.backend.queue {
		q.backend.shield()
		defer q.backend.unshield()
	}
	q.bindForEdit(t)
	switch data, size := q.staged(rows), int32(len(rows)); {
	case t.desc.Kind == gpu.TextureArray && side > 1:
		gl.CompressedTexSubImage3D(t.target, level, 0, top, layer, width, height, 1, format.internal, size, data)
	case t.desc.Kind == gpu.TextureArray:
		gl.TexSubImage3D(t.target, level, 0, top, layer, width, height, 1, format.channels, format.kind, data)
	case side > 1:
		gl.CompressedTexSubImage2D(t.face(dst.Layer), level, 0, top, width, height, format.internal, size, data)
	default:
		gl.TexSubImage2D(t.face(dst.Layer), level, 0, top, width, height, format.channels, format.kind, data)
	}
}

func (q *queue) ReadTexture(given hal.Texture, dst []byte) error {
	return q.checked(func() { q.readLevel(given.(*texture), 0, dst) })
}

// readLevel fills dst with all the layers.
func (q *queue) readLevel(t *texture, level int, dst []byte) {
	q.bindForEdit(t)
	faces := 1
	if t.desc.Kind == gpu.TextureCube {
		faces = 6
	}
	for face := range faces {
		if start := unsafe.Pointer(&dst[face*len(dst)/faces]); t.desc.Format.Compressed() {
			gl.GetCompressedTexImage(t.face(face), int32(level), start)
		} else {
			gl.GetTexImage(t.face(face), int32(level), formats[t.desc.Format].channels, formats[t.desc.Format].kind, start)
		}
	}
}

func (q *queue) Copy(dst, src hal.Level) {
	to, from := dst.Texture.(*texture), src.Texture.(*texture)
	width, height := from.levelSize(src.Level)
	switch {
	case q.backend.extensions.copyImage:
		gl.CopyImageSubData(from.name, from.target, int32(src.Level), 0, 0, int32(src.Layer),
			to.name, to.target, int32(dst.Level), 0, 0, int32(dst.Layer), width, height, 1)
	case from.desc.Target:
		q.copyTarget(dst, src)
	default: // GL 4.1 has no other way for every format
		texels := make([]byte, hal.LevelBytes(from.desc, src.Level))
		q.readLevel(from, src.Level, texels)
		size := len(texels) / from.desc.Layers
		q.WriteTexture(dst, 0, texels[src.Layer*size:][:size])
	}
}

func (q *queue) copyTarget(dst, src hal.Level) {
	to := dst.Texture.(*texture)
	var source attachments
	if to.desc.Format.Info().Depth {
		source.depth = surfaceOf(src)
	} else {
		source.colors[0] = surfaceOf(src)
	}
	if !q.bindFramebuffer(source) {
		return
	}
	q.bindForEdit(to)
	gl.Disable(gl.FRAMEBUFFER_SRGB) // copy the bytes as they are
	if width, height := to.levelSize(dst.Level); to.desc.Kind == gpu.TextureArray {
		gl.CopyTexSubImage3D(to.target, int32(dst.Level), 0, 0, int32(dst.Layer), 0, 0, width, height)
	} else {
		gl.CopyTexSubImage2D(to.face(dst.Layer), int32(dst.Level), 0, 0, 0, 0, width, height)
	}
	gl.Enable(gl.FRAMEBUFFER_SRGB)
}
