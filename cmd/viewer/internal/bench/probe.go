package bench

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/kiln-render/kiln/cmd/viewer/internal/app"
)

// probe is a measurement that runs in a process of its own, and yields a T.
type probe[T any] struct {
	name    string
	measure func(*config, context.Context) (T, error)
}

// served is a probe as its own process sees it.
type served interface {
	named(string) bool
	serve(context.Context, *config, io.Writer) error
}

var probes = []served{
	machineProbe, cubesProbe, actProbe, kindsProbe, settleProbe,
	streamProbe, backlogProbe, startProbe, sleepProbe, firstDrawProbe, templatesProbe, openProbe,
	corridorProbe, oneCoreProbe, twoCoresProbe, blendedProbe, steadyProbe,
}

var errNeedsCache = errors.New("this probe needs --cache")

func (c *config) runProbe(ctx context.Context, stdout io.Writer) error {
	index := slices.IndexFunc(probes, func(p served) bool { return p.named(c.probe) })
	if index < 0 {
		return app.Usagef("there is no probe %q", c.probe)
	}
	c.NoCache = c.NoCache || !c.Given("cache")
	return probes[index].serve(ctx, c, stdout)
}

func (p probe[T]) named(name string) bool { return name == p.name }

func (p probe[T]) serve(ctx context.Context, c *config, stdout io.Writer) error {
	result, err := p.measure(c, ctx)
	if err != nil {
		return err
	}
	return json.NewEncoder(stdout).Encode(result)
}

// run starts the probe with the caches in a folder. Its arguments override the
// user's choice of device.
func (p probe[T]) run(r *round, caches cacheFolder, args ...string) (result T, err error) {
	self, err := os.Executable()
	if err != nil {
		return result, err
	}
	args = slices.Concat([]string{"bench", "--probe=" + p.name}, r.given("backend", "threading", "threads", "size", "msaa", "specialize"), args)
	return runProgram[T](r, caches, self, args...)
}

// cacheFolder holds a driver's cache and Kiln's. A run is cold if it is the first in its folder.
type cacheFolder string

func (f cacheFolder) file(name string) string { return filepath.Join(string(f), name) }
func (f cacheFolder) kiln() string            { return f.file("kiln") }
func (f cacheFolder) picture() string         { return f.file("picture.png") }

// flags has a probe keep its cache and its last picture in the folder.
func (f cacheFolder) flags() []string {
	return []string{flag("cache", f.kiln()), flag("png", f.picture())}
}

// runProgram waits for a program that prints one JSON value.
func runProgram[T any](r *round, caches cacheFolder, program string, args ...string) (result T, err error) {
	output, err := r.runProcess(caches, program, args...)
	if err != nil {
		return result, err
	}
	if err := json.Unmarshal(output, &result); err != nil {
		return result, fmt.Errorf("%q %s: %w", program, strings.Join(args, " "), err)
	}
	return result, nil
}

// runProcess returns a program's standard output, and notes how long it lived.
func (r *round) runProcess(caches cacheFolder, program string, args ...string) ([]byte, error) {
	driver := caches.file("driver")
	if err := os.MkdirAll(driver, 0o777); err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(r.ctx, program, args...)
	cmd.Env = append(os.Environ(), "MESA_SHADER_CACHE_DIR="+driver, "MESA_GLSL_CACHE_DIR="+driver, "__GL_SHADER_DISK_CACHE_PATH="+driver)
	var stderr bytes.Buffer
	// What the program started may outlive it and hold its pipes, as Wine's desktop does.
	cmd.Stderr, cmd.WaitDelay = &stderr, time.Second
	start := time.Now()
	output, err := cmd.Output()
	r.processMS = since(start)
	if r.ctx.Err() != nil {
		return nil, r.ctx.Err()
	}
	if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		err = fmt.Errorf("%q %s: %w", program, strings.Join(args, " "), err)
		if said := strings.TrimSpace(stderr.String()); said != "" {
			err = errors.Join(err, errors.New(said))
		}
		return nil, err
	}
	r.passOnWarnings(stderr.String())
	return output, nil
}

func flag[T string | int | float64](name string, value T) string {
	return fmt.Sprintf("--%s=%v", name, value)
}
