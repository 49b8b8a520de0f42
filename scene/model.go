package scene

import (
	"slices"

	"github.com/go-gl/mathgl/mgl32"
	"github.com/go-gl/mathgl/mgl64"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
)

// Model is a loaded file: a hierarchy that can be added to scenes any number of
// times. It must not change once added.
type Model struct {
	Name  string
	Nodes []ModelNode
	// Scenes are alternative sets of root nodes. With none, every node is shown.
	Scenes       []ModelScene
	DefaultScene int
	Animations   []Animation
	// Controls let animations move lights, cameras and materials.
	Controls []Control
	// Variants names the material variants.
	Variants []string
	// Warnings say what the loader mended or left out. An image that later fails
	// to decode is only logged.
	Warnings []Warning
}

// Warning is a fault in a file that did not stop it from loading.
type Warning struct {
	// Path is the place in the file, such as "meshes[2].primitives[0]".
	Path    string
	Message string
}

// FindAnimation returns the index of the first animation with this name.
func (m *Model) FindAnimation(name string) (int, bool) {
	i := slices.IndexFunc(m.Animations, func(a Animation) bool { return a.Name == name })
	return i, i >= 0
}

// ModelScene is a set of root nodes, as indices in Model.Nodes.
type ModelScene struct {
	Name  string
	Roots []int
}

// ModelNode is a node of a model.
type ModelNode struct {
	Name      string
	Transform Transform
	// Precise, unless nil, is Transform's matrix in double precision. A part of it
	// counts only while Transform agrees.
	Precise *mgl64.Mat4
	// Children are indices in Model.Nodes.
	Children   []int
	Primitives []Primitive
	// Instances, if any, repeat the primitives, each relative to the node.
	Instances []Transform
	Skin      *Skin
	// Weights are those of the primitives' morph targets.
	Weights []float32
	Camera  *Camera
	Light   *Light
	// Hidden hides the primitives and lights of the node and its subtree, but not their cameras.
	Hidden bool
}

// Primitive is a mesh with its material.
type Primitive struct {
	Mesh      *Mesh
	Datablock *hlms.Datablock
	// Variants replaces Datablock, by index in Model.Variants.
	Variants map[int]*hlms.Datablock
}

// Skin binds a mesh's joint numbers to nodes.
type Skin struct {
	// Joints are indices in Model.Nodes.
	Joints []int
	// InverseBind has one matrix for each joint, or none if all are the identity.
	InverseBind []mgl32.Mat4
}

// Mesh is indexed geometry. Once a scene holds it, follow each edit with [Scene.SetMesh].
type Mesh struct {
	Name     string
	Topology gpu.Topology
	Vertices []gpu.Vertex
	// Extras and Skin are empty, or as long as Vertices.
	Extras  []gpu.VertexExtra
	Skin    []gpu.VertexSkin
	Indices []uint32
	Targets []MorphTarget
	// Blends let a vertex follow more than four joints. Each is a weighted sum of
	// a skin's joints, and acts as one. In Skin they are numbered first, and the
	// skin's own joints after them.
	Blends [][]JointWeight
}

// JointWeight is a part of a blend.
type JointWeight struct {
	// Joint is an index in Skin.Joints.
	Joint  uint16
	Weight float32
}

// MorphTarget holds displacements. Each slice is empty, or as long as the vertices.
type MorphTarget struct {
	Positions, Normals, Tangents []mgl32.Vec3
	// Colors, and UV sets after the first, need Mesh.Extras.
	Colors []mgl32.Vec4
	UVs    [4][]mgl32.Vec2
}

// Transform scales, then rotates, then translates. Rotation need not have unit
// length, and a zero Rotation is the identity.
//
// Scene.AddNode and Scene.SetTransform take a zero Scale for one that was left
// out, unless Scene.Transform gave it, so the zero Transform is the identity.
// In a Model, beside a Rotation, it is meant, as in a glTF file, and hides the
// node and its subtree.
type Transform struct {
	Translation mgl32.Vec3
	Rotation    mgl32.Quat
	Scale       mgl32.Vec3
}

// At returns a transform that only translates.
func At(x, y, z float32) Transform {
	return Transform{Translation: mgl32.Vec3{x, y, z}, Rotation: mgl32.QuatIdent(), Scale: mgl32.Vec3{1, 1, 1}}
}

// Animation is a set of channels that play together.
type Animation struct {
	Name     string
	Channels []Channel
}

// Channel animates one property of a node, or one parameter of a control.
type Channel struct {
	// Node is an index in Model.Nodes.
	Node          int
	Path          Path
	Interpolation Interpolation
	// Times are in seconds and do not fall.
	Times []float32
	// Values are laid out as in glTF: rotations are x, y, z, w, and a cubic key
	// is in-tangent, value, out-tangent.
	Values []float32
	// Control is an index in Model.Controls, and Parameter is one of its own, or a morph target.
	Control, Parameter int
}

// Path is an animated property.
type Path uint8

// The animated properties.
const (
	Translation Path = iota
	Rotation
	Scale
	Weights
	// Weight is that of the one morph target Channel.Parameter.
	Weight
	// Visibility hides the node, as ModelNode.Hidden does, while it is 0.
	Visibility
	// Controlled is a parameter of Channel.Control, and has no node.
	Controlled
)

// Interpolation says how a channel moves between keys.
type Interpolation uint8

// The interpolations.
const (
	Linear Interpolation = iota
	Step
	CubicSpline
)

// Camera is a lens. It looks along its node's -Z, with +Y up.
type Camera struct {
	Name string
	// FOV is vertical, in radians; 0 means 45 degrees.
	FOV float32
	// OrthoHeight, if not 0, makes it orthographic and is half the view's height.
	OrthoHeight float32
	// Near and Far of 0 are fitted to the scene.
	Near, Far float32
	// Aspect, unless 0, is the width over the height of the camera's own frame. A
	// narrower picture shows more above and below, so that it holds the whole frame.
	Aspect float32
}

// LightKind is the shape of a light.
type LightKind uint8

// The kinds of light.
const (
	Directional LightKind = iota
	Point
	Spot
)

// Light is a KHR_lights_punctual light. It shines along its node's -Z.
type Light struct {
	Kind LightKind
	// Color of zero is white. An Intensity of 0 switches a light off.
	Color mgl32.Vec3
	// Intensity is in lux for a directional light, and otherwise in candela.
	Intensity float32
	// Range of 0 is unlimited.
	Range float32
	// InnerCone and OuterCone are a spot light's half angles, in radians.
	InnerCone, OuterCone float32
	NoShadows            bool
	// Mask must share a bit with a pass's light_visibility_mask. 0 means all bits.
	Mask uint32
}
