package hlms

import (
	"strings"
	"testing"
)

func TestBlame(t *testing.T) {
	const syntax = "syntax error, unexpected IDENTIFIER"
	// A line that starts with a tab is the piece's.
	for name, c := range map[string]struct {
		text, message string
		noticed, want int
	}{
		"no semicolon":             {"void main() {\n\ta = f( b ) // c;\n\n#define X\nd = 1;\n}", syntax, 5, 2},
		"none after a struct":      {"\tstruct A\n\t{ int a; }\nvoid main() {}", syntax, 3, 2},
		"another kind of error":    {"void main() {\n\ta = b +\nc;\n}", "undeclared", 3, 3},
		"the piece's own line":     {"void main() {\nif( a )\n\tb c d;\n}", syntax, 3, 3},
		"after a whole statement":  {"void main() {\n\ta = b;\nc d e;\n}", syntax, 3, 3},
		"within one file":          {"void main() {\n\ta = b\n\tc = d;\n}", syntax, 3, 3},
		"an open block":            {"void main()\n{\n\tif( a ) {\n\tb = c;\n}\n", syntax, 6, 3},
		"an open function":         {"\tvoid f() {\nvoid main() {\n}", syntax, 2, 1},
		"a brace too many":         {"void main() {\n\ta = b; }\nc = d;\n}", "undeclared", 3, 2},
		"braces in a comment":      {"void main() {\n\ta = b; /* { \n\t*/\nc = d;\n}", "undeclared", 4, 4},
		"an error before the rest": {"void main() {\nc = d;\n\t{\n}", "undeclared", 2, 2},
	} {
		lines := strings.Split(c.text, "\n")
		got, hint := blame(c.text, c.noticed, c.message, func(line int) string {
			if strings.HasPrefix(lines[line-1], "\t") {
				return "piece"
			}
			return "template"
		})
		if got != c.want || (hint != "") != (c.want != c.noticed) {
			t.Errorf("%s: line %d with hint %q, want line %d", name, got, hint, c.want)
		}
	}
}

func FuzzAdaptingText(f *testing.F) {
	f.Add("void main() {\n\ta = lerp( b )\n}} pass; vRelative /* {", 3)
	f.Fuzz(func(t *testing.T, text string, line int) {
		got, _ := blame(text, line, "syntax error", func(line int) string { return strings.Repeat("a", line%2) })
		if got != line && (got < 1 || got > 1+strings.Count(text, "\n")) {
			t.Errorf("line %d is not in the text", got)
		}
		stage := stageText{body: text}
		if stage.defineAliases(); stage.body != text {
			t.Error("aliases changed the body")
		}
	})
}
