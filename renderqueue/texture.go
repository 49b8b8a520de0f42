package renderqueue

import (
	"context"
	"errors"
	"fmt"
	"image"
	"image/color"
	"log/slog"
	"runtime"
	"slices"
	"time"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/internal/mipmap"
)

const (
	// decodeMemory bounds the images that are being decoded or await upload.
	decodeMemory = 384 << 20
	// bytesPerTexel allows for the decoder's image, its RGBA copy and the mipmaps.
	bytesPerTexel = 10
	// tinyTexels is the size up to which a decode needs no core of its own.
	tinyTexels = 128 * 256
	// placeholderSide keeps the shape that PSOs were built for, and not the size,
	// which a broken file may only claim.
	placeholderSide = 8
)

// texture is an hlms.Texture on the device, or on its way there.
type texture struct {
	source *hlms.Texture
	users  int
	gpu    gpu.Texture
	// wanted textures are on their way, and the needed ones among them go first.
	wanted, needed bool
	whole          bool
	// average is the mean colour, once the texture is whole.
	average mgl32.Vec4

	// A decoder fills levels, then hands the texture back. level and row say how
	// far the upload has come.
	desc       gpu.TextureDesc
	levels     [][]byte
	level, row int
}

func (t *texture) memory() int { return t.source.Width * t.source.Height * bytesPerTexel }

// cores is 1 for a texture whose decode would be felt in a frame, and otherwise 0.
func (t *texture) cores() int {
	if t.source.Width*t.source.Height > tinyTexels {
		return 1
	}
	return 0
}

// loader decodes textures on other goroutines, and uploads them on the render thread.
type loader struct {
	device   gpu.Device
	log      *slog.Logger
	textures map[*hlms.Texture]*texture

	waiting   []*texture
	decoding  int
	decoded   chan *texture
	uploading []*texture
	memory    int
	// large counts the decoders at work that need a core, and cores is how many may be, in a frame.
	large, cores int
	// unsorted says that a needed texture may stand behind one that is not.
	unsorted bool
}

// maxDecoders bounds the goroutines, tiny decodes included.
const maxDecoders = 64

func (l *loader) init(device gpu.Device, log *slog.Logger) {
	*l = loader{device: device, log: log, textures: map[*hlms.Texture]*texture{}, decoded: make(chan *texture, maxDecoders)}
}

func (l *loader) acquire(source *hlms.Texture) *texture {
	t := l.textures[source]
	if t == nil {
		t = &texture{source: source}
		l.textures[source] = t
	}
	t.users++
	return t
}

func (l *loader) release(t *texture) {
	if t.users--; t.users > 0 {
		return
	}
	delete(l.textures, t.source)
	if t.gpu != nil {
		t.gpu.Release()
	}
}

func (l *loader) want(t *texture) {
	if !t.wanted {
		t.wanted = true
		l.waiting = append(l.waiting, t)
	}
}

func (l *loader) need(t *texture) {
	if l.want(t); !t.needed {
		t.needed, l.unsorted = true, true
	}
}

func neededFirst(a, b *texture) int {
	switch {
	case a.needed == b.needed:
		return 0
	case a.needed:
		return -1
	default:
		return 1
	}
}

func (l *loader) backlog() int { return len(l.waiting) + l.decoding + len(l.uploading) }

// demand returns how many cores the decoders could use, up to limit.
func (l *loader) demand(limit int) int {
	cores := l.large
	for i := 0; i < len(l.waiting) && cores < limit; i++ {
		cores += l.waiting[i].cores()
	}
	return min(cores, limit)
}

// pump uploads what has been decoded and starts more decoders. It never blocks.
func (l *loader) pump(b *budget) error {
	for len(l.decoded) > 0 {
		l.receive(<-l.decoded)
	}
	if l.unsorted {
		l.unsorted = false
		slices.SortStableFunc(l.waiting, neededFirst)
		slices.SortStableFunc(l.uploading, neededFirst)
	}
	for len(l.uploading) > 0 {
		t := l.uploading[0]
		if t.users > 0 {
			if err := l.upload(t, b); err != nil {
				return fmt.Errorf("texture %q: %w", t.source.Name, err)
			}
			if !t.whole {
				break
			}
		}
		t.levels = nil
		l.memory -= t.memory()
		l.uploading[0], l.uploading = nil, l.uploading[1:]
	}

	cores := runtime.GOMAXPROCS(0)
	if b != nil {
		cores = l.cores
	}
	l.startDecoders(cores)
	return nil
}

func (l *loader) startDecoders(cores int) {
	for len(l.waiting) > 0 {
		t := l.waiting[0]
		if t.users > 0 {
			if l.decoding == maxDecoders || t.cores() > 0 && l.large >= cores || l.memory > 0 && l.memory+t.memory() > decodeMemory {
				return
			}
			l.decoding++
			l.large += t.cores()
			l.memory += t.memory()
			go l.decode(t)
		}
		l.waiting[0], l.waiting = nil, l.waiting[1:]
	}
}

func (l *loader) receive(t *texture) {
	l.decoding--
	l.large -= t.cores()
	l.uploading, l.unsorted = append(l.uploading, t), l.unsorted || t.needed
}

// wait loads at full speed until done, or until nothing is left to load.
func (l *loader) wait(ctx context.Context, done func() bool) error {
	for {
		if err := l.pump(nil); err != nil || done() || l.decoding == 0 {
			return err
		}
		select {
		case t := <-l.decoded:
			l.receive(t)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (l *loader) decode(t *texture) {
	source := t.source
	if t.memory() > decodeMemory {
		runtime.GC() // or the last giant's remains would double the peak
	}
	t.desc = mipmap.Fit(source.Desc(), l.device.Caps().MaxTextureSize)
	if t.desc.Width != source.Width || t.desc.Height != source.Height {
		l.log.Warn("texture is over the device's limit, and is scaled down", "texture", source.Name,
			"from", fmt.Sprintf("%dx%d", source.Width, source.Height), "to", fmt.Sprintf("%dx%d", t.desc.Width, t.desc.Height))
	}
	var err error
	if t.levels, err = buildLevels(source, t.desc); err != nil {
		l.log.Warn("texture cannot be decoded, and a placeholder is drawn", "texture", source.Name, "cause", err)
		placeholder := image.NewNRGBA(image.Rect(0, 0, 1, 1))
		placeholder.Set(0, 0, color.White)
		t.desc = mipmap.Fit(t.desc, placeholderSide)
		t.levels = mipmap.Build(placeholder, t.desc)
	}
	l.decoded <- t
}

func buildLevels(source *hlms.Texture, desc gpu.TextureDesc) (levels [][]byte, err error) {
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("panic: %v", value)
		}
	}()
	img, err := source.Decode()
	if err != nil {
		return nil, err
	}
	if img == nil || img.Bounds().Empty() {
		return nil, errors.New("the image is empty")
	}
	return mipmap.Build(img, desc), nil
}

// upload goes on from where it stopped, until the texture is whole or the budget spent.
func (l *loader) upload(t *texture, b *budget) (err error) {
	for !t.whole && !b.spent() {
		start := time.Now()
		if t.gpu == nil {
			if t.gpu, err = l.device.NewTexture(t.desc); err != nil {
				return err
			}
			t.average = mipmap.Average(t.levels[len(t.levels)-1], t.desc.Format)
		}
		rowBytes, rows := 4*max(t.desc.Width>>t.level, 1), max(t.desc.Height>>t.level, 1)
		end := min(t.row+max(uploadChunk/rowBytes, 1), rows)
		t.gpu.Write(t.level, t.row, t.levels[t.level][t.row*rowBytes:end*rowBytes])
		if t.row = end; end == rows {
			t.level, t.row = t.level+1, 0
			t.whole = t.level == len(t.levels)
		}
		b.charge(start)
	}
	return nil
}

func (l *loader) close() {
	for ; l.decoding > 0; l.decoding-- {
		<-l.decoded
	}
}
