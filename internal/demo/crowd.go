package demo

import (
	"fmt"
	"math"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/scene"
)

// A crowd's animations.
const (
	Sway = iota
	Scuttle
)

const (
	// CrowdJoints is how many each character has.
	CrowdJoints = legs * legJoints

	legs, legJoints = 5, 6
	boneLength      = 0.2
	crowdSpacing    = 3
)

// Crowd adds so many starfish on a square of ground, under a sun. Each plays
// Scuttle in its own time, and the camera looks across them, so shadows need three cascades.
func Crowd(s *scene.Scene, characters int) (*Demo, error) {
	side, model := int(math.Ceil(math.Sqrt(float64(characters)))), starfish()
	width := float32(side * crowdSpacing)
	for i := range characters {
		in, err := addModel(s, model, scene.At(float32(i%side*crowdSpacing)-width/2, 0.5, float32(i/side*crowdSpacing)-width/2))
		if err == nil {
			err = in.Play(Scuttle)
		}
		if err != nil {
			return nil, err
		}
		in.Seek(float64(i) * 0.618)
	}
	sand := dielectric(rgb{0.5, 0.42, 0.3}, 0.9)
	ground := scene.Transform{Translation: mgl32.Vec3{0, -0.5, 0}, Scale: mgl32.Vec3{1.2*width + 6, 1, 1.2*width + 6}}
	if _, err := addModel(s, rigid(scene.Primitive{Mesh: cube(), Datablock: sand.Datablock()}), ground); err != nil {
		return nil, err
	}
	if err := addLight(s, scene.Light{Intensity: math.Pi}, mgl32.Vec3{}, mgl32.Vec3{-1, -2, -1}); err != nil {
		return nil, err
	}
	return &Demo{
		Camera: func(float64) scene.Orbit { return scene.Orbit{Theta: 20, Phi: 82, Radius: 0.6*width + 4} },
		Lens:   scene.Camera{FOV: math.Pi / 3}, Aspect: 1, Settled: math.Inf(1), Shadows: true, Background: backdrop,
	}, nil
}

// starfish is skinned to legs of bones, and its animations turn every one.
func starfish() *scene.Model {
	mesh, skin, red := &scene.Mesh{Name: "starfish"}, new(scene.Skin), dielectric(rgb{0.8, 0.2, 0.1}, 0.6)
	m := &scene.Model{
		Name:       "starfish",
		Nodes:      []scene.ModelNode{{Primitives: []scene.Primitive{{Mesh: mesh, Datablock: red.Datablock()}}, Skin: skin}},
		Animations: []scene.Animation{Sway: {Name: "sway"}, Scuttle: {Name: "scuttle"}},
	}
	for joint := range CrowdJoints {
		leg, bone, node := float64(joint/legJoints), float32(joint%legJoints), len(m.Nodes)
		heading := mgl32.QuatRotate(float32(2*math.Pi*leg/legs), mgl32.Vec3{0, 1, 0})
		parent, rest := node-1, scene.At(boneLength, 0, 0)
		if bone == 0 {
			parent, rest.Translation, rest.Rotation = 0, mgl32.Vec3{}, heading
		}
		m.Nodes[parent].Children = append(m.Nodes[parent].Children, node)
		m.Nodes = append(m.Nodes, scene.ModelNode{Name: fmt.Sprint("joint ", joint), Transform: rest})

		bind := heading.Mat4().Mul4(mgl32.Translate3D(bone*boneLength, 0, 0))
		skin.Joints, skin.InverseBind = append(skin.Joints, node), append(skin.InverseBind, bind.Inv())
		addBone(mesh, uint16(joint), bind, 0.2-0.03*bone)
		for animation, axis := range [...]mgl32.Vec3{Sway: {0, 1, 0}, Scuttle: {0, 0, 1}} {
			m.Animations[animation].Channels = append(m.Animations[animation].Channels, cycle(node, scene.Rotation, func(phase float64) []float32 {
				q := rest.Rotation.Mul(mgl32.QuatRotate(float32(0.25*math.Sin(phase+2*leg-float64(bone)/2)), axis))
				return append(q.V[:], q.W)
			}))
		}
	}
	return m
}

// addBone adds a box that follows one joint.
func addBone(mesh *scene.Mesh, joint uint16, bind mgl32.Mat4, thickness float32) {
	box := cube()
	for _, index := range box.Indices {
		mesh.Indices = append(mesh.Indices, uint32(len(mesh.Vertices))+index)
	}
	for _, v := range box.Vertices {
		x, y, z := v.Position.Elem()
		v.Position = mgl32.TransformCoordinate(mgl32.Vec3{(1.2*x + 0.5) * boneLength, y * thickness, z * thickness}, bind)
		v.Normal, v.Tangent = mgl32.TransformNormal(v.Normal, bind), mgl32.TransformNormal(v.Tangent.Vec3(), bind).Vec4(1)
		mesh.Vertices = append(mesh.Vertices, v)
		mesh.Skin = append(mesh.Skin, gpu.VertexSkin{Joints: [4]uint16{joint}, Weights: mgl32.Vec4{1}})
	}
}
