package script

const maxNesting = 16

// A statement is a keyword, the rest of its line, and the block that follows, if any.
type statement struct {
	keyword  token
	args     []token
	hasBlock bool
	block    []statement

	// abstract marks a block that is only a base for others, and inherited a
	// statement that came from one.
	abstract, inherited bool
}

// name returns the first argument, or "".
func (s *statement) name() string {
	if len(s.args) == 0 {
		return ""
	}
	return s.args[0].text
}

// readStatements reads up to the brace that closes open, or to the end of the
// file at depth 0. It knows no keywords, so unsupported ones do not derail it.
func readStatements(l *lexer, open Pos, depth int) ([]statement, error) {
	var list []statement
	lineOpen := false // words still belong to the last statement
	for {
		t, err := l.next()
		if err != nil {
			return nil, err
		}
		switch t.kind {
		case endOfFile:
			if depth > 0 {
				return nil, errorAt(open, "this { is never closed")
			}
			return list, nil
		case closeBrace:
			if depth == 0 {
				return nil, errorAt(t.pos, "this } closes nothing")
			}
			return list, nil
		case endOfLine:
			lineOpen = false
		case openBrace:
			if len(list) == 0 || list[len(list)-1].hasBlock {
				return nil, errorAt(t.pos, "this { follows no keyword")
			}
			if depth == maxNesting {
				return nil, errorAt(t.pos, "blocks nest deeper than %d", maxNesting)
			}
			last := &list[len(list)-1]
			if last.block, err = readStatements(l, t.pos, depth+1); err != nil {
				return nil, err
			}
			last.hasBlock, lineOpen = true, false
		case word, colon, hereDocument:
			if lineOpen {
				last := &list[len(list)-1]
				last.args = append(last.args, t)
			} else if t.kind == hereDocument {
				return nil, errorAt(t.pos, "<< must be on the line of its keyword")
			} else {
				list, lineOpen = append(list, statement{keyword: t}), true
			}
		}
	}
}
