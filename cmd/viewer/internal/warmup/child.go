package warmup

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"strings"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/overlay"
	"github.com/kiln-render/kiln/warmup"
)

// child is the viewer's part in the process that has the driver.
type child struct {
	flags   *warmUpFlags
	hazards hazards
	log     *slog.Logger
	stage   stage
}

func serve(ctx context.Context, f *warmUpFlags, h hazards) error {
	c := &child{flags: f, hazards: h, stage: stage{flags: f.Flags, thorough: !f.minimal}}
	return warmup.Serve(ctx, warmup.Child{Open: c.open, Load: c.load, Select: f.shard.owns, Minimal: f.minimal})
}

func (c *child) open(output io.Writer) (device gpu.Device, options kiln.Options, err error) {
	c.log = c.flags.NewLogger(output)
	if c.stage.configurations, err = c.flags.configurations(); err != nil {
		return nil, options, err
	}
	cache, err := openCache(c.flags.Flags, uncapped(c.log))
	if err != nil {
		return nil, options, err
	}
	if options, err = c.flags.options(cache, c.log); err == nil {
		device, err = c.hazards.openDevice(c.flags.Backend.Word, c.log)
	}
	if err != nil {
		err = errors.Join(err, cache.Close())
	}
	return device, options, err
}

func (c *child) load(ctx context.Context, name string) (func(*warmup.Stage) error, error) {
	source, err := c.hazards.readScene(ctx, c.flags.Flags, name, c.log)
	if c.flags.Strict {
		source.DecodeImages(ctx)
	}
	return func(lent *warmup.Stage) error {
		lent.Warnings = source.Warnings()
		if err := c.prepare(lent); err != nil {
			return err
		}
		shown := c.stage.show(source, func(config configuration, steps int) error {
			lent.Builds = steps
			return lent.Build(ctx, strings.TrimSpace(config.String()))
		})
		return errors.Join(shown, c.flags.CheckStrict(source))
	}, err
}

func (c *child) prepare(lent *warmup.Stage) error {
	if c.stage.cluttered {
		if err := lent.Renew(); err != nil {
			return err
		}
	}
	if c.stage.Renderer == lent.Renderer {
		return nil
	}
	if c.stage.Renderer = lent.Renderer; c.flags.minimal {
		return nil
	}
	return new(overlay.Canvas).Show(lent.Renderer) // a window's panels have a PSO too
}
