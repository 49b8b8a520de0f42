package kiln

import (
	"io/fs"
	"regexp"
	"strings"

	"github.com/kiln-render/kiln/hlms/template"
)

var knowsOrigin = regexp.MustCompile(`pass\.(origin|relative)`)

// instanceRow declares the first vertex input that holds an instance's transform.
var instanceRow = regexp.MustCompile(`location\s*=\s*4\s*\)\s*in\b`)

var lightArray = regexp.MustCompile(`pass\.(lights|shadowMaps)\[`)

// takesInstancesForWorld reports that a user's shader reads instances or lights itself, and
// knows nothing of the origin that they are relative to.
func (o *Options) takesInstancesForWorld() (found bool) {
	var folders []template.Folder
	for _, dir := range o.overrides() {
		folders = append(folders, diskFolder(dir))
	}
	for _, dir := range o.Libraries {
		folders = append(folders, diskFolder(dir))
	}
	for _, t := range o.Types {
		folders = append(append(folders, t.Templates), t.Libraries...)
	}
	for _, folder := range folders {
		if folder.FS == nil {
			continue
		}
		names, _ := fs.Glob(folder.FS, "*") // loading the templates reports what cannot be read
		for _, name := range names {
			if info, err := fs.Stat(folder.FS, name); err != nil || !info.Mode().IsRegular() {
				continue
			}
			text, _ := fs.ReadFile(folder.FS, name)
			lower := strings.ToLower(name)
			vertex := strings.Contains(lower, "_vs") || strings.Contains(lower, "piece_all")
			found = found || (vertex && instanceRow.Match(text) || lightArray.Match(text)) && !knowsOrigin.Match(text)
		}
	}
	return found
}
