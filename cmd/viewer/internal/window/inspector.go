package window

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/kiln-render/kiln/cmd/viewer/internal/app"
	"github.com/kiln-render/kiln/cmd/viewer/internal/window/panels"
)

// tab is a page of the inspector.
type tab uint8

const (
	nodesTab tab = iota
	sceneTab
	pictureTab
	warningsTab
)

func (v *viewer) toggleInspector(int) {
	h := &v.hud
	h.inspecting = !h.inspecting || h.hidden || h.help
	h.hidden, h.help = h.hidden && !h.inspecting, false
	v.current.outline.reveal = true
}

func (v *viewer) inspector(warnings []string) *panels.Inspector {
	in, names := new(panels.Inspector), []string{nodesTab: "Nodes", sceneTab: "Scene", pictureTab: "Picture"}
	if len(warnings) > 0 {
		names = append(names, "Warnings")
	} else if v.hud.tab == warningsTab {
		v.hud.tab = nodesTab
	}
	for i, name := range names {
		in.Tabs = append(in.Tabs, panels.Tab{Name: name, Chosen: tab(i) == v.hud.tab, Click: func() { v.hud.tab = tab(i) }})
	}
	switch o := v.current.outline; v.hud.tab {
	case nodesTab:
		if in.Lists = []panels.List{o.tree()}; o.selected != none {
			in.Lists = append(in.Lists, panels.ListOf("details", v.details()))
		}
	case sceneTab:
		in.Lists = []panels.List{panels.ListOf("scene", v.choices())}
	case pictureTab:
		in.Lists = []panels.List{panels.ListOf("picture", v.switches())}
	case warningsTab:
		in.Notes = warnings
	}
	return in
}

func (o *outline) tree() panels.List {
	list := panels.List{Name: "nodes", Len: len(o.rows), Row: func(i int) panels.Row { return o.row(o.rows[i]) }}
	if o.reveal && o.selected != none {
		list.Reveal = new(slices.Index(o.rows, o.selected))
	}
	o.reveal = false
	return list
}

func (o *outline) row(node int) panels.Row {
	facts, state := &o.Nodes[node], &o.nodes[node]
	row := panels.Row{
		Text: o.label(node), Depth: state.depth + 1, Chosen: node == o.selected, Dim: !state.shown || facts.Hidden,
		Click: func() { o.choose(node) }, Shown: &panels.Switch{On: state.shown, Flip: func() { o.hide(node) }},
	}
	if len(facts.Children) > 0 {
		row.Open = &panels.Switch{On: !state.folded, Flip: func() { o.fold(node) }}
	}
	switch {
	case len(facts.Primitives) == 1:
		row.Value = o.Materials[facts.Primitives[0].Material].Name
	case len(facts.Primitives) > 1:
		row.Value = app.Count(len(facts.Primitives), "part")
	case facts.Camera != nil:
		row.Value = "camera"
	case facts.Light != "":
		row.Value = facts.Light + " light"
	}
	return row
}

// choices lists the files, scenes, animations, variants and cameras.
func (v *viewer) choices() (rows []panels.Row) {
	s, p, facts := v.current, &v.current.playback, v.current.outline.Facts
	// Choices count from -1 if there is a name for that.
	list := func(heading, neither string, count, chosen int, name func(int) string, choose func(int)) {
		if count == 0 {
			return
		}
		rows = append(rows, panels.Row{Text: heading, Heading: true})
		if neither != "" {
			rows = append(rows, panels.Row{Text: neither, Chosen: chosen < 0, Click: func() { choose(-1) }})
		}
		for i := range count {
			rows = append(rows, panels.Row{Text: name(i), Chosen: i == chosen, Click: func() { choose(i) }})
		}
	}

	list("Files", "", len(v.entries), s.entry.index, func(i int) string { return filepath.Base(v.entries[i].name) }, v.open)
	if p.Instance != nil {
		chosen := s.entry.flags.Scene
		if chosen < 0 {
			chosen = facts.DefaultScene
		}
		list("Scenes", "", len(facts.Scenes), chosen, func(i int) string { return nameOr(facts.Scenes[i].Name, "scene", i) }, v.chooseScene)
	}
	all, playing := "all at once", p.Animation
	if len(facts.Animations) == 1 {
		all, playing = "", 0
	}
	animation := func(i int) string { return nameOr(facts.Animations[i].Name, "animation", i) }
	list("Animations", all, len(facts.Animations), playing, animation, v.chooseAnimation)
	if p.animated() {
		next := func() { p.pace = slowest + cycle(p.pace-slowest, v.pointer.step, fastest-slowest+1) }
		rows = append(rows, panels.Row{Text: "Speed", Dim: true, Value: v.speed(), Click: next})
	}
	list("Variants", "default", len(facts.Variants), p.Variant, func(i int) string { return nameOr(facts.Variants[i], "variant", i) }, v.chooseVariant)
	cameras, chosen := s.cameras()
	list("Cameras", "free", len(cameras), chosen, func(i int) string { return nameOr(cameras[i].Name, "camera", i) }, v.chooseCamera)
	return rows
}

// switches lets the pointer work the keys that change the picture.
func (v *viewer) switches() (rows []panels.Row) {
	for _, group := range v.controls {
		if !group.listed {
			continue
		}
		rows = append(rows, panels.Row{Text: group.name, Heading: true})
		for _, b := range group.bindings {
			if b.value == nil {
				continue
			}
			rows = append(rows, panels.Row{Text: capitalised(b.action), Value: b.value(v), Click: func() { b.do(v, v.pointer.step) }})
		}
	}
	return append(rows, panels.Row{Text: "Shift and a click go back", Dim: true})
}

func capitalised(text string) string { return strings.ToUpper(text[:1]) + text[1:] }
