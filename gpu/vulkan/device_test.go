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
	"github.com/kiln-render/kiln/gpu/internal/hal"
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
	b := openDevice(t, setup{}).b
	for i := range b.allocator.memory.memoryTypes {
		b.allocator.memory.memoryTypes[i].propertyFlags |= 0x40 // VK_MEMORY_PROPERTY_DEVICE_COHERENT_BIT_AMD
	}
	if _, err := b.NewBuffer(hal.BufferDesc{Size: 4}); err == nil {
		t.Error("a buffer took such memory")
	}
}

// The validation layer objects to a cache that is destroyed, or left, while borrowed.
func TestMergingSparesACacheInUse(t *testing.T) {
	for _, exclusive := range []bool{false, true} {
		c := &openDevice(t, setup{baseline: true}).b.caches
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
func TestValidationNamesAMissingBarrier(t *testing.T) {
	t.Setenv("KILN_GPU_DEBUG", "1")
	b, err := openBackend(Options{}, setup{})
	must(t, err)
	must(t, b.Begin())
	made, err := b.NewBuffer(hal.BufferDesc{Size: 16})
	must(t, err)
	b.NameBuffer(made, "the teapot's vertices")
	b.WriteBuffer(made, 0, make([]byte, 16))
	made.(*buffer).written = span{}
	b.WriteBuffer(made, 0, make([]byte, 16))
	if err := b.End(); err == nil || !strings.Contains(err.Error(), "WRITE-AFTER-WRITE") || !strings.Contains(err.Error(), "teapot") {
		t.Errorf("End returned %v", err)
	}
	made.Destroy()
	must(t, b.Close())
}

// lavapipe cannot be made to lose a device, so this starts from the driver's result.
func TestLostDevice(t *testing.T) {
	d := openDevice(t, setup{})
	must(t, d.Begin())
	target := newTexture(t, d, gpu.TextureDesc{Format: gpu.RGBA8, Width: 1, Height: 1, Target: true})
	_ = d.b.check("waiting", -4) // VK_ERROR_DEVICE_LOST
	readErr := target.Read(make([]byte, 4))
	d.BeginPass(&gpu.Pass{Color: target})
	d.EndPass()
	for i, err := range []error{readErr, d.End(), d.Begin(), d.Finish()} {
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
	for key, blocks := range d.b.allocator.pools {
		for _, b := range blocks {
			if key.use >= uploadMemory && (b.size > maxStaging || len(blocks) > len(d.b.batches)) {
				t.Errorf("%d staging blocks, one of %d bytes", len(blocks), b.size)
			}
		}
	}
}

func TestMemoryIsSharedAndReturned(t *testing.T) {
	d := openDevice(t, setup{})
	blocks := func() (n int) {
		for _, pool := range d.b.allocator.pools {
			n += len(pool)
		}
		return n
	}
	must(t, d.Begin())
	buffers := make([]gpu.Buffer, 5000)
	for i := range buffers {
		var err error
		buffers[i], err = d.NewBuffer(gpu.UniformBuffer, 2000)
		must(t, err)
	}
	must(t, d.End())
	if n := blocks(); n != 2 {
		t.Errorf("%d small buffers take %d allocations", len(buffers), n)
	}
	for _, b := range buffers {
		b.Release()
	}
	must(t, d.Finish())
	if n := blocks(); n != 1 {
		t.Errorf("%d allocations are left; want one spare", n)
	}
}

func TestPerFrameWritesAreNotStaged(t *testing.T) {
	s := newStage(t, openDevice(t, setup{}), 2)
	p, err := s.build(s.worker(t), 0)
	must(t, err)
	must(t, s.Begin())
	s.block = newBuffer(t, s, gpu.UniformBuffer|gpu.PerFrame, s.blockData)
	must(t, s.End())
	for range 2 * framesInFlight {
		must(t, s.Begin())
		s.draw(p)
		s.draw(p) // This write finds the buffer in use.
		if staged := s.b.batch().staged; staged != 0 {
			t.Errorf("%d bytes were staged", staged)
		}
		must(t, s.End())
	}
}

// lavapipe cannot be made to run out, so this starts from the driver's result.
func TestALackOfMemoryFreesWhatWasReleased(t *testing.T) {
	b := openDevice(t, setup{}).b
	must(t, b.Begin())
	made, err := b.NewBuffer(hal.BufferDesc{Size: 4})
	must(t, err)
	b.WriteBuffer(made, 0, make([]byte, 4))
	block := made.(*buffer).memory.block
	made.Destroy()
	if block.empty() {
		t.Fatal("a buffer was freed while a command used it")
	}
	lack := check("allocating", -2) // VK_ERROR_OUT_OF_DEVICE_MEMORY
	if !b.reclaimed(lack) || !block.empty() || b.reclaimed(lack) {
		t.Error("want the buffer freed, and then nothing more to try")
	}
	must(t, b.End())
}
