package tier

import (
	"bytes"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/null"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/hlms/template"
	"github.com/kiln-render/kiln/hlms/unlit"
	"github.com/kiln-render/kiln/internal/residency"
	"github.com/kiln-render/kiln/internal/shading"
	"github.com/kiln-render/kiln/pso"
	"github.com/kiln-render/kiln/scene"
	"github.com/kiln-render/kiln/shaders"
)

const side = 100

// rig has no workers, so a frame builds one PSO at its end, and the test the rest.
type rig struct {
	*Tiers
	t      *testing.T
	stage  *Stage
	pass   *Pass
	policy Policy
	// pixels is what each surface covers, by ID.
	pixels []float32
	logged bytes.Buffer
}

func (r *rig) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// counted is a type whose property "kind" selects an own PSO that a general one covers.
func counted() hlms.Type {
	kind := unlit.Type()
	kind.Covers = nil
	kind.Generalize = func(*hlms.Datablock) *hlms.Datablock { return new(unlit.Material).Datablock() }
	return kind
}

func newRig(t *testing.T, mode Mode, policy Policy) *rig {
	r, device := &rig{t: t, policy: policy}, null.Open(null.Options{})
	h, err := hlms.New(hlms.Options{Types: []hlms.Type{counted(), shading.PlainType()}, Common: template.Folder{Name: "Common", FS: shaders.Common}})
	r.check(err)
	generator, err := h.Load()
	r.check(err)
	pool, err := pso.New(device, generator, pso.Options{})
	r.check(errors.Join(err, device.Begin()))
	r.Tiers = New(device, h, pool, slog.New(slog.NewTextHandler(&r.logged, nil)))
	r.Mode, r.stage = mode, r.NewStage(scene.New())
	r.pass = r.stage.NewPass(scene.Filter{}, &hlms.Pass{Target: gpu.Target{Color: gpu.RGBA8, Depth: gpu.Depth32F}})
	r.pass.Width, r.pass.Height = side, side
	t.Cleanup(func() {
		r.pass.Release()
		r.stage.Release()
		r.Close()
		r.check(errors.Join(pool.Close(), device.End()))
		if left := device.Resident(); left != (gpu.Resident{}) || len(r.shaders)+len(r.materials) > 0 {
			t.Errorf("%+v, %d shaders and %d materials are left", left, len(r.shaders), len(r.materials))
		}
	})
	return r
}

var triangle = &scene.Mesh{
	Indices:  []uint32{0, 1, 2},
	Vertices: []gpu.Vertex{{}, {Position: mgl32.Vec3{1, 0, 0}}, {Position: mgl32.Vec3{0, 1, 0}}},
}

// add returns the datablock of a new surface with a PSO of its own.
func (r *rig) add(pixels float32) *hlms.Datablock { return r.addMesh(triangle, pixels) }

func (r *rig) addMesh(mesh *scene.Mesh, pixels float32) *hlms.Datablock {
	d := new(unlit.Material).Datablock()
	d.SetProperty("kind", int32(len(r.pixels)))
	_, err := r.stage.Scene.AddItem(scene.Node{}, mesh, d, scene.ItemOptions{})
	r.check(err)
	r.pixels = append(r.pixels, pixels)
	return d
}

// frame follows one that took so long, and returns each surface's standing.
func (r *rig) frame(last time.Duration) (standings []Standing) {
	r.t.Helper()
	r.stage.Scene.Update(nil)
	r.StartFrame(Frame{Context: r.t.Context(), LastFrame: last})
	r.check(errors.Join(r.stage.Sync(), r.pass.Prepare(r.policy)))
	for id, pixels := range r.pixels {
		r.check(r.pass.Binding(id).Need(residency.Footprint{Pixels: pixels}))
	}
	_, err := r.AwaitFirst()
	r.check(err)
	for id := range r.pixels {
		b := r.pass.Binding(id)
		if h := b.Pending(); h != nil && r.policy == Wait {
			r.check(r.Scheduler.Await(r.t.Context(), h))
		}
		if r.check(b.Choose()); b.Look.Handle != nil {
			b.Look.Handle.SetDrawn()
		}
		standings = append(standings, b.Standing())
	}
	r.check(r.FinishFrame())
	r.Pool.Trim()
	return standings
}

func (r *rig) want(got []Standing, want ...Standing) {
	r.t.Helper()
	if !slices.Equal(got, want) {
		r.t.Errorf("standings are %v, want %v", got, want)
	}
}

func TestModes(t *testing.T) {
	for mode, want := range map[Mode][]Standing{Always: {Own, Own, Own}, Auto: {General, Own, Own}, Never: {General, Own, Own}} {
		r := newRig(t, mode, Wait)
		r.add(1)
		r.add(1).SetPiece("custom_ps_functions", "//\n")
		r.add(1).NoFallback = true
		r.want(r.frame(0), want...)
		if built := r.Pool.Stats().Built; built != 3 || r.pass.Binding(0).MayImprove() {
			t.Errorf("mode %d has built %d PSOs, or is not content", mode, built)
		}
	}
}

// A frame of 8 ms that an item fills saves 4 ms with an own PSO, so a build of 20 ms is repaid in five.
func TestAPSOIsBuiltOnceItWouldHaveBeenRepaid(t *testing.T) {
	r := newRig(t, Auto, Wait)
	r.add(side * side * 0.99)
	r.add(side * side * 0.01)
	r.build = 20 * time.Millisecond
	for range 6 {
		r.want(r.frame(8*time.Millisecond), General, General)
	}
	r.want(r.frame(8*time.Millisecond), Own, General)
	if stats := r.Pool.Stats(); stats.Built != 2 || stats.Missed != 1 || stats.Late != 0 || len(r.Stalls) != 1 {
		t.Errorf("stats = %+v and stalls %v, want only the general shader to have stalled", stats, r.Stalls)
	}
	if r.build >= 20*time.Millisecond && r.pass.Binding(0).own.shader.Took() < 20*time.Millisecond {
		t.Errorf("a build is still thought to take %v", r.build)
	}

	r.Mode = Never
	r.want(r.frame(time.Hour), General, General)
	r.want(r.frame(time.Hour), General, General)
}

func TestSmallTrianglesEarnAPSOSooner(t *testing.T) {
	r := newRig(t, Auto, Wait)
	r.add(side * side / 20)
	r.addMesh(&scene.Mesh{Vertices: triangle.Vertices, Indices: slices.Repeat(triangle.Indices, 1000)}, side*side/20)
	r.build = 20 * time.Millisecond
	r.frame(0)
	r.frame(200 * time.Millisecond) // which costs the plain item half a build
	r.frame(0)
	r.want(r.frame(0), General, Own)
}

func TestTheHottestAreBuiltFirstAndKept(t *testing.T) {
	r := newRig(t, Auto, Wait)
	r.MaxResident = 4 // room for two beside the general shader
	for _, pixels := range []float32{10, 30, 20} {
		r.add(pixels)
	}
	r.frame(0)
	r.want(r.frame(time.Hour), General, General, General)
	r.want(r.frame(time.Hour), General, Own, General)
	r.want(r.frame(time.Hour), General, Own, Own)

	r.pixels[0] = 35 // not by enough
	r.frame(time.Hour)
	r.want(r.frame(time.Hour), General, Own, Own)
	r.pixels[0] = 100
	r.frame(time.Hour)
	r.want(r.frame(time.Hour), Own, Own, General)
}

func TestTooManyPSOsAreWarnedOfOnce(t *testing.T) {
	r := newRig(t, Always, Skip)
	for range driverVariants {
		r.add(1)
	}
	if r.frame(0); r.logged.Len() > 0 {
		t.Errorf("at the limit, the log has %s", &r.logged)
	}
	r.add(1)
	r.frame(0)
	if r.frame(0); strings.Count(r.logged.String(), "more PSOs") != 1 {
		t.Errorf("past the limit, the log has %q", &r.logged)
	}
}

func TestTheNearestLastRungStandsIn(t *testing.T) {
	r := newRig(t, Always, Fallback)
	r.frame(0)
	r.add(1).Blendblock = hlms.AlphaBlend()
	for _, want := range []gpu.Blend{{}, hlms.AlphaBlend()} {
		r.want(r.frame(0), StoodIn)
		if request := r.pass.Binding(0).Look.Handle.Request(); request.Hlms != shading.PlainName || request.State.Blend != want {
			t.Errorf("drawn by %s with blend %+v, want the last rung with %+v", request.Hlms, request.State.Blend, want)
		}
	}
}

func TestANewValueKeepsTheParamsAndANewShaderDoesNot(t *testing.T) {
	r := newRig(t, Always, Wait)
	d := r.add(1)
	r.frame(0)
	before := r.pass.Binding(0).Look
	d.SetUniform("baseColor", mgl32.Vec4{1, 0, 0, 1})
	r.frame(0)
	if after := r.pass.Binding(0).Look; after.params != before.params || after.Handle != before.Handle || after.Datablock().Uniforms[0] != d.Uniforms[0] {
		t.Errorf("a value has taken %+v to %+v", before, after)
	}
	d.SetProperty("other", 1)
	r.frame(0)
	if _, changed := before.Datablock().Properties["other"]; changed || r.pass.Binding(0).Look.params == before.params {
		t.Error("a property has changed what the former look draws with")
	}
}
