package kiln_test

import (
	"context"
	"errors"
	"image"
	"slices"
	"strings"
	"testing"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/hlms/pbs"
	"github.com/kiln-render/kiln/internal/spy"
	"github.com/kiln-render/kiln/scene"
)

func withPolicy(policy kiln.Policy) kiln.Options {
	return kiln.Options{Settings: kiln.Settings{Policy: policy}, NoPrediction: true}
}

func TestNothingExecutesBeforeTheGate(t *testing.T) {
	r := newRig(t, withPolicy(kiln.Wait))
	r.add(marked("quick"), -2, 0, 0)
	r.frame()
	r.device.Take()

	release := r.device.Hold("slow")
	r.add(marked("slow one"), 0, 0, 0)
	r.add(marked("slow two"), 2, 0, 0)
	early := make(chan []spy.Draw, 1)
	go func() {
		r.device.AwaitHeld(2) // both at once, on two workers
		draws, _ := r.device.Take()
		early <- draws
		release()
	}()
	stats := r.frame()
	if draws := <-early; len(draws) > 0 {
		t.Errorf("%d draws reached the device while builds were pending", len(draws))
	}
	if stats.Instances != 3 || stats.Wait == 0 {
		t.Errorf("stats = %+v, want 3 items after a wait", stats)
	}
}

func TestGateIgnoresPSOsThatTheFrameDoesNotUse(t *testing.T) {
	r := newRig(t, kiln.Options{})
	r.add(marked("seen"), 0, 0, 0)
	r.frame()
	defer r.device.Hold("unseen")()
	r.add(marked("unseen"), 0, 0, 100)
	r.frame()
	r.device.AwaitHeld(1) // it was predicted
	if stats := r.frame(); stats.Instances != 1 || stats.Wait != 0 {
		t.Errorf("stats = %+v, want one item and no wait", stats)
	}
}

func TestCancellingEndsTheWait(t *testing.T) {
	r := newRig(t, withPolicy(kiln.Wait))
	release := r.device.Hold("slow")
	r.add(marked("slow"), 0, 0, 0)
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		r.device.AwaitHeld(1)
		cancel()
	}()
	if _, err := r.Frame(ctx, 0); !errors.Is(err, context.Canceled) {
		t.Errorf("Frame = %v, want context.Canceled", err)
	}
	release()
	if stats := r.frame(); stats.Instances != 1 {
		t.Errorf("the next frame drew %d items, want 1", stats.Instances)
	}
}

func TestPendingItems(t *testing.T) {
	for _, test := range []struct {
		name              string
		policy            kiln.Policy
		noFallback        bool
		skipped, fallback int
	}{
		{name: "skip", policy: kiln.Skip, skipped: 2},
		{name: "fallback", policy: kiln.Fallback, fallback: 2},
		{name: "a datablock prefers skip", policy: kiln.Fallback, noFallback: true, skipped: 2},
	} {
		t.Run(test.name, func(t *testing.T) {
			r := newRig(t, withPolicy(test.policy))
			r.frame()
			release := r.device.Hold("slow")
			slow := marked("slow")
			slow.NoFallback = test.noFallback
			r.add(slow, -2, 0, 0)
			r.add(slow, 2, 0, 0)
			got := r.frame()
			if got.Skipped != test.skipped || got.Fallback != test.fallback || got.Instances != test.fallback || got.Pending != 1 || got.Wait != 0 {
				t.Errorf("while pending: %+v", got)
			}
			if r.Idle() {
				t.Error("idle while an item waits for its PSO")
			}
			release()
			r.settle()
			if !r.drew("slow") {
				t.Error("the item never switched to its own PSO")
			}
		})
	}
}

func TestFallbackClimbsFromLastRungToUbershader(t *testing.T) {
	r := newRig(t, withPolicy(kiln.Fallback))
	decode := make(chan struct{})
	m := pbs.Default()
	m.BaseColorMap.Texture = checker(8, 8, true, red, green)
	load := m.BaseColorMap.Texture.Decode
	m.BaseColorMap.Texture.Decode = func() (image.Image, error) {
		<-decode
		return load()
	}
	r.frame()
	r.until("the spare fallbacks are built", func(kiln.FrameStats) bool { return r.PSOStats().Pending == 0 })

	defer r.device.Hold("baseColorMap")()
	r.add(m.Datablock(), 0, 0, 0)
	if r.drew("baseColorMap") || r.frame().Fallback != 1 {
		t.Error("with no texels yet, the last rung should draw")
	}
	close(decode)
	r.until("the ubershader draws", func(stats kiln.FrameStats) bool { return stats.Fallback == 1 && r.drew("normalMap") })
}

func TestAFailedMaterialLeavesTheRestDrawn(t *testing.T) {
	r := newRig(t, kiln.Options{})
	r.device.Fail("broken")
	invalid := marked("invalid")
	invalid.SetUniform("x; }", [4]float32{})
	r.add(marked("broken"), -2, 0, 0)
	r.add(marked("sound"), 0, 0, 0)
	r.add(invalid, 2, 0, 0)
	r.add(&hlms.Datablock{Name: "alien", Type: "Toon"}, 0, 2, 0)
	for range 3 {
		if stats := r.frame(); stats.Instances != 1 || stats.Skipped != 3 {
			t.Fatalf("stats = %+v, want 1 drawn and 3 left out", stats)
		}
	}
	var names []string
	for _, err := range r.Failures() {
		var failure *kiln.Failure
		if !errors.As(err, &failure) || failure.Mesh != "square" {
			t.Fatalf("%v is not a Failure that names the mesh", err)
		}
		names = append(names, failure.Material)
	}
	if slices.Sort(names); !slices.Equal(names, []string{"alien", "broken", "invalid"}) {
		t.Errorf("failures are of %q, want each bad material once", names)
	}
	if err := r.WarmUp(t.Context(), kiln.WarmUpOptions{}); !errors.Is(err, spy.ErrInjected) || !strings.Contains(err.Error(), "Toon") {
		t.Errorf("WarmUp = %v, want all the failures", err)
	}
}

func TestStallsAreExplained(t *testing.T) {
	r := newRig(t, withPolicy(kiln.Wait))
	m := pbs.Default()
	r.add(m.Datablock(), 0, 0, 0)
	r.frame()
	m.Name, m.Alpha = "leaves", hlms.Mask
	r.add(m.Datablock(), 2, 0, 0)
	r.frame()

	stall, _ := r.LatestStall()
	if stall.Kind != "missed" || stall.Frame != 1 || stall.Material != "leaves" || stall.Mesh != "square" || !strings.HasPrefix(stall.Pass, "Scene/") {
		t.Errorf("stall = %+v", stall)
	}
	if !slices.Contains(stall.Differences, "alpha_test: 1, was unset") {
		t.Errorf("differences = %q, want the alpha test among them", stall.Differences)
	}
}

func TestAPredictedPSOIsLateNotMissed(t *testing.T) {
	r := newRig(t, kiln.Options{Settings: kiln.Settings{Policy: kiln.Skip}})
	r.frame()
	before := r.PSOStats()
	defer r.device.Hold("slow")()
	r.add(marked("slow"), 0, 0, 0)
	r.frame()
	r.frame()
	if after := r.PSOStats(); after.Late-before.Late != 1 || after.Missed != 0 {
		t.Errorf("stats went from %+v to %+v, want one more late and none missed", before, after)
	}
}

func TestUnwantedBuildsAreCancelled(t *testing.T) {
	r := newRig(t, kiln.Options{Threads: 1, Settings: kiln.Settings{Policy: kiln.Skip}})
	r.frame()
	before := r.PSOStats().Built
	release := r.device.Hold("first")
	r.add(marked("first"), 0, 0, 0)
	r.frame()
	r.device.AwaitHeld(1)
	node, _ := r.add(marked("second"), 0, 0, 0)
	r.frame()
	check(t, r.Scene().RemoveNode(node))
	r.frame()
	release()
	r.settle()
	if stats := r.PSOStats(); stats.Built-before != 1 || stats.Pending != 0 {
		t.Errorf("stats = %+v, want only the first material built", stats)
	}
}

func TestAwait(t *testing.T) {
	r := newRig(t, withPolicy(kiln.Skip))
	release := r.device.Hold("slow")
	node, item := r.add(marked("slow"), 0, 0, 100) // out of view
	if err := r.Await(t.Context(), item); !errors.Is(err, kiln.ErrWrongThread) {
		t.Errorf("on the render thread, Await = %v", err)
	}
	await := func() error {
		result := make(chan error, 1)
		go func() { result <- r.Await(t.Context(), item) }()
		r.until("Await returns", func(kiln.FrameStats) bool { return len(result) > 0 })
		return <-result
	}

	go func() {
		r.device.AwaitHeld(1)
		release()
	}()
	check(t, await())
	check(t, r.Scene().SetTranslation(node, [3]float32{}))
	if stats := r.frame(); stats.Instances != 1 {
		t.Errorf("after Await, stats = %+v", stats)
	}

	check(t, r.Scene().RemoveItem(item))
	if err := await(); !errors.Is(err, scene.ErrStaleHandle) {
		t.Errorf("for a removed item, Await = %v", err)
	}
}

func TestALoadingScreenEnds(t *testing.T) {
	for _, mode := range []hlms.Threading{hlms.ThreadingOn, hlms.ThreadingOff} {
		t.Run(mode.String(), func(t *testing.T) {
			r := newRig(t, kiln.Options{Threading: mode, Settings: kiln.Settings{Policy: kiln.Fallback}})
			for _, name := range []string{"one", "two", "three"} {
				r.add(marked(name), 0, 0, 100) // out of view
			}
			r.until("the progress is complete", func(kiln.FrameStats) bool { return r.Progress().Fraction() == 1 })
			r.Settings.CameraWorld, r.Settings.Policy = [16]float32{}, kiln.Wait
			if stats := r.frame(); stats.Instances != 3 || stats.Wait != 0 {
				t.Errorf("after the loading screen, stats = %+v", stats)
			}
		})
	}
}

func TestLargeTexturesAndBuildsBothFinishInTheBackground(t *testing.T) {
	r := newRig(t, kiln.Options{Settings: kiln.Settings{Policy: kiln.Fallback}})
	r.frame()
	for i := range 4 {
		m := pbs.Default()
		m.BaseColorMap.Texture = checker(256, 256, true, red, green)
		d := m.Datablock()
		d.SetPiece("custom_ps_functions", strings.Repeat("//\n", i))
		r.add(d, 0, 0, 0)
	}
	r.until("all is loaded", func(stats kiln.FrameStats) bool {
		if stats.Wait > 0 || stats.Instances != 4 {
			t.Fatalf("while loading, stats = %+v", stats)
		}
		return stats.Fallback == 0 && r.Progress().Fraction() == 1
	})
}
