package gltf_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"image/color"
	"testing"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/internal/testkit/gltftest"
	"github.com/kiln-render/kiln/scene/gltf"
)

// withBasis gives a file's first texture a KTX2 image.
func withBasis(f *gltftest.File, data []byte) {
	f.Require("KHR_texture_basisu")
	source := f.Add("images", object{"bufferView": f.View(data), "mimeType": "image/ktx2"})
	f.At("textures", 0)["extensions"] = object{"KHR_texture_basisu": object{"source": source}}
}

// orange.ktx2 is 8 by 4, from "basisu -ktx2 -uastc -mipmap", which puts level 0 last.
func TestKTX2OrItsFallback(t *testing.T) {
	whole, blue := fixture(t, "orange.ktx2"), color.NRGBA{0, 0, 255, 255}
	scrambled := append(bytes.Clone(whole[:len(whole)-20]), make([]byte, 20)...)
	bluePNG := gltftest.PNG(gltftest.Solid(2, 2, blue))
	for name, c := range map[string]struct {
		data, fallback []byte
		want           color.NRGBA
		warning        string
	}{
		"whole":                  {whole, nil, orange, ""},
		"whole, with a fallback": {whole, bluePNG, orange, ""},
		"a bad fallback":         {whole, []byte("junk"), orange, ""},
		"cut short":              {whole[:len(whole)-1], nil, white, "cut short"},
		"cut short, a fallback":  {whole[:len(whole)-1], bluePNG, blue, "fallback"},
		"scrambled":              {scrambled, nil, white, "Zstandard"},
		"scrambled, a fallback":  {scrambled, bluePNG, blue, "fallback"},
		"both bad":               {scrambled, bluePNG[:len(bluePNG)-20], white, "placeholder"},
		"version 1":              {[]byte("\xabKTX 11\xbb\r\n\x1a\n"), nil, white, "KTX 1"},
	} {
		t.Run(name, func(t *testing.T) {
			f := gltftest.New()
			quad := textured(f, f.Texture(c.fallback))
			if withBasis(f, c.data); c.fallback == nil {
				delete(f.At("textures", 0), "source")
			}
			_, model := loadPrimitive(t, f, quad)
			same(t, "the texel", firstTexel(t, baseTexture(t, model.Model)), c.want)
			if c.want == orange {
				same(t, "left compressed", baseTexture(t, model.Model).Desc().Format == gpu.UASTCSRGB, name != "whole, with a fallback")
			}
			if c.warning == "" {
				same(t, "the log", model.log.String(), "")
			} else {
				model.wantWarning(t, c.warning)
			}
		})
	}
}

func TestKTX2IsWithinTheLimitsOfImages(t *testing.T) {
	data := fixture(t, "orange.ktx2")
	binary.LittleEndian.PutUint32(data[20:], 1<<16+4)
	f := gltftest.New()
	f.Show(object{"mesh": f.Mesh(textured(f, f.Texture(data)))})
	if _, err := try(t, f.GLB()); !errors.Is(err, gltf.ErrLimit) {
		t.Errorf("got %v, want ErrLimit", err)
	}
}

func TestTheMapDecidesTheColourSpaceOfKTX2(t *testing.T) {
	f := gltftest.New()
	material := f.Add("materials", object{"occlusionTexture": f.Texture(fixture(t, "orange.ktx2"))})
	primitive, model := loadPrimitive(t, f, f.Quad().With("material", material))
	texture := primitive.Datablock.Textures[0].Texture
	same(t, "sRGB", texture.SRGB, false)
	same(t, "the texel", firstTexel(t, texture), orange)
	model.wantWarning(t, "tagged sRGB")
}
