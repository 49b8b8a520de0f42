package opengl

import (
	"cmp"
	"fmt"

	"github.com/go-gl/gl/v4.1-core/gl"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/internal/hal"
)

// screen is a window's back buffer.
type screen interface {
	size() (width, height int)
	swap(vsync bool) error
}

// presenter draws a picture to the window or to the host's framebuffer. A blit
// could not blend, nor write to a multisampled window.
type presenter struct {
	backend                       *backend
	screen                        screen // nil for a headless device
	program, sampler, vertexArray uint32
}

const presentVertexShader = `
layout(location = 0) out vec2 uv;
void main() {
	uv = vec2(gl_VertexID & 1, gl_VertexID >> 1) * 2.0;
	gl_Position = vec4(2.0 * uv.x - 1.0, 1.0 - 2.0 * uv.y, 0.0, 1.0);
}`

// Blending happens on encoded values, so ENCODE premultiplies them afresh.
const presentPixelShader = `
uniform sampler2D picture;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;
void main() {
	color = texture(picture, uv);
#ifdef ENCODE
	float scale = COMPOSITE ? max(max(color.r, color.g), max(color.b, max(color.a, 1e-6))) : 1.0;
	vec3 c = color.rgb / scale;
	color.rgb = scale * mix(1.055 * pow(c, vec3(1.0 / 2.4)) - 0.055, 12.92 * c, lessThan(c, vec3(0.0031308)));
#endif
}`

// build makes and primes the program, so that no frame has to.
func (p *presenter) build() (err error) {
	b := p.backend
	if err := b.Begin(); err != nil {
		return err
	}
	p.vertexArray = generateName(gl.GenVertexArrays)
	p.sampler = newSampler(gpu.Sampler{WrapU: gpu.Clamp, WrapV: gpu.Clamp, Min: gpu.Nearest, Mag: gpu.Nearest, Mip: gpu.NoMipmaps})
	pixel := presentPixelShader
	if b.extensions.skipSRGBDecode && !b.options.Composite {
		gl.SamplerParameteri(p.sampler, gl.TEXTURE_SRGB_DECODE_EXT, gl.SKIP_DECODE_EXT)
	} else {
		pixel = fmt.Sprintf("#define ENCODE\n#define COMPOSITE %t\n%s", b.options.Composite, pixel)
	}
	p.program, err = b.serial.link(
		hal.Shader{Stage: gpu.VertexStage, Shader: gpu.Shader{Source: presentVertexShader}},
		hal.Shader{Stage: gpu.PixelStage, Shader: gpu.Shader{Source: pixel}},
	)
	b.keep(err)

	// A resize can make either side a power of two, which llvmpipe specialises on.
	var pictures []*texture
	for _, size := range [][2]int{{3, 3}, {3, 4}, {4, 3}, {4, 4}} {
		t, err := b.NewTexture(gpu.TextureDesc{Format: gpu.RGBA8SRGB, Width: size[0], Height: size[1], Levels: 1, Samples: 1, Layers: 1})
		if err != nil {
			b.keep(err)
			break
		}
		defer t.Destroy()
		pictures = append(pictures, t.(*texture))
	}
	if err := b.end(); err != nil {
		return err
	}
	if framebuffer, width, height := p.destination(); width > 0 && height > 0 {
		for _, picture := range pictures {
			// The viewport lies outside the framebuffer, whose pixels are the host's.
			err = cmp.Or(err, p.draw(picture, framebuffer, -2, 1, 1))
		}
	}
	return err
}

func (p *presenter) delete() {
	gl.DeleteProgram(p.program)
	deleteName(gl.DeleteSamplers, p.sampler)
	deleteName(gl.DeleteVertexArrays, p.vertexArray)
}

func (p *presenter) destination() (framebuffer uint32, width, height int) {
	if host := p.backend.options.Framebuffer; host != nil {
		return host()
	}
	width, height = p.screen.size()
	return 0, width, height
}

func (p *presenter) present(picture *texture, vsync bool) error {
	if framebuffer, width, height := p.destination(); width > 0 && height > 0 {
		if err := p.draw(picture, framebuffer, 0, width, height); err != nil {
			return err
		}
	}
	if p.screen == nil || p.backend.options.HostSwaps {
		return nil
	}
	return p.screen.swap(vsync)
}

func (p *presenter) draw(picture *texture, framebuffer uint32, origin, width, height int) error {
	if err := p.backend.resetHostState(); err != nil {
		return err
	}
	resetOwnState()
	gl.BindFramebuffer(gl.FRAMEBUFFER, framebuffer)
	gl.Viewport(int32(origin), int32(origin), int32(width), int32(height))
	gl.Disable(gl.DITHER)
	if p.backend.options.Composite {
		gl.Enable(gl.BLEND)
		gl.BlendFunc(gl.ONE, gl.ONE_MINUS_SRC_ALPHA)
	}
	gl.UseProgram(p.program)
	gl.BindTexture(gl.TEXTURE_2D, picture.name)
	gl.BindSampler(0, p.sampler)
	gl.BindVertexArray(p.vertexArray)
	gl.DrawArrays(gl.TRIANGLES, 0, 3)
	resetOwnState()
	if err := p.backend.driverError(); err != nil {
		return fmt.Errorf("%w, presenting to framebuffer %d", err, framebuffer)
	}
	return nil
}
