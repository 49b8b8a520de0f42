package device

import (
	"errors"
	"fmt"
	"math/bits"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/internal/hal"
)

type texture struct {
	object
	inner hal.Texture
	// desc has its defaults filled in.
	desc    gpu.TextureDesc
	filters filtering
	// drawn is set from a pass that draws to it until it is fit to be sampled.
	drawn bool
}

// NewTexture implements gpu.Device.
func (d *Device) NewTexture(desc gpu.TextureDesc) (gpu.Texture, error) {
	if err := d.duringBatch("NewTexture"); err != nil {
		return nil, err
	}
	d.sweep()
	return d.newTexture(desc, d.backend.NewTexture)
}

// newTexture may run on any thread.
func (d *Device) newTexture(desc gpu.TextureDesc, create func(gpu.TextureDesc) (hal.Texture, error)) (gpu.Texture, error) {
	desc = d.withDefaults(desc)
	if err := d.checkTexture(desc); err != nil {
		return nil, fmt.Errorf("gpu: making a texture (%s): %w", describe(desc), err)
	}
	inner, err := create(desc)
	if err != nil {
		return nil, fmt.Errorf("making a texture (%s): %w", describe(desc), err)
	}
	t := &texture{inner: inner, desc: desc, filters: d.filteringOf(desc)}
	destroy := inner.Destroy
	if d.caps.Features.Has(gpu.SizePriming) && isTargetOrTable(desc) {
		destroy = d.sizes.note(desc, destroy)
	}
	d.track(&t.object, &d.objects.counts.Textures, nil, destroy)
	return t, nil
}

func (d *Device) withDefaults(desc gpu.TextureDesc) gpu.TextureDesc {
	desc.Target = desc.Target || desc.Samples > 1
	desc.Levels, desc.Samples = max(desc.Levels, 1), d.caps.Samples(desc.Samples)
	if desc.Layers == 0 {
		if desc.Layers = 1; desc.Kind == gpu.TextureCube {
			desc.Layers = 6
		}
	}
	return desc
}

func (d *Device) checkTexture(desc gpu.TextureDesc) error {
	switch longer := max(desc.Width, desc.Height); {
	case desc.Format.Info().BlockSize == 0 || desc.Kind > gpu.TextureCube:
		return errors.New("unknown format or kind")
	case min(desc.Width, desc.Height) < 1 || longer > d.caps.MaxTextureSize:
		return fmt.Errorf("each side must be from 1 to %d", d.caps.MaxTextureSize)
	case desc.Levels > bits.Len(uint(longer)) || desc.Levels > 1 && desc.Samples > 1:
		return fmt.Errorf("it cannot have %d levels", desc.Levels)
	case desc.Kind == gpu.TextureCube && (desc.Width != desc.Height || desc.Layers != 6):
		return errors.New("a cube has six square layers")
	case desc.Layers < 1 || desc.Layers > gpu.MaxLayers || desc.Kind == gpu.Texture2D && desc.Layers > 1:
		return fmt.Errorf("it cannot have %d layers", desc.Layers)
	case desc.Samples > 1 && (desc.Kind != gpu.Texture2D || desc.Storage):
		return errors.New("an array, a cube or a storage texture cannot be multisampled")
	case desc.Storage && !d.caps.Features.Has(gpu.Compute):
		return fmt.Errorf("the device lacks the feature %v", gpu.Compute)
	}
	for _, need := range [...]struct {
		asked bool
		use   gpu.FormatUse
	}{{!desc.Target, gpu.Sampled}, {desc.Target, gpu.Drawn}, {desc.Samples > 1, gpu.Multisampled}, {desc.Storage, gpu.Stored}} {
		if need.asked && !d.caps.Can(desc.Format, need.use) {
			return d.cannot(desc.Format, need.use)
		}
	}
	return nil
}

var useNames = map[gpu.FormatUse]string{
	gpu.Sampled: "sample", gpu.Drawn: "draw to", gpu.Blended: "blend", gpu.Multisampled: "multisample", gpu.Stored: "store to",
}

// cannot says why the device has no such use for a format.
func (d *Device) cannot(format gpu.Format, use gpu.FormatUse) error {
	if needs := format.Info().Needs; d.caps.Formats[format] == 0 && needs != 0 {
		return fmt.Errorf("the device lacks the feature %v", needs)
	}
	return fmt.Errorf("the device cannot %s %v", useNames[use], format)
}

// describe is the same on every device, so it leaves out the sample count.
func describe(desc gpu.TextureDesc) string {
	text := fmt.Sprintf("%dx%d %v", desc.Width, desc.Height, desc.Format)
	if desc.Kind != gpu.Texture2D {
		text += " " + desc.Kind.String()
	}
	if desc.Samples > 1 {
		text += ", multisampled"
	}
	return text
}

// liveTexture returns nil for a texture that is nil, released or another device's.
func (d *Device) liveTexture(given gpu.Texture) *texture {
	if t, _ := given.(*texture); t != nil && t.liveOn(d) {
		return t
	}
	return nil
}

func (t *texture) has(level, layer int) bool {
	return level >= 0 && level < t.desc.Levels && layer >= 0 && layer < t.desc.Layers
}

// checkTransfer returns an error unless texels can be copied to or from that part of t, which may be nil.
func checkTransfer(call string, t *texture, level, layer int) error {
	switch {
	case t == nil:
		return fmt.Errorf("gpu: %s needs a live texture of this device", call)
	case t.desc.Samples > 1 || t.desc.Format.Info().Stencil:
		return fmt.Errorf("gpu: %s needs a texture with one sample and no stencil", call)
	case !t.has(level, layer):
		return fmt.Errorf("gpu: %s needs level %d of layer %d, which the texture (%s) lacks", call, level, layer, describe(t.desc))
	}
	return nil
}

func (t *texture) Write(level, firstRow int, rows []byte) {
	d := t.device
	if d.keep(d.betweenPasses("Texture.Write")) || len(rows) == 0 || d.keep(checkTransfer("Write", d.liveTexture(t), level, 0)) {
		return
	}
	width, height := t.desc.LevelSize(level)
	perLayer, rowSize := t.desc.Format.Rows(width, height)
	if len(rows)%rowSize != 0 || firstRow < 0 || firstRow > perLayer*t.desc.Layers-len(rows)/rowSize {
		d.failf("%d bytes from row %d are not whole rows of a %dx%d level", len(rows), firstRow, width, height)
		return
	}
	t.drawn = false
	for layer, row := firstRow/perLayer, firstRow%perLayer; len(rows) > 0; layer, row = layer+1, 0 {
		size := min(len(rows), (perLayer-row)*rowSize)
		d.backend.WriteTexture(hal.Level{Texture: t.inner, Level: level, Layer: layer}, row, rows[:size])
		rows = rows[size:]
	}
}

func (t *texture) Read(dst []byte) error {
	d := t.device
	if err := d.betweenPasses("Texture.Read"); err != nil {
		return err
	}
	if err := checkTransfer("Read", d.liveTexture(t), 0, 0); err != nil {
		return err
	}
	size := hal.LevelBytes(t.desc, 0)
	switch {
	case t.desc.Format.Info().Depth || t.desc.Format.Compressed():
		return fmt.Errorf("gpu: Read needs an uncompressed colour texture, not %v", t.desc.Format)
	case len(dst) < size:
		return fmt.Errorf("gpu: Read needs room for %d bytes, and got %d", size, len(dst))
	}
	t.drawn = false
	return d.backend.ReadTexture(t.inner, dst[:size])
}

// CopyTexture implements gpu.Encoder.
func (d *Device) CopyTexture(dst gpu.Texture, level int, src gpu.Texture) {
	d.copy("CopyTexture", gpu.Level{Texture: dst, Level: level}, gpu.Level{Texture: src})
}

// CopyLevel implements gpu.Streamer.
func (d *Device) CopyLevel(dst, src gpu.Level) { d.copy("CopyLevel", dst, src) }

func (d *Device) copy(call string, dst, src gpu.Level) {
	to, from := d.liveTexture(dst.Texture), d.liveTexture(src.Texture)
	if d.keep(d.betweenPasses(call)) ||
		d.keep(checkTransfer(call, to, dst.Level, dst.Layer)) || d.keep(checkTransfer(call, from, src.Level, src.Layer)) {
		return
	}
	if to == from || to.desc.Format != from.desc.Format || to.size(dst.Level) != from.size(src.Level) {
		d.failf("%s needs two textures, alike in format and in the levels' size: got level %d of %s, to level %d of %s",
			call, src.Level, describe(from.desc), dst.Level, describe(to.desc))
		return
	}
	to.drawn, from.drawn = false, false
	d.backend.Copy(hal.Level{Texture: to.inner, Level: dst.Level, Layer: dst.Layer}, hal.Level{Texture: from.inner, Level: src.Level, Layer: src.Layer})
}

// NameTexture implements gpu.Namer.
func (d *Device) NameTexture(given gpu.Texture, name string) {
	switch t := d.liveTexture(given); {
	case d.keep(d.duringBatch("NameTexture")):
	case t == nil:
		d.failf("NameTexture needs a live texture of this device")
	default:
		d.backend.NameTexture(t.inner, name)
	}
}
