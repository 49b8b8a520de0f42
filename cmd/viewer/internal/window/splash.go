package window

import (
	"errors"
	"path/filepath"
	"time"

	"github.com/kiln-render/kiln/cmd/viewer/internal/window/panels"
	"github.com/kiln-render/kiln/gpu"
)

// splashInterval spaces the splash's pictures, which the CPU paints.
const splashInterval = 100 * time.Millisecond

// splash fills the window until a renderer can. Presenting a texture needs no PSO.
type splash struct {
	painter panels.Splash
	device  gpu.Device
	texture gpu.Texture

	desc     gpu.TextureDesc
	progress panels.Progress
	fonts    int
	shownAt  time.Time
}

func (v *viewer) showSplash() error {
	s := &v.splash
	width, height := v.screen.size()
	if width < 1 || height < 1 {
		return nil
	}
	limit := v.device.Caps().MaxTextureSize
	desc := gpu.TextureDesc{Format: gpu.RGBA8SRGB, Width: min(width, limit), Height: min(height, limit), Target: true}
	progress, fonts := v.progress(), v.fonts.Version()
	if desc == s.desc && !v.exposed && (progress == s.progress && fonts == s.fonts || time.Since(s.shownAt) < splashInterval) {
		return nil
	}
	if desc != s.desc {
		s.release()
	}
	s.device, s.desc, s.progress, s.fonts, s.shownAt, v.exposed = v.device, desc, progress, fonts, time.Now(), false
	picture := s.painter.Paint(&panels.View{
		Width: desc.Width, Height: desc.Height, Scale: v.screen.scale(),
		Title: filepath.Base(v.entries[v.cursor].name), Progress: &progress,
	}, &v.fonts)
	if err := s.upload(picture.Pix); err != nil {
		return err
	}
	return v.device.Present(s.texture, false)
}

func (s *splash) upload(pixels []byte) (err error) {
	if err := s.device.Begin(); err != nil {
		return err
	}
	if s.texture == nil {
		s.texture, err = s.device.NewTexture(s.desc)
	}
	if err == nil {
		s.texture.Write(0, 0, pixels)
	}
	return errors.Join(err, s.device.End())
}

func (s *splash) release() {
	// A device that fails here fails the next frame too, or is about to be closed.
	if s.texture != nil && s.device.Begin() == nil {
		s.texture.Release()
		_ = s.device.End()
		*s = splash{}
	}
}
