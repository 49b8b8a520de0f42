package gltf

import (
	"math"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/scene"
)

// camera returns that of a node, or nil after a warning.
func (l *loader) camera(index, node int) *scene.Camera {
	desc := &l.doc.Cameras[index]
	if m := l.motions[objectKey{"cameras", index}]; m != nil {
		l.controlNode(m, node, scene.Control{Camera: follow(m, desc.convert)})
	}
	camera := desc.convert()
	if camera == nil {
		l.warn(item("cameras", index), "the camera has no usable yfov or ymag, so it is left out")
	}
	return camera
}

// light returns that of a node, or nil after a warning.
func (l *loader) light(index, node int) *scene.Light {
	desc := &l.doc.Extensions.Punctual.Lights[index]
	if m := l.motions[objectKey{lightList, index}]; m != nil {
		l.controlNode(m, node, scene.Control{Light: follow(m, desc.convert)})
	}
	light := desc.convert()
	if light == nil {
		l.warn(item("extensions.KHR_lights_punctual.lights", index), "a light of unknown type %q is left out", desc.Type)
	}
	return light
}

// controlNode adds a node to a motion's one control, which is c if it has none yet.
func (l *loader) controlNode(m *motion, node int, c scene.Control) {
	if len(m.controls) == 0 {
		l.addControl(m, c)
	}
	nodes := &l.controls[m.controls[0]].Nodes
	*nodes = append(*nodes, node)
}

func (l *loader) addControl(m *motion, c scene.Control) {
	c.Parameters = len(m.parameters)
	for _, p := range m.parameters {
		c.Rest = append(c.Rest, p.rest)
	}
	m.controls, l.controls = append(m.controls, len(l.controls)), append(l.controls, c)
}

// convert returns nil for a camera that cannot see.
func (desc *cameraJSON) convert() *scene.Camera {
	camera, lens := &scene.Camera{Name: desc.Name}, desc.Perspective
	switch {
	case desc.Type == "orthographic" && desc.Orthographic != nil && desc.Orthographic.Ymag.float() != 0:
		lens = desc.Orthographic
		camera.OrthoHeight, camera.Aspect = mgl32.Abs(lens.Ymag.float()), mgl32.Abs((lens.Xmag / lens.Ymag).float())
	case desc.Type != "orthographic" && lens != nil && lens.Yfov > 0 && lens.Yfov < math.Pi:
		camera.FOV, camera.Aspect = lens.Yfov.float(), lens.AspectRatio.float()
	default:
		return nil
	}
	camera.Aspect = finiteDistance(camera.Aspect)
	camera.Near, camera.Far = finiteDistance(lens.Znear.float()), finiteDistance(lens.Zfar.float())
	if camera.Far <= camera.Near {
		camera.Far = 0
	}
	return camera
}

// convert returns nil for a light of an unknown type.
func (desc *lightJSON) convert() *scene.Light {
	light := &scene.Light{Color: desc.Color.or3(1, 1, 1), Intensity: max(desc.Intensity.or(1), 0), Range: finiteDistance(desc.Range.or(0))}
	if light.Color == (mgl32.Vec3{}) { // which a scene takes for white
		light.Intensity = 0
	}
	switch desc.Type {
	case "directional":
		light.Kind, light.Range = scene.Directional, 0
	case "point":
		light.Kind = scene.Point
	case "spot":
		light.Kind = scene.Spot
		light.OuterCone = mgl32.Clamp(desc.Spot.OuterConeAngle.or(math.Pi/4), 0, math.Pi/2)
		light.InnerCone = mgl32.Clamp(desc.Spot.InnerConeAngle.or(0), 0, light.OuterCone)
	default:
		return nil
	}
	return light
}
