package picturetest

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/hlms/pbs"
	"github.com/kiln-render/kiln/scene"
)

// centre returns the x of the centre of the pixel that holds x.
func centre(x float64) float64 { return (math.Floor((x+1)/2*size)+0.5)/size*2 - 1 }

func TestLightFalloff(t *testing.T) {
	r, white := newRig(t), matte(1).Datablock()
	for name, l := range map[string]scene.Light{
		"directional":  {Kind: scene.Directional, Intensity: 2},
		"point":        {Kind: scene.Point, Intensity: 2},
		"ranged point": {Kind: scene.Point, Intensity: 2, Range: 1.3},
		"spot":         {Kind: scene.Spot, Intensity: 2, InnerCone: 0.25, OuterCone: 0.7},
		"ranged spot":  {Kind: scene.Spot, Intensity: 2, Range: 2, OuterCone: 1},
		"switched off": {Kind: scene.Point},
	} {
		r.show(white)
		r.light(l, vec{0, 0, 1})
		p := r.draw()
		for _, x := range []float64{0, centre(0.2), centre(0.5), centre(0.7), centre(0.95)} {
			lux, distance := float64(l.Intensity), math.Hypot(x, 1)
			if l.Kind != scene.Directional {
				lux /= distance * distance * distance // the inverse square, and the cosine
			}
			if l.Range > 0 {
				lux *= max(1-math.Pow(distance/float64(l.Range), 4), 0)
			}
			if l.Kind == scene.Spot {
				inner, outer := math.Cos(float64(l.InnerCone)), math.Cos(float64(l.OuterCone))
				lux *= math.Pow(min(max((1/distance-outer)/(inner-outer), 0), 1), 2)
			}
			p.expect(name, x, 0, grey(lux/math.Pi), 1)
		}
	}
}

func TestLightsAddUpAndBuildNoPSO(t *testing.T) {
	r := newRig(t)
	r.show(matte(1).Datablock())
	r.draw().expect("no light", 0, 0, vec{}, 0)
	before := r.PSOStats()
	for i := range 100 {
		r.light(scene.Light{Kind: scene.LightKind(i % 3), Intensity: 0.02, OuterCone: 1}, tilted(60))
	}
	r.draw().expect("100 lights", 0, 0, grey(1/math.Pi), 1)
	if after := r.PSOStats(); after != before {
		t.Errorf("PSOs went from %+v to %+v", before, after)
	}
}

func TestAThousandSmallLightsAllShowOnOneItem(t *testing.T) {
	r := newRig(t)
	r.show(matte(1).Datablock())
	r.draw()
	before := r.PSOStats()
	// One over every other pixel each way, which reaches no other.
	const pixel, side = 2.0 / size, size / 2
	place := func(i int) (x, y float64) {
		return (float64(i%side)*2+1.5)*pixel - 1, (float64(i/side)*2+1.5)*pixel - 1
	}
	lux := func(i int) float64 { return 1 + float64(i%7)/4 }
	for i := range side * side {
		x, y := place(i)
		r.light(scene.Light{Kind: scene.Point, Intensity: float32(lux(i) * pixel * pixel / 4), Range: pixel}, vec{x, y, pixel / 2})
	}
	for _, lens := range []scene.Camera{{OrthoHeight: 1}, {FOV: float32(2 * math.Atan(0.2))}} {
		r.Settings.Camera = lens
		p := r.draw()
		for i := 0; i < side*side && !t.Failed(); i++ {
			x, y := place(i)
			p.expect("under a light", x, y, grey(lux(i)*15/16/math.Pi), 1)
			p.expect("beside it", x+pixel, y, vec{}, 0)
		}
	}
	if after := r.PSOStats(); after != before {
		t.Errorf("PSOs went from %+v to %+v", before, after)
	}
}

func TestPiecesReadLightsFromThePassBlock(t *testing.T) {
	r, d := newRig(t), matte(1).Datablock()
	d.SetPiece("custom_ps_posExecution", `{ vec3 L; outColor.rgb = vec3(0.0);
		for (int i = 0; i < pass.lightCount; i++) outColor.rgb += incomingLight(i, vPosition, L) * pass.lights[3 * i].z; }`)
	r.Settings.Shadows = true
	r.show(d)
	r.add(square(), d, scene.At(-1, 3, 3))
	r.light(scene.Light{Intensity: 0.25, NoShadows: true}, vec{0, 0, 1})
	r.light(scene.Light{Intensity: 0.5 * math.Sqrt2}, vec{0, 1, 1})
	p := r.draw()
	p.expect("in the shadow", -0.5, 0, grey(0.25), 1)
	p.expect("in the open", 0.5, 0, grey(0.75), 1)
}

func TestWhiteFurnace(t *testing.T) {
	r, ball := newRig(t), sphere()
	r.surround(func(vec) vec { return grey(0.5) })
	furnace := func(what string, m pbs.Material) {
		r.clear()
		r.add(ball, m.Datablock(), scene.Transform{})
		p := r.draw()
		for _, x := range []float64{0, 0.4, 0.7, 0.9, 0.97} {
			p.expect(what, x, 0, grey(0.5), 1)
		}
	}
	for _, roughness := range []float32{0, 0.3, 0.6, 1} {
		for _, metallic := range []float32{0, 1} {
			furnace(fmt.Sprint("metallic ", metallic, ", roughness ", roughness), material(grey(1), metallic, roughness))
		}
	}
	layered := material(grey(1), 0, 0.5)
	layered.Clearcoat = &pbs.Clearcoat{Factor: 1, Roughness: 0.2}
	layered.Sheen = &pbs.Sheen{Color: mgl32.Vec3{1, 1, 1}, Roughness: 0.5}
	layered.Anisotropy = &pbs.Anisotropy{Strength: 0.7}
	layered.Specular = &pbs.Specular{Factor: 0.5, Color: mgl32.Vec3{1, 1, 1}}
	furnace("layers", layered)
}

// A black dielectric in a uniform world shows the integral of its specular lobe,
// with Fdez-Aguera's roughness-dependent Fresnel term for f0.
func TestAmbientSpecular(t *testing.T) {
	r := newRig(t)
	r.surround(func(vec) vec { return grey(4) })
	for _, roughness := range []float64{0.4, 0.7, 1} {
		for _, angle := range []float64{0, 45, 70} {
			v := r.lookFrom(angle)
			r.show(material(vec{}, 0, float32(roughness)).Datablock())
			f0 := mix(grey(0.04), grey(max(1-roughness, 0.04)), math.Pow(1-v[2], 5))
			want := albedo(func(l vec) float64 { return core(f0, 1, roughness).brdf(l, v)[0] })
			r.draw().expect(fmt.Sprint("roughness ", roughness, " from ", angle), 0, 0, grey(4*want), 4)
		}
	}
}

// compass gives each axis a colour channel.
func compass(d vec) vec { return d.Mul(0.4).Add(grey(0.5)) }

func TestEnvironmentDirections(t *testing.T) {
	r, ball := newRig(t), sphere()
	r.surround(compass)
	occluded := matte(1)
	occluded.OcclusionMap, occluded.OcclusionStrength = solid(false, 51, 255, 255, 255), 0.5
	for name, c := range map[string]struct {
		m    pbs.Material
		want func(n vec) vec
	}{
		"mirror":   {material(grey(1), 1, 0), func(n vec) vec { return compass(n.Mul(2 * n[2]).Sub(vec{0, 0, 1})) }},
		"matte":    {matte(1), func(n vec) vec { return compass(n.Mul(2.0 / 3)) }},
		"occluded": {occluded, func(n vec) vec { return compass(n.Mul(2.0 / 3)).Mul(0.6) }},
	} {
		r.clear()
		r.add(ball, c.m.Datablock(), scene.Transform{})
		p := r.draw()
		// These reflect the back, the map's seam, its pole and the side.
		for _, at := range [][2]float64{{0, 0}, {centre(-0.707), 0}, {0, centre(0.707)}, {centre(0.5), centre(-0.4)}} {
			x, y := at[0], at[1]
			p.expect(name, x, y, c.want(vec{x, y, math.Sqrt(1 - x*x - y*y)}), 2)
		}
	}
}

func TestSkybox(t *testing.T) {
	r := newRig(t)
	r.surround(compass)
	r.Settings.Skybox, r.Settings.Camera = true, scene.Camera{FOV: math.Pi / 2}
	r.add(sphere(), matte(0).Datablock(), scaled(scene.At(0, 0, 0), 0.5, 0.5, 0.5))
	for _, angle := range []float64{0, 90, 200} {
		back := r.lookFrom(angle)
		p := r.draw()
		p.expect("the ball hides the sky", 0, 0, vec{}, 0)
		for _, at := range [][2]float64{{centre(0.8), 0}, {0, centre(0.8)}, {centre(-0.5), centre(-0.7)}} {
			ray := tilted(angle + 90).Mul(at[0]).Add(vec{0, at[1], 0}).Sub(back)
			p.expect(fmt.Sprint("sky from ", angle), at[0], at[1], compass(ray.Normalize()), 2)
		}
	}
}

func TestTurningTheEnvironmentIsLikeTurningAllElseBack(t *testing.T) {
	r := newRig(t)
	r.Settings.Environment, r.Settings.NoEnvironment, r.Settings.Skybox, r.Settings.Shadows = nil, false, true, true
	r.add(sphere(), matte(0.5).Datablock(), scaled(scene.At(0, -0.4, 0), 0.6, 0.3, 0.6))
	r.add(sphere(), matte(0.5).Datablock(), scaled(scene.At(0, 0.2, 0), 0.3, 0.3, 0.3))
	r.lookFrom(-90)
	want := r.draw()
	r.lookFrom(0)
	still := psnr(r.draw(), want)
	r.Settings.EnvironmentRotation = math.Pi / 2
	if turned := psnr(r.draw(), want); turned < 38 || still > 30 {
		t.Errorf("the view from the side is %.1f dB from the turned environment, and %.1f from the other", turned, still)
	}
}

func TestShadows(t *testing.T) {
	r, floor := newRig(t), matte(1).Datablock()
	r.Settings.Shadows = true
	sun := scene.Light{Kind: scene.Directional, Intensity: 2}
	spot := scene.Light{Kind: scene.Spot, Intensity: 40, InnerCone: 0.5, OuterCone: 0.6}
	bulb := scene.Light{Kind: scene.Point, Intensity: 40}
	// The light is up to the right, so the shadow falls down to the left.
	from := vec{2, 2, 4}
	build := func(blocker pbs.Material, floorSize float32, lights ...scene.Light) {
		r.clear()
		r.add(square(), floor, scaled(scene.At(0, 0, 0), floorSize, floorSize, 1))
		r.add(square(), blocker.Datablock(), scaled(scene.At(0, 0, 1), 0.2, 0.2, 1))
		for _, l := range lights {
			r.light(l, from)
		}
	}
	hole := matte(1)
	hole.Alpha, hole.BaseColorMap = hlms.Mask, solid(true, 255, 255, 255, 100)
	shadowless := sun
	shadowless.NoShadows = true
	for name, c := range map[string]struct {
		blocker   pbs.Material
		floorSize float32
		lights    []scene.Light
		left      float64 // the share of the light that is left in the shadow
	}{
		"sun":                 {matte(1), 1, []scene.Light{sun}, 0},
		"spot":                {matte(1), 1, []scene.Light{spot}, 0},
		"cascades":            {matte(1), 100, []scene.Light{sun}, 0},
		"every map":           {matte(1), 100, []scene.Light{spot, spot, sun, spot, spot}, 0},
		"every kind":          {matte(1), 100, slices.Repeat([]scene.Light{sun, spot, bulb, sun}, 4), 0},
		"one light of two":    {matte(1), 1, []scene.Light{shadowless, sun}, 0.5},
		"no light that casts": {matte(1), 1, []scene.Light{shadowless}, 1},
		"masked away":         {hole, 1, []scene.Light{sun}, 1},
	} {
		build(c.blocker, c.floorSize, c.lights...)
		r.Settings.Exposure = 1 / float32(len(c.lights))
		r.Settings.Shadows = false
		open := r.draw()
		r.Settings.Shadows = true
		p := r.draw()
		p.expect(name+", in the shadow", -0.58, -0.58, grey(c.left*fromSRGB(open.at(-0.58, -0.58).G)), 1)
		for i := range size * size {
			x, y := (float64(i%size)+0.5)/size*2-1, (float64(i/size)+0.5)/size*2-1
			if (x > -0.2 || y > -0.2) && (p.at(x, y) != open.at(x, y) || p.at(x, y).G < 50) {
				t.Fatalf("%s: the lit pixel at %.2f, %.2f is %v, and %v without shadows", name, x, y, p.at(x, y), open.at(x, y))
			}
		}
	}
}
