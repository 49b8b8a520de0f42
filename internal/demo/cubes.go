package demo

import (
	"cmp"
	"fmt"
	"image"
	"image/color"
	"math"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/hlms/pbs"
	"github.com/kiln-render/kiln/scene"
)

const (
	// MaxCubeMaterials is the limit of CubesOptions.Materials.
	MaxCubeMaterials = 4096
	// CubesFrameRate turns the seconds of a Step into the frame number that poses the cubes.
	CubesFrameRate = 60

	// sharedMaterials is how many materials the benchmark has in common with Ogre-Next's.
	sharedMaterials = 256
)

// CubesOptions size the benchmark scene.
type CubesOptions struct {
	// Items and Materials are 64 if 0. Cube i has material i % Materials.
	//
	// The first 64 materials need a shader each. Those up to 256 reuse these
	// shaders, and each one beyond needs its own, so 2,192 make 2,000 PSOs.
	Items, Materials int
	// Moving has Step turn every cube.
	Moving bool
	// Aspect is the picture's width over its height; 0 means 1.
	Aspect float32
}

// Cubes adds the benchmark scene to s: a square grid of cubes, all in view, lit
// by one light. With up to 256 materials it matches the scene that Ogre-Next is timed on.
func Cubes(s *scene.Scene, o CubesOptions) (*Demo, error) {
	o.Items, o.Materials, o.Aspect = cmp.Or(o.Items, 64), cmp.Or(o.Materials, 64), cmp.Or(o.Aspect, 1)
	switch {
	case o.Items < 0:
		return nil, fmt.Errorf("cubes: %d items: want at least 1", o.Items)
	case o.Materials < 0 || o.Materials > MaxCubeMaterials:
		return nil, fmt.Errorf("cubes: %d materials: want 1 to %d", o.Materials, MaxCubeMaterials)
	case o.Aspect < 0 || math.IsNaN(float64(o.Aspect)):
		return nil, fmt.Errorf("cubes: aspect %v: want more than 0", o.Aspect)
	}

	side := int(math.Ceil(math.Sqrt(float64(o.Items))))
	nodes, err := addGrid(s, o, side)
	if err != nil {
		return nil, err
	}
	sun := scene.Light{Color: mgl32.Vec3{1, 1, 1}, Intensity: math.Pi, NoShadows: true}
	if err := addLight(s, sun, mgl32.Vec3{}, mgl32.Vec3{-1, -2, -3}); err != nil {
		return nil, err
	}

	distance := float32(float64(side)/math.Tan(math.Pi/8))/min(o.Aspect, 1) + 1
	d := &Demo{
		Camera:     func(float64) scene.Orbit { return scene.Orbit{Phi: 90, Radius: distance} },
		Lens:       scene.Camera{FOV: math.Pi / 4, Near: distance / 4, Far: distance * 2},
		Aspect:     min(o.Aspect, 1),
		Bare:       true,
		Background: mgl32.Vec4{0.02, 0.03, 0.05, 1},
	}
	if o.Moving {
		d.Settled = math.Inf(1)
		d.Step = func(s *scene.Scene, seconds float64) error {
			pose := cubePose(seconds * CubesFrameRate)
			for _, node := range nodes {
				if err := s.SetRotation(node, pose); err != nil {
					return err
				}
			}
			return nil
		}
	}
	return d, nil
}

func defaultCubes(s *scene.Scene) (*Demo, error) { return Cubes(s, CubesOptions{}) }

func cubePose(frame float64) mgl32.Quat {
	return mgl32.QuatRotate(float32(0.6+0.02*frame), mgl32.Vec3{1, 1, 0}.Normalize())
}

// addGrid lays the cubes out 2 apart in the XY plane.
func addGrid(s *scene.Scene, o CubesOptions, side int) ([]scene.Node, error) {
	mesh, maps := cube(), newCubeMaps()
	datablocks := make([]*hlms.Datablock, min(o.Materials, o.Items))
	for i := range datablocks {
		datablocks[i] = maps.datablock(i)
	}
	nodes, pose := make([]scene.Node, o.Items), cubePose(0)
	for i := range nodes {
		t := scene.At(float32(i%side*2-(side-1)), float32(side-1-i/side*2), 0)
		t.Rotation = pose
		var err error
		if nodes[i], err = s.AddNode(scene.Node{}, t); err != nil {
			return nil, err
		}
		if _, err = s.AddItem(nodes[i], mesh, datablocks[i%o.Materials], scene.ItemOptions{}); err != nil {
			return nil, err
		}
	}
	return nodes, nil
}

func cube() *scene.Mesh {
	mesh := &scene.Mesh{Name: "cube"}
	for face := range uint32(6) {
		var normal, tangent mgl32.Vec3
		normal[face/2], tangent[(face/2+1)%3] = 1-float32(face%2*2), 1
		for corner := range 4 {
			u, v := float32(corner&1), float32(corner>>1)
			position := normal.Mul(0.5).Add(tangent.Mul(u - 0.5)).Add(normal.Cross(tangent).Mul(v - 0.5))
			mesh.Vertices = append(mesh.Vertices,
				gpu.Vertex{Position: position, Normal: normal, Tangent: tangent.Vec4(1), UV: mgl32.Vec2{u, v}})
		}
		for _, corner := range [...]uint32{0, 1, 2, 2, 1, 3} {
			mesh.Indices = append(mesh.Indices, face*4+corner)
		}
	}
	return mesh
}

// The bits of a cube material's index.
const (
	cubeBaseColorMap = 1 << iota
	cubeNormalMap
	cubeRoughnessMap
	cubeEmissiveMap
	cubeAlphaTest
	cubeAlphaBlend
	cubeTwoSided
	cubeMetalnessMap
	cubeOcclusionMap
	cubeSpecular
	cubeSheen
	cubeClearcoat
)

type cubeMaps struct {
	baseColor, normal, emissive, occlusion hlms.Map
	// Ogre-Next has two maps where glTF has two channels of one.
	roughness, metalness, both hlms.Map
}

func newCubeMaps() *cubeMaps {
	type texel = color.NRGBA
	checker := func(name string, srgb bool, even, odd texel) hlms.Map {
		img := image.NewNRGBA(image.Rect(0, 0, 4, 4))
		for i := range 16 {
			img.SetNRGBA(i%4, i/4, [...]texel{even, odd}[(i+i/4)%2])
		}
		texture := hlms.NewTexture(name, img, srgb)
		texture.NoMipmaps = true
		return hlms.Map{Texture: texture, Samplerblock: hlms.Samplerblock{WrapU: gpu.Clamp, WrapV: gpu.Clamp}}
	}
	rgb := func(r, g, b uint8) texel { return texel{R: r, G: g, B: b, A: 255} }
	return &cubeMaps{
		baseColor: checker("base", true, rgb(255, 255, 255), texel{R: 230, G: 120, B: 60, A: 64}),
		normal:    checker("normal", false, rgb(178, 128, 245), rgb(128, 77, 245)),
		emissive:  checker("glow", true, rgb(0, 0, 0), rgb(0, 160, 255)),
		occlusion: checker("occlusion", false, rgb(255, 255, 255), rgb(128, 128, 128)),
		roughness: checker("rough", false, rgb(255, 255, 255), rgb(255, 90, 255)),
		metalness: checker("metal", false, rgb(255, 255, 0), rgb(255, 255, 255)),
		both:      checker("rough and metal", false, rgb(255, 255, 0), rgb(255, 90, 255)),
	}
}

func (maps *cubeMaps) datablock(index int) *hlms.Datablock {
	has := func(bits int) bool { return index&bits == bits }
	m := dielectric(mgl32.Vec3{0.8, 0.8, 0.8}, 0.6)
	m.Name = fmt.Sprint("material", index)
	m.DoubleSided = has(cubeTwoSided)
	if has(cubeBaseColorMap) {
		m.BaseColorMap = maps.baseColor
	}
	if has(cubeNormalMap) {
		m.NormalMap = maps.normal
	}
	if has(cubeRoughnessMap) {
		m.MetallicRoughnessMap = maps.roughness
	}
	if has(cubeEmissiveMap) {
		m.Emissive, m.EmissiveMap = mgl32.Vec3{0.5, 0.5, 0.5}, maps.emissive
	}
	if has(cubeAlphaBlend) {
		m.BaseColor[3] = 0.6
	}
	if has(cubeAlphaTest) {
		m.Alpha, m.AlphaCutoff = hlms.Mask, 0.5*m.BaseColor[3]
	}
	switch {
	case index >= sharedMaterials:
		maps.extend(&m, has)
	case has(cubeMetalnessMap | cubeRoughnessMap):
		m.Metallic, m.MetallicRoughnessMap = 1, maps.both
	case has(cubeMetalnessMap):
		m.Metallic, m.MetallicRoughnessMap = 1, maps.metalness
	}

	db := m.Datablock()
	// Unlike glTF's, Ogre-Next's blending writes depth and goes with an alpha test.
	if has(cubeAlphaBlend) {
		db.Blendblock = hlms.AlphaBlend()
	}
	return db
}

// extend gives every bit a feature that changes the shader. Two-sidedness and
// the metalness map do not, so their bits get another.
func (maps *cubeMaps) extend(m *pbs.Material, has func(bits int) bool) {
	if has(cubeTwoSided) {
		m.Anisotropy = &pbs.Anisotropy{Strength: 0.5}
	}
	if has(cubeMetalnessMap) {
		m.Iridescence = &pbs.Iridescence{Factor: 1, IOR: 1.3, MaxThickness: 400}
	}
	if has(cubeOcclusionMap) {
		m.OcclusionMap = maps.occlusion
	}
	if has(cubeSpecular) {
		m.Specular = &pbs.Specular{Factor: 1, Color: mgl32.Vec3{1, 0.6, 0.3}}
	}
	if has(cubeSheen) {
		m.Sheen = &pbs.Sheen{Color: mgl32.Vec3{0.3, 0.2, 0.5}, Roughness: 0.5}
	}
	if has(cubeClearcoat) {
		m.Clearcoat = &pbs.Clearcoat{Factor: 1, Roughness: 0.1}
	}
}
