package material

import (
	"bytes"
	"io/fs"
	"regexp"
	"slices"

	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/hlms/template"
	"github.com/kiln-render/kiln/shaders"
)

// The files that stand-ins rely on, which a user's copy of the templates may lack.
const (
	samplingFile   = "Ubershader_piece_ps.glsl"
	extensionsFile = "AllExtensions_piece_ps.glsl"
)

// Adapt keeps the ubershaders and casters of the built-in types right with a user's templates
// and libraries. Where they cannot be, datablocks are not covered.
func Adapt(o *hlms.Options) {
	texts := libraryTexts(o.Libraries)
	adaptCasters(o, texts)
	conditions := conditionNames(texts)
	for i := range o.Types {
		t := &o.Types[i]
		covers, generalize := t.Covers, t.Generalize
		if covers == nil {
			continue
		}
		// A stand-in has every property, so such a piece would apply to every material.
		if slices.ContainsFunc(conditions, func(name string) bool {
			return covers(&hlms.Datablock{Type: t.Name, Properties: map[string]int32{name: 1}})
		}) {
			t.Covers = func(*hlms.Datablock) bool { return false }
		} else if has(Templates(t.Name), extensionsFile) && !has(t.Templates, extensionsFile) {
			t.Covers = func(d *hlms.Datablock) bool { return covers(d) && generalize(d).Properties[Extended] == 0 }
		}
	}
	if !has(o.Common, samplingFile) {
		o.Libraries = slices.Insert(o.Libraries, 0, template.Folder{Name: "Common", FS: samplingOnly{shaders.Common}})
	}
}

// PreExposes reports whether every type applies pass.preExposure. Templates that were
// written without it would be brighter than the rest.
func PreExposes(types []hlms.Type) bool {
	return !slices.ContainsFunc(types, func(t hlms.Type) bool {
		files, _ := fs.Glob(t.Templates.FS, "*_ps.glsl") // loading reports what cannot be read
		return !slices.ContainsFunc(files, func(file string) bool {
			text, _ := fs.ReadFile(t.Templates.FS, file)
			return bytes.Contains(text, []byte("preExposure"))
		})
	})
}

func has(folder template.Folder, file string) bool {
	_, err := fs.Stat(folder.FS, file)
	return err == nil
}

var (
	condition  = regexp.MustCompile(`@property\(.*`)
	identifier = regexp.MustCompile(`\w+`)
)

func libraryTexts(libraries []template.Folder) (texts []string) {
	for _, library := range libraries {
		files, _ := fs.Glob(library.FS, "*.*") // loading reports what cannot be read
		for _, file := range files {
			text, _ := fs.ReadFile(library.FS, file)
			texts = append(texts, string(text))
		}
	}
	return texts
}

// conditionNames returns at least the properties that the texts test.
func conditionNames(texts []string) (names []string) {
	for _, text := range texts {
		for _, line := range condition.FindAllString(text, -1) {
			names = append(names, identifier.FindAllString(line, -1)...)
		}
	}
	return names
}

// samplingOnly lists one file of the library Common.
type samplingOnly struct{ fs.FS }

func (s samplingOnly) ReadDir(name string) ([]fs.DirEntry, error) {
	entries, err := fs.ReadDir(s.FS, name)
	return slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return e.Name() != samplingFile }), err
}
