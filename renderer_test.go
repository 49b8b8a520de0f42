package kiln_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/gpu/null"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/hlms/pbs"
	"github.com/kiln-render/kiln/internal/demo"
	"github.com/kiln-render/kiln/internal/spy"
	"github.com/kiln-render/kiln/scene"
)

func TestThreadingModes(t *testing.T) {
	unsupported := func(d *spy.Device) {
		d.Capabilities.SupportsMultithreadedShaderCompilation, d.Capabilities.SerialReason = false, "one lock"
	}
	refusing := func(d *spy.Device) { d.NoCompilers = true }
	for _, test := range []struct {
		mode    hlms.Threading
		device  func(*spy.Device)
		workers int
		reason  string
	}{
		{hlms.ThreadingAuto, func(*spy.Device) {}, 3, ""},
		{hlms.ThreadingOn, func(*spy.Device) {}, 3, ""},
		{hlms.ThreadingOff, func(*spy.Device) {}, 0, "off"},
		{hlms.ThreadingAuto, unsupported, 0, "one lock"},
		{hlms.ThreadingAuto, refusing, 0, "cannot be shared"},
		{hlms.ThreadingOn, unsupported, -1, "one lock"},
		{hlms.ThreadingOn, refusing, -1, "cannot be shared"},
	} {
		t.Run(fmt.Sprint(test.mode, " ", test.reason), func(t *testing.T) {
			device := spy.Wrap(null.Open(null.Options{}))
			test.device(device)
			options := kiln.Options{Threading: test.mode, Threads: 3}
			if test.workers < 0 {
				if _, err := kiln.New(device, options); !errors.Is(err, kiln.ErrNoThreads) || !strings.Contains(err.Error(), test.reason) {
					t.Errorf("New = %v, want ErrNoThreads with the reason", err)
				}
				return
			}
			r := rigOn(t, device, options)
			if workers, reason := r.Threads(); workers != test.workers || !strings.Contains(reason, test.reason) {
				t.Errorf("Threads = %d, %q", workers, reason)
			}
			r.add(marked("any"), 0, 0, 0)
			if !r.drew("any") {
				t.Error("nothing was drawn")
			}
		})
	}
}

func TestMisuseIsAnError(t *testing.T) {
	r := newRig(t, kiln.Options{})
	if _, err := r.Image(); err == nil {
		t.Error("Image worked before any frame")
	}
	elsewhere := make(chan error)
	go func() {
		_, err := r.Frame(t.Context(), 0)
		elsewhere <- err
	}()
	if err := <-elsewhere; !errors.Is(err, kiln.ErrWrongThread) {
		t.Errorf("on another goroutine, Frame = %v", err)
	}
	nested := r.Scene().Queue(func(*scene.Scene) error { return r.Close() })
	r.frame()
	if <-nested == nil {
		t.Error("Close worked from inside a frame")
	}
	for _, bad := range []kiln.Settings{{Width: -1}, {Width: 1 << 20}, {Samples: 3}} {
		r.Settings = bad
		if _, err := r.Frame(t.Context(), 0); err == nil {
			t.Errorf("Frame accepted %+v", bad)
		}
	}
	r.Settings = kiln.Settings{}
	r.frame()
}

// Close unpins the goroutine, which may then be on any thread.
func TestAClosedRendererSaysSoOnEveryThread(t *testing.T) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	r := newRig(t, kiln.Options{})
	check(t, r.Close())
	try := func() {
		_, err := r.Frame(t.Context(), 0)
		if awaited, again := r.Await(t.Context()), r.Close(); !errors.Is(err, kiln.ErrClosed) || !errors.Is(awaited, kiln.ErrClosed) || again != nil {
			t.Errorf("Frame = %v, Await = %v, Close = %v", err, awaited, again)
		}
	}
	try()
	var elsewhere sync.WaitGroup
	elsewhere.Go(try)
	elsewhere.Wait()
}

func TestSteadyFramesAllocateNothing(t *testing.T) {
	for _, name := range []string{"materials", "cubes"} {
		t.Run(name, func(t *testing.T) {
			r, err := kiln.New(null.Open(null.Options{}), kiln.Options{
				Settings:  kiln.Settings{Shadows: true, Skybox: true, Policy: kiln.Fallback},
				Listeners: []hlms.Listener{{Name: "fog", PreparePassHash: setFog}},
			})
			check(t, err)
			defer func() { check(t, r.Close()) }()
			d, err := demo.Build(name, r.Scene())
			check(t, err)
			check(t, r.WarmUp(t.Context(), kiln.WarmUpOptions{Thorough: true}))
			orbit := d.Camera(0)
			frame := func() {
				orbit.Theta += 0.01
				r.Settings.CameraWorld = orbit.World()
				if _, err := r.Frame(t.Context(), 1e7); err != nil {
					t.Fatal(err)
				}
			}
			for range 20 {
				frame()
			}
			if allocations := testing.AllocsPerRun(50, frame); allocations != 0 {
				t.Errorf("a steady frame makes %v allocations", allocations)
			}
		})
	}
}

func setFog(h *hlms.Hlms, pass *hlms.Pass) {
	h.SetProperty("fog", 1, hlms.NoTid)
	pass.SetUniform("fog", mgl32.Vec4{1, 1, 1, 0.1})
}

func TestWarmUpCoversEverySideAndVariant(t *testing.T) {
	r := newRig(t, kiln.Options{NoPrediction: true, Settings: kiln.Settings{Shadows: true}})
	_, err := demo.Build("materials", r.Scene())
	check(t, err)
	sofa, err := r.Scene().Add(&scene.Model{Variants: []string{"velvet"}, Nodes: []scene.ModelNode{{
		Transform:  scene.At(0, 0, 30),
		Primitives: []scene.Primitive{{Mesh: square, Datablock: marked("plain"), Variants: map[int]*hlms.Datablock{0: marked("velvet")}}},
	}}})
	check(t, err)
	check(t, r.WarmUp(t.Context(), kiln.WarmUpOptions{Thorough: true}))
	if draws, _ := r.device.Take(); len(draws) > 0 {
		t.Errorf("the warm-up made %d draws", len(draws))
	}
	warm := r.PSOStats()

	check(t, sofa.SetVariant(0))
	r.Settings.Skybox = true
	for turn := range 8 {
		r.Settings.Width, r.Settings.Height = 64+turn%2, 64+turn/2%2
		r.Settings.CameraWorld = scene.Orbit{Theta: 45 * float32(turn), Phi: 80, Radius: 50}.World()
		r.Settings.Policy = kiln.Policy(turn % 3)
		lamp, err := r.Scene().AddNode(scene.Node{}, scene.At(0, 5, float32(turn)))
		check(t, err)
		check(t, r.Scene().SetLight(lamp, &scene.Light{Kind: scene.LightKind(turn % 3), Intensity: 1, OuterCone: 0.5}))
		if stats := r.frame(); stats.Skipped+stats.Fallback > 0 || stats.Wait > 0 {
			t.Errorf("turn %d: %+v", turn, stats)
		}
	}
	if now := r.PSOStats(); now != warm || now.Missed+now.Late > 0 {
		t.Errorf("stats went from %+v to %+v", warm, now)
	}
}

func TestChangingAValueBuildsNothing(t *testing.T) {
	r := newRig(t, kiln.Options{})
	d := marked("paint")
	r.add(d, 0, 0, 0)
	r.frame()
	before := r.PSOStats().Built
	d.SetUniform("roughness", mgl32.Vec4{0.2})
	if r.frame(); r.PSOStats().Built != before {
		t.Error("a new value built a PSO")
	}
	d.SetPiece("custom_ps_functions", "// varnish\n")
	if !r.drew("varnish") {
		t.Error("a new piece did not change the shader")
	}
}

func TestUnusedPSOsAreFreed(t *testing.T) {
	const budget = 4
	r := newRig(t, kiln.Options{MaxResidentPSOs: budget, NoPrediction: true})
	var nodes []scene.Node
	for i := range 20 {
		node, _ := r.add(marked(fmt.Sprint("kind ", i, ".")), 0, 0, 0)
		r.frame()
		check(t, r.Scene().SetTranslation(node, mgl32.Vec3{0, 0, 100}))
		nodes = append(nodes, node)
	}
	r.frame()
	if pipelines := r.device.Resident().Pipelines; pipelines > budget {
		t.Errorf("%d pipelines are resident, over the budget of %d", pipelines, budget)
	}
	for _, node := range nodes {
		check(t, r.Scene().SetTranslation(node, mgl32.Vec3{}))
	}
	if stats := r.frame(); stats.Instances != len(nodes) {
		t.Errorf("a frame that needs more than the budget drew %d items of %d", stats.Instances, len(nodes))
	}
}

func TestTexturesThatCannotBeUsedAsTheyAre(t *testing.T) {
	var log bytes.Buffer
	device := spy.Wrap(null.Open(null.Options{}))
	device.Capabilities.MaxTextureSize = 64
	r := rigOn(t, device, kiln.Options{Logger: slog.New(slog.NewTextHandler(&log, nil))})
	m := pbs.Default()
	m.BaseColorMap.Texture = checker(300, 100, true, red, green)
	m.EmissiveMap.Texture, m.Emissive = &hlms.Texture{Name: "torn", Width: 4, Height: 4, Decode: func() (image.Image, error) { panic("bad file") }}, mgl32.Vec3{1, 1, 1}
	r.add(m.Datablock(), 0, 0, 0)
	if stats := r.frame(); stats.Instances != 1 {
		t.Errorf("stats = %+v", stats)
	}
	for _, want := range []string{"scaled down", "torn", "bad file"} {
		if !strings.Contains(log.String(), want) {
			t.Errorf("the log lacks %q:\n%s", want, &log)
		}
	}
}

func TestTraceAndDump(t *testing.T) {
	dump := filepath.Join(t.TempDir(), "dump")
	r := newRig(t, kiln.Options{Trace: true, DumpShaders: dump})
	r.add(marked("dumped"), 0, 0, 0)
	r.frame()

	var out bytes.Buffer
	check(t, r.WriteTrace(&out))
	var trace struct {
		TraceEvents []struct {
			Name string
			Tid  int
		}
	}
	check(t, json.Unmarshal(out.Bytes(), &trace))
	lanes := map[string]int{}
	for _, event := range trace.TraceEvents {
		lanes[event.Name] = event.Tid
	}
	for _, name := range []string{"queued", "generate", "glslang", "link", "prime"} {
		if lanes[name] == 0 {
			t.Errorf("the trace has no %q on a worker", name)
		}
	}
	for _, name := range []string{"frame", "gate", "execute"} {
		if lane, ok := lanes[name]; !ok || lane != 0 {
			t.Errorf("the trace has no %q on the render thread", name)
		}
	}

	psos, err := r.PSOs(false)
	check(t, err)
	text, err := os.ReadFile(filepath.Join(dump, psos[0].Key.String()+"_ps.glsl"))
	if err != nil || !bytes.Contains(text, []byte("// dumped")) {
		t.Errorf("the material's shader was not dumped: %v", err)
	}
}
