package kiln_test

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/null"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/hlms/pbs"
	"github.com/kiln-render/kiln/hlms/unlit"
	"github.com/kiln-render/kiln/internal/spy"
	"github.com/kiln-render/kiln/scene"
)

var actSeeds = flag.Uint64("acts.seeds", 6, "how many random plays to run")

// TestRandomActs judges each frame by the draws that reach the device.
func TestRandomActs(t *testing.T) {
	for seed := range *actSeeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			device := spy.Wrap(null.Open(null.Options{BuildTime: 2 * time.Millisecond}))
			settings := kiln.Settings{Policy: kiln.Fallback, Specialize: kiln.Specialize(seed % 3)}
			p := play{rig: rigOn(t, device, kiln.Options{Settings: settings, NoPrediction: seed%2 == 0}), random: rand.New(rand.NewPCG(seed, 14))}
			acts := []func(){p.enter, p.enter, p.leave, p.comeBack, p.recast, p.addPiece, p.retexture, p.tint, p.resize, p.changeSettings}
			improved := 0
			for frame := range 250 {
				for range p.random.IntN(3) * p.random.IntN(2) {
					acts[p.random.IntN(len(acts))]()
				}
				if stats := p.frame(); stats.Wait != 0 && frame > 0 || stats.Skipped != 0 {
					t.Fatalf("frame %d: %+v", frame, stats)
				}
				improved += p.judge(frame)
				time.Sleep(200 * time.Microsecond)
			}
			if improved == 0 {
				t.Error("no item ever started on the last rung and got better, so the test shows nothing")
			}
		})
	}
}

type play struct {
	*rig
	random       *rand.Rand
	cast, absent []*actor
	entered      int
}

// actor is an item, which its x tells apart.
type actor struct {
	x         float32
	stage     *scene.Scene
	node      scene.Node
	item      scene.Item
	mesh      *scene.Mesh
	datablock *hlms.Datablock
	// source is the shader that last drew it.
	source string
}

// judge returns how many items have left the last rung.
func (p *play) judge(frame int) (improved int) {
	draws, _ := p.device.Take()
	for _, a := range p.cast {
		i := slices.IndexFunc(draws, func(d spy.Draw) bool {
			return d.State.Target.Color != gpu.NoFormat && slices.ContainsFunc(d.Instances, func(in gpu.Instance) bool { return in[0][3] == a.x })
		})
		if i < 0 {
			p.t.Fatalf("frame %d: the item at %v is missing", frame, a.x)
		}
		before, now := a.source, draws[i].Source
		a.source = now
		shaded := func(source string) bool { return strings.Contains(source, everyPbs) }
		piece := a.datablock.Pieces["custom_ps_functions"]
		switch {
		case shaded(before) && !shaded(now):
			p.t.Fatalf("frame %d: the item at %v has dropped to the last rung", frame, a.x)
		case piece != "" && strings.Contains(before, piece) && !strings.Contains(now, piece):
			p.t.Fatalf("frame %d: the item at %v has lost its piece", frame, a.x)
		case before != "" && !shaded(before) && shaded(now):
			improved++
		}
	}
	return improved
}

func (p *play) texture() *hlms.Texture {
	return checker([...]int{5, 8, 256}[p.random.IntN(3)], [...]int{8, 256}[p.random.IntN(2)], true, red, green)
}

func (p *play) material(stage *scene.Scene) *hlms.Datablock {
	var color hlms.Map
	if p.random.IntN(2) == 0 {
		color.Texture = p.texture()
	}
	alpha := hlms.AlphaMode(p.random.IntN(3))
	if stage == p.Overlay() || p.random.IntN(5) == 0 {
		return (&unlit.Material{ColorMap: color, Alpha: alpha, DoubleSided: true}).Datablock()
	}
	m := pbs.Default()
	m.BaseColorMap, m.Alpha = color, alpha
	if p.random.IntN(5) == 0 {
		m.Transmission = &pbs.Transmission{Factor: 1}
	}
	return m.Datablock()
}

func (p *play) enter() {
	p.entered++
	a := &actor{x: 1 + float32(p.entered)/1024, stage: p.Scene(), mesh: new(*square)}
	if p.random.IntN(5) == 0 {
		a.stage = p.Overlay()
	}
	if p.random.IntN(3) == 0 {
		a.mesh.Extras = make([]gpu.VertexExtra, len(square.Vertices))
	}
	a.datablock = p.material(a.stage)
	p.show(a)
}

func (p *play) show(a *actor) {
	var err error
	a.node, err = a.stage.AddNode(scene.Node{}, scene.At(a.x, 0.5, 0))
	check(p.t, err)
	a.item, err = a.stage.AddItem(a.node, a.mesh, a.datablock, scene.ItemOptions{})
	check(p.t, err)
	a.source, p.cast = "", append(p.cast, a)
}

func (p *play) withActor(act func(*actor)) {
	if len(p.cast) > 0 {
		act(p.cast[p.random.IntN(len(p.cast))])
	}
}

func (p *play) leave() {
	p.withActor(func(a *actor) {
		check(p.t, a.stage.RemoveNode(a.node))
		p.cast, p.absent = slices.DeleteFunc(p.cast, func(other *actor) bool { return other == a }), append(p.absent, a)
	})
}

func (p *play) comeBack() {
	if last := len(p.absent) - 1; last >= 0 {
		p.show(p.absent[last])
		p.absent = p.absent[:last]
	}
}

func (p *play) recast() {
	p.withActor(func(a *actor) {
		a.datablock = p.material(a.stage)
		p.withActor(func(other *actor) {
			if other.stage == a.stage && p.random.IntN(2) == 0 {
				a.datablock = other.datablock
			}
		})
		check(p.t, a.stage.SetDatablock(a.item, a.datablock))
	})
}

func (p *play) addPiece() {
	p.withActor(func(a *actor) {
		a.datablock.SetPiece("custom_ps_functions", fmt.Sprintf("// piece %d\n", p.random.IntN(8)))
	})
}

func (p *play) retexture() {
	p.withActor(func(a *actor) {
		if d := a.datablock; len(d.Textures) > 0 {
			d.Textures[0].Texture = p.texture()
			d.Changed()
		}
	})
}

func (p *play) tint() {
	p.withActor(func(a *actor) { a.datablock.SetUniform("baseColor", mgl32.Vec4{p.random.Float32(), 1, 1, 1}) })
}

func (p *play) resize() {
	side := func() int { return int(math.Exp2(float64(5+p.random.IntN(2)))) - p.random.IntN(2) }
	p.Settings.Width, p.Settings.Height = side(), side()
}

func (p *play) changeSettings() {
	switch s := &p.Settings; p.random.IntN(7) {
	case 0:
		s.Wireframe = !s.Wireframe
	case 1:
		s.DebugView = kiln.DebugView(p.random.IntN(2))
	case 2:
		s.NoEnvironment = !s.NoEnvironment
	case 3:
		s.Skybox = !s.Skybox
	case 4:
		s.Shadows = !s.Shadows
	case 5:
		s.Samples = 1 << (2 * p.random.IntN(2))
	default:
		s.Specialize = kiln.Specialize(p.random.IntN(3))
	}
}
