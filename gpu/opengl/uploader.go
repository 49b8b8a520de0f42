package opengl

import (
	"slices"

	"github.com/go-gl/gl/v4.1-core/gl"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/internal/hal"
)

type uploader struct{ worker }

func (b *backend) NewUploader() (hal.Uploader, error) {
	w, err := b.newWorker()
	return &uploader{w}, err
}

// handOver publishes what fill writes to made. A binding would keep its memory
// alive after the render thread has deleted it, so fill leaves none.
func (u *uploader) handOver(made hal.Object, fill func()) (hal.Object, error) {
	if err := u.publish(func() error { fill(); return nil }); err != nil {
		made.Destroy()
		return nil, err
	}
	return made, nil
}

func (u *uploader) NewBuffer(desc hal.BufferDesc, data []byte) (hal.Buffer, error) {
	made, err := u.queue.NewBuffer(desc)
	if err != nil {
		return nil, err
	}
	return u.handOver(made, func() {
		u.queue.WriteBuffer(made, 0, data)
		gl.BindBuffer(gl.COPY_WRITE_BUFFER, 0)
	})
}

func (u *uploader) NewTexture(desc gpu.TextureDesc, levels [][]byte) (hal.Texture, error) {
	made, err := u.queue.NewTexture(desc)
	if err != nil {
		return nil, err
	}
	return u.handOver(made, func() {
		for level, texels := range levels {
			at := hal.Level{Texture: made, Level: level}
			for layer := range slices.Chunk(texels, hal.LevelBytes(desc, level)/desc.Layers) {
				u.writeInBands(at, desc, layer)
				at.Layer++
			}
		}
		gl.BindTexture(made.(*texture).target, 0)
	})
}

// bandBytes bounds one write, for whose length Mesa holds up every context's draws.
const bandBytes = 256 << 10

func (u *uploader) writeInBands(at hal.Level, desc gpu.TextureDesc, texels []byte) {
	_, rowSize := desc.Format.Rows(desc.LevelSize(at.Level))
	first, rows := 0, max(bandBytes/rowSize, 1)
	for band := range slices.Chunk(texels, rows*rowSize) {
		u.queue.WriteTexture(at, first, band)
		first += rows
	}
}
