package device

import (
	"errors"
	"image"
	"slices"
	"testing"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/internal/hal"
)

// recorder is a back end that lists what reaches it. The calls that it lacks panic.
type recorder struct {
	hal.Backend
	hal.Compiler
	info  hal.Info
	calls []string
	cache []byte
}

type recorded struct {
	to   *recorder
	kind string
}

func (o *recorded) Destroy()         { o.to.note(o.kind) }
func (o *recorded) Usage() hal.Usage { return hal.Usage{} }

func (r *recorder) note(call string) { r.calls = append(r.calls, call) }

func (r *recorder) take() []string {
	calls := slices.Clone(r.calls)
	r.calls = r.calls[:0]
	return calls
}

func (r *recorder) Info() *hal.Info              { return &r.info }
func (r *recorder) SerialCompiler() hal.Compiler { return r }
func (r *recorder) Claim() error                 { return nil }
func (r *recorder) Begin() error                 { return nil }
func (r *recorder) End() error                   { return nil }
func (r *recorder) Close() error                 { return nil }
func (r *recorder) LoadCache(data []byte)        { r.cache = data }
func (r *recorder) SaveCache() []byte            { return r.cache }
func (r *recorder) BeginPass(*hal.Pass)          {}
func (r *recorder) EndPass()                     {}

func (r *recorder) SetViewport(image.Rectangle)               { r.note("viewport") }
func (r *recorder) SetRaster(gpu.Raster)                      { r.note("raster") }
func (r *recorder) BindPipeline(hal.Pipeline)                 { r.note("pipeline") }
func (r *recorder) BindUniforms(gpu.Block, hal.Buffer)        { r.note("uniforms") }
func (r *recorder) BindTexture(int, hal.Texture, gpu.Sampler) { r.note("texture") }
func (r *recorder) BindMesh(*hal.Mesh)                        { r.note("mesh") }
func (r *recorder) Draw(hal.Buffer, int, int)                 { r.note("draw") }

func (r *recorder) NewBuffer(hal.BufferDesc) (hal.Buffer, error) { return &recorded{r, "buffer"}, nil }

func (r *recorder) NewTexture(gpu.TextureDesc) (hal.Texture, error) {
	return &recorded{r, "texture"}, nil
}

func (r *recorder) Link(*hal.ProgramDesc) (hal.Program, []byte, error) {
	return &recorded{r, "program"}, []byte("code\nand more"), nil
}

func (r *recorder) Restore(desc *hal.ProgramDesc, binary []byte) (hal.Program, error) {
	r.calls = slices.Concat(r.calls, []string{desc.Name, string(binary)}, desc.Bindings[hal.StorageBlock])
	return &recorded{r, "program"}, nil
}

func (r *recorder) NewPipeline(hal.Program, *gpu.PipelineState) (hal.Pipeline, error) {
	return &recorded{r, "pipeline"}, nil
}

// rig is a device in a batch, with what a draw needs.
type rig struct {
	*Device
	backend  *recorder
	pass     gpu.Pass
	program  gpu.Program
	pipeline gpu.Pipeline
	mesh     gpu.Mesh
	uniforms gpu.Buffer
	texture  gpu.Texture
}

func newRig(t testing.TB, fingerprint string) *rig {
	backend := &recorder{info: hal.Info{AnyThread: true, Caps: gpu.Caps{Fingerprint: fingerprint, MaxTextureSize: 8, Features: gpu.StorageBuffers}}}
	r := &rig{Device: New(backend), backend: backend}
	errs := [8]error{r.Begin()}
	r.pass.Color, errs[1] = r.NewTexture(gpu.TextureDesc{Format: gpu.RGBA8, Width: 2, Height: 2, Target: true})
	r.texture, errs[2] = r.NewTexture(gpu.TextureDesc{Format: gpu.RGBA8, Width: 1, Height: 1})
	r.mesh.Vertices, errs[3] = r.NewBuffer(gpu.VertexBuffer, 256)
	r.mesh.Indices, errs[4] = r.NewBuffer(gpu.IndexBuffer, 12)
	r.uniforms, errs[5] = r.NewBuffer(gpu.UniformBuffer, 16)
	r.program, _, errs[6] = r.serial.Link(&gpu.ProgramDesc{})
	r.pipeline, errs[7] = r.serial.NewPipeline(r.program, &gpu.PipelineState{})
	if err := errors.Join(errs[:]...); err != nil {
		t.Fatal(err)
	}
	r.mesh.IndexCount = 3
	return r
}

func (r *rig) draw(sampler gpu.Sampler) {
	r.SetRaster(gpu.Raster{})
	r.BindPipeline(r.pipeline)
	r.BindUniforms(gpu.MaterialBlock, r.uniforms)
	r.BindTexture(0, r.texture, sampler)
	r.BindMesh(&r.mesh)
	r.Draw(r.mesh.Vertices, 0, 1)
}

func (r *rig) expect(t *testing.T, what string, want ...string) {
	t.Helper()
	if got := r.backend.take(); !slices.Equal(got, want) || r.err != nil {
		t.Errorf("%s: the back end got %q, want %q (%v)", what, got, want, r.err)
	}
}

func TestOnlyChangesReachTheBackEnd(t *testing.T) {
	r := newRig(t, "")
	for range 2 {
		r.BeginPass(&r.pass)
		r.draw(gpu.Sampler{})
		r.expect(t, "a pass's first draw", "viewport", "raster", "pipeline", "uniforms", "texture", "mesh", "draw")
		r.SetViewport(0, 0, 2, 2)
		r.draw(gpu.Sampler{})
		r.expect(t, "the same again", "draw")
		r.mesh.ShortIndices = !r.mesh.ShortIndices
		r.draw(gpu.Sampler{WrapU: gpu.Clamp})
		r.expect(t, "another sampler, and a mesh changed in place", "texture", "mesh", "draw")
		r.SetViewport(2, 0, 1, 1)
		r.draw(gpu.Sampler{WrapU: gpu.Clamp})
		r.expect(t, "outside the target")
		r.EndPass()
	}
}

func TestAPassAllocatesNothing(t *testing.T) {
	r := newRig(t, "")
	r.pass.Reads = []gpu.Texture{r.texture}
	if count := testing.AllocsPerRun(10, func() {
		r.backend.calls = r.backend.calls[:0]
		r.BeginPass(&r.pass)
		r.draw(gpu.Sampler{})
		r.EndPass()
	}); count != 0 || r.err != nil {
		t.Errorf("%v allocations (%v)", count, r.err)
	}
}

func TestObjectsAreDestroyedOnceAndInOrder(t *testing.T) {
	r := newRig(t, "")
	r.BeginPass(&r.pass)
	r.backend.take()
	r.program.Release()
	r.uniforms.Release()
	r.uniforms.Release()
	_, _ = r.NewBuffer(gpu.IndexBuffer, 4)
	r.expect(t, "inside a pass")
	r.EndPass()
	_ = r.End()
	r.expect(t, "while the program has a pipeline", "buffer")
	r.pipeline.Release()
	_ = r.Begin()
	r.expect(t, "after the pipeline's release", "pipeline", "program")
	_ = r.Close()
	slices.Sort(r.backend.calls)
	r.expect(t, "at Close", "buffer", "buffer", "buffer", "texture", "texture")
}

func TestOnlyThisDriversIntactBytesReachIt(t *testing.T) {
	r, other := newRig(t, "driver 1"), newRig(t, "driver 2")
	_, binary, _ := r.serial.Link(&gpu.ProgramDesc{Name: "two\nlines", Buffers: []string{"Data"}})
	r.backend.cache = []byte("pipelines")
	cache := r.PipelineCache()
	r.backend.cache = nil

	refuses := func(d *rig, binary, cache []byte) bool {
		_, err := d.serial.Restore(binary, nil)
		d.LoadPipelineCache(cache)
		return errors.Is(err, gpu.ErrStaleBinary) && d.backend.cache == nil
	}
	if !refuses(other, binary, cache) {
		t.Error("another driver got them")
	}
	for i := range binary {
		binary, cache := slices.Clone(binary), slices.Clone(cache)
		binary[i]++
		if cache[i%len(cache)]++; !refuses(r, binary, cache) || !refuses(r, binary[:i], nil) {
			t.Errorf("damage at byte %d got through", i)
		}
	}
	if refuses(r, binary, cache) || string(r.backend.cache) != "pipelines" {
		t.Errorf("the cache came back as %q", r.backend.cache)
	}
	r.expect(t, "Restore", "two\nlines", "code\nand more", "Data")
}

func TestSamplersLoseWhatIsOfNoUse(t *testing.T) {
	full := filtering{mipmapped: true, linear: true, anisotropy: 8}
	for _, c := range []struct {
		texture    filtering
		give, want gpu.Sampler
	}{
		{full, gpu.Sampler{Anisotropy: 16}, gpu.Sampler{Anisotropy: 8}},
		{full, gpu.Sampler{Anisotropy: 1}, gpu.Sampler{}},
		{full, gpu.Sampler{Mag: gpu.Nearest, Anisotropy: 4}, gpu.Sampler{Mag: gpu.Nearest}},
		{filtering{linear: true, anisotropy: 8}, gpu.Sampler{Anisotropy: 4}, gpu.Sampler{Mip: gpu.NoMipmaps}},
		{filtering{mipmapped: true}, gpu.Sampler{}, gpu.Sampler{Min: gpu.Nearest, Mag: gpu.Nearest, Mip: gpu.Nearest}},
		{filtering{mipmapped: true}, gpu.Sampler{Compare: true}, gpu.Sampler{Compare: true}},
	} {
		if got := c.texture.apply(c.give); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

// BenchmarkRedundantDraw is a draw whose five binds change nothing.
func BenchmarkRedundantDraw(b *testing.B) {
	r := newRig(b, "")
	r.BeginPass(&r.pass)
	for b.Loop() {
		r.backend.calls = r.backend.calls[:0]
		r.draw(gpu.Sampler{})
	}
}
