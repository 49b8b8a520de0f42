package template

import "bytes"

// A loop is the header of a @foreach.
type loop struct {
	start, stop operand
	variable    []byte
}

func parseLoop(b []byte, start, end int) (loop, *fault) {
	var args arguments
	f := args.parse(b, start, end)
	l := loop{start: operand{isNumber: true}, stop: blockOperand(args.words[0]), variable: args.words[1]}
	if args.count > 2 {
		l.start = blockOperand(args.words[2])
	}
	return l, f
}

// bounds evaluates the header. It fails if the start is negative or unset.
func (l *loop) bounds(props *Properties) (start, stop int32, ok bool) {
	start, ok = l.start.number, l.start.isNumber
	if !ok {
		start, ok = props.values[string(l.start.name)]
	}
	return start, max(start, props.valueOf(&l.stop)), ok && start >= 0
}

// isVariable reports whether the @ at the start of b is a use of variable, which
// needs no delimiter after it.
func isVariable(b, variable []byte) bool {
	return len(variable) > 0 && bytes.HasPrefix(b[1:], variable)
}

// unrollLoops is one round of pass 2. It unrolls the outermost loops.
func (e *Expander) unrollLoops(in, out *text) *fault {
	b, done := in.bytes, 0
	for at := find(b, 0, atForeach); at >= 0; at = find(b, done, atForeach) {
		out.copy(in, done, at)
		open, closed, f := parenthesis(b, at, atForeach)
		if f != nil {
			return f
		}
		l, f := parseLoop(b, open, closed)
		if f != nil {
			return f
		}
		end, _, f := blockEnd(b, at, closed+1)
		if f != nil {
			return f
		}
		start, stop, ok := l.bounds(e.props)
		if !ok {
			return faultf(at, "@foreach starts at %s, which is negative or unset", excerpt(l.start.name))
		}
		if int(stop-start) > maxIterations-e.iterations {
			return runawayf(at, "@foreach from %d to %d takes loops past the limit of %d iterations", start, stop, maxIterations)
		}
		e.iterations += int(stop - start)
		for i := start; i < stop; i++ {
			// A long variable shrinks to one digit, so reading has a limit of its own.
			if e.work += end - closed; e.work > maxWork {
				return tooMuchWork(at)
			}
			if substitute(in, out, closed+1, end, l.variable, i); out.overflows() {
				return tooLong(at, atForeach)
			}
		}
		done = past(b, end, atEnd)
	}
	out.copy(in, done, len(b))
	return nil
}

// substitute copies in.bytes[start:end] with value in place of the variable.
func substitute(in, out *text, start, end int, variable []byte, value int32) {
	body := in.bytes[:end]
	for at := nextAt(body, start); at >= 0; at = nextAt(body, at+1) {
		if isVariable(body[at:], variable) {
			out.copy(in, start, at)
			out.number(value, in, at)
			start = at + 1 + len(variable)
		}
	}
	out.copy(in, start, end)
}

// chooseBranches is one round of pass 3. It settles the outermost conditions.
func (e *Expander) chooseBranches(in, out *text) *fault {
	b, done := in.bytes, 0
	for at := find(b, 0, atProperty); at >= 0; at = find(b, done, atProperty) {
		out.copy(in, done, at)
		open, closed, f := parenthesis(b, at, atProperty)
		if f != nil {
			return f
		}
		cond, f := e.parser.parse(b, open, closed)
		if f != nil {
			return f
		}
		holds := cond.value(e.props) != 0
		end, closer, f := blockEnd(b, at, closed+1)
		if f != nil {
			return f
		}
		if holds {
			out.copy(in, closed+1, end)
		}
		if closer == atElse {
			start := past(b, end, atElse)
			if end, _, f = blockEnd(b, end, start); f != nil {
				return f
			}
			if !holds {
				out.copy(in, start, end)
			}
		}
		done = past(b, end, atEnd)
	}
	out.copy(in, done, len(b))
	return nil
}
