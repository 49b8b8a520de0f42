package script

import (
	"math"
	"slices"
)

func parsePass(c *cursor) Pass {
	kindName := c.next("the kind of pass")
	kind, ok := passKinds.lookup(kindName.text)
	if !ok {
		c.unsupported(kindName)
		c.skip()
		return Pass{}
	}
	p := Pass{Kind: kind, Pos: c.pos()}
	switch kind {
	case Custom:
		p.CustomID = c.name("the custom pass's id").Name
	case SetStencil:
		p.Stencil = Stencil{ReadMask: math.MaxUint8, WriteMask: math.MaxUint8}
	}
	c.block("pass "+kind.String(), func(c *cursor) bool {
		return parseCommon(c, &p) || parseTuning(c) ||
			kind == Clear && parseClear(c, &p) ||
			kind == RenderQuad && parseQuad(c, &p.Quad) ||
			kind == WarmUp && parseWarmUp(c, &p) ||
			(kind == RenderScene || kind == WarmUp) && parseScene(c, &p.Scene) ||
			(kind == RenderScene || kind == WarmUp || kind == RenderQuad) && parseDrawing(c, &p) ||
			kind == Custom && parseCustom(c, &p) ||
			kind == Compute && parseDispatch(c, &p.Dispatch) ||
			kind == TextureCopy && parseCopy(c, &p.Copy) ||
			kind == SetStencil && parseStencil(c, &p.Stencil)
	})
	if kind == WarmUp && p.subject() == Compute {
		p.Dispatch.Inputs, p.Quad.Inputs = p.Quad.Inputs, nil
	}
	return p
}

// The functions below handle one statement of a pass, if they know its keyword.

func parseCommon(c *cursor, p *Pass) bool {
	switch c.keyword() {
	case "load":
		c.block("load", func(c *cursor) bool { return parseLoad(c, p) })
	case "store":
		c.block("store", func(c *cursor) bool {
			if c.keyword() == "colour" && c.atNumber() && colourIndex(c) > 0 {
				storeActions.read(c) // Kiln stores what is read, and resolves by the first colour's action
				return true
			}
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
	case "viewport":
		p.Viewport = parseViewport(c)
	case "execution_mask":
		p.ExecutionMask = new(c.byteMask())
	case "only_if":
		p.OnlyIf = conditions.read(c)
	default:
		return false
	}
	return true
}

// parseTuning accepts what tunes Ogre's speed, or a feature that Kiln lacks, and changes no picture.
func parseTuning(c *cursor) bool {
	switch c.keyword() {
	case "lod_update_list", "enable_forwardplus", "discard_only", "skip_load_store_semantics", "non_tilers_only", "use_quad",
		"flush_command_buffers", "flush_command_buffers_after_shadow_node", "cull_reuse_data", "shadow_map_full_viewport":
		c.boolean()
	case "lod_bias", "kernel_radius", "gauss_deviation":
		c.float()
	case "lod_camera", "cull_camera", "mipmap_method":
		c.name("a name")
	case "viewport_modifier_mask":
		c.byteMask()
	default:
		return false
	}
	return true
}

func parseViewport(c *cursor) Viewport {
	if n := len(c.rest); n == 5 || n == 9 {
		if index := c.rest[0]; c.integer("an index", 0, 15) > 0 {
			c.unsupported(index)
		}
	}
	read := func() Viewport { return Viewport{c.float(), c.float(), c.float(), c.float()} }
	viewport := read()
	if c.more() {
		if at := c.rest[0].pos; read() != viewport {
			c.unsupported(token{text: "(a scissor box)", pos: at})
		}
	}
	if viewport.Width <= 0 || viewport.Height <= 0 {
		c.errorf(c.pos(), "the width and height must be above 0")
	}
	if viewport == (Viewport{Width: 1, Height: 1}) {
		return Viewport{}
	}
	return viewport
}

func parseLoad(c *cursor, p *Pass) bool {
	switch keyword := c.keyword(); {
	case keyword == "clear_colour" || keyword == "clear_colour_reverse_depth_aware": // scripts never see reversed depth
		parseClearColour(c, p)
	case keyword == "clear_depth":
		p.Load.ClearDepth = new(c.float())
	case keyword == "clear_stencil":
		p.ClearStencil = stencilValue(c)
	case keyword == "warn_if_rtv_was_flushed":
		c.boolean()
	case keyword == "colour" && c.atNumber():
		index := colourIndex(c)
		p.Colours[index].Action = readLoadAction(c)
	default:
		if keyword == "colour" || keyword == "all" {
			for i := range p.Colours {
				p.Colours[i].Action = LoadDefault
			}
		}
		return parseAction(c, readLoadAction, &p.Load.Colour, &p.Load.Depth, &p.Load.Stencil)
	}
	return true
}

func colourIndex(c *cursor) int { return int(c.integer("a colour target", 0, MaxColours-1)) }

// parseClearColour reads a colour for every target, or an index and a colour.
func parseClearColour(c *cursor, p *Pass) {
	if len(c.rest) == 5 {
		index := colourIndex(c)
		p.Colours[index].Clear = c.colour()
		return
	}
	p.Load.ClearColour = c.colour()
	for i := range p.Colours {
		p.Colours[i].Clear = nil
	}
}

func readLoadAction(c *cursor) LoadAction {
	if c.accept("clear_on_tilers") {
		return LoadKeep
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

func parseClear(c *cursor, p *Pass) bool {
	switch l := &p.Load; c.keyword() {
	case "colour_value", "clear_colour_reverse_depth_aware":
		parseClearColour(c, p)
	case "stencil_value":
		p.ClearStencil = stencilValue(c)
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
		q.Inputs = parseInput(c, q.Inputs)
	case "camera":
		q.Camera = c.name("a name")
	case "quad_normals":
		q.Normals = normals.read(c)
	default:
		return false
	}
	return true
}

func parseInput(c *cursor, inputs []Ref) []Ref {
	return parseSlot(c, inputs, int(c.integer("a slot", 0, maxQuadInputs-1)))
}

func parseDrawing(c *cursor, p *Pass) bool {
	switch c.keyword() {
	case "expose":
		if name := c.name("a texture"); !slices.ContainsFunc(p.Expose, func(r Ref) bool { return r.Name == name.Name }) {
			p.Expose = append(p.Expose, name)
		}
		if len(p.Expose) > maxExposed {
			c.errorf(c.pos(), "more than %d textures", maxExposed)
			p.Expose = p.Expose[:maxExposed]
		}
	case "camera_cubemap_reorient":
		p.Reorient = c.boolean()
	default:
		return false
	}
	return true
}

func parseCopy(c *cursor, to *Copy) bool {
	switch c.keyword() {
	case "in":
		to.From = c.name("a texture")
	case "out":
		to.To = c.name("a texture")
	case "mip_range":
		to.FirstLevel = parseLevel(c)
		to.Levels = parseLevelCount(c)
	default:
		return false
	}
	return true
}

func parseCustom(c *cursor, p *Pass) bool {
	if c.keyword() != "hint" {
		return false
	}
	p.Hint = hints.read(c)
	return true
}

func parseWarmUp(c *cursor, p *Pass) bool {
	switch c.keyword() {
	case "mode":
		p.Mode = warmUpModes.read(c)
		return true
	case "camera": // it selects no pipeline state of a quad or a job
		return false
	}
	return parseQuad(c, &p.Quad) || parseDispatch(c, &p.Dispatch)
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
	case "light_visibility_mask":
		s.LightVisibilityMask = new(c.mask())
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
