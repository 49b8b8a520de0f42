package compose_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/scene"
)

// model runs a script as it is written, on pictures of two pixels, with nothing
// fused, dropped, shared or discarded.
type model struct {
	colors [textures][2]mgl32.Vec3
	// nearness is 0 in a cleared depth buffer, and is indexed by pool.
	nearness [3][2]float32
	pools    [textures]int
	frame    int
}

const textures = 5

// halves are the items: each covers one of the two pixels.
var halves = []struct {
	pixel int
	z     float32
	color mgl32.Vec3
}{{0, 1, mgl32.Vec3{0.5, 0, 0}}, {0, 2, mgl32.Vec3{0, 0.5, 0}}, {1, 1, mgl32.Vec3{0, 0, 0.5}}, {1, 2, mgl32.Vec3{0.25, 0.25, 0}}}

var modelMaterials = material("Add", "blend add|filter nearest", "return vec4(0.25 * texture(input0, uv).gbr, 0.0);") +
	material("Left", "filter nearest", "if (uv.x > 0.5) discard; return texture(input0, uv);") +
	material("Flip", "filter nearest", "return texture(input0, 1.0 - uv);") +
	material("Show", "filter nearest", "return vec4(0.5 * texture(input0, uv).rgb, 1.0);")

// randomPass returns a pass on a texture, and what it does to the model.
func (m *model) randomPass(rng *rand.Rand, to int) (text string, run func()) {
	pick := func(words ...string) string { return words[rng.IntN(len(words))] }
	colorLoad, depthLoad := pick("load", "dont_care", "clear", "clear"), pick("load", "dont_care", "clear")
	clearColor, frames := mgl32.Vec3{float32(rng.IntN(3)) / 4, float32(rng.IntN(3)) / 4, 0.125}, []int{-1, -1, -1, -1, 1, 2}[rng.IntN(6)]
	common := fmt.Sprintf("load { colour %s|depth %s|clear_colour %v %v %v 1 }|store { colour %s|depth %s }|num_initial %d|",
		colorLoad, depthLoad, clearColor[0], clearColor[1], clearColor[2], pick("store", "dont_care"), pick("store", "dont_care"), frames)

	color, nearness := &m.colors[to], &m.nearness[m.pools[to]]
	from := (to + 1 + rng.IntN(textures-1)) % textures
	source, draw := &m.colors[from], func() {}
	switch kind := pick("clear", "scene", "scene", "Add", "Left", "Flip", "Flip"); kind {
	case "clear":
		text = clearPass(common)
	case "scene":
		mask := 1<<rng.IntN(2) | 4<<rng.IntN(3) // at most one item for each pixel
		text = scenePass(fmt.Sprintf("%svisibility_mask %x", common, mask))
		draw = func() {
			for i, h := range halves {
				if mask>>i&1 == 1 && (m.pools[to] == 0 || h.z >= nearness[h.pixel]) {
					color[h.pixel], nearness[h.pixel] = h.color, h.z
				}
			}
		}
	default:
		text = quadPass(kind, fmt.Sprint("t", from), common)
		draw = map[string]func(){
			"Left": func() { color[0] = source[0] },
			"Flip": func() { color[0], color[1] = source[1], source[0] },
			"Add": func() {
				for i, c := range source {
					color[i] = color[i].Add(mgl32.Vec3{c[1], c[2], c[0]}.Mul(0.25))
				}
			},
		}[kind]
	}
	return text, func() {
		if frames > 0 && m.frame >= frames {
			return
		}
		if colorLoad == "clear" {
			*color = [2]mgl32.Vec3{clearColor, clearColor}
		}
		if depthLoad == "clear" {
			*nearness = [2]float32{}
		}
		draw()
	}
}

// randomScript returns a script, and a function that gives each of its frames.
func randomScript(rng *rand.Rand) (source string, next func() [2]mgl32.Vec3) {
	var m model
	var lines []string
	for i := range textures {
		m.pools[i] = rng.IntN(3)
		lines = append(lines, texture(fmt.Sprint("t", i), fmt.Sprint("depth_pool ", m.pools[i])))
	}
	var steps []func()
	to := 0
	for range 4 + rng.IntN(12) {
		if rng.IntN(3) > 0 {
			to = rng.IntN(textures)
		}
		text, run := m.randomPass(rng, to)
		lines, steps = append(lines, target(fmt.Sprint("t", to), text)), append(steps, run)
	}
	var shown [2]mgl32.Vec3
	at := len(steps) - rng.IntN(3) // what comes after reaches the next frame
	lines = slices.Insert(lines, textures+at, target("out", quadPass("Show", fmt.Sprint("t", to), "")))
	steps = slices.Insert(steps, at, func() { shown = m.colors[to] })
	return node(lines...) + modelMaterials, func() [2]mgl32.Vec3 {
		for _, step := range steps {
			step()
		}
		m.frame++
		return shown
	}
}

func TestOptimisationsChangeNoPixel(t *testing.T) {
	onBothAPIs(t, kiln.Options{}, node(), func(r *rig) {
		for i, h := range halves {
			r.add(flat(h.color.Elem()), scene.At(float32(2*h.pixel-1), 0, h.z), scene.ItemOptions{Mask: 1 << i})
		}
		scripts := uint64(150)
		if r.Caps().Backend == "vulkan" {
			scripts = 20 // validation is slow
		}
		for seed := range scripts {
			source, next := randomScript(rand.New(rand.NewPCG(seed, 0)))
			r.check(r.SetWorkspace(r.parse(source)))
			for frame := range 4 {
				img := r.picture()
				for pixel, want := range next() {
					r.expectColor(fmt.Sprintf("seed %d, frame %d", seed, frame), img, pixel*(side-1), want.Mul(0.5))
				}
				r.Passes().Global("nothing", nil) // a rebuild must lose nothing
			}
			if r.t.Failed() {
				r.t.Fatal(source)
			}
		}
	})
}
