package template

// An operator joins a term of a condition to the terms before it.
type operator uint8

const (
	opNone operator = iota // the first term of its group
	opAnd
	opOr
	opLess // this and all below are comparisons
	opLessEqual
	opEqual
	opNotEqual
	opGreater
	opGreaterEqual
)

func operatorNamed(word []byte) operator {
	switch string(word) {
	case "&&":
		return opAnd
	case "||":
		return opOr
	case "<":
		return opLess
	case "<=":
		return opLessEqual
	case "==":
		return opEqual
	case "!=":
		return opNotEqual
	case ">":
		return opGreater
	case ">=":
		return opGreaterEqual
	}
	return opNone
}

func (op operator) compares() bool { return op >= opLess }

func (op operator) apply(a, b int32) int32 {
	switch op {
	case opAnd:
		return truth(a != 0 && b != 0)
	case opOr:
		return truth(a != 0 || b != 0)
	case opLess:
		return truth(a < b)
	case opLessEqual:
		return truth(a <= b)
	case opEqual:
		return truth(a == b)
	case opNotEqual:
		return truth(a != b)
	case opGreater:
		return truth(a > b)
	case opGreaterEqual:
		return truth(a >= b)
	}
	return b
}

func truth(b bool) int32 {
	if b {
		return 1
	}
	return 0
}

// A term is an operand, or a group made of the terms that follow it. An empty
// group is the property with the empty name.
type term struct {
	operand
	op      operator
	negated bool
	inner   int // how many terms are in the group
}

// A condition is the expression of a @property.
type condition []term

// value evaluates c. Comparisons bind tighter than && and ||, which are equals.
func (c condition) value(props *Properties) int32 {
	var left, right int32
	logic := opNone
	for i := 0; i < len(c); i += 1 + c[i].inner {
		t := &c[i]
		var v int32
		if t.inner > 0 {
			v = c[i+1 : i+1+t.inner].value(props)
		} else {
			v = props.valueOf(&t.operand)
		}
		if t.negated {
			v = truth(v == 0)
		}
		if t.op.compares() {
			right = t.op.apply(right, v)
		} else {
			left, logic, right = logic.apply(left, right), t.op, v
		}
	}
	return logic.apply(left, right)
}

// A conditionParser keeps its buffers from one condition to the next.
type conditionParser struct {
	warn func(at int, message string) // may be nil

	b       []byte // ends where the condition does
	i       int
	negated bool // a ! waits for its operand
	terms   condition
}

// parse reads b[start:end], in which parentheses are balanced. The result is
// valid until the next call.
func (p *conditionParser) parse(b []byte, start, end int) (condition, *fault) {
	p.b, p.i, p.negated, p.terms = b[:end], start, false, p.terms[:0]
	if f := p.group(0); f != nil {
		return nil, f
	}
	if len(p.terms) == 0 {
		p.terms = append(p.terms, term{})
	}
	return p.terms, nil
}

func (p *conditionParser) note(at int, message string) {
	if p.warn != nil {
		p.warn(at, message)
	}
}

// group reads terms up to a closing parenthesis or the end.
func (p *conditionParser) group(depth int) *fault {
	if depth == maxDepth {
		return faultf(p.i, "parentheses are nested past the limit of %d", maxDepth)
	}
	var (
		count          int
		pending, logic operator
		pendingAt      int
	)
	for p.skipToToken(); p.i < len(p.b) && p.b[p.i] != ')'; p.skipToToken() {
		at := p.i
		t := term{op: pending, negated: p.negated}
		word, f := p.token()
		if f != nil {
			return f
		}
		op := operatorNamed(word)
		switch wantsOperand := count == 0 || pending != opNone; {
		case wantsOperand && op != opNone:
			return faultf(at, "expected a name or a number before %s", excerpt(word))
		case !wantsOperand && op == opNone:
			return faultf(at, "expected an operator with a space on each side, but found %s", excerpt(p.b[at:p.i]))
		case op != opNone:
			pending, pendingAt = op, at
			if !op.compares() {
				if logic != opNone && logic != op {
					p.note(at, "&& and || have equal precedence and go left to right: add parentheses")
				}
				logic = op
			}
			continue
		}
		count, pending = count+1, opNone
		if f := p.term(t, word, at, depth); f != nil {
			return f
		}
	}
	switch {
	case count == 0:
		p.note(p.i, "an empty condition is false")
	case pending.compares() && count > 1: // Ogre crashes.
		return faultf(pendingAt, "this comparison has no right side")
	case pending != opNone:
		p.note(pendingAt, "an operator with nothing after it is ignored")
	}
	return nil
}

// term adds t for the token at p.b[at], with its group if it opens one.
func (p *conditionParser) term(t term, word []byte, at, depth int) *fault {
	if p.b[at] != '(' {
		if p.warn != nil {
			checkOperand(word, at, p.warn)
		}
		t.operand = blockOperand(word)
		p.terms = append(p.terms, t)
		return nil
	}
	index := len(p.terms)
	p.terms = append(p.terms, t)
	f := p.group(depth + 1)
	p.i++
	p.terms[index].inner = len(p.terms) - index - 1
	return f
}

// negation reports whether the next byte is a ! that does not start a !=.
func (p *conditionParser) negation() bool {
	return p.b[p.i] == '!' && !hasPrefix(p.b[p.i:], "!=")
}

func (p *conditionParser) skipToToken() {
	for ; p.i < len(p.b); p.i++ {
		if p.negation() {
			if p.negated {
				p.note(p.i, "a second ! does not undo the first")
			}
			p.negated = true
		} else if !isSpace(p.b[p.i]) {
			return
		}
	}
}

// token reads an opening parenthesis or a word. A word is cut before an
// operator's first character, but never after its last, and never before =.
func (p *conditionParser) token() ([]byte, *fault) {
	start := p.i
	if p.b[start] == '(' {
		p.i, p.negated = p.i+1, false
		return nil, nil
	}
	word := p.b[start:start]
	for ; p.i < len(p.b); p.i++ {
		c := p.b[p.i]
		switch {
		case isSpace(c) || c == '(' || c == ')':
			return word, nil
		case p.negation():
			// A ! inside a word is dropped, so the word becomes a copy.
			p.negated, word = true, word[:len(word):len(word)]
			continue
		case c == '&' || c == '|' || c == '=' || c == '<' || c == '>' || c == '!':
			if p.negated {
				return nil, faultf(p.i, "! cannot come before %q", c)
			}
			if len(word) > 0 && c != '=' && c != word[len(word)-1] {
				return word, nil
			}
		}
		if p.i == start+len(word) {
			word = p.b[start : p.i+1]
		} else {
			word = append(word, c)
		}
		p.negated = false
	}
	return word, nil
}
