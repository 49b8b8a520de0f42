package script

import (
	"maps"
	"path"
	"slices"
	"strings"
)

// maxStatements bounds the statements and words that inheritance and variables
// add to a script's own, which can otherwise double with each line.
const maxStatements = 1 << 16

// A base is a top-level block, which others may inherit from.
type base struct {
	statement
	// busy is set while its own bases are being merged in, and merged after.
	busy, merged bool
}

// spend reports whether there is room for so many more statements or words.
func (p *parser) spend(n int, pos Pos) bool {
	if p.room >= 0 && p.room < n {
		p.errorf(pos, "the script grows by more than %d statements and words", maxStatements)
	}
	p.room -= n
	return p.room >= 0
}

// expand merges bases into their heirs, and then replaces variables, as Ogre does.
func (p *parser) expand(u *unit, statements []statement) []statement {
	blocks := make([]*base, len(statements))
	own := map[string]bool{}
	for i, s := range statements {
		if s = p.readAbstract(s); s.hasBlock {
			blocks[i] = &base{statement: s}
			if name := s.name(); !own[name] {
				own[name], u.bases[name] = true, slices.Clone(u.bases[name]) // an imported list is shared
			}
			u.bases[s.name()] = append(u.bases[s.name()], blocks[i])
		} else if p.isSet(s) {
			u.variables[s.name()] = s
		}
	}
	for i, b := range blocks {
		if b != nil {
			p.merge(u, b, 0)
			statements[i] = b.statement
		}
	}
	v := substituter{p, u.variables}
	return v.block(slices.DeleteFunc(statements, func(s statement) bool { return s.keyword.text == "set" }), nil, 0)
}

func (p *parser) readAbstract(s statement) statement {
	if s.keyword.text != "abstract" {
		return s
	}
	if len(s.args) < 2 || !s.hasBlock {
		p.errorf(s.keyword.pos, "abstract: want the kind of block, its name and { }")
		return s
	}
	s.keyword, s.args, s.abstract = s.args[0], s.args[1:], true
	return s
}

func (p *parser) merge(u *unit, b *base, depth int) {
	if !b.merged {
		b.busy = true
		b.statement = p.inherit(u, b.statement, b, depth)
		b.busy, b.merged = false, true
	}
}

// inherit returns a block with its bases, and those of the blocks inside, merged in.
// top is the top-level block that it is or lies in, and depth counts the heirs that wait for it.
func (p *parser) inherit(u *unit, s statement, top *base, depth int) statement {
	for i, inner := range s.block {
		if inner = p.readAbstract(inner); inner.hasBlock {
			s.block[i] = p.inherit(u, inner, top, depth)
		}
	}
	at := slices.IndexFunc(s.args, func(t token) bool { return t.kind == colon })
	if at < 0 {
		return s
	}
	names := s.args[at+1:]
	if len(names) == 0 {
		p.errorf(s.args[at].pos, "%q: missing a base after the colon", s.keyword.text)
	}
	s.args = s.args[:at]
	for _, name := range slices.Backward(names) {
		// An heir may have the name of a base that it imports.
		var found *base
		for _, b := range slices.Backward(u.bases[name.text]) {
			if p.spend(1, name.pos) && b != top && b.keyword.text == s.keyword.text {
				found = b
				break
			}
		}
		switch {
		case p.room < 0:
		case found == nil:
			p.errorf(name.pos, "there is no %q named %q to inherit from", s.keyword.text, name.text)
		case found.busy:
			p.errorf(name.pos, "blocks inherit from each other in a cycle, through %q", name.text)
		case depth == maxNesting:
			p.errorf(name.pos, "inheritance is more than %d deep", maxNesting)
		default:
			p.merge(u, found, depth+1)
			s.block = p.overlay(found.block, s.block, name.pos)
		}
	}
	return s
}

// overlay returns a base's statements, as changed by its heir's. Those without a block
// come first, so that the heir's win. An inner block merges with the base's first of
// the same keyword and name, and the base's others keep their places around it.
func (p *parser) overlay(inherited, own []statement, pos Pos) (merged []statement) {
	if !p.spend((len(inherited)+1)*(len(own)+1), pos) {
		return own
	}
	own = expandWildcards(inherited, own)
	heirs := map[int]int{} // from inherited to own
	for i, s := range own {
		at := slices.IndexFunc(inherited, func(b statement) bool {
			return s.hasBlock && b.hasBlock && b.keyword.text == s.keyword.text && b.name() == s.name()
		})
		if _, taken := heirs[at]; at >= 0 && !taken {
			heirs[at], own[i].block = i, p.overlay(inherited[at].block, s.block, pos)
		}
	}
	before := make([][]statement, len(own)+1)
	place := 0
	for at, b := range inherited {
		b.inherited = true
		if heir, matched := heirs[at]; matched {
			place = heir + 1
		} else if b.hasBlock {
			before[place] = append(before[place], b)
		} else if !slices.ContainsFunc(own, b.replacedBy) {
			merged = append(merged, b)
		}
	}
	// The heir's own declarations must precede the inherited blocks that use them.
	var blocks []statement
	for i, s := range own {
		if blocks = append(blocks, before[i]...); s.hasBlock {
			blocks = append(blocks, s)
		} else {
			merged = append(merged, s)
		}
	}
	return slices.Concat(merged, blocks, before[len(own)])
}

// expandWildcards repeats a block such as "pass *" for each of the base's that it matches.
func expandWildcards(inherited, own []statement) (expanded []statement) {
	flat := strings.NewReplacer("/", "\x00").Replace // to path.Match, a star stops at a slash
	for _, s := range own {
		if !s.hasBlock || !strings.Contains(s.name(), "*") {
			expanded = append(expanded, s)
			continue
		}
		seen := map[string]bool{}
		for _, b := range inherited {
			if matches, _ := path.Match(flat(s.name()), flat(b.name())); matches && b.hasBlock && b.keyword.text == s.keyword.text && !seen[b.name()] {
				heir := s
				heir.args, seen[b.name()] = b.args, true
				expanded = append(expanded, heir)
			}
		}
	}
	return expanded
}

// declarations are the statements that may not be repeated with one first argument.
var declarations = []string{"in", "out", "in_buffer", "out_buffer", "texture", "buffer", "input", "uav", "uav_buffer", "param", "property"}

// replacedBy reports that an heir's statement cannot stand beside the base's.
func (s statement) replacedBy(heir statement) bool {
	isCode := func(s statement) bool { return s.keyword.text == "shader" || s.keyword.text == "source" }
	return isCode(s) && isCode(heir) || s.keyword.text == heir.keyword.text && s.name() == heir.name() && slices.Contains(declarations, s.keyword.text)
}

func isVariable(t token) bool { return t.kind == word && !t.quoted && strings.HasPrefix(t.text, "$") }

// isSet reports a well-formed "set $NAME VALUE".
func (p *parser) isSet(s statement) bool {
	if s.keyword.text != "set" {
		return false
	}
	if len(s.args) != 2 || !isVariable(s.args[0]) || s.hasBlock {
		p.errorf(s.keyword.pos, `set: want $NAME and one value; quote one of several words`)
		return false
	}
	return true
}

// A substituter replaces variables by their values.
type substituter struct {
	*parser
	globals map[string]statement
}

// block also leaves out what is abstract. A variable that a base sets is only a
// default: it yields to one from any block around.
func (v substituter) block(statements []statement, outer map[string]statement, depth int) (replaced []statement) {
	scope, own := outer, map[string]statement{}
	for _, s := range statements {
		if _, set := outer[s.name()]; v.isSet(s) && (!s.inherited || !set) {
			own[s.name()] = s
		}
	}
	if len(own) > 0 && v.spend(len(outer), statements[0].keyword.pos) {
		scope = map[string]statement{}
		maps.Copy(scope, outer)
		maps.Copy(scope, own)
	}
	for _, s := range statements {
		if !v.spend(1, s.keyword.pos) || s.abstract || s.keyword.text == "set" {
			continue
		}
		if depth == maxNesting && s.hasBlock {
			v.errorf(s.keyword.pos, "blocks nest deeper than %d", maxNesting)
			continue
		}
		words := v.words(append([]token{s.keyword}, s.args...), scope, 0)
		if s.block = v.block(s.block, scope, depth+1); len(words) > 0 {
			s.keyword, s.args = words[0], words[1:]
			replaced = append(replaced, s)
		}
	}
	return replaced
}

func (v substituter) words(tokens []token, scope map[string]statement, depth int) (words []token) {
	for _, t := range tokens {
		if !v.spend(1, t.pos) {
			return nil
		}
		if !isVariable(t) {
			words = append(words, t)
			continue
		}
		set, ok := scope[t.text]
		if !ok {
			set, ok = v.globals[t.text]
		}
		switch {
		case !ok:
			v.errorf(t.pos, "variable %q is not set", t.text)
		case depth == maxNesting:
			v.errorf(t.pos, "variable %q is set in terms of itself, or of others more than %d deep", t.text, maxNesting)
		default:
			words = append(words, v.words(v.split(set.args[1]), scope, depth+1)...)
		}
	}
	return words
}

// split reads a value as words, each at the value's place.
func (v substituter) split(value token) (words []token) {
	if value.kind != word || !v.spend(len(value.text)/8, value.pos) {
		return []token{value}
	}
	for l := newLexer("", value.text); ; {
		t, err := l.next()
		if err != nil {
			v.errorf(value.pos, "set: the value %q is not a list of words", value.text)
		}
		if err != nil || t.kind == endOfFile {
			return words
		}
		t.pos = value.pos
		words = append(words, t)
	}
}
