package kiln_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/null"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/hlms/pbs"
	"github.com/kiln-render/kiln/internal/spy"
	"github.com/kiln-render/kiln/scene"
)

var (
	soakFrames  = flag.Int("soak.frames", 300, "frames for each number of workers")
	soakSeed    = flag.Uint64("soak.seed", 1, "seed of the soak")
	soakBackend = flag.String("soak.backend", "null", "null, gl or vulkan")
)

// TestSoak loads, unloads, reloads, resizes and changes policy at random, with
// builds that fail. docs/testing.md gives its long form.
func TestSoak(t *testing.T) {
	for _, workers := range []int{0, 1, 2, 5, 16} {
		t.Run(fmt.Sprint(workers, " workers"), func(t *testing.T) {
			device := spy.Wrap(null.Open(null.Options{BuildTime: 200 * time.Microsecond}))
			if i := slices.IndexFunc(backends, func(b backend) bool { return b.name == *soakBackend }); i >= 0 {
				device = backends[i].device(t)
			}
			device.Fail("kind 3;")
			library := t.TempDir()
			options := kiln.Options{Threads: workers, MaxResidentPSOs: 48, Libraries: []string{library}, Cache: openCache(t, t.TempDir())}
			if workers == 0 {
				options.Threading = hlms.ThreadingOff
			}
			s := soak{rig: rigOn(t, device, options), random: rand.New(rand.NewPCG(*soakSeed, uint64(workers))), library: library}

			s.run(*soakFrames / 2)
			half := s.rest()
			s.run(*soakFrames / 2)
			end := s.rest()
			t.Logf("at the half: %+v; at the end: %+v", half, end)
			if end.objects != half.objects || end.goroutines > half.goroutines+2 || end.heap > half.heap+(2<<20) {
				t.Errorf("at rest, usage grew from %+v to %+v", half, end)
			}
		})
	}
}

type soak struct {
	*rig
	random  *rand.Rand
	library string
	nodes   []scene.Node
	paints  []*hlms.Datablock
}

func (s *soak) run(frames int) {
	actions := []func(){s.load, s.load, s.loadElsewhere, s.unload, s.unload, s.unload, s.repaint, s.reload, s.resize, s.changeSettings, s.warmUp}
	for range frames {
		if s.random.IntN(2) == 0 {
			actions[s.random.IntN(len(actions))]()
		}
		stats := s.frame()
		if s.Settings.Policy == kiln.Wait && stats.Fallback+stats.Pending > 0 {
			s.t.Fatalf("under Wait, stats = %+v", stats)
		}
		s.device.Take()
	}
}

func (s *soak) material() *hlms.Datablock {
	m := pbs.Default()
	m.Alpha = hlms.AlphaMode(s.random.IntN(3))
	switch s.random.IntN(4) {
	case 0:
		m.BaseColorMap.Texture = checker(3+s.random.IntN(2), 4, true, red, green)
	case 1:
		m.Transmission = &pbs.Transmission{Factor: 1}
	}
	d := m.Datablock()
	if kind := s.random.IntN(8); kind < 4 {
		d.SetPiece("custom_ps_functions", fmt.Sprintf("// kind %d;\n", kind))
	}
	s.paints = append(s.paints[max(len(s.paints)-8, 0):], d)
	return d
}

func (s *soak) load() {
	node, _ := s.add(s.material(), s.random.Float32()*20-10, 0, 0)
	check(s.t, s.Scene().SetLight(node, &scene.Light{Kind: scene.LightKind(s.random.IntN(3)), Intensity: 1, OuterCone: 0.5}))
	s.nodes = append(s.nodes, node)
}

func (s *soak) loadElsewhere() {
	mesh := *square
	model := &scene.Model{Nodes: []scene.ModelNode{{Transform: scene.At(0, 0, 0), Primitives: []scene.Primitive{{Mesh: &mesh, Datablock: s.material()}}}}}
	queued := make(chan struct{})
	go func() {
		defer close(queued)
		s.Scene().Queue(func(into *scene.Scene) error {
			instance, err := into.Add(model)
			if err == nil {
				s.nodes = append(s.nodes, instance.Root())
			}
			return err
		})
	}()
	s.frame()
	<-queued
}

func (s *soak) unload() {
	if len(s.nodes) > 0 {
		i := s.random.IntN(len(s.nodes))
		check(s.t, s.Scene().RemoveNode(s.nodes[i]))
		s.nodes = slices.Delete(s.nodes, i, i+1)
	}
}

func (s *soak) repaint() {
	if len(s.paints) > 0 {
		d := s.paints[s.random.IntN(len(s.paints))]
		d.Macroblock.Depth.ReadOnly = !d.Macroblock.Depth.ReadOnly
		d.Changed()
	}
}

func (s *soak) reload() {
	body := [...]string{"// one\n", "// two\n", "// kind 3;\n", "@property( open\n"}[s.random.IntN(4)]
	save(s.t, filepath.Join(s.library, "Soak_piece_ps.glsl"), func(string) string { return "@piece( custom_ps_posExecution )" + body + "@end\n" })
	s.Reload()
}

func (s *soak) resize() {
	s.Settings.Width, s.Settings.Height = 1+s.random.IntN(64), 1+s.random.IntN(64)
}

func (s *soak) changeSettings() {
	s.Settings.Policy = kiln.Policy(s.random.IntN(3))
	s.Settings.Deadline = time.Duration(s.random.IntN(2)) * time.Millisecond
	s.Settings.Shadows, s.Settings.Skybox = s.random.IntN(4) == 0, s.random.IntN(2) == 0
	s.Settings.Specialize, s.Settings.Wireframe = kiln.Specialize(s.random.IntN(3)), s.random.IntN(4) == 0
	s.Settings.Samples = 1 << (2 * s.random.IntN(2))
}

func (s *soak) warmUp() {
	options := kiln.BuildOptions{Background: true}
	check(s.t, s.WarmUp(s.t.Context(), kiln.WarmUpOptions{BuildOptions: options}))
	_, err := s.ApplyCache(s.t.Context(), kiln.ApplyOptions{BuildOptions: options, Limit: 4})
	check(s.t, err)
}

// graceFrames is when what is unused has left the device.
const graceFrames = 122

type usage struct {
	objects    gpu.Resident
	goroutines int
	heap       uint64
}

// rest empties the scene, returns to fixed settings, and measures what is left.
func (s *soak) rest() usage {
	s.frame()
	for len(s.nodes) > 0 {
		s.unload()
	}
	s.Settings = kiln.Settings{Width: 8, Height: 8}
	check(s.t, s.SetWorkspace(nil))
	check(s.t, s.WarmUp(s.t.Context(), kiln.WarmUpOptions{}))
	workers, _ := s.Threads()
	s.until("all is quiet", func(kiln.FrameStats) bool { return s.Idle() && (workers == 0 || s.PSOStats().Pending == 0) })
	for range graceFrames {
		s.frame()
	}
	s.device.Take()

	objects := s.device.Resident()
	if objects.Pipelines > 48 || objects.Programs > objects.Pipelines {
		s.t.Errorf("at rest the device holds %+v, over the budget", objects)
	}
	objects.Pipelines, objects.Programs = 0, 0
	runtime.GC()
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	return usage{objects, runtime.NumGoroutine(), memory.HeapAlloc}
}
