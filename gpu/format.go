package gpu

// Format is a texel format. The numbers are stored in disk caches.
type Format uint8

// The formats. NoFormat marks an absent attachment. [Caps.Can] says what a
// device can do with each.
const (
	NoFormat Format = iota
	RGBA8
	RGBA8SRGB
	RGBA16F
	RGBA32F
	Depth32F
	// Depth32FStencil8 is a target only: it cannot be written, read or copied.
	Depth32FStencil8
	R8
	RG8
	R16F
	RG16F
	R32F
	RG32F
	// RGB10A2 and RG11B10F are 32-bit words with red in the lowest bits.
	RGB10A2
	RG11B10F

	// BC1 has one bit of alpha. BC4, BC5, BC6H and the EAC formats are unsigned.
	BC1
	BC1SRGB
	BC2
	BC2SRGB
	BC3
	BC3SRGB
	BC4
	BC5
	BC6H
	BC7
	BC7SRGB

	ETC2RGB8
	ETC2RGB8SRGB
	ETC2RGB8A1
	ETC2RGB8A1SRGB
	ETC2RGBA8
	ETC2RGBA8SRGB
	EACR11
	EACRG11

	ASTC4x4
	ASTC4x4SRGB
	ASTC5x5
	ASTC5x5SRGB
	ASTC6x6
	ASTC6x6SRGB
	ASTC8x8
	ASTC8x8SRGB
)

// The universal formats of Basis Universal, which no device has. A texture's file
// and a PSO request may name one, and the renderer transcodes it.
const (
	ETC1S Format = 0xf0 + iota
	ETC1SSRGB
	ETC1SAlpha
	ETC1SAlphaSRGB
	UASTC
	UASTCSRGB
)

// FormatInfo is what holds for a format on every device.
type FormatInfo struct {
	Name string
	// A block is a square of BlockSide texels in BlockSize bytes. The side is 1
	// unless the format is compressed.
	BlockSide, BlockSize int
	Channels             int
	SRGB, Depth, Stencil bool
	// Needs is the feature that brings the format, if any does.
	Needs Features
}

var formats = [...]FormatInfo{
	NoFormat:         {Name: "none"},
	RGBA8:            {Name: "RGBA8", BlockSide: 1, BlockSize: 4, Channels: 4},
	RGBA8SRGB:        {Name: "RGBA8SRGB", BlockSide: 1, BlockSize: 4, Channels: 4, SRGB: true},
	RGBA16F:          {Name: "RGBA16F", BlockSide: 1, BlockSize: 8, Channels: 4},
	RGBA32F:          {Name: "RGBA32F", BlockSide: 1, BlockSize: 16, Channels: 4},
	Depth32F:         {Name: "Depth32F", BlockSide: 1, BlockSize: 4, Channels: 1, Depth: true},
	Depth32FStencil8: {Name: "Depth32FStencil8", BlockSide: 1, BlockSize: 8, Channels: 1, Depth: true, Stencil: true, Needs: Stencil},
	R8:               {Name: "R8", BlockSide: 1, BlockSize: 1, Channels: 1},
	RG8:              {Name: "RG8", BlockSide: 1, BlockSize: 2, Channels: 2},
	R16F:             {Name: "R16F", BlockSide: 1, BlockSize: 2, Channels: 1},
	RG16F:            {Name: "RG16F", BlockSide: 1, BlockSize: 4, Channels: 2},
	R32F:             {Name: "R32F", BlockSide: 1, BlockSize: 4, Channels: 1},
	RG32F:            {Name: "RG32F", BlockSide: 1, BlockSize: 8, Channels: 2},
	RGB10A2:          {Name: "RGB10A2", BlockSide: 1, BlockSize: 4, Channels: 4},
	RG11B10F:         {Name: "RG11B10F", BlockSide: 1, BlockSize: 4, Channels: 3},

	BC1:     {Name: "BC1", BlockSide: 4, BlockSize: 8, Channels: 4, Needs: CompressedBC},
	BC1SRGB: {Name: "BC1SRGB", BlockSide: 4, BlockSize: 8, Channels: 4, SRGB: true, Needs: CompressedBC},
	BC2:     {Name: "BC2", BlockSide: 4, BlockSize: 16, Channels: 4, Needs: CompressedBC},
	BC2SRGB: {Name: "BC2SRGB", BlockSide: 4, BlockSize: 16, Channels: 4, SRGB: true, Needs: CompressedBC},
	BC3:     {Name: "BC3", BlockSide: 4, BlockSize: 16, Channels: 4, Needs: CompressedBC},
	BC3SRGB: {Name: "BC3SRGB", BlockSide: 4, BlockSize: 16, Channels: 4, SRGB: true, Needs: CompressedBC},
	BC4:     {Name: "BC4", BlockSide: 4, BlockSize: 8, Channels: 1, Needs: CompressedBC},
	BC5:     {Name: "BC5", BlockSide: 4, BlockSize: 16, Channels: 2, Needs: CompressedBC},
	BC6H:    {Name: "BC6H", BlockSide: 4, BlockSize: 16, Channels: 3, Needs: CompressedBC},
	BC7:     {Name: "BC7", BlockSide: 4, BlockSize: 16, Channels: 4, Needs: CompressedBC},
	BC7SRGB: {Name: "BC7SRGB", BlockSide: 4, BlockSize: 16, Channels: 4, SRGB: true, Needs: CompressedBC},

	ETC2RGB8:       {Name: "ETC2RGB8", BlockSide: 4, BlockSize: 8, Channels: 3, Needs: CompressedETC2},
	ETC2RGB8SRGB:   {Name: "ETC2RGB8SRGB", BlockSide: 4, BlockSize: 8, Channels: 3, SRGB: true, Needs: CompressedETC2},
	ETC2RGB8A1:     {Name: "ETC2RGB8A1", BlockSide: 4, BlockSize: 8, Channels: 4, Needs: CompressedETC2},
	ETC2RGB8A1SRGB: {Name: "ETC2RGB8A1SRGB", BlockSide: 4, BlockSize: 8, Channels: 4, SRGB: true, Needs: CompressedETC2},
	ETC2RGBA8:      {Name: "ETC2RGBA8", BlockSide: 4, BlockSize: 16, Channels: 4, Needs: CompressedETC2},
	ETC2RGBA8SRGB:  {Name: "ETC2RGBA8SRGB", BlockSide: 4, BlockSize: 16, Channels: 4, SRGB: true, Needs: CompressedETC2},
	EACR11:         {Name: "EACR11", BlockSide: 4, BlockSize: 8, Channels: 1, Needs: CompressedETC2},
	EACRG11:        {Name: "EACRG11", BlockSide: 4, BlockSize: 16, Channels: 2, Needs: CompressedETC2},

	ASTC4x4:     {Name: "ASTC4x4", BlockSide: 4, BlockSize: 16, Channels: 4, Needs: CompressedASTC},
	ASTC4x4SRGB: {Name: "ASTC4x4SRGB", BlockSide: 4, BlockSize: 16, Channels: 4, SRGB: true, Needs: CompressedASTC},
	ASTC5x5:     {Name: "ASTC5x5", BlockSide: 5, BlockSize: 16, Channels: 4, Needs: CompressedASTC},
	ASTC5x5SRGB: {Name: "ASTC5x5SRGB", BlockSide: 5, BlockSize: 16, Channels: 4, SRGB: true, Needs: CompressedASTC},
	ASTC6x6:     {Name: "ASTC6x6", BlockSide: 6, BlockSize: 16, Channels: 4, Needs: CompressedASTC},
	ASTC6x6SRGB: {Name: "ASTC6x6SRGB", BlockSide: 6, BlockSize: 16, Channels: 4, SRGB: true, Needs: CompressedASTC},
	ASTC8x8:     {Name: "ASTC8x8", BlockSide: 8, BlockSize: 16, Channels: 4, Needs: CompressedASTC},
	ASTC8x8SRGB: {Name: "ASTC8x8SRGB", BlockSide: 8, BlockSize: 16, Channels: 4, SRGB: true, Needs: CompressedASTC},

	ETC1S:          {Name: "ETC1S", BlockSide: 4, BlockSize: 8, Channels: 3},
	ETC1SSRGB:      {Name: "ETC1SSRGB", BlockSide: 4, BlockSize: 8, Channels: 3, SRGB: true},
	ETC1SAlpha:     {Name: "ETC1SAlpha", BlockSide: 4, BlockSize: 16, Channels: 4},
	ETC1SAlphaSRGB: {Name: "ETC1SAlphaSRGB", BlockSide: 4, BlockSize: 16, Channels: 4, SRGB: true},
	UASTC:          {Name: "UASTC", BlockSide: 4, BlockSize: 16, Channels: 4},
	UASTCSRGB:      {Name: "UASTCSRGB", BlockSide: 4, BlockSize: 16, Channels: 4, SRGB: true},
}

// Formats lists every format that a device may have.
func Formats() []Format {
	var all []Format
	for f := NoFormat + 1; formats[f].Name != ""; f++ {
		all = append(all, f)
	}
	return all
}

// Info returns the format's row of the table, which is zero for an unknown one.
func (f Format) Info() FormatInfo {
	if int(f) < len(formats) {
		return formats[f]
	}
	return FormatInfo{}
}

// Compressed reports whether the format's texels come in blocks.
func (f Format) Compressed() bool { return f.Info().BlockSide > 1 }

// TexelSize returns the bytes in one texel, or 0 for a compressed format.
func (f Format) TexelSize() int {
	if f.Compressed() {
		return 0
	}
	return f.Info().BlockSize
}

// Rows returns how many rows an image has, and the bytes in each. A row of a
// compressed format is one of blocks.
func (f Format) Rows(width, height int) (count, size int) {
	info := f.Info()
	side := max(info.BlockSide, 1)
	return (height + side - 1) / side, (width + side - 1) / side * info.BlockSize
}

// FormatUse is a set of things that a device can do with a format.
type FormatUse uint8

// The uses of a format.
const (
	Sampled FormatUse = 1 << iota
	// Filtered honours Linear filters, which otherwise act as Nearest.
	Filtered
	// Drawn allows TextureDesc.Target.
	Drawn
	Blended
	// Multisampled allows every count in Caps.SampleCounts.
	Multisampled
	// Stored allows TextureDesc.Storage.
	Stored
	// Native says that a compressed format is kept as it is, and is quick to sample.
	// Some drivers decode on upload, or anew for each texel that is read.
	Native
)

const everyTarget = Sampled | Filtered | Drawn | Blended | Multisampled

// baseFormats is what every device can do.
var baseFormats = map[Format]FormatUse{
	RGBA8: everyTarget, RGBA8SRGB: everyTarget, RGBA16F: everyTarget, RGBA32F: Sampled, Depth32F: Sampled | Drawn | Multisampled,
}

// Can reports whether the device can do all of use with a format.
func (c *Caps) Can(format Format, use FormatUse) bool {
	if c.Formats == nil {
		return baseFormats[format]&use == use
	}
	return c.Formats[format]&use == use
}
