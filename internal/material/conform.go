package material

import (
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
}{byKey: map[copyKey]weak.Pointer[hlms.Texture]{}}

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
	copies.byKey[key] = weak.Make(conforming)
	runtime.AddCleanup(conforming, forgetCopy, key)
	return conforming
}

func forgetCopy(key copyKey) {
	copies.Lock()
	defer copies.Unlock()
	if copies.byKey[key].Value() == nil {
		delete(copies.byKey, key)
	}
}

func padded(t *hlms.Texture, srgb bool) *hlms.Texture {
	c := &hlms.Texture{Name: t.Name, SRGB: srgb}
	c.Width, c.Height = mipmap.PaddedSize(t.Width, t.Height)
	inner := (&hlms.Texture{Width: t.Width, Height: t.Height, SRGB: t.SRGB}).Desc()
	if t.Decode != nil {
		c.Decode = func() (image.Image, error) {
			img, err := t.Decode()
			if err != nil || img == nil {
				return nil, err
			}
			return mipmap.Padded{Image: img, Inner: inner}, nil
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
