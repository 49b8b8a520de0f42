package kiln

import (
	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/compositor"
)

// SetPassCamera gives a point of view to the passes that say "camera NAME", in place
// of the scene's camera of that name. The zero Camera takes it away.
func (r *Renderer) SetPassCamera(name string, camera compositor.Camera) error {
	if err := r.enter(); err != nil {
		return err
	}
	defer r.leave()
	return r.compositor.SetCamera(name, camera)
}

// SetParam changes a param of a script's material or job from the next frame on, with
// no new PSO. The value outlasts changes of workspace.
func (r *Renderer) SetParam(material, param string, value mgl32.Vec4) error {
	if err := r.enter(); err != nil {
		return err
	}
	defer r.leave()
	return r.compositor.SetParam(material, param, value)
}
