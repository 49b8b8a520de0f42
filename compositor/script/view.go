package script

// MaxColours is the number of colour targets that a pass can have.
const MaxColours = 4

// A View is an rtv: the textures that a target's passes draw to. One that is named
// like a texture starts out with that texture, and its depth pool.
type View struct {
	Name    string
	Pos     Pos
	Colours [MaxColours]Attachment // without gaps
	Depth   Attachment             // with the stencil, if its format has one

	// These choose a depth buffer as a [Texture]'s do, unless there is a Depth.
	NoDepth     bool
	DepthPool   int
	DepthFormat Format
}

// An Attachment is a level of a layer of a texture. It is absent if that has no name.
type Attachment struct {
	Texture      Ref
	Level, Layer int
	// Resolve, if it has a name, gets the mean of the samples when a pass's Store resolves.
	Resolve                    Ref
	ResolveLevel, ResolveLayer int
}

// uses yields each texture that the view names.
func (v *View) uses(yield func(Ref) bool) {
	for _, a := range append(v.Colours[:], v.Depth) {
		for _, use := range []Ref{a.Texture, a.Resolve} {
			if use.Name != "" && !yield(use) {
				return
			}
		}
	}
}

func parseView(c *cursor) View {
	v := View{Name: c.name("a name").Name, Pos: c.pos()}
	var stencil Attachment
	c.block("rtv", func(c *cursor) bool {
		switch c.keyword() {
		case "colour":
			parseColours(c, &v.Colours)
		case "depth", "depth_stencil":
			v.Depth = parseAttachment(c)
		case "stencil":
			stencil = parseAttachment(c)
		case "depth_pool":
			v.DepthPool, v.NoDepth = parseDepthPool(c)
		case "depth_format":
			v.DepthFormat = parseFormat(c)
		case "depth_texture", "depth_read_only", "stencil_read_only":
			c.boolean() // promises that let Ogre read what is attached, where Kiln reads a copy
		default:
			return false
		}
		return true
	})
	if v.Depth.Texture.Name == "" {
		v.Depth = stencil
	} else if name := stencil.Texture; name.Name != "" && name.Name != v.Depth.Texture.Name {
		c.errorf(name.Pos, "depth and stencil must be one texture")
	}
	return v
}

// parseColours reads an index and an attachment, or a list of textures.
func parseColours(c *cursor, colours *[MaxColours]Attachment) {
	if c.atNumber() {
		index := colourIndex(c)
		colours[index] = parseAttachment(c)
		return
	}
	for i := 0; i == 0 || i < MaxColours && c.more(); i++ {
		colours[i] = Attachment{Texture: c.name("a texture")}
	}
}

func parseAttachment(c *cursor) Attachment {
	a := Attachment{Texture: c.name("a texture"), ResolveLevel: -1, ResolveLayer: -1}
	for c.more() {
		switch option := c.next("an option"); option.text {
		case "resolve":
			a.Resolve = c.name("a texture")
		case "mip", "mipmap":
			a.Level = parseLevel(c)
		case "resolve_mip", "resolve_mipmap":
			a.ResolveLevel = parseLevel(c)
		case "slice":
			a.Layer = int(c.integer("a slice", 0, maxLayers-1))
		case "resolve_slice":
			a.ResolveLayer = int(c.integer("a slice", 0, maxLayers-1))
		default:
			c.unsupported(option)
			c.skip()
		}
	}
	if a.ResolveLevel < 0 {
		a.ResolveLevel = a.Level
	}
	if a.ResolveLayer < 0 {
		a.ResolveLayer = a.Layer
	}
	return a
}

func (v validator) view(view View, textures nameSet) {
	for use := range view.uses {
		v.known(textures, use)
	}
	for _, a := range append(view.Colours[:], view.Depth) {
		v.check(min(a.Level, a.Layer, a.ResolveLevel, a.ResolveLayer) >= 0, view.Pos, "a level or a slice is negative")
	}
	v.depthPool(view.DepthPool, view.DepthFormat, view.Pos)
}
