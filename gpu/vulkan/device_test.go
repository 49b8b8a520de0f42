package vulkan

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/kiln-render/kiln/gpu"
)

func TestNoLoader(t *testing.T) {
	_, err := newInstance([]string{"libkiln-absent.so"}, Options{}, nil)
	if !errors.Is(err, ErrUnavailable) || !strings.Contains(err.Error(), "libkiln-absent.so") {
		t.Errorf("got %v", err)
	}
}

func TestNoDriver(t *testing.T) {
	absent := t.TempDir() + "/absent.json"
	t.Setenv("VK_DRIVER_FILES", absent)
	t.Setenv("VK_ICD_FILENAMES", absent)
	if _, err := OpenHeadless(Options{}); !errors.Is(err, ErrUnavailable) {
		t.Errorf("got %v", err)
	}
}

func TestARefusedGPUIsExplained(t *testing.T) {
	var log strings.Builder
	logger := slog.New(slog.NewTextHandler(&log, nil))
	software := candidate{adapter: &adapter{}, name: "software"}
	old := candidate{name: "old card", rank: 3, refusal: errors.New("has Vulkan 1.2")}
	if got, err := choose([]candidate{software, old}, logger); got != software.adapter || err != nil {
		t.Errorf("got %v, %v", got, err)
	}
	_, err := choose([]candidate{old}, logger)
	for _, text := range []string{log.String(), fmt.Sprint(err)} {
		if !strings.Contains(text, old.name) || !strings.Contains(text, old.refusal.Error()) {
			t.Errorf("%q lacks the device or the reason", text)
		}
	}
}

func TestDeviceCoherentMemoryIsNeverChosen(t *testing.T) {
	d := openDevice(t, setup{})
	d.allocator.types = slices.Clone(d.allocator.types)
	for i := range d.allocator.types {
		d.allocator.types[i].propertyFlags |= 0x40 // VK_MEMORY_PROPERTY_DEVICE_COHERENT_BIT_AMD
	}
	if _, err := d.newBuffer(bufferUsages[gpu.VertexBuffer], 4, bufferMemory); err == nil {
		t.Error("a buffer took such memory")
	}
}

// The validation layer objects to a cache that is destroyed, or left, while borrowed.
func TestMergingSparesACacheInUse(t *testing.T) {
	for _, exclusive := range []bool{false, true} {
		c := &openDevice(t, setup{baseline: true}).caches
		c.exclusive = exclusive
		borrow := func() *cache {
			borrowed, err := c.borrow()
			must(t, err)
			return borrowed
		}
		first, second := borrow(), borrow()
		if (first != second) != exclusive {
			t.Errorf("exclusive is %t, and two borrowers got %v and %v", exclusive, first, second)
		}
		c.giveBack(second)
		c.merge(c.header)
		if third := borrow(); !slices.Equal(c.made, []*cache{first, third}) || third == first {
			t.Errorf("after a merge there are %v; want the borrowed cache and a new one", c.made)
		}
		c.export()
	}
}

func TestSteadyFramesDoNotAllocate(t *testing.T) {
	for name, baseline := range map[string]bool{"pushed": false, "pooled": true} {
		t.Run(name, func(t *testing.T) {
			s := newStage(t, openDevice(t, setup{baseline: baseline}), 2)
			p, err := s.build(s.worker(t), 0)
			must(t, err)
			// Each draw needs new descriptors, and together they need several pools.
			psos := make([]pso, setsPerPool+2)
			for i := range psos {
				psos[i] = pso{Pipeline: p.Pipeline, state: s.state(0)}
				psos[i].state.Textures[0].Sampler.Mag = gpu.Filter(i % 2)
			}
			for range framesInFlight {
				s.frame(t, psos...)
			}
			if allocations := testing.AllocsPerRun(3, func() { s.frame(t, psos...) }); allocations != 0 {
				t.Errorf("a frame allocates %v times", allocations)
			}
		})
	}
}

// The suite's silence means something only if a missing barrier breaks it.
func TestValidationFindsAMissingBarrier(t *testing.T) {
	t.Setenv("KILN_GPU_DEBUG", "1")
	opened, err := OpenHeadless(Options{})
	must(t, err)
	d := opened.(*device)
	must(t, d.Begin())
	b := newBuffer(t, d, gpu.VertexBuffer, make([]byte, 16))
	b.(*buffer).written = span{}
	b.Write(0, make([]byte, 16))
	if err := d.End(); err == nil || !strings.Contains(err.Error(), "WRITE-AFTER-WRITE") {
		t.Errorf("End returned %v", err)
	}
	must(t, d.Close())
}

// lavapipe cannot be made to lose a device, so this starts from the driver's result.
func TestLostDevice(t *testing.T) {
	d := openDevice(t, setup{})
	must(t, d.Begin())
	target := newTexture(t, d, gpu.TextureDesc{Format: gpu.RGBA8, Width: 1, Height: 1, Target: true})
	_ = d.check("waiting", -4) // VK_ERROR_DEVICE_LOST
	d.BeginPass(&gpu.Pass{Color: target})
	d.EndPass()
	_, bufferErr := d.NewBuffer(gpu.VertexBuffer, 4)
	for i, err := range []error{bufferErr, target.Read(make([]byte, 4)), d.End(), d.Begin(), d.Finish(), d.Present(target, false)} {
		if !errors.Is(err, gpu.ErrDeviceLost) {
			t.Errorf("call %d returned %v", i, err)
		}
	}
}

func TestTransfersLargerThanStaging(t *testing.T) {
	d := openDevice(t, setup{})
	desc := gpu.TextureDesc{Format: gpu.RGBA8SRGB, Width: 3001, Height: 2001, Target: true}
	want := make([]byte, 4*desc.Width*desc.Height)
	_, _ = rand.NewChaCha8([32]byte{}).Read(want)
	must(t, d.Begin())
	texture := newTexture(t, d, desc)
	texture.Write(0, 0, want)
	got := make([]byte, len(want))
	must(t, texture.Read(got))
	must(t, d.End())
	if !bytes.Equal(got, want) {
		t.Error("the texture came back changed")
	}
	for key, blocks := range d.allocator.pools {
		for _, b := range blocks {
			if key.use >= uploadMemory && (b.size > maxStaging || len(blocks) > len(d.batches)) {
				t.Errorf("%d staging blocks, one of %d bytes", len(blocks), b.size)
			}
		}
	}
}

func TestMemoryIsSharedAndReturned(t *testing.T) {
	d := openDevice(t, setup{})
	blocks := func() (n int) {
		for _, pool := range d.allocator.pools {
			n += len(pool)
		}
		return n
	}
	must(t, d.Begin())
	buffers := make([]gpu.Buffer, 5000)
	for i := range buffers {
		var err error
		buffers[i], err = d.NewBuffer(gpu.UniformBuffer, 200)
		must(t, err)
	}
	must(t, d.End())
	if n := blocks(); n != 1 {
		t.Errorf("%d small buffers take %d allocations", len(buffers), n)
	}
	for _, b := range buffers {
		b.Release()
	}
	must(t, d.Finish())
	if n := blocks(); n != 0 {
		t.Errorf("%d allocations are left", n)
	}
}

// Each of these would be undefined behaviour if it reached the driver.
func TestMisuseIsAnError(t *testing.T) {
	s := newStage(t, openDevice(t, setup{baseline: true}), 2)
	p, err := s.build(s.worker(t), 0)
	must(t, err)
	inPass := func(f func()) func() {
		return func() {
			s.BeginPass(&s.pass)
			s.BindPipeline(p.Pipeline)
			s.BindMesh(&s.mesh)
			f()
			s.EndPass()
		}
	}
	for want, misuse := range map[string]func(){
		"outside a pass":        func() { s.Draw(s.instances, 0, 1) },
		"End came inside":       func() { s.BeginPass(&s.pass) },
		"no attachment":         func() { s.BeginPass(&gpu.Pass{}) },
		"not a colour target":   func() { s.BeginPass(&gpu.Pass{Color: s.pass.Depth}) },
		"Write came inside":     inPass(func() { s.block.Write(0, s.blockData) }),
		"PassBlock":             inPass(func() { s.Draw(s.instances, 0, 1) }),
		"texture slot 0":        inPass(func() { s.BindUniforms(gpu.PassBlock, s.block); s.Draw(s.instances, 0, 1) }),
		"2 instances":           inPass(func() { s.Draw(s.instances, 0, 2) }),
		"wrong kind":            inPass(func() { s.BindUniforms(gpu.PassBlock, s.instances) }),
		"the pass's own target": inPass(func() { s.BindTexture(0, s.pass.Color, gpu.Sampler{}) }),
		"was bound in a pass": func() {
			s.BeginPass(&gpu.Pass{Color: s.pass.Color})
			s.BindPipeline(p.Pipeline)
			s.EndPass()
		},
	} {
		must(t, s.Begin())
		misuse()
		if err := s.End(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		must(t, s.adapter.validation.take())
	}
}
