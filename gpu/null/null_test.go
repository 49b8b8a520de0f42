package null

import (
	"bytes"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/kiln-render/kiln/gpu"
)

func TestBufferWritesAreCopiedAndChecked(t *testing.T) {
	dev := Open(Options{})
	b, err := dev.NewBuffer(gpu.VertexBuffer, 4)
	if err != nil {
		t.Fatal(err)
	}
	b.Write(1, []byte{7, 8, 9})
	if got := b.(*buffer).data; !bytes.Equal(got, []byte{0, 7, 8, 9}) || dev.End() != nil {
		t.Errorf("the buffer holds %v", got)
	}
	b.Write(2, []byte{7, 8, 9})
	if dev.End() == nil || dev.End() != nil {
		t.Error("a write past the end must fail its own batch only")
	}
}

func TestResidentFollowsRelease(t *testing.T) {
	dev := Open(Options{})
	b, err1 := dev.NewBuffer(gpu.IndexBuffer, 4)
	tex, err2 := dev.NewTexture(gpu.TextureDesc{Format: gpu.RGBA8, Width: 1, Height: 1})
	program, _, err3 := dev.SerialCompiler().Link(&gpu.ProgramDesc{})
	pipeline, err4 := dev.SerialCompiler().NewPipeline(program, &gpu.PipelineState{})
	if err := errors.Join(err1, err2, err3, err4); err != nil {
		t.Fatal(err)
	}
	if got := dev.Resident(); got != (gpu.Resident{Buffers: 1, Textures: 1, Programs: 1, Pipelines: 1}) {
		t.Errorf("resident: %+v", got)
	}
	for _, object := range []interface{ Release() }{b, b, tex, pipeline, program} {
		object.Release()
	}
	if got := dev.Resident(); got != (gpu.Resident{}) {
		t.Errorf("resident after release: %+v", got)
	}
}

func TestPrimeSleepsOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		compiler := Open(Options{BuildTime: time.Hour}).SerialCompiler()
		pipeline, err := compiler.NewPipeline(nil, &gpu.PipelineState{})
		err = errors.Join(err, compiler.Prime(pipeline), compiler.Prime(pipeline))
		if err != nil || time.Since(start) != time.Hour {
			t.Errorf("Prime took %v on the fake clock: %v", time.Since(start), err)
		}
	})
}
