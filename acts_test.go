package kiln_test

import (
	"fmt"
	"image"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/compositor"
	"github.com/kiln-render/kiln/gpu/null"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/hlms/pbs"
	"github.com/kiln-render/kiln/hlms/unlit"
	"github.com/kiln-render/kiln/internal/spy"
	"github.com/kiln-render/kiln/pso"
	"github.com/kiln-render/kiln/scene"
)

// These tests do what ordinary programs do, under Fallback, and count what frames
// wait for, leave out and build.

// theatre is a rig that notes the order in which builds start.
type theatre struct {
	*rig
	mu     sync.Mutex
	builds []*pso.Request
}

func onEveryBackEnd(t *testing.T, options kiln.Options, act func(*testing.T, *theatre)) {
	devices := map[string]func(*testing.T) *spy.Device{"null": func(*testing.T) *spy.Device { return spy.Wrap(null.Open(null.Options{})) }}
	for _, b := range backends {
		devices[b.name] = b.device
	}
	for name, open := range devices {
		t.Run(name, func(t *testing.T) {
			r, options := new(theatre), options
			options.Settings.Policy, options.Settings.Samples, options.NoPrediction = kiln.Fallback, 1, true
			options.OnBuild = func(e pso.Event) {
				r.mu.Lock()
				defer r.mu.Unlock()
				if e.Phase == pso.Queued {
					r.builds = append(r.builds, e.Request)
				}
			}
			r.rig = rigOn(t, open(t), options)
			act(t, r)
		})
	}
}

// started returns the builds that have started since it was last called.
func (r *theatre) started() (builds []*pso.Request) {
	r.mu.Lock()
	defer r.mu.Unlock()
	builds, r.builds = r.builds, nil
	return builds
}

func isGeneral(r *pso.Request) bool {
	return slices.ContainsFunc(r.Properties, func(p pso.Property) bool { return p.Name == "ubershader" })
}

// smooth draws a frame that must neither wait nor leave anything out.
func (r *rig) smooth() kiln.FrameStats {
	r.t.Helper()
	stats := r.frame()
	if stats.Wait != 0 || stats.Skipped != 0 {
		r.t.Fatalf("a frame has waited, or left items out: %+v", stats)
	}
	return stats
}

// settleSmoothly is settle with only such frames.
func (r *rig) settleSmoothly() {
	r.t.Helper()
	r.until("every item is at its best", func(stats kiln.FrameStats) bool {
		if stats.Wait != 0 || stats.Skipped != 0 {
			r.t.Fatalf("a frame has waited, or left items out: %+v", stats)
		}
		return r.Idle()
	})
}

// counted returns a textured material, and counts its image's decodes.
func counted(side int, decodes *atomic.Int32) *hlms.Datablock {
	m := pbs.Default()
	m.Name, m.Metallic, m.BaseColorMap.Texture = "painted", 0, checker(side, side, true, red, green)
	decode := m.BaseColorMap.Texture.Decode
	m.BaseColorMap.Texture.Decode = func() (image.Image, error) {
		decodes.Add(1)
		return decode()
	}
	return m.Datablock()
}

// kind returns one of many core materials that each have a PSO of their own.
func kind(n int) *hlms.Datablock {
	m := pbs.Default()
	for bit, slot := range []*hlms.Map{&m.BaseColorMap, &m.NormalMap, &m.EmissiveMap, &m.OcclusionMap, &m.MetallicRoughnessMap} {
		if n>>bit&1 == 1 {
			slot.Texture = checker(8, 8, bit == 0 || bit == 2, red, green)
		}
	}
	m.Name = fmt.Sprint("kind ", n)
	return m.Datablock()
}

// everyPbs is in each of that type's shaders, but for its casters.
const everyPbs = "struct Pixel"

func TestFrameZeroWaitsForNoMaterial(t *testing.T) {
	onEveryBackEnd(t, kiln.Options{}, func(t *testing.T, r *theatre) {
		defer r.device.Hold(everyPbs)()
		for n := range 32 {
			r.add(kind(n), 0, 0, 0)
		}
		if stats := r.frame(); stats.Instances != 32 || stats.Fallback != 32 {
			t.Errorf("frame 0: %+v, want every item on a fallback", stats)
		}
		if built := r.PSOStats().Built; built != 3 {
			t.Errorf("%d PSOs have been built, want the tone map and a last rung each for the scene and the overlay", built)
		}
	})
}

func TestWithNoOverlayFrameZeroBuildsNothingForIt(t *testing.T) {
	r := newRig(t, kiln.Options{NoOverlay: true, Settings: kiln.Settings{Policy: kiln.Fallback}})
	_, err := r.Overlay().AddItem(scene.Node{}, square, new(unlit.Material).Datablock(), scene.ItemOptions{})
	if check(t, err); r.frame().Instances != 0 || r.PSOStats().Built != 2 {
		t.Errorf("stats = %+v, want only the tone map and the scene's last rung", r.PSOStats())
	}
}

func TestABurstGetsItsGeneralShaderFirst(t *testing.T) {
	onEveryBackEnd(t, kiln.Options{Threads: 1}, func(t *testing.T, r *theatre) {
		r.frame()
		r.started()
		defer r.device.Hold(everyPbs)()
		for n := range 16 {
			r.add(kind(n), 0, 0, 0)
		}
		var first *pso.Request
		r.until("a material's build starts", func(stats kiln.FrameStats) bool {
			builds := r.started()
			if i := slices.IndexFunc(builds, func(b *pso.Request) bool { return b.Hlms == pbs.Name }); i >= 0 {
				first = builds[i]
			}
			return first != nil
		})
		if !isGeneral(first) {
			t.Errorf("the first build has %v, and is not the general shader", first.Properties)
		}
	})
}

func TestSlowDecodesStopNoBuild(t *testing.T) {
	onEveryBackEnd(t, kiln.Options{}, func(t *testing.T, r *theatre) {
		decoded := make(chan struct{})
		finish := sync.OnceFunc(func() { close(decoded) })
		defer finish()
		r.frame()
		var decodes atomic.Int32
		for n := range 3 {
			texture := checker(256, 256, true, red, green)
			decode := texture.Decode
			texture.Name, texture.Decode = "slow", func() (image.Image, error) {
				decodes.Add(1)
				<-decoded
				return decode()
			}
			d := (&unlit.Material{ColorMap: hlms.Map{Texture: texture}}).Datablock()
			d.SetPiece("custom_ps_functions", strings.Repeat("//\n", n))
			r.add(d, 0, 0, 0)
		}
		r.until("the PSOs are built while a decode runs", func(stats kiln.FrameStats) bool { return stats.Pending == 0 && decodes.Load() > 0 })
		stalls, _ := r.Stalls()
		if !slices.ContainsFunc(stalls, func(s kiln.Stall) bool { return s.Kind == "texture" && s.Missing == "slow" }) {
			t.Errorf("no stall names the texture: %v", stalls)
		}
		finish()
		r.settleSmoothly()
	})
}

func TestWhatComesBackIsStillThere(t *testing.T) {
	onEveryBackEnd(t, kiln.Options{}, func(t *testing.T, r *theatre) {
		var decodes atomic.Int32
		d := counted(256, &decodes)
		node, item := r.add(d, 0, 0, 0)
		r.settle()
		want, before := r.picture(), decodes.Load()
		isBack := func(act string) {
			t.Helper()
			stats := r.smooth()
			got, err := r.Image()
			if check(t, err); stats.Fallback != 0 || decodes.Load() != before || !slices.Equal(got.Pix, want.Pix) {
				t.Errorf("after %s: %+v, %d more decodes, %.1f dB", act, stats, decodes.Load()-before, psnr(got, want))
			}
		}

		check(t, r.Scene().SetDatablock(item, kind(0)))
		r.settleSmoothly()
		check(t, r.Scene().SetDatablock(item, d))
		isBack("a flash")

		check(t, r.Scene().RemoveNode(node))
		r.smooth()
		r.add(d, 0, 0, 0)
		isBack("a removal")
	})
}

func TestAnItemLooksAsBeforeUntilItsNewPSOLands(t *testing.T) {
	onEveryBackEnd(t, kiln.Options{}, func(t *testing.T, r *theatre) {
		one, other := counted(8, new(atomic.Int32)), marked("other")
		_, left := r.add(one, -2, 0, 0)
		_, right := r.add(other, 2, 0, 0)
		r.settle()
		want := r.picture()

		shared := marked("new piece")
		for name, act := range map[string]func(){
			"a datablock for both": func() {
				check(t, r.Scene().SetDatablock(left, shared))
				check(t, r.Scene().SetDatablock(right, shared))
			},
			"a piece on each": func() {
				one.SetPiece("custom_ps_preLights", "// new piece\n")
				other.SetPiece("custom_ps_preLights", "// new piece\n")
			},
			"no environment": func() { r.Settings.NoEnvironment = true },
			"the sky":        func() { r.Settings.Skybox = true },
		} {
			releases := []func(){r.device.Hold(everyPbs), r.device.Hold("skyMap")}
			act()
			for range 3 {
				r.smooth()
			}
			if got := r.picture(); !slices.Equal(got.Pix, want.Pix) || r.Idle() {
				t.Errorf("%s: the picture is %.1f dB from the one before, and idle is %v", name, psnr(got, want), r.Idle())
			}
			check(t, r.Scene().SetDatablock(left, one))
			check(t, r.Scene().SetDatablock(right, other))
			one.Pieces, r.Settings.NoEnvironment, r.Settings.Skybox = nil, false, false
			delete(other.Pieces, "custom_ps_preLights")
			one.Changed()
			other.Changed()
			for _, release := range releases {
				release()
			}
			r.settleSmoothly()
		}

		check(t, r.Scene().SetDatablock(left, shared))
		r.settleSmoothly()
		if !r.drew("new piece") {
			t.Error("the item never switched")
		}
	})
}

func TestANewItemDoesNotInheritALook(t *testing.T) {
	r := newRig(t, withPolicy(kiln.Skip))
	node, item := r.add(marked("old"), 0, 0, 0)
	r.settle()
	defer r.device.Hold("new")()
	check(t, r.Scene().RemoveItem(item))
	_, err := r.Scene().AddItem(node, square, marked("new"), scene.ItemOptions{})
	if check(t, err); r.drew("// old") {
		t.Error("an item is drawn as the one whose place it has taken")
	}
}

const pyramid = `
compositor_node Main {
	in 0 output
	texture full target_width target_height PFG_RGBA8_UNORM
	texture half target_width_scaled 0.5 target_height_scaled 0.5 PFG_RGBA8_UNORM
	target full { pass clear { colour_value 0 0 1 1 } }
	target half { pass clear { colour_value 1 0 0 1 } }
	target output { pass render_quad { material Sum
		input 0 full
		input 1 half } }
}
material Sum {
	source <<GLSL
		vec4 shade(vec2 uv) { return texture(input0, uv) + texture(input1, uv); }
	GLSL
}
workspace Pyramid { connect_output Main 0 }
`

func TestNoSizeSelectsAPSOThatIsNotReady(t *testing.T) {
	workspace, err := compositor.ParseWorkspace("pyramid", []byte(pyramid), nil)
	check(t, err)
	sizes := [][2]int{{48, 31}, {63, 31}, {64, 63}, {32, 32}, {50, 50}}
	onEveryBackEnd(t, kiln.Options{Workspace: workspace}, func(t *testing.T, r *theatre) {
		r.Settings.Width, r.Settings.Height = 40, 30
		r.frame()
		r.mu.Lock() // stops each build as it starts; the device could only hold a link, and these share one
		release := sync.OnceFunc(r.mu.Unlock)
		defer release()
		for _, size := range sizes {
			r.Settings.Width, r.Settings.Height = size[0], size[1]
			r.smooth()
			picture := r.picture()
			drawn := r.device.Caps().Backend == "null" || picture.NRGBAAt(size[0]-1, size[1]-1).B == 255
			if picture.Rect.Size() != image.Pt(size[0], size[1]) || !drawn || r.Idle() != (size[0] == 50) {
				t.Errorf("at %v the picture is %v, drawn %v, idle %v", size, picture.Rect, drawn, r.Idle())
			}
		}
		release()

		check(t, r.WarmUp(t.Context(), kiln.WarmUpOptions{Thorough: true}))
		before := r.PSOStats()
		r.Settings.Policy = kiln.Wait
		for _, size := range sizes {
			r.Settings.Width, r.Settings.Height = size[0], size[1]
			r.smooth()
		}
		if after := r.PSOStats(); after.Missed != before.Missed || after.Built != before.Built {
			t.Errorf("after a thorough warm-up, resizing took %+v to %+v", before, after)
		}
	})
}

func TestTheOverlayFollowsThePolicy(t *testing.T) {
	onEveryBackEnd(t, kiln.Options{}, func(t *testing.T, r *theatre) {
		label := func() *hlms.Datablock {
			return (&unlit.Material{Color: [4]float32{1, 1, 1, 1}, ColorMap: hlms.Map{Texture: checker(8, 8, true, red, green)}, Alpha: hlms.Blend, DoubleSided: true}).Datablock()
		}
		r.frame()
		release := r.device.Hold("baseColorMap")
		defer release()
		node, err := r.Overlay().AddNode(scene.Node{}, scene.At(10, 10, 0))
		check(t, err)
		item, err := r.Overlay().AddItem(node, square, label(), scene.ItemOptions{})
		if check(t, err); r.smooth().Instances != 1 {
			t.Error("a new icon is missing")
		}
		release()
		r.settleSmoothly()

		d, decoded := label(), make(chan struct{})
		defer close(decoded)
		decode := d.Textures[0].Texture.Decode
		d.Textures[0].Texture.Decode = func() (image.Image, error) {
			<-decoded
			return decode()
		}
		check(t, r.Overlay().SetDatablock(item, d))
		if r.smooth(); !r.drew("baseColorMap") {
			t.Error("a label has lost its texture while the next one decodes")
		}
	})
}

func TestSmallMeshesAreNeverLeftOut(t *testing.T) {
	onEveryBackEnd(t, kiln.Options{}, func(t *testing.T, r *theatre) {
		d := new(unlit.Material).Datablock()
		node, first := r.add(d, 0, 0, 0)
		r.settle()
		items := []scene.Item{first}
		for range 3 {
			for _, item := range items {
				check(t, r.Scene().RemoveItem(item))
			}
			for items = nil; len(items) < 500; {
				item, err := r.Scene().AddItem(node, new(*square), d, scene.ItemOptions{})
				check(t, err)
				items = append(items, item)
			}
			if stats := r.smooth(); stats.Instances != len(items) || stats.Fallback != 0 {
				t.Fatalf("stats = %+v", stats)
			}
		}
	})
}

func TestAThoroughWarmUpCoversTheViews(t *testing.T) {
	onEveryBackEnd(t, kiln.Options{Settings: kiln.Settings{NoEnvironment: true}}, func(t *testing.T, r *theatre) {
		r.add(new(unlit.Material).Datablock(), -2, 0, 0)
		custom := new(unlit.Material).Datablock()
		custom.SetPiece("custom_ps_functions", "// custom\n")
		r.add(custom, 2, 0, 0)
		check(t, r.WarmUp(t.Context(), kiln.WarmUpOptions{Thorough: true}))
		r.smooth()
		r.started()
		for _, view := range []kiln.Settings{{DebugView: kiln.DebugNormals}, {DebugView: kiln.DebugNormals, Wireframe: true}, {Wireframe: true}, {}} {
			r.Settings.DebugView, r.Settings.Wireframe = view.DebugView, view.Wireframe
			r.settleSmoothly()
		}
		if stats, builds := r.PSOStats(), r.started(); stats.Late+stats.Missed+len(builds) != 0 {
			t.Errorf("stats = %+v, after %d more builds", stats, len(builds))
		}
	})
}
