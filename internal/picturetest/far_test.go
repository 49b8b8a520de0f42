package picturetest

import (
	"testing"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/internal/testkit/gltftest"
	"github.com/kiln-render/kiln/scene"
	"github.com/kiln-render/kiln/scene/gltf"
)

// earth is a place where floats are half a metre apart.
var earth = vec{4_510_023.37, 4_510_023.81, -1_234_567.29}

func TestAFarSceneLooksLikeANearOne(t *testing.T) {
	r := newRig(t)
	r.Settings.Camera, r.Settings.Shadows = scene.Camera{FOV: 0.5}, true
	at := func(origin vec) picture {
		r.clear()
		r.Settings.CameraOrigin = origin
		r.add(square(), matte(0.8).Datablock(), scene.At(0, 0, -0.4))
		r.add(sphere(), material(orange, 0, 0.3).Datablock(), scaled(scene.At(0.13, -0.21, 0), 0.3, 0.3, 0.3))
		r.add(square(), veil(grey(1), 0.5), scaled(scene.At(-0.6, 0.6, 0.2), 0.2, 0.2, 0.2))
		r.light(scene.Light{Kind: scene.Point, Intensity: 5}, vec{0.7, 0.9, 1.3})
		for _, node := range r.added {
			place, err := r.Scene().WorldMatrix64(node)
			r.check(err)
			r.check(r.Scene().SetTranslation64(node, place.Col(3).Vec3().Add(origin)))
		}
		return r.draw()
	}
	near := at(vec{})
	near.expectAlpha("the scene", 0, 0, 255)
	if db := psnr(near, at(earth)); !(db >= 50) {
		t.Errorf("the far picture scores %.1f dB", db)
	}
}

func TestAFilesFarTransformsKeepTheirDigits(t *testing.T) {
	type object = gltftest.Object
	r := newRig(t)
	r.Settings.ToneMap = kiln.ACES
	// place puts a quad in the file, and returns where it ends up.
	draw := func(place func(f *gltftest.File, quad object) vec) picture {
		f := gltftest.New()
		material := f.Add("materials", object{"extensions": object{"KHR_materials_unlit": object{}}})
		r.Settings.CameraOrigin = place(f, object{"mesh": f.Mesh(f.Quad().With("material", material)), "scale": grey(0.3)})
		model, err := gltf.Load(t.Context(), f.Write(t, "far.glb"), gltf.Options{})
		r.check(err)
		r.clear()
		_, err = r.Scene().AddScene(model, 0, r.node(scene.Transform{}))
		r.check(err)
		return r.draw()
	}
	want := draw(func(f *gltftest.File, quad object) vec {
		f.Show(quad)
		return vec{}
	})
	want.expect("the quad", 0, 0, grey(1), 1)
	for name, place := range map[string]func(*gltftest.File, object) vec{
		"a far node": func(f *gltftest.File, quad object) vec {
			f.Show(quad.With("translation", earth))
			return earth
		},
		"a far matrix above": func(f *gltftest.File, quad object) vec {
			f.Show(object{"children": []int{f.Add("nodes", quad)}, "matrix": [16]float64{0: 1, 5: 1, 10: 1, 12: earth[0], earth[1], earth[2], 1}})
			return earth
		},
		"a parent that cancels": func(f *gltftest.File, quad object) vec {
			f.Show(object{"children": []int{f.Add("nodes", quad.With("translation", earth))}, "translation": vec{0.2, 0, 0}.Sub(earth)})
			return vec{0.2, 0, 0}
		},
		"a turned parent": func(f *gltftest.File, quad object) vec {
			child := f.Add("nodes", quad.With("translation", earth).With("rotation", mgl32.Vec4{0, 0, -0.6, 0.8}))
			f.Show(object{"children": []int{child}, "rotation": []float64{0, 0, 0.6, 0.8}})
			return vec{0.28*earth[0] - 0.96*earth[1], 0.96*earth[0] + 0.28*earth[1], earth[2]}
		},
		"another object at zero": func(f *gltftest.File, quad object) vec {
			f.Show(object{"mesh": quad["mesh"]})
			f.Show(quad.With("translation", earth))
			return earth
		},
	} {
		if db := psnr(want, draw(place)); !(db >= 50) {
			t.Errorf("%s scores %.1f dB", name, db)
		}
	}
}
