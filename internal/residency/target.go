package residency

import "github.com/kiln-render/kiln/gpu"

// NewTexture makes a texture outside the budget, such as a target. If the device
// is full, materials' textures make room for it.
func (s *Set) NewTexture(name string, desc gpu.TextureDesc) (gpu.Texture, error) {
	bytes := int64(desc.Width) * int64(desc.Height) * int64(max(desc.Samples, 1)*desc.Format.TexelSize())
	made, err := s.device.NewTexture(desc)
	for err != nil && s.Relieve(bytes, err) {
		made, err = s.device.NewTexture(desc)
	}
	s.nameTexture(made, name)
	return made, err
}

// nameTexture is for graphics debuggers. It accepts nil.
func (s *Set) nameTexture(texture gpu.Texture, name string) {
	if namer, ok := s.device.(gpu.Namer); ok && texture != nil && name != "" {
		namer.NameTexture(texture, name)
	}
}
