package bench

import (
	"context"
	"errors"
	"fmt"
	"image"
	"math/bits"
	"slices"
	"time"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/compositor"
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/hlms/pbs"
	"github.com/kiln-render/kiln/internal/demo"
	"github.com/kiln-render/kiln/scene"
)

// act is something that ordinary programs do, and that can make a renderer stall.
type act struct {
	name, about string
	cells       int
	// script returns the cues. The first comes before frame 0, and the second once
	// the picture has settled.
	script func(ctx context.Context, w *wall) []cue
}

// cue is a change, and the frames that are drawn before the next.
type cue struct {
	frames int
	do     func() error
}

var acts = []act{
	{"first-frame", "frame 0 has 12 kinds of material", 12, func(_ context.Context, w *wall) []cue {
		return []cue{w.arrive(0, 1, demo.MixedKinds(12)...)}
	}},
	{"burst", "16 core materials arrive together", 17, func(_ context.Context, w *wall) []cue {
		return []cue{w.arrive(16, 1, plain()), w.arrive(0, 1, each(16, demo.CoreKind)...)}
	}},
	{"bursts", "4 materials with extensions arrive together, 3 times", 13, func(_ context.Context, w *wall) []cue {
		kinds := demo.MixedKinds(12)
		return []cue{w.arrive(12, 1, plain()), w.arrive(0, 20, kinds[:4]...), w.arrive(4, 20, kinds[4:8]...), w.arrive(8, 1, kinds[8:]...)}
	}},
	{"slow-textures", "20 materials whose textures take 100 ms to decode", 21, func(_ context.Context, w *wall) []cue {
		return []cue{w.arrive(20, 1, plain()), w.arrive(0, 1, each(20, slowKind)...)}
	}},
	{"large-textures", "4 models arrive, each with three 2048x2048 textures", 5, func(_ context.Context, w *wall) []cue {
		return []cue{w.arrive(4, 1, plain()), w.arrive(0, 1, each(4, hero)...)}
	}},
	{"flash", "such a model turns white for 3 frames, twice", 1, func(_ context.Context, w *wall) []cue {
		own, white := hero(0), plain()
		flash := []cue{{3, func() error { return w.dress(0, white) }}, {20, func() error { return w.dress(0, own) }}}
		return slices.Concat([]cue{w.arrive(0, 1, own)}, flash, flash)
	}},
	{"re-add", "it is removed, and added a frame later", 1, func(_ context.Context, w *wall) []cue {
		add := w.arrive(0, 10, hero(0))
		return []cue{add, {1, func() error { return w.clear(0) }}, add}
	}},
	{"piece", "it gets a copy of its datablock with a piece", 1, func(_ context.Context, w *wall) []cue {
		own, tinted := hero(0), hero(0)
		tinted.Textures = own.Textures
		tinted.SetPiece("custom_ps_posExecution", "outColor.gb *= 0.8;")
		return []cue{w.arrive(0, 1, own), {1, func() error { return w.dress(0, tinted) }}}
	}},
	{"resize", "half- and quarter-size targets pass through powers of two", 2, resizeScript},
	{"overlay", "an icon and new labels join the overlay while a level streams", 7, overlayScript},
	{"meshes", "576 small meshes are replaced in every frame", 576, meshesScript},
	{"views", "each debug view, and wireframe, after a thorough warm-up", 4, viewsScript},
}

func each(count int, kind func(int) *hlms.Datablock) (all []*hlms.Datablock) {
	for i := range count {
		all = append(all, kind(i))
	}
	return all
}

// arrive puts balls in the cells from first on.
func (w *wall) arrive(first, frames int, datablocks ...*hlms.Datablock) cue {
	mesh := demo.Ball(ballColumns)
	return cue{frames, func() (err error) {
		for i, d := range datablocks {
			err = errors.Join(err, w.show(first+i, mesh, d))
		}
		return err
	}}
}

func plain() *hlms.Datablock {
	m := pbs.Default()
	m.Name, m.Metallic = "white", 0
	return m.Datablock()
}

// hero is a material with textures of the size that scanned models have.
func hero(seed int) *hlms.Datablock {
	const side = 2048
	m := pbs.Default()
	m.Name = fmt.Sprint("hero ", seed)
	m.BaseColorMap.Texture = plaid(m.Name+" colours", side, side, seed, true)
	m.MetallicRoughnessMap.Texture = plaid(m.Name+" finish", side, side, seed+1, false)
	m.OcclusionMap.Texture = plaid(m.Name+" occlusion", side, side, seed+2, false)
	return m.Datablock()
}

// slowKind is a core material whose one slow texture fills all of its maps.
func slowKind(kind int) *hlms.Datablock {
	slow := plaid(fmt.Sprint("slow ", kind), 256, 256, kind, false)
	decode := slow.Decode
	slow.Decode = func() (image.Image, error) {
		time.Sleep(100 * time.Millisecond)
		return decode()
	}
	m := pbs.Default()
	m.Name, m.Metallic, m.Emissive[1] = slow.Name, 0, 0.05
	for bit, slot := range [...]*hlms.Map{&m.BaseColorMap, &m.MetallicRoughnessMap, &m.EmissiveMap, &m.NormalMap} {
		if (kind%15+1)>>bit&1 != 0 {
			slot.Texture = slow
		}
	}
	m.Alpha = hlms.AlphaMode(kind / 15)
	return m.Datablock()
}

// plaid has coarse checks, which show at any size, and a fine grain.
func plaid(name string, width, height, seed int, srgb bool) *hlms.Texture {
	return &hlms.Texture{Name: name, Width: width, Height: height, SRGB: srgb, Decode: func() (image.Image, error) {
		img := image.NewNRGBA(image.Rect(0, 0, width, height))
		across := make([]int, width)
		for x := range across {
			across[x] = x * 4 / width
		}
		for y := range height {
			row, down := img.Pix[y*img.Stride:], y*4/height+seed
			for x, column := range across {
				grain := 64 + (x^y)&31
				texel := row[4*x : 4*x+4]
				texel[0], texel[1], texel[2], texel[3] = byte(grain+column&1*160), byte(grain+down&1*160), byte(grain+(column+down)%3*80), 255
			}
		}
		return img, nil
	}}
}

const glowWorkspace = `
compositor_node Main
{
	in 0 output
	texture hdr target_width target_height PFG_RGBA16_FLOAT msaa_auto
	texture half target_width_scaled 0.5 target_height_scaled 0.5 PFG_RGBA8_UNORM_SRGB
	texture quarter target_width_scaled 0.25 target_height_scaled 0.25 PFG_RGBA8_UNORM_SRGB
	target hdr
	{
		pass clear { colour_value 0 0 0 0 }
		pass render_scene { }
	}
	target half
	{
		pass render_quad
		{
			material Kiln/ToneMap
			input 0 hdr
		}
	}
	target quarter
	{
		pass render_quad
		{
			material Kiln/Copy
			input 0 half
		}
	}
	target output
	{
		pass render_quad
		{
			material Glow
			input 0 half
			input 1 quarter
		}
	}
}
material Glow
{
	source <<GLSL
		vec4 shade(vec2 uv) { return mix(texture(input0, uv), texture(input1, uv), 0.25); }
	GLSL
}
workspace Glow { connect_output Main 0 }
`

func resizeScript(_ context.Context, w *wall) []cue {
	balls := w.arrive(0, 1, each(2, demo.CoreKind)...)
	cues := []cue{{1, func() error {
		workspace, err := compositor.ParseWorkspace("glow.compositor", []byte(glowWorkspace), nil)
		if err != nil {
			return err
		}
		return errors.Join(w.SetWorkspace(workspace), balls.do())
	}}}
	from := w.size()
	x, y := 1<<bits.Len(uint(from.X/2)), 1<<bits.Len(uint(from.Y/2))
	// Two short of a power of two, only a quarter rounds up to one.
	for _, to := range []image.Point{{from.X, max(y-2, 1)}, {from.X, y}, {x, y}, {x, from.Y}, {max(x-2, 1), max(y-2, 1)}, from} {
		cues = append(cues, cue{3, func() error {
			w.resize(to)
			return nil
		}})
	}
	return cues
}

func overlayScript(_ context.Context, w *wall) []cue {
	const labelCell, iconCell = 5, 6
	label := func(seed int) cue {
		text := plaid(fmt.Sprint("label ", seed), 120+4*seed, 32, seed, true)
		text.NoMipmaps = true
		return cue{5, func() error { return w.stick(labelCell, hlms.Map{Texture: text}) }}
	}
	icon := hlms.Map{Texture: plaid("icon", 64, 64, 0, true), Samplerblock: hlms.Samplerblock{WrapU: gpu.Clamp, WrapV: gpu.Clamp}}
	ball, first := w.arrive(4, 1, plain()), label(0)
	return []cue{
		{1, func() error { return errors.Join(ball.do(), first.do()) }},
		w.arrive(0, 2, each(4, hero)...), {5, func() error { return w.stick(iconCell, icon) }}, label(1), label(2), label(3),
	}
}

func meshesScript(_ context.Context, w *wall) []cue {
	shape, white := demo.Ball(6), plain()
	return slices.Repeat([]cue{{1, func() (err error) {
		for cell := range w.cells() {
			err = errors.Join(err, w.show(cell, &scene.Mesh{Vertices: shape.Vertices, Indices: shape.Indices}, white))
		}
		return err
	}}}, 16)
}

func viewsScript(ctx context.Context, w *wall) []cue {
	balls := w.arrive(0, 1, each(4, demo.CoreKind)...)
	cues := []cue{{1, func() error { return errors.Join(balls.do(), w.WarmUp(ctx, kiln.WarmUpOptions{Thorough: true})) }}}
	view := func(debug kiln.DebugView, wireframe bool) cue {
		return cue{2, func() error {
			w.Settings.DebugView, w.Settings.Wireframe = debug, wireframe
			return nil
		}}
	}
	for debug := kiln.DebugNormals; debug <= kiln.DebugEmissive; debug++ {
		cues = append(cues, view(debug, false))
	}
	return append(cues, view(kiln.DebugOff, true), view(kiln.DebugOff, false))
}
