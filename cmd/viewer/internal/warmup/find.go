package warmup

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"github.com/kiln-render/kiln/cmd/viewer/internal/app"
)

// findScenes returns the scenes that paths stand for, each once: in the order of
// paths, and by name within a folder. A path that is no folder counts as a scene,
// so that its loader says what is wrong with it.
func findScenes(ctx context.Context, paths []string, log *slog.Logger) (scenes []string, unreadable []error) {
	f := finder{ctx: ctx, seen: map[string]bool{}}
	for _, path := range paths {
		switch {
		case strings.HasPrefix(path, app.DemoPrefix):
			f.add(path, path)
		case isFolder(path):
			before := len(f.scenes)
			if f.search(path) && len(f.scenes) == before && len(paths) > 1 {
				log.Warn("a folder adds no scene", "folder", path)
			}
		default:
			f.add(path, filepath.Join(realPath(filepath.Dir(path)), filepath.Base(path)))
		}
	}
	return f.scenes, f.unreadable
}

func noScenes(ctx context.Context, paths []string) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return fmt.Errorf("found no .gltf or .glb file in %q", paths)
}

type finder struct {
	ctx context.Context
	// seen holds the real paths of folders, which ends loops of links, and of scenes.
	seen       map[string]bool
	scenes     []string
	unreadable []error
}

func (f *finder) firstVisit(identity string) bool {
	first := !f.seen[identity]
	f.seen[identity] = true
	return first
}

func (f *finder) add(scene, identity string) {
	if f.firstVisit(identity) {
		f.scenes = append(f.scenes, scene)
	}
}

// search reports whether the folder was new.
func (f *finder) search(folder string) bool {
	resolved := realPath(folder)
	if f.ctx.Err() != nil || !f.firstVisit(resolved) {
		return false
	}
	entries, err := os.ReadDir(folder)
	if err != nil {
		f.unreadable = append(f.unreadable, err)
	}
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		if strings.HasPrefix(path, app.DemoPrefix) {
			path = "." + string(filepath.Separator) + path
		}
		switch {
		case entry.IsDir() || entry.Type()&os.ModeSymlink != 0 && isFolder(path):
			f.search(path)
		case isSceneName(entry.Name()):
			f.add(path, filepath.Join(resolved, entry.Name()))
		}
	}
	return true
}

func isSceneName(name string) bool {
	extension := strings.ToLower(filepath.Ext(name))
	// macOS leaves "._NAME" beside each file that it copies to another file system.
	return (extension == ".gltf" || extension == ".glb") && !strings.HasPrefix(name, "._")
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func realPath(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

// checkFolderOf fails if a file that is to be written has no folder. It accepts "".
func checkFolderOf(file string) error {
	if file != "" && (isFolder(file) || !isFolder(filepath.Dir(file))) {
		return fmt.Errorf("cannot write %q: want a file in a folder that exists", file)
	}
	return nil
}
