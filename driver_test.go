package kiln_test

import (
	"bytes"
	"errors"
	"image"
	"image/color"
	"strings"
	"testing"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/diskcache"
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/opengl"
	"github.com/kiln-render/kiln/gpu/vulkan"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/hlms/pbs"
	"github.com/kiln-render/kiln/internal/spy"
	"github.com/kiln-render/kiln/pso"
	"github.com/kiln-render/kiln/scene"
)

type backend struct {
	name string
	open func() (gpu.Device, error)
}

var backends = []backend{
	{"gl", func() (gpu.Device, error) { return opengl.OpenHeadless(opengl.Options{Debug: true}) }},
	{"vulkan", func() (gpu.Device, error) { return vulkan.OpenHeadless(vulkan.Options{Debug: true}) }},
}

func (b backend) device(t *testing.T) *spy.Device {
	t.Helper()
	device, err := b.open()
	check(t, err)
	t.Cleanup(func() { check(t, device.Close()) })
	return spy.Wrap(device)
}

// run is one renderer's life on a real driver.
type run struct {
	picture *image.NRGBA
	stats   pso.Stats
}

// draw shows a scene with many textures, glass, shadows and a mirrored node.
func (b backend) draw(t *testing.T, name string, options kiln.Options, tamper func(*spy.Device)) (result run) {
	t.Helper()
	t.Run(name, func(t *testing.T) {
		device := b.device(t)
		if tamper != nil {
			tamper(device)
		}
		options.Settings.Shadows, options.Settings.Skybox = true, true
		r := rigOn(t, device, options)
		r.addShowcase()
		r.settle()
		result = run{r.picture(), r.PSOStats()}
		if len(r.Failures()) > 0 {
			t.Fatal(errors.Join(r.Failures()...))
		}
	})
	if result.picture == nil {
		t.FailNow()
	}
	return result
}

func (r *rig) addShowcase() {
	painted := pbs.Default()
	painted.BaseColorMap = hlms.Map{Texture: checker(12, 8, true, red, green), Samplerblock: hlms.Samplerblock{Mag: gpu.Nearest}}
	painted.NormalMap.Texture = checker(8, 8, false, color.NRGBA{128, 128, 255, 255}, color.NRGBA{200, 128, 220, 255})
	painted.MetallicRoughnessMap = hlms.Map{Texture: checker(4, 6, false, green, red), Samplerblock: hlms.Samplerblock{WrapU: gpu.Mirror}}
	painted.EmissiveMap.Texture, painted.Emissive = checker(2, 2, true, color.NRGBA{B: 255}, color.NRGBA{}), mgl32.Vec3{1, 1, 1}
	d := painted.Datablock()
	r.add(d, -2, 0, 0)
	mirrored, _ := r.add(d, 2, 0, 0)
	check(r.t, r.Scene().SetScale(mirrored, mgl32.Vec3{-2, 2, 2}))

	glass := pbs.Default()
	glass.Metallic, glass.Roughness, glass.Transmission = 0, 0.3, &pbs.Transmission{Factor: 1}
	r.add(glass.Datablock(), 1, 1, 2)
	sun, _ := r.add(d, 0, -2, 1)
	check(r.t, r.Scene().SetLight(sun, &scene.Light{Color: mgl32.Vec3{1, 1, 1}, Intensity: 2}))
}

func (got run) mustMatch(t *testing.T, what string, want run) {
	t.Helper()
	if !bytes.Equal(got.picture.Pix, want.picture.Pix) {
		t.Errorf("%s: the picture differs, at %.1f dB", what, psnr(got.picture, want.picture))
	}
}

func openCache(t *testing.T, dir string) *diskcache.Cache {
	t.Helper()
	cache, err := diskcache.Open(dir, diskcache.Options{})
	check(t, err)
	t.Cleanup(func() { check(t, cache.Close()) })
	return cache
}

func TestThePictureIsTheSameHoweverItsPSOsWereMade(t *testing.T) {
	var pictures []*image.NRGBA
	for _, b := range backends {
		t.Run(b.name, func(t *testing.T) {
			cached := kiln.Options{Cache: openCache(t, t.TempDir())}
			cold := b.draw(t, "cold", cached, nil)
			pictures = append(pictures, cold.picture)

			warm := b.draw(t, "warm", cached, nil)
			warm.mustMatch(t, "warm", cold)
			if s := warm.stats; s.StagesCompiled+s.Expanded+s.Built > 0 || s.Restored != cold.stats.Built {
				t.Errorf("warm stats = %+v, after a cold run with %+v", s, cold.stats)
			}

			for name, tamper := range map[string]func(*spy.Device){
				"refused binaries":  func(d *spy.Device) { d.StaleBinaries = true },
				"another driver":    func(d *spy.Device) { d.Capabilities.Fingerprint += " updated" },
				"no binary formats": func(d *spy.Device) { d.Capabilities.ProgramBinaries = false },
			} {
				rebuilt := b.draw(t, name, cached, tamper)
				rebuilt.mustMatch(t, name, cold)
				if s := rebuilt.stats; s.Restored+s.Expanded > 0 {
					t.Errorf("%s: stats = %+v, want all linked again from the cached text", name, s)
				}
			}

			b.draw(t, "no shared contexts", kiln.Options{}, func(d *spy.Device) { d.NoCompilers = true }).mustMatch(t, "serial", cold)
			b.draw(t, "fallback", kiln.Options{Settings: kiln.Settings{Policy: kiln.Fallback}}, nil).mustMatch(t, "after fallback", cold)
		})
	}
	if len(pictures) == 2 && psnr(pictures[0], pictures[1]) < 40 {
		t.Errorf("the back ends agree to only %.1f dB", psnr(pictures[0], pictures[1]))
	}
}

func TestTheFirstFrameEqualsTheHundredth(t *testing.T) {
	r := rigOn(t, backends[0].device(t), kiln.Options{NoPrediction: true, Settings: kiln.Settings{Skybox: true, Shadows: true}})
	r.addShowcase()
	first := run{picture: r.picture()}
	for range 98 {
		r.frame()
	}
	run{picture: r.picture()}.mustMatch(t, "frame 100", first)
}

func TestACompileErrorNamesItsLineAndSparesTheRest(t *testing.T) {
	for _, b := range backends {
		t.Run(b.name, func(t *testing.T) {
			r := rigOn(t, b.device(t), kiln.Options{})
			broken := marked("broken")
			broken.SetPiece("custom_ps_posExecution", "// fine\nnoSuchThing = 1.0;\n")
			r.add(broken, -2, 0, 0)
			r.add(marked("sound"), 2, 0, 0)
			picture := r.picture()
			if left, right := picture.NRGBAAt(20, 24).A, picture.NRGBAAt(44, 24).A; left != 0 || right != 255 {
				t.Errorf("alpha is %d at the broken item and %d at the sound one", left, right)
			}
			var cause *pso.ShaderError
			if failures := r.Failures(); len(failures) != 1 || !errors.As(failures[0], &cause) {
				t.Fatalf("failures = %v", failures)
			}
			if !strings.HasPrefix(cause.Place, `piece "custom_ps_posExecution":2`) || !strings.Contains(cause.Error(), "noSuchThing") {
				t.Errorf("the error is %v", cause)
			}
		})
	}
}
