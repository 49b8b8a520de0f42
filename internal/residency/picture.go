package residency

import (
	"image"
	"runtime"
	"sync"
	"weak"

	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/internal/material"
	"github.com/kiln-render/kiln/internal/mipmap"
)

// picture is the image that has replaced a texture's own.
type picture struct {
	mipmap.Copier
	version uint64
}

// pictures keeps each for as long as its texture exists, on the device or not.
type pictures struct {
	// made counts those that there have ever been.
	made int
	// mu is for the collector's goroutine.
	mu        sync.Mutex
	byTexture map[weak.Pointer[hlms.Texture]]*picture
}

func (p *pictures) find(source *hlms.Texture) *picture {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.byTexture[weak.Make(source)]
}

func (p *pictures) add(source *hlms.Texture) *picture {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.made++; p.byTexture == nil {
		p.byTexture = map[weak.Pointer[hlms.Texture]]*picture{}
	}
	key := weak.Make(source)
	p.byTexture[key] = new(picture)
	runtime.AddCleanup(source, p.forget, key)
	return p.byTexture[key]
}

func (p *pictures) forget(key weak.Pointer[hlms.Texture]) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.byTexture, key)
}

func (p *pictures) forgetAll() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.byTexture = nil
}

// Update gives an uncompressed texture a copy of an image. It leaves the device to
// the next frame that needs the texture, and so may come at any time.
func (s *Set) Update(source *hlms.Texture, img image.Image) {
	p := s.pictures.find(source)
	if p == nil {
		p = s.pictures.add(source)
	}
	p.Copy(img)
	p.version++
}

// Updated reports that Update has been called.
func (s *Set) Updated() bool { return s.pictures.made > 0 }

// Updates counts the calls to Update for these textures.
func (m *Maps) Updates() (sum uint64) {
	for _, u := range m.uses {
		if u.findPicture() {
			sum += u.picture.version
		}
	}
	return sum
}

// follower is the part of a texture that keeps up with its picture.
type follower struct {
	picture *picture
	// sought is how many pictures had been made when it last looked for its own.
	sought int
	// levels were made from this image of the picture, at this version.
	levels  mipmap.Chain
	from    *image.NRGBA
	version uint64
}

func (t *texture) findPicture() bool {
	if p := t.set.pictures; t.picture == nil && t.sought != p.made {
		t.picture, t.sought = p.find(material.Original(t.source)), p.made
	}
	return t.picture != nil
}

// follow brings the levels in memory, and those on the device, up to date.
func (t *texture) follow() {
	if !t.findPicture() || t.version == t.picture.version {
		return
	}
	if t.from == nil {
		t.leaveDecoder()
	}
	if t.version = t.picture.version; t.from == t.picture.Image {
		t.levels.Refill()
	} else {
		t.from = t.picture.Image
		var img image.Image = t.from
		if original := material.Original(t.source); original != t.source {
			img = material.Pad(original, img)
		}
		t.levels = t.alpha.Chain(img, t.descs[0], 0, t.descs[0].Levels-1)
	}
	t.small = t.levels.Levels
	t.average = mipmap.Average(t.small[len(t.small)-1], t.descs[0].Format)
	if t.gpu != nil {
		t.writeSmall(t.gpu, t.level)
	}
}

// leaveDecoder makes every level a small one. Those stay in memory, so whatever the
// budget grants is shown within the frame, and neither Decode nor the archive is asked again.
func (t *texture) leaveDecoder() {
	s := t.set
	if t.job != nil {
		t.job.withdraw()
	}
	if j := t.job; j != nil { // it has started, and will be dropped
		s.used, j.reserved = s.used-j.reserved, 0
	}
	c := newChain(s.describe(t.source), t.alpha)
	if c.firstSmall = 0; c.descs[0] != t.descs[0] {
		t.replace(nil, absent) // a placeholder
	}
	t.setChain(c)
	t.finest, s.settled = 0, false
}
