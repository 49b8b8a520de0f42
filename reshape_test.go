package kiln_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/compositor"
	"github.com/kiln-render/kiln/gpu/null"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/hlms/pbs"
	"github.com/kiln-render/kiln/hlms/unlit"
	"github.com/kiln-render/kiln/scene"
)

// mipmapped reads a chain of levels, which at 1x1 has only one, and draws to the third.
const mipmapped = `
import * from "Kiln/default.compositor"
compositor_node Blur {
	in 0 hdr
	texture chain target_width_scaled 0.5 target_height_scaled 0.5 PFG_RGBA16_FLOAT mipmaps 0
	target chain {
		pass render_quad {
			material Kiln/Copy
			input 0 hdr
		}
		pass generate_mipmaps {}
	}
	rtv third { colour 0 chain mip 2 }
	target third { pass clear {} }
	target hdr { pass render_quad {
		material Kiln/Copy
		input 0 chain
	} }
	out 0 hdr
}
workspace Blurred {
	connect Scene 0 Blur 0
	connect Blur 0 ToneMap 1
	connect_output ToneMap 0
}`

// TestReshapingNeverWaits changes the passes and their sizes, often before the last change is through.
func TestReshapingNeverWaits(t *testing.T) {
	for name, script := range map[string]string{"default": "", "mipmapped": mipmapped} {
		for seed := range (*actSeeds + 5) / 6 {
			t.Run(fmt.Sprint(name, " seed ", seed), func(t *testing.T) {
				options := withPolicy(kiln.Fallback)
				if script != "" {
					var err error
					options.Workspace, err = compositor.ParseWorkspace(name, []byte(script), nil)
					check(t, err)
				}
				reshape(rigWithoutSpy(t, null.Open(null.Options{BuildTime: time.Millisecond}), options), rand.New(rand.NewPCG(seed, 19)))
			})
		}
	}
}

func reshape(r *rig, random *rand.Rand) {
	glass := pbs.Default()
	glass.Transmission = &pbs.Transmission{Factor: 1}
	r.add(glass.Datablock(), 0, 0, 1)
	r.add(unlit.Material{Color: mgl32.Vec4{1, 1, 1, 0.5}, Alpha: hlms.Blend}.Datablock(), 0, 0, 2)
	wall, _ := r.add(marked("wall"), 0, 0, 0)
	check(r.t, r.Scene().SetLight(wall, &scene.Light{Intensity: 1}))
	r.settle()

	s := &r.Settings
	side := func() int { return max(1<<random.IntN(7)-random.IntN(2), 1) }
	good := func(stats kiln.FrameStats) bool {
		if stats.Wait != 0 || stats.Skipped+stats.Fallback != 0 {
			stall, _ := r.LatestStall()
			r.t.Fatalf("at %dx%d, a frame has %+v; the latest stall is %+v", s.Width, s.Height, stats, stall)
		}
		return r.Idle()
	}
	for range 60 {
		switch flags := []*bool{&s.Bloom, &s.SSAO, &s.AutoExposure, &s.Shadows}; random.IntN(7) {
		case 0, 1:
			flag := flags[random.IntN(len(flags))]
			*flag = !*flag
		case 2:
			s.Samples = 1 << (2 * random.IntN(2))
		case 3:
			s.RenderScale = 2 * random.Float32()
		case 4:
			s.Width, s.Height = 1, 1
		default:
			s.Width, s.Height = side(), side()
		}
		if good(r.frame()); random.IntN(3) == 0 {
			r.until("the change is through", good)
		}
	}
}
