package scene

import (
	"fmt"
	"slices"

	"github.com/go-gl/mathgl/mgl32"
	"github.com/go-gl/mathgl/mgl64"
)

// PlacedLight is a light in the world. Direction has unit length and is the way it shines.
type PlacedLight struct {
	Light
	Position, Direction mgl32.Vec3
}

// PlacedCamera is a camera in the world.
type PlacedCamera struct {
	Camera
	Node  Node
	World mgl32.Mat4
}

// attachment is what only a few nodes have.
type attachment struct {
	node   Node
	hidden bool // the node itself, whatever its ancestors are

	light  *Light
	camera *Camera
	// Entries outlive their light or camera until the list is next swept, which
	// keeps removal cheap and the order intact.
	inLights, inCameras bool

	instance *Instance // of which the node is the root
	morphed  *morphedNode
}

func (p *nodePage) attachmentAt(slot uint32) *attachment {
	if p.attachments == nil {
		return nil
	}
	return p.attachments[slot]
}

// attachmentOf returns nil for a node that has none, or is stale.
func (s *Scene) attachmentOf(n Node) *attachment {
	if p, slot := s.findNode(n); p != nil {
		return p.attachmentAt(slot)
	}
	return nil
}

// attach returns the attachment of a live node, making it if need be.
func (s *Scene) attach(n Node) *attachment {
	p, slot := s.nodeAt(n.index)
	if p.attachments == nil {
		p.attachments = new([pageSize]*attachment)
	}
	if p.attachments[slot] == nil {
		p.attachments[slot] = &attachment{node: n}
	}
	return p.attachments[slot]
}

func (s *Scene) detach(p *nodePage, slot uint32) {
	a := p.attachmentAt(slot)
	if a == nil {
		return
	}
	if a.instance != nil {
		a.instance.release()
	}
	s.attachmentsChanged = s.attachmentsChanged || a.inLights || a.inCameras
	*a = attachment{}
	p.lit.clear(slot)
	p.attachments[slot] = nil
}

// notifyAttachments passes on the news that nodes of a page have moved.
func (s *Scene) notifyAttachments(p *nodePage) {
	s.attachmentsChanged = s.attachmentsChanged || p.moved.meets(&p.lit)
	for _, set := range p.joints {
		if p.moved[set.word]&set.slots != 0 {
			s.touchSkin(set.skin)
		}
	}
}

// SetLight puts a copy of light on a node, in place of any it had. Nil removes it.
func (s *Scene) SetLight(n Node, light *Light) error {
	if p, _ := s.findNode(n); p == nil {
		return ErrStaleHandle
	}
	if err := light.check(); err != nil {
		return fmt.Errorf("%w %w", ErrInvalid, err)
	}
	s.setLight(n, light)
	return nil
}

func (s *Scene) setLight(n Node, light *Light) {
	a := s.attach(n)
	s.nodes[n.index/pageSize].lit.set(n.index % pageSize)
	if a.light = assign(a.light, light); light != nil && light.Color == (mgl32.Vec3{}) {
		a.light.Color = mgl32.Vec3{1, 1, 1}
	}
	if !a.inLights {
		a.inLights, s.lights = true, append(s.lights, a)
	}
	s.attachmentsChanged, s.changed = true, true
}

// SetCamera puts a copy of camera on a node, in place of any it had. Nil removes it.
func (s *Scene) SetCamera(n Node, camera *Camera) error {
	if p, _ := s.findNode(n); p == nil {
		return ErrStaleHandle
	}
	if err := camera.check(); err != nil {
		return fmt.Errorf("%w %w", ErrInvalid, err)
	}
	s.setCamera(n, camera)
	return nil
}

func (s *Scene) setCamera(n Node, camera *Camera) {
	a := s.attach(n)
	a.camera = assign(a.camera, camera)
	if !a.inCameras {
		a.inCameras, s.cameras = true, append(s.cameras, a)
	}
	s.attachmentsChanged, s.changed = true, true
}

// assign returns a copy of src, in the memory of dst if it has any.
func assign[T Light | Camera](dst, src *T) *T {
	if src == nil {
		return nil
	}
	if dst == nil {
		dst = new(T)
	}
	*dst = *src
	return dst
}

// Lights returns the lights that shine, in the order added. The slice is valid
// until the next change.
func (s *Scene) Lights() []PlacedLight { return s.LightsFrom(mgl64.Vec3{}) }

// LightsFrom is [Scene.Lights] relative to a point of the world. It allocates
// unless that is zero or [Scene.Origin].
func (s *Scene) LightsFrom(origin mgl64.Vec3) []PlacedLight {
	s.refresh(nil)
	switch origin {
	case s.origin:
		return s.placedLights
	case mgl64.Vec3{}:
		return s.worldLights
	}
	return appendMoved(nil, s.placedLights, s.origin.Sub(origin))
}

func appendMoved(dst, lights []PlacedLight, by mgl64.Vec3) []PlacedLight {
	for _, light := range lights {
		light.Position = moved(light.Position, by)
		dst = append(dst, light)
	}
	return dst
}

// Cameras returns a new slice of the cameras, in the order added. Those of a
// model are in the order of its nodes.
func (s *Scene) Cameras() []PlacedCamera {
	s.refresh(nil)
	var placed []PlacedCamera
	for _, a := range s.cameras {
		placed = append(placed, PlacedCamera{*a.camera, a.node, s.inWorld(a.node.index)})
	}
	return placed
}

// Camera returns the first camera with this name.
func (s *Scene) Camera(name string) (PlacedCamera, bool) {
	s.refresh(nil)
	for _, a := range s.cameras {
		if a.camera.Name == name {
			return PlacedCamera{*a.camera, a.node, s.inWorld(a.node.index)}, true
		}
	}
	return PlacedCamera{}, false
}

// CameraOf returns the camera on a node, as animations have left it.
func (s *Scene) CameraOf(n Node) (Camera, bool) {
	if a := s.attachmentOf(n); a != nil && a.camera != nil {
		return *a.camera, true
	}
	return Camera{}, false
}

func (s *Scene) updateAttachments() {
	if !s.attachmentsChanged {
		return
	}
	s.attachmentsChanged = false
	s.cameras = slices.DeleteFunc(s.cameras, func(a *attachment) bool {
		a.inCameras = a.camera != nil
		return !a.inCameras
	})
	s.lights = slices.DeleteFunc(s.lights, func(a *attachment) bool {
		a.inLights = a.light != nil
		return !a.inLights
	})

	s.placedLights = s.placedLights[:0]
	for _, a := range s.lights {
		p, slot := s.nodeAt(a.node.index)
		world := &p.world[slot]
		if position := column(world, 3); p.veil[slot] == veilNone && !collapses(world) && finite3(position) {
			_, _, back := axesOf(world)
			s.placedLights = append(s.placedLights, PlacedLight{*a.light, position, back.Mul(-1)})
		}
	}
	if s.origin != (mgl64.Vec3{}) {
		s.worldLights = appendMoved(s.worldLights[:0], s.placedLights, s.origin)
	}
}
