package render

import (
	"context"
	"log/slog"
	"os"
	"runtime"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/kiln-render/kiln/cmd/viewer/internal/app"
)

// The scenes that have been read and not yet drawn are held to these, and one more.
// A few scenes have most of the images, so one ahead would leave a core idle.
const (
	aheadBytes  = 256 << 20
	aheadScenes = 32
	// fileGrowth is about how much larger a model is than its files, without its images.
	fileGrowth = 2
)

// ahead reads scenes in order, and decodes their images, on the cores that drawing leaves.
type ahead struct {
	ctx    context.Context
	cancel context.CancelFunc
	room   *semaphore.Weighted
	queue  chan readScene
	// finish gives up the room of the scene that is being drawn.
	finish func()
}

type readScene struct {
	source app.Source
	err    error
	finish func()
}

func readAhead(ctx context.Context, flags *app.Flags, scenes []string, log *slog.Logger) *ahead {
	a := &ahead{room: semaphore.NewWeighted(aheadBytes), queue: make(chan readScene, aheadScenes), finish: func() {}}
	a.ctx, a.cancel = context.WithCancel(ctx)
	go func() {
		defer close(a.queue)
		for _, scene := range scenes {
			source, err := flags.Read(a.ctx, scene, log, nil)
			if err != nil || !flags.WarmUp { // a frame that does not wait needs the cores for itself
				source.Images = nil
			}
			if !a.offer(source, err) {
				return
			}
		}
	}()
	return a
}

// offer queues a scene once there is room, and decodes its images until it has been drawn.
func (a *ahead) offer(source app.Source, failure error) bool {
	images, size := plan(source)
	if a.room.Acquire(a.ctx, size) != nil {
		return false
	}
	wanted, drawn := context.WithCancel(a.ctx)
	defer drawn()
	a.queue <- readScene{source, failure, func() { drawn(); a.room.Release(size) }}

	var decoders errgroup.Group
	decoders.SetLimit(max(runtime.GOMAXPROCS(0)-1, 1))
	for _, image := range images {
		decoders.Go(func() error {
			if wanted.Err() == nil {
				image.Decode()
			}
			return nil
		})
	}
	return decoders.Wait() == nil
}

// plan returns the images that fit, and the room that the scene takes with them.
func plan(source app.Source) (images []app.Image, size int64) {
	if source.Model == nil {
		return nil, aheadBytes // a demo's size is not known
	}
	for _, file := range source.Files {
		if info, err := os.Stat(file); err == nil {
			size += fileGrowth * min(info.Size(), aheadBytes)
		}
	}
	for _, image := range source.Images {
		if size+image.Size <= aheadBytes {
			images, size = append(images, image), size+image.Size
		}
	}
	return images, min(size, aheadBytes)
}

// next is done with one scene, and waits for the next.
func (a *ahead) next() (app.Source, error) {
	a.finish()
	scene, ok := <-a.queue
	if !ok {
		a.finish = func() {}
		return app.Source{}, a.ctx.Err()
	}
	a.finish = scene.finish
	return scene.source, scene.err
}

// stop returns once nothing is being read.
func (a *ahead) stop() {
	a.cancel()
	for range a.queue { //nolint:revive // only drained
	}
}
