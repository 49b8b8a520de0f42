package compositor

import (
	"fmt"
	"io"
	"io/fs"
	"regexp"
	"strings"

	"github.com/kiln-render/kiln/compositor/script"
	"github.com/kiln-render/kiln/internal/bom"
)

// maxShaderFile is far above any shader written by hand.
const maxShaderFile = 4 << 20

type opener func(name string) (file fs.File, shownAs string, err error)

var (
	lineEndings = strings.NewReplacer("\r\n", "\n", "\r", "\n")
	comment     = regexp.MustCompile(`//.*|/\*(?s:.*?)\*/`)
)

// shaderKind is what a material's or a job's shader must be like.
type shaderKind struct {
	owner, entry string
	entryName    *regexp.Regexp
	isTemplate   bool
}

var (
	quadShader = shaderKind{"material", "vec4 shade(vec2 uv)", regexp.MustCompile(`\bshade\b`), false}
	jobShader  = shaderKind{"job", "void main()", regexp.MustCompile(`\bmain\b|@insertpiece`), true}
)

// load leaves in m.Source a text that can stand in a template as it is.
func (k shaderKind) load(m *script.Material, open opener) error {
	if m.Shader.Name != "" {
		source, file, err := readShader(m.Shader.Name, open)
		if err != nil {
			return errorAt(m.Shader.Pos, "shader of %s %q: %v", k.owner, m.Name, err)
		}
		m.Shader, m.Source, m.SourcePos = script.Ref{}, source, script.Pos{File: file}
	}
	m.SourcePos.Line = max(m.SourcePos.Line, 1)
	// Templates would take an '@' in a comment for a directive.
	m.Source = comment.ReplaceAllStringFunc(lineEndings.Replace(m.Source), blank)

	if at := strings.Index(m.Source, "/*"); at >= 0 {
		return errorAt(placeOf(m, at), "shader of %s %q: the comment is not closed", k.owner, m.Name)
	}
	if at := strings.IndexByte(m.Source, '@'); at >= 0 && !k.isTemplate {
		return errorAt(placeOf(m, at), "shader of %s %q: '@' is not GLSL", k.owner, m.Name)
	}
	if !k.entryName.MatchString(m.Source) {
		return errorAt(placeOf(m, 0), "shader of %s %q: it must define %s", k.owner, m.Name, k.entry)
	}
	return nil
}

// blank keeps the lines and columns of what follows the text.
func blank(text string) string {
	return strings.Map(func(r rune) rune {
		if r == '\n' {
			return r
		}
		return ' '
	}, text)
}

func placeOf(m *script.Material, offset int) script.Pos {
	before := m.Source[:offset]
	return script.Pos{
		File: m.SourcePos.File, Line: m.SourcePos.Line + strings.Count(before, "\n"),
		Column: offset - strings.LastIndexByte(before, '\n'),
	}
}

func readShader(name string, open opener) (source, shownAs string, err error) {
	f, shownAs, err := open(name)
	if err != nil {
		return "", "", err
	}
	defer f.Close() //nolint:errcheck // only read
	data, err := io.ReadAll(io.LimitReader(f, maxShaderFile+1))
	if err == nil && len(data) > maxShaderFile {
		err = fmt.Errorf("%q is over the limit of %d MiB", shownAs, maxShaderFile>>20)
	}
	return string(bom.Decode(data)), shownAs, err
}
