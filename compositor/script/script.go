// Package script reads compositor scripts in Ogre-Next's syntax into plain data.
//
// [Parse] returns a [Script], which can also be written in code. [Script.Link]
// connects one of its workspaces into a flat [Plan], and [Plan.WarmUp] derives
// the plan that builds the same pipeline states without drawing the scene.
//
// The package knows no graphics. Cameras, shadow nodes, custom passes, shader
// files and built-in materials are only names here. Any goroutine may call
// anything, so long as none is changing the values involved.
package script

import "math"

// A Script is a set of definitions.
type Script struct {
	Nodes      []Node
	Workspaces []Workspace
	Materials  []Material

	Jobs        []Job
	ShadowNodes []ShadowNode
	// Imports lists the files that were imported, apart from Kiln's own.
	Imports []string
}

// A Ref is a name, and where it was written.
type Ref struct {
	Name string
	Pos  Pos
}

// A Node is a compositor_node: passes with numbered channels in and out.
type Node struct {
	Name     string
	Pos      Pos
	Inputs   []Ref // the local name of each input channel
	Textures []Texture
	Targets  []Target
	Outputs  []Ref // the texture that each output channel carries

	Views   []View
	Buffers []Buffer
	// Buffers have channels of their own.
	BufferInputs, BufferOutputs []Ref
}

// A Target is a run of passes that draw into one texture or [View].
type Target struct {
	Texture string // may be empty if the passes only compute or copy
	Pos     Pos
	Passes  []Pass
	Layer   int // the slice of an array, or the face of a cube
}

// A Texture declares a render target. Apart from its name, the zero value is
// like the final output in size and format, with a depth buffer.
type Texture struct {
	Name          string
	Pos           Pos
	Width, Height Size
	Format        Format
	Samples       int  // a power of two or AutoSamples; 0 means 1
	NoDepth       bool // depth_pool 0
	DepthPool     int  // 0 means 1

	DepthFormat Format // of the pool's buffer; TargetFormat leaves it to the renderer
	Kind        TextureKind
	Layers      int // of a TextureArray; 0 means 1
	Mipmaps     int // levels, or AllMipmaps; 0 means 1
	// ExplicitResolve lets shaders read the samples, not their mean.
	ExplicitResolve bool
	// KeepContent gives the texture memory that no other shares.
	KeepContent bool
	// ReversedDepth lets a depth texture hold what the engine finds most precise.
	// Shaders then only pass its values to kilnViewPosition and its like.
	ReversedDepth bool
}

// AllMipmaps stands for every level down to one pixel.
const AllMipmaps = -1

// AutoSamples leaves the sample count to the renderer's setting.
const AutoSamples = -1

// A Size is a number of pixels, or else a multiple of the final output's size.
type Size struct {
	Pixels int
	Scale  float32 // 0 means 1
}

// Resolve returns the size in pixels, at least 1, given the final output's.
func (s Size) Resolve(output int) int {
	switch {
	case s.Pixels > 0:
		return s.Pixels
	case s.Scale > 0:
		// The product is rounded to a float32 first, so that 0.1 of 100 is 10.
		return max(1, int(math.Ceil(float64(s.Scale*float32(output)))))
	}
	return max(1, output)
}

// A Pass is one operation on a target.
type Pass struct {
	Kind        PassKind
	Pos         Pos
	Load        Load
	Store       Store
	NumInitial  int // run only this many times; 0 means every frame
	Identifier  uint32
	ProfilingID string

	Scene    Scene      // for RenderScene and WarmUp
	Mode     WarmUpMode // for WarmUp
	Quad     Quad       // for RenderQuad
	CustomID string     // for Custom
	Hint     Hint       // for Custom
	Dispatch Dispatch   // for Compute
	Copy     Copy       // for TextureCopy
	// Stencil is for SetStencil. In a [Plan], every pass has the one in force.
	Stencil Stencil

	// Colours overrides Load for single colour targets.
	Colours       [MaxColours]ColourLoad
	ClearStencil  uint8
	Viewport      Viewport
	ExecutionMask *uint8 // nil means 0xff, and 0x01 for a Clear
	OnlyIf        Condition
	// Expose names textures that the shaders of a scene or quad pass read by name.
	Expose []Ref
	// Reorient turns the camera to the cube face that the target's Layer names.
	Reorient bool
}

// A ColourLoad is the load of one colour target. What it leaves zero comes from [Load].
type ColourLoad struct {
	Action LoadAction
	Clear  *[4]float32
}

// A Viewport is a part of a target, in fractions of it from the top left. The
// zero value is all of it.
type Viewport struct {
	Left, Top, Width, Height float32
}

// A Copy copies levels of one texture, with all their layers, to another.
type Copy struct {
	From, To   Ref
	FirstLevel int
	Levels     int // or AllMipmaps; 0 means 1
}

// Load says what a pass finds in its target's buffers.
type Load struct {
	Colour, Depth, Stencil LoadAction
	ClearColour            *[4]float32 // nil means opaque black
	ClearDepth             *float32    // nil means 1, the far plane
}

// ClearValues returns the clear values, with the defaults filled in.
func (l Load) ClearValues() (colour [4]float32, depth float32) {
	colour, depth = [4]float32{3: 1}, 1
	if l.ClearColour != nil {
		colour = *l.ClearColour
	}
	if l.ClearDepth != nil {
		depth = *l.ClearDepth
	}
	return colour, depth
}

// Store says what a pass leaves in its target's buffers.
type Store struct {
	Colour, Depth, Stencil StoreAction
}

// RenderQueues is the number of render queues.
const RenderQueues = 256

// Scene selects what a pass draws. The zero value draws everything, from the
// default camera, without shadows.
type Scene struct {
	FirstQueue     int
	LastQueue      int     // exclusive; 0 means RenderQueues
	VisibilityMask *uint32 // nil means all bits
	Camera         Ref
	ShadowNode     Ref // no name means no shadows
	ShadowUpdate   ShadowUpdate
	NoOverlays     bool
	Policy         Policy

	LightVisibilityMask *uint32 // nil means all bits
}

// Queues returns the range [first, last) of render queues.
func (s Scene) Queues() (first, last int) {
	if s.LastQueue == 0 {
		return s.FirstQueue, RenderQueues
	}
	return s.FirstQueue, s.LastQueue
}

// Mask returns the visibility mask, with the default filled in.
func (s Scene) Mask() uint32 {
	if s.VisibilityMask == nil {
		return math.MaxUint32
	}
	return *s.VisibilityMask
}

// Lights returns the light visibility mask, with the default filled in.
func (s Scene) Lights() uint32 { return Scene{VisibilityMask: s.LightVisibilityMask}.Mask() }

// Quad is what a full-screen pass draws.
type Quad struct {
	Material Ref
	Inputs   []Ref // the texture in each slot
	Camera   Ref
	Normals  Normals
}

// A Material is the shader and state of a quad pass. It has Shader or Source.
type Material struct {
	Name       string
	Pos        Pos
	Shader     Ref    // a file, relative to the script
	Source     string // GLSL
	SourcePos  Pos    // of the first line of Source
	Params     []Param
	Properties []Property
	Blend      Blend
	Filter     Filter
	// DepthCheck puts the quad at the far plane, behind all that has been drawn.
	DepthCheck bool
}

// A Param is a float, vec2, vec3 or vec4 that a shader sees by name.
type Param struct {
	Name  string
	Pos   Pos
	Value []float32
}

// A Property is a number that is fixed when a shader is built.
type Property struct {
	Name  string
	Pos   Pos
	Value int32
}

// A Workspace instantiates the nodes that it names, and connects them.
type Workspace struct {
	Name        string
	Pos         Pos
	Textures    []Texture // their names start with "global_"
	Aliases     []Alias
	Connections []Connection
	Externals   []External

	Buffers           []Buffer // every node can name them
	BufferConnections []Connection
}

// An Alias is a further instance of a node, with textures of its own.
type Alias struct {
	Name string
	Node string
	Pos  Pos
}

// A Connection feeds one node's outputs into another's inputs.
type Connection struct {
	From, To string
	Pos      Pos
	Channels []Channel // none means n to n, for every n that both nodes have
}

// A Channel pairs an output channel with an input channel.
type Channel struct {
	Out, In int
}

// An External feeds a texture from outside the workspace into a node.
type External struct {
	Channel int // 0 is the final output
	Node    string
	Input   int
	Pos     Pos
}
