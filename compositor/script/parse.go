package script

import (
	"cmp"
	"errors"
	"io"
	"math"
	"os"
	"slices"

	"github.com/kiln-render/kiln/internal/bom"
)

const maxScriptBytes = 1 << 20

// ParseFile reads and parses a script.
func ParseFile(path string) (*Script, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	source, err := io.ReadAll(io.LimitReader(f, maxScriptBytes+1))
	if err := errors.Join(err, f.Close()); err != nil {
		return nil, err
	}
	return Parse(path, source)
}

// Parse parses and validates a script; file names it in positions. The error
// joins an [UnsupportedError], if there is one, and an [Error] for each mistake.
func Parse(file string, source []byte) (*Script, error) {
	if len(source) > maxScriptBytes {
		return nil, errorAt(Pos{File: file}, "the script is larger than %d bytes", maxScriptBytes)
	}
	statements, err := readStatements(newLexer(file, string(bom.Decode(source))), Pos{}, 0)
	if err != nil {
		return nil, err
	}
	var p parser
	s := p.script(statements)
	if len(p.unsupported) > 0 {
		slices.SortStableFunc(p.unsupported, func(a, b Keyword) int {
			return cmp.Or(a.Pos.Line-b.Pos.Line, a.Pos.Column-b.Pos.Column)
		})
		return nil, errors.Join(&UnsupportedError{p.unsupported}, p.err())
	}
	if err := p.err(); err != nil {
		return nil, err
	}
	if err := s.Validate(); err != nil {
		return nil, err
	}
	return s, nil
}

// A parser turns statements into definitions.
type parser struct {
	report
	unsupported []Keyword
}

func (p *parser) each(statements []statement, in string, handle func(*cursor) bool) {
	for _, s := range statements {
		if c := (&cursor{p: p, statement: s, rest: s.args}); handle(c) {
			c.finish()
		} else {
			p.unsupported = append(p.unsupported, Keyword{c.keyword(), in, c.pos()})
		}
	}
}

func (p *parser) script(statements []statement) *Script {
	s := new(Script)
	p.each(statements, "", func(c *cursor) bool {
		switch c.keyword() {
		case "compositor_node":
			s.Nodes = append(s.Nodes, parseNode(c))
		case "workspace":
			s.Workspaces = append(s.Workspaces, parseWorkspace(c))
		case "material":
			s.Materials = append(s.Materials, parseMaterial(c))
		default:
			return false
		}
		return true
	})
	orientAliases(s)
	return s
}

// orientAliases accepts "alias NAME NODE" beside Ogre's "alias NODE NAME". An
// alias may not be named like a node, so only one reading can be right.
func orientAliases(s *Script) {
	nodes := s.nodesByName()
	for _, w := range s.Workspaces {
		for i, a := range w.Aliases {
			if nodes[a.Node] == nil && nodes[a.Name] != nil {
				w.Aliases[i].Name, w.Aliases[i].Node = a.Node, a.Name
			}
		}
	}
}

func parseNode(c *cursor) Node {
	n := Node{Name: c.name("a name").Name, Pos: c.pos()}
	c.block("compositor_node", func(c *cursor) bool {
		switch c.keyword() {
		case "in":
			n.Inputs = parseSlot(c, n.Inputs, c.channel())
		case "out":
			n.Outputs = parseSlot(c, n.Outputs, c.channel())
		case "texture":
			n.Textures = append(n.Textures, parseTexture(c))
		case "target":
			n.Targets = append(n.Targets, parseTarget(c))
		default:
			return false
		}
		return true
	})
	return n
}

// parseSlot reads a texture name into slots[index]. Validate finds any gaps.
func parseSlot(c *cursor, slots []Ref, index int) []Ref {
	name := c.name("a texture")
	if c.failed {
		return slots
	}
	for len(slots) <= index {
		slots = append(slots, Ref{Pos: c.pos()})
	}
	if earlier := slots[index]; earlier.Name != "" {
		c.errorf(c.pos(), "%d is already %q, on line %d", index, earlier.Name, earlier.Pos.Line)
	}
	slots[index] = name
	return slots
}

func parseTarget(c *cursor) Target {
	t := Target{Texture: c.name("a texture").Name, Pos: c.pos()}
	if c.more() && c.rest[0].kind == word {
		c.unsupported(c.next("a slice"))
	}
	c.block("target", func(c *cursor) bool {
		if c.keyword() != "pass" {
			return false
		}
		t.Passes = append(t.Passes, parsePass(c))
		return true
	})
	return t
}

func parseWorkspace(c *cursor) Workspace {
	w := Workspace{Name: c.name("a name").Name, Pos: c.pos()}
	c.block("workspace", func(c *cursor) bool {
		switch c.keyword() {
		case "connect":
			w.Connections = append(w.Connections, parseConnection(c))
		case "connect_output":
			w.Externals = append(w.Externals, parseExternal(c, 0))
		case "connect_external":
			w.Externals = append(w.Externals, parseExternal(c, c.channel()))
		case "alias":
			w.Aliases = append(w.Aliases, Alias{Node: c.name("a node").Name, Name: c.name("a new name").Name, Pos: c.pos()})
		case "texture":
			w.Textures = append(w.Textures, parseTexture(c))
		default:
			return false
		}
		return true
	})
	return w
}

func parseExternal(c *cursor, channel int) External {
	return External{Channel: channel, Node: c.name("a node").Name, Input: c.channel(), Pos: c.pos()}
}

func parseConnection(c *cursor) Connection {
	if len(c.rest) < 2 || len(c.rest)%2 != 0 {
		c.errorf(c.pos(), "want two nodes, each followed by the same number of channels")
		return Connection{}
	}
	conn := Connection{From: c.name("a node").Name, Pos: c.pos()}
	for range len(c.rest) / 2 {
		conn.Channels = append(conn.Channels, Channel{Out: c.channel()})
	}
	conn.To = c.name("a node").Name
	for i := range conn.Channels {
		conn.Channels[i].In = c.channel()
	}
	return conn
}

func parseMaterial(c *cursor) Material {
	m := Material{Name: c.name("a name").Name, Pos: c.pos()}
	c.block("material", func(c *cursor) bool {
		switch c.keyword() {
		case "shader":
			m.Shader = c.name("a file")
		case "source":
			m.Source, m.SourcePos = parseSource(c)
		case "param":
			param := Param{Name: c.name("a name").Name, Pos: c.pos(), Value: []float32{c.float()}}
			for c.more() && len(param.Value) < 4 {
				param.Value = append(param.Value, c.float())
			}
			m.Params = append(m.Params, param)
		case "property":
			m.Properties = append(m.Properties, Property{
				Name: c.name("a name").Name, Pos: c.pos(),
				Value: int32(c.integer("a whole number", math.MinInt32, math.MaxInt32)),
			})
		case "blend":
			m.Blend = blends.read(c)
		case "filter":
			m.Filter = filters.read(c)
		default:
			return false
		}
		return true
	})
	return m
}

func parseSource(c *cursor) (string, Pos) {
	if !c.more() || c.rest[0].kind != hereDocument {
		c.errorf(c.pos(), "want <<GLSL, then the code, then a line with only GLSL")
		return "", Pos{}
	}
	t := c.rest[0]
	c.rest = c.rest[1:]
	return t.text, Pos{t.pos.File, t.pos.Line + 1, 1}
}
