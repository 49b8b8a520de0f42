package script

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// A cursor reads the arguments of one statement. After its first mistake it
// reports no more and returns zero values, so callers need no checks.
type cursor struct {
	p         *parser
	statement statement
	rest      []token
	blockRead bool
	failed    bool
}

func (c *cursor) keyword() string { return c.statement.keyword.text }
func (c *cursor) pos() Pos        { return c.statement.keyword.pos }
func (c *cursor) more() bool      { return !c.failed && len(c.rest) > 0 }

func (c *cursor) errorf(pos Pos, format string, args ...any) {
	if !c.failed {
		c.p.errorf(pos, "%s: "+format, append([]any{c.keyword()}, args...)...)
	}
	c.failed = true
}

// unsupported reports one of the statement's arguments.
func (c *cursor) unsupported(t token) {
	if !c.failed {
		c.p.unsupported = append(c.p.unsupported, Keyword{t.text, c.keyword(), t.pos})
	}
}

// next takes an argument. want describes it, in case it is missing.
func (c *cursor) next(want string) token {
	if !c.more() {
		c.errorf(c.pos(), "missing %s", want)
		return token{}
	}
	t := c.rest[0]
	if t.kind != word {
		c.errorf(t.pos, "want %s; quote a name that has a colon or starts with <<", want)
		return token{}
	}
	c.rest = c.rest[1:]
	return t
}

// accept takes the next argument if it is text.
func (c *cursor) accept(text string) bool {
	if !c.more() || c.rest[0].kind != word || c.rest[0].text != text {
		return false
	}
	c.rest = c.rest[1:]
	return true
}

func (c *cursor) name(want string) Ref {
	t := c.next(want)
	if t.text == "" {
		c.errorf(t.pos, "want %s, not an empty string", want)
	}
	return Ref{t.text, t.pos}
}

func (c *cursor) integer(want string, lowest, highest int64) int64 {
	t := c.next(want)
	n, err := strconv.ParseInt(t.text, 10, 64)
	if err != nil || n < lowest || n > highest {
		c.errorf(t.pos, "want %s from %d to %d, not %q", want, lowest, highest, t.text)
		return 0
	}
	return n
}

func (c *cursor) channel() int { return int(c.integer("a channel", 0, maxChannels-1)) }

// mask reads hexadecimal, with or without 0x.
func (c *cursor) mask() uint32 {
	t := c.next("a mask")
	n, err := strconv.ParseUint(strings.TrimPrefix(strings.ToLower(t.text), "0x"), 16, 32)
	if err != nil {
		c.errorf(t.pos, "want up to 8 hexadecimal digits, not %q", t.text)
	}
	return uint32(n)
}

// byteMask reads a mask of eight bits.
func (c *cursor) byteMask() uint8 {
	mask := c.mask()
	if mask > math.MaxUint8 {
		c.errorf(c.pos(), "want a mask of up to 2 hexadecimal digits, not %#x", mask)
	}
	return uint8(mask)
}

// atNumber reports that the next argument is a number.
func (c *cursor) atNumber() bool { return c.more() && isNumber(c.rest[0].text) }

func (c *cursor) float() float32 {
	t := c.next("a number")
	f, err := strconv.ParseFloat(t.text, 32)
	if err != nil || !finite(float32(f)) {
		c.errorf(t.pos, "want a number, not %q", t.text)
		return 0
	}
	return float32(f)
}

func finite(values ...float32) bool {
	return !slices.ContainsFunc(values, func(f float32) bool {
		return math.IsNaN(float64(f)) || math.IsInf(float64(f), 0)
	})
}

// colour reads red, green, blue and an optional alpha.
func (c *cursor) colour() *[4]float32 {
	colour := [4]float32{c.float(), c.float(), c.float(), 1}
	if c.more() {
		colour[3] = c.float()
	}
	return &colour
}

func (c *cursor) boolean() bool {
	switch t := c.next("on or off"); t.text {
	case "on", "yes", "true":
		return true
	case "off", "no", "false":
	default:
		c.errorf(t.pos, "want on or off, not %q", t.text)
	}
	return false
}

func (s spelling[E]) lookup(text string) (E, bool) {
	if i := slices.Index(s, text); i >= 0 && text != "" {
		return E(i), true
	}
	return 0, false
}

// read takes one of the keywords.
func (s spelling[E]) read(c *cursor) E {
	want := "one of " + strings.TrimPrefix(strings.Join(s, ", "), ", ")
	t := c.next(want)
	value, ok := s.lookup(t.text)
	if !ok {
		c.errorf(t.pos, "want %s, not %q", want, t.text)
	}
	return value
}

// block hands each statement of the block to handle, which reports whether it
// knows the keyword. in names the block in messages.
func (c *cursor) block(in string, handle func(*cursor) bool) {
	c.blockRead = true
	if !c.statement.hasBlock {
		c.errorf(c.pos(), "missing { }")
	}
	c.p.each(c.statement.block, in, handle)
}

// skip gives up on a statement that has been reported.
func (c *cursor) skip() { c.failed = true }

// finish complains about what the statement's handler left unread.
func (c *cursor) finish() {
	if c.more() {
		c.errorf(c.rest[0].pos, "unexpected %q", c.rest[0].text)
	}
	if c.statement.hasBlock && !c.blockRead {
		c.errorf(c.pos(), "takes no { }")
	}
}
