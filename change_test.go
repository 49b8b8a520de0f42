package kiln_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"log/slog"
	"strings"
	"testing"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/hlms/pbs"
	"github.com/kiln-render/kiln/scene"
)

func painted(texture *hlms.Texture) *hlms.Datablock {
	m := pbs.Default()
	m.BaseColorMap.Texture = texture
	return m.Datablock()
}

func TestAnEditTakesEffectOnlyWithChanged(t *testing.T) {
	r := newRig(t, kiln.Options{NoPrediction: true})
	d := marked("before")
	node, _ := r.add(d, 0, 0, 100) // out of view, so that it is hashed after the edit
	r.frame()
	d.Pieces["custom_ps_functions"], d.Refracts = "// edited\n", true
	d.Textures = append(d.Textures, hlms.TextureBinding{Name: "extra", Texture: checker(4, 4, true, red, green)})
	check(t, r.Scene().SetTranslation(node, mgl32.Vec3{}))
	if !r.drew("// before") {
		t.Error("half of an edit took effect without Changed")
	}
	d.Changed()
	if !r.drew("// edited") {
		t.Error("the edit did not take effect with Changed")
	}
}

func TestAReusedSurfaceIDDrawsTheNewMaterial(t *testing.T) {
	r := newRig(t, kiln.Options{})
	for _, name := range []string{"// first", "// second", "// third"} {
		node, _ := r.add(marked(name), 0, 0, 0)
		for frame := range 2 { // the second keeps its command buffer
			if !r.drew(name) {
				t.Errorf("%q is not drawn in frame %d", name, frame)
			}
		}
		check(t, r.Scene().RemoveNode(node))
	}
}

func TestIdleMeansThatThePictureIsCurrent(t *testing.T) {
	r := newRig(t, kiln.Options{})
	d := marked("paint")
	r.add(d, 0, 0, 0)
	r.settle()
	if d.SetUniform("roughness", mgl32.Vec4{0.2}); r.Idle() {
		t.Error("idle after a datablock has changed")
	}
	r.settle()
	r.add(marked("warm"), 2, 0, 0)
	if check(t, r.WarmUp(t.Context(), kiln.WarmUpOptions{})); r.Idle() {
		t.Error("idle after a warm-up, with an item that no frame has shown")
	}
	r.settle()

	defer r.device.Hold("slow")()
	r.add(marked("slow"), -2, 0, 0)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := r.Frame(ctx, 0); !errors.Is(err, context.Canceled) || r.Idle() {
		t.Errorf("a cancelled frame gave %v, and Idle %v", err, r.Idle())
	}
}

func TestAMendedDatablockIsNoLongerAFailure(t *testing.T) {
	r := newRig(t, kiln.Options{})
	d, other := marked(""), marked("")
	d.Type, other.Type = "Toon", "Clay"
	_, item := r.add(d, 0, 0, 0)
	node, _ := r.add(other, 2, 0, 0)
	result := make(chan error, 1)
	go func() { result <- r.Await(t.Context(), item) }()
	r.until("Await returns", func(kiln.FrameStats) bool { return len(result) > 0 })
	if err := <-result; err == nil || !strings.Contains(err.Error(), "Toon") {
		t.Errorf("Await = %v, want the unknown type", err)
	}
	if failures := r.Failures(); len(failures) != 2 {
		t.Errorf("failures = %v, want both nameless materials", failures)
	}

	d.Type = pbs.Default().Datablock().Type
	d.Changed()
	check(t, r.Scene().RemoveNode(node))
	check(t, r.WarmUp(t.Context(), kiln.WarmUpOptions{}))
}

func TestOneCauseIsLoggedOnce(t *testing.T) {
	var log bytes.Buffer
	r := newRig(t, kiln.Options{Logger: slog.New(slog.NewTextHandler(&log, nil))})
	r.device.Fail("broken")
	for i := range 3 {
		r.add(marked(fmt.Sprint("broken ", i)), 0, 0, 0)
	}
	r.frame()
	if logged := strings.Count(log.String(), "cannot be drawn"); logged != 1 || len(r.Failures()) != 3 {
		t.Errorf("%d failures, want 3 and one line in the log:\n%s", len(r.Failures()), &log)
	}
}

func TestTheFirstFrameHasALastRungForLinesAndPoints(t *testing.T) {
	// More workers than builds can be held: the two materials, and each ubershader.
	r := newRig(t, kiln.Options{Threads: 12, Settings: kiln.Settings{Policy: kiln.Fallback}})
	defer r.device.Hold("baseColorMap")()
	node, err := r.Scene().AddNode(scene.Node{}, scene.At(0, 0, 0))
	check(t, err)
	for _, topology := range []gpu.Topology{gpu.Lines, gpu.Points} {
		mesh := &scene.Mesh{Vertices: square.Vertices, Indices: square.Indices, Topology: topology}
		_, err = r.Scene().AddItem(node, mesh, painted(checker(4, 4, true, red, green)), scene.ItemOptions{})
		check(t, err)
	}
	if stats := r.frame(); stats.Instances != 2 {
		t.Errorf("stats = %+v, want both drawn", stats)
	}
}

// stuck returns a texture whose decoding begins with a send on started, and ends after release is closed.
func stuck(started chan<- struct{}, release <-chan struct{}) *hlms.Texture {
	texture := checker(128, 128, true, red, green)
	decode := texture.Decode
	texture.Decode = func() (image.Image, error) {
		started <- struct{}{}
		<-release
		return decode()
	}
	return texture
}

func TestTexturesInViewGoAheadOfPredictedOnes(t *testing.T) {
	const predicted = 200 // more than decode at once
	r := newRig(t, kiln.Options{})
	started, release := make(chan struct{}, predicted), make(chan struct{})
	for range predicted {
		r.add(painted(stuck(started, release)), 0, 0, 100)
	}
	visible, ahead := checker(128, 128, true, red, green), 0
	decode := visible.Decode
	visible.Decode = func() (image.Image, error) {
		ahead = len(started)
		close(release)
		return decode()
	}
	r.add(painted(visible), 0, 0, 0)
	if stats := r.frame(); stats.Instances != 1 || ahead == predicted {
		t.Errorf("stats = %+v, and %d textures went first", stats, ahead)
	}
}

func TestATextureMayGoAndReturnWhileItDecodes(t *testing.T) {
	r := newRig(t, withPolicy(kiln.Skip))
	r.frame()
	started, release := make(chan struct{}, 2), make(chan struct{})
	d := painted(stuck(started, release))
	node, _ := r.add(d, 0, 0, 0)
	r.frame()
	<-started
	check(t, r.Scene().RemoveNode(node))
	r.frame()
	r.add(d, 0, 0, 0)
	r.frame()
	close(release)
	r.settle()
	if !r.drew("baseColorMap") { // and the rig checks that nothing is left on the device
		t.Error("the item is not drawn")
	}
}
