package window

import (
	"context"
	"errors"
	"fmt"
	"image"
	"image/png"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// screenshot saves the picture without the overlay or its tint.
func (v *viewer) screenshot(int) {
	s := v.current
	s.Settings.TintFallbacks, s.Settings.RenderScale = false, 0
	picture, err := s.bareFrame(v.ctx)
	if v.complain(err); err != nil {
		return
	}
	name := filepath.Base(s.entry.name)
	stem := filepath.Join(v.screenshots, strings.ReplaceAll(strings.TrimSuffix(name, filepath.Ext(name)), ":", "-"))
	v.saving = append(v.saving, start(v, stem, func(context.Context, func(done, total int64)) (string, error) {
		file, err := saveNumbered(stem, picture)
		if err != nil {
			return "", fmt.Errorf("the screenshot was not saved: %w", err)
		}
		v.log.Info("saved a screenshot", "file", file)
		return file, nil
	}))
}

func (s *stage) bareFrame(ctx context.Context) (*image.NRGBA, error) {
	if err := s.panels.Hide(); err != nil {
		return nil, err
	}
	if _, err := s.Frame(ctx, 0); err != nil {
		return nil, err
	}
	return s.Image()
}

// saveNumbered writes the first of STEM-001.png, STEM-002.png and so on that does not exist.
func saveNumbered(stem string, picture image.Image) (string, error) {
	if err := os.MkdirAll(filepath.Dir(stem), 0o777); err != nil {
		return "", err
	}
	for number := 1; ; number++ {
		name := fmt.Sprintf("%s-%03d.png", stem, number)
		file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if errors.Is(err, fs.ErrExist) {
			continue
		}
		if err != nil {
			return "", err
		}
		if err := errors.Join(png.Encode(file, picture), file.Close()); err != nil {
			return "", errors.Join(err, os.Remove(name))
		}
		return name, nil
	}
}
