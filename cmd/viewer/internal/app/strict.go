package app

import (
	"context"
	"fmt"
	"log/slog"
	"sync/atomic"

	"github.com/kiln-render/kiln/hlms"
)

// tally counts the warnings that pass through it, even those that its handler drops.
type tally struct {
	slog.Handler
	warnings *atomic.Int64
}

func (t tally) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn || t.Handler.Enabled(ctx, level)
}

func (t tally) Handle(ctx context.Context, record slog.Record) error {
	if record.Level >= slog.LevelWarn {
		t.warnings.Add(1)
	}
	if !t.Handler.Enabled(ctx, record.Level) {
		return nil
	}
	return t.Handler.Handle(ctx, record)
}

// Warnings counts those given so far about the source. An image that does not
// decode adds one when it is first needed.
func (s Source) Warnings() int {
	if s.warnings == nil {
		return 0
	}
	return int(s.warnings.Load())
}

// CheckStrict fails a source that has had a warning, if --strict says so.
func (f *Flags) CheckStrict(s Source) error {
	if n := s.Warnings(); f.Strict && n > 0 {
		return fmt.Errorf("--strict: %q has %s", s.Name, Count(n, "warning"))
	}
	return nil
}

// DecodeImages finds the warnings that reading alone does not, for a command that draws nothing.
func (s Source) DecodeImages(ctx context.Context) {
	if s.Model == nil {
		return
	}
	seen := map[*hlms.Texture]bool{}
	decode := func(d *hlms.Datablock) {
		for _, b := range d.Textures {
			if !seen[b.Texture] && ctx.Err() == nil {
				seen[b.Texture] = true
				_, _ = b.Texture.Decode() // it gives its own warning
			}
		}
	}
	for _, node := range s.Model.Nodes {
		for _, p := range node.Primitives {
			decode(p.Datablock)
			for _, variant := range p.Variants {
				decode(variant)
			}
		}
	}
}
