package picturetest

import (
	"testing"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/compositor"
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/hlms/unlit"
	"github.com/kiln-render/kiln/scene"
)

func bothSides(c vec) *hlms.Datablock {
	return unlit.Material{Color: single(c).Vec4(1), DoubleSided: true}.Datablock()
}

var depthRed, depthGreen = vec{1, 0, 0}, vec{0, 1, 0}

func TestCloseSurfacesAndSmallObjects(t *testing.T) {
	// Users' code turns the exact path off, and so tests what GL 4.1 alone gets.
	for _, options := range []kiln.Options{{}, {Listeners: []hlms.Listener{{Name: "any"}}}} {
		r := newRigWith(t, options)
		for _, camera := range []scene.Camera{{Near: 1e-3, Far: 1e6}, {Near: 1e-3, Far: 1e7, OrthoHeight: 5}} {
			r.clear()
			r.Settings.Camera, r.Settings.CameraWorld = camera, scene.Orbit{Theta: 20, Phi: 90, Radius: 30}.World()
			// Whichever way a tie goes, one half would show it.
			green, red := bothSides(depthGreen), bothSides(depthRed)
			r.add(square(), green, scaled(scene.At(0, 10, 0.01), 10, 10, 1))
			r.add(square(), red, scaled(scene.At(0, 0, 0), 10, 20, 1))
			r.add(square(), bothSides(depthGreen), scaled(scene.At(0, -10, 0.01), 10, 10, 1))
			p := r.draw()
			for i := range 100 {
				p.expect("a decal", float64(i%10)/10-0.45, float64(i/10)/10-0.45, depthGreen, 1)
			}
		}

		r.clear()
		r.Settings.Camera, r.Settings.CameraWorld = scene.Camera{}, scene.Orbit{Phi: 90, Radius: 0.3}.World()
		r.add(sphere(), bothSides(depthRed), scaled(scene.At(0, 0, 0), 1e5, 1e5, 1e5))
		r.add(square(), bothSides(depthGreen), scaled(scene.At(0, 0, 0), 0.05, 0.05, 1))
		p := r.draw()
		p.expect("a small object", 0, 0, depthGreen, 1)
		p.expect("the dome around it", 0.9, 0.9, depthRed, 1)
	}
}

func TestUsersSeeDepthRiseWithDistance(t *testing.T) {
	r := newRig(t)
	r.Settings.Camera = scene.Camera{OrthoHeight: 1, Near: 4, Far: 6}
	behind := func(change func(*hlms.Datablock)) picture {
		r.show(bothSides(depthRed))
		d := bothSides(depthGreen)
		change(d)
		r.add(square(), d, scene.At(0, 0, -0.5))
		return r.draw()
	}
	piece := func(hook, text string) func(*hlms.Datablock) {
		return func(d *hlms.Datablock) { d.SetPiece(hook, text) }
	}
	behind(func(*hlms.Datablock) {}).expect("hidden", 0, 0, depthRed, 1)
	behind(piece("custom_vs_posExecution", "gl_Position.z -= 0.6 * gl_Position.w;")).expect("a bias", 0, 0, depthGreen, 1)
	p := behind(piece("custom_ps_posExecution", "if (vUV.x < 0.5) gl_FragDepth = 0.4; outColor.rgb = vec3(gl_FragCoord.z);"))
	p.expect("a written depth, and a read one", -0.5, 0, grey(0.75), 1)
	p.expect("an unwritten depth", 0.5, 0, depthRed, 1)

	r.show(bothSides(depthRed))
	through := bothSides(depthGreen)
	through.Macroblock.Depth = gpu.Depth{Compare: gpu.Greater}
	_, err := r.Scene().AddItem(r.node(scene.At(1, 0, -0.5)), square(), through, scene.ItemOptions{Queue: 200})
	r.check(err)
	r.draw().expect("a test for what is farther", 0.5, 0, depthGreen, 1)

	cut, err := compositor.ParseWorkspace("cut", []byte(`
		compositor_node N { in 0 out
			target out { pass render_scene { load { all clear
				clear_depth 0.6 } } } }
		workspace W { connect_output N 0 }`), nil)
	r.check(err)
	r.check(r.SetWorkspace(cut))
	r.clear()
	r.add(square(), bothSides(depthGreen), scene.At(-1, 0, 0))
	r.add(square(), bothSides(depthRed), scene.At(1, 0, -0.5))
	p = r.draw()
	p.expect("nearer than clear_depth", -0.5, 0, depthGreen, 1)
	p.expect("farther than clear_depth", 0.5, 0, vec{}, 1)
}
