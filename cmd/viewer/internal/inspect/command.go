package inspect

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/go-gl/mathgl/mgl32"
	"github.com/spf13/cobra"

	"github.com/kiln-render/kiln/cmd/viewer/internal/app"
	"github.com/kiln-render/kiln/scene"
)

// deepestIndent keeps the text of a long chain of nodes from growing with the square of its length.
const deepestIndent = 32

// report is the output of the command. Its points are in the file's own axes.
type report struct {
	File string `json:"file"`
	*Facts
	// Cameras are those of the chosen scene, as --camera counts them.
	Cameras []camera `json:"cameras"`
	// Bounds is nil if nothing is drawn.
	Bounds *bounds `json:"bounds"`
	Orbit  orbit   `json:"orbit"`
}

type camera struct {
	Name         string `json:"name"`
	Orthographic bool   `json:"orthographic"`
}

func (c camera) String() string {
	l := line{name: c.Name}
	l.add(c.Orthographic, "orthographic")
	return l.String()
}

type bounds struct {
	Min [3]float64 `json:"min"`
	Max [3]float64 `json:"max"`
}

// orbit has the values of --orbit, --target and --fov that frame the scene.
type orbit struct {
	Theta  float32    `json:"theta"`
	Phi    float32    `json:"phi"`
	Radius float32    `json:"radius"`
	Target [3]float64 `json:"target"`
	FOV    float32    `json:"fov"`
}

// NewCommand returns "viewer inspect".
func NewCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "inspect SCENE",
		Short: "List a scene's nodes, meshes, materials, textures and animations, with no GPU",
		Example: `  viewer inspect helmet.glb
  viewer inspect fox.glb --json | jq '.animations[].name'
  viewer inspect helmet.glb --strict > /dev/null   # fails on a warning, or an image that does not decode`,
		Args: cobra.ExactArgs(1),
	}
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	flags := app.AddFlags(cmd, 0)
	for _, name := range []string{"scene", "size", "fov", "up", "strict", "allow-outside"} {
		cmd.Flags().Lookup(name).Hidden = false
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		source, err := flags.Read(cmd.Context(), args[0], flags.NewLogger(cmd.ErrOrStderr()), nil)
		if err != nil {
			return err
		}
		r, err := newReport(flags, source)
		if err != nil {
			return err
		}
		if flags.Strict {
			source.DecodeImages(cmd.Context())
		}
		if *asJSON {
			err = app.WriteJSON(cmd.OutOrStdout(), r)
		} else {
			_, err = io.WriteString(cmd.OutOrStdout(), app.Printable(r.String()))
		}
		if err != nil {
			return err
		}
		return flags.CheckStrict(source)
	}
	return cmd
}

func newReport(flags *app.Flags, source app.Source) (*report, error) {
	s := scene.New()
	content, err := flags.Place(s, source)
	if err != nil {
		return nil, err
	}
	model := source.Model
	if model == nil {
		model, _ = Snapshot(s, nil)
	}
	r := &report{File: source.Name, Facts: Of(model), Cameras: []camera{}}
	for _, c := range s.Cameras() {
		r.Cameras = append(r.Cameras, camera{c.Name, c.OrthoHeight != 0})
	}

	framing := *flags
	framing.Camera = ""
	shot, err := framing.Shot(s, content.Demo, flags.Size.Aspect())
	if err != nil {
		return nil, err
	}
	inFile := func(point mgl32.Vec3) [3]float64 {
		p := shot.Origin.Add(decimal(point))
		if content.Demo == nil {
			p = flags.Up.ToFile(p)
		}
		return p
	}
	r.Orbit = orbit{shot.Orbit.Theta, shot.Orbit.Phi, finite(shot.Orbit.Radius), inFile(shot.Orbit.Target), mgl32.RadToDeg(shot.Lens.FOV)}
	if box := s.BoundsFrom(shot.Origin); !box.Empty() {
		r.Bounds = new(bounds)
		a, b := inFile(box.Min), inFile(box.Max)
		for i := range a {
			r.Bounds.Min[i], r.Bounds.Max[i] = min(a[i], b[i]), max(a[i], b[i])
		}
	}
	return r, nil
}

// decimal widens a point without gaining digits, so that 0.1 stays 0.1.
func decimal(point mgl32.Vec3) (wide [3]float64) {
	for i, x := range point {
		wide[i], _ = strconv.ParseFloat(fmt.Sprint(finite(x)), 64)
	}
	return wide
}

func (r *report) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s: %s\n", r.File, app.Count(r.Triangles, "triangle"))
	if r.Bounds != nil {
		fmt.Fprintf(&text, "Bounds: %s to %s\n", commas(r.Bounds.Min), commas(r.Bounds.Max))
	}
	o := r.Orbit
	fmt.Fprintf(&text, "Framed by: --orbit %g,%g,%g --target %s --fov %g\n", o.Theta, o.Phi, o.Radius, commas(o.Target), o.FOV)
	section(&text, "Scenes", r.Scenes)
	if len(r.Nodes) > 0 {
		text.WriteString("\nNodes\n")
	}
	for node, depth := range r.Tree() {
		fmt.Fprintf(&text, "  %s%d %s\n", strings.Repeat("  ", min(depth, deepestIndent)), node, r.Nodes[node])
	}
	section(&text, "Meshes", r.Meshes)
	section(&text, "Materials", r.Materials)
	section(&text, "Textures", r.Textures)
	section(&text, "Animations", r.Animations)
	section(&text, "Cameras", r.Cameras)
	var variants []*line
	for _, name := range r.Variants {
		variants = append(variants, &line{name: name})
	}
	section(&text, "Variants", variants)
	section(&text, "Warnings", r.Warnings)
	return text.String()
}

func section[T fmt.Stringer](text *strings.Builder, title string, list []T) {
	if len(list) > 0 {
		fmt.Fprintf(text, "\n%s\n", title)
	}
	for i, element := range list {
		fmt.Fprintf(text, "  %d %s\n", i, element)
	}
}

func commas(point [3]float64) string { return fmt.Sprintf("%g,%g,%g", point[0], point[1], point[2]) }
