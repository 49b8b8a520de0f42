package window

import (
	"math"
	"slices"

	"github.com/go-gl/mathgl/mgl32"
	"github.com/go-gl/mathgl/mgl64"

	"github.com/kiln-render/kiln/cmd/viewer/internal/inspect"
	"github.com/kiln-render/kiln/cmd/viewer/internal/window/panels"
	"github.com/kiln-render/kiln/scene"
)

// survey makes the outline of what is on the stage.
func (s *stage) survey() {
	if in := s.playback.Instance; in != nil {
		nodes := make([]scene.Node, len(in.Model().Nodes))
		for i := range nodes {
			nodes[i], _ = in.Node(i)
		}
		s.outline = newOutline(s.Scene(), s.source.facts, nodes)
		return
	}
	model, nodes := inspect.Snapshot(s.Scene(), func(item scene.Item) bool { return s.edges.items[item] || s.grid.items[item] })
	s.outline, s.surveyed = newOutline(s.Scene(), inspect.Of(model), nodes), len(s.Scene().Instances())
}

// followOutline brings the outline up to date with a demo that has grown, and the items with the outline.
func (s *stage) followOutline() {
	if d, old := s.playback.Demo, s.outline; d != nil && d.Step != nil && len(s.Scene().Instances()) != s.surveyed {
		s.survey()
		s.outline.resume(old)
		s.edges.outdated = true
	}
	if o := s.outline; o.changed {
		o.changed = false
		for item, node := range o.items(none) {
			_ = s.Scene().SetVisible(item, o.nodes[node].shown && (s.edges.shown || !s.edges.items[item])) // it is live
		}
	}
}

func (s *stage) pick(at pointerMove) (scene.Hit, bool) {
	return s.Scene().Raycast(s.Ray(float32(at.x), float32(at.y)), scene.RayOptions{Skip: func(item scene.Item) bool { return s.edges.items[item] }})
}

func (v *viewer) selectAt(at pointerMove) {
	if hit, ok := v.current.pick(at); ok {
		v.current.outline.chooseItem(hit.Item)
		v.hud.tab = nodesTab
	} else {
		v.current.outline.choose(none)
	}
	v.dirty = true
}

func (v *viewer) pivotAt(at pointerMove) {
	if hit, ok := v.current.pick(at); ok {
		v.current.camera.takeOver().Pivot(hit.Point64)
	}
}

func (v *viewer) moveSelection(step int) { v.current.outline.move(step) }

func (v *viewer) selection() (o *outline, ok bool) {
	if o = v.current.outline; o.selected == none {
		v.notify("Nothing is selected; click on the model")
	}
	return o, o.selected != none
}

func (v *viewer) hideSelection(step int) {
	if step < 0 {
		v.current.outline.showAll()
		v.notify("Everything is shown")
	} else if o, ok := v.selection(); ok {
		if o.hide(o.selected); o.nodes[o.selected].hidden {
			v.notify("Hid %s; Shift and X show everything", o.label(o.selected))
		}
	}
}

func (v *viewer) isolateSelection(int) {
	if o := v.current.outline; o.isolated != none && slices.Contains([]int{none, o.isolated}, o.selected) {
		o.isolate(none)
	} else if o, ok := v.selection(); ok {
		o.isolate(o.selected)
	}
}

func (v *viewer) isolationState() string { return onOff(v.current.outline.isolated != none) }

// frameSelection frames all that is shown if nothing is selected.
func (v *viewer) frameSelection(int) {
	s := v.current
	s.measure()
	box := s.camera.bounds
	if s.outline.selected != none {
		box = s.outline.bounds()
		box.Min, box.Max = box.Min.Sub(narrow(s.camera.origin)), box.Max.Sub(narrow(s.camera.origin))
	}
	s.camera.frame(box, s.aspect())
}

// marker returns nil unless there is a selection, and all of it is ahead of the camera.
func (s *stage) marker() *panels.Marker {
	o, settings := s.outline, &s.Settings
	if o.selected == none || !o.nodes[o.selected].shown {
		return nil
	}
	box, view := o.bounds(), settings.Camera.View(settings.CameraWorld, s.aspect(), scene.Box{})
	toClip, size := view.Projection.Mul4(view.View), mgl64.Vec2{float64(settings.Width), float64(settings.Height)}
	m := &panels.Marker{Min: mgl64.Vec2{math.Inf(1), math.Inf(1)}, Max: mgl64.Vec2{math.Inf(-1), math.Inf(-1)}, Label: o.label(o.selected)}
	for i := range 8 {
		corner := box.Min
		for axis := range corner {
			if i>>axis&1 == 1 {
				corner[axis] = box.Max[axis]
			}
		}
		clip := toClip.Mul4x1(corner.Sub(narrow(settings.CameraOrigin)).Vec4(1))
		if clip.W() <= 0 {
			return nil
		}
		for axis, along := range [...]float32{clip.X(), -clip.Y()} {
			pixel := float64(1+along/clip.W()) / 2 * size[axis]
			m.Min[axis], m.Max[axis] = min(m.Min[axis], pixel), max(m.Max[axis], pixel)
		}
	}
	return m
}

func narrow(v mgl64.Vec3) mgl32.Vec3 { return mgl32.Vec3{float32(v[0]), float32(v[1]), float32(v[2])} }
func widen(v mgl32.Vec3) mgl64.Vec3  { return mgl64.Vec3{float64(v[0]), float64(v[1]), float64(v[2])} }
