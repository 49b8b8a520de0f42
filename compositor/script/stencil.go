package script

import (
	"math"
	"strings"
)

// Stencil is a stencil test, which does nothing unless Check is set.
type Stencil struct {
	Check               bool
	Reference           uint8
	ReadMask, WriteMask uint8
	Front, Back         StencilFace
}

// A StencilFace compares the reference with what is stored, and says what follows each outcome.
type StencilFace struct {
	Compare               Compare
	Fail, DepthFail, Pass StencilOp
}

// A Compare is a test.
type Compare uint8

// The tests.
const (
	AlwaysFail Compare = iota
	AlwaysPass
	Less
	LessEqual
	Equal
	NotEqual
	GreaterEqual
	Greater
)

var compares = spelling[Compare]{"always_fail", "always_pass", "less", "less_equal", "equal", "not_equal", "greater_equal", "greater"}

func (c Compare) String() string { return compares.of(c) }

// A StencilOp is a change to a stencil value.
type StencilOp uint8

// The stencil operations.
const (
	StencilKeep StencilOp = iota
	StencilZero
	StencilReplace
	StencilIncrement
	StencilDecrement
	StencilInvert
	StencilIncrementWrap
	StencilDecrementWrap
)

var stencilOps = spelling[StencilOp]{"keep", "zero", "replace", "increment", "decrement", "invert", "increment_wrap", "decrement_wrap"}

func (o StencilOp) String() string { return stencilOps.of(o) }

func parseStencil(c *cursor, s *Stencil) bool {
	switch c.keyword() {
	case "check":
		s.Check = c.boolean()
	case "ref_value":
		s.Reference = stencilValue(c)
	case "mask":
		s.WriteMask = uint8(c.mask()) // Ogre too drops the bits that no buffer has
	case "read_mask":
		s.ReadMask = uint8(c.mask())
	case "front":
		parseStencilFace(c, &s.Front)
	case "back":
		parseStencilFace(c, &s.Back)
	case "both":
		parseStencilFace(c, &s.Front)
		s.Back = s.Front
	default:
		return false
	}
	return true
}

func stencilValue(c *cursor) uint8 {
	if c.more() && strings.HasPrefix(c.rest[0].text, "0x") {
		return c.byteMask()
	}
	return uint8(c.integer("a stencil value", 0, math.MaxUint8))
}

func parseStencilFace(c *cursor, f *StencilFace) {
	c.block(c.keyword(), func(c *cursor) bool {
		switch c.keyword() {
		case "comp_func":
			f.Compare = compares.read(c)
		case "fail_op":
			f.Fail = stencilOps.read(c)
		case "depth_fail_op":
			f.DepthFail = stencilOps.read(c)
		case "pass_op":
			f.Pass = stencilOps.read(c)
		default:
			return false
		}
		return true
	})
}

func (v validator) stencil(s Stencil, pos Pos) {
	for _, f := range []StencilFace{s.Front, s.Back} {
		v.check(compares.valid(f.Compare) && stencilOps.valid(max(f.Fail, f.DepthFail, f.Pass)), pos, "unknown stencil test or operation")
	}
}
