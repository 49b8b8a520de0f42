package picturetest

import (
	"image"
	"maps"
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/hlms/unlit"
	"github.com/kiln-render/kiln/internal/mipmap"
	"github.com/kiln-render/kiln/internal/spy"
	"github.com/kiln-render/kiln/internal/texblock"
)

// uploads notes the format of the last texture that is as large as the picture and has mipmaps.
type uploads struct {
	*spy.Device
	last gpu.Format
}

func (u *uploads) NewTexture(desc gpu.TextureDesc) (gpu.Texture, error) {
	if desc.Width == size && desc.Levels > 1 {
		u.last = desc.Format
	}
	return u.Device.NewTexture(desc)
}

// newRigOnly returns a rig that uses what the driver has of one family of compressed formats, however slow.
func newRigOnly(t *testing.T, family gpu.Features) (*rig, *uploads) {
	whole, device := backend, new(uploads)
	defer func() { backend = whole }()
	backend.open = func() (gpu.Device, error) {
		real, err := whole.open()
		if err != nil {
			return nil, err
		}
		device.Device = spy.Wrap(real)
		uses := maps.Clone(real.Caps().Formats)
		for format := range uses {
			if uses[format] &^= gpu.Native; format.Info().Needs == family {
				uses[format] |= gpu.Native
			}
		}
		device.Capabilities.Formats = uses
		return device, nil
	}
	return newRig(t), device
}

// noiseBlocks returns a texture of random blocks, which reach every mode of a format.
func noiseBlocks(stored gpu.Format) *hlms.Texture {
	codec, info := texblock.Of(stored), stored.Info()
	read := func(level int, format gpu.Format) ([]byte, error) {
		side, random := size>>level, rand.NewChaCha8([32]byte{byte(level)})
		data := make([]byte, codec.Size(side, side))
		for block := range slices.Chunk(data, info.BlockSize) {
			// Most random blocks of ASTC are illegal, and magenta.
			for legal := false; !legal; {
				_, _ = random.Read(block)
				legal = [4]byte(codec.Decode(block, 1, 1)) != [4]byte{255, 0, 255, 255}
			}
		}
		if format.Compressed() {
			return texblock.Transcode(data, stored, format), nil
		}
		return codec.Decode(data, side, side), nil
	}
	return &hlms.Texture{Name: stored.String(), Width: size, Height: size, SRGB: true, Blocks: stored, Decode: func() (image.Image, error) {
		return mipmap.NewStored(size, size, bits.Len(size), read, nil), nil
	}}
}

// The driver's decoders check Kiln's, and the other way round.
func TestBlocksLookTheSameCompressedAsDecoded(t *testing.T) {
	for family, formats := range map[gpu.Features][][2]gpu.Format{
		gpu.CompressedBC: {{gpu.BC1, gpu.BC1SRGB}, {gpu.BC2, gpu.BC2SRGB}, {gpu.BC3, gpu.BC3SRGB}, {gpu.BC7, gpu.BC7SRGB}, {gpu.UASTC, gpu.BC7SRGB}},
		gpu.CompressedETC2: {
			{gpu.ETC2RGB8, gpu.ETC2RGB8SRGB}, {gpu.ETC2RGB8A1, gpu.ETC2RGB8A1SRGB}, {gpu.ETC2RGBA8, gpu.ETC2RGBA8SRGB},
			{gpu.ETC1S, gpu.ETC2RGB8SRGB}, {gpu.UASTC, gpu.RGBA8SRGB},
		},
		gpu.CompressedASTC: {{gpu.ASTC5x5, gpu.ASTC5x5SRGB}, {gpu.ASTC8x8, gpu.ASTC8x8SRGB}, {gpu.UASTC, gpu.ASTC4x4SRGB}},
	} {
		t.Run(family.String(), func(t *testing.T) {
			r, device := newRigOnly(t, family)
			r.Settings.Specialize = kiln.SpecializeAuto // which would choose a general shader, and so a decoded copy
			r.Settings.Background = mgl32.Vec4{0.2, 0.2, 0.2, 1}
			for _, pair := range formats {
				stored, want := pair[0], pair[1]
				if !device.Caps().Can(want, gpu.Sampled) {
					want = gpu.RGBA8SRGB
				}
				texture := noiseBlocks(stored)
				decoded := *texture
				decoded.Blocks = gpu.NoFormat
				var pictures [2]picture
				for i, texture := range []*hlms.Texture{&decoded, texture} {
					colours := hlms.Map{Texture: texture, Samplerblock: hlms.Samplerblock{Min: gpu.Nearest, Mag: gpu.Nearest, Mip: gpu.Nearest}}
					r.show((&unlit.Material{Color: mgl32.Vec4{1, 1, 1, 1}, ColorMap: colours, Alpha: hlms.Blend}).Datablock())
					device.Take()
					pictures[i] = r.draw()
				}
				draws, _ := device.Take()
				primed := slices.ContainsFunc(draws, func(d spy.Draw) bool {
					return slices.ContainsFunc(d.State.Textures, func(s gpu.TextureSlot) bool { return s.Name == "baseColorMap" && s.Shape.Format == want })
				})
				if !primed || want.Compressed() && device.last != want {
					t.Errorf("%v was uploaded as %v, want %v, and primed so: %t", stored, device.last, want, primed)
				}
				most := byte(3)
				if stored == gpu.UASTC && want == gpu.BC7SRGB {
					most = 16
				}
				for i, a := range pictures[0].Pix {
					if b := pictures[1].Pix[i]; max(a, b)-min(a, b) > most {
						t.Errorf("%v as %v: byte %d is %d, and decoded %d", stored, want, i, b, a)
						break
					}
				}
			}
		})
	}
}
