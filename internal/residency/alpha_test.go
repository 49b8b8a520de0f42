package residency

import (
	"testing"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/internal/material"
	"github.com/kiln-render/kiln/internal/mipmap"
)

func coloured(t *hlms.Texture, mode hlms.AlphaMode, opacity, cutoff float32) *hlms.Datablock {
	d := material.New("type", "name", mgl32.Vec4{1, 1, 1, opacity}, mode, cutoff, false)
	material.BaseColorSlot.Bind(d, hlms.Map{Texture: t})
	material.Slot{Sampler: "otherMap", Property: "other_map"}.Bind(d, hlms.Map{Texture: t})
	return d
}

func TestOnlyABaseColoursAlphaIsCoverage(t *testing.T) {
	r := newRig(t, Options{})
	image := r.texture(16, 16)
	for _, c := range []struct {
		mode            hlms.AlphaMode
		opacity, cutoff float32
		want            mipmap.Alpha
	}{
		{hlms.Opaque, 1, 0.5, mipmap.Alpha{}},
		{hlms.Blend, 0.5, 0.5, mipmap.Alpha{Coverage: true}},
		{hlms.Mask, 1, 0.5, mipmap.Alpha{Coverage: true, Cutoff: 128}},
		{hlms.Mask, 0.5, 0.375, mipmap.Alpha{Coverage: true, Cutoff: 192}},
		{hlms.Mask, 0, 0.5, mipmap.Alpha{Coverage: true, Cutoff: 255}},
		{hlms.Mask, 1, 0, mipmap.Alpha{}},
	} {
		d := coloured(image, c.mode, c.opacity, c.cutoff)
		uses := r.Maps(d).uses
		if uses[0].alpha != c.want || uses[1].alpha != (mipmap.Alpha{}) {
			t.Errorf("%+v: got %+v and %+v", c, uses[0].alpha, uses[1].alpha)
		}
		if r.Maps(material.StandIn(d)).uses[0].alpha != c.want {
			t.Errorf("%+v: its stand-in filters otherwise", c)
		}
	}
}

func TestAnAnimatedCutoffSoonStopsDecoding(t *testing.T) {
	r := newRig(t, Options{})
	image := r.texture(16, 16)
	for frame := range 50 {
		m := r.Maps(coloured(image, hlms.Mask, 1, float32(frame+1)/50))
		r.show(16, m)
		m.Release()
	}
	if got := r.decodes.Load(); got > 1+maxCutoffs {
		t.Errorf("the image was decoded %d times", got)
	}
}
