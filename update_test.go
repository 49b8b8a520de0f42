package kiln_test

import (
	"bytes"
	"errors"
	"image"
	"image/color"
	"image/draw"
	"math/rand/v2"
	"testing"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/null"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/hlms/unlit"
	"github.com/kiln-render/kiln/scene"
)

// blotches has detail at every level.
func blotches(width, height int, seed uint64) *image.NRGBA {
	img, random := image.NewNRGBA(image.Rect(0, 0, width, height)), rand.New(rand.NewPCG(seed, 0))
	for side := width; side > 0; side /= 2 {
		for range 8 {
			at, c := image.Pt(random.IntN(width), random.IntN(height)), random.Uint32()
			draw.Draw(img, image.Rect(-side, -side, side, side).Add(at), image.NewUniform(color.NRGBA{byte(c), byte(c >> 8), byte(c >> 16), 255}), at, draw.Src)
		}
	}
	return img
}

func screen(t *hlms.Texture, alpha hlms.AlphaMode) *hlms.Datablock {
	return unlit.Material{Color: mgl32.Vec4{1, 1, 1, 1}, ColorMap: hlms.Map{Texture: t}, Alpha: alpha, AlphaCutoff: 0.5}.Datablock()
}

func TestAnUpdatedTextureLooksLikeANewOne(t *testing.T) {
	const width, height = 300, 200
	for _, b := range backends {
		t.Run(b.name, func(t *testing.T) {
			r := bareRig(t, b.device(t).Device, kiln.Options{})
			r.Settings.CameraWorld = mgl32.Translate3D(0, 0, 6)
			_, item := r.add(marked("unseen"), 0, 0, 0)
			show := func(d *hlms.Datablock) []byte {
				r.Settings.Policy = kiln.Wait
				check(t, r.Scene().SetDatablock(item, d))
				return r.picture().Pix
			}
			for _, r.Settings.Specialize = range []kiln.Specialize{kiln.SpecializeAlways, kiln.SpecializeNever} {
				live := hlms.NewTexture("live", blotches(width, height, 0), true)
				d := screen(live, hlms.Opaque)
				for i, policy := range []kiln.Policy{kiln.Skip, kiln.Wait, kiln.Fallback} {
					img := blotches(width+i/2*333, height, uint64(i+1))
					fresh := hlms.NewTexture("fresh", img, true)
					fresh.Width = width
					want := show(screen(fresh, hlms.Opaque))
					before := show(d)
					r.Settings.Policy = policy
					check(t, r.UpdateTexture(live, img))
					clear(img.Pix)
					if idle, got := r.Idle(), r.picture().Pix; idle || !bytes.Equal(got, want) || bytes.Equal(got, before) {
						t.Errorf("%v, %v: idle %t; it looks new %t, and as before %t", r.Settings.Specialize, policy, idle, bytes.Equal(got, want), bytes.Equal(got, before))
					}
				}
				r.Settings.Policy = kiln.Wait
			}
		})
	}
}

func TestUpdatesAllocateNothingAndBuildNothing(t *testing.T) {
	area := image.Rect(3, 5, 103, 65)
	translucent := image.NewRGBA(area)
	draw.Draw(translucent, area.Inset(20), image.NewUniform(color.RGBA{R: 200, A: 200}), image.Point{}, draw.Src)
	images := []image.Image{blotches(64, 64, 1), translucent, image.NewGray(area), image.NewYCbCr(area, image.YCbCrSubsampleRatio420)}
	for _, mode := range []kiln.Specialize{kiln.SpecializeAlways, kiln.SpecializeNever} {
		r := bareRig(t, null.Open(null.Options{}), kiln.Options{Settings: kiln.Settings{Specialize: mode}})
		live := hlms.NewTexture("live", translucent, true)
		r.add(screen(live, hlms.Mask), 0, 0, 0)
		r.settle()
		built := r.PSOStats().Built
		for _, img := range images {
			if n := testing.AllocsPerRun(5, func() { check(t, r.UpdateTexture(live, img)); r.frame() }); n > 0 || r.PSOStats().Built != built {
				t.Errorf("%v, %T: %v allocations, and %d PSOs", mode, img, n, r.PSOStats().Built-built)
			}
		}
	}
}

func TestAnUpdateOvertakesTheDecoderAndKeepsToTheBudget(t *testing.T) {
	const budget = 3 << 20
	r := bareRig(t, null.Open(null.Options{}), kiln.Options{TextureBudget: budget, Settings: kiln.Settings{Policy: kiln.Skip}})
	r.addGallery()
	r.settle()
	started, release := make(chan struct{}), make(chan struct{})
	live := &hlms.Texture{Width: 1024, Height: 1024, SRGB: true, Decode: func() (image.Image, error) {
		close(started)
		<-release
		return nil, errors.New("too late")
	}}
	r.add(screen(live, hlms.Opaque), 0, 0, 0)
	r.frame()
	<-started
	check(t, r.UpdateTexture(live, blotches(64, 64, 1)))
	good := func(stats kiln.FrameStats) bool {
		if stats.Instances != 5 || stats.TextureBytes > budget {
			t.Errorf("got %+v", stats)
		}
		return r.Idle()
	}
	good(r.frame())
	close(release)
	r.until("the decoder's result has been dropped", good)
}

func TestAnUpdateOutlastsTheDevicesCopy(t *testing.T) {
	r := bareRig(t, null.Open(null.Options{}), kiln.Options{})
	live := &hlms.Texture{Width: 256, Height: 256, Decode: func() (image.Image, error) {
		t.Error("the first image was asked for")
		return nil, errors.ErrUnsupported
	}}
	done := r.Scene().Queue(func(*scene.Scene) error { return r.UpdateTexture(live, blotches(256, 256, 1)) })
	r.frame()
	check(t, <-done)
	for range 2 {
		_, item := r.add(screen(live, hlms.Opaque), 0, 0, 0)
		if stats := r.frame(); stats.TextureBytes < 256*256*4 {
			t.Errorf("got %+v", stats)
		}
		check(t, r.Scene().RemoveItem(item))
		r.until("it has left the device", func(stats kiln.FrameStats) bool { return stats.TextureBytes == 0 })
	}
}

func TestAnUpdatedCutOutCastsAnew(t *testing.T) {
	r := bareRig(t, null.Open(null.Options{}), kiln.Options{Settings: kiln.Settings{Shadows: true}})
	img := blotches(8, 8, 1)
	cutOut, solid := hlms.NewTexture("cut-out", img, true), hlms.NewTexture("solid", img, true)
	node, _ := r.add(screen(cutOut, hlms.Mask), 0, 0, 0)
	r.add(screen(solid, hlms.Opaque), 0, 0, -1)
	check(t, r.Scene().SetLight(node, &scene.Light{Color: mgl32.Vec3{1, 1, 1}, Intensity: 1}))
	for texture, casts := range map[*hlms.Texture]bool{cutOut: true, solid: false} {
		r.until("the shadows are kept", func(stats kiln.FrameStats) bool { return stats.Draws == 2 })
		check(t, r.UpdateTexture(texture, img))
		if draws := r.frame().Draws; draws > 2 != casts {
			t.Errorf("%s: %d draws", texture.Name, draws)
		}
	}
}

func TestUpdateTextureRefuses(t *testing.T) {
	r, img := newRig(t, kiln.Options{}), blotches(4, 4, 1)
	plain, elsewhere := hlms.NewTexture("plain", img, true), make(chan error)
	go func() { elsewhere <- r.UpdateTexture(plain, img) }()
	for name, err := range map[string]error{
		"no texture": r.UpdateTexture(nil, img), "no image": r.UpdateTexture(plain, nil),
		"an empty image": r.UpdateTexture(plain, new(image.Gray)), "an endless image": r.UpdateTexture(plain, image.White),
		"blocks": r.UpdateTexture(&hlms.Texture{Blocks: gpu.BC7}, img), "another thread": <-elsewhere,
		"a target": r.UpdateTexture(hlms.NewTarget("mirror", 4, 4), img),
	} {
		if err == nil {
			t.Errorf("it takes %s", name)
		}
	}
}
