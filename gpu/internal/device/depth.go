package device

import (
	"fmt"
	"strings"

	"github.com/kiln-render/kiln/gpu"
)

// maxExpressionDepth keeps compilers within their stacks. They recurse once for each
// operator in a chain, and glslang crashes the process at about twice this.
const maxExpressionDepth = 4096

// depthGauge bounds the depth of a shader's expressions from its tokens alone.
type depthGauge struct {
	// open has the statement, and each bracket that is open in it.
	open []bracket
	// macros has the operators that each stands for.
	macros map[string]int
}

type bracket struct {
	// operators are those at this level, and inner is the deepest bracket among them.
	operators, inner int
	// list marks arguments or initialisers, of which only the deepest counts.
	list    bool
	deepest int
}

func (b *bracket) depth() int { return max(b.deepest, b.operators+b.inner) }

// checkDepth refuses a shader with an expression that is too deep.
func checkDepth(stage gpu.Stage, source string) error {
	g := depthGauge{open: make([]bracket, 1, 16), macros: map[string]int{}}
	line, previous := 1, byte(';')
	for rest := source; rest != ""; {
		token := nextToken(rest)
		switch c := token[0]; {
		case c == '#':
			g.define(token)
		case c > ' ' && !isComment(token):
			if g.take(token, previous) > maxExpressionDepth {
				return &gpu.CompileError{Stage: stage, Line: line, Message: fmt.Sprintf(
					"an expression chains more than %d operators; split it into statements, or use a loop", maxExpressionDepth)}
			}
			previous = c
		}
		line, rest = line+strings.Count(token, "\n"), rest[len(token):]
	}
	return nil
}

// take returns the depth so far of the innermost bracket.
func (g *depthGauge) take(token string, previous byte) int {
	top := &g.open[len(g.open)-1]
	switch c := token[0]; {
	case c == '(' || c == '[' || c == '{':
		if c == '[' {
			top.operators++
		}
		g.open = append(g.open, bracket{list: c == '{' || isWord(previous) || previous == ']'})
	case (c == ')' || c == ']' || c == '}') && len(g.open) > 1:
		g.open = g.open[:len(g.open)-1]
		if outer := &g.open[len(g.open)-1]; c != '}' {
			outer.inner = max(outer.inner, top.depth()+1)
		} else {
			outer.operators, outer.inner = 0, 0
		}
	case c == ';':
		*top = bracket{}
	case c == ',' && top.list:
		*top = bracket{list: true, deepest: top.depth()}
	case previous == '.' && c > '9' && isWord(c): // a member, and not a number's fraction
		top.operators++
	default:
		top.operators += g.operatorsIn(token)
	}
	return g.open[len(g.open)-1].depth()
}

func (g *depthGauge) operatorsIn(token string) int {
	switch {
	case isWord(token[0]):
		return g.macros[token]
	case strings.IndexByte("+-*/%<>=&|^!~?,", token[0]) >= 0:
		return 1
	}
	return 0
}

// define notes a directive, if it is a #define.
func (g *depthGauge) define(directive string) {
	body, ok := strings.CutPrefix(strings.TrimLeft(directive, "# \t"), "define")
	if body = strings.TrimSpace(body); !ok || body == "" {
		return
	}
	name, operators := nextToken(body), 0
	for rest := body[len(name):]; rest != ""; {
		token := nextToken(rest)
		if token == "," { // a macro may well be a long table
			operators = 0
		} else if !isComment(token) {
			operators = min(operators+g.operatorsIn(token), maxExpressionDepth+1)
		}
		rest = rest[len(token):]
	}
	g.macros[name] = operators
}

func isWord(c byte) bool {
	return c == '_' || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
}

func isComment(token string) bool { return token[0] == '/' && len(token) > 1 }

// nextToken returns a word, a comment, a whole directive or else one byte.
func nextToken(text string) string {
	end := 1
	switch {
	case isWord(text[0]):
		for end < len(text) && isWord(text[end]) {
			end++
		}
	case text[0] == '#' || strings.HasPrefix(text, "//"):
		for end < len(text) && (text[end] != '\n' || strings.HasSuffix(strings.TrimSuffix(text[:end], "\r"), `\`)) {
			end++
		}
	case strings.HasPrefix(text, "/*"):
		inside, _, _ := strings.Cut(text[2:], "*/")
		end = min(len(inside)+len("/**/"), len(text))
	}
	return text[:end]
}
