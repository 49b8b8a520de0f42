package window

import (
	"slices"

	"github.com/kiln-render/kiln/internal/watch"
)

// watchFiles has the scene on show read again when one of these changes. A script's
// run sees the files as they were.
func (v *viewer) watchFiles(files []string) {
	if v.watcher == nil && len(files) > 0 && v.Frames == 0 {
		var err error
		if v.watcher, err = watch.New(v.log, func([]string) { v.edited.Store(true) }); err != nil {
			v.log.Warn("the model will not be reloaded when it changes", "cause", err)
		}
	}
	if v.watcher != nil {
		v.watcher.Set(slices.Compact(slices.Sorted(slices.Values(files))))
	}
}

// bookmark is where the user was in a scene.
type bookmark struct {
	camera viewpoint
	// placed is the index of the scene's camera that was in use, or -1.
	placed   int
	playback playback
	time     float64
	outline  *outline
}

func (s *stage) bookmark() *bookmark {
	b := &bookmark{camera: s.camera, playback: s.playback, outline: s.outline}
	if _, b.placed = s.cameras(); s.playback.Instance != nil {
		b.time = s.playback.Instance.Time()
	}
	return b
}

// resume returns to a bookmark, as far as the scene still has what it names. A demo starts over.
func (s *stage) resume(b *bookmark) error {
	s.outline.resume(b.outline)
	if cameras, _ := s.cameras(); b.placed >= 0 && b.placed < len(cameras) {
		s.chooseCamera(b.placed)
	} else if !b.camera.shot.Scripted {
		if s.camera = b.camera; b.placed >= 0 {
			s.camera.takeOver()
		}
	}

	p, old := &s.playback, b.outline
	if p.pace = b.playback.pace; p.Instance == nil {
		return nil
	}
	if was := b.playback.Animation; was >= 0 && was < len(old.Animations) {
		p.choose(find(len(s.outline.Animations), was, old.Animations[was].Name, func(i int) string { return s.outline.Animations[i].Name }))
	} else if len(old.Animations) > 0 {
		p.choose(-1)
	}
	p.Instance.Seek(b.time)
	p.setPaused(b.playback.paused)
	if p.Variant = b.playback.Variant; p.Variant >= 0 {
		p.Variant = find(len(s.outline.Variants), p.Variant, old.Variants[p.Variant], func(i int) string { return s.outline.Variants[i] })
	}
	return p.Instance.SetVariant(p.Variant)
}

// find returns the index that has a name, if possible the one that it had before, or else -1.
func find(count, before int, name string, nameOf func(int) string) int {
	if before < count && nameOf(before) == name {
		return before
	}
	for i := range count {
		if nameOf(i) == name {
			return i
		}
	}
	return -1
}
