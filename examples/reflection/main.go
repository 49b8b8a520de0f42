// Reflection hangs a mirror ball over a glTF model, and draws a cube map for it in
// every frame. It writes picture.png.
package main

import (
	_ "embed"
	"math"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/compositor"
	"github.com/kiln-render/kiln/examples/internal/example"
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms/unlit"
	"github.com/kiln-render/kiln/scene"
)

//go:embed probe.compositor
var script []byte

// A cube is left-handed, so z changes sign.
const reflect = `{
	vec3 ray = reflect( vPosition * pass.eye.w - pass.eye.xyz, normalize( vNormal ) );
	outColor.rgb = texture( probe, vec3( ray.xy, -ray.z ) ).rgb;
}`

func ball(radius float32) *scene.Mesh {
	const n = 32
	mesh := &scene.Mesh{Name: "ball"}
	for i := range uint32(n * n) {
		normal := mgl32.SphericalToCartesian(1, math.Pi*float32(i/n)/(n-1), 2*math.Pi*float32(i%n)/(n-1))
		mesh.Vertices = append(mesh.Vertices, gpu.Vertex{Position: normal.Mul(radius), Normal: normal})
		if i >= n && i%n > 0 {
			mesh.Indices = append(mesh.Indices, i-n-1, i-1, i, i-n-1, i, i-n)
		}
	}
	return mesh
}

func main() {
	model := example.Model()
	mirror := unlit.Material{Color: mgl32.Vec4{1, 1, 1, 1}}.Datablock()
	mirror.SetPiece("custom_ps_uniformDeclaration", "uniform samplerCube probe;")
	mirror.SetPiece("custom_ps_posExecution", reflect)

	workspace := example.Must(compositor.ParseWorkspace("probe.compositor", script, nil))
	example.Picture(kiln.Options{Workspace: workspace}, func(r *kiln.Renderer) {
		s := r.Scene()
		example.Must(s.Add(model))
		s.Update(nil) // for the bounds
		bounds := s.Bounds()
		radius := bounds.Radius() / 2
		x, y, z := bounds.Center().X(), bounds.Max.Y()+radius, bounds.Center().Z()
		example.Must(s.AddItem(example.Must(s.AddNode(scene.Node{}, scene.At(x, y, z))), ball(radius), mirror, scene.ItemOptions{Queue: 20}))
		example.Check(r.SetPassCamera("probe", compositor.Camera{World: mgl32.Translate3D(x, y, z)}))
	})
}
