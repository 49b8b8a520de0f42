package script

import (
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/kiln-render/kiln/assets"
	"github.com/kiln-render/kiln/internal/bom"
)

const (
	maxScriptBytes = 1 << 20
	maxFiles       = 256
	// shippedPrefix starts the names by which Kiln's own scripts are imported.
	shippedPrefix = "Kiln/"
)

// A folder is where a script's imports are.
type folder interface {
	Open(path string) (fs.File, error)
	// own returns the path of the main script.
	own(file string) string
	// beside returns the path of a file that the script at a path names.
	beside(script, name string) string
}

type onDisk struct{}

func (onDisk) Open(path string) (fs.File, error) { return os.Open(path) }
func (onDisk) own(file string) string            { return filepath.Clean(file) }

func (onDisk) beside(script, name string) string {
	if name = filepath.FromSlash(name); filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(filepath.Dir(script), name)
}

type inFS struct{ files fs.FS }

func (inFS) own(file string) string            { return path.Base(file) }
func (inFS) beside(script, name string) string { return path.Join(path.Dir(script), name) }

func (f inFS) Open(path string) (fs.File, error) {
	if f.files == nil {
		return nil, errors.New("no folder was given to import from")
	}
	return f.files.Open(path)
}

// within returns the name of a file in a folder, which may be empty.
func within(folder, name string) string {
	if folder == "" || name == "" || path.IsAbs(name) || filepath.IsAbs(name) {
		return name
	}
	return path.Join(folder, name)
}

func readScript(from fs.FS, path string) ([]byte, error) {
	f, err := from.Open(path)
	if err != nil {
		return nil, err
	}
	source, err := io.ReadAll(io.LimitReader(f, maxScriptBytes+1))
	return source, errors.Join(err, f.Close())
}

// A unit is one file.
type unit struct {
	// file is for positions, and path tells units apart.
	file, path string
	shipped    bool
	// importer is the first to import it, and done is set once it is loaded.
	importer *unit
	done     bool
	// reaches holds every unit that this one imports, directly or not.
	reaches map[*unit]bool

	// bases are the blocks that statements may inherit from, by name.
	bases     map[string][]*base
	variables map[string]statement
	// statements are the top-level ones, with inheritance and variables expanded.
	statements []statement
}

// load reads a unit's statements, and the files that they import.
func (p *parser) load(u *unit, source []byte) *unit {
	u.reaches, u.bases, u.variables = map[*unit]bool{}, map[string][]*base{}, map[string]statement{}
	p.units[u.path] = u
	defer func() { u.done, p.loaded = true, append(p.loaded, u) }()
	if len(source) > maxScriptBytes {
		p.errorf(Pos{File: u.file}, "the script is larger than %d bytes", maxScriptBytes)
		return u
	}
	p.room += 2 * len(source)
	statements, err := readStatements(newLexer(u.file, string(bom.Decode(source))), Pos{}, 0)
	if err != nil {
		p.errs = append(p.errs, err)
		return u
	}
	statements = slices.DeleteFunc(statements, func(s statement) bool {
		if s.keyword.text == "import" {
			p.each([]statement{s}, "", func(c *cursor) bool { return p.importInto(u, c) })
		}
		return s.keyword.text == "import"
	})
	if len(p.errs) == 0 { // or every base from a file that failed would be reported too
		u.statements = p.expand(u, statements)
	}
	return u
}

// importInto handles "import NAME from FILE".
func (p *parser) importInto(u *unit, c *cursor) bool {
	wanted := c.name("* or a name")
	if !c.accept("from") {
		c.errorf(c.pos(), `want import * from "FILE"`)
	}
	file := c.name("a file")
	if c.failed {
		return true
	}
	imported, err := p.open(u, file.Name)
	if err != nil {
		c.errorf(file.Pos, "%q: %v", file.Name, err)
		return true
	}
	u.reaches[imported] = true
	maps.Copy(u.reaches, imported.reaches)
	maps.Copy(u.variables, imported.variables)
	if wanted.Name == "*" {
		maps.Copy(u.bases, imported.bases)
	} else if u.bases[wanted.Name] = imported.bases[wanted.Name]; u.bases[wanted.Name] == nil && len(p.errs) == 0 {
		c.errorf(wanted.Pos, "%q defines no %q", file.Name, wanted.Name)
	}
	return true
}

func (p *parser) open(importer *unit, name string) (*unit, error) {
	u := &unit{importer: importer}
	var files fs.FS = p.folder
	inside, shipped := strings.CutPrefix(name, shippedPrefix)
	if u.shipped = shipped || importer.shipped; u.shipped {
		files, u.file = assets.Scripts, shippedPrefix+inside
		u.path = "\x00" + u.file // which is no path on disk
	} else {
		inside = p.folder.beside(importer.path, name)
		u.file, u.path = inside, inside
	}
	if known := p.units[u.path]; known != nil {
		if known.done {
			return known, nil
		}
		cycle := strconv.Quote(known.file)
		for member := importer; member != known.importer; member = member.importer {
			cycle = strconv.Quote(member.file) + " -> " + cycle
		}
		return nil, errors.New("files import each other in a cycle: " + cycle)
	}
	if len(p.units) == maxFiles {
		return nil, errors.New("more than " + strconv.Itoa(maxFiles) + " files are imported")
	}
	source, err := readScript(files, inside)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, pathErr.Err // the caller quotes the name
	} else if err != nil {
		return nil, err
	}
	p.folders[u.file] = path.Dir(within(p.folders[importer.file], filepath.ToSlash(name)))
	return p.load(u, source), nil
}

func (p *parser) imports() (files []string) {
	for _, u := range p.loaded {
		if u.importer != nil && !u.shipped {
			files = append(files, u.path)
		}
	}
	return files
}

// definitions lists the statements of every file, the main one's last. A file's
// definition replaces one of the same kind and name in a file that it imports.
func (p *parser) definitions() (all []statement) {
	type key struct{ keyword, name string }
	definers := map[key][]*unit{}
	for _, u := range p.loaded {
		for _, s := range u.statements {
			if k := (key{s.keyword.text, s.name()}); !slices.Contains(definers[k], u) {
				definers[k] = append(definers[k], u)
			}
		}
	}
	for _, u := range p.loaded {
		for _, s := range u.statements {
			if !slices.ContainsFunc(definers[key{s.keyword.text, s.name()}], func(other *unit) bool { return other.reaches[u] }) {
				all = append(all, s)
			}
		}
	}
	return all
}
