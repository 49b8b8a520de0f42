package gltf

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"image"
	"image/color"
	"io"
	"strings"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/internal/ktx2"
)

// role is what a map is for.
type role struct {
	srgb bool
	// neutral stands in for an image that cannot be read.
	neutral color.NRGBA
}

var (
	colorRole      = role{true, color.NRGBA{255, 255, 255, 255}}
	emissiveRole   = role{true, color.NRGBA{0, 0, 0, 255}}
	dataRole       = role{false, color.NRGBA{255, 255, 255, 255}}
	metalRoughRole = role{false, color.NRGBA{255, 255, 0, 255}} // the factors are often 1, for the map to lower
	normalRole     = role{false, color.NRGBA{128, 128, 255, 255}}
	anisotropyRole = role{false, color.NRGBA{255, 128, 255, 255}}
)

// picture is an encoded image whose header has been read.
type picture struct {
	name, path    string
	source        blob
	width, height int
	// format is package image's name for it.
	format string
	ktx    *ktx2.File
	early  early
	// fault says why the image cannot be read. It is reported once, if it matters.
	fault    error
	reported sync.Once
}

// pictureKey identifies encoded bytes, whichever images name them.
type pictureKey struct {
	file         *file
	memory       *byte
	offset, size int
	content      xxh3.Uint128 // of a data URI
}

type textureKey struct {
	picture, fallback *picture
	// normals sets apart a KTX2 image that may gain a channel.
	srgb, normals bool
}

// texture returns the texture of a glTF texture's image, or one that fails to decode.
func (l *loader) texture(index int, r role) (*hlms.Texture, error) {
	desc := &l.doc.Textures[index]
	var usable, faulty []*picture
	for _, source := range []*integer{desc.Extensions.Basis.Source, desc.Extensions.WebP.Source, desc.Source} {
		// Only KTX2 keeps a fallback for damage that decoding finds.
		if source == nil || len(usable) > 0 && usable[len(usable)-1].ktx == nil {
			continue
		}
		switch p, err := l.image(int(*source)); {
		case err != nil && len(usable) == 0:
			return nil, err
		case err == nil && p.fault == nil:
			usable = append(usable, p)
		case len(usable) == 0:
			faulty = append(faulty, p)
		}
	}
	for _, p := range faulty {
		p.reported.Do(func() { l.warn(p.path, "%s is drawn for the image: %w", standIn(len(usable) > 0), p.fault) })
	}
	if len(usable) == 0 {
		if len(faulty) == 0 {
			l.warn(item("textures", index), "the texture has no image in a supported format, so a placeholder is drawn")
		}
		return l.absent.get(r, func() (*hlms.Texture, error) {
			failure := &hlms.Undecodable{Err: errors.New("the texture has no image that can be read"), Color: r.neutral}
			return &hlms.Texture{Name: "absent", Width: 1, Height: 1, SRGB: r.srgb, Decode: func() (image.Image, error) { return nil, failure }}, nil
		})
	}
	key := textureKey{picture: usable[0], srgb: r.srgb, normals: r == normalRole && usable[0].ktx != nil}
	if len(usable) > 1 {
		key.fallback = usable[1]
	}
	return l.textures.get(key, func() (*hlms.Texture, error) {
		p := key.picture
		if l.prefetch != nil && p.ktx == nil {
			l.prefetch(4*int64(p.width)*int64(p.height), p.prefetch)
		}
		return p.texture(r, key.fallback, l.reporter), nil
	})
}

func standIn(hasFallback bool) string {
	if hasFallback {
		return "its texture's fallback"
	}
	return "a placeholder"
}

// image returns a picture with a fault for an image that cannot be read.
func (l *loader) image(index int) (*picture, error) {
	return l.images.get(index, func() (*picture, error) {
		desc, path := &l.doc.Images[index], item("images", index)
		p := &picture{name: cmp.Or(desc.Name, path), path: path}
		var err error
		switch {
		case desc.BufferView != nil:
			view := &l.doc.BufferViews[int(*desc.BufferView)]
			if p.source, err = l.locateBytes(*view.Buffer, view.ByteOffset, view.ByteLength); err != nil {
				return nil, locate(item("bufferViews", int(*desc.BufferView)), err)
			}
		case desc.URI != "":
			var beside bool
			if p.source, beside, err = l.folder.openImage(desc.URI); beside {
				l.warn(path, "%.300q is an absolute path, so the file of that name beside the model is used", desc.URI)
			}
			if !isDataURI(desc.URI) {
				p.name = desc.URI
			}
		default:
			err = errors.New("the image has neither uri nor bufferView")
		}
		if err == nil {
			key := pictureKey{file: p.source.file, offset: p.source.offset, size: p.source.size}
			if isDataURI(desc.URI) && desc.BufferView == nil {
				key.content = xxh3.Hash128(p.source.memory)
			} else if len(p.source.memory) > 0 {
				key.memory = &p.source.memory[0]
			}
			p, err = l.pictures.get(key, func() (*picture, error) { return p, p.readHeader(l.reporter) })
		}
		if errors.Is(err, ErrOutsideFolder) || errors.Is(err, ErrLimit) {
			return nil, locate(path, err)
		}
		if err != nil {
			return &picture{path: path, fault: err}, nil
		}
		return p, nil
	})
}

func (p *picture) readHeader(report *reporter) error {
	var config image.Config
	var format string
	err := p.source.use(func(r io.Reader) (err error) {
		config, format, err = image.DecodeConfig(r)
		return err
	})
	if errors.Is(err, image.ErrFormat) {
		head, _ := p.source.head() // it was read a moment ago
		if bytes.HasPrefix(head, []byte(ktx2.Magic)) {
			config, err = p.readKTX2Header()
		} else {
			err = cmp.Or(identify(head), errors.New("not a PNG, JPEG, WebP or KTX2 image"))
		}
	}
	if err != nil {
		return fmt.Errorf("%q: %w", p.name, err)
	}
	if format == "gif" || format == "bmp" {
		report.warn(p.path, "%q is a %s image, which glTF does not allow; it is read all the same", p.name, strings.ToUpper(format))
	}
	p.width, p.height, p.format = config.Width, config.Height, format
	switch pixels := p.width * p.height; {
	case max(p.width, p.height) > maxImageSide || pixels > maxImagePixels:
		return fmt.Errorf("%w: %q is %d by %d, and an image may have %d pixels, %d on a side", ErrLimit, p.name, p.width, p.height, maxImagePixels, maxImageSide)
	case pixels == 0 || pixels > mostPixels(format, config.ColorModel, p.source.size):
		return fmt.Errorf("%q claims to be %d by %d, which its %d bytes cannot hold", p.name, p.width, p.height, p.source.size)
	}
	return nil
}

// mostPixels returns how many pixels an image of this size can really have.
// Decoders allocate for the header's claim before they meet the end of the data.
func mostPixels(format string, model color.Model, size int) int {
	const deflate = 1032 // its best ratio
	_, paletted := model.(color.Palette)
	switch {
	case format == "jpeg":
		return size * 8 * 64 // a bit for each block
	case format == "bmp":
		return size * 8
	case format != "png":
		return 4096*4096 + size*8*deflate // lossless WebP, GIF and KTX2 hold any plain colour in a few bytes
	case paletted || model == color.GrayModel:
		return size * 8 * deflate
	default:
		return size * deflate / 2
	}
}

// texture returns a lazy texture. A failure to decode is reported here and not
// by the renderer, which knows neither the file nor the place.
func (p *picture) texture(r role, fallback *picture, report *reporter) *hlms.Texture {
	t := &hlms.Texture{
		Name: p.name, Width: p.width, Height: p.height, SRGB: r.srgb, Fingerprint: p.source.fingerprint,
		Decode: func() (image.Image, error) {
			img, failure := p.imageOr(fallback, r, report)
			if failure != nil {
				return nil, failure
			}
			return img, nil
		},
	}
	if p.ktx != nil {
		p.describeKTX2(t, r, fallback != nil, report)
	}
	return t
}

// imageOr returns the image, or else the fallback's.
func (p *picture) imageOr(fallback *picture, r role, report *reporter) (image.Image, *hlms.Undecodable) {
	substitute := func(err error) (image.Image, *hlms.Undecodable) {
		report.warn(p.path, "%s is drawn for the image: %q: %w", standIn(fallback != nil), p.name, err)
		if fallback != nil {
			return fallback.imageOr(nil, r, report)
		}
		return nil, &hlms.Undecodable{Err: err, Color: r.neutral}
	}
	if p.ktx != nil {
		// Its levels fail after Decode has returned.
		return p.storedLevels(r, func(err error) image.Image {
			img, failure := substitute(err)
			if failure != nil {
				return failure.Placeholder()
			}
			return img
		}), nil
	}
	img, err := p.decode()
	if err != nil {
		return substitute(err)
	}
	return img, nil
}

// samplerblock treats values that it does not know as absent.
func (l *loader) samplerblock(index *integer) hlms.Samplerblock {
	var block hlms.Samplerblock
	if index == nil {
		return block
	}
	const (
		nearest, linear                             = 9728, 9729
		nearestMipNearest, linearMipNearest         = 9984, 9985
		nearestMipLinear                            = 9986
		clampToEdge, mirroredRepeat         integer = 33071, 33648
	)
	desc := l.doc.Samplers[int(*index)]
	wraps := map[integer]gpu.Wrap{clampToEdge: gpu.Clamp, mirroredRepeat: gpu.Mirror}
	block.WrapU, block.WrapV = wraps[desc.WrapS], wraps[desc.WrapT]
	if desc.MagFilter == nearest {
		block.Mag = gpu.Nearest
	}
	switch desc.MinFilter {
	case nearest:
		block.Min, block.Mip = gpu.Nearest, gpu.NoMipmaps
	case linear:
		block.Mip = gpu.NoMipmaps
	case nearestMipNearest:
		block.Min, block.Mip = gpu.Nearest, gpu.Nearest
	case linearMipNearest:
		block.Mip = gpu.Nearest
	case nearestMipLinear:
		block.Min = gpu.Nearest
	}
	return block
}
