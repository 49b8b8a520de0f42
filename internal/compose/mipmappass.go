package compose

import (
	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/compositor/script"
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/internal/shading"
	"github.com/kiln-render/kiln/internal/tier"
)

// mipmapPass is a generate_mipmaps. Each level is drawn in a scratch texture and
// copied, since no pass may read its own target. One PSO serves them all.
type mipmapPass struct {
	*quadPass
	texture, scratch *target
	// level is the part of scratch that is being drawn.
	level target
	pass  gpu.Pass
}

func (b *instantiator) setMipmaps(n *node, p *pass, planned *script.PlanPass) {
	t := b.textures[planned.Target]
	if p.attachments, p.load = (attachments{}), (load{}); t.levels == 0 || !b.require(planned, gpu.Streaming) {
		return
	}
	if t.isDepth() {
		b.errorf(planned.Pos, "generate_mipmaps: %q holds depth; copy that to a colour texture first", t.name)
	}
	s := t.extent(t.format)
	s.shift, s.levels = 1, script.AllMipmaps
	m := &mipmapPass{texture: t, scratch: b.addTarget("mipmaps of "+t.name, s)}
	m.level.format = t.format
	material := &quadMaterial{datablock: shading.MipmapQuad(t.kind), declaresInputs: t.kind != gpu.Texture2D}
	m.quadPass = b.compositor.newQuadPass(material, n.label(p), attachments{color: &m.level}, t)
	p.work, p.reads, p.writes = m, []*target{t}, []*target{t, m.scratch}
}

func (m *mipmapPass) run() error {
	c, texture, scratch := m.compositor, m.texture.texture(), m.scratch.texture()
	for level := 1; level < m.texture.desc.Levels; level++ {
		m.level.desc.Width, m.level.desc.Height = m.texture.desc.LevelSize(level)
		for layer := range max(m.texture.layers, 1) {
			tier.Of(m.quad).SetUniform("source", mgl32.Vec4{float32(level - 1), float32(layer)})
			if err := m.upload(); err != nil {
				return err
			}
			m.pass = gpu.Pass{Name: m.scratch.name, Color: scratch, ColorLevel: level - 1, LoadColor: gpu.DontCare, Reads: append(m.pass.Reads[:0], texture)}
			c.Resources.BeginPass(&m.pass)
			m.quad.Draw()
			c.Device.EndPass()
			c.Device.(gpu.Streamer).CopyLevel(gpu.Level{Texture: texture, Level: level, Layer: layer}, gpu.Level{Texture: scratch, Level: level - 1})
		}
	}
	return nil
}
