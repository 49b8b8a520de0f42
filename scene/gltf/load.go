// Package gltf loads glTF 2.0 files, as .gltf or .glb, into a [scene.Model].
//
// Geometry is converted at once. Of an image only the header is read: its
// [hlms.Texture] decodes it from the file on demand, so the model's files must
// stay in place while it is in use. URIs never reach the network.
//
// docs/gltf.md lists the extensions, what is tolerated and the limits.
package gltf

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"path"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/scene"
)

// Options adjust loading. The zero value is the default.
type Options struct {
	// AllowOutside lets URIs and symbolic links lead out of the model's folder.
	AllowOutside bool
	// Logger receives warnings, both while loading and later, when an image
	// fails to decode. The former are in Model.Warnings too. Nil means [slog.Default].
	Logger *slog.Logger
	// Progress, if not nil, is told how much of the geometry is converted, in
	// arbitrary units. Calls come from any goroutine, one at a time.
	Progress func(done, total int64)
	// Refers, if not nil, is told of each file that the model names, missing or not,
	// so that a tool can watch them. Calls come from the caller's goroutine.
	Refers func(path string)
	// Prefetch, if not nil, is told of each texture's image, except in KTX2, on the caller's
	// goroutine. Any goroutine may call decode, to spare the texture's first Decode
	// the work; until then the model holds about size bytes more.
	Prefetch func(size int64, decode func())
}

// Load reads the model at path. Any goroutine may call it. Its errors are of type [*Error].
func Load(ctx context.Context, path string, o Options) (*scene.Model, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, &Error{File: path, Err: err}
	}
	return load(ctx, &folder{fsys: hostFS{}, followLinks: followHostLinks}, filepath.ToSlash(absolute), path, o)
}

// LoadFS is [Load] for a model in fsys, which must be safe for concurrent use.
// With [Options.AllowOutside], URIs may name anything in fsys.
func LoadFS(ctx context.Context, fsys fs.FS, name string, o Options) (*scene.Model, error) {
	follow := func(name string) (string, error) { return followLinks(fsys, name) }
	return load(ctx, &folder{fsys: fsys, followLinks: follow}, name, name, o)
}

// load reads the file name from f. Messages call it shown.
func load(ctx context.Context, f *folder, name, shown string, o Options) (*scene.Model, error) {
	f.dir, f.allowOutside, f.refers = filepath.ToSlash(filepath.Dir(name)), o.AllowOutside, o.Refers
	f.files, f.listings = map[string]blob{}, map[string]map[string]string{}
	l := &loader{
		reporter: &reporter{logger: cmp.Or(o.Logger, slog.Default()), file: shown},
		folder:   f, progress: o.Progress, prefetch: o.Prefetch,
	}
	model, err := l.load(ctx, name)
	if err != nil {
		located, _ := errors.AsType[*Error](locate("", err))
		located.File = shown
		return nil, located
	}
	return model, nil
}

// loader is one load. It plans on one goroutine, checking sizes and spending
// the budget, and then converts the planned meshes on many.
type loader struct {
	*reporter
	folder   *folder
	progress func(done, total int64)
	prefetch func(size int64, decode func())
	doc      *document
	budget   budget
	buffers  []buffer
	motions  map[objectKey]*motion
	controls []scene.Control
	jobs     []*meshJob
	// copies has, for a node that scenes share, those made for the other scenes.
	copies map[int][]int

	// What the file shares, the model shares.
	views      memo[int, *view]
	accessors  memo[int, *accessor]
	values     memo[int, []float32]
	times      memo[int, []float32]
	geometries memo[string, *meshJob]
	meshes     memo[int, *meshPlan]
	skins      memo[int, *scene.Skin]
	instances  memo[[3]int, []scene.Transform]
	materials  memo[materialKey, *material]
	images     memo[int, *picture]
	pictures   memo[pictureKey, *picture]
	textures   memo[textureKey, *hlms.Texture]
	absent     memo[role, *hlms.Texture]
}

func (l *loader) load(ctx context.Context, name string) (*scene.Model, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	file, err := fileBlob(l.folder.fsys, name)
	if err != nil {
		return nil, err
	}
	text, bin, err := splitContainer(file)
	if err != nil {
		return nil, err
	}
	if l.doc, err = parseDocument(text); err != nil {
		return nil, err
	}
	if err := l.checkExtensions(); err != nil {
		return nil, err
	}
	l.mendSlips()
	if err := validate(l.doc); err != nil {
		return nil, err
	}

	l.budget = budget{fileBytes: file.size, expansion: plainExpansion}
	if slices.ContainsFunc(l.doc.ExtensionsUsed, isCompression) || slices.ContainsFunc(l.doc.ExtensionsRequired, isCompression) {
		l.budget.expansion = compressedExpansion
	}
	l.openBuffers(bin)
	l.findMotions()

	model := &scene.Model{Name: path.Base(name)}
	for _, variant := range l.doc.Extensions.Variants.Variants {
		model.Variants = append(model.Variants, variant.Name)
	}
	l.showLooseMeshes()
	if err := l.addNodes(ctx, model); err != nil {
		return nil, err
	}
	if err := l.addAnimations(ctx, model); err != nil {
		return nil, err
	}
	if err := l.convertMeshes(ctx); err != nil {
		return nil, err
	}
	if err := l.attachMeshes(model); err != nil {
		return nil, err
	}
	l.warnOfEmptyScene(model)
	model.Warnings = l.kept()
	return model, nil
}

func isCompression(extension string) bool {
	return extension == "KHR_draco_mesh_compression" || extension == "EXT_meshopt_compression" || extension == "KHR_meshopt_compression"
}

// memo makes each value once.
type memo[K comparable, V any] map[K]V

func (m *memo[K, V]) get(key K, build func() (V, error)) (V, error) {
	if value, ok := (*m)[key]; ok {
		return value, nil
	}
	value, err := build()
	if err == nil {
		if *m == nil {
			*m = memo[K, V]{}
		}
		(*m)[key] = value
	}
	return value, err
}

// reporter logs a file's warnings, from any goroutine. Textures keep it after
// the load, so it refers to nothing large.
type reporter struct {
	logger *slog.Logger
	file   string
	count  atomic.Int64

	mu sync.Mutex
	// warnings are at most maxWarnings and a last word.
	warnings []scene.Warning
}

func (r *reporter) warn(path, format string, args ...any) {
	switch n := r.count.Add(1); {
	case n <= maxWarnings:
		message := fmt.Errorf(format, args...).Error()
		r.logger.Warn(message, "file", r.file, "path", path)
		r.keep(path, message)
	case n == maxWarnings+1:
		const message = "further warnings are left out"
		r.logger.Warn(message, "file", r.file)
		r.keep("", message)
	}
}

func (r *reporter) keep(path, message string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.warnings = append(r.warnings, scene.Warning{Path: path, Message: message})
}

// kept returns the warnings so far by path, since meshes are converted in no order.
func (r *reporter) kept() []scene.Warning {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.SortedStableFunc(slices.Values(r.warnings), func(a, b scene.Warning) int { return cmp.Compare(a.Path, b.Path) })
}
