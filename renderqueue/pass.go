package renderqueue

import (
	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/internal/residency"
	"github.com/kiln-render/kiln/internal/tier"
	"github.com/kiln-render/kiln/scene"
)

// Pass holds the PSO handle of each of a stage's surfaces, under one pass hash.
type Pass struct {
	// Desc is filled in by the owner before each Prepare. Inputs holds the
	// textures of Desc.Textures, and Refraction that of hlms.RefractionMap; only
	// Execute reads them.
	Desc       hlms.Pass
	Inputs     []gpu.Texture
	Refraction gpu.Texture
	// RefractionPending says that the picture behind cannot be captured yet.
	RefractionPending bool

	passLink
	resources *Resources
	stage     *tier.Stage
	tier      *tier.Pass
	filter    scene.Filter
	// inputs has the latest texture of each name, for looks that outlast a change of Desc.
	inputs map[string]gpu.Texture

	listenerValues []mgl32.Vec4
	listenerBlock  residency.Buffer
}

// NewPass returns a pass that draws the surfaces which the filter accepts.
func (s *Stage) NewPass(filter scene.Filter) *Pass {
	p := &Pass{resources: s.resources, stage: s.tier, filter: filter, inputs: map[string]gpu.Texture{}}
	p.tier = s.tier.NewPass(filter, &p.Desc)
	p.passLink = tier.LinkTo(p.tier)
	return p
}

// Prepare hashes the pass and brings its bindings up to date, after Stage.Sync.
func (p *Pass) Prepare(policy Policy) error {
	if err := p.tier.Prepare(tier.Policy(policy)); err != nil {
		return err
	}
	p.listenerValues = tier.Values(p.listenerValues[:0], p.Desc.Uniforms)
	return p.listenerBlock.Write(p.resources.tiers.Residency, gpu.UniformBuffer|gpu.PerFrame, gpu.Bytes(p.listenerValues))
}

// Empty reports that the stage has no surface for this pass.
func (p *Pass) Empty() bool { return p.tier.Empty() }

// Refracts reports that some surface of the pass reads the picture behind.
func (p *Pass) Refracts() bool { return p.tier.Refracts() }

// Preload has the meshes and textures of every bound surface uploaded.
func (p *Pass) Preload() { p.tier.Preload() }

// Await starts on a surface's PSO and uploads, and reports whether they are
// done, with the error of a PSO that failed.
func (p *Pass) Await(surface *scene.Surface) (done bool, err error) {
	done, failure := p.tier.Await(surface)
	return done, asError(failure)
}

// Collect visits the PSO of every surface of the pass, in view or not, and with
// fallbacks those of the lower rungs too. It queues nothing.
func (p *Pass) Collect(fallbacks bool, visit func(Use)) {
	p.tier.Collect(fallbacks, func(use tier.Use) { visit(Use(use)) })
}

// Release lets go of the pass's PSOs. Its queues must have been released.
func (p *Pass) Release() {
	p.tier.Release()
	p.listenerBlock.Release()
	clear(p.inputs)
}
