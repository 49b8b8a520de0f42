package gltf

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// folder resolves a model's URIs. Its names use slashes.
type folder struct {
	fsys         fs.FS
	dir          string
	allowOutside bool
	// followLinks returns a name with no symbolic links in it.
	followLinks func(name string) (string, error)
	// refers is Options.Refers.
	refers func(name string)

	files    map[string]blob
	listings map[string]map[string]string // folder, then folded name, to name
}

// hostFS is the operating system's files, by absolute name. Unlike os.DirFS, it
// takes names that are not UTF-8.
type hostFS struct{}

func (hostFS) Open(name string) (fs.File, error)          { return os.Open(name) }
func (hostFS) Stat(name string) (fs.FileInfo, error)      { return os.Stat(name) }
func (hostFS) ReadDir(name string) ([]fs.DirEntry, error) { return os.ReadDir(name) }

func followHostLinks(name string) (string, error) {
	name, err := filepath.EvalSymlinks(name)
	return filepath.ToSlash(name), err
}

// followLinks is filepath.EvalSymlinks for an fs.FS, which os.Root cannot confine.
// A link that leaves fsys gives a name that is not valid in it.
func followLinks(fsys fs.FS, name string) (string, error) {
	if _, hasLinks := fsys.(fs.ReadLinkFS); !hasLinks {
		return name, nil
	}
	resolved := "."
	for links := 0; name != ""; {
		var part string
		part, name, _ = strings.Cut(name, "/")
		next := path.Join(resolved, part)
		if !fs.ValidPath(next) {
			return next, nil
		}
		info, err := fs.Lstat(fsys, next)
		if err != nil {
			return "", err
		}
		if info.Mode()&fs.ModeSymlink == 0 {
			resolved = next
			continue
		}
		target, err := fs.ReadLink(fsys, next)
		if err != nil || isAbsolute(target) {
			return target, err
		}
		if links++; links > 255 {
			return "", errors.New("too many links")
		}
		name = filepath.ToSlash(target) + "/" + name
	}
	return resolved, nil
}

var (
	// Two slashes name a host, and a scheme has more letters than a drive.
	remoteURI = regexp.MustCompile(`^([a-zA-Z][a-zA-Z0-9+.-]+:)?//`)
	fileURI   = regexp.MustCompile(`^(?i:file:(//localhost|//)?(/([a-z]:/)|(/)))`)
	drivePath = regexp.MustCompile(`^[a-zA-Z]:/`)
)

// join is path.Join, but keeps the two slashes that start a Windows share.
func join(parts ...string) string { return filepath.ToSlash(filepath.Join(parts...)) }

func isAbsolute(name string) bool { return path.IsAbs(name) || drivePath.MatchString(name) }

func isDataURI(uri string) bool { return len(uri) >= 5 && strings.EqualFold(uri[:5], "data:") }

// open returns what a URI names. The same file gives the same blob.
func (f *folder) open(uri string) (blob, error) {
	if isDataURI(uri) {
		data, err := decodeDataURI(uri)
		return memoryBlob(data), err
	}
	found, err := f.find(uri)
	if errors.Is(err, ErrOutsideFolder) {
		return blob{}, fmt.Errorf("%.300q is %w; to allow that, pass --allow-outside on the command line or set Options.AllowOutside in Go", uri, err)
	}
	if err != nil {
		return blob{}, fmt.Errorf("%.300q: %w", uri, withoutPath(err))
	}
	return found, nil
}

// openImage is open, but forgives an absolute path from the author's machine:
// the image is then the file of that name beside the model, or is missing.
func (f *folder) openImage(uri string) (found blob, beside bool, err error) {
	if found, err = f.open(uri); err == nil || isDataURI(uri) {
		return found, false, err
	}
	live := false
	for _, name := range spellings(uri) {
		if !isAbsolute(name) {
			return found, false, err
		}
		if local, err := f.openAnyCase(join(f.dir, path.Base(name))); err == nil {
			return local, true, nil
		}
		if filepath.IsAbs(name) && !remoteURI.MatchString(name) {
			_, err := fs.Stat(f.fsys, name)
			live = live || err == nil
		}
	}
	if errors.Is(err, ErrOutsideFolder) && !live {
		err = fmt.Errorf("%.300q: %w, there or beside the model", uri, fs.ErrNotExist)
	}
	return found, false, err
}

// spellings returns the file that a URI names as the specification spells it, then as people do.
func spellings(uri string) []string {
	names := []string{uri}
	if decoded, err := url.PathUnescape(uri); err == nil && decoded != uri {
		names = []string{decoded, uri}
	}
	for i, name := range names {
		names[i] = fileURI.ReplaceAllString(strings.ReplaceAll(name, `\`, "/"), "$3$4")
	}
	return names
}

func (f *folder) find(uri string) (blob, error) {
	var firstErr error
	for _, name := range spellings(uri) {
		if remoteURI.MatchString(name) {
			return blob{}, errors.New("URIs are never fetched from the network; save the file beside the model")
		}
		if !isAbsolute(name) {
			name = join(f.dir, name)
		}
		found, err := f.openAnyCase(join(name))
		if !errors.Is(err, fs.ErrNotExist) {
			return found, err
		}
		firstErr = cmp.Or(firstErr, err)
	}
	return blob{}, firstErr
}

func (f *folder) openAnyCase(name string) (blob, error) {
	found, err := f.openFile(name)
	if errors.Is(err, fs.ErrNotExist) {
		return f.openFile(f.respell(name))
	}
	return found, err
}

func (f *folder) openFile(name string) (blob, error) {
	if !f.allowOutside && !within(f.dir, name) {
		return blob{}, ErrOutsideFolder
	}
	if drivePath.MatchString(name) && !filepath.IsAbs(name) {
		return blob{}, fs.ErrNotExist
	}
	if f.refers != nil {
		f.refers(name)
	}
	target, err := f.followLinks(name)
	if err != nil {
		return blob{}, err
	}
	dir, err := f.followLinks(f.dir)
	if err != nil {
		return blob{}, err
	}
	if within(dir, target) {
		name = target
	} else if !f.allowOutside {
		return blob{}, fmt.Errorf("a link that leads %w", ErrOutsideFolder)
	}
	found, seen := f.files[name]
	if !seen {
		if found, err = fileBlob(f.fsys, name); err != nil {
			return blob{}, err
		}
		f.files[name] = found
	}
	return found, nil
}

func within(dir, name string) bool {
	relative, err := filepath.Rel(dir, name)
	return err == nil && filepath.IsLocal(relative) && isAbsolute(dir) == isAbsolute(name)
}

// respell matches a name below the folder as Windows and macOS would: without
// regard to case or to how accents are composed.
func (f *folder) respell(name string) string {
	relative, err := filepath.Rel(f.dir, name)
	if err != nil || !filepath.IsLocal(relative) {
		return name
	}
	fold := func(s string) string { return strings.ToLower(norm.NFC.String(s)) }
	found := f.dir
	for part := range strings.SplitSeq(filepath.ToSlash(relative), "/") {
		listing, listed := f.listings[found]
		if !listed {
			listing = map[string]string{}
			entries, _ := fs.ReadDir(f.fsys, found) // what cannot be listed matches nothing
			for _, entry := range entries {
				listing[fold(entry.Name())] = entry.Name()
			}
			f.listings[found] = listing
		}
		actual, ok := listing[fold(part)]
		if !ok {
			return name
		}
		found = join(found, actual)
	}
	return found
}

// decodeDataURI ignores the media type, which is often wrong.
func decodeDataURI(uri string) ([]byte, error) {
	header, payload, ok := strings.Cut(uri, ",")
	if !ok {
		return nil, errors.New("the data URI has no comma")
	}
	if strings.Contains(payload, "%") {
		var err error
		if payload, err = url.PathUnescape(payload); err != nil {
			return nil, fmt.Errorf("bad data URI: %w", err)
		}
	}
	if !strings.HasSuffix(strings.ToLower(header), ";base64") {
		return []byte(payload), nil
	}
	payload = strings.TrimRight(payload, "= \r\n")
	encoding := base64.RawStdEncoding
	if strings.Contains(payload, "-") || strings.Contains(payload, "_") {
		encoding = base64.RawURLEncoding
	}
	data, err := encoding.DecodeString(payload)
	if err != nil {
		return nil, fmt.Errorf("bad data URI: %w", err)
	}
	return data, nil
}
