package compositor

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/kiln-render/kiln/assets"
	"github.com/kiln-render/kiln/compositor/script"
)

// Workspace is a linked script with its quads' shaders. It never changes, and
// any goroutine may make or use one.
type Workspace struct {
	plan  *script.Plan
	files []string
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
	plan, err := link(file, s)
	if err != nil {
		return nil, err
	}
	files := []string{file}
	w, err := newWorkspace(plan, func(name string) (fs.File, string, error) {
		if name = filepath.FromSlash(name); !filepath.IsAbs(name) {
			name = filepath.Join(filepath.Dir(file), name)
		}
		if !slices.Contains(files, name) {
			files = append(files, name)
		}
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
	plan, err := link(name, s)
	if err != nil {
		return nil, err
	}
	return NewWorkspace(plan, shaders)
}

// NewWorkspace returns the workspace of a plan from [script.Script.Link], for a
// script that is built in code or has several workspaces. Shader files come from
// shaders, which may be nil.
func NewWorkspace(plan *script.Plan, shaders fs.FS) (*Workspace, error) {
	return newWorkspace(plan, func(name string) (fs.File, string, error) {
		if shaders == nil {
			return nil, name, fmt.Errorf("%q: no folder of shaders was given", name)
		}
		f, err := shaders.Open(path.Clean(name))
		return f, name, err
	})
}

// WarmUp returns a workspace that builds the PSOs of w and draws nothing.
func (w *Workspace) WarmUp() *Workspace { return &Workspace{plan: w.plan.WarmUp()} }

// Plan returns the linked script, which must not be changed. Each material's
// Source holds its shader, with the comments blanked out.
func (w *Workspace) Plan() *script.Plan { return w.plan }

// Files lists the files on disk that LoadWorkspace read, the script first.
func (w *Workspace) Files() []string { return slices.Clone(w.files) }

func link(file string, s *script.Script) (*script.Plan, error) {
	if len(s.Workspaces) == 0 {
		return nil, errorAt(script.Pos{File: file, Line: 1, Column: 1}, "the script has no workspace")
	}
	return s.Link("")
}

// newWorkspace checks what the script's package cannot, and reads the shaders
// into a copy of the plan.
func newWorkspace(linked *script.Plan, open opener) (*Workspace, error) {
	if linked == nil || len(linked.Textures) == 0 {
		return nil, errors.New("the plan is empty; script.Script.Link makes one")
	}
	var errs []error
	for _, t := range linked.Textures {
		if t.External && t.Channel != script.FinalOutput {
			errs = append(errs, errorAt(t.Pos, "external channel %d is not connected: only 0, the final output, exists", t.Channel))
		}
	}

	plan := *linked
	plan.Nodes = slices.Clone(plan.Nodes)
	loaded := map[*script.Material]*script.Material{}
	for i := range plan.Nodes {
		passes := slices.Clone(plan.Nodes[i].Passes)
		plan.Nodes[i].Passes = passes
		for j := range passes {
			pass := &passes[j]
			if declared := pass.Material; declared != nil {
				if loaded[declared] == nil {
					m := *declared
					loaded[declared], errs = &m, append(errs, loadShader(&m, open))
				}
				pass.Material = loaded[declared]
			} else if pass.IsQuad() {
				errs = append(errs, checkBuiltIn(pass))
			}
		}
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	return &Workspace{plan: &plan}, nil
}

func checkBuiltIn(pass *script.PlanPass) error {
	switch ref := pass.Quad.Material; {
	case !slices.Contains([]string{"Kiln/ToneMap", "Kiln/Copy", "Ogre/Copy/4xFP32"}, ref.Name):
		return errorAt(ref.Pos, "material %q is not defined in the script, and is not Kiln/ToneMap or Kiln/Copy", ref.Name)
	case len(pass.Inputs) != 1:
		return errorAt(ref.Pos, "material %q takes one input, not %d", ref.Name, len(pass.Inputs))
	}
	return nil
}

func errorAt(pos script.Pos, format string, args ...any) error {
	return &script.Error{Pos: pos, Cause: fmt.Sprintf(format, args...)}
}
