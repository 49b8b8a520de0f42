package kiln_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/compositor"
	"github.com/kiln-render/kiln/gpu/null"
	"github.com/kiln-render/kiln/hlms/pbs"
	"github.com/kiln-render/kiln/internal/spy"
)

// These tests put something between the ordinary frames of acts_test.go.

// onOutput returns a workspace whose passes draw straight to the output.
func onOutput(t *testing.T, passes string) *compositor.Workspace {
	workspace, err := compositor.ParseWorkspace("direct", []byte(
		"compositor_node Main {\nin 0 output\ntarget output {\n"+passes+"\n}\n}\nworkspace Direct { connect_output Main 0 }"), nil)
	check(t, err)
	return workspace
}

const clearedScene = "pass render_scene { load { all clear } }"

func TestAFinishedPassHoldsNothingThatHasLeft(t *testing.T) {
	for _, kind := range []string{"render_scene", "warm_up"} {
		r := newRig(t, kiln.Options{Workspace: onOutput(t, clearedScene+"\npass "+kind+" { num_initial 1 }")})
		node, _ := r.add(counted(256, new(atomic.Int32)), 0, 0, 0)
		r.settle()
		before := r.device.Resident()
		check(t, r.Scene().RemoveNode(node))
		for range 130 {
			r.frame()
		}
		if after := r.device.Resident(); after.Textures != before.Textures-1 {
			t.Errorf("after a %s the device has gone from %+v to %+v", kind, before, after)
		}
	}
}

func TestACancelledFrameLosesNoLook(t *testing.T) {
	r := newRig(t, withPolicy(kiln.Skip))
	_, item := r.add(marked("old look"), 0, 0, 0)
	r.settle()
	defer r.device.Hold("new look")()
	check(t, r.Scene().SetDatablock(item, marked("new look")))

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	r.Settings.Deadline = time.Minute
	if _, err := r.Frame(ctx, 0); !errors.Is(err, context.Canceled) {
		t.Fatalf("the frame has ended with %v", err)
	}
	if r.Settings.Deadline = 0; !r.drew("old look") {
		t.Error("the item has vanished")
	}
}

func TestLookingAheadMakesNoFrameWait(t *testing.T) {
	for name, change := range map[string]func(*kiln.Settings){
		"size":    func(s *kiln.Settings) { s.Width = 50 },
		"samples": func(s *kiln.Settings) { s.Samples = 4 },
	} {
		t.Run(name, func(t *testing.T) {
			device := spy.Wrap(null.Open(null.Options{BuildTime: 20 * time.Millisecond}))
			r := rigOn(t, device, kiln.Options{Settings: kiln.Settings{Policy: kiln.Fallback, Samples: 1}})
			r.add(marked("own"), 0, 0, 0)
			r.settle()
			change(&r.Settings)
			_, err := r.PSOs(false)
			check(t, err)
			check(t, r.WarmUp(t.Context(), kiln.WarmUpOptions{BuildOptions: kiln.BuildOptions{Background: true}}))
			if stats := r.smooth(); stats.Fallback != 0 {
				t.Errorf("stats = %+v", stats)
			}
			r.settleSmoothly()
		})
	}
}

func TestABrokenMaterialKeepsItsGeneralShaderInANewWorkspace(t *testing.T) {
	r := rigOn(t, spy.Wrap(null.Open(null.Options{BuildTime: 20 * time.Millisecond})), withPolicy(kiln.Fallback))
	r.device.Fail("broken piece")
	r.add(marked("broken piece"), 0, 0, 0)
	r.settle()
	r.device.Take()
	r.Settings.Samples = 1
	r.until("the workspace has changed", func(kiln.FrameStats) bool {
		if draws, _ := r.device.Take(); !slices.ContainsFunc(draws, func(d spy.Draw) bool { return strings.Contains(d.Source, everyPbs) }) {
			t.Fatal("the item has dropped to the last rung")
		}
		return r.Idle()
	})
}

func TestAFormerLookRefractsThroughAResize(t *testing.T) {
	r := newRig(t, kiln.Options{Workspace: onOutput(t, clearedScene), Settings: kiln.Settings{Policy: kiln.Fallback}})
	glass := pbs.Default()
	glass.Transmission = &pbs.Transmission{Factor: 1}
	_, item := r.add(glass.Datablock(), 0, 0, 0)
	r.settle()
	defer r.device.Hold("")()
	check(t, r.Scene().SetDatablock(item, marked("opaque")))
	r.smooth()
	r.Settings.Width = 50
	r.smooth()
}

func TestAwaitReturnsForAnItemThatTheViewHasCrowdedOut(t *testing.T) {
	device := spy.Wrap(null.Open(null.Options{}))
	device.Capabilities.Memory = 256 << 10
	r := rigOn(t, device, kiln.Options{Settings: kiln.Settings{Policy: kiln.Fallback, Width: 1024, Height: 1024}})
	_, item := r.add(counted(64, new(atomic.Int32)), 0, 0, 0)
	r.settle()
	check(t, r.Scene().SetVisible(item, false))
	for range 24 {
		r.add(counted(32, new(atomic.Int32)), 0, 0, 0)
		r.settle()
	}

	result := make(chan error, 1)
	go func() { result <- r.Await(t.Context(), item) }()
	r.until("Await returns", func(kiln.FrameStats) bool { return len(result) > 0 })
	check(t, <-result)
	check(t, r.Scene().SetVisible(item, true))
	if stats := r.smooth(); stats.Fallback != 0 {
		t.Errorf("stats = %+v", stats)
	}
}
