package compose_test

import (
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/go-gl/mathgl/mgl32"
	"github.com/google/go-cmp/cmp"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/compositor"
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/null"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/hlms/pbs"
	"github.com/kiln-render/kiln/hlms/unlit"
	"github.com/kiln-render/kiln/scene"
)

// recorder is a device that lists its passes, and can hold up the workers.
type recorder struct {
	gpu.Device
	gpu.Computer
	gpu.Streamer
	passes []recorded
	descs  map[gpu.Texture]gpu.TextureDesc
	builds sync.RWMutex
}

type recorded struct {
	gpu.Pass
	instances int
}

func (d *recorder) NewTexture(desc gpu.TextureDesc) (gpu.Texture, error) {
	texture, err := d.Device.NewTexture(desc)
	d.descs[texture] = desc
	return texture, err
}

func (d *recorder) BeginPass(pass *gpu.Pass) {
	d.passes = append(d.passes, recorded{Pass: *pass})
	d.Device.BeginPass(pass)
}

func (d *recorder) Draw(instances gpu.Buffer, first, count int) {
	d.passes[len(d.passes)-1].instances += count
	d.Device.Draw(instances, first, count)
}

func (d *recorder) NewCompiler() (gpu.Compiler, error) {
	compiler, err := d.Device.NewCompiler()
	return heldCompiler{compiler, &d.builds}, err
}

// hold lets no build finish until release is first called.
func (d *recorder) hold() (release func()) {
	d.builds.Lock()
	return sync.OnceFunc(d.builds.Unlock)
}

type heldCompiler struct {
	gpu.Compiler
	builds *sync.RWMutex
}

func (c heldCompiler) Prime(pipeline gpu.Pipeline) error {
	c.builds.RLock()
	defer c.builds.RUnlock()
	return c.Compiler.Prime(pipeline)
}

// rig is a renderer whose camera looks along -Z at the square from -1 to 1. It
// checks at the end that nothing is left on the device.
type rig struct {
	*kiln.Renderer
	*recorder
	t *testing.T
}

const side = 16

func newRig(t *testing.T, options kiln.Options, source string) *rig {
	t.Helper()
	return newRigOn(t, null.Open(null.Options{}), options, source)
}

func newRigOn(t *testing.T, device gpu.Device, options kiln.Options, source string) *rig {
	t.Helper()
	r := &rig{t: t, recorder: &recorder{Device: device, descs: map[gpu.Texture]gpu.TextureDesc{}}}
	r.Computer, r.Streamer = device.(gpu.Computer), device.(gpu.Streamer)
	s := &options.Settings
	s.Width, s.Height, s.ToneMap, s.NoEnvironment = side, side, kiln.Linear, true
	s.Camera, s.CameraWorld = scene.Camera{OrthoHeight: 1, Near: 0.1, Far: 20}, mgl32.Translate3D(0, 0, 5)
	if options.NoPrediction, options.Threads = true, 2; options.Logger == nil {
		options.Logger = slog.New(slog.DiscardHandler)
	}
	if source != "" {
		options.Workspace = r.parse(source)
	}
	var err error
	r.Renderer, err = kiln.New(r.recorder, options)
	r.check(err)
	t.Cleanup(func() {
		r.check(r.Close())
		equal(t, "objects left on the device", gpu.Resident{}, device.Resident())
		r.check(device.Close())
	})
	return r
}

func (r *rig) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func equal[T any](t *testing.T, what string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func (r *rig) parse(source string) *compositor.Workspace {
	r.t.Helper()
	w, err := compositor.ParseWorkspace("test.compositor", []byte(source), nil)
	r.check(err)
	return w
}

// node returns a script of one node, whose output is "out". A bar ends a line.
func node(lines ...string) string {
	return strings.ReplaceAll("compositor_node N {|in 0 out|"+strings.Join(lines, "|")+"|}|workspace W { connect_output N 0 }|", "|", "\n")
}

func texture(name, options string) string {
	return fmt.Sprintf("texture %s target_width target_height PFG_RGBA16_FLOAT %s", name, options)
}

func target(name string, passes ...string) string {
	return fmt.Sprintf("target %s {|%s|}", name, strings.Join(passes, "|"))
}

func clearPass(statements string) string { return "pass clear { " + statements + " }" }
func scenePass(statements string) string { return "pass render_scene { " + statements + " }" }

func quadPass(material, input, statements string) string {
	return fmt.Sprintf("pass render_quad { material %s|input 0 %s|%s }", material, input, statements)
}

func copyTo(to, from string) string { return target(to, quadPass("Kiln/Copy", from, "")) }

func material(name, statements, body string) string {
	return strings.ReplaceAll(fmt.Sprintf("material %s {|%s|source <<END|vec4 shade(vec2 uv) { %s }|END|}|", name, statements, body), "|", "\n")
}

// frame draws a frame, and returns the device's passes.
func (r *rig) frame() []recorded {
	r.t.Helper()
	r.passes = nil
	_, err := r.Frame(r.t.Context(), 0)
	r.check(err)
	return r.passes
}

// steady returns the passes of a frame that has nothing to allocate.
func (r *rig) steady() []recorded {
	r.t.Helper()
	r.frame()
	return r.frame()
}

// outline names each pass's load and counts its instances, as in "clear 2".
func outline(passes []recorded) []string {
	lines := []string{}
	for _, p := range passes {
		load := [...]string{gpu.Keep: "keep", gpu.Clear: "clear", gpu.DontCare: "replace"}[p.LoadColor]
		if p.Color == nil {
			load = "shadows"
		}
		lines = append(lines, fmt.Sprint(load, " ", p.instances))
	}
	return lines
}

func (r *rig) expect(what string, passes []recorded, want ...string) {
	r.t.Helper()
	equal(r.t, what, append([]string{}, want...), outline(passes))
}

// tasks lists the paths of the graph's nodes with a name.
func (r *rig) tasks(name string) (paths []string) {
	r.t.Helper()
	plan, err := r.Plan()
	r.check(err)
	for _, instance := range plan.Instances() {
		if instance.Node().Name() == name {
			paths = append(paths, instance.Path())
		}
	}
	slices.Sort(paths)
	return paths
}

// square faces +Z, from -1 to 1.
var square = &scene.Mesh{
	Vertices: []gpu.Vertex{corner(-1, 1), corner(1, 1), corner(-1, -1), corner(1, -1)},
	Indices:  []uint32{0, 2, 1, 1, 2, 3},
}

func corner(x, y float32) gpu.Vertex {
	return gpu.Vertex{Position: mgl32.Vec3{x, y, 0}, Normal: mgl32.Vec3{0, 0, 1}, Tangent: mgl32.Vec4{1, 0, 0, 1}, UV: mgl32.Vec2{(1 + x) / 2, (1 - y) / 2}}
}

func (r *rig) place(at scene.Transform) scene.Node {
	r.t.Helper()
	n, err := r.Scene().AddNode(scene.Node{}, at)
	r.check(err)
	return n
}

func (r *rig) add(d *hlms.Datablock, at scene.Transform, options scene.ItemOptions) scene.Item {
	r.t.Helper()
	item, err := r.Scene().AddItem(r.place(at), square, d, options)
	r.check(err)
	return item
}

// sun adds a light that shines along -Z.
func (r *rig) sun() scene.Node {
	r.t.Helper()
	n := r.place(scene.Transform{})
	r.check(r.Scene().SetLight(n, &scene.Light{Color: mgl32.Vec3{1, 1, 1}, Intensity: 2}))
	return n
}

func flat(red, green, blue float32) *hlms.Datablock {
	return unlit.Material{Color: mgl32.Vec4{red, green, blue, 1}}.Datablock()
}

// kind returns a material whose PSO no other kind shares.
func kind(n int32) *hlms.Datablock {
	d := flat(1, 1, 1)
	d.SetProperty("kind", n)
	return d
}

func matte() *hlms.Datablock {
	m := pbs.Default()
	m.Metallic = 0
	return m.Datablock()
}

func glass() *hlms.Datablock {
	m := pbs.Default()
	m.Metallic, m.Roughness, m.Transmission = 0, 0, &pbs.Transmission{Factor: 1}
	return m.Datablock()
}
