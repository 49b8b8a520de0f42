package opengl

import (
	"fmt"
	"slices"

	"github.com/go-gl/gl/v4.1-core/gl"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/internal/hal"
)

// surface is a level of a layer. Its texture is nil if it is absent.
type surface struct {
	texture      *texture
	level, layer int32
}

func surfaceOf(level hal.Level) surface {
	t, _ := level.Texture.(*texture)
	return surface{t, int32(level.Level), int32(level.Layer)}
}

func (s surface) attach(point uint32) {
	if t := s.texture; t.desc.Kind == gpu.TextureArray {
		gl.FramebufferTextureLayer(gl.FRAMEBUFFER, point, t.name, s.level, s.layer)
	} else {
		gl.FramebufferTexture2D(gl.FRAMEBUFFER, point, t.face(int(s.layer)), t.name, s.level)
	}
}

// attachments identifies a framebuffer.
type attachments struct {
	colors [gpu.MaxColors]surface
	depth  surface
}

// bindFramebuffer makes the framebuffer on first use, and reports whether it could.
func (q *queue) bindFramebuffer(a attachments) bool {
	if name, found := q.framebuffers[a]; found {
		gl.BindFramebuffer(gl.FRAMEBUFFER, name)
		return true
	}
	name := generateName(gl.GenFramebuffers)
	q.framebuffers[a] = name
	gl.BindFramebuffer(gl.FRAMEBUFFER, name)
	var points []uint32
	for i, color := range a.colors {
		if color.texture != nil {
			points = append(points, gl.COLOR_ATTACHMENT0+uint32(i))
			color.attach(points[i])
		}
	}
	if len(points) > 0 {
		gl.DrawBuffers(int32(len(points)), &points[0])
	} else {
		gl.DrawBuffer(gl.NONE)
		gl.ReadBuffer(gl.NONE)
	}
	if t := a.depth.texture; t != nil && t.desc.Format.Info().Stencil {
		a.depth.attach(gl.DEPTH_STENCIL_ATTACHMENT)
	} else if t != nil {
		a.depth.attach(gl.DEPTH_ATTACHMENT)
	}
	if status := gl.CheckFramebufferStatus(gl.FRAMEBUFFER); status != gl.FRAMEBUFFER_COMPLETE {
		q.keep(fmt.Errorf("opengl: the driver cannot draw to a pass's attachments: framebuffer status %#04x", status))
		q.deleteFramebuffer(a)
		return false
	}
	return true
}

// detach deletes a texture's framebuffers, which would keep its memory alive.
func (q *queue) detach(t *texture) {
	for a := range q.framebuffers {
		if a.depth.texture == t || slices.ContainsFunc(a.colors[:], func(s surface) bool { return s.texture == t }) {
			q.deleteFramebuffer(a)
		}
	}
}

func (q *queue) deleteFramebuffer(a attachments) {
	deleteName(gl.DeleteFramebuffers, q.framebuffers[a])
	delete(q.framebuffers, a)
}
