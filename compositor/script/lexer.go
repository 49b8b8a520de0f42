package script

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

type tokenKind uint8

const (
	endOfFile tokenKind = iota
	endOfLine
	openBrace
	closeBrace
	colon
	word // bare or quoted
	hereDocument
)

var punctuation = map[rune]tokenKind{'\n': endOfLine, '{': openBrace, '}': closeBrace, ':': colon}

type token struct {
	kind tokenKind
	text string
	pos  Pos
	// quoted keeps a word that starts with $ from naming a variable.
	quoted bool
}

type lexer struct {
	rest string
	pos  Pos
}

var lineEndings = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func newLexer(file, source string) *lexer {
	return &lexer{lineEndings.Replace(source), Pos{file, 1, 1}}
}

// take consumes and returns n bytes.
func (l *lexer) take(n int) string {
	taken := l.rest[:n]
	l.rest = l.rest[n:]
	for _, r := range taken {
		if l.pos.Column++; r == '\n' {
			l.pos.Line, l.pos.Column = l.pos.Line+1, 1
		}
	}
	return taken
}

// takeLine consumes and returns the rest of the line, short of its end.
func (l *lexer) takeLine() string {
	line, _, _ := strings.Cut(l.rest, "\n")
	return l.take(len(line))
}

func (l *lexer) next() (token, error) {
	for l.rest != "" {
		start := l.pos
		r, size := utf8.DecodeRuneInString(l.rest)
		kind, isPunctuation := punctuation[r]
		switch {
		case isPunctuation:
			return token{kind: kind, text: l.take(size), pos: start}, nil
		case unicode.IsSpace(r):
			l.take(size)
		case strings.HasPrefix(l.rest, "//"):
			l.takeLine()
		case strings.HasPrefix(l.rest, "/*"):
			body, _, closed := strings.Cut(l.rest[2:], "*/")
			if !closed {
				return token{}, errorAt(start, "this comment is never closed")
			}
			if l.take(len(body) + 4); l.pos.Line > start.Line {
				return token{kind: endOfLine, text: "\n", pos: start}, nil
			}
		case strings.HasPrefix(l.rest, "<<"):
			return l.hereDocument()
		case r == '"':
			return l.quoted()
		default:
			return l.bare()
		}
	}
	return token{kind: endOfFile, pos: l.pos}, nil
}

func (l *lexer) bare() (token, error) {
	start, end := l.pos, len(l.rest)
	for i, r := range l.rest {
		_, isPunctuation := punctuation[r]
		if isPunctuation || unicode.IsSpace(r) || strings.HasPrefix(l.rest[i:], "//") || strings.HasPrefix(l.rest[i:], "/*") {
			end = i
			break
		}
	}
	return textToken(l.take(end), start)
}

func (l *lexer) quoted() (token, error) {
	start := l.pos
	for i := 1; i < len(l.rest) && l.rest[i] != '\n'; i++ {
		if strings.HasPrefix(l.rest[i:], `\"`) {
			i++
		} else if l.rest[i] == '"' {
			t, err := textToken(strings.ReplaceAll(l.take(i + 1)[1:i], `\"`, `"`), start)
			t.quoted = true
			return t, err
		}
	}
	return token{}, errorAt(start, "this quote is not closed on its line")
}

func textToken(text string, pos Pos) (token, error) {
	if !utf8.ValidString(text) || strings.ContainsRune(text, 0) {
		return token{}, errorAt(pos, "this is not UTF-8 text")
	}
	return token{kind: word, text: text, pos: pos}, nil
}

// hereDocument reads the lines between "<<MARK" and a line that holds only MARK.
func (l *lexer) hereDocument() (token, error) {
	start := l.pos
	header, _, _ := strings.Cut(l.takeLine()[2:], "//")
	mark := strings.TrimSpace(header)
	if !isIdentifier(mark) {
		return token{}, errorAt(start, "<< must be followed by one word, such as GLSL, and a new line")
	}
	var text strings.Builder
	for l.rest != "" {
		l.take(1)
		line := l.takeLine()
		if strings.TrimSpace(line) == mark {
			return token{kind: hereDocument, text: text.String(), pos: start}, nil
		}
		text.WriteString(line + "\n")
	}
	return token{}, errorAt(start, "no line with only %q ends this text", mark)
}

// isIdentifier reports whether name is an identifier in the sense of C and GLSL.
func isIdentifier(name string) bool {
	for i, r := range name {
		letter := r == '_' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z'
		if !letter && (i == 0 || r < '0' || r > '9') {
			return false
		}
	}
	return name != ""
}
