package hlms

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/kiln-render/kiln/hlms/template"
)

// The pieces with which Ogre's users add members to its buffers, as in "vec3 fogColour;".
// Here a member is bound by name, to a uniform of the pass or of the datablock, and is
// zero where there is none. Shaders read it as pass.NAME or material.NAME.
const (
	PassBuffer     = "custom_passBuffer"
	MaterialBuffer = "custom_materialBuffer"
)

var buffers = [...]struct {
	// declaration is the piece that declares the block with the values, as instance.
	hook, declaration, instance string
	// use has the member's name as its group.
	use *regexp.Regexp
}{
	{PassBuffer, "hlms_listener_decl", "listener", regexp.MustCompile(`\b(?:pass|passBuf)\.(\w+)`)},
	{MaterialBuffer, "hlms_material_decl", "material", regexp.MustCompile(`\bmaterial\.(\w+)`)},
}

var member = regexp.MustCompile(`^((?:float|u?int|midf)[234]?|[iu]?vec[234])\s+(\w+(?:\s*,\s*\w+)*)\s*;$`)

// bindBuffers leaves alone a hook that the templates insert themselves.
func (t *stageText) bindBuffers(set *template.Set) error {
	for _, b := range buffers {
		if len(t.Piece(b.hook)) == 0 || set.Inserts(b.hook) {
			continue
		}
		types, err := t.members(b.hook)
		if err != nil {
			return err
		}
		declaration, read := string(t.Piece(b.declaration)), false
		t.body = b.use.ReplaceAllStringFunc(t.body, func(use string) string {
			_, name, _ := strings.Cut(use, ".")
			switch {
			case types[name] == "":
				return use
			case !strings.Contains(declaration, "\tvec4 "+name+";"):
				return types[name] + "( 0 )"
			}
			read = true
			return fmt.Sprintf("%s( %s.%s )", types[name], b.instance, name)
		})
		if read && !strings.Contains(t.body, declaration) { // as in most vertex stages
			t.preamble += declaration
		}
	}
	return nil
}

// members returns the type of each that a hook declares.
func (t *stageText) members(hook string) (map[string]string, error) {
	types, offset := map[string]string{}, 0
	code := notCode.ReplaceAllStringFunc(string(t.Piece(hook)), func(s string) string { return strings.Repeat(" ", len(s)) })
	for text := range strings.SplitAfterSeq(code, ";") {
		statement := strings.TrimSpace(text)
		if parts := member.FindStringSubmatch(statement); parts != nil {
			for name := range strings.SplitSeq(parts[2], ",") {
				types[strings.TrimSpace(name)] = parts[1]
			}
		} else if statement != "" {
			return nil, &template.Error{
				Position: t.LocatePiece(hook, offset+strings.Index(text, statement)),
				Message:  fmt.Sprintf("%s holds only scalars and vectors, as in \"vec3 name;\", and not %.60q", hook, statement),
			}
		}
		offset += len(text)
	}
	return types, nil
}
