package kiln_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"image"
	"math/rand/v2"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/execgraph"
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/null"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/hlms/pbs"
	"github.com/kiln-render/kiln/hlms/unlit"
	"github.com/kiln-render/kiln/internal/demo"
	"github.com/kiln-render/kiln/scene"
)

var (
	soakFrames  = flag.Int("soak.frames", 160, "frames for each number of workers")
	soakSeed    = flag.Uint64("soak.seed", 1, "seed of the soak")
	soakBackend = flag.String("soak.backend", "null", "null, gl or vulkan")
)

const soakPSOs, soakTextureBudget = 48, 192 << 10

// TestSoak changes the scene and the settings at random, with builds and allocations
// that fail, and then loses the device. docs/testing.md gives its long form.
func TestSoak(t *testing.T) {
	for _, workers := range []int{0, 1, 2, 5, 16} {
		t.Run(fmt.Sprint(workers, " workers"), func(t *testing.T) {
			s := newSoak(t, workers)
			s.run(*soakFrames / 2)
			half := s.rest()
			s.run(*soakFrames / 2)
			end := s.rest()
			t.Logf("at the half: %+v; at the end: %+v; %d frames ran out of memory", half, end, s.refused)
			scratch := uint64(6+workers) << 19 // which grows until each worker has met the largest shader
			if end.objects != half.objects || end.goroutines > half.goroutines+2 || end.heap > half.heap+scratch {
				t.Errorf("at rest, usage grew from %+v to %+v", half, end)
			}
			s.loseDevice()
		})
	}
}

type soak struct {
	*rig
	flaky   *flakyDevice
	random  *rand.Rand
	library string

	nodes     []scene.Node
	paints    []*hlms.Datablock
	character *scene.Model
	releases  []func()
	// ballast fills the device, and refused counts the frames that have failed for want of memory.
	ballast []gpu.Texture
	refused int
}

func newSoak(t *testing.T, workers int) *soak {
	inner := null.Open(null.Options{BuildTime: 200 * time.Microsecond, Memory: 256 << 20, Validator: brokenLineValidator{}})
	if i := slices.IndexFunc(backends, func(b backend) bool { return b.name == *soakBackend }); i >= 0 {
		inner = backends[i].device(t).Device
	}
	s := &soak{flaky: &flakyDevice{fullDevice: inner.(fullDevice)}, random: rand.New(rand.NewPCG(*soakSeed, uint64(workers))), library: t.TempDir()}
	var device gpu.Device = s.flaky
	if workers == 2 {
		device = struct{ gpu.Device }{device} // no compute, and no uploader
	}
	options := kiln.Options{
		Threads: workers, MaxResidentPSOs: soakPSOs, TextureBudget: soakTextureBudget,
		Libraries: []string{s.library}, Cache: openCache(t, t.TempDir()),
	}
	if workers == 0 {
		options.Threading = hlms.ThreadingOff
	}
	s.rig = rigWithoutSpy(t, device, options)

	crowd := scene.New()
	_, err := demo.Crowd(crowd, 1)
	check(t, err)
	s.character = crowd.Instances()[0].Model()
	return s
}

func (s *soak) run(frames int) {
	actions := []func(){
		s.load, s.load, s.loadElsewhere, s.loadCharacter, s.unload, s.unload, s.unload, s.unload, s.retain,
		s.repaint, s.updateTexture, s.remesh, s.reparent, s.animate, s.pick, s.moveCamera, s.restage,
		s.reload, s.resize, s.changeSettings, s.changeEffects, s.warmUp, s.changeMemory,
	}
	for range frames {
		for range s.random.IntN(3) {
			actions[s.random.IntN(len(actions))]()
		}
		s.draw()
	}
}

func (s *soak) short() bool { return s.flaky.refusals.Load() > 0 || len(s.ballast) > 0 }

// tolerate lets through only an error that names what the soak has done to the device.
func (s *soak) tolerate(err error) {
	s.t.Helper()
	lost, full := errors.Is(err, gpu.ErrDeviceLost) && s.flaky.lost.Load(), errors.Is(err, gpu.ErrOutOfMemory) && s.short()
	if !lost && !full {
		check(s.t, err)
	}
}

func (s *soak) draw() {
	ctx, cancel := context.WithTimeout(s.t.Context(), time.Minute) // a hang becomes an error
	defer cancel()
	stats, err := s.Frame(ctx, tick)
	if s.tolerate(err); err != nil {
		s.refused++
	}
	if s.Settings.Policy == kiln.Wait && stats.Fallback+stats.Pending > 0 {
		s.t.Fatalf("under Wait, stats = %+v", stats)
	}
}

func (s *soak) oneIn(n int) bool { return s.random.IntN(n) == 0 }

// withOne acts on a random element, if there is any.
func withOne[T any](s *soak, list []T, act func(T)) {
	if len(list) > 0 {
		act(list[s.random.IntN(len(list))])
	}
}

func (s *soak) material() *hlms.Datablock {
	m := pbs.Default()
	m.Alpha = hlms.AlphaMode(s.random.IntN(3))
	if s.oneIn(2) {
		m.BaseColorMap.Texture = checker([...]int{3, 4, 128}[s.random.IntN(3)], 128, true, red, green)
	}
	if s.oneIn(4) {
		m.Transmission = &pbs.Transmission{Factor: 1}
	}
	d := m.Datablock()
	if s.oneIn(4) {
		d = unlit.Material{Color: mgl32.Vec4{1, 1, 1, 0.5}, ColorMap: m.BaseColorMap, Alpha: m.Alpha}.Datablock()
	}
	if pieces, kind := []string{"// one\n", "// two\n", brokenLine}, s.random.IntN(8); kind < len(pieces) {
		d.SetPiece("custom_ps_functions", pieces[kind])
	}
	s.paints = append(s.paints[max(len(s.paints)-8, 0):], d)
	return d
}

func (s *soak) load() {
	node, _ := s.add(s.material(), s.random.Float32()*8-4, 0, s.random.Float32()*4)
	check(s.t, s.Scene().SetLight(node, &scene.Light{Kind: scene.LightKind(s.random.IntN(3)), Intensity: 10, OuterCone: 0.5}))
	s.nodes = append(s.nodes, node)
}

func (s *soak) model() *scene.Model {
	return &scene.Model{Nodes: []scene.ModelNode{{Transform: scene.At(0, 0, 0), Primitives: []scene.Primitive{{Mesh: new(*square), Datablock: s.material()}}}}}
}

func (s *soak) instantiate(model *scene.Model) error {
	instance, err := s.Scene().Add(model)
	if err == nil {
		s.nodes = append(s.nodes, instance.Root())
	}
	return err
}

func (s *soak) loadCharacter() { check(s.t, s.instantiate(s.character)) }

func (s *soak) loadElsewhere() {
	model, queued := s.model(), make(chan struct{})
	go func() {
		defer close(queued)
		s.Scene().Queue(func(*scene.Scene) error { return s.instantiate(model) })
	}()
	s.draw()
	<-queued
}

func (s *soak) unload() {
	withOne(s, s.nodes, func(node scene.Node) { check(s.t, s.Scene().RemoveNode(node)) })
	s.nodes = slices.DeleteFunc(s.nodes, func(node scene.Node) bool { // with its descendants
		_, err := s.Scene().Transform(node)
		return err != nil
	})
}

func (s *soak) retain() {
	withOne(s, s.releases, func(release func()) { release() })
	model := s.model()
	release, err := s.Scene().Retain(model)
	check(s.t, err)
	if s.releases = append(s.releases, release); len(s.releases) > 3 {
		s.releases[0]()
		s.releases = s.releases[1:]
		check(s.t, s.instantiate(model))
	}
}

func (s *soak) repaint() {
	withOne(s, s.paints, func(d *hlms.Datablock) {
		d.Macroblock.Depth.ReadOnly = !d.Macroblock.Depth.ReadOnly
		d.Changed()
	})
}

func (s *soak) updateTexture() {
	withOne(s, s.paints, func(d *hlms.Datablock) {
		for _, slot := range d.Textures {
			check(s.t, s.UpdateTexture(slot.Texture, image.NewNRGBA(image.Rect(0, 0, 1+s.random.IntN(8), 8))))
		}
	})
}

func (s *soak) remesh() {
	mesh := *square
	if mesh.Indices = slices.Repeat(mesh.Indices, s.random.IntN(3)); s.oneIn(3) {
		mesh.Extras = make([]gpu.VertexExtra, len(mesh.Vertices))
	}
	withOne(s, s.nodes, func(node scene.Node) {
		for item := range s.Scene().ItemsOf(node) {
			if err := s.Scene().SetMesh(item, &mesh); !errors.Is(err, scene.ErrInvalid) { // as it is for a skinned item
				check(s.t, err)
			}
		}
	})
}

func (s *soak) reparent() {
	withOne(s, s.nodes, func(node scene.Node) {
		withOne(s, s.nodes, func(parent scene.Node) {
			if err := s.Scene().SetParent(node, parent); !errors.Is(err, scene.ErrInvalid) { // as a cycle is
				check(s.t, err)
			}
		})
	})
}

func (s *soak) animate() {
	for _, in := range s.Scene().Instances() {
		switch {
		case in.Model() != s.character:
		case s.oneIn(3):
			check(s.t, in.Pose(scene.Layer{Animation: demo.Sway, Time: s.random.Float64(), Weight: 0.4}, scene.Layer{Animation: demo.Scuttle, Weight: 0.6}))
		default:
			check(s.t, in.PlayWith(s.random.IntN(2), scene.PlayOptions{Fade: s.random.Float64() / 4, Once: s.oneIn(2)}))
		}
	}
}

func (s *soak) pick() {
	ray := s.Ray(float32(s.Settings.Width)*s.random.Float32(), float32(s.Settings.Height)/2)
	if hit, ok := s.Scene().Raycast(ray, scene.RayOptions{}); ok {
		check(s.t, s.Scene().SetDatablock(hit.Item, s.material()))
	}
}

// moveCamera changes which levels of the textures are wanted.
func (s *soak) moveCamera() {
	s.Settings.CameraWorld = mgl32.Translate3D(s.random.Float32()*8-4, 0, 2+s.random.Float32()*12)
}

// restage adds a simulation that reads the scene beside the animations, or takes it away.
func (s *soak) restage() {
	check(s.t, s.Stages().Simulation.Edit(func(b *execgraph.Builder) {
		if nodes := b.Nodes(); len(nodes) > 0 {
			b.Remove(nodes[0])
			return
		}
		b.Add(execgraph.Spec{Name: "drift", Hints: execgraph.Threadsafe | execgraph.SceneWrite, Run: func(c *execgraph.Context) error {
			for _, node := range s.nodes {
				at, err := s.Scene().Transform(node)
				if err != nil {
					return err
				}
				c.Defer(func() error { return s.Scene().SetTranslation(node, at.Translation.Add(mgl32.Vec3{0, 0.01, 0})) })
			}
			return nil
		}})
	}))
}

func (s *soak) reload() {
	body := [...]string{"// one\n", "// two\n", "\n" + brokenLine, "@property( open\n"}[s.random.IntN(4)]
	save(s.t, filepath.Join(s.library, "Soak_piece_ps.glsl"), func(string) string { return "@piece( custom_ps_posExecution )" + body + "@end\n" })
	s.Reload()
}

func (s *soak) resize() {
	side := func() int { return max(1<<s.random.IntN(8)-s.random.IntN(2), 1) }
	s.Settings.Width, s.Settings.Height, s.Settings.RenderScale = side(), side(), 2*s.random.Float32()
}

func (s *soak) changeSettings() {
	s.Settings.Policy = kiln.Policy(s.random.IntN(3))
	s.Settings.Deadline = time.Duration(s.random.IntN(2)) * time.Millisecond
	s.Settings.Shadows, s.Settings.Skybox = s.oneIn(3), s.oneIn(2)
	s.Settings.Specialize, s.Settings.Wireframe = kiln.Specialize(s.random.IntN(3)), s.oneIn(4)
	s.Settings.Samples = 1 << (2 * s.random.IntN(2))
}

func (s *soak) changeEffects() {
	s.Settings.Bloom, s.Settings.SSAO, s.Settings.AutoExposure = s.oneIn(4), s.oneIn(4), s.oneIn(2)
}

func (s *soak) warmUp() {
	options := kiln.BuildOptions{Background: true}
	s.tolerate(s.WarmUp(s.t.Context(), kiln.WarmUpOptions{BuildOptions: options}))
	_, err := s.ApplyCache(s.t.Context(), kiln.ApplyOptions{BuildOptions: options, Limit: 4})
	s.tolerate(err)
}

// changeMemory ends a shortage, or starts one: another program fills the device, or allocations fail at random.
func (s *soak) changeMemory() {
	switch {
	case s.short():
		s.endShortage()
	case s.oneIn(2):
		s.flaky.refusals.Store(5 + s.random.Int32N(60))
	case *soakBackend == "null" && s.oneIn(2):
		device := s.flaky.fullDevice
		check(s.t, device.Begin())
		for side, least := 4096, 8<<s.random.IntN(6); side >= least; {
			if texture, err := device.NewTexture(gpu.TextureDesc{Format: gpu.RGBA8, Width: side, Height: side}); err == nil {
				s.ballast = append(s.ballast, texture)
			} else {
				side /= 2
			}
		}
		check(s.t, device.End())
	}
}

func (s *soak) endShortage() {
	for _, texture := range s.ballast {
		texture.Release()
	}
	s.ballast = nil
	s.flaky.refusals.Store(0)
}

// loseDevice does so at any point of a busy frame. Close must then still free everything.
func (s *soak) loseDevice() {
	s.run(20)
	s.endShortage()
	for s.flaky.lostIn.Store(1 + s.random.Int32N(20)); !s.flaky.lost.Load(); s.draw() {
		s.load()
		s.resize()
	}
	_, drawing := s.Frame(s.t.Context(), tick)
	_, reading := s.Image()
	for _, err := range []error{drawing, reading, s.WarmUp(s.t.Context(), kiln.WarmUpOptions{}), s.Close()} {
		if !errors.Is(err, gpu.ErrDeviceLost) {
			s.t.Errorf("on a lost device, the error is %v", err)
		}
	}
}

// graceFrames is when what is unused has left the device.
const graceFrames = 122

type usage struct {
	objects    gpu.Resident
	goroutines int
	heap       uint64
}

// rest lets the scene recover, empties it, returns to fixed settings, and measures what is left.
func (s *soak) rest() usage {
	s.endShortage()
	s.Settings.Policy = kiln.Wait
	s.loadCharacter() // the table of joints stays, once made
	s.until("nothing lacks memory", func(kiln.FrameStats) bool {
		return !errors.Is(errors.Join(s.Failures()...), gpu.ErrOutOfMemory)
	})
	for len(s.nodes) > 0 {
		s.unload()
	}
	for _, release := range s.releases {
		release()
	}
	s.Settings = kiln.Settings{Width: 8, Height: 8, Skybox: true} // as does the sky
	check(s.t, s.SetWorkspace(nil))
	check(s.t, s.WarmUp(s.t.Context(), kiln.WarmUpOptions{}))
	workers, _ := s.Threads()
	s.until("all is quiet", func(kiln.FrameStats) bool { return s.Idle() && (workers == 0 || s.PSOStats().Pending == 0) })
	for range graceFrames {
		s.frame()
	}

	objects := s.flaky.Resident()
	if objects.Pipelines > soakPSOs || objects.Programs > objects.Pipelines {
		s.t.Errorf("at rest the device holds %+v, over the budget", objects)
	}
	objects.Pipelines, objects.Programs = 0, 0
	runtime.GC()
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	return usage{objects, runtime.NumGoroutine(), memory.HeapAlloc}
}
