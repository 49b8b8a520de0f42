package hlms

import (
	"fmt"
	"strings"

	"github.com/kiln-render/kiln/gpu"
)

// maxTextureSide is far above any device's limit, to which textures are scaled.
const maxTextureSide = 1 << 16

// declareMaterial returns the GLSL that declares a datablock's uniforms and
// textures, and the slots of those textures.
func declareMaterial(d *Datablock) (string, []gpu.TextureSlot, error) {
	text, err := declareBlock(gpu.MaterialBlock, "material", d.Uniforms)
	if err != nil {
		return "", nil, err
	}
	if len(d.Textures) > MaxDatablockTextures {
		return "", nil, fmt.Errorf("it has %d textures, and the limit is %d", len(d.Textures), MaxDatablockTextures)
	}
	var slots []gpu.TextureSlot
	for _, binding := range d.Textures {
		if err := checkTexture(binding); err != nil {
			return "", nil, err
		}
		text += "uniform sampler2D " + binding.Name + ";\n"
		slot := gpu.TextureSlot{Name: binding.Name, Shape: binding.Texture.Desc().Shape(), Sampler: binding.Samplerblock}
		if !slot.Shape.Mipmapped {
			slot.Sampler.Mip = gpu.NoMipmaps
		}
		slots = append(slots, slot)
	}
	return text, slots, nil
}

func checkTexture(binding TextureBinding) error {
	t := binding.Texture
	switch {
	case !isIdentifier(binding.Name):
		return fmt.Errorf("texture name %q is not a GLSL identifier", binding.Name)
	case t == nil || t.Decode == nil:
		return fmt.Errorf("texture %q has no image", binding.Name)
	case min(t.Width, t.Height) < 1 || max(t.Width, t.Height) > maxTextureSide:
		return fmt.Errorf("texture %q is %dx%d, and each side must be from 1 to %d", binding.Name, t.Width, t.Height, maxTextureSide)
	case t.Target != gpu.NoFormat && (t.Target.TexelSize() == 0 || t.Target.Info().Stencil):
		return fmt.Errorf("texture %q is a target of the format %v, which materials cannot read", binding.Name, t.Target)
	case binding.Samplerblock.Compare:
		return fmt.Errorf("texture %q has a comparing samplerblock, which only shadow maps may", binding.Name)
	}
	return nil
}

// declareBlock returns nothing for no uniforms, since GLSL has no empty blocks.
func declareBlock(block gpu.Block, instance string, uniforms []Uniform) (string, error) {
	if len(uniforms) == 0 {
		return "", nil
	}
	if limit := gpu.MaxBlockSize / 16; len(uniforms) > limit {
		return "", fmt.Errorf("it has %d uniforms, and the limit is %d", len(uniforms), limit)
	}
	var text strings.Builder
	seen := make(map[string]bool, len(uniforms))
	text.WriteString("layout(std140) uniform " + block.String() + " {\n")
	for _, u := range uniforms {
		if !isIdentifier(u.Name) {
			return "", fmt.Errorf("uniform name %q is not a GLSL identifier", u.Name)
		}
		if seen[u.Name] {
			return "", fmt.Errorf("two of its uniforms are named %q", u.Name)
		}
		seen[u.Name] = true
		text.WriteString("\tvec4 " + u.Name + ";\n")
	}
	text.WriteString("} " + instance + ";\n")
	return text.String(), nil
}

// isIdentifier keeps a user's name from being read as code.
func isIdentifier(name string) bool {
	for i, c := range name {
		letter := c == '_' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
		if !letter && (i == 0 || c < '0' || c > '9') {
			return false
		}
	}
	return name != "" && !strings.HasPrefix(name, "gl_")
}
