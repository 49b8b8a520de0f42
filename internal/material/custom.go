package material

import (
	"bytes"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/hlms/template"
	"github.com/kiln-render/kiln/shaders"
)

// The files that stand-ins rely on, which a user's copy of the templates may lack.
const (
	samplingFile   = "Ubershader_piece_ps.glsl"
	extensionsFile = "AllExtensions_piece_ps.glsl"
)

// Survey is what a user's libraries mean for the built-in types' ubershaders and casters.
type Survey struct {
	// conditions has at least the properties that they test.
	conditions []string
	discards   bool
	// displaces says that a vertex stage may read any datablock's uniforms.
	displaces bool
	// ownMaps says that SAMPLE is the user's, and knows nothing of today's stand-ins.
	ownMaps bool
	// firstCasters says that a caster's pieces are as in the first release.
	firstCasters bool
}

var (
	condition    = regexp.MustCompile(`@property\(.*`)
	identifier   = regexp.MustCompile(`\w+`)
	mapsPiece    = regexp.MustCompile(`@piece\(\s*kiln_maps\s*\)`)
	casterPieces = regexp.MustCompile(`@piece\(\s*kiln_(varyings|mesh_pixel_decl|mesh_vertex_shader|caster_main)\s*\)`)
)

// NewSurvey reads the files. Any goroutine may call it.
func NewSurvey(common template.Folder, libraries []template.Folder) Survey {
	s := Survey{ownMaps: !has(common, samplingFile), firstCasters: !has(common, casterFile)}
	var hasBuffer, hasVertexPiece bool
	for _, text := range libraryTexts(libraries) {
		says := func(word string) bool { return strings.Contains(text, word) }
		for _, line := range condition.FindAllString(text, -1) {
			s.conditions = append(s.conditions, identifier.FindAllString(line, -1)...)
		}
		s.discards = s.discards || discards.MatchString(text)
		s.ownMaps = s.ownMaps || mapsPiece.MatchString(text) && !says("readTap")
		s.firstCasters = s.firstCasters || casterPieces.MatchString(text) && !says(wholeCaster) && !says("kiln_caster_decl")
		hasBuffer, hasVertexPiece = hasBuffer || says(hlms.MaterialBuffer), hasVertexPiece || says("custom_vs_")
	}
	slices.Sort(s.conditions)
	s.conditions, s.displaces = slices.Compact(s.conditions), hasBuffer && hasVertexPiece
	return s
}

// Adapt keeps the ubershaders and casters of the built-in types right with a user's templates
// and libraries. Where they cannot be, datablocks are not covered. The types go on reading
// the survey, on the render thread, so a reload can renew it.
func Adapt(o *hlms.Options, survey *Survey) {
	for i := range o.Types {
		t := &o.Types[i]
		if t.Caster != nil {
			t.Caster = survey.caster(t.Caster)
		}
		if t.Covers != nil {
			t.Covers = survey.covers(*t)
		}
	}
	builtIn := template.Folder{Name: "Common", FS: shaders.Common}
	// Those two redefine pieces of the first release.
	o.Libraries = slices.Concat(Additions(builtIn, o.Common, casterFile, samplingFile), o.Libraries)
	if survey.ownMaps {
		o.Libraries = append(o.Libraries, template.Folder{Name: builtIn.Name, FS: someFiles{builtIn.FS, []string{samplingFile}}})
	}
}

// firstFiles are the piece files that Common and Quad had in the first release.
var firstFiles = []string{
	"BuiltIn_piece_ps.glsl", "Debug_piece_ps.glsl", "Environment_piece_ps.glsl", "Lights_piece_ps.glsl", "Maps_piece_ps.glsl",
	"Mesh_piece_all.glsl", "Mesh_piece_ps.glsl", "Mesh_piece_vs.glsl", "Pass_piece_all.glsl", "ToneMap_piece_ps.glsl",
}

// Additions returns a library, or none, of the piece files that a built-in folder
// has gained, and that a user's copy of it lacks.
func Additions(builtIn, copied template.Folder, except ...string) []template.Folder {
	names, _ := fs.Glob(builtIn.FS, "*_piece_*") // it is embedded
	names = slices.DeleteFunc(names, func(name string) bool {
		return slices.Contains(firstFiles, name) || slices.Contains(except, name) || has(copied, name)
	})
	if len(names) == 0 {
		return nil
	}
	return []template.Folder{{Name: builtIn.Name, FS: someFiles{builtIn.FS, names}}}
}

func (s *Survey) covers(t hlms.Type) func(*hlms.Datablock) bool {
	onlyCore := has(Templates(t.Name), extensionsFile) && !has(t.Templates, extensionsFile)
	// A stand-in has every property, so a piece that tests one would apply to every material.
	isMaterials := func(name string) bool {
		return t.Covers(&hlms.Datablock{Type: t.Name, Properties: map[string]int32{name: 1}})
	}
	return func(d *hlms.Datablock) bool {
		return !s.ownMaps && t.Covers(d) && !slices.ContainsFunc(s.conditions, isMaterials) &&
			(!onlyCore || t.Generalize(d).Properties[Extended] == 0)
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

func libraryTexts(libraries []template.Folder) (texts []string) {
	for _, library := range libraries {
		files, _ := fs.Glob(library.FS, "*.*") // loading reports what cannot be read
		for _, file := range files {
			if info, err := fs.Stat(library.FS, file); err == nil && info.Mode().IsRegular() { // a pipe could block for ever
				text, _ := fs.ReadFile(library.FS, file)
				texts = append(texts, string(text))
			}
		}
	}
	return texts
}

// someFiles lists part of a folder.
type someFiles struct {
	fs.FS
	names []string
}

func (s someFiles) ReadDir(name string) ([]fs.DirEntry, error) {
	entries, err := fs.ReadDir(s.FS, name)
	return slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return !slices.Contains(s.names, e.Name()) }), err
}
