package material

import (
	"cmp"
	"fmt"
	"image"
	"runtime"
	"sync"
	"weak"

	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/internal/glance"
	"github.com/kiln-render/kiln/internal/mipmap"
)

// copyKey identifies a conforming copy of a texture.
type copyKey struct {
	source weak.Pointer[hlms.Texture]
	srgb   bool
}

// copies lets the stand-ins of one texture share an upload. It keeps nothing alive.
var copies = struct {
	sync.Mutex
	byKey map[copyKey]weak.Pointer[hlms.Texture]
	keyOf map[weak.Pointer[hlms.Texture]]copyKey
}{byKey: map[copyKey]weak.Pointer[hlms.Texture]{}, keyOf: map[weak.Pointer[hlms.Texture]]copyKey{}}

// conform returns t, or a copy of it, in the one shape that a unit takes.
func conform(t *hlms.Texture, srgb bool) *hlms.Texture {
	if t.Desc().Shape() == absent(srgb).Desc().Shape() {
		return t
	}
	key := copyKey{weak.Make(t), srgb}
	copies.Lock()
	defer copies.Unlock()
	if known := copies.byKey[key].Value(); known != nil {
		return known
	}
	conforming := padded(t, srgb)
	made := weak.Make(conforming)
	copies.byKey[key], copies.keyOf[made] = made, key
	runtime.AddCleanup(conforming, forgetCopy, made)
	return conforming
}

func forgetCopy(made weak.Pointer[hlms.Texture]) {
	copies.Lock()
	defer copies.Unlock()
	if key := copies.keyOf[made]; copies.byKey[key] == made {
		delete(copies.byKey, key)
	}
	delete(copies.keyOf, made)
}

// Original returns the texture that t is a stand-in's copy of, or else t.
func Original(t *hlms.Texture) *hlms.Texture {
	copies.Lock()
	defer copies.Unlock()
	return cmp.Or(copies.keyOf[weak.Make(t)].source.Value(), t)
}

// Pad returns an image of t as the copies of t hold it.
func Pad(t *hlms.Texture, img image.Image) image.Image {
	return mipmap.Padded{Image: img, Inner: (&hlms.Texture{Width: t.Width, Height: t.Height, SRGB: t.SRGB}).Desc()}
}

func padded(t *hlms.Texture, srgb bool) *hlms.Texture {
	c := &hlms.Texture{Name: t.Name, SRGB: srgb}
	c.Width, c.Height = mipmap.PaddedSize(t.Width, t.Height)
	if t.Decode != nil {
		c.Decode = func() (image.Image, error) {
			img, err := t.Decode()
			if err != nil || img == nil {
				return nil, err
			}
			return Pad(t, img), nil
		}
	}
	if t.Fingerprint != nil {
		c.Fingerprint = func() (string, error) {
			text, err := t.Fingerprint()
			return fmt.Sprintf("%s by %s, padded from %dx%d, sRGB %t", text, glance.AtDecoder(t.Decode), t.Width, t.Height, t.SRGB), err
		}
	}
	return c
}
