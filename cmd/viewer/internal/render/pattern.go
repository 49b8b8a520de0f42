package render

import (
	"fmt"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"unicode"

	"github.com/kiln-render/kiln/cmd/viewer/internal/app"
	"github.com/kiln-render/kiln/internal/demo"
)

const (
	standardOutput = "-"
	nameField      = "{name}"
)

// fields finds what a pattern fills in, and the doubled forms that stand for
// themselves. Any other brace or percent sign is text, as in "My%20dog.png".
var fields = regexp.MustCompile(`\{\{name\}\}|\{name\}|%?%0?[1-9]?d\pL?`)

// pattern is the value of -o.
type pattern string

// expand fills in a scene's name and a frame's number. The name is text, whatever is in it.
func (p pattern) expand(name string, frame int) string {
	return fields.ReplaceAllStringFunc(string(p), func(field string) string {
		switch {
		case field == nameField:
			return name
		case field == "{"+nameField+"}":
			return nameField
		case startsWord(field):
			return field
		case strings.HasPrefix(field, "%%"):
			return field[1:]
		}
		width, _ := strconv.Atoi(strings.Trim(field, "%d"))
		return fmt.Sprintf("%0*d", width, frame)
	})
}

// startsWord reports that a letter follows the d, as in "50%dark.png".
func startsWord(field string) bool {
	return len(strings.TrimLeftFunc(field, func(c rune) bool { return !unicode.IsLetter(c) })) > 1
}

func (p pattern) hasName() bool  { return p.expand("a", 0) != p.expand("b", 0) }
func (p pattern) hasFrame() bool { return p.expand("", 0) != p.expand("", 1) }

// stem returns a scene's name, without its folder or its extension.
func stem(scene string) string {
	if name, ok := strings.CutPrefix(scene, app.DemoPrefix); ok {
		if name == "" {
			return demo.Names()[0]
		}
		return filepath.Base(name)
	}
	base := filepath.Base(scene)
	if name := strings.TrimSuffix(base, filepath.Ext(base)); strings.Trim(name, ".") != "" {
		return name
	}
	return base // dots alone would name a folder
}

// stems gives each scene a name of its own. Of those that share one, the first
// keeps it, and the others add -2, -3 and so on.
func stems(scenes []string) []string {
	names, taken := make([]string, len(scenes)), map[string]bool{}
	for i, scene := range scenes {
		if name := stem(scene); !taken[fold(name)] {
			names[i], taken[fold(name)] = name, true
		}
	}
	last := map[string]int{}
	for i, scene := range scenes {
		for base := stem(scene); names[i] == ""; {
			last[base]++
			if name := fmt.Sprintf("%s-%d", base, last[base]+1); !taken[fold(name)] {
				names[i], taken[fold(name)] = name, true
			}
		}
	}
	return names
}

// fold returns the same text for names that the system's usual file system takes for one.
func fold(name string) string {
	if runtime.GOOS == "linux" {
		return name
	}
	return strings.ToLower(name)
}
