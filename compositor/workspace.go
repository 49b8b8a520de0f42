package compositor

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/assets"
	"github.com/kiln-render/kiln/compositor/script"
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/internal/shading"
	"github.com/kiln-render/kiln/pso"
)

// maxShaderFile is far above any shader written by hand.
const maxShaderFile = 4 << 20

// Workspace is a linked script with its quads' shaders. It never changes, and
// any goroutine may make or use one.
type Workspace struct {
	plan      *script.Plan
	materials map[string]*quadMaterial
	// files are those on disk that it was read from, the script first.
	files []string
}

// quadMaterial is a quad's shader, and where it came from.
type quadMaterial struct {
	datablock *hlms.Datablock
	filter    gpu.Filter
	// multisampled marks a shader that reads each sample of its input itself.
	multisampled bool
	file         string
	firstLine    int
}

// DefaultWorkspace returns the built-in workspace.
func DefaultWorkspace() *Workspace {
	w, err := ParseWorkspace("default.compositor", []byte(assets.DefaultWorkspace), nil)
	if err != nil {
		panic(err) // a test parses the same text
	}
	return w
}

// LoadWorkspace reads the last workspace of a script file. Shader files are
// relative to the script.
func LoadWorkspace(file string) (*Workspace, error) {
	s, err := script.ParseFile(file)
	if err != nil {
		return nil, err
	}
	plan, err := s.Link("")
	if err != nil {
		return nil, err
	}
	files := []string{file}
	w, err := newWorkspace(plan, func(name string) (fs.File, string, error) {
		if name = filepath.FromSlash(name); !filepath.IsAbs(name) {
			name = filepath.Join(filepath.Dir(file), name)
		}
		files = append(files, name)
		f, err := os.Open(name)
		return f, name, err
	})
	if err != nil {
		return nil, err
	}
	w.files = files
	return w, nil
}

// ParseWorkspace reads the last workspace of a script; name is for messages.
// Shader files come from shaders, which may be nil.
func ParseWorkspace(name string, source []byte, shaders fs.FS) (*Workspace, error) {
	s, err := script.Parse(name, source)
	if err != nil {
		return nil, err
	}
	plan, err := s.Link("")
	if err != nil {
		return nil, err
	}
	return NewWorkspace(plan, shaders)
}

// NewWorkspace returns the workspace of a plan, such as one built in code or
// derived by script.Plan.WarmUp. Shader files come from shaders, which may be nil.
func NewWorkspace(plan *script.Plan, shaders fs.FS) (*Workspace, error) {
	return newWorkspace(plan, func(name string) (fs.File, string, error) {
		if shaders == nil {
			return nil, name, fmt.Errorf("%q: no folder of shaders was given", name)
		}
		f, err := shaders.Open(path.Clean(name))
		return f, name, err
	})
}

// Files lists the files on disk that LoadWorkspace read, the script first.
func (w *Workspace) Files() []string { return append([]string(nil), w.files...) }

type opener func(name string) (file fs.File, shownAs string, err error)

func newWorkspace(plan *script.Plan, open opener) (*Workspace, error) {
	w := &Workspace{plan: plan, materials: map[string]*quadMaterial{}}
	var errs []error
	for _, t := range plan.Textures {
		if t.External && t.Channel != script.FinalOutput {
			errs = append(errs, errorAt(t.Pos, "external channel %d is not connected: only 0, the final output, exists", t.Channel))
		}
	}
	for _, node := range plan.Nodes {
		for _, pass := range node.Passes {
			if pass.Kind == script.RenderQuad {
				errs = append(errs, w.addMaterial(&pass, open))
			}
		}
	}
	return w, errors.Join(errs...)
}

func errorAt(pos script.Pos, format string, args ...any) error {
	return &script.Error{Pos: pos, Cause: fmt.Sprintf(format, args...)}
}

func (w *Workspace) addMaterial(pass *script.PlanPass, open opener) (err error) {
	ref := pass.Quad.Material
	if pass.Material != nil {
		if w.materials[ref.Name] == nil {
			w.materials[ref.Name], err = scriptMaterial(pass.Material, open)
		}
		return err
	}
	switch ref.Name {
	case "Kiln/ToneMap":
		w.materials[ref.Name] = &quadMaterial{datablock: shading.ToneMapQuad(), multisampled: true}
	case "Kiln/Copy", "Ogre/Copy/4xFP32":
		w.materials[ref.Name] = &quadMaterial{datablock: shading.CopyQuad()}
	default:
		return errorAt(ref.Pos, "material %q is not defined in the script, and is not Kiln/ToneMap or Kiln/Copy", ref.Name)
	}
	if len(pass.Inputs) != 1 {
		return errorAt(ref.Pos, "material %q takes one input, not %d", ref.Name, len(pass.Inputs))
	}
	return nil
}

// sourcePiece holds the user's text alone, so that its lines are the file's.
const sourcePiece = "quad_source"

func scriptMaterial(m *script.Material, open opener) (*quadMaterial, error) {
	q := &quadMaterial{file: m.SourcePos.File, firstLine: max(m.SourcePos.Line, 1)}
	source := m.Source
	if m.Shader.Name != "" {
		var err error
		if source, q.file, err = readShader(m.Shader.Name, open); err != nil {
			return nil, errorAt(m.Shader.Pos, "shader of material %q: %v", m.Name, err)
		}
		q.firstLine = 1
	}
	if m.Filter == script.FilterNearest {
		q.filter = gpu.Nearest
	}

	d := &hlms.Datablock{Name: m.Name, Type: shading.QuadName}
	d.Macroblock.Depth = gpu.Depth{Compare: gpu.Always, ReadOnly: true}
	switch m.Blend {
	case script.BlendAlpha:
		d.Blendblock = hlms.AlphaBlend()
	case script.BlendAdd:
		d.Blendblock = hlms.Blendblock{SrcColor: gpu.One, DstColor: gpu.One, SrcAlpha: gpu.Zero, DstAlpha: gpu.One}
	}
	var names strings.Builder
	for _, p := range m.Params {
		var value mgl32.Vec4
		copy(value[:], p.Value)
		d.SetUniform("param_"+p.Name, value)
		fmt.Fprintf(&names, "#define %s (material.param_%[1]s.%s)\n", p.Name, "xyzw"[:len(p.Value)])
	}
	for _, p := range m.Properties {
		fmt.Fprintf(&names, "#define %s %d\n", p.Name, p.Value)
	}
	// The names end with the user's text, so that none can capture the template's own.
	names.WriteString("@insertpiece( " + sourcePiece + " )\n")
	for _, p := range m.Params {
		fmt.Fprintf(&names, "#undef %s\n", p.Name)
	}
	for _, p := range m.Properties {
		fmt.Fprintf(&names, "#undef %s\n", p.Name)
	}
	d.SetPiece("quad_shader", names.String())
	d.SetPiece(sourcePiece, source)
	q.datablock = d
	return q, nil
}

func readShader(name string, open opener) (source, shownAs string, err error) {
	f, shownAs, err := open(name)
	if err != nil {
		return "", "", err
	}
	defer f.Close() //nolint:errcheck // only read
	data, err := io.ReadAll(io.LimitReader(f, maxShaderFile+1))
	if err == nil && len(data) > maxShaderFile {
		err = fmt.Errorf("%q is over the limit of %d MiB", shownAs, maxShaderFile>>20)
	}
	return strings.TrimPrefix(string(data), "\ufeff"), shownAs, err
}

// explain names the user's file in a compile error. Requests cannot hold that
// name, since they must be the same on every machine.
func (q *quadMaterial) explain(err error) error {
	var shaderErr *pso.ShaderError
	if !errors.As(err, &shaderErr) {
		return err
	}
	var line, column int
	if _, scanErr := fmt.Sscanf(shaderErr.Place, `piece "`+sourcePiece+`":%d:%d`, &line, &column); scanErr != nil {
		return err
	}
	place := script.Pos{File: q.file, Line: q.firstLine + line - 1, Column: column}
	return &pso.ShaderError{Place: place.String(), Cause: shaderErr.Cause}
}
