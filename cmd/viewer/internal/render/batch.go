package render

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/cmd/viewer/internal/app"
)

// batch draws scenes one after another with one renderer. Meanwhile the next scenes
// are read, and the last picture encoded.
type batch struct {
	flags         *app.Flags
	out           *output
	log           *slog.Logger
	scenes, names []string

	player *app.Player
	// results has an entry for each scene that has been begun.
	results []*result
	// saving, unless nil, waits for the picture that is being written and notes how that went.
	saving func()
}

type result struct {
	app.SceneStats
	errs []error
	// unwritable says that the rest of its frames are not worth drawing.
	unwritable bool
}

func (b *batch) everyFrame() bool {
	return b.out.pattern.hasFrame() || b.out.pattern == standardOutput && b.flags.Turntable
}

func (b *batch) run(ctx context.Context) (err error) {
	ahead := readAhead(ctx, b.flags, b.scenes, b.log)
	defer ahead.stop()
	if b.player, err = b.flags.OpenEmptyPlayer(ctx, b.log, func(o *kiln.Options) { o.NoOverlay = true }); err != nil {
		return err
	}
	leave := sync.OnceValue(b.player.Leave)
	defer func() { err = errors.Join(err, leave()) }()

	for i, scene := range b.scenes {
		source, err := ahead.next()
		r := &result{SceneStats: app.SceneStats{Scene: scene}}
		b.results = append(b.results, r)
		if err == nil {
			err = b.draw(ctx, r, source, b.names[i])
		}
		if ctx.Err() != nil {
			r.errs = append(r.errs, ctx.Err())
			break
		}
		b.fail(r, err)
	}
	if !b.flags.WantsReports() {
		_ = leave() // while the last picture is written; the deferred call has the error
	}
	b.flush()
	return b.report(ctx)
}

func (b *batch) draw(ctx context.Context, r *result, source app.Source, name string) error {
	p := b.player
	if err := p.Show(source); err != nil {
		return err
	}
	// A failed PSO fails the scene, but the rest of the picture is still worth having.
	failures := p.Prepare(ctx)
	if failure := new(kiln.Failure); failures != nil && !errors.As(failures, &failure) {
		return failures
	}
	if b.everyFrame() && b.flags.Frames > 1 && p.AtRest() {
		b.log.Warn("the frames show the rest pose; to play the animation, add --time 0", "scene", source.Name)
	}
	err := p.Play(ctx, func(frame int) error {
		if r.Frames++; !b.everyFrame() && r.Frames < b.flags.Frames {
			return nil
		}
		return b.save(r, name, frame)
	})
	if errors.Is(err, errUnwritable) {
		err = nil // the cause is known
	}
	if undrawn := app.CheckDrawn(p.Renderer); undrawn != nil {
		failures = undrawn // the frames have logged each
	}
	r.Warnings = source.Warnings()
	return errors.Join(failures, err, b.flags.CheckStrict(source), b.flags.CheckWarm(p.Renderer, b.log))
}

var errUnwritable = errors.New("an earlier picture could not be written")

// save starts to write the latest frame.
func (b *batch) save(r *result, name string, frame int) error {
	picture, err := b.player.Image()
	if err != nil {
		return err
	}
	if b.flush(); r.unwritable {
		return errUnwritable
	}
	var file string
	written := make(chan error, 1)
	go func() {
		var err error
		file, err = b.out.write(r.Scene, name, frame, picture)
		written <- err
	}()
	b.saving = func() {
		if err := <-written; err != nil {
			r.unwritable = true
			b.fail(r, err)
		} else {
			r.Outputs = append(r.Outputs, file)
		}
	}
	return nil
}

func (b *batch) flush() {
	if b.saving != nil {
		b.saving()
		b.saving = nil
	}
}

// fail accepts nil. The error of a lone scene is the command's, and is printed as such.
func (b *batch) fail(r *result, err error) {
	if err == nil {
		return
	}
	r.errs = append(r.errs, err)
	if len(b.scenes) > 1 {
		b.log.Error("a scene failed", "scene", r.Scene, "cause", errors.New(app.Explain(err)))
	}
}

func (b *batch) report(ctx context.Context) error {
	var failed []string
	for _, r := range b.results {
		if len(r.errs) > 0 {
			failed = append(failed, r.Scene)
		}
		b.player.Stats.AddScene(r.SceneStats, errors.Join(r.errs...))
	}
	var err error
	switch {
	case ctx.Err() != nil:
		err = ctx.Err()
	case len(b.scenes) == 1:
		err = errors.Join(b.results[0].errs...)
	case len(failed) > 0:
		err = fmt.Errorf("%d of %d scenes failed: %q", len(failed), len(b.scenes), failed)
	}
	if !b.flags.WantsReports() {
		return err
	}
	return errors.Join(err, b.flags.WriteReports(b.player.Renderer, b.player.Device.Caps(), &b.player.Stats))
}
