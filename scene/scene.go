package scene

import (
	"errors"
	"sync"
	"sync/atomic"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/kiln-render/kiln/gpu"
)

var (
	// ErrStaleHandle reports a node, item or instance that was removed, or that
	// belongs to another scene.
	ErrStaleHandle = errors.New("scene: stale handle")
	// ErrInvalid reports a transform, mesh, model or other argument that cannot be used.
	ErrInvalid = errors.New("scene: invalid")
)

const (
	pageSize = 1024
	// none ends a linked list of nodes or items.
	none = ^uint32(0)
)

// Scene is a hierarchy of nodes and what is attached to them. Make one with [New].
type Scene struct {
	nodes      []*nodePage
	nodeSlots  uint32 // ever used
	freeNode   uint32
	dirtyPages []*nodePage

	items     []*itemPage
	itemSlots uint32
	freeItem  uint32
	summaries []pageSummary // one for each page of items
	bounds    Box

	// origin is what world matrices, bounds, joints and placed lights are relative to.
	origin mgl64.Vec3
	pinned bool
	// aboveRoot takes the world to there. Past far from it, a branch needs doubles,
	// and anyFar says that one has.
	aboveRoot affine64
	far       float32
	anyFar    atomic.Bool

	// A slot's generation is even while it is live. Each scene starts at its
	// own, so as to tell another scene's handles from its own.
	firstGeneration uint32

	surfaces surfaceTable

	lights, cameras    []*attachment
	placedLights       []PlacedLight
	worldLights        []PlacedLight // unless the origin is zero
	attachmentsChanged bool

	// instances gives each the number of its Add.
	instances      map[*Instance]uint64
	instancesAdded uint64

	rigs    map[*Model]*rig
	playing []*Instance
	poses   poses

	dirtyMorphs   []*morph
	skins         []*skin
	dirtySkins    []*skin
	skinsRemoved  bool
	joints        []gpu.Instance
	jointsVersion uint64

	changed        bool // since the last refresh, besides dirtyPages
	version        uint64
	updatedVersion uint64 // as of the last Update

	// refreshing lets methods that only read catch up with a change, from several goroutines.
	refreshing sync.Mutex

	update updater
	queue  changeQueue
	rays   rayState
}

var sceneCount atomic.Uint32

// New returns a scene that has only its root.
func New() *Scene {
	const goldenRatio = 0x9e3779b9 // spreads the scenes evenly over the generations
	s := &Scene{
		freeNode: none, freeItem: none, bounds: emptyBox(), version: 1, far: farthest,
		aboveRoot: affine64{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}},
		instances: map[*Instance]uint64{}, rigs: map[*Model]*rig{},
		firstGeneration: sceneCount.Add(1) * goldenRatio << 1,
	}
	s.updatedVersion = s.version
	s.update.bind(s)
	root, _ := s.nodeAt(s.allocateNode())
	root.generation[0] = 0
	root.reset(0, none, At(0, 0, 0))
	root.world[0] = identity()
	return s
}

// Version rises whenever anything in the scene that affects drawing changed. It
// is valid after [Scene.Update]. Datablocks have versions of their own.
func (s *Scene) Version() uint64 { return s.version }

// Busy reports whether another frame could look different: changes are queued
// or await [Scene.Update], or an animation is playing.
func (s *Scene) Busy() bool {
	return s.pending() || s.version != s.updatedVersion || len(s.playing) > 0 || s.queue.waiting.Load()
}

// Bounds returns the world box around the items that are not hidden.
func (s *Scene) Bounds() Box { return s.BoundsFrom(mgl64.Vec3{}) }

// BoundsFrom is [Scene.Bounds] relative to a point of the world.
func (s *Scene) BoundsFrom(origin mgl64.Vec3) Box {
	s.refresh(nil)
	return s.bounds.moved(s.origin.Sub(origin))
}

func (s *Scene) pending() bool { return s.changed || len(s.dirtyPages) > 0 }
