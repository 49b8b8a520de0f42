package gltf

import (
	"bufio"
	"image"
	"image/draw"
	_ "image/gif" // not glTF's, but exporters pass it through
	_ "image/jpeg"
	_ "image/png"
	"io"
	"sync"

	_ "golang.org/x/image/bmp"  // likewise
	_ "golang.org/x/image/webp" // EXT_texture_webp

	"github.com/kiln-render/kiln/internal/quickpng"
)

// maxWholePNG is the largest file that is held in memory to be decoded more quickly.
const maxWholePNG = 32 << 20

// early is an image that was decoded before it was asked for.
type early struct {
	mu    sync.Mutex
	late  bool
	image image.Image
}

// prefetch leaves a fault, or a decoder's panic, for decode to meet again and report.
func (p *picture) prefetch() {
	p.early.mu.Lock()
	defer p.early.mu.Unlock()
	defer func() { _ = recover() }()
	if p.early.late {
		return
	}
	p.early.late = true
	if img, err := p.decodeFile(); err == nil {
		p.early.image = img
	}
}

func (p *picture) decode() (image.Image, error) {
	p.early.mu.Lock()
	img := p.early.image
	p.early.image, p.early.late = nil, true
	p.early.mu.Unlock()
	if img != nil {
		return img, nil
	}
	return p.decodeFile()
}

// decodeFile ignores gamma and colour profiles, as glTF requires.
func (p *picture) decodeFile() (img image.Image, err error) {
	if p.format == "png" && p.source.size <= maxWholePNG {
		file, err := p.source.read()
		if err != nil {
			return nil, err
		}
		return quickpng.Decode(file)
	}
	err = p.source.use(func(r io.Reader) (err error) {
		var format string
		if img, format, err = image.Decode(bufio.NewReaderSize(r, 64<<10)); err != nil {
			return err
		}
		switch format {
		case "webp":
			widenVideoRange(img)
		case "gif": // its first frame may cover only a part
			whole := image.NewNRGBA(image.Rect(0, 0, p.width, p.height))
			draw.Draw(whole, img.Bounds(), img, img.Bounds().Min, draw.Src)
			img = whole
		}
		return nil
	})
	return img, err
}

// widenVideoRange corrects a lossy WebP image. Its luma runs from 16 to 235, as
// in video, but image.YCbCr means JPEG's 0 to 255, so it would look washed out.
func widenVideoRange(img image.Image) {
	planes, ok := img.(*image.YCbCr)
	if withAlpha, is := img.(*image.NYCbCrA); is {
		planes, ok = &withAlpha.YCbCr, true
	}
	if !ok {
		return
	}
	stretch := func(plane []byte, from, to, span float64) {
		var table [256]byte
		for i := range table {
			table[i] = byte(min(max(to+(float64(i)-from)*255/span+0.5, 0), 255))
		}
		for i, value := range plane {
			plane[i] = table[value]
		}
	}
	stretch(planes.Y, 16, 0, 219)
	stretch(planes.Cb, 128, 128, 224)
	stretch(planes.Cr, 128, 128, 224)
}
