package window

import (
	"context"
	"errors"
	"maps"
	"math"
	"slices"

	"github.com/go-gl/mathgl/mgl32"
	"github.com/go-gl/mathgl/mgl64"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/effects"
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/hlms/unlit"
	"github.com/kiln-render/kiln/scene"
)

// guide is items that the window adds to a scene. They stay hidden until all that
// they need is ready, so that no frame waits for them.
type guide struct {
	// items is nil while the guide is off. node, unless zero, holds them all.
	items map[scene.Item]bool
	node  scene.Node
	// arrival ends when they can be shown.
	arrival         *task[struct{}]
	shown, outdated bool
}

func (g *guide) setVisible(s *scene.Scene, visible bool) {
	for item := range g.items {
		_ = s.SetVisible(item, visible) // one that has gone with its model is stale
	}
}

func (g *guide) remove(s *scene.Scene) {
	g.arrival.abandon()
	for item := range g.items {
		_ = s.RemoveItem(item)
	}
	if g.node != (scene.Node{}) {
		_ = s.RemoveNode(g.node)
	}
	*g = guide{}
}

func (v *viewer) updateGuides() {
	s := v.current
	// A view would draw them as it draws the model, and with PSOs that nobody has asked for.
	plain := s.Settings.DebugView == kiln.DebugOff && !s.Settings.Wireframe
	v.updateGuide(&s.grid, v.hud.grid && plain, s.addGrid)
	v.updateGuide(&s.edges, v.hud.edges && plain, s.addEdges)
}

func (v *viewer) updateGuide(g *guide, wanted bool, add func() error) {
	s := v.current
	if g.items != nil && (!wanted || g.outdated) {
		g.remove(s.Scene())
	}
	switch {
	case wanted && g.items == nil:
		*g = guide{items: map[scene.Item]bool{}}
		v.complain(add())
		g.setVisible(s.Scene(), false)
		items := slices.Collect(maps.Keys(g.items))
		g.arrival = start(v, "", func(ctx context.Context, _ func(done, total int64)) (struct{}, error) {
			return struct{}{}, s.Await(ctx, items...)
		})
	case g.arrival.finished():
		v.complain(g.arrival.err)
		g.shown, g.arrival, s.outline.changed = g.arrival.err == nil, nil, true
		g.setVisible(s.Scene(), g.shown)
	}
}

// withoutGrid is for whatever takes the scene's bounds for the model's.
func (s *stage) withoutGrid(do func()) {
	s.grid.setVisible(s.Scene(), false)
	do()
	s.grid.setVisible(s.Scene(), s.grid.shown)
}

// edgeLift brings edges a little nearer than the faces that they lie in.
const edgeLift = `vec3 toEye = pass.relativeEye.xyz - kilnRelative * pass.relativeEye.w;
mat4 rows = transpose( pass.viewProjection );
kilnRelative += toEye * 0.002 * ( pass.relativeEye.w > 0.0 ? 1.0 : 2.0 / length( rows[1].xyz ) );`

func (s *stage) addEdges() error {
	d := unlit.Material{Name: "edges", Color: mgl32.Vec4{0.12, 0.3, 0.34, 1}, DoubleSided: true}.Datablock()
	d.Macroblock.Wireframe = true
	d.SetPiece("custom_vs_preTransform", edgeLift)
	var faces []scene.Item
	for item := range s.outline.items(none) {
		if surface, err := s.Scene().SurfaceOf(item); err == nil && surface.Mesh.Topology == gpu.Triangles {
			faces = append(faces, item)
		}
	}
	for _, item := range faces {
		clone, err := s.Scene().CloneItem(item, d, scene.ItemOptions{NoShadows: true})
		if err != nil {
			return err
		}
		s.edges.items[clone] = true
	}
	return nil
}

// gridCell returns a power of ten that suits the model's size.
func (s *stage) gridCell() float64 { return math.Pow(10, math.Floor(math.Log10(s.camera.size()/1.5))) }

var axisColors = [...]mgl32.Vec4{{0.6, 0.04, 0.03, 1}, {0.04, 0.35, 0.1, 1}, {0.03, 0.18, 0.7, 1}}

// addGrid lays lines under the model, which fade towards a circle. Those through the origin are axes.
func (s *stage) addGrid() (err error) {
	s.measure()
	cell, bounds := s.gridCell(), s.camera.bounds
	centre := s.camera.origin
	if !bounds.Empty() {
		centre = centre.Add(widen(mgl32.Vec3{bounds.Center().X(), bounds.Min.Y() - bounds.Radius()/1000, bounds.Center().Z()}))
	}
	if s.grid.node, err = s.Scene().AddNode(scene.Node{}, scene.Transform{}); err != nil {
		return err
	}
	// As light, it blends with no layer of its own.
	d := unlit.Material{Name: "grid", Color: mgl32.Vec4{1, 1, 1, 1}, Alpha: hlms.Blend, SceneLinear: true}.Datablock()
	d.SetProperty("no_custom_pieces", 1)
	lines, err := effects.NewLines(s.Scene(), s.grid.node, d, scene.ItemOptions{})
	if err != nil {
		return err
	}
	s.grid.items[lines.Item()] = true

	const pieces = 32 // of a line, each with its own alpha
	radius := 2 * s.camera.size()
	for _, axes := range [...][2]int{{0, 2}, {2, 0}} {
		var along, across mgl64.Vec3
		along[axes[0]], across[axes[1]] = 1, 1
		first := math.Ceil((centre.Dot(across) - radius) / cell)
		for i := range int(2 * radius / cell) {
			number, tint := first+float64(i), mgl32.Vec4{0.12, 0.13, 0.15, 0.4}
			if number == 0 {
				inFile := s.toFile(along)
				tint = axisColors[slices.IndexFunc(inFile[:], func(x float64) bool { return x != 0 })]
			} else if math.Mod(number, 10) == 0 {
				tint[3] *= 2
			}
			at := func(piece float64) mgl64.Vec3 {
				return across.Mul(number*cell - centre.Dot(across)).Add(along.Mul(radius * (2*piece/pieces - 1)))
			}
			for piece := 0.0; piece < pieces; piece++ {
				if fade := 1 - at(piece+0.5).Len()/radius; fade > 0 {
					lines.Add(narrow(at(piece)), narrow(at(piece+1)), tint.Vec3().Vec4(tint.W()*float32(min(1.6*fade, 1))))
				}
			}
		}
	}
	return errors.Join(lines.Show(), s.Scene().SetTranslation64(s.grid.node, centre))
}

// toFile undoes --up, which a demo ignores.
func (s *stage) toFile(direction mgl64.Vec3) mgl64.Vec3 {
	if s.playback.Demo != nil {
		return direction
	}
	return s.entry.flags.Up.ToFile(direction)
}

// axes returns those of the file, as the camera sees them.
func (s *stage) axes() *mgl64.Mat3 {
	turn := s.Settings.Camera.View(s.Settings.CameraWorld, 1, scene.Box{}).View.Mat3()
	return new(mgl64.Mat3FromRows(s.toFile(widen(turn.Row(0))), s.toFile(widen(turn.Row(1))), s.toFile(widen(turn.Row(2)))))
}

func (v *viewer) toggleGrid(int) {
	if v.hud.grid = !v.hud.grid; v.hud.grid {
		v.notify("Grid: %g m to a cell", v.current.gridCell())
	}
}
