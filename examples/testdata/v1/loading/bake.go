package main

import (
	"context"
	"errors"
	"os"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/diskcache"
	"github.com/kiln-render/kiln/examples/internal/example"
	"github.com/kiln-render/kiln/gpu/null"
)

// bake writes the cache to ship. It needs no GPU, and the result suits any.
// A game does this once, when it is built; "viewer warmup" and "viewer cache export"
// do the same.
func bake(ctx context.Context, folder string) {
	model := example.Model()
	scratch := example.Must(os.MkdirTemp("", "kiln-bake-"))
	cache := example.Must(diskcache.Open(scratch, diskcache.Options{}))
	device := null.Open(null.Options{})

	// The settings select shaders too, so they are the game's.
	r := example.Must(kiln.New(device, kiln.Options{Settings: settings, Cache: cache}))
	example.Must(r.Scene().Add(model))
	example.Check(r.WarmUp(ctx, kiln.WarmUpOptions{BuildOptions: kiln.BuildOptions{CacheOnly: true}}))
	example.Check(r.Close())

	example.Must(cache.Export(ctx, folder))
	example.Check(errors.Join(device.Close(), cache.Close(), os.RemoveAll(scratch)))
}
