package picturetest

import (
	"image/color"
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/hlms/pbs"
	"github.com/kiln-render/kiln/hlms/unlit"
	"github.com/kiln-render/kiln/scene"
)

// mean returns the linear green of the 9x9 pixels around a point.
func (p picture) mean(x, y float64) (sum float64) {
	for i := range 81 {
		sum += fromSRGB(p.at(x+float64(i%9-4)*2/size, y+float64(i/9-4)*2/size).G)
	}
	return sum / 81
}

// shadowOf draws a wall that the shadow of a square fills, and returns the share of
// the light that reaches its left and its right. The square itself is out of view.
func (r *rig) shadowOf(d *hlms.Datablock) (left, right float64) {
	r.t.Helper()
	r.Settings.Shadows = true
	r.show(matte(1).Datablock())
	r.add(square(), d, scene.At(0, 3, 3))
	r.light(scene.Light{Intensity: math.Pi * math.Sqrt2}, vec{0, 1, 1})
	p := r.draw()
	return p.mean(-0.5, 0), p.mean(0.5, 0)
}

func TestShadowsFollowWhatCovers(t *testing.T) {
	halves := func(srgb bool, left, right color.NRGBA) hlms.Map {
		m := paint(2, 2, srgb, func(x, _ int) color.NRGBA { return [...]color.NRGBA{left, right}[x] })
		m.Samplerblock = gpu.Sampler{Min: gpu.Nearest, Mag: gpu.Nearest}
		return m
	}
	edited := func(edit func(m *pbs.Material)) *hlms.Datablock {
		m := matte(1)
		edit(&m)
		return m.Datablock()
	}
	dissolving := matte(1).Datablock()
	dissolving.SetUniform("gone", mgl32.Vec4{0.5})
	noise := halves(false, color.NRGBA{R: 50}, color.NRGBA{R: 200})
	dissolving.Textures = append(dissolving.Textures, hlms.TextureBinding{Name: "noise", Texture: noise.Texture, Samplerblock: noise.Samplerblock})
	dissolving.SetPiece("custom_ps_posMaterialLoad", "if (texture(noise, vUV).r < material.gone.x && vPosition.y > 1.0) discard; pixel.emissive += pixel.normal;")
	fading := unlit.Material{Color: mgl32.Vec4{1, 1, 1, 1}, Alpha: hlms.Blend}.Datablock()
	fading.SetPiece("custom_ps_posExecution", "outColor.a = step(0.5, vUV.x) * 0.5;")

	r := newRig(t)
	for name, c := range map[string]struct {
		d           *hlms.Datablock
		left, right float64
	}{
		"blended": {edited(func(m *pbs.Material) {
			m.Alpha, m.BaseColor[3], m.BaseColorMap = hlms.Blend, 0.875, halves(true, color.NRGBA{A: 73}, color.NRGBA{A: 255})
		}), 0.75, 0.125},
		"clear glass in a frame": {edited(func(m *pbs.Material) {
			m.Transmission = &pbs.Transmission{Factor: 1, Map: halves(false, color.NRGBA{R: 255}, color.NRGBA{})}
		}), 1, 0},
		"dark, half metal glass": {edited(func(m *pbs.Material) {
			m.BaseColor, m.Metallic = mgl32.Vec4{0.5, 0.5, 0.5, 1}, 0.5
			m.Transmission = &pbs.Transmission{Factor: 1, Map: halves(false, color.NRGBA{R: 255}, color.NRGBA{R: 255})}
		}), 0.25, 0.25},
		"a piece that discards": {dissolving, 1, 0},
		"a piece that fades":    {fading, 1, 0.5},
	} {
		if left, right := r.shadowOf(c.d); math.Abs(left-c.left) > 0.03 || math.Abs(right-c.right) > 0.03 {
			t.Errorf("%s lets through %.3f and %.3f, want %v and %v", name, left, right, c.left, c.right)
		}
	}
	dissolving.SetUniform("gone", mgl32.Vec4{1})
	if left, right := r.shadowOf(dissolving); min(left, right) < 0.97 {
		t.Errorf("a dissolved material lets through %.3f and %.3f", left, right)
	}
}

func TestLibrariesDiscardInShadows(t *testing.T) {
	library := t.TempDir()
	const piece = "@property( cut ) @piece( custom_ps_preLights ) if( vUV.x < material.cut.x ) discard; @end @end"
	if err := os.WriteFile(filepath.Join(library, "Cut_piece_ps.glsl"), []byte(piece), 0o666); err != nil {
		t.Fatal(err)
	}
	d := matte(1).Datablock()
	d.SetProperty("cut", 1)
	d.SetUniform("cut", mgl32.Vec4{0.5})
	if left, right := newRigWith(t, kiln.Options{Libraries: []string{library}}).shadowOf(d); left < 0.97 || right > 0.03 {
		t.Errorf("the halves let through %.3f and %.3f, want 1 and 0", left, right)
	}
}

func TestPointLightsCastEveryWay(t *testing.T) {
	r, white := newRig(t), matte(1).Datablock()
	r.Settings.Shadows = true
	// The light is low over the wall, so the picture has five faces of its cube.
	blocked := [][2]float32{{0, 0}, {0.7, 0}, {-0.7, 0}, {0, 0.7}, {0, -0.7}}
	r.show(white)
	for _, at := range blocked {
		r.add(square(), white, scaled(scene.At(at[0]/4, at[1]/4, 0.3), 0.04, 0.04, 1))
	}
	r.light(scene.Light{Kind: scene.Point, Intensity: 0.4}, vec{0, 0, 0.4})
	p := r.draw()
	for _, at := range [][2]float64{{0.1, 0.1}, {0.7, 0}, {-0.7, 0}, {0, 0.7}, {0, -0.7}} {
		p.expect("in the shadow", at[0], at[1], vec{}, 0)
	}
	for x := 0.3; x < 1; x += 0.03 { // along the seam of two faces
		x := centre(x)
		p.expect("in the open", x, -x, grey(0.4*0.4/math.Pi/math.Pow(2*x*x+0.16, 1.5)), 1)
	}

	r.Settings.ShadowDistance = 4.9
	if got := r.draw().at(0.7, 0); got.G < 50 {
		t.Errorf("beyond the shadow distance, the wall is %v", got)
	}
}

func TestTheEnvironmentCastsAShadowWhereNoLightDoes(t *testing.T) {
	r, white := newRig(t), matte(1).Datablock()
	sun := vec{0, 1, 1}.Normalize()
	r.surround(func(d vec) vec { return grey(0.2 + 2000*max(d.Dot(sun)-0.985, 0)) })
	r.show(white)
	r.add(square(), white, scene.At(-1, 3, 3))
	open := r.draw()
	r.Settings.Shadows = true
	p := r.draw()
	p.expect("in the shadow", -0.5, 0, grey(0.2), 8)
	if got, want := p.at(0.5, 0), open.at(0.5, 0); got != want || got.G < 180 {
		t.Errorf("the open wall is %v, and %v without shadows", got, want)
	}
	r.Settings.EnvironmentRotation = -0.32 // the shadow moves right by 1
	r.draw().expect("with the environment turned", 0.5, 0, grey(0.2), 8)
	r.Settings.EnvironmentRotation = 0
	r.light(scene.Light{Kind: scene.Point, Intensity: 1e-6, NoShadows: true}, vec{0, 0, 1})
	r.draw().expect("in the shadow, with a spark", -0.5, 0, grey(0.2), 8)
	r.light(scene.Light{Intensity: 1e-6, NoShadows: true}, vec{0, 0, 1})
	if got, want := r.draw().at(-0.5, 0), open.at(-0.5, 0); got != want {
		t.Errorf("with a light, the shadow is %v, want %v", got, want)
	}
}

func TestLightsAndShadowsFarFromTheOrigin(t *testing.T) {
	r, white := newRig(t), matte(1).Datablock()
	r.Settings.Shadows, r.Settings.Camera = true, scene.Camera{FOV: 0.4}
	draw := func(where vec, leaveOneBehind bool) picture {
		r.show(white)
		r.add(square(), white, scaled(scene.At(0, 0, 0.5), 0.2, 0.2, 1))
		r.light(scene.Light{Color: mgl32.Vec3{1, 0, 0}, Intensity: 2}, vec{2, 2, 2})
		r.light(scene.Light{Kind: scene.Spot, Color: mgl32.Vec3{0, 1, 0}, Intensity: 10, Range: 9}, vec{-1.6, 1.6, 2.1})
		r.light(scene.Light{Kind: scene.Point, Color: mgl32.Vec3{0, 0, 1}, Intensity: 10, Range: 9}, vec{0.1, -1.6, 2.1})
		for _, node := range r.added {
			world, err := r.Scene().WorldMatrix64(node)
			r.check(err)
			r.check(r.Scene().SetTranslation64(node, where.Add(world.Col(3).Vec3())))
		}
		if r.Settings.CameraOrigin = where; leaveOneBehind {
			r.add(square(), white, scene.Transform{})
		}
		return r.draw()
	}
	near := draw(vec{}, false)
	for _, leaveOneBehind := range []bool{false, true} {
		far := draw(vec{4e6 + 0.3, -3e6 + 0.1, 4e6 + 0.2}, leaveOneBehind)
		for channel, at := range [][2]float64{{-0.5, -0.5}, {0.5, -0.5}, {0, 0.5}} {
			c := near.at(at[0], at[1])
			want := vec{fromSRGB(c.R), fromSRGB(c.G), fromSRGB(c.B)}
			if want[channel] != 0 || want.Len() < 0.2 {
				t.Errorf("near the origin, the shadow of light %d is %v", channel, c)
			}
			far.expect("in a shadow", at[0], at[1], want, 1)
		}
		for x := -0.9; x < 0.9; x += 2.0 / size {
			c := near.at(x, 0.9)
			far.expect("in the open", x, 0.9, vec{fromSRGB(c.R), fromSRGB(c.G), fromSRGB(c.B)}, 1)
		}
	}
}

func TestACharactersShadowIsSharpWithKilometresInView(t *testing.T) {
	r, white := newRig(t), matte(1).Datablock()
	r.Settings.Shadows, r.Settings.Camera = true, scene.Camera{FOV: float32(2 * math.Atan(0.2))}
	r.show(white)
	r.add(square(), white, scaled(scene.At(0, 0, -2000), 2000, 2000, 1))
	r.add(square(), white, scaled(scene.At(0, 3, 3), 0.05, 1, 1)) // an arm
	r.light(scene.Light{Intensity: math.Pi * math.Sqrt2}, vec{0, 1, 1})
	for _, r.Settings.ShadowDistance = range []float32{0, 20} {
		p := r.draw()
		p.expect("in the shadow", 0, 0, vec{}, 0)
		p.expect("beside it", 0.1, 0, grey(1), 1)
	}
}
