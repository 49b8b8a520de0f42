package script

import (
	"cmp"
	"errors"
	"io/fs"
	"math"
	"slices"
	"strings"
)

// ParseFile reads and parses a script, with those that it imports.
func ParseFile(path string) (*Script, error) {
	source, err := readScript(onDisk{}, path)
	if err != nil {
		return nil, err
	}
	return parse(path, source, onDisk{})
}

// Parse parses and validates a script; file names it in positions. It can import
// only Kiln's own scripts. The error joins an [UnsupportedError], if there is one,
// and an [Error] for each mistake.
func Parse(file string, source []byte) (*Script, error) { return ParseIn(nil, file, source) }

// ParseIn is [Parse] for a script at the root of a folder from which it may import.
func ParseIn(folder fs.FS, file string, source []byte) (*Script, error) {
	return parse(file, source, inFS{folder})
}

func parse(file string, source []byte, from folder) (*Script, error) {
	p := &parser{folder: from, units: map[string]*unit{}, folders: map[string]string{}, room: maxStatements}
	p.load(&unit{file: file, path: from.own(file)}, source)
	if err := p.err(); err != nil {
		return nil, err
	}
	s := p.script(p.definitions())
	if len(p.unsupported) > 0 {
		slices.SortStableFunc(p.unsupported, func(a, b Keyword) int {
			return cmp.Or(strings.Compare(a.Pos.File, b.Pos.File), a.Pos.Line-b.Pos.Line, a.Pos.Column-b.Pos.Column)
		})
		// What is inherited is met once for each heir.
		return nil, errors.Join(&UnsupportedError{slices.Compact(p.unsupported)}, p.err())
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

	folder folder
	// units are the files by path, and loaded lists each after those that it imports.
	units  map[string]*unit
	loaded []*unit
	// folders leads from the main script to each file's folder, by Pos.File.
	folders map[string]string
	// room is what is left of maxStatements.
	room int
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
	s := &Script{Imports: p.imports()}
	p.each(statements, "", func(c *cursor) bool {
		switch c.keyword() {
		case "compositor_node":
			s.Nodes = append(s.Nodes, parseNode(c))
		case "workspace":
			s.Workspaces = append(s.Workspaces, parseWorkspace(c))
		case "material":
			s.Materials = append(s.Materials, parseMaterial(c))
		case "job":
			s.Jobs = append(s.Jobs, parseJob(c))
		case "compositor_node_shadow":
			s.ShadowNodes = append(s.ShadowNodes, parseShadowNode(c))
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
		case "rtv":
			n.Views = append(n.Views, parseView(c))
		case "buffer":
			n.Buffers = append(n.Buffers, parseBuffer(c))
		case "in_buffer":
			n.BufferInputs = parseSlot(c, n.BufferInputs, c.channel())
		case "out_buffer":
			n.BufferOutputs = parseSlot(c, n.BufferOutputs, c.channel())
		case "custom_id":
			c.next("a name")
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
	t := Target{Pos: c.pos()}
	if c.more() {
		t.Texture = c.name("a texture").Name
	}
	if c.more() {
		t.Layer = parseLayer(c)
	}
	t.Passes = parsePasses(c)
	return t
}

func parsePasses(c *cursor) (passes []Pass) {
	c.block(c.keyword(), func(c *cursor) bool {
		switch c.keyword() {
		case "pass":
			passes = append(passes, parsePass(c))
		case "target_level_barrier":
			c.boolean()
		default:
			return false
		}
		return true
	})
	return passes
}

var cubeFaces = []string{"X", "-X", "Y", "-Y", "Z", "-Z"}

func parseLayer(c *cursor) int {
	if face := slices.Index(cubeFaces, strings.TrimPrefix(strings.ToUpper(c.rest[0].text), "+")); face >= 0 {
		c.next("a face")
		return face
	}
	return int(c.integer("a face, such as +X, or a slice", 0, maxLayers-1))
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
		case "buffer":
			w.Buffers = append(w.Buffers, parseBuffer(c))
		case "connect_buffer":
			w.BufferConnections = append(w.BufferConnections, parseConnection(c))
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
		case "blend":
			m.Blend = blends.read(c)
		case "depth_check":
			m.DepthCheck = c.boolean()
		default:
			return parseShader(c, &m)
		}
		return true
	})
	return m
}

// parseShader handles the statements that materials and jobs share.
func parseShader(c *cursor, m *Material) bool {
	switch c.keyword() {
	case "shader":
		m.Shader = c.name("a file")
		m.Shader.Name = within(c.p.folders[c.pos().File], m.Shader.Name)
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
	case "filter":
		m.Filter = filters.read(c)
	default:
		return false
	}
	return true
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
