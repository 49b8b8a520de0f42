package bench

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"image/png"
	"math"
	"sync/atomic"
	"time"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/cmd/viewer/internal/app"
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/hlms/pbs"
	"github.com/kiln-render/kiln/scene"
)

// The corridor's walls are square panels, each with a PNG texture of its own.
const (
	corridorPanels = 48
	panelTexels    = 2048
	panelBytes     = panelTexels * panelTexels * 4 * 4 / 3
	panelSide      = 4
	corridorWidth  = 3
	corridorFrames = 720
	// overBudget is how many budgets the textures would fill.
	overBudget = 8
)

var corridorProbe = probe[corridorResult]{"corridor", (*config).flyCorridor}

type corridorResult struct {
	Frames    timedFrames
	Decodes   int
	PeakRSSMB float64
}

func streamingRound(r *round) error {
	panels := r.count("items", r.items, corridorPanels)
	args := append(r.given("frames"), flag("items", panels))
	if !r.Given("size") {
		args = append(args, "--size=160x90")
	}
	if !r.Given("size") && !r.Given("msaa") {
		args = append(args, "--msaa=1")
	}
	fly := func(name string, budget int) (recorder, corridorResult, error) {
		record := r.begin(name)
		result, err := corridorProbe.run(r, r.emptyCaches(), append(args, flag("texture-budget", budget))...)
		if err == nil {
			result.record(record, int64(budget))
		}
		return record, result, err
	}
	_, resident, err := fly("all resident", 2*panels*panelBytes)
	if err != nil {
		return err
	}
	record, streamed, err := fly("streamed", panels*panelBytes/overBudget)
	if err == nil {
		record("worst_over_resident_ms", worst(streamed.Frames.times())-worst(resident.Frames.times()))
	}
	return err
}

func (c *corridorResult) record(record recorder, budget int64) {
	var peak int64
	var untextured int
	for _, f := range c.Frames {
		peak, untextured = max(peak, f.TextureBytes), untextured+f.Fallback
	}
	c.Frames.record(record)
	record.count("items_untextured", untextured)
	record.count("decodes_in_flight", c.Decodes)
	record("budget_mb", megabytes(budget))
	record("peak_textures_mb", megabytes(peak))
	record.check("within_budget", peak <= budget)
	record("peak_rss_mb", c.PeakRSSMB)
}

// flyCorridor goes down the corridor and back at 60 Hz, after a warm-up.
func (c *config) flyCorridor(ctx context.Context) (result corridorResult, err error) {
	options, err := c.Options(nil, c.log)
	if err != nil {
		return result, err
	}
	options.Settings.Policy, options.Settings.Finish = kiln.Fallback, true
	engine, err := c.OpenHeadless(options)
	if err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, engine.Close()) }()
	decodes, err := addCorridor(engine.Scene(), c.items)
	if err != nil {
		return result, err
	}
	length, frames := float32((c.items+1)/2*panelSide), cmp.Or(c.Frames, corridorFrames)
	engine.Settings.Camera = scene.Camera{Near: 0.1, Far: 2 * length}
	engine.Settings.CameraWorld = corridorCamera(0, length)
	if err := engine.WarmUp(ctx, kiln.WarmUpOptions{}); err != nil {
		return result, err
	}
	// A loading screen lasts until the first view is complete.
	for first := true; first || !engine.Idle(); first = false {
		if _, err := engine.Frame(ctx, 0); err != nil {
			return result, err
		}
		time.Sleep(app.FrameStep)
	}

	var pacer app.Pacer
	began, before := time.Now(), decodes.Load()
	for n := range frames {
		pacer.Wait()
		engine.Settings.CameraWorld = corridorCamera(float64(n)/float64(frames), length)
		stats, err := engine.Frame(ctx, 0)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return result, err
		}
		result.Frames = append(result.Frames, timedFrame{app.NewFrameStats(stats), since(began)})
	}
	result.Decodes, result.PeakRSSMB = int(decodes.Load()-before), megabytes(peakRSS())
	if err := checkDrawn(engine.Renderer); err != nil || c.png == "" {
		return result, err
	}
	picture, err := engine.Image()
	if err != nil {
		return result, err
	}
	return result, app.WritePNG(c.png, picture)
}

// corridorCamera is at a part of the way there and back, and turns round at each end.
func corridorCamera(part float64, length float32) mgl32.Mat4 {
	depth := float32(1-math.Cos(2*math.Pi*part)) / 2 * length * 0.9
	turn := math.Pi * (min(max((part-0.45)/0.1, 0), 1) + max((part-0.9)/0.1, 0))
	return mgl32.Translate3D(0, 0, -depth).Mul4(mgl32.HomogRotate3DY(float32(turn)))
}

// addCorridor returns a count of the images decoded.
func addCorridor(s *scene.Scene, panels int) (*atomic.Int64, error) {
	var file bytes.Buffer
	if err := (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&file, mural()); err != nil {
		return nil, err
	}
	panel := &scene.Mesh{Name: "panel", Indices: []uint32{0, 2, 1, 2, 3, 1}}
	for corner := range 4 {
		u, v := float32(corner%2), float32(corner/2)
		panel.Vertices = append(panel.Vertices, gpu.Vertex{
			Position: mgl32.Vec3{u - 0.5, 0.5 - v, 0}.Mul(panelSide), Normal: mgl32.Vec3{0, 0, 1}, UV: mgl32.Vec2{u, v},
		})
	}
	decodes, model := new(atomic.Int64), &scene.Model{Name: "corridor"}
	for i := range panels {
		m := pbs.Default()
		m.Name, m.Metallic = fmt.Sprint("panel ", i), 0
		m.BaseColorMap.Texture = &hlms.Texture{Name: m.Name, Width: panelTexels, Height: panelTexels, SRGB: true, Decode: func() (image.Image, error) {
			decodes.Add(1)
			return png.Decode(bytes.NewReader(file.Bytes()))
		}}
		side := float32(i%2*2 - 1)
		place := scene.At(side*corridorWidth/2, 0, -(float32(i/2)+0.5)*panelSide)
		place.Rotation = mgl32.QuatRotate(-side*math.Pi/2, mgl32.Vec3{0, 1, 0})
		model.Nodes = append(model.Nodes, scene.ModelNode{Transform: place, Primitives: []scene.Primitive{{Mesh: panel, Datablock: m.Datablock()}}})
	}
	_, err := s.Add(model)
	return decodes, err
}

// mural has detail at every level.
func mural() image.Image {
	img := image.NewNRGBA(image.Rect(0, 0, panelTexels, panelTexels))
	for y := range panelTexels {
		for x := range panelTexels {
			*(*[4]byte)(img.Pix[img.PixOffset(x, y):]) = [4]byte{byte(x ^ y), byte((x ^ y) >> 3), byte((x + y) >> 4), 255}
		}
	}
	return img
}
