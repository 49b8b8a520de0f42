package template

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"github.com/zeebo/xxh3"
)

// Stage is a shader stage. Stages are expanded in the order of their values.
type Stage uint8

// The stages and their templates.
const (
	VertexStage  Stage = iota // VertexShader_vs.glsl
	PixelStage                // PixelShader_ps.glsl
	ComputeStage              // ComputeShader_cs.glsl, which stands alone
)

var stageNames = [...]struct{ name, template, pieceMark string }{
	VertexStage:  {"vertex", "VertexShader_vs.glsl", "piece_vs"},
	PixelStage:   {"pixel", "PixelShader_ps.glsl", "piece_ps"},
	ComputeStage: {"compute", "ComputeShader_cs.glsl", "piece_cs"},
}

// String returns "vertex", "pixel" or "compute".
func (s Stage) String() string {
	if int(s) < len(stageNames) {
		return stageNames[s].name
	}
	return fmt.Sprintf("Stage(%d)", uint8(s))
}

// Folder is a folder of templates or piece files. Its subfolders are not read.
type Folder struct {
	Name string // goes before file names in messages
	FS   fs.FS
}

func (f Folder) path(name string) string {
	if f.Name == "" {
		return name
	}
	return strings.TrimSuffix(f.Name, "/") + "/" + name
}

// Set is the templates of one Hlms and their piece files, held in memory. It
// never changes, and any thread may use it.
type Set struct {
	name   string
	files  []*file // each once, in the order of their origins
	end    origin
	stages [len(stageNames)]struct {
		template   *file
		pieceFiles []*file
	}
	// misnamed are the paths of files that define pieces, and are no piece files.
	misnamed []string
	hash     [16]byte
	warnings func() []Warning
	runaways runaways
}

// A file is a template or a piece file.
type file struct {
	source
	baseName   string
	isTemplate bool
	parsed     func() *parsedFile // does its work on first use
}

// A parsedFile is what can be known of a file without the properties.
type parsedFile struct {
	assignments []assignment // of pass 1
	fault       *fault       // of pass 1
	text        text         // what pass 1 leaves
	program     *program     // nil if the text is too odd for one
}

func (f *file) parse() *parsedFile {
	in, p := f.text(), &parsedFile{text: text{bytes: make([]byte, 0, len(f.data)), traced: true}}
	if p.assignments, p.fault = extractEarlyArithmetic(&in, &p.text); p.fault == nil {
		p.program = compile(p.text.bytes)
	}
	return p
}

// errorAt turns a fault in the file's own bytes into an Error.
func (f *file) errorAt(fault *fault) error {
	return &Error{f.position(f.base + origin(fault.at)), fault.message}
}

// Load reads the templates and the piece files beside them, and the piece files
// of the libraries. At least one stage must have a template. Nothing is parsed
// yet: Expand reports the mistakes.
func Load(templates Folder, libraries ...Folder) (*Set, error) {
	s := &Set{name: templates.Name}
	s.warnings = sync.OnceValue(s.lint)
	if err := s.loadTemplates(templates); err != nil {
		return nil, err
	}
	for _, folder := range slices.Concat(libraries, []Folder{templates}) {
		if err := s.loadPieceFiles(folder); err != nil {
			return nil, err
		}
	}
	h := xxh3.New()
	for _, f := range s.files {
		sum := xxh3.Hash128(f.data).Bytes()
		record := binary.LittleEndian.AppendUint32(sum[:], uint32(len(f.baseName)))
		_, _ = h.Write(append(record, f.baseName...)) // A hash's Write cannot fail.
	}
	s.hash = h.Sum128().Bytes()
	return s, nil
}

func (f Folder) list() ([]fs.DirEntry, error) {
	if f.FS == nil {
		return nil, fmt.Errorf("template folder %q has no file system: %w", f.Name, fs.ErrInvalid)
	}
	entries, err := fs.ReadDir(f.FS, ".")
	if err != nil {
		return nil, fmt.Errorf("template folder %q: %w", f.Name, withoutPath(err))
	}
	return entries, nil
}

// withoutPath drops a path that is relative to an fs.FS, and so says little.
func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

func (s *Set) loadTemplates(folder Folder) error {
	entries, err := folder.list()
	if err != nil {
		return err
	}
	for stage, names := range stageNames {
		if !slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == names.template }) {
			continue
		}
		f, err := s.read(folder, names.template)
		if err != nil {
			return err
		}
		if f != nil {
			f.isTemplate, s.stages[stage].template = true, f
		}
	}
	if len(s.files) == 0 {
		return fmt.Errorf("template folder %q has neither %s nor %s: %w", folder.Name,
			stageNames[VertexStage].template, stageNames[PixelStage].template, fs.ErrNotExist)
	}
	return nil
}

func (s *Set) loadPieceFiles(folder Folder) error {
	entries, err := folder.list() // in byte order
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if isMisnamed(folder, entry.Name()) {
			s.misnamed = append(s.misnamed, folder.path(entry.Name()))
		}
		var f *file
		for stage := range s.stages {
			if !s.Has(Stage(stage)) || !isPieceFile(entry.Name(), Stage(stage)) {
				continue
			}
			if f == nil {
				if f, err = s.read(folder, entry.Name()); err != nil {
					return err
				}
			}
			if f != nil {
				s.stages[stage].pieceFiles = append(s.stages[stage].pieceFiles, f)
			}
		}
	}
	return nil
}

func isPieceFile(name string, stage Stage) bool {
	endsAtFirst := func(extension string) bool {
		_, after, found := strings.Cut(name, extension)
		return found && after == ""
	}
	lower := strings.ToLower(name)
	return !strings.HasPrefix(name, ".") && (endsAtFirst(".glsl") || endsAtFirst(".any")) &&
		(strings.Contains(lower, stageNames[stage].pieceMark) || strings.Contains(lower, "piece_all"))
}

// read adds a file to s. It returns nil for a folder.
func (s *Set) read(folder Folder, name string) (*file, error) {
	path := folder.path(name)
	info, err := fs.Stat(folder.FS, name)
	var data []byte
	switch {
	case err != nil:
	case info.IsDir():
		return nil, nil
	case !info.Mode().IsRegular(): // Reading a pipe could block for ever.
		err = errors.New("not a regular file")
	case info.Size() > maxText:
		err = fmt.Errorf("larger than the limit of %d MiB", maxText>>20)
	case int64(s.end)+info.Size() > maxSetSize:
		err = fmt.Errorf("the files together pass the limit of %d MiB", maxSetSize>>20)
	default:
		data, err = fs.ReadFile(folder.FS, name)
	}
	if err != nil {
		return nil, fmt.Errorf("template file %q: %w", path, withoutPath(err))
	}
	f := &file{source: source{path, data, s.end}, baseName: name}
	f.parsed = sync.OnceValue(f.parse)
	s.files, s.end = append(s.files, f), f.next()
	return f, nil
}

// Has reports whether s has a template for the stage.
func (s *Set) Has(stage Stage) bool {
	return int(stage) < len(s.stages) && s.stages[stage].template != nil
}

// Hash returns a hash of the names, order and contents of the files that s
// uses. The names of the folders play no part.
func (s *Set) Hash() [16]byte { return s.hash }

// Warnings returns the traps that can be seen without expanding, each once,
// file by file. The first call does the search.
func (s *Set) Warnings() []Warning { return slices.Clone(s.warnings()) }
