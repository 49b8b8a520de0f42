package kiln

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/kiln-render/kiln/assets"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/hlms/pbs"
	"github.com/kiln-render/kiln/hlms/template"
	"github.com/kiln-render/kiln/hlms/unlit"
	"github.com/kiln-render/kiln/internal/material"
	"github.com/kiln-render/kiln/internal/shading"
	"github.com/kiln-render/kiln/pso"
	"github.com/kiln-render/kiln/shaders"
)

const (
	commonLibrary = "Common"
	pixelTemplate = "PixelShader_ps.glsl"
	workspaceFile = "default.compositor"
)

// WriteTemplates writes the built-in templates, and the default workspace, to a
// folder for Options.Templates. It overwrites nothing: if one of the files is
// there already, it writes none, and the error is fs.ErrExist.
func WriteTemplates(dir string) error {
	names := []string{workspaceFile}
	err := fs.WalkDir(shaders.FS, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			names = append(names, name)
		}
		return err
	})
	if err != nil {
		return err
	}
	for _, name := range names {
		file := filepath.Join(dir, filepath.FromSlash(name))
		if _, err := os.Lstat(file); err == nil {
			return fmt.Errorf("%q: %w", file, fs.ErrExist)
		}
	}
	if err := os.CopyFS(dir, shaders.FS); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, workspaceFile), []byte(assets.DefaultWorkspace), 0o666)
}

func diskFolder(dir string) template.Folder { return template.Folder{Name: dir, FS: os.DirFS(dir)} }

func isFolder(dir string) bool {
	info, err := os.Stat(dir)
	return err == nil && info.IsDir()
}

// overrides returns the folder of Templates that replaces each built-in one. A
// folder that holds templates itself stands for Pbs.
func (o *Options) overrides() map[string]string {
	found := map[string]string{}
	if o.Templates == "" {
		return found
	}
	if _, err := os.Stat(filepath.Join(o.Templates, pixelTemplate)); err == nil {
		found[pbs.Name] = o.Templates
	}
	for _, name := range []string{commonLibrary, pbs.Name, unlit.Name, shading.QuadName, shading.ComputeName, shading.PlainName} {
		if dir := filepath.Join(o.Templates, name); isFolder(dir) {
			found[name] = dir
		}
	}
	return found
}

// hlmsOptions fills in the survey, which the types go on reading.
func (o *Options) hlmsOptions(survey *material.Survey) (hlms.Options, error) {
	options := hlms.Options{
		Threading: o.Threading, Listeners: o.Listeners, Properties: o.Properties,
		Types:  []hlms.Type{pbs.Type(), unlit.Type(), shading.QuadType(), shading.ComputeType(), shading.PlainType()},
		Common: template.Folder{Name: commonLibrary, FS: shaders.Common},
	}
	overrides := o.overrides()
	if o.Templates != "" && len(overrides) == 0 {
		return options, fmt.Errorf("templates %q: found no %s, and no folder Common, Pbs, Unlit, Quad, Compute or Plain", o.Templates, pixelTemplate)
	}
	if dir, ok := overrides[commonLibrary]; ok {
		options.Common = diskFolder(dir)
	}
	for i := range options.Types {
		if dir, ok := overrides[options.Types[i].Name]; ok {
			if t := &options.Types[i]; t.Name == shading.QuadName {
				t.Libraries = material.Additions(t.Templates, diskFolder(dir))
			}
			options.Types[i].Templates = diskFolder(dir)
			// Nothing says that the user's templates draw a stand-in as they draw its datablock.
			options.Types[i].Covers = func(*hlms.Datablock) bool { return false }
		}
	}
	for _, dir := range o.Libraries {
		if !isFolder(dir) {
			return options, fmt.Errorf("library %q is not a folder", dir)
		}
		options.Libraries = append(options.Libraries, diskFolder(dir))
	}
	*survey = material.NewSurvey(options.Common, options.Libraries)
	material.Adapt(&options, survey)
	options.Types = append(options.Types, o.Types...)
	return options, nil
}

func (o *Options) customTemplates() bool {
	return o.Templates != "" || len(o.Libraries)+len(o.Types) > 0
}

// loadTemplates may run on any goroutine.
func (r *Renderer) loadTemplates() (*hlms.Generator, error) {
	generator, err := r.hlms.Load()
	if err != nil {
		return nil, err
	}
	// The built-in templates have no warnings, and the search would slow every start.
	if r.options.customTemplates() {
		for _, warning := range generator.Warnings() {
			r.log.Warn("template", "trap", warning)
		}
	}
	return generator, nil
}

// warnOfStrayPieces looks at each new request, and says each thing once.
func (r *Renderer) warnOfStrayPieces(request *pso.Request, material string) {
	for _, stray := range r.generator.StrayPieces(request) {
		if text := stray.Message; !r.strays[request.Hlms+text] {
			r.strays[request.Hlms+text] = true
			r.log.Warn(text, "material", material, "type", request.Hlms)
		}
	}
}
