package tier

import (
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
)

// targets stands behind the textures of datablocks that a workspace draws.
type targets struct {
	// Targets holds those that the device's next pass may read. The rest read as black.
	Targets map[*hlms.Texture]gpu.Texture
	// blanks has a black texture of each shape, since drivers specialise on that.
	blanks map[gpu.TextureShape]gpu.Texture
}

func isTarget(binding hlms.TextureBinding) bool {
	return binding.Texture != nil && binding.Texture.Target != gpu.NoFormat
}

func (t *targets) target(source *hlms.Texture) gpu.Texture {
	if drawn := t.Targets[source]; drawn != nil {
		return drawn
	}
	return t.blanks[source.Desc().Shape()]
}

// makeBlanks stands outside passes.
func (t *Tiers) makeBlanks(d *hlms.Datablock) error {
	side := func(powerOfTwo bool) int {
		if powerOfTwo {
			return 2
		}
		return 3
	}
	for _, binding := range d.Textures {
		if !isTarget(binding) {
			continue
		}
		whole := binding.Texture.Desc()
		shape := whole.Shape()
		if t.blanks[shape] != nil {
			continue
		}
		desc := gpu.TextureDesc{Format: shape.Format, Width: side(shape.PowerOfTwoWidth), Height: side(shape.PowerOfTwoHeight), Levels: min(whole.Levels, 2)}
		blank, err := t.Residency.NewTexture("blank", desc)
		if err != nil {
			return err
		}
		for level := range desc.Levels {
			rows, size := desc.Format.Rows(desc.LevelSize(level))
			blank.Write(level, 0, make([]byte, rows*size))
		}
		if t.blanks == nil {
			t.blanks = map[gpu.TextureShape]gpu.Texture{}
		}
		t.blanks[shape] = blank
	}
	return nil
}

func (t *targets) releaseBlanks() {
	for _, blank := range t.blanks {
		blank.Release()
	}
	clear(t.blanks)
}
