package mesa

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
)

// CacheUsable reports whether Mesa can write its disk cache. Ask once a driver
// is open, for Mesa makes the folder then.
func CacheUsable() bool { return len(cacheFolders()) > 0 }

// cacheStamp changes whenever an entry joins or leaves Mesa's disk cache,
// whichever program caused it, and not when one is read.
func cacheStamp() string {
	var stamp strings.Builder
	for _, folder := range cacheFolders() {
		_ = filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
			if err != nil {
				return nil
			}
			switch info, err := entry.Info(); {
			case err != nil:
			case !info.IsDir():
				// The single-file formats note reads in place, so only size tells.
				fmt.Fprintln(&stamp, path, info.Size())
			case len(info.Name()) == 2:
				// One of 256 buckets, with a file for each entry.
				fmt.Fprintln(&stamp, path, info.ModTime().UnixNano())
				return fs.SkipDir
			}
			return nil
		})
	}
	return stamp.String()
}

// cacheFolders lists the writable folders where Mesa may be keeping its cache.
// The name varies with the version and the storage format.
func cacheFolders() []string {
	switch strings.ToLower(cmp.Or(os.Getenv("MESA_SHADER_CACHE_DISABLE"), os.Getenv("MESA_GLSL_CACHE_DISABLE"))) {
	case "1", "true", "t", "yes", "y":
		return nil
	}
	var folders []string
	for _, root := range cacheRoots() {
		entries, _ := os.ReadDir(root)
		for _, entry := range entries {
			if path := filepath.Join(root, entry.Name()); strings.HasPrefix(entry.Name(), "mesa_shader_cache") && writable(path) {
				folders = append(folders, path)
			}
		}
	}
	return folders
}

func cacheRoots() []string {
	if root := cmp.Or(os.Getenv("MESA_SHADER_CACHE_DIR"), os.Getenv("MESA_GLSL_CACHE_DIR"), os.Getenv("XDG_CACHE_HOME")); root != "" {
		return []string{root}
	}
	// Older versions ignore $HOME and ask the user database.
	roots := []string{filepath.Join(os.Getenv("HOME"), ".cache")}
	if account, err := user.Current(); err == nil {
		roots = append(roots, filepath.Join(account.HomeDir, ".cache"))
	}
	return slices.Compact(roots)
}

// Build identifies the GL driver libraries that the process has loaded, which a
// distribution can patch without changing the version that GL reports. It is
// empty if there are none.
func Build() string {
	maps, _ := os.ReadFile("/proc/self/maps")
	var builds []string
	for line := range strings.Lines(string(maps)) {
		_, path, _ := strings.Cut(strings.TrimSpace(line), " /")
		if !strings.HasSuffix(path, "_dri.so") && !strings.Contains(path, "/libgallium") && !strings.Contains(path, "/libLLVM") {
			continue
		}
		if info, err := os.Stat("/" + path); err == nil {
			builds = append(builds, fmt.Sprint(info.Size(), "@", info.ModTime().Unix()))
		}
	}
	slices.Sort(builds)
	return strings.Join(slices.Compact(builds), " ")
}
