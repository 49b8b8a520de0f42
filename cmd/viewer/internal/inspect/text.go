package inspect

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/kiln-render/kiln/cmd/viewer/internal/app"
)

// Tree yields each node's index and depth, with children straight after their parent.
func (f *Facts) Tree() iter.Seq2[int, int] {
	return func(yield func(node, depth int) bool) {
		var visit func(node, depth int) bool
		visit = func(node, depth int) bool {
			return yield(node, depth) && !slices.ContainsFunc(f.Nodes[node].Children, func(child int) bool { return !visit(child, depth+1) })
		}
		for i, n := range f.Nodes {
			if n.Parent < 0 && !visit(i, 0) {
				return
			}
		}
	}
}

// line is a name, in quotes since it is the user's text, and what there is to say about it.
type line struct {
	name    string
	details []string
}

func (l *line) add(wanted bool, format string, args ...any) {
	if wanted {
		l.details = append(l.details, fmt.Sprintf(format, args...))
	}
}

func (l *line) String() string {
	return strings.TrimSuffix(fmt.Sprintf("%q: %s", l.name, strings.Join(l.details, ", ")), ": ")
}

func (s Scene) String() string { return fmt.Sprintf("%q: nodes %v", s.Name, s.Roots) }

func (n Node) String() string {
	l := line{name: n.Name}
	for _, p := range n.Primitives {
		l.add(true, "mesh %d in material %d", p.Mesh, p.Material)
	}
	l.add(n.Instances > 0, "%s", app.Count(n.Instances, "instance"))
	l.add(n.Joints > 0, "%s", app.Count(n.Joints, "joint"))
	if n.Camera != nil {
		l.add(true, "camera %q", *n.Camera)
	}
	l.add(n.Light != "", "%s light", n.Light)
	l.add(n.Hidden, "hidden")
	return l.String()
}

func (m Mesh) String() string {
	l := line{name: m.Name}
	l.add(m.Triangles > 0, "%s", app.Count(m.Triangles, "triangle"))
	l.add(m.Triangles == 0, "%s", m.Topology)
	l.add(true, "%d vertices", m.Vertices)
	l.add(m.MorphTargets > 0, "%s", app.Count(m.MorphTargets, "morph target"))
	l.add(m.Skinned, "skinned")
	return l.String()
}

func (m Material) String() string {
	l := line{name: m.Name, details: []string{m.Type, m.Alpha}}
	l.add(m.DoubleSided, "double-sided")
	for _, sampler := range m.Maps {
		l.add(true, "%s %d", sampler.Name, sampler.Texture)
	}
	return l.String()
}

func (t Texture) String() string {
	l := line{name: t.Name}
	l.add(true, "%dx%d", t.Width, t.Height)
	l.add(t.SRGB, "sRGB")
	l.add(t.Compression != "", "%s", t.Compression)
	return l.String()
}

func (a Animation) String() string {
	return fmt.Sprintf("%q: %.4g s, %s", a.Name, a.Duration, app.Count(a.Channels, "channel"))
}

func (w Warning) String() string { return strings.TrimPrefix(w.Path+": "+w.Message, ": ") }
