package picturetest

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"math"
	"os"
	"testing"

	"github.com/go-gl/mathgl/mgl32"
	"github.com/go-gl/mathgl/mgl64"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/opengl"
	"github.com/kiln-render/kiln/gpu/vulkan"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/hlms/pbs"
	"github.com/kiln-render/kiln/scene"
)

type opener struct {
	name string
	open func() (gpu.Device, error)
}

var backend opener

// TestMain runs every test on each back end, as their compilers have different faults.
func TestMain(m *testing.M) {
	for _, backend = range []opener{
		{"OpenGL", func() (gpu.Device, error) { return opengl.OpenHeadless(opengl.Options{}) }},
		{"Vulkan", func() (gpu.Device, error) { return vulkan.OpenHeadless(vulkan.Options{}) }},
	} {
		if code := m.Run(); code != 0 {
			os.Exit(code)
		}
	}
}

// size is the picture's width and height. It is odd, so a pixel lies on the axis.
const size = 65

type vec = mgl64.Vec3

// rig is a renderer whose orthographic camera looks along -Z at the square from
// -1 to 1, with no environment, tone curve or antialiasing. It is tied to the
// test's goroutine, so there are no subtests.
type rig struct {
	*kiln.Renderer
	t     *testing.T
	added []scene.Node
}

func newRig(t *testing.T) *rig {
	t.Helper()
	return newRigWith(t, kiln.Options{})
}

func newRigWith(t *testing.T, options kiln.Options) *rig {
	t.Helper()
	t.Log("on", backend.name)
	device, err := backend.open()
	if err != nil {
		t.Fatal(err)
	}
	r := &rig{t: t}
	t.Cleanup(func() { r.check(device.Close()) })
	options.NoPrediction, options.Settings = true, kiln.Settings{
		Width: size, Height: size, Samples: 1, Policy: kiln.Wait, ToneMap: kiln.Linear, NoEnvironment: true,
		Camera: scene.Camera{OrthoHeight: 1},
	}
	r.Renderer, err = kiln.New(device, options)
	r.check(err)
	t.Cleanup(func() { r.check(r.Close()) })
	r.lookFrom(0)
	return r
}

func (r *rig) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// lookFrom turns the camera about Y, and returns the direction to it.
func (r *rig) lookFrom(degrees float64) vec {
	r.Settings.CameraWorld = scene.Orbit{Theta: float32(degrees), Phi: 90, Radius: 5}.World()
	return tilted(degrees)
}

// tilted is +Z turned towards +X.
func tilted(degrees float64) vec {
	sin, cos := math.Sincos(mgl64.DegToRad(degrees))
	return vec{sin, 0, cos}
}

func single(v vec) mgl32.Vec3 { return mgl32.Vec3{float32(v[0]), float32(v[1]), float32(v[2])} }

func grey(v float64) vec { return vec{v, v, v} }

func (r *rig) node(at scene.Transform) scene.Node {
	r.t.Helper()
	node, err := r.Scene().AddNode(scene.Node{}, at)
	r.check(err)
	r.added = append(r.added, node)
	return node
}

func (r *rig) clear() {
	r.t.Helper()
	for _, node := range r.added {
		r.check(r.Scene().RemoveNode(node))
	}
	r.added = nil
}

func (r *rig) add(mesh *scene.Mesh, d *hlms.Datablock, at scene.Transform) {
	r.t.Helper()
	_, err := r.Scene().AddItem(r.node(at), mesh, d, scene.ItemOptions{})
	r.check(err)
}

// show empties the scene, and fills the picture with a material.
func (r *rig) show(d *hlms.Datablock) {
	r.t.Helper()
	r.clear()
	r.add(square(), d, scene.Transform{})
}

// light adds a white light at a point, shining at the origin.
func (r *rig) light(l scene.Light, from vec) {
	r.t.Helper()
	at := scene.Transform{Translation: single(from), Scale: mgl32.Vec3{1, 1, 1}}
	at.Rotation = mgl32.QuatBetweenVectors(mgl32.Vec3{0, 0, 1}, single(from))
	r.check(r.Scene().SetLight(r.node(at), &l))
}

// surround makes an environment of a function of direction, by way of a .hdr file.
func (r *rig) surround(radiance func(d vec) vec) {
	r.t.Helper()
	const width, height = 256, 128
	file := fmt.Appendf(nil, "#?RADIANCE\n\n-Y %d +X %d\n", height, width)
	for i := range width * height {
		sin, cos := math.Sincos((float64(i/width) + 0.5) / height * math.Pi)
		z, x := math.Sincos(((float64(i%width)+0.5)/width - 0.5) * 2 * math.Pi)
		c := radiance(vec{x * sin, cos, z * sin})
		_, exponent := math.Frexp(1.01 * max(c[0], c[1], c[2]))
		for _, channel := range c {
			file = append(file, byte(math.Round(math.Ldexp(channel, 8-exponent))))
		}
		file = append(file, byte(exponent+128))
	}
	environment, err := kiln.ReadEnvironment(r.t.Context(), "generated.hdr", bytes.NewReader(file), nil)
	r.check(err)
	r.Settings.Environment, r.Settings.NoEnvironment = environment, false
}

func (r *rig) draw() picture {
	r.t.Helper()
	_, err := r.Frame(r.t.Context(), 0)
	r.check(err)
	for _, failure := range r.Failures() {
		r.check(failure)
	}
	img, err := r.Image()
	r.check(err)
	return picture{img, r.t}
}

type picture struct {
	*image.NRGBA
	t *testing.T
}

// at returns the pixel that holds a point, where the picture runs from -1 to 1 with y up.
func (p picture) at(x, y float64) color.NRGBA {
	return p.NRGBAAt(int((x+1)/2*float64(p.Rect.Dx())), int((1-y)/2*float64(p.Rect.Dy())))
}

// expect compares a pixel with a linear colour, to within some levels of 255.
func (p picture) expect(what string, x, y float64, want vec, levels float64) {
	p.t.Helper()
	got := p.at(x, y)
	encoded := vec{toSRGB(want[0]), toSRGB(want[1]), toSRGB(want[2])}.Mul(255)
	for i, channel := range []uint8{got.R, got.G, got.B} {
		if !(math.Abs(float64(channel)-encoded[i]) <= levels) || got.A == 0 {
			p.t.Errorf("%s: the pixel at %.2f, %.2f is %v, want %.1f", what, x, y, got, encoded)
			return
		}
	}
}

func (p picture) expectAlpha(what string, x, y float64, want int) {
	p.t.Helper()
	if got := int(p.at(x, y).A); got < want-1 || got > want+1 {
		p.t.Errorf("%s: alpha at %.2f, %.2f is %d, want %d", what, x, y, got, want)
	}
}

func toSRGB(v float64) float64 {
	if v <= 0.0031308 {
		return 12.92 * max(v, 0)
	}
	return 1.055*math.Pow(min(v, 1), 1/2.4) - 0.055
}

func fromSRGB(level uint8) float64 {
	v := float64(level) / 255
	if v <= 0.04045 {
		return v / 12.92
	}
	return math.Pow((v+0.055)/1.055, 2.4)
}

// square faces +Z, from -1 to 1, with UV 0, 0 at its top left.
func square() *scene.Mesh {
	mesh := &scene.Mesh{Indices: []uint32{0, 2, 1, 1, 2, 3}}
	for _, uv := range []mgl32.Vec2{{0, 0}, {1, 0}, {0, 1}, {1, 1}} {
		mesh.Vertices = append(mesh.Vertices, gpu.Vertex{
			Position: mgl32.Vec3{2*uv[0] - 1, 1 - 2*uv[1], 0}, Normal: mgl32.Vec3{0, 0, 1}, Tangent: mgl32.Vec4{1, 0, 0, 1}, UV: uv,
		})
	}
	return mesh
}

// sphere has radius 1.
func sphere() *scene.Mesh {
	const n = 32
	mesh := &scene.Mesh{}
	for i := range uint32((n + 1) * (n + 1)) {
		u, v := float64(i%(n+1))/n, float64(i/(n+1))/n
		sin, cos := math.Sincos(v * math.Pi)
		x, z := math.Sincos(u * 2 * math.Pi)
		normal := single(vec{x * sin, cos, z * sin})
		mesh.Vertices = append(mesh.Vertices, gpu.Vertex{
			Position: normal, Normal: normal, Tangent: single(vec{z, 0, -x}).Vec4(1), UV: mgl32.Vec2{float32(u), float32(v)},
		})
		if u < 1 && v < 1 {
			mesh.Indices = append(mesh.Indices, i, i+n+1, i+1, i+1, i+n+1, i+n+2)
		}
	}
	return mesh
}

func scaled(at scene.Transform, x, y, z float32) scene.Transform {
	at.Scale = mgl32.Vec3{x, y, z}
	return at
}

// matte reflects like Lambert's ideal surface.
func matte(albedo float32) pbs.Material {
	m := pbs.Default()
	m.BaseColor, m.Metallic, m.Specular = mgl32.Vec4{albedo, albedo, albedo, 1}, 0, &pbs.Specular{}
	return m
}

func paint(width, height int, srgb bool, texel func(x, y int) color.NRGBA) hlms.Map {
	img := image.NewNRGBA(image.Rect(0, 0, width, height))
	for i := range width * height {
		img.SetNRGBA(i%width, i/width, texel(i%width, i/width))
	}
	return hlms.Map{Texture: hlms.NewTexture("generated", img, srgb)}
}

func solid(srgb bool, r, g, b, a uint8) hlms.Map {
	return paint(2, 2, srgb, func(int, int) color.NRGBA { return color.NRGBA{r, g, b, a} })
}
