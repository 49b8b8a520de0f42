package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"image/color"
	"math"
	"slices"
	"time"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/compositor"
	"github.com/kiln-render/kiln/diskcache"
	"github.com/kiln-render/kiln/effects"
	"github.com/kiln-render/kiln/examples/internal/example"
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/overlay"
	"github.com/kiln-render/kiln/scene"
)

//go:embed game.compositor
var workspace []byte

const (
	mirrorZ              = -4.4
	walkSpeed, boltSpeed = 3, 9 // metres a second
	// Rays hit the items whose mask has the bit solid.
	solid, intangible = 1, 2
)

var night = mgl32.Vec4{0.004, 0.006, 0.016, 1}

type game struct {
	*kiln.Renderer
	hero        *scene.Instance
	flame       scene.Node
	place, goal vec
	facing      mgl32.Quat
	stride      float32 // the share of walking in the pose
	clock       float64

	bolts  []bolt
	sparks []effects.Billboard
	trails *effects.Billboards
	totems map[scene.Item]*totem
	score  int

	// garden is nil until the hero nears the gate.
	garden chan *scene.Instance
	status string
	hud    overlay.Canvas
}

type bolt struct{ place, way vec }

type totem struct {
	*hlms.Datablock
	burnt float32
}

func newGame(device gpu.Device, cache *diskcache.Cache, width, height int) *game {
	reflection := hlms.NewTarget("reflection", width, height)
	r := example.Must(kiln.New(device, kiln.Options{
		Settings:  kiln.Settings{Width: width, Height: height, Policy: kiln.Fallback, Shadows: true, NoEnvironment: true, Background: night},
		Workspace: example.Must(compositor.Options{Externals: map[int]*hlms.Texture{1: reflection}}.Parse("game.compositor", workspace, nil)),
		Cache:     cache,
	}))
	example.Check(r.SetPassCamera("mirror", compositor.Camera{Mirror: mgl32.Vec4{0, 0, 1, -mirrorZ}}))
	s, start := r.Scene(), vec{-1.5, 0, -2}
	g := &game{Renderer: r, place: start, goal: start, facing: mgl32.QuatIdent(), totems: map[scene.Item]*totem{}}
	g.status = "Left click walks, right click throws"
	g.trails = example.Must(effects.NewBillboards(s, scene.Node{}, nil, scene.ItemOptions{Mask: intangible}))
	g.drawHUD()
	example.Check(r.WarmUp(context.Background(), kiln.WarmUpOptions{})) // stand-ins would draw glyphs and sparks as boxes

	example.Must(s.Add(courtyard(reflection)))
	for _, way := range []vec{{-1, -2, -2}, {1, -1, 2}} {
		moon := example.Must(s.AddNode(scene.Node{}, scene.Transform{Rotation: mgl32.QuatBetweenVectors(vec{0, 0, -1}, way)}))
		example.Check(s.SetLight(moon, &scene.Light{Color: vec{0.6, 0.7, 1}, Intensity: 1.4, NoShadows: true}))
	}
	for _, place := range []vec{{2.5, 0.7, -2}, {1.5, 0.7, 0.5}, {-3.5, 0.7, -1}} {
		t, node := &totem{Datablock: dissolving()}, example.Must(s.AddNode(scene.Node{}, scene.Transform{Translation: place, Scale: vec{0.8, 1.4, 0.8}}))
		g.totems[example.Must(s.AddItem(node, ball, t.Datablock, scene.ItemOptions{}))] = t
	}

	g.hero = example.Must(s.Add(hero()))
	for _, item := range g.hero.Items() {
		example.Check(s.SetItemOptions(item, scene.ItemOptions{Mask: intangible}))
	}
	hand, _ := g.hero.FindNode("hand")
	torch := example.Must(s.AddNode(hand, scene.Transform{Translation: vec{0, 0, 0.2}, Scale: vec{0.07, 0.07, 0.7}}))
	example.Must(s.AddItem(torch, block, paint(0.2, 0.1, 0.05), scene.ItemOptions{Mask: intangible, NoShadows: true}))
	g.flame = example.Must(s.AddNode(hand, scene.At(0, 0, 0.65)))
	example.Check(s.SetLight(g.flame, &scene.Light{Kind: scene.Point, Color: vec{1, 0.6, 0.28}, Intensity: 16, Range: 12}))
	return g
}

// click takes a pixel of the last frame.
func (g *game) click(pixel mgl32.Vec2, throw bool) {
	hit, ok := g.Scene().Raycast(g.Ray(pixel.X(), pixel.Y()), scene.RayOptions{Mask: solid})
	if from := g.flamePlace(); ok && throw {
		g.bolts = append(g.bolts, bolt{from, hit.Point.Sub(from).Normalize()})
	} else if ok && hit.Point.Y() < 0.1 {
		g.goal = vec{hit.Point.X(), 0, hit.Point.Z()}
	}
}

func (g *game) flamePlace() vec { return example.Must(g.Scene().WorldMatrix(g.flame)).Col(3).Vec3() }

func (g *game) frame(ctx context.Context, step time.Duration) kiln.FrameStats {
	seconds := float32(step.Seconds())
	g.clock += step.Seconds()
	g.moveHero(seconds)
	g.Settings.CameraWorld = scene.Orbit{Theta: 8, Phi: 62, Radius: 9, Target: g.place.Add(vec{0.6, 0.9, -0.5})}.World()
	g.moveFire(seconds)
	g.stream(ctx)
	g.drawHUD()
	return example.Must(g.Frame(ctx, step))
}

func (g *game) moveHero(seconds float32) {
	way, change := g.goal.Sub(g.place), -4*seconds
	if way.Len() > 0.01 {
		g.place, change = g.place.Add(way.Mul(min(walkSpeed*seconds/way.Len(), 1))), -change
		heading := mgl32.QuatRotate(float32(math.Atan2(float64(way.X()), float64(way.Z()))), vec{0, 1, 0})
		g.facing = mgl32.QuatNlerp(g.facing, heading.Scale(float32(math.Copysign(1, float64(heading.Dot(g.facing))))), min(10*seconds, 1))
	}
	g.stride = mgl32.Clamp(g.stride+change, 0, 1)
	example.Check(g.Scene().SetTransform(g.hero.Root(), scene.Transform{Translation: g.place, Rotation: g.facing}))
	standing := scene.Layer{Animation: idle, Time: g.clock, Weight: 1 - g.stride}
	example.Check(g.hero.Pose(standing, scene.Layer{Animation: walk, Time: g.clock, Weight: g.stride}))
}

func (g *game) moveFire(seconds float32) {
	for i := range g.sparks {
		spark := &g.sparks[i]
		spark.Position[1], spark.Width, spark.Color[1] = spark.Position[1]+0.7*seconds, spark.Width-0.8*seconds, max(spark.Color[1]-2*seconds, 0.1)
	}
	g.sparks = slices.DeleteFunc(g.sparks, func(spark effects.Billboard) bool { return spark.Width <= 0 })
	emit := func(at vec) {
		g.sparks = append(g.sparks, effects.Billboard{Position: at, Width: 0.4, Color: mgl32.Vec4{1, 0.8, 0.15, 1}})
	}
	emit(g.flamePlace())

	flying := g.bolts[:0]
	for _, b := range g.bolts {
		hit, ok := g.Scene().Raycast(scene.Ray{Origin: b.place, Direction: b.way}, scene.RayOptions{Mask: solid})
		for along := float32(0); along < min(boltSpeed*seconds, hit.Distance); along += 0.1 {
			emit(b.place.Add(b.way.Mul(along)))
		}
		if t := g.totems[hit.Item]; hit.Distance > boltSpeed*seconds {
			flying = append(flying, bolt{b.place.Add(b.way.Mul(boltSpeed * seconds)), b.way})
		} else if ok && t != nil && t.burnt == 0 {
			t.burnt, g.score = 0.01, g.score+1
		}
	}
	g.bolts = flying
	example.Check(g.trails.Show(g.sparks, g.Settings.CameraWorld))

	for item, t := range g.totems {
		if t.burnt > 1 {
			example.Check(g.Scene().RemoveItem(item))
			delete(g.totems, item)
		} else if t.burnt > 0 {
			t.burnt += seconds / 1.5
			t.SetUniform("burnt", mgl32.Vec4{t.burnt}) // a value selects no shader
		}
	}
}

// stream makes the garden beside the frames, and shows it once all that it needs is ready.
func (g *game) stream(ctx context.Context) {
	select {
	case area := <-g.garden:
		area.SetVisible(true)
		g.status = "The garden is open"
	default:
	}
	if g.garden != nil || g.place.Z() > -3 {
		return
	}
	g.garden, g.status = make(chan *scene.Instance, 1), "The garden is loading…"
	go func() {
		model, area, items := garden(), (*scene.Instance)(nil), []scene.Item(nil)
		example.Check(<-g.Scene().Queue(func(s *scene.Scene) error { // on the render thread
			area = example.Must(s.Add(model))
			area.SetVisible(false)
			items = area.Items()
			return nil
		}))
		if err := g.Await(ctx, items...); !errors.Is(err, kiln.ErrClosed) {
			example.Check(err)
			g.garden <- area
		}
	}()
}

func (g *game) drawHUD() {
	font, score := overlay.Font{Size: 15, Bold: true}, fmt.Sprintf("Totems %d of 3", g.score)
	g.hud.Clear(float64(g.Settings.Height) / 540)
	g.hud.Panel(12, 12, 24+max(g.hud.Measure(font, score), g.hud.Measure(overlay.Font{}, g.status)), 52, 8, color.NRGBA{10, 12, 20, 230})
	g.hud.Text(24, 34, font, color.NRGBA{255, 170, 70, 255}, score)
	g.hud.Text(24, 53, overlay.Font{}, color.NRGBA{225, 228, 235, 255}, g.status)
	example.Check(g.hud.Show(g.Renderer))
}
