package window

import (
	"fmt"
	"image/color"
	"maps"
	"slices"
	"sort"
	"strings"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/cmd/viewer/internal/inspect"
	"github.com/kiln-render/kiln/cmd/viewer/internal/window/panels"
	"github.com/kiln-render/kiln/internal/mipmap"
)

var tierNames = [...]string{kiln.LastRung: "last rung", kiln.GeneralShader: "general shader", kiln.OwnPSO: "own PSO"}

// sheet is rows of names and values.
type sheet []panels.Row

func (s *sheet) heading(text, value string) {
	*s = append(*s, panels.Row{Text: text, Value: value, Heading: true})
}

func (s *sheet) add(wanted bool, name, format string, args ...any) {
	if wanted {
		*s = append(*s, panels.Row{Text: name, Value: english.Sprintf(format, args...), Dim: true})
	}
}

func (s *sheet) button(name, value string, click func()) {
	*s = append(*s, panels.Row{Text: name, Value: value, Dim: true, Click: click})
}

// look is zero unless the selection has been drawn.
func (s *stage) look() (look kiln.Look) {
	if item, ok := s.outline.selectedItem(); ok {
		look, _ = s.LookOf(item)
	}
	return look
}

// details describes the selection.
func (v *viewer) details() []panels.Row {
	s, o := v.current, v.current.outline
	node := &o.Nodes[o.selected]
	var rows sheet
	rows.heading(o.label(o.selected), fmt.Sprint("node ", o.selected))
	rows.button("Isolate", onOff(o.isolated == o.selected), func() { v.isolateSelection(1) })
	box := o.bounds()
	rows.button("Frame", numbers(" × ", box.Max[0]-box.Min[0], box.Max[1]-box.Min[1], box.Max[2]-box.Min[2])+" m", func() { v.frameSelection(1) })
	rows.add(len(node.Children) > 0, "Children", "%d", len(node.Children))
	rows.add(node.Instances > 0, "Instances", "%d", node.Instances)
	rows.add(node.Joints > 0, "Joints", "%d", node.Joints)
	rows.add(node.Light != "", "Light", "%s", node.Light)
	if parts := len(node.Primitives); parts > 1 {
		rows.button("Part", fmt.Sprintf("%d of %d", o.part+1, parts), func() { o.part = cycle(o.part, v.pointer.step, parts) })
	}

	item, _ := o.selectedItem()
	surface, err := s.Scene().SurfaceOf(item)
	if err != nil {
		return rows
	}
	look := s.look()
	rows.add(look.Request != nil, "Tier", "%s", tierNames[look.Tier])
	rows.mesh(o.Meshes[node.Primitives[o.part].Mesh])
	material := o.MaterialOf(surface.Datablock) // not the node's, if a variant is chosen
	rows.material(o.Materials[material], o.Textures)
	rows.pso(look)
	return rows
}

func (s *sheet) mesh(m inspect.Mesh) {
	s.heading("Mesh", m.Name)
	s.add(m.Triangles > 0, "Triangles", "%d", m.Triangles)
	s.add(m.Triangles == 0, "Topology", "%s", m.Topology)
	s.add(true, "Vertices", "%d", m.Vertices)
	s.add(m.MorphTargets > 0, "Morph targets", "%d", m.MorphTargets)
}

func (s *sheet) material(m inspect.Material, textures []inspect.Texture) {
	s.heading("Material", m.Name)
	s.add(true, "Type", "%s, %s", m.Type, m.Alpha)
	s.add(m.DoubleSided, "Sides", "both")
	for _, sampler := range m.Maps {
		t := textures[sampler.Texture]
		s.add(true, sampler.Name, "%s", t.Name)
		space := "linear"
		if t.SRGB {
			space = "sRGB"
		}
		s.add(true, "", "%s", strings.TrimSpace(fmt.Sprintf("%d × %d %s %s", t.Width, t.Height, space, t.Compression)))
	}
	for _, name := range slices.Sorted(maps.Keys(m.Uniforms)) {
		value := m.Uniforms[name]
		if strings.Contains(name, "Map") {
			continue // a map's transform, which is no use as four numbers
		}
		used := len(value)
		for used > 1 && value[used-1] == 0 {
			used--
		}
		if s.add(true, name, "%s", numbers("  ", value[:used]...)); name == "baseColor" {
			(*s)[len(*s)-1].Swatch = swatch(value)
		}
	}
}

func (s *sheet) pso(look kiln.Look) {
	if look.Request == nil {
		s.heading("PSO", "not drawn yet")
		return
	}
	s.heading("PSO", look.Key.String())
	for _, p := range look.Request.Properties {
		s.add(true, p.Name, "%d", p.Value)
	}
}

func numbers(between string, values ...float32) string {
	var texts []string
	for _, value := range values {
		texts = append(texts, fmt.Sprintf("%.3g", value))
	}
	return strings.Join(texts, between)
}

func swatch(linear mgl32.Vec4) *color.NRGBA {
	level := func(i int) uint8 {
		return uint8(sort.Search(255, func(level int) bool { return mipmap.DecodeSRGB((float64(level)+0.5)/255) > float64(linear[i]) }))
	}
	return &color.NRGBA{level(0), level(1), level(2), 255}
}
