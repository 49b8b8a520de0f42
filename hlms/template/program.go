package template

import (
	"bytes"
	"slices"
	"strconv"
)

// maxLoopVariables is how deep the compiler and the linter follow loops, since
// they try every variable at every @.
const maxLoopVariables = 32

// A program does passes 2 and 3 of one file in a single walk. It never reports
// an error: when in doubt it gives up, and the passes of blocks.go decide.
type program struct {
	steps    []step
	hasLoops bool
}

// A step is literal text, and then a loop variable or a block or nothing.
type step struct {
	literal  []byte
	variable int // 1 for the outermost loop's, and so on
	block    *block
}

// A block is a @foreach or a @property.
type block struct {
	isLoop bool
	loop   loop
	cond   condition
	// header is set if the text in parentheses must be parsed at each visit,
	// because it has loop variables or a mistake in it.
	header          *program
	body, otherwise program
	size            int // of the block's source
}

// A compiler turns text into a program, if the passes would treat it as a tree.
// They do not when a swallowed byte is the @ of another directive, or when
// removing a block or replacing a variable could make or break a keyword.
type compiler struct {
	b         []byte
	i         int
	depth     int
	variables [][]byte // of the enclosing loops, outermost first
	parser    conditionParser
}

// compile returns nil for a text that only the passes can handle.
func compile(b []byte) *program {
	c := compiler{b: b}
	p, closer, ok := c.sequence(len(b))
	if !ok || closer != "" {
		return nil
	}
	return &p
}

// sequence reads up to end, or through an @else or @end that it did not open.
func (c *compiler) sequence(end int) (p program, closer string, ok bool) {
	b, literal, openPieces := c.b[:end], c.i, 0
	for at := nextAt(b, c.i); at >= 0; at = nextAt(b, c.i) {
		keyword, variable := blockKeyword(b[at:]), c.variableAt(at)
		if c.ambiguous(at, keyword, variable) {
			return p, "", false
		}
		s := step{literal: b[literal:at], variable: variable}
		c.i = at + 1
		switch {
		case variable > 0:
			c.i += len(c.variables[variable-1])
		case keyword == "":
			continue
		case keyword == atEnd && openPieces > 0: // Pieces stay text until pass 5.
			openPieces--
			c.depth--
			continue
		case hasPrefix(b[at+len(keyword):], "@") || c.depth == maxDepth:
			return p, "", false
		case keyword == atPiece:
			openPieces++
			c.depth++
			continue
		case keyword == atEnd || keyword == atElse:
			p.steps = append(p.steps, s)
			c.i = past(b, at, keyword)
			return p, keyword, openPieces == 0
		default:
			if s.block = c.block(at, keyword); s.block == nil {
				return p, "", false
			}
			p.hasLoops = p.hasLoops || s.block.isLoop || s.block.body.hasLoops || s.block.otherwise.hasLoops
		}
		p.steps, literal = append(p.steps, s), c.i
	}
	p.steps = append(p.steps, step{literal: b[literal:]})
	c.i = end
	return p, "", openPieces == 0
}

// variableAt returns which loop's variable is at c.b[at], or 0.
func (c *compiler) variableAt(at int) int {
	return 1 + slices.IndexFunc(c.variables, func(v []byte) bool { return isVariable(c.b[at:], v) })
}

// ambiguous reports whether the meaning of the @ at c.b[at] depends on the order
// of the passes, or on what takes the place of the next directive.
func (c *compiler) ambiguous(at int, keyword string, variable int) bool {
	if keyword != "" && variable > 0 {
		return true
	}
	next := nextAt(c.b, at+1)
	if next < 0 {
		return false
	}
	run := c.b[at:next]
	for _, k := range [...]string{atForeach, atProperty, atPiece, atElse, atEnd} {
		if variable == 0 && len(run) < len(k) && k[:len(run)] == string(run) {
			return true
		}
	}
	return slices.ContainsFunc(c.variables, func(v []byte) bool {
		return len(run)-1 < len(v) && bytes.HasPrefix(v, run[1:])
	})
}

// block reads the @foreach or @property at c.b[at], or returns nil.
func (c *compiler) block(at int, keyword string) *block {
	b := &block{isLoop: keyword == atForeach}
	if len(c.variables) > maxLoopVariables || !c.header(b, at, keyword) {
		return nil
	}
	outer := c.variables
	if b.isLoop {
		c.variables = append(c.variables, b.loop.variable)
	}
	c.depth++
	body, closer, ok := c.sequence(len(c.b))
	if ok && closer == atElse && !b.isLoop {
		b.otherwise, closer, ok = c.sequence(len(c.b))
	}
	if !ok || closer != atEnd {
		return nil
	}
	c.depth--
	c.variables = outer
	b.body, b.size = body, c.i-at
	return b
}

func (c *compiler) header(b *block, at int, keyword string) bool {
	start, end, f := parenthesis(c.b, at, keyword)
	if f != nil {
		return false
	}
	constant := true
	for at := nextAt(c.b[:end], start); at >= 0; at = nextAt(c.b[:end], at+1) {
		if constant = false; c.variableAt(at) == 0 {
			return false
		}
	}
	if b.isLoop {
		b.loop, f = parseLoop(c.b, start, end)
		// Even if the bounds have to wait, the variable must be known now.
		if words := bytes.SplitN(c.b[start:end], []byte(","), 3); len(words) > 1 {
			if b.loop.variable = bytes.Trim(words[1], " \t\r\n"); nextAt(b.loop.variable, 0) >= 0 {
				return false
			}
		}
	} else {
		b.cond, f = c.parser.parse(c.b, start, end)
		b.cond = slices.Clone(b.cond)
	}
	if !constant || f != nil {
		c.i = start
		header, _, ok := c.sequence(end)
		if !ok {
			return false
		}
		b.header = &header
	}
	c.i = end + 1
	return true
}

// A machine runs programs.
type machine struct {
	props    *Properties
	out      []byte
	counters []int32 // of the running loops, outermost first
	unrolled int64   // source bytes that loops have repeated
	parser   conditionParser
}

// run appends the output of p to m.out. It returns false if it gave up.
func (m *machine) run(p *program) bool {
	for i := range p.steps {
		s := &p.steps[i]
		m.out = append(m.out, s.literal...)
		switch {
		case s.variable > 0:
			m.out = strconv.AppendInt(m.out, int64(m.counters[s.variable-1]), 10)
		case s.block == nil:
		case s.block.isLoop:
			if !m.repeat(s.block, true) {
				return false
			}
		case !m.choose(s.block):
			return false
		}
	}
	return true
}

// skip passes over a dropped branch. Its loops can still fail, since pass 2
// comes before pass 3.
func (m *machine) skip(p *program) bool {
	if !p.hasLoops {
		return true
	}
	for i := range p.steps {
		switch b := p.steps[i].block; {
		case b == nil:
		case b.isLoop:
			if !m.repeat(b, false) {
				return false
			}
		case !m.skip(&b.body) || !m.skip(&b.otherwise):
			return false
		}
	}
	return true
}

// render returns a header's text, which is valid until more is output.
func (m *machine) render(header *program) []byte {
	start := len(m.out)
	m.run(header)
	text := m.out[start:]
	m.out = m.out[:start]
	return text
}

func (m *machine) choose(b *block) bool {
	cond := b.cond
	if b.header != nil {
		text := m.render(b.header)
		var f *fault
		if cond, f = m.parser.parse(text, 0, len(text)); f != nil {
			return false
		}
	}
	if cond.value(m.props) != 0 {
		return m.run(&b.body) && m.skip(&b.otherwise)
	}
	return m.skip(&b.body) && m.run(&b.otherwise)
}

func (m *machine) repeat(b *block, live bool) bool {
	l := b.loop
	if b.header != nil {
		text := m.render(b.header)
		var f *fault
		if l, f = parseLoop(text, 0, len(text)); f != nil {
			return false
		}
	}
	start, stop, ok := l.bounds(m.props)
	if m.unrolled += int64(stop-start) * int64(b.size); !ok || m.unrolled > maxText {
		return false
	}
	level := len(m.counters)
	for i := start; i < stop && ok; i++ {
		m.counters = append(m.counters[:level], i)
		if live {
			ok = m.run(&b.body)
		} else {
			ok = m.skip(&b.body)
		}
	}
	m.counters = m.counters[:level]
	return ok && len(m.out) <= maxText
}
