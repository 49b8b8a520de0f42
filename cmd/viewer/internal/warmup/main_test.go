package warmup

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/spf13/cobra"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/cmd/viewer/internal/app"
	"github.com/kiln-render/kiln/diskcache"
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/internal/testkit/gltftest"
	"github.com/kiln-render/kiln/pso"
)

// faultVariable makes the test binary a viewer, with the named fault in its driver.
const faultVariable = "KILN_TEST_FAULT"

func TestMain(m *testing.M) {
	if name, ok := os.LookupEnv(faultVariable); ok {
		syscall.Exit(runViewer(fault(name))) // with no C exit handlers, as without the race detector
	}
	m.Run()
}

func runViewer(f fault) (status int) {
	runtime.LockOSThread()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	root := &cobra.Command{Use: "viewer", SilenceUsage: true}
	root.SetFlagErrorFunc(func(_ *cobra.Command, err error) error { return &app.UsageError{Err: err} })
	root.AddCommand(newWarmUpCommand(hazards{f.openDevice, f.readScene}), newCacheCommand(), newDrawCommand(f))
	err := root.ExecuteContext(ctx)
	switch {
	case err == nil:
		return 0
	case errors.As(err, new(*app.UsageError)):
		return 2
	}
	return 1
}

// newDrawCommand is a stricter "render": it looks at no scene before the frame, so
// every PSO that the cache does not list is missed.
func newDrawCommand(fault fault) *cobra.Command {
	cmd := &cobra.Command{Use: "draw SCENE OUT"}
	f := app.AddFlags(cmd, app.AllFlags)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx, log := cmd.Context(), f.NewLogger(os.Stderr)
		cache := must(f.OpenCache(diskcache.Options{Logger: log}))
		device := must(fault.openDevice(f.Backend.Word, log))
		r := must(kiln.New(device, must(f.Options(cache, log))))
		must(r.ApplyCache(ctx, kiln.ApplyOptions{}))
		must(f.Add(r, must(f.Read(ctx, args[0], log, nil))))
		must(r.Frame(ctx, 0))
		return errors.Join(app.WritePNG(args[1], must(r.Image())), f.Report(r, device.Caps(), new(app.Stats), slog.Default()), r.Close(), cache.Close(), device.Close())
	}
	return cmd
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// fault is what is wrong with the driver. Those of a build strike at points only.
type fault string

const (
	noFault      fault = ""
	unwrapped    fault = "unwrapped" // no fault either, and its optional interfaces show
	crashes      fault = "crashes"
	crashesOnce  fault = "crashes once"
	hangs        fault = "hangs"
	refuses      fault = "refuses"
	refusesUnlit fault = "refuses a piece"
	cannotOpen   fault = "cannot open"
	crashesEarly fault = "crashes early"
	crashesLate  fault = "crashes late"
	chatters     fault = "chatters"
	otherDriver  fault = "other driver"
	smallDevice  fault = "small device"
	noBinaries   fault = "no binaries"
)

// unlitMistake is the text that refusesUnlit does not compile.
const unlitMistake = "pixel.roughness = 0.0;"

// struckFile is made in the working folder when a build is struck. It holds the process's ID.
const struckFile = "struck"

func crash() {
	go panic("the driver fell over")
	time.Sleep(time.Hour)
}

func (f fault) readScene(ctx context.Context, flags *app.Flags, name string, log *slog.Logger) (app.Source, error) {
	if strings.Contains(name, "fatal") {
		crash()
	}
	return native.readScene(ctx, flags, name, log)
}

func (f fault) openDevice(backend string, log *slog.Logger) (gpu.Device, error) {
	switch f {
	case cannotOpen:
		return nil, errors.New("no such adapter")
	case crashesEarly:
		crash()
	}
	device, err := native.openDevice(backend, log)
	if err != nil || f == unwrapped {
		return device, err
	}
	caps := *device.Caps()
	switch f {
	case otherDriver:
		caps.Fingerprint += " updated"
	case smallDevice:
		caps.Fingerprint, caps.MaxTextureSize, caps.SampleCounts = "small", 2048, []int{1}
	case noBinaries:
		caps.ProgramBinaries = false
	}
	return faultyDevice{device, f, &caps}, nil
}

type faultyDevice struct {
	gpu.Device
	fault fault
	caps  *gpu.Caps
}

func (d faultyDevice) Caps() *gpu.Caps { return d.caps }

func (d faultyDevice) SerialCompiler() gpu.Compiler {
	return faultyCompiler{d.Device.SerialCompiler(), d.fault}
}

func (c faultyCompiler) Compile(stage gpu.Stage, source string) ([]byte, error) {
	if before, _, found := strings.Cut(source, unlitMistake); found && c.fault == refusesUnlit {
		return nil, &gpu.CompileError{Stage: stage, Line: 1 + strings.Count(before, "\n"), Message: "no such field"}
	}
	return c.Compiler.Compile(stage, source)
}

func (d faultyDevice) NewCompiler() (gpu.Compiler, error) {
	compiler, err := d.Device.NewCompiler()
	return faultyCompiler{compiler, d.fault}, err
}

func (d faultyDevice) Close() error {
	if d.fault == crashesLate {
		crash()
	}
	return d.Device.Close()
}

type faultyCompiler struct {
	gpu.Compiler
	fault fault
}

func (c faultyCompiler) NewPipeline(program gpu.Program, state *gpu.PipelineState) (gpu.Pipeline, error) {
	if c.fault == chatters {
		fmt.Print("driver says hello")
	}
	if state.Topology == gpu.Points && slices.Contains([]fault{crashes, crashesOnce, hangs, refuses}, c.fault) {
		_, first := os.Stat(struckFile)
		err := errors.Join(os.WriteFile("pid", fmt.Append(nil, os.Getpid()), 0o666), os.Rename("pid", struckFile))
		switch {
		case err != nil:
			return nil, err
		case c.fault == refuses:
			return nil, errors.New("points are out of stock")
		case c.fault == hangs:
			time.Sleep(time.Hour)
		case c.fault == crashes || first != nil:
			crash()
		}
	}
	if c.fault == crashes {
		time.Sleep(20 * time.Millisecond) // so that the innocent are in flight too
	}
	return c.Compiler.NewPipeline(program, state)
}

// shop is a working folder in which to run the viewer, by default on the null back end.
type shop struct {
	*testing.T
	dir   string
	fault fault
}

func newShop(t *testing.T) *shop {
	t.Parallel()
	return &shop{T: t, dir: t.TempDir()}
}

func (s *shop) path(name string) string { return filepath.Join(s.dir, name) }

func (s *shop) check(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *shop) write(name string, data []byte) {
	s.Helper()
	s.check(os.MkdirAll(filepath.Dir(s.path(name)), 0o777))
	s.check(os.WriteFile(s.path(name), data, 0o666))
}

// model writes a scene with a lit quad of each kind: plain, masked, blended, unlit or points.
func (s *shop) model(name string, kinds ...string) {
	f := gltftest.New()
	for _, kind := range kinds {
		material, quad := gltftest.Object{"name": kind}, f.Quad()
		switch kind {
		case "masked":
			material["alphaMode"] = "MASK"
		case "blended":
			material["alphaMode"] = "BLEND"
		case "unlit":
			f.Use("KHR_materials_unlit")
			material.Child("extensions").Child("KHR_materials_unlit")
		case "points":
			quad["mode"] = 0
		}
		f.Show(gltftest.Object{"mesh": f.Mesh(quad.With("material", f.Add("materials", material)))})
	}
	f.Show(f.Light(gltftest.Object{"type": "directional"}))
	s.write(name, f.GLB())
}

// command splits a line at its spaces. Later flags override the defaults.
func (s *shop) command(line string) *exec.Cmd {
	args, at := strings.Fields(line), 1
	if args[0] == "cache" {
		at = 2
	}
	cmd := exec.CommandContext(s.Context(), must(os.Executable()), slices.Insert(args, at, "--backend=null", "--cache=cache", "--size=48x32")...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = s.dir, new(strings.Builder), new(strings.Builder)
	cmd.Env = append(os.Environ(), faultVariable+"="+string(s.fault), "GORACE=halt_on_error=1",
		"MESA_SHADER_CACHE_DIR="+s.path("mesa"), "LIBGL_ALWAYS_SOFTWARE=1")
	return cmd
}

type result struct {
	*testing.T
	stdout, stderr string
}

func (s *shop) run(status int, line string) result {
	s.Helper()
	cmd := s.command(line)
	s.check(cmd.Start())
	return s.wait(status, cmd)
}

func (s *shop) wait(status int, cmd *exec.Cmd) result {
	s.Helper()
	_ = cmd.Wait() // the status says it all
	r := result{s.T, fmt.Sprint(cmd.Stdout), fmt.Sprint(cmd.Stderr)}
	if got := cmd.ProcessState.ExitCode(); got != status {
		s.Fatalf("%q: status %d, want %d\n%s%s", cmd.Args[1:], got, status, r.stdout, r.stderr)
	}
	return r
}

func (r result) prints(texts ...string) result { r.Helper(); return r.contains(r.stdout, texts) }
func (r result) warns(texts ...string) result  { r.Helper(); return r.contains(r.stderr, texts) }

func (r result) contains(output string, texts []string) result {
	r.Helper()
	for _, text := range texts {
		if !strings.Contains(output, text) {
			r.Errorf("want %q in:\n%s", text, output)
		}
	}
	return r
}

func decode[T any](data []byte) T {
	value := new(T)
	return *must(value, json.Unmarshal(data, value))
}

// stats runs a command with --stats.
func (s *shop) stats(status int, line string) (app.Stats, result) {
	s.Helper()
	r := s.run(status, line+" --stats stats.json")
	return decode[app.Stats](s.read("stats.json")), r
}

func (s *shop) read(name string) []byte { return must(os.ReadFile(s.path(name))) }

func (s *shop) open(name string, use func(*diskcache.Cache)) {
	s.Helper()
	cache := must(diskcache.Open(s.path(name), diskcache.Options{}))
	use(cache)
	s.check(cache.Close())
}

func (s *shop) requests(name string) (keys []pso.Key) {
	s.open(name, func(cache *diskcache.Cache) { keys = cache.Requests() })
	return keys
}
