package hlms_test

import (
	"reflect"
	"runtime"
	"testing"
	"testing/fstest"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/hlms/template"
)

func TestComputeRequest(t *testing.T) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	h := must(hlms.New(hlms.Options{Types: []hlms.Type{{Name: "Job", Templates: template.Folder{FS: fstest.MapFS{
		"ComputeShader_cs.glsl": {Data: []byte("side @value( side ) @insertpiece( shared ).")},
		"Shared_piece_cs.glsl":  {Data: []byte("@piece( shared )and more@end")},
	}}}}}))
	pass := hlms.Pass{Compute: true, Images: []gpu.ImageSlot{{Name: "image"}}, Buffers: []string{"Counts"}}
	passHash := must(h.HashPass(&pass, nil))
	job := must(h.HashRenderable(hlms.Renderable{Datablock: &hlms.Datablock{
		Type: "Job", Properties: map[string]int32{"side": 8}, Blendblock: hlms.AlphaBlend(),
	}}))
	request := must(h.Merge(passHash, job))
	if want := (gpu.PipelineState{Compute: true, Images: pass.Images, Buffers: pass.Buffers}); !reflect.DeepEqual(request.State, want) {
		t.Errorf("the state is %+v", request.State)
	}

	generator := must(h.Load())
	generator.Attach(0)
	if text, err := generator.Generate(0, request); err != nil || text != [2]string{"side 8 and more."} {
		t.Errorf("the text is %q, %v", text, err)
	}

	pass.Images[0].Shape.Format = gpu.R32F
	if again, _ := h.HashPass(&pass, passHash); again == passHash {
		t.Error("another image format kept the hash")
	}
}
