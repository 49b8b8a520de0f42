package residency

import (
	"bytes"
	"context"
	"errors"
	"image"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/null"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/internal/schedule"
	"github.com/kiln-render/kiln/pso"
	"github.com/kiln-render/kiln/scene"
)

const mib = 1 << 20

// meter keeps its own account of what a device holds.
type meter struct {
	gpu.Device
	mu sync.Mutex
	// limit, unless 0, is the memory that textures and buffers share.
	limit, textureBytes, bufferBytes, peak int64
	made, largestWrite                     int
}

type meteredTexture struct {
	gpu.Texture
	meter *meter
	desc  gpu.TextureDesc
}

type meteredBuffer struct {
	gpu.Buffer
	meter *meter
	data  []byte
}

func (m *meter) charge(account *int64, bytes int64) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if bytes > 0 && m.limit > 0 && m.textureBytes+m.bufferBytes+bytes > m.limit {
		return errors.New("no memory left")
	}
	if *account += bytes; bytes > 0 {
		m.made++
	}
	m.peak = max(m.peak, m.textureBytes)
	return nil
}

func (m *meter) NewTexture(desc gpu.TextureDesc) (gpu.Texture, error) {
	if err := m.charge(&m.textureBytes, textureBytes(desc)); err != nil {
		return nil, err
	}
	made, err := m.Device.NewTexture(desc)
	return &meteredTexture{made, m, desc}, err
}

func (t *meteredTexture) Write(level, row int, rows []byte) {
	t.meter.largestWrite = max(t.meter.largestWrite, len(rows))
	t.Texture.Write(level, row, rows)
}

func (t *meteredTexture) Release() {
	_ = t.meter.charge(&t.meter.textureBytes, -textureBytes(t.desc))
	t.Texture.Release()
}

func (m *meter) NewBuffer(kind gpu.BufferKind, size int) (gpu.Buffer, error) {
	if err := m.charge(&m.bufferBytes, int64(size)); err != nil {
		return nil, err
	}
	made, err := m.Device.NewBuffer(kind, size)
	return &meteredBuffer{made, m, make([]byte, size)}, err
}

func (b *meteredBuffer) Write(offset int, data []byte) {
	b.meter.largestWrite = max(b.meter.largestWrite, len(data))
	copy(b.data[offset:], data)
	b.Buffer.Write(offset, data)
}

func (b *meteredBuffer) Release() {
	_ = b.meter.charge(&b.meter.bufferBytes, -int64(len(b.data)))
	b.Buffer.Release()
}

type noShaders struct{ pso.Generator }

func (noShaders) Attach(int) {}

type rig struct {
	*Set
	t       *testing.T
	meter   *meter
	logged  bytes.Buffer
	decodes atomic.Int32
	// quad is one unit across, and so are its UVs.
	quad *Mesh
}

func newRig(t *testing.T, o Options) *rig {
	r := &rig{t: t, meter: &meter{Device: null.Open(null.Options{})}}
	r.open(r.meter, o)
	return r
}

func (r *rig) open(device gpu.Device, o Options) {
	pool, err := pso.New(device, noShaders{}, pso.Options{})
	r.must(err)
	scheduler := schedule.New(pool)
	r.Set = New(device, scheduler, slog.New(slog.NewTextHandler(&r.logged, nil)))
	r.Configure(o)
	r.quad = r.Mesh(quad(1))
	r.must(device.Begin())
	r.t.Cleanup(func() {
		r.Close()
		scheduler.Close(context.Background())
		r.must(device.End())
		if left := device.Resident(); left.Textures+left.Buffers > 0 || r.used != 0 {
			r.t.Errorf("after Close the device holds %+v, and %d bytes are on account", left, r.used)
		}
	})
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) warnings(text string) int { return strings.Count(r.logged.String(), text) }

func quad(uvScale float32) *scene.Mesh {
	m := &scene.Mesh{Name: "quad", Indices: []uint32{0, 1, 2, 2, 1, 3}}
	for i := range 4 {
		x, y := float32(i%2), float32(i/2)
		m.Vertices = append(m.Vertices, gpu.Vertex{Position: mgl32.Vec3{x, y, 0}, UV: mgl32.Vec2{x * uvScale, y * uvScale}})
	}
	return m
}

var blank = make([]byte, 4*1025*1025)

func (r *rig) texture(width, height int) *hlms.Texture {
	return &hlms.Texture{Name: "picture", Width: width, Height: height, Decode: func() (image.Image, error) {
		r.decodes.Add(1)
		return &image.NRGBA{Pix: blank, Stride: 4 * width, Rect: image.Rect(0, 0, width, height)}, nil
	}}
}

func mapped(t *hlms.Texture) *hlms.Datablock {
	d := &hlms.Datablock{Textures: []hlms.TextureBinding{{Name: "map", Texture: t}}}
	d.SetUniform("mapU", mgl32.Vec4{1, 0})
	d.SetUniform("mapV", mgl32.Vec4{0, 1})
	return d
}

func (r *rig) maps(count, side int) (list []*Maps) {
	for range count {
		list = append(list, r.Maps(mapped(r.texture(side, side))))
	}
	return list
}

// ask starts a frame that shows each of the maps so many pixels across.
func (r *rig) ask(pixels float32, view ...*Maps) {
	r.t.Helper()
	for _, m := range view {
		m.Need(r.quad, Footprint{Pixels: pixels * pixels, Zoom: pixels})
	}
	r.must(r.Plan())
}

// finish ends a frame once nothing is left to load.
func (r *rig) finish() {
	r.t.Helper()
	r.until(func() bool { return false })
	r.FinishFrame()
}

func (r *rig) until(done func() bool) {
	r.t.Helper()
	r.must(r.scheduler.AwaitLoads(r.t.Context(), done))
}

// show is a whole frame that waits.
func (r *rig) show(pixels float32, view ...*Maps) {
	r.t.Helper()
	r.ask(pixels, view...)
	r.finish()
	for i, m := range view {
		if !m.Sharp() {
			r.t.Fatalf("maps %d are at level %d, and were granted %d", i, m.uses[0].level, m.uses[0].enough)
		}
	}
}

// side returns the width on the device, or 0.
func side(m *Maps) int {
	if t, ok := m.At(0).(*meteredTexture); ok {
		return t.desc.Width
	}
	return 0
}

type memoryStore struct{ records sync.Map }

func (s *memoryStore) Get(_ pso.Layer, key pso.Key) ([]byte, bool) {
	data, ok := s.records.Load(key)
	if !ok {
		return nil, false
	}
	return data.([]byte), true
}
func (s *memoryStore) Put(_ pso.Layer, key pso.Key, data []byte) { s.records.LoadOrStore(key, data) }
func (s *memoryStore) Drop(_ pso.Layer, key pso.Key)             { s.records.Delete(key) }
