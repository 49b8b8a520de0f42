package residency

import (
	"errors"
	"image"
	"image/color"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/internal/mipmap"
)

func TestEveryLevelKeepsTheShape(t *testing.T) {
	for _, size := range [][2]int{{1, 1}, {2, 1}, {3, 1024}, {1025, 1025}, {1000, 600}, {1024, 16}, {1080, 513}} {
		for _, noMipmaps := range []bool{false, true} {
			whole := (&hlms.Texture{Width: size[0], Height: size[1], NoMipmaps: noMipmaps}).Desc()
			c := newChain(whole, mipmap.Alpha{})
			small := c.build(image.NewNRGBA(image.Rect(0, 0, 8, 8)), c.firstSmall)
			for level, desc := range c.descs {
				if desc.Shape() != whole.Shape() {
					t.Errorf("%+v from level %d on is %v", whole, level, desc.Shape())
				}
				if level >= c.firstSmall && int64(len(slices.Concat(c.reduce(small, c.firstSmall, level)...))) != c.bytes(level) {
					t.Errorf("%+v from level %d on has the wrong number of texels", whole, level)
				}
			}
			if d := c.descs[c.firstSmall]; max(d.Width, d.Height) > smallSide || c.bytes(c.last()) > 256 {
				t.Errorf("%+v has small levels of %+v, and takes at least %d bytes", whole, d, c.bytes(c.last()))
			}
		}
	}
}

func TestSmallLevelsComeFirst(t *testing.T) {
	r := newRig(t, Options{})
	m := r.maps(1, 1024)[0]
	r.ask(8, m)
	r.until(m.Drawable)
	if _, known := r.Average(m.uses[0].source); side(m) != smallSide || m.Sharp() || m.Missing() != "picture" || !known {
		t.Errorf("first drawable at %d texels, missing %q", side(m), m.Missing())
	}
	r.finish()
	if side(m) != 1024 || r.decodes.Load() != 1 || r.meter.largestWrite > uploadChunk {
		t.Errorf("%d texels after %d decodes, in writes of up to %d", side(m), r.decodes.Load(), r.meter.largestWrite)
	}
	r.show(8, m)
	if r.Measures() {
		t.Error("sizes are still measured when all is whole")
	}
}

func TestStoredSmallLevelsAreShownBeforeTheRestIsRead(t *testing.T) {
	r := newRig(t, Options{})
	texture, fineReads := r.texture(512, 512), new(atomic.Int32)
	texture.Decode = func() (image.Image, error) {
		return mipmap.NewStored(512, 512, 10, func(level int, _ gpu.Format) ([]byte, error) {
			if 512>>level > smallSide {
				fineReads.Add(1)
			}
			return blank[:4<<(2*(9-level))], nil
		}, nil), nil
	}
	m := r.Maps(mapped(texture))
	r.ask(512, m)
	if r.until(m.Drawable); fineReads.Load() > 0 {
		t.Error("finer levels were read first")
	}
	if r.finish(); side(m) != 512 {
		t.Errorf("it ends at %d texels", side(m))
	}
}

func TestWantedTextureWithNoRoomQueuesNothing(t *testing.T) {
	r := newRig(t, Options{TextureBudget: 7 * mib / 4})
	near := r.maps(1, 512)[0]
	r.show(512, near)
	r.maps(1, 640)[0].Want()
	r.show(1, near)
	if r.ask(1, near); r.scheduler.Loads() > 0 || side(near) != 512 {
		t.Errorf("%d loads, and %d texels in view", r.scheduler.Loads(), side(near))
	}
}

func TestLookUpTableIsNeverDrawnSmall(t *testing.T) {
	r := newRig(t, Options{})
	m := r.Maps(&hlms.Datablock{Textures: []hlms.TextureBinding{{Name: "table", Texture: r.texture(1024, 1024)}}})
	r.ask(8, m)
	if r.until(m.Drawable); side(m) != 1024 {
		t.Errorf("drawable at %d texels", side(m))
	}
}

func TestLevelFollowsSizeOnScreen(t *testing.T) {
	for _, c := range []struct {
		name                   string
		pixels, uvScale, tiles float32
		want                   int
	}{
		{"plain", 128, 1, 1, 3},
		{"a little nearer", 129, 1, 1, 2},
		{"a corner of an atlas", 128, 0.25, 1, 1},
		{"tiled by its transform", 128, 1, 4, 5},
		{"a palette", 8, 0, 1, 0},
		{"not measured", 0, 1, 1, 0},
	} {
		r := newRig(t, Options{TextureBudget: 8 * mib})
		r.maps(1, 1024)[0].Want()
		d := mapped(r.texture(1024, 1024))
		d.SetUniform("mapU", mgl32.Vec4{0, c.tiles})
		d.SetUniform("mapV", mgl32.Vec4{-c.tiles, 0})
		m := r.Maps(d)
		m.Need(r.Mesh(quad(c.uvScale)), Footprint{Pixels: 1, Zoom: c.pixels})
		r.must(r.Plan())
		if got := m.uses[0].enough; got != c.want {
			t.Errorf("%s: level %d, want %d", c.name, got, c.want)
		}
	}
}

func TestLevelFollowsFiltering(t *testing.T) {
	for _, c := range []struct {
		bias, stretch float32
		anisotropy    uint8
		want          int
	}{{0, 1, 16, 3}, {-1, 1, 1, 2}, {2, 1, 1, 5}, {0, 4, 1, 3}, {0, 4, 16, 1}, {0, 0.25, 8, 2}} {
		r := newRig(t, Options{TextureBudget: 8 * mib})
		r.MipBias, r.Anisotropy = c.bias, c.anisotropy
		r.maps(1, 1024)[0].Want()
		d := mapped(r.texture(1024, 1024))
		d.SetUniform("mapU", mgl32.Vec4{c.stretch, 0})
		d.SetUniform("mapV", mgl32.Vec4{0, 1 / c.stretch})
		m := r.Maps(d)
		m.Need(r.Mesh(quad(1)), Footprint{Pixels: 1, Zoom: 120})
		r.must(r.Plan())
		if got := m.uses[0].enough; got != c.want {
			t.Errorf("%+v: level %d", c, got)
		}
	}
}

func TestTooMuchInViewGetsEvenlyCoarser(t *testing.T) {
	r := newRig(t, Options{TextureBudget: 4 * mib})
	view := r.maps(8, 512)
	for range 3 {
		r.show(512, view...)
	}
	for _, m := range view {
		if side(m) != 256 {
			t.Errorf("%d texels, want 256", side(m))
		}
	}
	if r.warnings("coarser") != 1 || r.meter.peak > 4*mib {
		t.Errorf("peak %d, and the log has %q", r.meter.peak, &r.logged)
	}
	if r.show(512, view[0]); side(view[0]) != 512 {
		t.Errorf("alone in view, it has %d texels", side(view[0]))
	}
}

func TestLeastRecentlyNeededGoesFirst(t *testing.T) {
	r := newRig(t, Options{TextureBudget: 5 * mib})
	all := r.maps(4, 512)
	for _, i := range []int{0, 1, 2, 0, 3} {
		r.show(512, all[i])
	}
	if got := []int{side(all[0]), side(all[1]), side(all[2]), side(all[3])}; !slices.Equal(got, []int{512, smallSide, 512, 512}) {
		t.Errorf("sides are %v", got)
	}
	if r.show(4, all[0]); side(all[0]) != 512 || r.decodes.Load() != 4 {
		t.Errorf("far away, with room, it has %d texels; %d decodes", side(all[0]), r.decodes.Load())
	}
}

// Frames stop at any point of the loading, as they do under fallback.
func TestRandomViewsKeepToTheBudget(t *testing.T) {
	for seed := range uint64(12) {
		random := rand.New(rand.NewPCG(seed, 0))
		budget := int64(64<<10) << random.IntN(7)
		r := newRig(t, Options{TextureBudget: budget})
		fresh := func() *Maps {
			texture := r.texture([]int{16, 128, 256, 300, 512, 513}[random.IntN(6)], 64<<random.IntN(4))
			texture.NoMipmaps = random.IntN(5) == 0
			return r.Maps(mapped(texture))
		}
		all, seen := make([]*Maps, 12), map[*Maps]bool{}
		for i := range all {
			all[i] = fresh()
		}
		for frame := range 60 {
			i := random.IntN(len(all))
			if random.IntN(3) == 0 {
				all[i].Release()
				all[i] = fresh()
			}
			all[i].Want()
			view := all[random.IntN(i+1) : i+1]
			for _, m := range view {
				m.Need(r.quad, Footprint{Pixels: 1, Zoom: float32(int(2) << random.IntN(9))})
			}
			r.must(r.Plan())
			waits, steps := random.IntN(3) == 0, random.IntN(8)
			r.until(func() bool { steps--; return !waits && steps < 0 })
			for _, m := range view {
				if seen[m] && !m.Drawable() || waits && !m.Sharp() {
					t.Fatalf("seed %d, frame %d: at level %d, granted %d", seed, frame, m.uses[0].level, m.uses[0].grant)
				}
				seen[m] = m.Drawable()
			}
			if r.meter.peak > budget || r.used > budget || r.used < r.meter.textureBytes {
				t.Fatalf("seed %d, frame %d: peak %d, on account %d, budget %d", seed, frame, r.meter.peak, r.used, budget)
			}
			r.FinishFrame()
		}
	}
}

func TestOutOfMemoryLowersTheBudget(t *testing.T) {
	r := newRig(t, Options{})
	r.meter.limit = 4 * mib
	view := r.maps(6, 512)
	r.show(512, view...)
	r.show(512, view...)
	if _, budget := r.Memory(); budget > 4*mib || side(view[0]) != 256 || r.warnings("out of memory") != 1 {
		t.Errorf("budget %d, %d texels, and the log has %q", budget, side(view[0]), &r.logged)
	}

	mesh := r.Mesh(largeMesh(3 * mib))
	r.must(mesh.Need(Footprint{}))
	if r.show(512, view...); !mesh.Whole() {
		t.Error("textures did not give way to a mesh")
	}
}

func TestBudgetComesBackAfterARefusal(t *testing.T) {
	r := newRig(t, Options{})
	r.meter.limit = 4 * mib
	m := r.maps(1, 512)[0]
	r.show(512, m)
	r.ask(512, m)
	if _, err := r.NewTexture("target", gpu.TextureDesc{Format: gpu.RGBA8, Width: 2048, Height: 2048, Levels: 1}); err == nil {
		t.Fatal("it cannot have fitted")
	}
	r.finish()
	if r.show(512, m); side(m) != 512 {
		t.Errorf("%d texels, after giving way in vain", side(m))
	}

	other := r.maps(1, 1024)[0]
	r.show(1024, other)
	r.meter.limit = 0
	for range firstPause + 1 {
		r.show(1024, other)
	}
	if side(other) != 1024 {
		t.Errorf("%d texels, long after the shortage", side(other))
	}
}

func TestFileThatBreaksLaterKeepsWhatWasRead(t *testing.T) {
	r := newRig(t, Options{TextureBudget: 2 * mib})
	texture, failure := r.texture(512, 512), error(nil)
	texture.Decode = func() (image.Image, error) {
		return mipmap.NewStored(512, 512, 10,
			func(level int, _ gpu.Format) ([]byte, error) { return blank[:4<<(2*(9-level))], failure },
			func(error) image.Image { return image.NewGray(image.Rect(0, 0, 1, 1)) }), nil
	}
	m := r.Maps(mapped(texture))
	r.show(512, m)
	r.show(512, r.maps(1, 512)...)
	failure = errors.New("the file has changed")
	r.show(512, m)
	if mean, _ := r.Average(texture); side(m) != smallSide || mean.W() != 0 {
		t.Errorf("%d texels, whose mean is %v", side(m), mean)
	}
}

func TestReplacedDecodeGetsRecordsOfItsOwn(t *testing.T) {
	r := newRig(t, Options{Store: new(memoryStore), TextureBudget: mib / 2})
	original := r.texture(512, 512)
	original.Fingerprint = func() (string, error) { return "file", nil }
	tinted := *original
	tinted.Decode = func() (image.Image, error) { return image.NewGray(image.Rect(0, 0, 512, 512)), nil }
	r.show(8, r.Maps(mapped(original)))
	r.show(8, r.Maps(mapped(&tinted)))
	if mean, _ := r.Average(&tinted); mean.W() != 1 {
		t.Errorf("its mean is %v, the original's", mean)
	}
}

func TestUnusedTextureHasAGracePeriod(t *testing.T) {
	r := newRig(t, Options{})
	d := mapped(r.texture(256, 256))
	m := r.Maps(d)
	r.show(8, m)
	m.Release()
	for range graceFrames / 2 {
		r.show(8)
	}
	if m = r.Maps(d); !m.Sharp() || r.meter.made != 1 {
		t.Errorf("sharp: %v, after %d uploads", m.Sharp(), r.meter.made)
	}
	m.Release()
	for range graceFrames + 1 {
		r.show(8)
	}
	if r.meter.textureBytes != 0 {
		t.Errorf("%d bytes outlive the grace period", r.meter.textureBytes)
	}
}

func TestNewLabelsAndMeshesForEverStayBounded(t *testing.T) {
	r := newRig(t, Options{})
	for range 5 * graceFrames {
		m, mesh := r.maps(1, 16)[0], r.Mesh(quad(1))
		r.must(mesh.Need(Footprint{}))
		r.show(16, m)
		m.Release()
		mesh.Release()
	}
	if most := max(len(r.textures), len(r.meshes), len(r.asked)/2); most > graceFrames+2 {
		t.Errorf("%d are kept", most)
	}
}

func TestBrokenImageIsAPlaceholderAndAWarning(t *testing.T) {
	for _, decode := range []func() (image.Image, error){
		func() (image.Image, error) { return nil, errors.New("cut short") },
		func() (image.Image, error) { return new(image.NRGBA), nil },
		func() (image.Image, error) { panic("out of range") },
	} {
		r := newRig(t, Options{})
		source := &hlms.Texture{Width: 4096, Height: 3000, Decode: decode}
		m := r.Maps(mapped(source))
		r.show(8, m)
		r.show(8, m)
		desc := m.At(0).(*meteredTexture).desc
		if desc.Width > placeholderSide || desc.Shape() != source.Desc().Shape() || r.warnings("placeholder") != 1 {
			t.Errorf("got %+v, and the log has %q", desc, &r.logged)
		}
	}
}

func TestDecoderChoosesThePlaceholder(t *testing.T) {
	r := newRig(t, Options{})
	source := &hlms.Texture{Width: 64, Height: 64, Decode: func() (image.Image, error) {
		return nil, &hlms.Undecodable{Err: errors.New("cut short"), Color: color.NRGBA{255, 0, 0, 255}}
	}}
	r.show(8, r.Maps(mapped(source)))
	if average, _ := r.Average(source); !average.ApproxEqual([4]float32{1, 0, 0, 1}) || r.warnings("placeholder") != 0 {
		t.Errorf("got %v, and the log has %q", average, &r.logged)
	}
}

func TestTextureOverTheLimitIsScaledDown(t *testing.T) {
	r := newRig(t, Options{})
	limit := r.device.Caps().MaxTextureSize
	m := r.Maps(mapped(r.texture(2*limit, 2)))
	if r.show(8, m); side(m) != limit || r.warnings("scaled down") != 1 {
		t.Errorf("%d texels, and the log has %q", side(m), &r.logged)
	}
}

func TestSmallLevelsOutliveTheRun(t *testing.T) {
	store := new(memoryStore)
	launch := func(fingerprints ...string) (decodes int32) {
		r := newRig(t, Options{Store: store, TextureBudget: mib / 2})
		texture := r.texture(512, 512)
		texture.Fingerprint = func() (string, error) {
			now := fingerprints[0]
			fingerprints = fingerprints[min(1, len(fingerprints)-1):]
			return now, nil
		}
		r.show(8, r.Maps(mapped(texture)))
		return r.decodes.Load()
	}
	got := []int32{launch("a"), launch("a"), launch("edited"), launch("b", "edited while it was read"), launch("b")}
	if want := []int32{1, 0, 1, 1, 1}; !slices.Equal(got, want) {
		t.Errorf("the launches decoded %v times, want %v", got, want)
	}
}
