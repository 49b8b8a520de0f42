package device

import (
	"errors"
	"fmt"
	"image"
	"slices"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/internal/hal"
)

func (t *texture) size(level int) image.Point { return image.Pt(t.desc.LevelSize(level)) }

// attachments gathers and checks those of a pass.
type attachments struct {
	textures [gpu.MaxColors + 1]*texture
	levels   [gpu.MaxColors + 1]hal.Level
	count    int
	size     image.Point
	target   gpu.Target
}

// add stores the attachment's format in format, which is a field of a.target.
func (a *attachments) add(d *Device, given gpu.Attachment, format *gpu.Format) (hal.Attachment, error) {
	t, depth := d.liveTexture(given.Texture), format == &a.target.Depth
	var err error
	switch {
	case t == nil || !t.desc.Target:
		err = errors.New("gpu: an attachment must be a live target of this device")
	case t.desc.Format.Info().Depth != depth:
		err = fmt.Errorf("gpu: Pass.Depth, and no other attachment, must have a depth format: got %v", t.desc.Format)
	case !t.has(given.Level, given.Layer):
		err = fmt.Errorf("gpu: an attachment (%s) lacks level %d of layer %d", describe(t.desc), given.Level, given.Layer)
	case a.count > 0 && (t.size(given.Level) != a.size || t.desc.Samples != int(a.target.Samples)):
		err = fmt.Errorf("gpu: a pass's attachments differ in size or samples: %s and %s", describe(a.textures[0].desc), describe(t.desc))
	case slices.Contains(a.levels[:], hal.Level{Texture: t.inner, Level: given.Level, Layer: given.Layer}):
		err = errors.New("gpu: one layer of a texture is attached twice")
	case given.Load > gpu.DontCare:
		err = fmt.Errorf("gpu: there is no load action %d", given.Load)
	}
	if err != nil {
		return hal.Attachment{}, err
	}
	level := hal.Level{Texture: t.inner, Level: given.Level, Layer: given.Layer}
	a.textures[a.count], a.levels[a.count] = t, level
	a.count++
	a.size, a.target.Samples, *format = t.size(given.Level), uint8(t.desc.Samples), t.desc.Format
	return hal.Attachment{Level: level, Load: given.Load, Clear: given.Clear, Discard: given.Discard}, nil
}

func (a *attachments) addColors(d *Device, pass *gpu.Pass, out *hal.Pass) error {
	colors := [gpu.MaxColors]gpu.Attachment{{
		Texture: pass.Color, Level: pass.ColorLevel, Layer: pass.ColorLayer,
		Load: pass.LoadColor, Clear: pass.ClearColor, Discard: pass.DiscardColor,
	}}
	copy(colors[1:], pass.MoreColors[:])
	for i, color := range colors {
		if color.Texture == nil {
			continue
		}
		if i > len(out.Colors) {
			return errors.New("gpu: a pass's colour attachments have a gap")
		}
		format := &a.target.Color
		if i > 0 {
			format = &a.target.MoreColors[i-1]
		}
		attachment, err := a.add(d, color, format)
		if err != nil {
			return err
		}
		out.Colors = append(out.Colors, attachment)
	}
	return nil
}

func (a *attachments) addDepth(d *Device, pass *gpu.Pass, out *hal.Pass) (err error) {
	if pass.Depth == nil {
		return nil
	}
	out.Depth, err = a.add(d, gpu.Attachment{
		Texture: pass.Depth, Level: pass.DepthLevel, Layer: pass.DepthLayer,
		Load: pass.LoadDepth, Clear: [4]float32{min(max(pass.ClearDepth, 0), 1)}, Discard: pass.DiscardDepth,
	}, &a.target.Depth)
	if err != nil || !a.target.Depth.Info().Stencil {
		return err
	}
	if pass.LoadStencil > gpu.DontCare {
		return fmt.Errorf("gpu: there is no load action %d", pass.LoadStencil)
	}
	out.Stencil = hal.Attachment{Level: out.Depth.Level, Load: pass.LoadStencil, Clear: [4]float32{float32(pass.ClearStencil)}, Discard: pass.DiscardStencil}
	return nil
}

// translate fills d.scratch.pass.
func (a *attachments) translate(d *Device, pass *gpu.Pass) error {
	if pass == nil || pass.Color == nil && pass.Depth == nil {
		return errors.New("gpu: a pass needs an attachment")
	}
	out := &d.scratch.pass
	clear(out.Reads)
	*out = hal.Pass{Name: pass.Name, StencilReference: pass.StencilReference, Colors: out.Colors[:0], Reads: out.Reads[:0]}
	if err := a.addColors(d, pass, out); err != nil {
		return err
	}
	if err := a.addDepth(d, pass, out); err != nil {
		return err
	}
	out.Size = a.size
	for _, read := range pass.Reads {
		if t := d.liveTexture(read); t == nil {
			return errors.New("gpu: Pass.Reads must hold live textures of this device")
		} else if !slices.Contains(a.textures[:], t) {
			out.Reads = append(out.Reads, t.inner)
		}
	}
	return nil
}

// BeginPass implements gpu.Encoder.
func (d *Device) BeginPass(pass *gpu.Pass) {
	if d.keep(d.betweenPasses("BeginPass")) {
		return
	}
	var a attachments
	if d.keep(a.translate(d, pass)) {
		d.phase = inFailedPass
		return
	}
	for _, read := range pass.Reads {
		read.(*texture).drawn = false
	}
	for _, t := range a.textures[:a.count] {
		t.drawn = true
	}
	whole := image.Rectangle{Max: a.size}
	d.phase, d.bound = inPass, bindings{target: a.target, whole: whole, viewport: whole}
	d.startTiming(pass.Name)
	d.backend.BeginPass(&d.scratch.pass)
	d.backend.SetViewport(whole)
	d.backend.SetRaster(gpu.Raster{})
}

// drawing reports whether a call that belongs in a pass may go ahead.
func (d *Device) drawing(call string) bool { return d.phase == inPass || d.refuse(call) }

// refuse is apart from drawing so that the latter is inlined.
func (d *Device) refuse(call string) bool {
	if d.phase != inFailedPass {
		d.failf("%s outside a pass", call)
	}
	return false
}

// EndPass implements gpu.Encoder.
func (d *Device) EndPass() {
	if d.drawing("EndPass") {
		d.backend.EndPass()
		d.endTiming()
	}
	if d.phase == inPass || d.phase == inFailedPass {
		d.phase = inBatch
	}
}

// SetViewport implements gpu.Encoder.
func (d *Device) SetViewport(x, y, width, height int) {
	if !d.drawing("SetViewport") {
		return
	}
	b, viewport := &d.bound, image.Rectangle{Min: image.Pt(x, y), Max: image.Pt(x+width, y+height)}
	if b.hidden = !viewport.Overlaps(b.whole); !b.hidden && viewport != b.viewport {
		b.viewport = viewport
		d.backend.SetViewport(viewport)
	}
}

// SetRaster implements gpu.Encoder.
func (d *Device) SetRaster(raster gpu.Raster) {
	switch {
	case !d.drawing("SetRaster") || raster == d.bound.raster:
	case raster.Cull > gpu.CullFront:
		d.failf("there is no cull mode %d", raster.Cull)
	default:
		d.bound.raster = raster
		d.backend.SetRaster(raster)
	}
}
