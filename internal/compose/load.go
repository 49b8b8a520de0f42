package compose

import (
	"cmp"

	"github.com/kiln-render/kiln/compositor/script"
	"github.com/kiln-render/kiln/gpu"
)

// load says what a pass finds in its attachments.
type load struct {
	color, depth, stencil gpu.Load
	clearColor            [4]float32
	clearDepth            float32
	clearStencil          uint8
	more                  [gpu.MaxColors - 1]colorLoad
}

type colorLoad struct {
	action gpu.Load
	clear  [4]float32
}

// actionOf takes dont_care for load, so that a pass which leaves some pixels alone
// shows the same on every device. Quads that replace every pixel load nothing anyway.
func actionOf(declared script.LoadAction) gpu.Load {
	if declared == script.LoadClear {
		return gpu.Clear
	}
	return gpu.Keep
}

func loadOf(declared *script.Pass, to attachments) load {
	l := load{depth: actionOf(declared.Load.Depth)}
	_, l.clearDepth = declared.Load.ClearValues()
	if to.hasStencil() {
		l.stencil, l.clearStencil = actionOf(declared.Load.Stencil), declared.ClearStencil
	}
	for i, t := range to.colors() {
		if own := declared.Colours[i]; t != nil {
			clear, _ := script.Load{ClearColour: cmp.Or(own.Clear, declared.Load.ClearColour)}.ClearValues()
			l.setColor(i, colorLoad{actionOf(cmp.Or(own.Action, declared.Load.Colour)), clear})
		}
	}
	return l
}

func (l load) colorAt(i int) colorLoad {
	if i == 0 {
		return colorLoad{l.color, l.clearColor}
	}
	return l.more[i-1]
}

func (l *load) setColor(i int, c colorLoad) {
	if i == 0 {
		l.color, l.clearColor = c.action, c.clear
	} else {
		l.more[i-1] = c
	}
}

// replaceColors is for a pass that draws every pixel.
func (l *load) replaceColors(to attachments) {
	for i, t := range to.colors() {
		if t != nil {
			l.setColor(i, colorLoad{action: gpu.DontCare})
		}
	}
}

func (l load) keepsAll() bool { return load{}.then(l) == load{} }

// then returns the load that has the effect of l followed by next.
func (l load) then(next load) load {
	for i := range gpu.MaxColors {
		if c := next.colorAt(i); c.action != gpu.Keep {
			l.setColor(i, c)
		}
	}
	if next.depth != gpu.Keep {
		l.depth, l.clearDepth = next.depth, next.clearDepth
	}
	if next.stencil != gpu.Keep {
		l.stencil, l.clearStencil = next.stencil, next.clearStencil
	}
	return l
}

// begin fills in the textures and the loads of a pass of the device.
func (l load) begin(pass *gpu.Pass, to attachments) {
	color, depth := to.color.level(), to.depth.level()
	pass.Color, pass.ColorLevel, pass.ColorLayer = color.Texture, color.Level, color.Layer
	pass.Depth, pass.DepthLevel, pass.DepthLayer = depth.Texture, depth.Level, depth.Layer
	pass.LoadColor, pass.LoadDepth, pass.LoadStencil = l.color, l.depth, l.stencil
	pass.ClearColor, pass.ClearDepth, pass.ClearStencil = l.clearColor, to.depth.stored(l.clearDepth), l.clearStencil
	for i, t := range to.more {
		at := t.level()
		pass.MoreColors[i] = gpu.Attachment{Texture: at.Texture, Level: at.Level, Layer: at.Layer, Load: l.more[i].action, Clear: l.more[i].clear}
	}
}
