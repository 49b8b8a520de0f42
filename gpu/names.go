package gpu

import "fmt"

// These names appear in the explanations of stalls.

func name[T ~uint8](value T, names ...string) string {
	if int(value) < len(names) {
		return names[value]
	}
	return fmt.Sprintf("invalid(%d)", uint8(value))
}

func (f Format) String() string {
	if known := f.Info().Name; known != "" {
		return known
	}
	return name(f)
}

func (k TextureKind) String() string { return name(k, "2D", "array", "cube") }

func (w Wrap) String() string     { return name(w, "repeat", "clamp", "mirror") }
func (f Filter) String() string   { return name(f, "linear", "nearest", "none") }
func (t Topology) String() string { return name(t, "triangles", "lines", "points") }
func (l Layout) String() string   { return name(l, "basic", "extra", "skin", "extra+skin") }

func (s TextureShape) String() string {
	text := s.Format.String()
	if s.Kind != Texture2D {
		text += " " + s.Kind.String()
	}
	if s.Samples > 0 {
		text += fmt.Sprintf(" x%d", s.Samples)
	}
	if s.Mipmapped {
		text += " mipmapped"
	}
	side := map[bool]string{true: "2^n", false: "n"}
	return fmt.Sprintf("%s %s by %s", text, side[s.PowerOfTwoWidth], side[s.PowerOfTwoHeight])
}

func (t Target) String() string {
	text := t.Color.String()
	if t.MoreColors != ([MaxColors - 1]Format{}) {
		text += fmt.Sprint(" and ", t.MoreColors)
	}
	text += ", depth " + t.Depth.String()
	if t.Samples > 0 {
		text += fmt.Sprintf(", x%d", t.Samples)
	}
	return text
}

func (s Sampler) String() string {
	text := fmt.Sprintf("wrap %s/%s min %s mag %s mip %s", s.WrapU, s.WrapV, s.Min, s.Mag, s.Mip)
	if s.Compare {
		text += " compare"
	}
	if s.Anisotropy > 0 {
		text += fmt.Sprintf(" anisotropy %d", s.Anisotropy)
	}
	return text
}
