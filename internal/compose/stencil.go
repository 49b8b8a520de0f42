package compose

import (
	"github.com/kiln-render/kiln/compositor/script"
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
)

// stencil is a pass's stencil test. The zero value is none.
type stencil struct {
	test      gpu.StencilState
	reference uint8
}

var (
	compares = map[script.Compare]gpu.Compare{
		script.AlwaysFail: gpu.Never, script.AlwaysPass: gpu.Always, script.Less: gpu.Less, script.LessEqual: gpu.LessEqual,
		script.Equal: gpu.Equal, script.NotEqual: gpu.NotEqual, script.GreaterEqual: gpu.GreaterEqual, script.Greater: gpu.Greater,
	}
	stencilOps = map[script.StencilOp]gpu.StencilOp{
		script.StencilKeep: gpu.StencilKeep, script.StencilZero: gpu.StencilZero, script.StencilReplace: gpu.StencilReplace,
		script.StencilIncrement: gpu.StencilIncrement, script.StencilDecrement: gpu.StencilDecrement, script.StencilInvert: gpu.StencilInvert,
		script.StencilIncrementWrap: gpu.StencilIncrementWrap, script.StencilDecrementWrap: gpu.StencilDecrementWrap,
	}
)

func stencilOf(declared script.Stencil, to attachments) stencil {
	if !declared.Check || !to.hasStencil() {
		return stencil{}
	}
	face := func(f script.StencilFace) gpu.StencilFace {
		return gpu.StencilFace{Compare: compares[f.Compare], Fail: stencilOps[f.Fail], DepthFail: stencilOps[f.DepthFail], Pass: stencilOps[f.Pass]}
	}
	test := gpu.StencilState{Front: face(declared.Front), Back: face(declared.Back), ReadMask: declared.ReadMask, WriteMask: declared.WriteMask}
	return stencil{test, declared.Reference}
}

// agrees reports that two tests can share a pass of the device, which has one reference.
func (s stencil) agrees(other stencil) bool {
	return s == stencil{} || other == stencil{} || s.reference == other.reference
}

// describe returns what the pass adds to its PSOs.
func (p *pass) describe(label string) hlms.Pass {
	desc := p.attachments.describe(label)
	desc.Stencil = p.stencil.test
	return desc
}
