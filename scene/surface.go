package scene

import (
	"slices"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
)

// Surface is what items share that can be drawn as instances of one draw. It is
// read-only, and only its morph and, by [Scene.SetMesh], its mesh change.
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
	// MeshVersion is 0 until SetMesh touches the surface, and rises when Mesh is replaced or edited.
	MeshVersion uint64

	bounds extent // in the mesh's space
	key    surfaceKey
	users  int
	place  int // in its shape's list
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
	spare   *shape // one that has no surface, for SetMesh to use again
	version uint64
}

// Layout returns what the surface's PSOs take. An empty mesh keeps that of the one before.
func (s *Surface) Layout() (layout gpu.Layout, topology gpu.Topology) {
	if s.key.shape.layout.extras {
		layout |= gpu.WithExtra
	}
	if s.Skinned {
		layout |= gpu.WithSkin
	}
	return layout, s.key.shape.layout.topology
}

func (s *Surface) influence() *influence {
	if m := s.key.morph; m != nil {
		return &m.influence
	}
	return &s.key.shape.influence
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
	s.refreshing.Lock() // a refresh writes the word that names the surface
	defer s.refreshing.Unlock()
	return s.surfaceAt(p, slot), nil
}

// shapeOf checks and measures a mesh, unless a surface already uses it. A mesh never
// has two shapes, since an edit would reach only one.
func (s *Scene) shapeOf(mesh *Mesh) (*shape, error) {
	switch known := s.surfaces.shapes[mesh]; {
	case known == nil:
		return newShape(mesh)
	case known.invalid:
		return known, s.meshEdited(known, none)
	default:
		return known, nil
	}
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
		MeshVersion: key.shape.firstVersion, Mesh: key.shape.mesh, Datablock: key.datablock, Skinned: key.skinned,
		Queue: o.Queue, Mask: o.Mask, NoShadows: o.NoShadows, Tag: o.Tag,
		bounds: key.shape.bounds, key: key,
	}
	if m := key.morph; m != nil {
		if m.surfaces = append(m.surfaces, surface); len(m.surfaces) == 1 {
			m.node.morphs = append(m.node.morphs, m)
		}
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
	t.index(surface)
	t.version++
	return surface
}

// index files a surface under its key and its shape.
func (t *surfaceTable) index(surface *Surface) {
	drawn := surface.key.shape
	t.byKey[surface.key], t.shapes[drawn.mesh] = surface, drawn
	surface.place, drawn.surfaces = len(drawn.surfaces), append(drawn.surfaces, surface)
}

func (t *surfaceTable) unindex(surface *Surface) {
	drawn := surface.key.shape
	last := len(drawn.surfaces) - 1
	drawn.surfaces[last].place = surface.place
	drawn.surfaces[surface.place] = drawn.surfaces[last]
	drawn.surfaces[last] = nil
	if drawn.surfaces = drawn.surfaces[:last]; last == 0 {
		delete(t.shapes, drawn.mesh)
	}
	delete(t.byKey, surface.key)
}

// rekey gives a surface that has one user another mesh of the same layout.
func (t *surfaceTable) rekey(surface *Surface, key surfaceKey) {
	t.unindex(surface)
	old := surface.key.shape
	if len(old.surfaces) == 0 {
		old.mesh, t.spare = nil, old
	}
	surface.key, surface.Mesh, surface.bounds = key, key.shape.mesh, key.shape.bounds
	surface.MeshVersion++
	t.index(surface)
}

// revise tells renderers that a mesh was edited. Another layout needs other PSOs, so
// then the surfaces are replaced, under the same IDs.
func (t *surfaceTable) revise(edited *shape, replace bool) {
	edited.firstVersion = 1
	for i, surface := range edited.surfaces {
		surface.MeshVersion++
		if replace {
			twin := new(*surface)
			edited.surfaces[i], t.byID[twin.ID], t.byKey[twin.key] = twin, twin, twin
			if m := twin.key.morph; m != nil {
				m.surfaces[slices.Index(m.surfaces, surface)] = twin
			}
			t.version++
		}
	}
}

func (t *surfaceTable) release(surface *Surface) {
	surface = t.byID[surface.ID] // revise may have replaced it
	if surface.users--; surface.users > 0 {
		return
	}
	if m := surface.key.morph; m != nil {
		if m.surfaces = slices.DeleteFunc(m.surfaces, func(other *Surface) bool { return other == surface }); len(m.surfaces) == 0 {
			m.node.morphs = slices.DeleteFunc(m.node.morphs, func(other *morph) bool { return other == m })
		}
	}
	t.unindex(surface)
	t.byID[surface.ID] = nil
	t.freeIDs = append(t.freeIDs, surface.ID)
	t.version++
}
