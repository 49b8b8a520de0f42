package scene

import (
	"slices"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
)

// Surface is what items share that can be drawn as instances of one draw. It is
// read-only, and only its morph changes.
type Surface struct {
	// ID is the index in [Scene.Surfaces]. A reused ID gets a new Surface.
	ID        int
	Mesh      *Mesh
	Datablock *hlms.Datablock
	// Queue, Mask, NoShadows and Tag are the [ItemOptions], with defaults filled in.
	Queue     uint8
	Mask      uint32
	NoShadows bool
	Tag       uint64
	Skinned   bool
	// Morphed, unless nil, replaces Mesh.Vertices, and then MorphedExtras may
	// replace Mesh.Extras. MorphVersion rises when they change.
	Morphed       []gpu.Vertex
	MorphedExtras []gpu.VertexExtra
	MorphVersion  uint64

	bounds extent // in the mesh's space
	key    surfaceKey
	users  int
}

type surfaceKey struct {
	shape     *shape
	datablock *hlms.Datablock
	morph     *morph
	options   ItemOptions
	skinned   bool
}

// surfaceTable interns surfaces, and remembers the meshes that they use.
type surfaceTable struct {
	byID    []*Surface
	byKey   map[surfaceKey]*Surface
	freeIDs []int
	shapes  map[*Mesh]*shape
	version uint64
}

// Surfaces returns the surfaces by ID, with nil for an ID that is not in use. It
// includes those of hidden items and of material variants that are not
// selected, so that a warm-up sees them. The slice is valid until the next change.
func (s *Scene) Surfaces() []*Surface { return s.surfaces.byID }

// SurfacesVersion rises when the list of [Scene.Surfaces] changes.
func (s *Scene) SurfacesVersion() uint64 { return s.surfaces.version }

// SurfaceOf returns the surface that an item is drawn with.
func (s *Scene) SurfaceOf(item Item) (*Surface, error) {
	p, slot := s.findItem(item)
	if p == nil {
		return nil, ErrStaleHandle
	}
	return s.surfaceAt(p, slot), nil
}

// shapeOf checks and measures a mesh, unless a surface already uses it.
func (t *surfaceTable) shapeOf(mesh *Mesh) (*shape, error) {
	if known := t.shapes[mesh]; known != nil {
		return known, nil
	}
	return newShape(mesh)
}

func (t *surfaceTable) acquire(key surfaceKey) *Surface {
	surface := t.byKey[key]
	if surface == nil {
		surface = t.add(key)
	}
	surface.users++
	return surface
}

func (t *surfaceTable) add(key surfaceKey) *Surface {
	o := key.options
	surface := &Surface{
		Mesh: key.shape.mesh, Datablock: key.datablock, Skinned: key.skinned,
		Queue: o.Queue, Mask: o.Mask, NoShadows: o.NoShadows, Tag: o.Tag,
		bounds: key.shape.bounds, key: key,
	}
	if m := key.morph; m != nil {
		m.surfaces = append(m.surfaces, surface)
		m.publish(surface)
	}
	if last := len(t.freeIDs) - 1; last >= 0 {
		surface.ID, t.freeIDs = t.freeIDs[last], t.freeIDs[:last]
		t.byID[surface.ID] = surface
	} else {
		surface.ID = len(t.byID)
		t.byID = append(t.byID, surface)
	}
	if t.byKey == nil {
		t.byKey, t.shapes = map[surfaceKey]*Surface{}, map[*Mesh]*shape{}
	}
	t.byKey[key], t.shapes[surface.Mesh] = surface, key.shape
	key.shape.surfaces++
	t.version++
	return surface
}

func (t *surfaceTable) release(surface *Surface) {
	if surface.users--; surface.users > 0 {
		return
	}
	key := surface.key
	if m := key.morph; m != nil {
		m.surfaces = slices.DeleteFunc(m.surfaces, func(other *Surface) bool { return other == surface })
	}
	if key.shape.surfaces--; key.shape.surfaces == 0 {
		delete(t.shapes, surface.Mesh)
	}
	delete(t.byKey, key)
	t.byID[surface.ID] = nil
	t.freeIDs = append(t.freeIDs, surface.ID)
	t.version++
}
