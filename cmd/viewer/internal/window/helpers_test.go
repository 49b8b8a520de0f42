package window

import (
	"log/slog"
	"testing"
	"time"

	"github.com/kiln-render/kiln/diskcache"
	"github.com/kiln-render/kiln/gpu/null"
	"github.com/kiln-render/kiln/internal/testkit/gltftest"
)

// patience bounds a wait for something that should happen. No test depends on it.
const patience = 2 * time.Minute

type object = gltftest.Object

// card returns a model of a size that is red from +Z and green from -Z.
func card(size float32) *gltftest.File {
	f := gltftest.New()
	f.Use("KHR_materials_unlit")
	for i, color := range [][]float32{{1, 0, 0, 1}, {0, 1, 0, 1}} {
		material := f.Add("materials", object{
			"pbrMetallicRoughness": object{"baseColorFactor": color}, "extensions": object{"KHR_materials_unlit": object{}},
		})
		turn := []float32{0, float32(i), 0, float32(1 - i)}
		f.Show(object{"mesh": f.Mesh(f.Quad().With("material", material)), "rotation": turn, "scale": []float32{size, size, size}})
	}
	return f
}

// fullCard adds a camera, a variant, and two animations of the same node.
func fullCard() *gltftest.File {
	f := card(1)
	lens := f.Add("cameras", object{"name": "front", "type": "perspective", "perspective": object{"yfov": 0.5, "znear": 0.1}})
	f.Show(object{"camera": lens, "translation": []float32{0, 0, 6}})
	f.Use("KHR_materials_variants")
	f.Root.Child("extensions").With("KHR_materials_variants", object{"variants": []object{{"name": "night"}}})
	for i, name := range []string{"short", "long"} {
		f.Add("animations", object{
			"name":     name,
			"samplers": []object{{"input": f.Floats("SCALAR", 0, float32(100+100*i)), "output": f.Floats("VEC3", 0, 0, 0, 0, 1, 0)}},
			"channels": []object{{"sampler": 0, "target": object{"node": 0, "path": "translation"}}},
		})
	}
	return f
}

// fakeScreen is a window that tests send events to.
type fakeScreen struct {
	width, height int
	title         string
	full          bool
	events        []event
	// slept is the timeout of the last wait.
	slept time.Duration
}

func (s *fakeScreen) size() (int, int)      { return s.width, s.height }
func (s *fakeScreen) scale() float64        { return 1 }
func (s *fakeScreen) setTitle(title string) { s.title = title }
func (s *fakeScreen) fullScreen() bool      { return s.full }
func (s *fakeScreen) setFullScreen(on bool) { s.full = on }

func (s *fakeScreen) wait(timeout time.Duration) []event {
	s.slept = timeout
	time.Sleep(min(timeout, time.Millisecond))
	events := s.events
	s.events = nil
	return events
}

// rig is a viewer on a fake screen and the null back end.
type rig struct {
	*viewer
	t    *testing.T
	fake *fakeScreen
}

func newRig(t *testing.T, args ...string) *rig {
	t.Helper()
	cmd, c := newCommand()
	if err := cmd.ParseFlags(args); err != nil {
		t.Fatal(err)
	}
	if err := c.complete(cmd.Flags().Args()); err != nil {
		t.Fatal(err)
	}
	device, fake := null.Open(null.Options{}), &fakeScreen{width: 1000, height: 600}
	t.Cleanup(func() { _ = device.Close() })
	c.NoCache = !c.Given("cache")
	cache, err := c.OpenCache(diskcache.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return &rig{newViewer(t.Context(), c, fake, device, cache, slog.New(slog.DiscardHandler)), t, fake}
}

// open returns a rig that is showing a scene.
func open(t *testing.T, args ...string) *rig {
	t.Helper()
	r := newRig(t, args...)
	t.Cleanup(func() {
		if err := r.close(); err != nil {
			t.Error(err)
		}
	})
	if err := r.start(); err != nil {
		t.Fatal(err)
	}
	r.until("the first frame", func() bool { return r.frames > 0 })
	return r
}

func (r *rig) until(what string, done func() bool) {
	r.t.Helper()
	for deadline := time.Now().Add(patience); ; {
		if err := r.turn(); err != nil {
			r.t.Fatalf("waiting for %s: %v", what, err)
		}
		if done() {
			return
		}
		if time.Now().After(deadline) {
			r.t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func (r *rig) send(events ...event) {
	r.t.Helper()
	r.fake.events, r.fake.slept = events, 0
	r.until("the events", func() bool { return r.fake.events == nil })
}

func (r *rig) press(names ...string) {
	r.t.Helper()
	for _, name := range names {
		r.send(keystroke{name: name})
	}
}

func (r *rig) drag(button buttonChange, from, to pointerMove) {
	r.t.Helper()
	button.down = true
	r.send(from, button, to, buttonChange{})
}

// settle turns the loop until it goes to sleep.
func (r *rig) settle() {
	r.t.Helper()
	r.until("the window to idle", func() bool { return r.fake.slept == idlePoll })
}
