package residency

import (
	"sync"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/internal/schedule"
)

// filling is a texture that the render thread writes in chunks.
type filling struct {
	made gpu.Texture
	// written counts whole levels, and row the rows of the next.
	written, row int
}

// step writes one chunk, and reports whether that was the last.
func (f *filling) step(desc gpu.TextureDesc, levels [][]byte) (done bool) {
	for left := uploadChunk; left > 0 && f.written < len(levels); {
		rows, size := desc.Format.Rows(desc.LevelSize(f.written))
		end := min(f.row+max(left/size, 1), rows)
		f.made.Write(f.written, f.row, levels[f.written][f.row*size:end*size])
		left -= (end - f.row) * size
		if f.row = end; end == rows {
			f.written, f.row = f.written+1, 0
		}
	}
	return f.written == len(levels)
}

// Image is a texture whose levels are at hand and are all needed, such as an
// environment's. Like a target, it stands outside the texture budget.
type Image struct {
	set    *Set
	desc   gpu.TextureDesc
	levels [][]byte
	load   schedule.Load
	whole  bool

	// mu guards the rest while the uploader may be at work.
	mu sync.Mutex
	filling
	// taken says that the render thread will not wait for the uploader's result.
	taken bool
}

// Image returns one that is not yet on its way.
func (s *Set) Image(desc gpu.TextureDesc, levels [][]byte) *Image {
	i := &Image{set: s, desc: desc, levels: levels}
	i.load.Upload = i.upload
	return i
}

// Need has the image uploaded for a later frame, and reports whether it has been.
func (i *Image) Need() (whole bool) {
	if !i.whole {
		if i.load.Decode == nil && textureBytes(i.desc) > uploadChunk && i.set.uploader.start() {
			i.load.Decode = func() { i.set.uploader.run(i.fill) }
		}
		i.set.scheduler.Load(&i.load, schedule.Rank{Class: schedule.Appears})
	}
	return i.whole
}

// Rush uploads it at once.
func (i *Image) Rush() (err error) {
	if !i.whole {
		i.take()
		for done := false; !done; {
			done, err = i.upload()
		}
	}
	return err
}

// GPU returns nil until the image is whole.
func (i *Image) GPU() gpu.Texture {
	if !i.whole {
		return nil
	}
	return i.made
}

// Release accepts nil.
func (i *Image) Release() {
	if i == nil {
		return
	}
	if i.take(); i.made != nil {
		i.made.Release()
	}
}

func (i *Image) take() {
	i.set.scheduler.Cancel(&i.load)
	i.mu.Lock()
	defer i.mu.Unlock()
	i.taken = true
}

// fill leaves a failure to the render thread, which can make room.
func (i *Image) fill(u gpu.Uploader) {
	made, err := u.NewTexture(i.desc, i.levels)
	i.mu.Lock()
	defer i.mu.Unlock()
	switch {
	case err != nil:
	case i.taken:
		i.set.uploader.orphan(made)
	default:
		i.filling = filling{made: made, written: len(i.levels)}
	}
}

func (i *Image) upload() (done bool, err error) {
	if i.made == nil {
		made, err := i.set.device.NewTexture(i.desc)
		if err != nil {
			if i.set.Relieve(textureBytes(i.desc), err) {
				return false, nil
			}
			return true, err
		}
		i.made = made
	}
	i.whole = i.step(i.desc, i.levels)
	return i.whole, nil
}
