package bench

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms/pbs"
	"github.com/kiln-render/kiln/internal/atomicfile"
	"github.com/kiln-render/kiln/internal/demo"
	"github.com/kiln-render/kiln/pso"
	"github.com/kiln-render/kiln/scene"
)

// disturbance is the frames from a change until it has taken full effect.
type disturbance struct {
	Frames timedFrames
	Built  int
	// AfterwardsMS is the median frame then: what drawing alone costs.
	AfterwardsMS float64
}

// disturb draws frames while change runs on another goroutine, and on until its
// effect has begun and the picture has settled.
func (s *streamer) disturb(ctx context.Context, change func(context.Context) error, begun func() bool) (*disturbance, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	before := len(s.builds.of(pso.Done))
	go func() {
		if err := change(ctx); err != nil {
			cancel(err)
		}
	}()
	frames, err := s.playUntil(ctx, func(_ int, f timedFrame) (bool, error) {
		return begun() && f.complete() && s.Idle(), s.ReloadErr()
	})
	if err != nil {
		return nil, errors.Join(err, context.Cause(ctx))
	}
	d := &disturbance{Frames: frames, Built: len(s.builds.of(pso.Done)) - before}
	frames, err = s.playUntil(ctx, func(number int, _ timedFrame) (bool, error) { return number == countedFrames, nil })
	d.AfterwardsMS = median(frames.times())
	return d, err
}

func (s *streamer) hotReload(ctx context.Context) (*disturbance, error) {
	return s.disturb(ctx, func(context.Context) error { return s.editor.edit() }, s.editor.seen.Load)
}

const (
	editPlace = "@insertpiece( custom_ps_posExecution )"
	// editText changes the code, so that no cache of the driver's can answer.
	editText = "outColor.rgb *= 0.875;"
)

// templateEditor changes the Pbs pixel template as a text editor does.
type templateEditor struct {
	dir string
	// seen is set once a shader has been generated from the new text.
	seen atomic.Bool
}

func (t *templateEditor) writeTemplates(beside string) (dir string, err error) {
	if beside == "" {
		return "", errNeedsCache
	}
	t.dir = filepath.Join(filepath.Dir(beside), "templates")
	return t.dir, kiln.WriteTemplates(t.dir)
}

func (t *templateEditor) observe(e pso.Event) {
	if e.Phase == pso.Generated && strings.Contains(e.Source[gpu.PixelStage], editText) {
		t.seen.Store(true)
	}
}

func (t *templateEditor) edit() error {
	file := filepath.Join(t.dir, pbs.Name, "PixelShader_ps.glsl")
	text, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	if !bytes.Contains(text, []byte(editPlace)) {
		return fmt.Errorf("%q has no %s to edit", file, editPlace)
	}
	return atomicfile.WriteBytes(file, bytes.ReplaceAll(text, []byte(editPlace), []byte(editPlace+"\n"+editText)))
}

func (s *streamer) loadSecondScene(ctx context.Context) (*disturbance, error) {
	var added atomic.Bool
	return s.disturb(ctx, func(ctx context.Context) error {
		model := secondScene()
		select {
		case err := <-s.Scene().Queue(func(s *scene.Scene) error {
			_, err := s.Add(model)
			return err
		}):
			added.Store(err == nil)
			return err
		case <-ctx.Done():
			return nil
		}
	}, added.Load)
}

const (
	secondSceneItems = 8
	secondSceneSide  = 1024
	// ballColumns keeps the meshes small enough that a software rasteriser's frame
	// shows the loading, not the drawing.
	ballColumns = 24
)

// secondScene is a ring of balls above the demo, each with a mesh, a large texture
// and a kind of material of its own.
func secondScene() *scene.Model {
	model := &scene.Model{Name: "second scene"}
	for i := range secondSceneItems {
		m := pbs.Default()
		m.Name, m.Metallic, m.Roughness = fmt.Sprint("second ", i), 0, 0.4
		m.BaseColorMap.Texture = plaid(m.Name, secondSceneSide, secondSceneSide, i, true)
		m.Specular = &pbs.Specular{Factor: 1, Color: mgl32.Vec3{1, 0.6, 0.3}}
		if i&1 != 0 {
			m.Clearcoat = &pbs.Clearcoat{Factor: 1, Roughness: 0.1}
		}
		if i&2 != 0 {
			m.Sheen = &pbs.Sheen{Color: mgl32.Vec3{0.3, 0.2, 0.5}, Roughness: 0.5}
		}
		if i&4 != 0 {
			m.Anisotropy = &pbs.Anisotropy{Strength: 0.5}
		}
		sin, cos := math.Sincos(2 * math.Pi * float64(i) / secondSceneItems)
		model.Nodes = append(model.Nodes, scene.ModelNode{
			Transform:  scene.At(float32(2.5*cos), 1.5, float32(1+2.5*sin)),
			Primitives: []scene.Primitive{{Mesh: demo.Ball(ballColumns), Datablock: m.Datablock()}},
		})
	}
	return model
}
