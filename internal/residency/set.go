// Package residency keeps meshes and textures on the device.
//
// Each frame, its users say what is in view and how large, with Need. [Set.Plan]
// then grants each texture a finest level, within the budget, and has the
// scheduler load what is missing. A texture that lacks its finer levels is a
// smaller texture of the same [gpu.TextureShape], so levels select no PSO.
//
// Everything here belongs to the render thread, between the device's Begin and
// End, except where noted.
package residency

import (
	"cmp"
	"log/slog"
	"slices"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/internal/schedule"
	"github.com/kiln-render/kiln/pso"
	"github.com/kiln-render/kiln/scene"
)

const (
	// uploadChunk is small enough to copy in a fraction of a frame's upload budget.
	uploadChunk = 512 << 10
	// unknownMemory is assumed of a device that does not say what it has.
	unknownMemory = 2 << 30
	// retryFrames is the pause after a failure for which no room could be made.
	retryFrames = 60
)

// Options configure a [Set].
type Options struct {
	// TextureBudget is in bytes. Zero means half of the device's memory.
	TextureBudget int64
	// Store keeps small levels between runs. It may be nil.
	Store pso.Store
	// Serial keeps every call to the device on the render thread.
	Serial bool
}

// Footprint is the size of a surface on screen. The zero value says that it was
// not measured, and asks for every level.
type Footprint struct {
	// Pixels is what its items cover, and Zoom the most pixels that one unit of
	// its mesh spans.
	Pixels, Zoom float32
}

// Set holds one device's meshes and textures.
type Set struct {
	// MipBias and Anisotropy are how frames read maps, and so which levels they need.
	MipBias    float32
	Anisotropy uint8

	device    gpu.Device
	scheduler *schedule.Scheduler
	log       *slog.Logger
	archive   *archive
	uploader  uploader
	sizes     sizes

	meshes     map[*scene.Mesh]*Mesh
	idleMeshes grace[*Mesh]

	// An image has a texture for each meaning of its alpha.
	textures     map[*hlms.Texture][]*texture
	idleTextures grace[*texture]
	// asked holds the textures that have been wanted or needed.
	asked []*texture
	// inUse is what the textures that have users would take, whole.
	inUse int64
	// pictures have replaced the images of some textures.
	pictures *pictures
	plan
	room
	pressure

	// frame advances when the next one first says what it needs, so that what
	// was in view stays so while uploads go on between frames.
	frame    int
	finished bool
}

// New returns an empty set.
func New(device gpu.Device, scheduler *schedule.Scheduler, log *slog.Logger) *Set {
	s := &Set{
		device: device, scheduler: scheduler, log: log, frame: 1,
		meshes: map[*scene.Mesh]*Mesh{}, textures: map[*hlms.Texture][]*texture{}, pictures: new(pictures),
	}
	s.jobs = map[*job]struct{}{}
	s.evictor = schedule.Load{Light: true, Upload: s.makeRoom}
	s.Configure(Options{})
	return s
}

// Configure comes before the first use.
func (s *Set) Configure(o Options) {
	s.budget = cmp.Or(o.TextureBudget, cmp.Or(s.device.Caps().Memory, unknownMemory)/2)
	s.configured = s.budget
	s.archive, s.uploader.open, s.sizes.open = newArchive(o.Store), nil, nil
	features := gpu.FeaturesOf(s.device)
	if features.Has(gpu.Streaming) && !o.Serial {
		s.uploader.open = s.device.(gpu.Streamer).NewUploader
	}
	if features.Has(gpu.SizePriming) && !o.Serial {
		s.sizes.open, s.sizes.loads = s.device.NewCompiler, map[sampling]*schedule.Load{}
	}
}

func (s *Set) startFrame() {
	if s.finished {
		s.finished = false
		s.frame++
	}
}

// FinishFrame frees what has gone unused for long enough.
func (s *Set) FinishFrame() {
	s.startFrame()
	s.finished = true
	s.uploader.releaseOrphans()
	s.regainBudget()
	s.idleMeshes.expire(s.frame)
	s.idleTextures.expire(s.frame)
	if len(s.asked) > 2*len(s.textures) {
		s.asked = slices.DeleteFunc(s.asked, func(t *texture) bool { return t.freed })
	}
}

// Measures reports whether zooms could change which levels are granted. It turns true
// well before the budget is reached, since a frame may add textures after asking.
func (s *Set) Measures() bool { return s.inUse > s.budget/2 }

// Average returns a texture's mean linear colour, once that is known.
func (s *Set) Average(source *hlms.Texture) (mgl32.Vec4, bool) {
	for _, t := range s.textures[source] {
		if t.small != nil {
			return t.average, true
		}
	}
	return mgl32.Vec4{}, false
}

// Memory returns the bytes that textures take on the device, with those set aside
// for the ones on their way, and the budget.
func (s *Set) Memory() (used, budget int64) { return s.used, s.budget }

// Close frees everything.
func (s *Set) Close() {
	s.uploader.stop()
	s.uploader.releaseOrphans()
	s.sizes.stop()
	s.pictures.forgetAll()
	s.scheduler.Cancel(&s.evictor)
	for j := range s.jobs {
		j.abandon()
	}
	for _, copies := range s.textures {
		for _, t := range slices.Clone(copies) {
			t.free()
		}
	}
	for _, m := range s.meshes {
		m.free()
	}
}
