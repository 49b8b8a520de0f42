package template

import (
	"bytes"
	"math"
)

// Passes 2 to 5 recognise these by prefix, whatever follows them.
const (
	atForeach     = "@foreach"
	atProperty    = "@property"
	atElse        = "@else"
	atEnd         = "@end"
	atPiece       = "@piece"
	atInsertPiece = "@insertpiece"
	atUndefPiece  = "@undefpiece"
)

func hasPrefix(b []byte, prefix string) bool {
	return len(b) >= len(prefix) && string(b[:len(prefix)]) == prefix
}

func isSpace(c byte) bool { return c == ' ' || c == '\t' || c == '\n' || c == '\r' }

// nextAt returns the offset of the first @ in b[from:], or -1.
func nextAt(b []byte, from int) int {
	if from < len(b) {
		if i := bytes.IndexByte(b[from:], '@'); i >= 0 {
			return from + i
		}
	}
	return -1
}

// find returns the offset of the first such directive in b[from:], or -1.
func find(b []byte, from int, directive string) int {
	for at := nextAt(b, from); at >= 0; at = nextAt(b, at+1) {
		if len(b)-at >= len(directive) && b[at+1] == directive[1] && hasPrefix(b[at:], directive) {
			return at
		}
	}
	return -1
}

// past returns the offset after the directive at b[at] and one more byte. Ogre
// skips that byte unseen: it is the "(" after a name, and is lost after @end.
func past(b []byte, at int, directive string) int {
	return min(at+len(directive)+1, len(b))
}

// parenthesis returns the bounds of what the directive at b[at] has between its
// parentheses.
func parenthesis(b []byte, at int, directive string) (start, end int, f *fault) {
	start = past(b, at, directive)
	depth := 0
	for i := start; i < len(b); i++ {
		switch {
		case b[i] == '(':
			depth++
		case b[i] != ')':
		case depth > 0:
			depth--
		case i == len(b)-1:
			return 0, 0, faultf(at, "the ) of %s must not be the last byte: add a newline", directive)
		default:
			return start, i, nil
		}
	}
	if b[start-1] != '(' {
		return 0, 0, faultf(at, "%s must be followed directly by (", directive)
	}
	return 0, 0, faultf(at, "the ( of %s is never closed", directive)
}

// arguments are the words between a directive's commas. All are counted, but no
// directive reads more than three.
type arguments struct {
	words [3][]byte
	count int
}

// parse splits b[start:end].
func (a *arguments) parse(b []byte, start, end int) *fault {
	*a = arguments{}
	for i := start; ; i++ {
		for i < end && isSpace(b[i]) {
			i++
		}
		first := i
		for i < end && !endsWord[b[i]] {
			i++
		}
		if a.count < len(a.words) {
			a.words[a.count] = b[first:i]
		}
		a.count++
		for i < end && isSpace(b[i]) {
			i++
		}
		if i == end {
			return nil
		}
		if b[i] != ',' {
			return faultf(i, "expected , or ) but found %s", excerpt(b[i:end]))
		}
	}
}

var endsWord = [256]bool{
	' ': true, '\t': true, '\n': true, '\r': true, ',': true,
	'(': true, ')': true, '@': true, '&': true, '|': true,
}

// read parses the arguments of the directive at b[at], and returns the offset
// after them.
func (a *arguments) read(b []byte, at int, directive string) (next int, f *fault) {
	start, end, f := parenthesis(b, at, directive)
	if f != nil {
		return 0, f
	}
	return end + 1, a.parse(b, start, end)
}

// soleArgument reads a directive that takes one name.
func soleArgument(b []byte, at int, directive string) (name []byte, next int, f *fault) {
	var args arguments
	if next, f = args.read(b, at, directive); f == nil && args.count != 1 {
		f = faultf(at, "%s takes one argument, not %d", directive, args.count)
	}
	return args.words[0], next, f
}

// blockKeyword returns the directive that opens, divides or closes a block at
// the start of b, or "".
func blockKeyword(b []byte) string {
	if len(b) < len(atEnd) {
		return ""
	}
	switch c := b[1]; {
	case c == 'e' && hasPrefix(b, atEnd):
		return atEnd
	case c == 'e' && hasPrefix(b, atElse):
		return atElse
	case c == 'p' && hasPrefix(b, atProperty):
		return atProperty
	case c == 'p' && hasPrefix(b, atPiece):
		return atPiece
	case c == 'f' && hasPrefix(b, atForeach):
		return atForeach
	}
	return ""
}

// blockEnd finds the @end that closes the block opened at b[open], whose body
// starts at from. The first branch of a @property may stop at an @else instead.
func blockEnd(b []byte, open, from int) (end int, closer string, f *fault) {
	opener := blockKeyword(b[open:])
	firstBranch := opener == atProperty
	var shallow [32]bool
	mayElse := append(shallow[:0], firstBranch) // for each open block
	for at := nextAt(b, from); at >= 0; at = nextAt(b, from) {
		keyword := blockKeyword(b[at:])
		inner := len(mayElse) - 1
		from = past(b, at, keyword)
		switch keyword {
		case "":
		case atEnd:
			if inner == 0 {
				return at, atEnd, nil
			}
			mayElse = mayElse[:inner]
			from = at + len(atEnd)
		case atElse:
			if !mayElse[inner] {
				return 0, "", faultf(at, "@else needs a @property that has no @else yet")
			}
			if inner == 0 {
				return at, atElse, nil
			}
			mayElse[inner] = false
			if firstBranch { // Only this search sees the byte after an inner @else.
				from = at + len(atElse)
			}
		default:
			if len(mayElse) == maxDepth {
				return 0, "", faultf(at, "blocks are nested past the limit of %d", maxDepth)
			}
			mayElse = append(mayElse, keyword == atProperty)
		}
	}
	return 0, "", faultf(open, "%s has no matching @end", opener)
}

// leadingInteger reads a decimal number at the start of word as C's strtol
// does, saturating at 64 bits. The length is 0 if there is none.
func leadingInteger(word []byte) (n int64, length int) {
	i := 0
	for i < len(word) && (word[i] == '\v' || word[i] == '\f') {
		i++
	}
	negative := i < len(word) && word[i] == '-'
	if negative || i < len(word) && word[i] == '+' {
		i++
	}
	overflow := false
	for ; i < len(word) && '0' <= word[i] && word[i] <= '9'; i++ {
		digit := int64(word[i] - '0')
		overflow = overflow || n > (math.MaxInt64-digit)/10
		n, length = n*10+digit, i+1
	}
	switch {
	case overflow && negative:
		return math.MinInt64, length
	case overflow:
		return math.MaxInt64, length
	case negative:
		return -n, length
	}
	return n, length
}

// blockOperand reads a word of a @property or @foreach, where numbers wrap.
func blockOperand(word []byte) operand {
	n, length := leadingInteger(word)
	return operand{word, int32(n), length > 0}
}

// arithmeticOperand reads a word of @add and the like. Ogre takes it for a name
// if it has a plus sign, is out of range or equals its marker for "no number".
func arithmeticOperand(word []byte) operand {
	n, length := leadingInteger(word)
	isNumber := length > 0 && n == int64(int32(n)) && n != -math.MaxInt32 &&
		bytes.IndexByte(word[:length], '+') < 0
	return operand{word, int32(n), isNumber}
}
