package shading

import "github.com/go-gl/mathgl/mgl32"

// mapTexels is a shadow map as Common/Lights_piece_ps.glsl reads it. The zero value hides nothing.
type mapTexels struct {
	toAtlas mgl32.Mat4
	area    mgl32.Vec4
}

func (p *ShadowPlan) mapTexels(index int) mapTexels {
	if index < 0 {
		return mapTexels{}
	}
	m, texel := &p.Maps[index], p.texel()
	x, y, side, border := float32(m.X)*texel, float32(m.Y)*texel, float32(m.Size)*texel, 1.5*texel
	toArea := mgl32.Translate3D(x+side/2, y+side/2, 0).Mul4(mgl32.Scale3D(side/2, -side/2, 1))
	return mapTexels{
		toAtlas: toArea.Mul4(m.View.Projection).Mul4(m.View.View),
		area:    mgl32.Vec4{x + border, y + border, side - 2*border, 2 / (m.View.Projection[0] * float32(m.Size))},
	}
}

func (p *ShadowPlan) texel() float32 { return 1 / float32(p.Layout.AtlasSize) }

// appendMaps adds the maps of every shadow to the light map, and fills the shadows' own texels in.
func (p *ShadowPlan) appendMaps(texels []mgl32.Vec4) []mgl32.Vec4 {
	for i := range p.shadows {
		s, first := &p.shadows[i], float32(len(texels))
		if s.kind == cube {
			first = -first
		}
		texels[firstShadowTexel+i] = s.ends.Vec4(first)
		for _, index := range s.maps[:s.count] {
			m := p.mapTexels(index)
			x, y, z, w := m.toAtlas.Cols()
			texels = append(texels, x, y, z, w, m.area)
		}
	}
	return texels
}

func (u *passUniforms) setShadows(p *ShadowPlan) {
	u.shadowDepth, u.shadowFilter = p.depth, mgl32.Vec4{p.texel() / 2, 0, p.key.Width/2 + 1e-4}
	if p.distance > 0 { // they fade over the last tenth
		u.shadowFilter[1] = 10 / p.distance
	}
	// A shadow keeps some of the mean light, where the prefiltering has lost the rest in the key.
	u.keyLight = p.key.Illuminance.Vec4(p.key.Ambient / 2)
	u.setBlockShadows(p)
}

// blockShadow is an element of pass.shadowMaps: the matrix, the corners in the atlas, and
// a texel's size, which is x + y * distance in the world and z in the atlas.
type blockShadow struct {
	toAtlas        mgl32.Mat4
	corners, texel mgl32.Vec4
}

// setBlockShadows fills the members that users' copies of older templates read: up to
// three cascades of light 0, and one map for each of the next four.
func (u *passUniforms) setBlockShadows(p *ShadowPlan) {
	u.cascadeEnds, u.lastCascade, u.shadowedLights = mgl32.Vec2{}, 0, 0
	maps := u.shadowMaps[:0]
	for i := range p.shadows[:min(len(p.shadows), 5)] {
		s := &p.shadows[i]
		if s.kind == cube || i > 0 && s.count > 1 {
			break
		}
		for _, index := range s.maps[:min(s.count, 3)] {
			m := p.mapTexels(index)
			x, y, side, size := m.area.Elem()
			texel := mgl32.Vec4{0, size, p.texel()}
			if s.kind == cascades {
				texel[0], texel[1] = size, 0
			}
			maps = append(maps, blockShadow{m.toAtlas, mgl32.Vec4{x, y, x + side, y + side}, texel})
		}
		if u.shadowedLights++; i == 0 {
			u.cascadeEnds, u.lastCascade = s.ends.Vec2(), int32(len(maps)-1)
		}
	}
}
