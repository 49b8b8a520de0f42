package main

import (
	"errors"
	"image"
	"testing"
	"time"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/diskcache"
	"github.com/kiln-render/kiln/examples/internal/example"
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/null"
	"github.com/kiln-render/kiln/gpu/opengl"
	"github.com/kiln-render/kiln/scene"
)

// player plays with empty caches of its own, and fails at a frame that waits or lacks an item.
type player struct {
	*game
	t      *testing.T
	frames int
}

func newPlayer(t *testing.T, device gpu.Device, shipped ...string) *player {
	cache := example.Must(diskcache.Open(t.TempDir(), diskcache.Options{ShippedDirs: shipped}))
	p := &player{game: newGame(device, cache, 160, 90), t: t}
	t.Cleanup(func() {
		if err := errors.Join(errors.Join(p.Failures()...), p.Close(), device.Close(), cache.Close()); err != nil {
			t.Error(err)
		}
	})
	return p
}

// until plays on. The limit only keeps a broken test from hanging.
func (p *player) until(what string, done func() bool) {
	p.t.Helper()
	for limit := time.Now().Add(3 * time.Minute); time.Now().Before(limit); {
		stats := p.frame(p.t.Context(), time.Second/10)
		if p.frames > 0 && stats.Wait > 0 || stats.Skipped > 0 {
			stall, _ := p.LatestStall()
			p.t.Errorf("frame %d, before %s: %+v; the latest stall is %v", p.frames, what, stats, stall)
		}
		if p.frames++; done() {
			return
		}
		if p.Progress().Pending > 0 {
			time.Sleep(time.Second / 10) // as in real time
		}
	}
	p.t.Fatalf("gave up waiting for %s", what)
}

func (p *player) pixelOf(point vec) mgl32.Vec2 {
	size := mgl32.Vec2{float32(p.Settings.Width), float32(p.Settings.Height)}
	view := p.Settings.Camera.View(p.Settings.CameraWorld, size.X()/size.Y(), scene.Box{})
	at := mgl32.TransformCoordinate(point, view.Projection.Mul4(view.View))
	return mgl32.Vec2{(1 + at.X()) / 2 * size.X(), (1 - at.Y()) / 2 * size.Y()}
}

func (p *player) walkTo(goal vec) {
	p.t.Helper()
	p.click(p.pixelOf(goal), false)
	p.until("a blend of both poses", func() bool { return p.stride > 0 && p.stride < 1 })
	p.until("a walk", func() bool { return p.stride == 1 })
	p.until("a halt", func() bool { return p.stride == 0 })
	if p.place.Sub(goal).Len() > 0.1 {
		p.t.Fatalf("the hero went to %v, not %v", p.place, goal)
	}
}

// play burns a totem, and walks into the garden.
func (p *player) play() {
	p.until("the first frame", func() bool { return true })
	p.click(p.pixelOf(vec{2.5, 0.7, -2}), true)
	p.until("a trail", func() bool { return len(p.sparks) > 15 })
	p.until("the totem to burn away", func() bool { return len(p.totems) == 2 && p.score == 1 })
	p.walkTo(vec{2, 0, -4})
	p.until("the garden", func() bool { return p.status == "The garden is open" })
	p.walkTo(vec{2, 0, -8})
}

func (p *player) expect(what string, picture *image.NRGBA, point vec, channel int) {
	p.t.Helper()
	at := p.pixelOf(point)
	c := picture.NRGBAAt(int(at.X()), int(at.Y()))
	levels := [3]int{int(c.R), int(c.G), int(c.B)}
	if 2*levels[channel] <= 3*max(levels[(channel+1)%3], levels[(channel+2)%3]) {
		p.t.Errorf("%s, at %v, is %v", what, at, c)
	}
}

func TestScriptedRuns(t *testing.T) {
	t.Setenv("MESA_SHADER_CACHE_DIR", t.TempDir())
	t.Run("with empty caches", func(t *testing.T) {
		p := newPlayer(t, example.Must(opengl.OpenHeadless(opengl.Options{})))
		if p.play(); p.PSOStats().Expanded == 0 {
			t.Error("the run was not cold")
		}

		p.Settings.Policy, p.place, p.goal, p.facing = kiln.Wait, vec{-1.5, 0, -3.2}, vec{-1.5, 0, -3.2}, mgl32.QuatIdent()
		p.frame(t.Context(), 0)
		p.hud.Clear(1) // it would cover most of so small a picture
		example.Check(p.hud.Show(p.Renderer))
		example.Must(p.Frame(t.Context(), 0))
		picture := example.Must(p.Image())
		p.expect("the hero's coat", picture, vec{-1.5, 1, -3.05}, 0)
		p.expect("the coat in the mirror", picture, vec{-1.5, 1.1, 2*mirrorZ + 3.35}, 0)
		p.expect("a tree of the garden", picture, vec{4, 2.2, -8}, 1)
	})
	t.Run("with the shipped cache", func(t *testing.T) {
		shipped := t.TempDir()
		bake(t.Context(), shipped)
		p := newPlayer(t, null.Open(null.Options{}), shipped)
		p.play()
		if stats := p.PSOStats(); stats.Expanded != 0 || stats.Built == 0 {
			t.Errorf("PSOs: %+v", stats)
		}
	})
}
