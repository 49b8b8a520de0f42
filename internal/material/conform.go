package material

import (
	"runtime"
	"sync"
	"weak"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
)

// copyKey identifies a conforming copy of a texture.
type copyKey struct {
	source           weak.Pointer[hlms.Texture]
	srgb             bool
	repeatU, repeatV bool
}

// copies lets the stand-ins of one texture share an upload. It keeps nothing alive.
var copies = struct {
	sync.Mutex
	byKey map[copyKey]weak.Pointer[hlms.Texture]
}{byKey: map[copyKey]weak.Pointer[hlms.Texture]{}}

// conform returns t, or a copy of it, in the one shape that an ubershader's slot
// takes: mipmapped, a power of two each way, and sRGB or not.
func conform(t *hlms.Texture, srgb bool, sampler gpu.Sampler) (conforming *hlms.Texture, isAtlas bool) {
	shape := t.Desc().Shape()
	isAtlas = !shape.PowerOfTwoWidth || !shape.PowerOfTwoHeight || t.Width*t.Height == 1 || t.SRGB != srgb
	if !isAtlas && shape.Mipmapped {
		return t, false
	}
	key := copyKey{weak.Make(t), srgb, isAtlas && sampler.WrapU == gpu.Repeat, isAtlas && sampler.WrapV == gpu.Repeat}
	copies.Lock()
	defer copies.Unlock()
	if known := copies.byKey[key].Value(); known != nil {
		return known, isAtlas
	}
	if isAtlas {
		conforming = newAtlas(t, srgb, key.repeatU, key.repeatV)
	} else {
		conforming = new(*t)
		conforming.NoMipmaps = false
	}
	copies.byKey[key] = weak.Make(conforming)
	runtime.AddCleanup(conforming, forgetCopy, key)
	return conforming, isAtlas
}

func forgetCopy(key copyKey) {
	copies.Lock()
	defer copies.Unlock()
	if copies.byKey[key].Value() == nil {
		delete(copies.byKey, key)
	}
}
