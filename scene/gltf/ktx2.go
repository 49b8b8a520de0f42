package gltf

import (
	"image"

	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/internal/ktx2"
	"github.com/kiln-render/kiln/internal/mipmap"
)

func (p *picture) readKTX2Header() (config image.Config, err error) {
	p.ktx, err = ktx2.Open(func(offset, size int) ([]byte, error) { return p.source.slice(offset, size).read() }, p.source.size)
	if err != nil {
		return config, err
	}
	return image.Config{Width: p.ktx.Width, Height: p.ktx.Height}, nil
}

// storedLevels reads nothing until a level is asked for.
func (p *picture) storedLevels(r role, substitute func(error) image.Image) image.Image {
	return mipmap.NewStored(p.width, p.height, p.ktx.Levels(), p.ktx.NewReader(r == normalRole).Level, substitute)
}

// describeKTX2 completes a texture.
func (p *picture) describeKTX2(t *hlms.Texture, r role, hasFallback bool, report *reporter) {
	// Only a placeholder can be made in blocks, and not a fallback image.
	if !hasFallback {
		t.Blocks = p.ktx.Format()
	}
	if r == normalRole {
		t.Fingerprint = func() (string, error) {
			text, err := p.source.fingerprint()
			return text + " as normals", err
		}
	}
	// Encoders choose the tag by a default or a quality setting, and leave the values as they were.
	switch {
	case r.srgb && p.ktx.Linear:
		report.warn(p.path, "%q is tagged linear, but is a colour map, so it is read as sRGB", p.name)
	case !r.srgb && p.ktx.SRGB:
		report.warn(p.path, "%q is tagged sRGB, but is a map of data, so it is read as linear", p.name)
	}
}
