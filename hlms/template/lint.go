package template

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
)

// maxWarnings is how many warnings one file gets.
const maxWarnings = 100

func (s *Set) lint() []Warning {
	var warnings []Warning
	seen := make(map[Warning]bool) // A folder may be given twice.
	for _, f := range s.files {
		for _, w := range lintFile(f) {
			if !seen[w] {
				seen[w], warnings = true, append(warnings, w)
			}
		}
	}
	return warnings
}

// A linter reads a file once, all branches alike. It leaves errors to Expand,
// which knows whether they are reached.
type linter struct {
	file      *file
	text      *text // that offsets refer to
	open      []openBlock
	variables [][]byte // of the open loops
	pieces    int      // how many of the open blocks are pieces
	parser    conditionParser
	warnings  []Warning
}

type openBlock struct {
	keyword string
	at      int
}

func lintFile(f *file) []Warning {
	raw, parsed := f.text(), f.parsed()
	l := &linter{file: f, text: &raw}
	l.parser.warn = l.warn
	l.encoding()
	l.noBreakSpaces()
	if parsed.fault == nil {
		for i := range parsed.assignments {
			l.assignment(&parsed.assignments[i])
		}
		l.text = &parsed.text
		l.directives()
	}
	slices.SortStableFunc(l.warnings, func(a, b Warning) int {
		return cmp.Or(cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column))
	})
	return l.warnings
}

func (l *linter) warn(at int, message string) {
	if len(l.warnings) < maxWarnings {
		l.warnings = append(l.warnings, Warning{l.file.position(l.text.originOf(at)), message})
	}
}

func (l *linter) encoding() {
	switch b := l.text.bytes; {
	case hasPrefix(b, "\xff\xfe") || hasPrefix(b, "\xfe\xff"):
		l.warn(0, "the file is UTF-16, in which no directive is recognised: save it as UTF-8")
	case hasPrefix(b, "\ufeff") && l.file.isTemplate:
		l.warn(0, "the byte order mark is copied into the shader, where compilers reject it: save the file without one")
	}
}

// noBreakSpaces finds those that a paste from a web page leaves among arguments.
func (l *linter) noBreakSpaces() {
	const noBreakSpace = "\u00a0"
	b := l.text.bytes
	if !bytes.Contains(b, []byte(noBreakSpace)) {
		return
	}
	for at := nextAt(b, 0); at >= 0; {
		word := wordAt(b[at:])
		next := at + len(word)
		if hasPrefix(b[next:], "(") && takesArguments(b[at:]) {
			if start, end, f := parenthesis(l.nearby(at), at, string(word)); f == nil {
				if i := bytes.Index(b[start:end], []byte(noBreakSpace)); i >= 0 {
					l.warn(start+i, "a no-break space (U+00A0) is read as part of a name: put an ordinary space in its place")
				}
				next = end
			}
		}
		at = nextAt(b, next)
	}
}

// takesArguments reports whether b starts with a directive that has them.
func takesArguments(b []byte) bool {
	if keyword := blockKeyword(b); keyword != "" {
		return keyword != atEnd && keyword != atElse
	}
	return hasPrefix(b, atInsertPiece) || hasPrefix(b, atUndefPiece) ||
		matchArithmetic(b, earlyDirectives) != nil || matchArithmetic(b, lateDirectives) != nil
}

// checkOperand warns of a word that is not read the way it looks.
func checkOperand(word []byte, at int, warn func(int, string)) {
	n, length := leadingInteger(word)
	switch {
	case length > 0 && length < len(word) && word[length] != '@':
		warn(at, fmt.Sprintf("%s is read as the number %d", excerpt(word), n))
	case bytes.ContainsAny(word, "=<>&|"):
		warn(at, fmt.Sprintf("%s is read as the name of one property: put spaces around the operator", excerpt(word)))
	}
}

func (l *linter) assignment(a *assignment) {
	l.abbreviation(a.at, a.name)
	for _, o := range []operand{a.left, a.right} {
		if _, length := leadingInteger(o.name); length > 0 && !o.isNumber {
			l.warn(a.at, fmt.Sprintf("%s is read as the name of a property, not as a number", excerpt(o.name)))
		} else {
			checkOperand(o.name, a.at, l.warn)
		}
	}
}

func (l *linter) abbreviation(at int, name string) {
	if b := l.text.bytes[at:]; !hasPrefix(b, name) {
		l.warn(at, fmt.Sprintf("%s is taken for %s", excerpt(wordAt(b)), name))
	}
}

// wordAt returns the @ at the start of b and the identifier after it.
func wordAt(b []byte) []byte {
	n := 1
	for n < len(b) && (b[n] == '_' || '0' <= b[n] && b[n] <= '9' || 'a' <= b[n]|0x20 && b[n]|0x20 <= 'z') {
		n++
	}
	return b[:n]
}

func (l *linter) directives() {
	b := l.text.bytes
	for at := nextAt(b, 0); at >= 0; at = nextAt(b, at+1) {
		if len(l.open) > maxDepth || len(l.variables) > maxLoopVariables || len(l.warnings) == maxWarnings {
			return
		}
		keyword, late := blockKeyword(b[at:]), matchArithmetic(b[at:], lateDirectives)
		inserts, undefines := hasPrefix(b[at:], atInsertPiece), hasPrefix(b[at:], atUndefPiece)
		if i := slices.IndexFunc(l.variables, func(v []byte) bool { return isVariable(b[at:], v) }); i >= 0 {
			closesLoop := keyword == atEnd && i == len(l.variables)-1 && l.open[len(l.open)-1].keyword == atForeach
			if !closesLoop && (keyword != "" || inserts || undefines || late != nil && hasPrefix(b[at:], late.name)) {
				l.warn(at, fmt.Sprintf("the loop variable %s replaces the start of %s", excerpt(l.variables[i]), excerpt(wordAt(b[at:]))))
			}
			if keyword == "" {
				continue
			}
		}
		switch {
		case keyword == atEnd || keyword == atElse:
			l.closer(at, keyword)
		case keyword != "":
			l.opener(at, keyword)
		case inserts && !l.file.isTemplate && l.pieces == 0:
			l.warn(at, "@insertpiece outside a piece inserts nothing in a piece file, and stops the arithmetic after it")
		case inserts || undefines:
		case late != nil:
			l.late(at, late)
		default:
			l.warn(at, fmt.Sprintf("%s is not a directive: it stays as text, and no @value, @counter or arithmetic after it is run", excerpt(wordAt(b[at:]))))
		}
	}
}

// nearby returns the text as far as a directive at at is looked into. It keeps
// the search linear in a file full of unclosed parentheses.
func (l *linter) nearby(at int) []byte {
	const reach = 2048
	return l.text.bytes[:min(at+reach, len(l.text.bytes))]
}

func (l *linter) late(at int, d *arithmeticDirective) {
	if a, _, f := d.readAssignment(l.nearby(at), at); f == nil {
		l.assignment(&a)
	} else {
		l.abbreviation(at, d.name)
	}
}

func (l *linter) opener(at int, keyword string) {
	l.open = append(l.open, openBlock{keyword, at})
	b := l.nearby(at)
	start, end, _ := parenthesis(b, at, keyword) // empty if it fails
	switch keyword {
	case atPiece:
		l.pieces++
	case atProperty:
		if end > 0 {
			_, _ = l.parser.parse(b, start, end)
		}
	case atForeach:
		var variable []byte
		if words := bytes.SplitN(b[start:end], []byte(","), 3); len(words) > 1 {
			variable = bytes.TrimSpace(words[1])
		}
		for _, outer := range l.variables {
			if len(outer) > 0 && bytes.HasPrefix(variable, outer) {
				l.warn(at, fmt.Sprintf("the loop variable %s is hidden by the outer loop's %s", excerpt(variable), excerpt(outer)))
				break
			}
		}
		l.variables = append(l.variables, variable)
	}
}

func (l *linter) closer(at int, keyword string) {
	if len(l.open) == 0 {
		l.warn(at, keyword+" closes no block: it stays as text, and no @value, @counter or arithmetic after it is run")
		return
	}
	block := l.open[len(l.open)-1]
	l.swallowed(at, keyword, block)
	if keyword == atElse {
		return
	}
	l.open = l.open[:len(l.open)-1]
	switch block.keyword {
	case atPiece:
		l.pieces--
	case atForeach:
		l.variables = l.variables[:len(l.variables)-1]
	}
}

// swallowed looks at the byte that is lost after an @end or @else.
func (l *linter) swallowed(at int, keyword string, block openBlock) {
	const reach = 256
	b := l.text.bytes
	before, after := b[max(0, at-reach):at], b[at+len(keyword):]
	lineStart := bytes.LastIndexByte(before, '\n') + 1
	line := bytes.TrimLeft(before[lineStart:], " \t")
	switch {
	case len(after) == 0:
	case !isSpace(after[0]):
		l.warn(at, fmt.Sprintf("%s swallows the %s after it: put a space between them", keyword, excerpt(after[:1])))
	case block.keyword == atPiece:
	case hasPrefix(after, "\r\n") && len(line) == 0 && bytes.HasSuffix(before[:lineStart], []byte("\\\r\n")):
		l.warn(at, keyword+" swallows only the CR of a CRLF, and the LF ends the continued line: save the file with LF line ends")
	case keyword == atEnd && hasPrefix(after, "\n") && len(after) > 1 && after[1] != '\n' &&
		hasPrefix(line, "#") && block.at > at-len(line):
		l.warn(at, "@end swallows the newline, which joins the next line to this # line: put a space after it")
	}
}
