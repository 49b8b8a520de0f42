package template

import "math"

// An operation is what a directive of pass 1 or pass 6 does.
type operation uint8

const (
	doCounter operation = iota
	doValue
	doSet
	doAdd
	doSub
	doMul
	doDiv
	doMod
	doMin
	doMax
)

type arithmeticDirective struct {
	name string
	op   operation
}

// The order matters: an abbreviation means the first name that it fits.
var (
	earlyDirectives = []arithmeticDirective{
		{"@pset", doSet}, {"@padd", doAdd}, {"@psub", doSub}, {"@pmul", doMul},
		{"@pdiv", doDiv}, {"@pmod", doMod}, {"@pmin", doMin}, {"@pmax", doMax},
	}
	lateDirectives = []arithmeticDirective{
		{"@counter", doCounter}, {"@value", doValue},
		{"@set", doSet}, {"@add", doAdd}, {"@sub", doSub}, {"@mul", doMul},
		{"@div", doDiv}, {"@mod", doMod}, {"@min", doMin}, {"@max", doMax},
	}
)

// matchArithmetic returns the directive at the start of b, or nil. As in Ogre,
// any beginning of a name will do if a space, a tab or ( follows it.
func matchArithmetic(b []byte, directives []arithmeticDirective) *arithmeticDirective {
	n := 1
	for n < len(b) && n <= len("@counter") && b[n] != '(' && b[n] != ' ' && b[n] != '\t' {
		n++
	}
	if n == 1 {
		return nil
	}
	for i := range directives {
		if d := &directives[i]; n <= len(d.name) && d.name[1] == b[1] && d.name[:n] == string(b[:n]) {
			return d
		}
	}
	return nil
}

// An assignment is target = left op right.
type assignment struct {
	*arithmeticDirective
	at          int
	target      []byte
	left, right operand
}

func (d *arithmeticDirective) readAssignment(b []byte, at int) (a assignment, next int, f *fault) {
	var args arguments
	if next, f = args.read(b, at, d.name); f != nil {
		return a, 0, f
	}
	if args.count != 2 && args.count != 3 {
		return a, 0, faultf(at, "%s takes two or three arguments, not %d", d.name, args.count)
	}
	left, right := args.words[args.count-2], args.words[args.count-1]
	return assignment{d, at, args.words[0], arithmeticOperand(left), arithmeticOperand(right)}, next, nil
}

func (e *Expander) assign(a *assignment) *fault {
	x, y := e.props.valueOf(&a.left), e.props.valueOf(&a.right)
	if a.op == doDiv || a.op == doMod {
		if y == 0 && !a.right.isNumber {
			return faultf(a.at, "%s divides by zero: %s is 0 or unset", a.name, excerpt(a.right.name))
		}
		if y == 0 {
			return faultf(a.at, "%s divides by zero", a.name)
		}
		if x == math.MinInt32 && y == -1 {
			return faultf(a.at, "%s of %d by -1 overflows", a.name, x)
		}
	}
	e.setProperty(a.target, a.op.apply(x, y))
	return nil
}

func (op operation) apply(x, y int32) int32 {
	switch op {
	case doAdd:
		return x + y
	case doSub:
		return x - y
	case doMul:
		return x * y
	case doDiv:
		return x / y
	case doMod:
		return x % y
	case doMin:
		return min(x, y)
	case doMax:
		return max(x, y)
	}
	return y
}

// extractEarlyArithmetic is the half of pass 1 that needs no properties. It
// moves the directives out of the text and into a list.
func extractEarlyArithmetic(in, out *text) ([]assignment, *fault) {
	var list []assignment
	b, done := in.bytes, 0
	for at := nextAt(b, 0); at >= 0; at = nextAt(b, max(done, at+1)) {
		d := matchArithmetic(b[at:], earlyDirectives)
		if d == nil {
			continue
		}
		a, next, f := d.readAssignment(b, at)
		if f != nil {
			return nil, f
		}
		list = append(list, a)
		out.copy(in, done, at)
		done = next
	}
	out.copy(in, done, len(b))
	return list, nil
}

// lateArithmetic is pass 6. It gives up at the first @ that is not its own.
func (e *Expander) lateArithmetic(in, out *text) *fault {
	b, done := in.bytes, 0
	for at := nextAt(b, 0); at >= 0; at = nextAt(b, done) {
		d := matchArithmetic(b[at:], lateDirectives)
		if d == nil {
			break
		}
		out.copy(in, done, at)
		var f *fault
		if d.op == doCounter || d.op == doValue {
			done, f = e.print(d, in, out, at)
		} else {
			var a assignment
			if a, done, f = d.readAssignment(b, at); f == nil {
				f = e.assign(&a)
			}
		}
		if f != nil {
			return f
		}
	}
	out.copy(in, done, len(b))
	return nil
}

// print runs a @counter or a @value.
func (e *Expander) print(d *arithmeticDirective, in, out *text, at int) (next int, f *fault) {
	name, next, f := soleArgument(in.bytes, at, d.name)
	if f != nil {
		return 0, f
	}
	value := e.props.values[string(name)]
	out.number(value, in, at)
	if d.op == doCounter {
		e.setProperty(name, value+1)
	}
	return next, nil
}
