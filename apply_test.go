package kiln_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/gpu/null"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/internal/demo"
	"github.com/kiln-render/kiln/internal/spy"
	"github.com/kiln-render/kiln/pso"
)

func TestAnExportedCacheWarmsAnotherDevice(t *testing.T) {
	exported := t.TempDir()
	settings := kiln.Settings{Shadows: true, Samples: 8}
	t.Run("record", func(t *testing.T) {
		cache := openCache(t, t.TempDir())
		r := newRig(t, kiln.Options{Cache: cache, Settings: settings})
		_, err := demo.Build("materials", r.Scene())
		check(t, err)
		check(t, r.WarmUp(t.Context(), kiln.WarmUpOptions{}))
		_, err = cache.Export(t.Context(), exported)
		check(t, err)
	})

	device := spy.Wrap(null.Open(null.Options{}))
	device.Capabilities.Fingerprint, device.Capabilities.SampleCounts, device.Capabilities.MaxTextureSize = "other", []int{1, 4}, 2048
	r := rigOn(t, device, kiln.Options{Cache: openCache(t, exported), Settings: settings, NoPrediction: true})
	applied, err := r.ApplyCache(t.Context(), kiln.ApplyOptions{})
	check(t, err)
	_, err = demo.Build("materials", r.Scene())
	check(t, err)
	r.Settings.CameraWorld = [16]float32{}
	r.frame()
	if stats := r.PSOStats(); applied.Queued < 30 || stats.Built != applied.Queued || stats.Missed+stats.Late > 0 {
		t.Errorf("applied %+v, and then stats = %+v", applied, stats)
	}
}

func TestRecordsThatNeedAMissingListenerAreKept(t *testing.T) {
	cache := openCache(t, t.TempDir())
	game := kiln.Options{Cache: cache, Listeners: []hlms.Listener{{
		Name: "snow", PropertiesMergedPreGenerationStep: func(h *hlms.Hlms, _ string, tid hlms.Tid) { h.SetProperty("snow", 1, tid) },
	}}}
	recorder := newRig(t, game)
	recorder.add(marked("rock"), 0, 0, 0)
	recorder.frame()

	applied, err := newRig(t, kiln.Options{Cache: cache}).ApplyCache(t.Context(), kiln.ApplyOptions{})
	if err != nil || len(applied.Kept) != 1 || !errors.Is(applied.Kept[0], pso.ErrUnavailable) {
		t.Errorf("without the listener, ApplyCache = %+v, %v", applied, err)
	}
	applied, err = newRig(t, game).ApplyCache(t.Context(), kiln.ApplyOptions{})
	if err != nil || len(applied.Kept) != 0 || applied.Queued != 2 {
		t.Errorf("with it, ApplyCache = %+v, %v", applied, err)
	}
}

func TestApplyKeepsToItsLimits(t *testing.T) {
	cache := openCache(t, t.TempDir())
	recorder := newRig(t, kiln.Options{Cache: cache})
	for i := range 30 {
		recorder.add(marked(fmt.Sprint("kind ", i)), 0, 0, 0)
	}
	recorder.frame()

	r := newRig(t, kiln.Options{Cache: cache})
	release := r.device.Hold("kind")
	applied, err := r.ApplyCache(t.Context(), kiln.ApplyOptions{Limit: 5, BuildOptions: kiln.BuildOptions{Background: true}})
	if err != nil || applied.Queued != 5 || r.Progress().Fraction() == 1 {
		t.Errorf("in the background, ApplyCache = %+v, %v", applied, err)
	}
	if _, err := r.ApplyCache(t.Context(), kiln.ApplyOptions{BuildOptions: kiln.BuildOptions{Budget: 1}}); err != nil {
		t.Errorf("out of budget, ApplyCache = %v", err)
	}
	release()

	small := newRig(t, kiln.Options{Cache: cache, MaxResidentPSOs: 4})
	done := 0
	_, err = small.ApplyCache(t.Context(), kiln.ApplyOptions{BuildOptions: kiln.BuildOptions{Progress: func(n, _ int) { done = n }}})
	if stats := small.PSOStats(); err != nil || done != 31 || stats.Built != 31 || stats.Resident > 4 {
		t.Errorf("with room for 4: %v, %d done, stats = %+v", err, done, stats)
	}
}
