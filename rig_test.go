package kiln_test

import (
	"image"
	"image/color"
	"log/slog"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/go-gl/mathgl/mgl32"
	"go.uber.org/goleak"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/null"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/hlms/pbs"
	"github.com/kiln-render/kiln/internal/spy"
	"github.com/kiln-render/kiln/scene"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// rig is a renderer on a spied device, looking down -Z from z = 10.
type rig struct {
	*kiln.Renderer
	t      *testing.T
	device *spy.Device
}

func newRig(t *testing.T, options kiln.Options) *rig {
	return rigOn(t, spy.Wrap(null.Open(null.Options{})), options)
}

func rigOn(t *testing.T, device *spy.Device, options kiln.Options) *rig {
	t.Helper()
	r := rigWithoutSpy(t, device, options)
	r.device = device
	return r
}

// rigWithoutSpy leaves the device its optional interfaces, such as compute, which a spy hides.
func rigWithoutSpy(t *testing.T, device gpu.Device, options kiln.Options) *rig {
	t.Helper()
	if options.Settings.Width == 0 {
		options.Settings.Width, options.Settings.Height = 64, 48
	}
	options.Settings.CameraWorld = mgl32.Translate3D(0, 0, 10)
	if options.Logger == nil {
		options.Logger = slog.New(slog.DiscardHandler)
	}
	if options.Threads == 0 {
		options.Threads = 2
	}
	r, err := kiln.New(device, options)
	check(t, err)
	t.Cleanup(func() {
		check(t, r.Close())
		if left := device.Resident(); left != (gpu.Resident{}) {
			t.Errorf("after Close the device still holds %+v", left)
		}
	})
	return &rig{Renderer: r, t: t}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

var square = &scene.Mesh{
	Name: "square", Indices: []uint32{0, 1, 2, 2, 1, 3},
	Vertices: []gpu.Vertex{corner(0, 0), corner(1, 0), corner(0, 1), corner(1, 1)},
}

func corner(u, v float32) gpu.Vertex {
	return gpu.Vertex{
		Position: mgl32.Vec3{2*u - 1, 2*v - 1, 0}, Normal: mgl32.Vec3{0, 0, 1},
		Tangent: mgl32.Vec4{1, 0, 0, 1}, UV: mgl32.Vec2{u, 1 - v},
	}
}

func (r *rig) add(d *hlms.Datablock, x, y, z float32) (scene.Node, scene.Item) {
	r.t.Helper()
	node, err := r.Scene().AddNode(scene.Node{}, scene.At(x, y, z))
	check(r.t, err)
	item, err := r.Scene().AddItem(node, square, d, scene.ItemOptions{})
	check(r.t, err)
	return node, item
}

func (r *rig) frame() kiln.FrameStats {
	r.t.Helper()
	stats, err := r.Frame(r.t.Context(), 0)
	check(r.t, err)
	return stats
}

// until draws frames until done. The limit only keeps a broken test from hanging.
func (r *rig) until(what string, done func(kiln.FrameStats) bool) {
	r.t.Helper()
	for limit := time.Now().Add(time.Minute); time.Now().Before(limit); time.Sleep(time.Millisecond) {
		if done(r.frame()) {
			return
		}
	}
	r.t.Fatalf("gave up waiting until %s", what)
}

func (r *rig) settle() {
	r.t.Helper()
	r.until("every item has its own PSO", func(kiln.FrameStats) bool { return r.Idle() })
}

// drew reports whether the next frame draws with a shader that contains text.
func (r *rig) drew(text string) bool {
	r.t.Helper()
	r.device.Take()
	r.frame()
	draws, _ := r.device.Take()
	for _, draw := range draws {
		if strings.Contains(draw.Source, text) {
			return true
		}
	}
	return false
}

func (r *rig) picture() *image.NRGBA {
	r.t.Helper()
	r.frame()
	picture, err := r.Image()
	check(r.t, err)
	return picture
}

// marked returns a material with a shader of its own, which contains its name.
func marked(name string) *hlms.Datablock {
	m := pbs.Default()
	m.Name, m.Metallic = name, 0
	d := m.Datablock()
	d.SetPiece("custom_ps_functions", "// "+name+"\n")
	return d
}

func checker(width, height int, srgb bool, a, b color.NRGBA) *hlms.Texture {
	img := image.NewNRGBA(image.Rect(0, 0, width, height))
	for y := range height {
		for x := range width {
			img.SetNRGBA(x, y, [...]color.NRGBA{a, b}[(2*x/width+2*y/height)%2])
		}
	}
	return hlms.NewTexture("checker", img, srgb)
}

var (
	red   = color.NRGBA{R: 255, A: 255}
	green = color.NRGBA{G: 255, A: 255}
)

func psnr(a, b *image.NRGBA) float64 {
	var sum float64
	for i := range a.Pix {
		d := float64(a.Pix[i]) - float64(b.Pix[i])
		sum += d * d
	}
	return 10 * math.Log10(255*255*float64(len(a.Pix))/sum)
}
