package opengl

import (
	"cmp"

	"github.com/go-gl/gl/v4.1-core/gl"

	"github.com/kiln-render/kiln/gpu"
)

// attachments identifies a framebuffer. One may be nil.
type attachments struct{ color, depth *texture }

func (a attachments) either() *texture { return cmp.Or(a.color, a.depth) }

// bindFramebuffer makes the framebuffer on first use, and reports whether it could.
func (e *encoder) bindFramebuffer(a attachments) bool {
	if name, found := e.framebuffers[a]; found {
		gl.BindFramebuffer(gl.FRAMEBUFFER, name)
		return true
	}
	if !e.validAttachments(a) {
		return false
	}
	name := generateName(gl.GenFramebuffers)
	e.framebuffers[a] = name
	gl.BindFramebuffer(gl.FRAMEBUFFER, name)
	if a.color != nil {
		gl.FramebufferTexture2D(gl.FRAMEBUFFER, gl.COLOR_ATTACHMENT0, a.color.target, a.color.name, 0)
	} else {
		gl.DrawBuffer(gl.NONE)
		gl.ReadBuffer(gl.NONE)
	}
	if a.depth != nil {
		gl.FramebufferTexture2D(gl.FRAMEBUFFER, gl.DEPTH_ATTACHMENT, a.depth.target, a.depth.name, 0)
	}
	if status := gl.CheckFramebufferStatus(gl.FRAMEBUFFER); status != gl.FRAMEBUFFER_COMPLETE {
		e.failf("the driver cannot draw to %+v: framebuffer status %#04x", a.either().desc, status)
		e.deleteFramebuffer(a)
		return false
	}
	return true
}

func (e *encoder) validAttachments(a attachments) bool {
	if a.either() == nil {
		e.failf("a pass needs an attachment")
		return false
	}
	first := a.either().desc
	for i, t := range [...]*texture{a.color, a.depth} {
		switch {
		case t == nil:
			continue
		case e.liveTexture(t) == nil || !t.desc.Target:
			e.failf("an attachment must be a live target of this device")
		case (t.desc.Format == gpu.Depth32F) != (i == 1):
			e.failf("only the depth attachment can be, and must be, Depth32F")
		case t.desc.Width != first.Width || t.desc.Height != first.Height || t.desc.Samples != first.Samples:
			e.failf("a pass's attachments differ in size or samples: %+v and %+v", first, t.desc)
		default:
			continue
		}
		return false
	}
	return true
}

// detach deletes a texture's framebuffers, which would keep its memory alive.
func (e *encoder) detach(t *texture) {
	for a := range e.framebuffers {
		if a.color == t || a.depth == t {
			e.deleteFramebuffer(a)
		}
	}
}

func (e *encoder) deleteFramebuffer(a attachments) {
	name := e.framebuffers[a]
	deleteName(gl.DeleteFramebuffers, &name)
	delete(e.framebuffers, a)
}
