package kiln_test

import (
	"bytes"
	"fmt"
	"image"
	"log/slog"
	"math/rand/v2"
	"testing"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/null"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/hlms/unlit"
)

// bareRig has no spy, which would hide the device's uploader.
func bareRig(t *testing.T, device gpu.Device, options kiln.Options) *rig {
	options.Settings.Width, options.Settings.Height, options.Settings.Samples = 128, 128, 1
	options.Logger = slog.New(slog.DiscardHandler)
	r, err := kiln.New(device, options)
	check(t, err)
	t.Cleanup(func() { check(t, r.Close()) })
	return &rig{Renderer: r, t: t}
}

// addGallery adds four squares in a row, each with 1.3 MiB of noise, of which every level differs.
func (r *rig) addGallery() {
	random := rand.NewChaCha8([32]byte{})
	for i := range 4 {
		img := image.NewNRGBA(image.Rect(0, 0, 512, 512))
		_, _ = random.Read(img.Pix)
		m := unlit.Material{Color: mgl32.Vec4{1, 1, 1, 1}, ColorMap: hlms.Map{Texture: hlms.NewTexture("noise", img, true)}}
		r.add(m.Datablock(), float32(2*i), 0, 0)
	}
}

func TestABudgetThatHoldsTheViewChangesNoPixel(t *testing.T) {
	const budget = 5 << 19
	for _, b := range backends {
		t.Run(b.name, func(t *testing.T) {
			device := b.device(t).Device
			t.Cleanup(func() {
				if left := device.Resident(); left != (gpu.Resident{}) {
					t.Errorf("after Close the device still holds %+v", left)
				}
			})
			free, bounded := bareRig(t, device, kiln.Options{}), bareRig(t, device, kiln.Options{TextureBudget: budget})
			free.addGallery()
			bounded.addGallery()
			for _, eye := range []mgl32.Vec3{{3, 0, 12}, {0, 0, 1}, {1, 0, 3}, {6, 0, 1}, {5, 0, 3}, {0, 0, 1}} {
				free.Settings.CameraWorld = mgl32.Translate3D(eye.Elem())
				bounded.Settings.CameraWorld = free.Settings.CameraWorld
				if db := psnr(free.picture(), bounded.picture()); db < 60 {
					t.Errorf("from %v it is at %.1f dB", eye, db)
				}
				if stats := bounded.frame(); stats.TextureBytes > budget || stats.TextureBudget != budget {
					t.Errorf("from %v textures take %d bytes of %d", eye, stats.TextureBytes, stats.TextureBudget)
				}
			}
		})
	}
}

func TestFramesGoOnWhenTheDeviceIsFull(t *testing.T) {
	const memory = 4 << 20
	r := bareRig(t, null.Open(null.Options{Memory: memory}), kiln.Options{TextureBudget: 1 << 30})
	r.addGallery()
	for range 3 {
		if stats := r.frame(); stats.Instances != 4 || stats.Skipped > 0 || stats.TextureBudget > memory {
			t.Errorf("got %+v", stats)
		}
	}
}

func TestAnEnvironmentStaysUntilTheNextIsUp(t *testing.T) {
	const width, height = 256, 128
	file := fmt.Appendf(nil, "#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y %d +X %d\n", height, width)
	file = append(file, bytes.Repeat([]byte{128, 16, 16, 129}, width*height)...)
	next, err := kiln.ReadEnvironment(t.Context(), "red", bytes.NewReader(file), nil)
	check(t, err)
	r := bareRig(t, backends[0].device(t).Device, kiln.Options{Settings: kiln.Settings{Skybox: true}})
	before := r.picture()
	r.Settings.Policy, r.Settings.Environment = kiln.Fallback, next
	if !bytes.Equal(r.picture().Pix, before.Pix) || r.Idle() {
		t.Error("the frame that asked for it either waited for it, or lost the old one")
	}
	r.settle()
	if c := r.picture().NRGBAAt(0, 0); c.R < 2*c.G {
		t.Errorf("the sky ends up %v", c)
	}
}
