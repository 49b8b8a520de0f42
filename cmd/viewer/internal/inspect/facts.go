// Package inspect lists what is in a model, for "viewer inspect" and for the
// window's inspector. It needs no GPU.
package inspect

import (
	"maps"
	"math"
	"slices"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/internal/material"
	"github.com/kiln-render/kiln/scene"
)

// Facts is what a model holds. Scripts rely on its keys. Nodes, scenes, animations
// and variants have their indices in the model; the rest are in order of first use.
type Facts struct {
	Scenes       []Scene     `json:"scenes"`
	DefaultScene int         `json:"default_scene"`
	Nodes        []Node      `json:"nodes"`
	Meshes       []Mesh      `json:"meshes"`
	Materials    []Material  `json:"materials"`
	Textures     []Texture   `json:"textures"`
	Animations   []Animation `json:"animations"`
	Variants     []string    `json:"variants"`
	// Triangles counts those of every node, and of each of its instances.
	Triangles int       `json:"triangles"`
	Warnings  []Warning `json:"warnings"`

	meshes    map[*scene.Mesh]int
	materials map[*hlms.Datablock]int
	textures  map[*hlms.Texture]int
}

// Scene is a set of root nodes.
type Scene struct {
	Name  string `json:"name"`
	Roots []int  `json:"roots"`
}

// Node is a place in the hierarchy.
type Node struct {
	Name string `json:"name"`
	// Parent is -1 for a root.
	Parent     int         `json:"parent"`
	Children   []int       `json:"children"`
	Primitives []Primitive `json:"primitives"`
	Instances  int         `json:"instances,omitempty"`
	Joints     int         `json:"joints,omitempty"`
	Hidden     bool        `json:"hidden,omitempty"`
	// Camera is the name that --camera takes, and Light a kind, such as "spot".
	Camera *string `json:"camera,omitempty"`
	Light  string  `json:"light,omitempty"`
}

// Primitive has indices in Facts.Meshes and Facts.Materials.
type Primitive struct {
	Mesh     int `json:"mesh"`
	Material int `json:"material"`
}

// Mesh is the geometry of one primitive.
type Mesh struct {
	Name         string `json:"name"`
	Topology     string `json:"topology"`
	Vertices     int    `json:"vertices"`
	Triangles    int    `json:"triangles"`
	MorphTargets int    `json:"morph_targets"`
	Skinned      bool   `json:"skinned"`
}

// Material is a datablock.
type Material struct {
	Name string `json:"name"`
	Type string `json:"type"`
	// Alpha is "opaque", "mask" or "blend".
	Alpha       string                `json:"alpha"`
	DoubleSided bool                  `json:"double_sided"`
	Maps        []Map                 `json:"maps"`
	Properties  map[string]int32      `json:"properties"`
	Uniforms    map[string]mgl32.Vec4 `json:"uniforms"`
}

// Map is a sampler, with an index in Facts.Textures.
type Map struct {
	Name    string `json:"name"`
	Texture int    `json:"texture"`
}

// Texture is an image, as colour or as data.
type Texture struct {
	Name   string `json:"name"`
	Width  int    `json:"width"`
	Height int    `json:"height"`
	SRGB   bool   `json:"srgb"`
	// Compression is the block format that it is stored in, if any.
	Compression string `json:"compression,omitempty"`
}

// Animation is a clip.
type Animation struct {
	Name     string  `json:"name"`
	Duration float32 `json:"duration"`
	Channels int     `json:"channels"`
}

// Warning is a scene.Warning.
type Warning struct {
	Path    string `json:"path"`
	Message string `json:"message"`
}

// Of lists what is in a model that a scene accepts. No list is nil, so that
// scripts can loop over each.
func Of(m *scene.Model) *Facts {
	f := &Facts{
		Scenes: []Scene{}, DefaultScene: m.DefaultScene, Nodes: make([]Node, len(m.Nodes)), Meshes: []Mesh{}, Materials: []Material{},
		Textures: []Texture{}, Animations: []Animation{}, Variants: append([]string{}, m.Variants...), Warnings: []Warning{},
		meshes: map[*scene.Mesh]int{}, materials: map[*hlms.Datablock]int{}, textures: map[*hlms.Texture]int{},
	}
	for _, s := range m.Scenes {
		f.Scenes = append(f.Scenes, Scene{s.Name, append([]int{}, s.Roots...)})
	}
	for i := range m.Nodes {
		f.Nodes[i] = f.node(&m.Nodes[i])
	}
	for i, n := range m.Nodes {
		for _, child := range n.Children {
			f.Nodes[child].Parent = i
		}
	}
	for _, a := range m.Animations {
		f.Animations = append(f.Animations, animation(a))
	}
	for _, w := range m.Warnings {
		f.Warnings = append(f.Warnings, Warning(w))
	}
	return f
}

func (f *Facts) node(n *scene.ModelNode) Node {
	node := Node{
		Name: n.Name, Parent: -1, Children: append([]int{}, n.Children...), Primitives: []Primitive{},
		Instances: len(n.Instances), Hidden: n.Hidden,
	}
	if n.Skin != nil {
		node.Joints = len(n.Skin.Joints)
	}
	if n.Camera != nil {
		node.Camera = &n.Camera.Name
	}
	if n.Light != nil {
		node.Light = [...]string{"directional", "point", "spot"}[n.Light.Kind]
	}
	for _, p := range n.Primitives {
		primitive := Primitive{Mesh: enlist(&f.Meshes, f.meshes, p.Mesh, mesh), Material: f.MaterialOf(p.Datablock)}
		node.Primitives = append(node.Primitives, primitive)
		f.Triangles += f.Meshes[primitive.Mesh].Triangles * max(node.Instances, 1)
		for _, variant := range slices.Sorted(maps.Keys(p.Variants)) {
			f.MaterialOf(p.Variants[variant])
		}
	}
	return node
}

// enlist returns the index of a thing's description, and adds that the first time.
func enlist[T comparable, D any](list *[]D, indices map[T]int, thing T, describe func(T) D) int {
	index, known := indices[thing]
	if !known {
		index, indices[thing] = len(*list), len(*list)
		*list = append(*list, describe(thing))
	}
	return index
}

func mesh(m *scene.Mesh) Mesh {
	facts := Mesh{Name: m.Name, Topology: m.Topology.String(), Vertices: len(m.Vertices), MorphTargets: len(m.Targets), Skinned: len(m.Skin) > 0}
	if m.Topology == gpu.Triangles {
		facts.Triangles = len(m.Indices) / 3
	}
	return facts
}

// MaterialOf returns a datablock's index in Materials. It adds one that is not
// the model's, such as the copy that an animation changes.
func (f *Facts) MaterialOf(d *hlms.Datablock) int {
	return enlist(&f.Materials, f.materials, d, f.material)
}

func (f *Facts) material(d *hlms.Datablock) Material {
	m := Material{
		Name: d.Name, Type: d.Type, Alpha: "opaque", DoubleSided: d.Macroblock.Cull == gpu.CullNone,
		Maps: []Map{}, Properties: map[string]int32{}, Uniforms: map[string]mgl32.Vec4{},
	}
	if d.Blendblock != (hlms.Blendblock{}) {
		m.Alpha = "blend"
	} else if d.Properties[material.AlphaTest] != 0 {
		m.Alpha = "mask"
	}
	maps.Copy(m.Properties, d.Properties)
	for _, u := range d.Uniforms {
		m.Uniforms[u.Name] = mgl32.Vec4{finite(u.Value[0]), finite(u.Value[1]), finite(u.Value[2]), finite(u.Value[3])}
	}
	for _, b := range d.Textures {
		if b.Texture != nil {
			m.Maps = append(m.Maps, Map{b.Name, enlist(&f.Textures, f.textures, b.Texture, texture)})
		}
	}
	return m
}

// finite returns the nearest number that JSON has.
func finite(x float32) float32 {
	if math.IsNaN(float64(x)) {
		return 0
	}
	return mgl32.Clamp(x, -math.MaxFloat32, math.MaxFloat32)
}

func texture(t *hlms.Texture) Texture {
	facts := Texture{Name: t.Name, Width: t.Width, Height: t.Height, SRGB: t.SRGB}
	if t.Blocks != gpu.NoFormat {
		facts.Compression = t.Blocks.String()
	}
	return facts
}

func animation(a scene.Animation) Animation {
	facts := Animation{Name: a.Name, Channels: len(a.Channels)}
	for _, c := range a.Channels {
		facts.Duration = max(facts.Duration, c.Times[len(c.Times)-1])
	}
	return facts
}
