package null

import (
	"bytes"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/internal/gputest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestConformance(t *testing.T) {
	gputest.RunBlind(t, func(*testing.T) gpu.Device { return Open(Options{}) })
}

func TestBufferWritesAreCopied(t *testing.T) {
	dev := Open(Options{})
	must(t, dev.Begin())
	b, err := dev.NewBuffer(gpu.StorageBuffer, 4)
	must(t, err)
	b.Write(1, []byte{7, 8, 9})
	got := make([]byte, 4)
	if must(t, dev.(gpu.Computer).ReadBuffer(b, 0, got)); !bytes.Equal(got, []byte{0, 7, 8, 9}) {
		t.Errorf("the buffer holds %v", got)
	}
}

func TestMemoryRunsOutAndComesBack(t *testing.T) {
	dev := Open(Options{Memory: 100})
	desc := gpu.TextureDesc{Format: gpu.RGBA8, Width: 4, Height: 4, Levels: 3} // 84 bytes
	must(t, dev.Begin())
	first, err := dev.NewTexture(desc)
	must(t, err)
	_, err = dev.NewBuffer(gpu.IndexBuffer, 16)
	must(t, err)
	if _, err := dev.NewBuffer(gpu.IndexBuffer, 1); !errors.Is(err, gpu.ErrOutOfMemory) {
		t.Errorf("one byte over the limit: got %v", err)
	}
	first.Release()
	_, err = dev.NewTexture(desc)
	must(t, errors.Join(err, dev.End()))
}

func TestPrimeSleepsOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		compiler := Open(Options{BuildTime: time.Hour}).SerialCompiler()
		program, _, err := compiler.Link(&gpu.ProgramDesc{})
		must(t, err)
		pipeline, err := compiler.NewPipeline(program, &gpu.PipelineState{Target: gpu.Target{Color: gpu.RGBA8}})
		err = errors.Join(err, compiler.Prime(pipeline), compiler.Prime(pipeline))
		if err != nil || time.Since(start) != time.Hour {
			t.Errorf("Prime took %v on the fake clock: %v", time.Since(start), err)
		}
	})
}
