package script

import "math"

func parsePass(c *cursor) Pass {
	kindName := c.next("the kind of pass")
	kind, ok := passKinds.lookup(kindName.text)
	if !ok {
		c.unsupported(kindName)
		c.skip()
		return Pass{}
	}
	p := Pass{Kind: kind, Pos: c.pos()}
	if kind == Custom {
		p.CustomID = c.name("the custom pass's id").Name
	}
	c.block("pass "+kind.String(), func(c *cursor) bool {
		return parseCommon(c, &p) ||
			kind == Clear && parseClear(c, &p.Load) ||
			kind == RenderQuad && parseQuad(c, &p.Quad) ||
			kind == WarmUp && parseWarmUp(c, &p) ||
			(kind == RenderScene || kind == WarmUp) && parseScene(c, &p.Scene)
	})
	return p
}

// The functions below handle one statement of a pass, if they know its keyword.

func parseCommon(c *cursor, p *Pass) bool {
	switch c.keyword() {
	case "load":
		c.block("load", func(c *cursor) bool { return parseLoad(c, &p.Load) })
	case "store":
		c.block("store", func(c *cursor) bool {
			return parseAction(c, storeActions.read, &p.Store.Colour, &p.Store.Depth, &p.Store.Stencil)
		})
	case "num_initial":
		if p.NumInitial = 0; !c.accept("-1") {
			p.NumInitial = int(c.integer("-1 or a count", 1, math.MaxInt32))
		}
	case "identifier":
		p.Identifier = uint32(c.integer("a number", 0, math.MaxUint32))
	case "profiling_id":
		p.ProfilingID = c.next("a name").text
	default:
		return false
	}
	return true
}

func parseLoad(c *cursor, l *Load) bool {
	switch c.keyword() {
	case "clear_colour":
		l.ClearColour = c.colour()
	case "clear_depth":
		l.ClearDepth = new(c.float())
	default:
		return parseAction(c, readLoadAction, &l.Colour, &l.Depth, &l.Stencil)
	}
	return true
}

func readLoadAction(c *cursor) LoadAction {
	if c.more() && c.rest[0].text == "clear_on_tilers" {
		c.unsupported(c.next("an action"))
		return LoadDefault
	}
	return loadActions.read(c)
}

func parseAction[A any](c *cursor, read func(*cursor) A, colour, depth, stencil *A) bool {
	switch c.keyword() {
	case "all":
		*colour = read(c)
		*depth, *stencil = *colour, *colour
	case "colour":
		*colour = read(c)
	case "depth":
		*depth = read(c)
	case "stencil":
		*stencil = read(c)
	default:
		return false
	}
	return true
}

func parseClear(c *cursor, l *Load) bool {
	switch c.keyword() {
	case "colour_value":
		l.ClearColour = c.colour()
	case "depth_value":
		l.ClearDepth = new(c.float())
	case "buffers":
		l.Colour, l.Depth, l.Stencil = LoadKeep, LoadKeep, LoadKeep
		buffers := [...]*LoadAction{&l.Colour, &l.Depth, &l.Stencil}
		for first := true; first || c.more(); first = false {
			*buffers[bufferNames.read(c)] = LoadClear
		}
	default:
		return false
	}
	return true
}

var bufferNames = spelling[uint8]{"colour", "depth", "stencil"}

func parseQuad(c *cursor, q *Quad) bool {
	switch c.keyword() {
	case "material":
		q.Material = c.name("a name")
	case "input":
		q.Inputs = parseSlot(c, q.Inputs, int(c.integer("a slot", 0, maxQuadInputs-1)))
	default:
		return false
	}
	return true
}

func parseWarmUp(c *cursor, p *Pass) bool {
	if c.keyword() != "mode" {
		return false
	}
	p.Mode = warmUpModes.read(c)
	return true
}

func parseScene(c *cursor, s *Scene) bool {
	switch c.keyword() {
	case "rq_first":
		s.FirstQueue = int(c.integer("a render queue", 0, RenderQueues-1))
	case "rq_last":
		if s.LastQueue = 0; !c.accept("max") {
			s.LastQueue = int(c.integer("max or a render queue", 1, RenderQueues))
		}
	case "visibility_mask":
		s.VisibilityMask = new(c.mask())
	case "camera":
		s.Camera = c.name("a name")
	case "shadows":
		s.ShadowNode, s.ShadowUpdate = Ref{}, ShadowsFirst
		if c.accept("off") || c.accept("no") || c.accept("false") {
			break
		}
		if s.ShadowNode = c.name("off or a shadow node"); c.more() {
			s.ShadowUpdate = shadowUpdates.read(c)
		}
	case "overlays":
		s.NoOverlays = !c.boolean()
	case "policy":
		s.Policy = policies.read(c)
	default:
		return false
	}
	return true
}
