package compositor

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/kiln-render/kiln/assets"
	"github.com/kiln-render/kiln/compositor/script"
	"github.com/kiln-render/kiln/hlms"
)

// Workspace is a linked script with its shaders. It never changes, and any
// goroutine may make or use one.
type Workspace struct {
	plan      *script.Plan
	files     []string
	options   Options
	externals map[int]*hlms.Texture
}

// Options says what to make of a script.
type Options struct {
	// Name chooses among the script's workspaces; empty means the last.
	Name string
	// ExecutionMask leaves out the passes whose execution_mask shares no bit with it.
	// 0 means 0xff.
	ExecutionMask uint8
	// Externals are the textures of connect_external's channels from 1: images, or
	// targets from [hlms.NewTarget], which materials can then show.
	Externals map[int]*hlms.Texture
}

// DefaultWorkspace returns the built-in workspace.
func DefaultWorkspace() *Workspace { return defaultWorkspace() }

var defaultWorkspace = sync.OnceValue(func() *Workspace {
	w, err := ParseWorkspace("default.compositor", []byte(assets.DefaultWorkspace), nil)
	if err != nil {
		panic(err) // a test parses the same text
	}
	return w
})

// LoadWorkspace is [Options.Load] with no options.
func LoadWorkspace(file string) (*Workspace, error) { return Options{}.Load(file) }

// ParseWorkspace is [Options.Parse] with no options.
func ParseWorkspace(name string, source []byte, shaders fs.FS) (*Workspace, error) {
	return Options{}.Parse(name, source, shaders)
}

// NewWorkspace is [Options.New] with no options.
func NewWorkspace(plan *script.Plan, shaders fs.FS) (*Workspace, error) {
	return Options{}.New(plan, shaders)
}

// Load reads a script file. Imports and shader files are relative to the file that names them.
func (o Options) Load(file string) (*Workspace, error) {
	s, err := script.ParseFile(file)
	if err != nil {
		return nil, err
	}
	plan, err := o.link(file, s)
	if err != nil {
		return nil, err
	}
	files := append([]string{file}, s.Imports...)
	w, err := o.newWorkspace(plan, func(name string) (fs.File, string, error) {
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

// Parse reads a script's text; name is for messages. Imports and shader files come
// from files, which may be nil.
func (o Options) Parse(name string, source []byte, files fs.FS) (*Workspace, error) {
	s, err := script.ParseIn(files, name, source)
	if err != nil {
		return nil, err
	}
	plan, err := o.link(name, s)
	if err != nil {
		return nil, err
	}
	return o.New(plan, files)
}

// New returns the workspace of a plan from [script.Script.Link], for a script that
// is built in code. Shader files come from shaders, which may be nil.
func (o Options) New(plan *script.Plan, shaders fs.FS) (*Workspace, error) {
	return o.newWorkspace(plan, func(name string) (fs.File, string, error) {
		if shaders == nil {
			return nil, name, fmt.Errorf("%q: no folder of shaders was given", name)
		}
		f, err := shaders.Open(path.Clean(name))
		return f, name, err
	})
}

// Options returns what the workspace was made with.
func (w *Workspace) Options() Options { return w.options }

// WarmUp returns a workspace that builds the PSOs of w and draws nothing.
func (w *Workspace) WarmUp() *Workspace {
	return &Workspace{plan: w.plan.WarmUp(), options: w.options, externals: w.externals}
}

// Plan returns the linked script, which must not be changed. Each material's
// Source holds its shader, with the comments blanked out.
func (w *Workspace) Plan() *script.Plan { return w.plan }

// Files lists the files on disk that were read, the script first.
func (w *Workspace) Files() []string { return slices.Clone(w.files) }

func (o Options) link(file string, s *script.Script) (*script.Plan, error) {
	if len(s.Workspaces) == 0 {
		return nil, errorAt(script.Pos{File: file, Line: 1, Column: 1}, "the script has no workspace")
	}
	return s.Link(o.Name)
}

// newWorkspace checks what the script's package cannot, and reads the shaders
// into a copy of the plan.
func (o Options) newWorkspace(linked *script.Plan, open opener) (*Workspace, error) {
	if linked == nil || len(linked.Textures) == 0 {
		return nil, errors.New("the plan is empty; script.Script.Link makes one")
	}
	o.Externals, open = maps.Clone(o.Externals), orShipped(open)
	externals, err := o.connectExternals(linked)
	errs := []error{err}

	plan := linked.Executing(cmp.Or(o.ExecutionMask, math.MaxUint8))
	materials, jobs := map[*script.Material]*script.Material{}, map[*script.Job]*script.Job{}
	for pass := range plan.Passes {
		switch material, job := pass.Material, pass.Job; {
		case material != nil:
			if materials[material] == nil {
				materials[material] = new(*material)
				errs = append(errs, quadShader.load(materials[material], open))
			}
			pass.Material = materials[material]
		case job != nil:
			if jobs[job] == nil {
				jobs[job] = new(*job)
				errs = append(errs, jobShader.load(&jobs[job].Material, open))
			}
			pass.Job = jobs[job]
		case pass.IsQuad():
			errs = append(errs, checkBuiltIn(pass))
		case pass.Dispatch.Job.Name != "":
			ref := pass.Dispatch.Job
			errs = append(errs, errorAt(ref.Pos, "job %q is not defined. Kiln reads no .material.json files; in the script, write "+
				"job %[1]q { shader FILE }, where FILE is GLSL that defines %s", ref.Name, jobShader.entry))
		}
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	return &Workspace{plan: plan, options: o, externals: externals}, nil
}

// orShipped opens Kiln's own shader files ahead of the user's.
func orShipped(open opener) opener {
	return func(name string) (fs.File, string, error) {
		if own, ok := strings.CutPrefix(name, "Kiln/"); ok {
			if f, err := assets.Scripts.Open(own); err == nil {
				return f, name, nil
			}
		}
		return open(name)
	}
}

func checkBuiltIn(pass *script.PlanPass) error {
	switch ref := pass.Quad.Material; {
	case !slices.Contains([]string{"Kiln/ToneMap", "Kiln/Copy", "Ogre/Copy/4xFP32", "Ogre/Copy/1xFP32"}, ref.Name):
		return errorAt(ref.Pos, "material %q is not defined, and is not Kiln/ToneMap or Kiln/Copy. Kiln reads no .material files; "+
			"in the script, write material %[1]q { shader FILE }, where FILE is GLSL that defines %s", ref.Name, quadShader.entry)
	case len(pass.Inputs) != 1:
		return errorAt(ref.Pos, "material %q takes one input, not %d", ref.Name, len(pass.Inputs))
	}
	return nil
}

func errorAt(pos script.Pos, format string, args ...any) error {
	return &script.Error{Pos: pos, Cause: fmt.Sprintf(format, args...)}
}
