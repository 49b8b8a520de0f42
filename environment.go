package kiln

import (
	"context"
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/kiln-render/kiln/diskcache"
	"github.com/kiln-render/kiln/internal/ibl"
	"github.com/kiln-render/kiln/pso"
)

// maxEnvironmentFile holds a 16384x8192 picture even without run-length encoding.
const maxEnvironmentFile = 768 << 20

// Environment is a prefiltered light probe and sky. It never changes, and any
// goroutine may make one.
type Environment struct {
	prepared *ibl.Maps
}

var studio = sync.OnceValue(ibl.Default)

func (e *Environment) maps() *ibl.Maps {
	if e == nil || e.prepared == nil {
		return studio()
	}
	return e.prepared
}

// LoadEnvironment reads a latitude-longitude Radiance .hdr file. The prefiltering
// is done once and kept in cache, which may be nil.
func LoadEnvironment(ctx context.Context, file string, cache *diskcache.Cache) (*Environment, error) {
	info, err := os.Stat(file)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() > maxEnvironmentFile {
		return nil, fmt.Errorf("%q is not a file of at most %d MiB", file, maxEnvironmentFile>>20)
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	return prepareEnvironment(ctx, file, data, cache)
}

// ReadEnvironment is LoadEnvironment for a stream; name is for messages.
func ReadEnvironment(ctx context.Context, name string, r io.Reader, cache *diskcache.Cache) (*Environment, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxEnvironmentFile))
	if err != nil {
		return nil, fmt.Errorf("%q: %w", name, err)
	}
	return prepareEnvironment(ctx, name, data, cache)
}

func prepareEnvironment(ctx context.Context, name string, data []byte, cache *diskcache.Cache) (*Environment, error) {
	var store pso.Store
	if cache != nil {
		store = cache
	}
	maps, err := ibl.Load(ctx, name, data, store)
	if err != nil {
		return nil, err
	}
	return &Environment{maps}, nil
}
