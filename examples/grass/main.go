// Grass is an Hlms type that is more than templates. It derives a property from each
// datablock, writes part of its shader on a worker, and gives each of 2,500 tufts data of
// its own, in one draw. It writes picture.png.
package main

import (
	"embed"
	"fmt"
	"io/fs"
	"math"
	"math/rand/v2"
	"strings"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/examples/internal/example"
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/hlms/template"
	"github.com/kiln-render/kiln/scene"
)

//go:embed grass
var files embed.FS

type tuft struct {
	place   mgl32.Vec2
	dryness float32
}

// meadow is the game's own state. Tufts are found by scene.Item.Index.
type meadow struct {
	tufts  map[int]tuft
	walker mgl32.Vec2
}

func (m *meadow) hlmsType() hlms.Type {
	return hlms.Type{
		Name: "Grass", Templates: template.Folder{Name: "grass", FS: example.Must(fs.Sub(files, "grass"))},

		// A stronger wind has more gusts in it, and still air costs nothing.
		PrepareRenderableHash: func(h *hlms.Hlms, r hlms.Renderable) {
			wind, _ := r.Datablock.Uniform("wind")
			h.SetProperty("grass_gusts", int32(math.Ceil(float64(wind.Len())*8)), hlms.NoTid)
		},

		CacheKey: "1",
		PreGenerate: func(h *hlms.Hlms, _ hlms.Halves, tid hlms.Tid) {
			var sum strings.Builder
			for gust := range h.Property("grass_gusts", tid) {
				pace := math.Pow(math.Phi, float64(gust)) // so that they never fall into step
				fmt.Fprintf(&sum, " + sin( phase * %f ) * %f", pace, 0.5/pace)
			}
			h.SetPiece("grass_sway", "0.5"+sum.String(), tid)
		},

		ItemData: 1,
		FillItem: func(item hlms.Item, data []mgl32.Vec4) {
			t := m.tufts[item.Index]
			away := t.place.Sub(m.walker)
			trodden := min(max(3-3*away.Len(), 0), 1)
			data[0] = away.Mul(trodden/max(away.Len(), 1e-3)).Vec4(trodden, max(t.dryness, trodden))
		},
	}
}

// blades returns a tuft, with the height along each blade in its UV.
func blades() *scene.Mesh {
	mesh := &scene.Mesh{Name: "tuft"}
	for blade := range 5 {
		turn := mgl32.Rotate3DY(float32(blade) * 2.4)
		for _, p := range []mgl32.Vec3{{-0.015, 0, 0.03}, {0.015, 0, 0.03}, {0, 0.4, 0.1}} {
			mesh.Indices = append(mesh.Indices, uint32(len(mesh.Vertices)))
			mesh.Vertices = append(mesh.Vertices, gpu.Vertex{Position: turn.Mul3x1(p), UV: mgl32.Vec2{0, p.Y() / 0.4}})
		}
	}
	return mesh
}

func main() {
	m := &meadow{tufts: map[int]tuft{}, walker: mgl32.Vec2{1, 0}}
	grass := &hlms.Datablock{Name: "grass", Type: "Grass", Macroblock: hlms.Macroblock{Cull: gpu.CullNone}}
	grass.SetProperty("custom_vs_uniforms", 1)
	grass.SetUniform("wind", mgl32.Vec4{0.2, 0.1})

	options := kiln.Options{Types: []hlms.Type{m.hlmsType()}}
	options.Settings.Background = mgl32.Vec4{0.02, 0.015, 0.01, 1}
	options.Settings.CameraWorld = scene.Orbit{Phi: 50, Radius: 5}.World()
	example.Picture(options, func(r *kiln.Renderer) {
		mesh, random := blades(), rand.New(rand.NewPCG(1, 2))
		for range 2500 {
			t := tuft{mgl32.Vec2{random.Float32()*6 - 3, random.Float32()*4 - 2}, random.Float32() / 4}
			node := example.Must(r.Scene().AddNode(scene.Node{}, scene.At(t.place.X(), 0, t.place.Y())))
			m.tufts[example.Must(r.Scene().AddItem(node, mesh, grass, scene.ItemOptions{})).Index()] = t
		}
	})
}
