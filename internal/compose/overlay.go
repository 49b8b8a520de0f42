package compose

import (
	"errors"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/compositor/script"
	"github.com/kiln-render/kiln/internal/shading"
	"github.com/kiln-render/kiln/internal/tier"
	"github.com/kiln-render/kiln/renderqueue"
	"github.com/kiln-render/kiln/scene"
)

// overlayPass draws the overlay's scene over the finished output.
type overlayPass struct {
	*scenePass
}

// showsOverlay is false if the plan has scene passes and each says "overlays off".
func showsOverlay(plan *script.Plan) bool {
	shown := true
	for _, n := range plan.Nodes {
		for _, p := range n.Passes {
			if p.Kind == script.RenderScene {
				if shown = !p.Scene.NoOverlays; shown {
					return true
				}
			}
		}
	}
	return shown
}

func (b *instantiator) newOverlayPass() *pass {
	c := b.compositor
	p := &pass{name: "render_scene 0", attachments: attachments{color: b.output}, overlay: true}
	p.work = overlayPass{c.newScenePass(p, c.overlay.NewPass(scene.Filter{}), "Kiln/Overlay")}
	b.showExternals(p)
	return p
}

func (o overlayPass) prepare(frame *Frame) error {
	size := o.pass.color.desc
	o.view = pixelView(size.Width, size.Height)
	o.in = shading.PassInput{View: &o.view, Width: size.Width, Height: size.Height, ToneMap: shading.Linear, Time: float32(frame.Time)}
	tier.Of(o.bindings).Width, tier.Of(o.bindings).Height = size.Width, size.Height
	policy := frame.Policy
	if frame.ForceFallback {
		policy = renderqueue.Wait // that is for comparing the scene's pictures
	}
	if err := o.bindings.Prepare(policy); err != nil {
		return err
	}
	if o.bindings.Refracts() {
		return errors.New("an item of the overlay has a material that refracts; use Unlit ones")
	}
	return nil
}

func (o overlayPass) idle() bool { return o.bindings.Empty() }

// pixelView looks at the plane z = 0, in pixels from the top left. Greater z is nearer.
func pixelView(width, height int) scene.View {
	const depth = 1000
	projection := mgl32.Mat4{
		2 / float32(width), 0, 0, 0,
		0, -2 / float32(height), 0, 0,
		0, 0, -0.5 / depth, 0,
		-1, 1, 0, 1,
	}
	return scene.View{View: mgl32.Translate3D(0, 0, -depth), Projection: projection, Eye: mgl32.Vec3{0, 0, depth}, Far: 2 * depth, Ortho: true}
}
