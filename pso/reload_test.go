package pso

import (
	"errors"
	"testing"
	"testing/synctest"
)

// finishReload runs frames until the reload ends.
func (r *rig) finishReload() error {
	r.t.Helper()
	for range 20 {
		r.Step()
		synctest.Wait()
		if ended, err := r.FinishReload(); ended {
			return err
		}
	}
	r.t.Fatal("the reload does not end")
	return nil
}

func (r *rig) stillReloading() {
	r.t.Helper()
	synctest.Wait()
	if ended, err := r.FinishReload(); ended || err != nil {
		r.t.Errorf("the reload ended early, with %v", err)
	}
}

func TestReloadRebuildsOnlyWhatChanged(t *testing.T) {
	for workers := range 3 {
		inBubble(t, Options{Workers: workers}, func(t *testing.T, r *rig) {
			edited, same, mended := r.build(named("a")), r.build(named("b")), r.build(request("a", "broken"))
			r.Release(r.build(named("unwanted")))
			before := same.Pipeline()
			r.Reload(r.edited(map[string]string{"a": "new", "broken": "new", "unwanted": "new"}))
			equal(t, "error", r.finishReload(), nil)
			equal(t, "texts", [2]string{pixelText(edited), pixelText(mended)}, [2]string{"ps new", "ps new"})
			equal(t, "the unchanged pipeline", same.Pipeline(), before)
			r.took("link", "ps a, ps b, ps unwanted, ps new")
			equal(t, "failed and resident", [2]int{r.Stats().Failed, r.Stats().Resident}, [2]int{0, 3})
			equal(t, "on the device", r.device.Resident().Pipelines, 2)
			equal(t, "a PSO that had no users", pixelText(r.build(named("unwanted"))), "ps new")
			r.stillReloading() // it is reported once
		})
	}
}

func TestReloadSwapsAllAtOnceAfterTheirFirstDraws(t *testing.T) {
	inBubble(t, Options{Workers: 2}, func(t *testing.T, r *rig) {
		a, b := r.build(named("a")), r.build(named("b"))
		a.SetDrawn()
		unblock := r.block("prime ps slow")
		r.Reload(r.edited(map[string]string{"a": "quick", "b": "slow", "c": "late"}))
		c := r.build(named("c"))
		for range 3 {
			r.stillReloading()
		}
		equal(t, "meanwhile", pixelText(a)+pixelText(b)+pixelText(c), "ps aps bps c")
		unblock()
		equal(t, "error", r.finishReload(), nil)
		equal(t, "afterwards", pixelText(a)+pixelText(b)+pixelText(c), "ps quickps slowps late")
		equal(t, "drawn", [2]bool{a.Drawn(), b.Drawn()}, [2]bool{true, false})
	})
}

func TestAMistakeInAReloadChangesNothing(t *testing.T) {
	inBubble(t, Options{Workers: 2}, func(t *testing.T, r *rig) {
		a, b := r.build(named("a")), r.build(named("b"))
		unblock := r.block("prime ps new")
		r.Reload(r.edited(map[string]string{"a": "new", "b": "broken", "c": "new"}))
		if err := r.finishReload(); !errors.As(err, new(*ShaderError)) {
			t.Errorf("got %v", err)
		}
		unblock()
		equal(t, "texts", pixelText(a)+pixelText(b)+pixelText(r.build(named("c"))), "ps aps bps c")
		synctest.Wait()
		equal(t, "on the device", r.device.Resident().Pipelines, 3)
		equal(t, "failures", r.Stats().Failed, 0)
	})
}

func TestAFailedFirstDrawRefusesAReload(t *testing.T) {
	inBubble(t, Options{Workers: 1}, func(t *testing.T, r *rig) {
		h := r.build(named("a"))
		h.SetDrawn()
		r.Reload(r.edited(map[string]string{"a": "new"}))
		synctest.Wait()
		r.on("prime ps new", func() error { return errInjected })
		equal(t, "error", r.finishReload(), errInjected)
		equal(t, "text", pixelText(h), "ps a")
	})
}

func TestALaterReloadReplacesAnEarlier(t *testing.T) {
	inBubble(t, Options{Workers: 2}, func(t *testing.T, r *rig) {
		h := r.build(named("a"))
		unblock := r.block("prime ps earlier")
		r.Reload(r.edited(map[string]string{"a": "earlier"}))
		r.stillReloading()
		r.Reload(r.edited(map[string]string{"a": "later"}))
		equal(t, "error", r.finishReload(), nil)
		unblock()
		synctest.Wait()
		equal(t, "text", pixelText(h), "ps later")
		equal(t, "on the device", r.device.Resident().Pipelines, 1)
	})
}

func TestARunningBuildNeitherDelaysAReloadNorEscapesIt(t *testing.T) {
	inBubble(t, Options{Workers: 2}, func(t *testing.T, r *rig) {
		unblock := r.block("prime ps a")
		h := r.Request(named("a"), Urgent)
		synctest.Wait()
		r.Reload(r.edited(map[string]string{"a": "new"}))
		equal(t, "error", r.finishReload(), nil)
		unblock()
		equal(t, "text", pixelText(waited(r, h)), "ps new")
		equal(t, "built", r.Stats().Built, 1)
	})
}

func TestAReloadForgetsWhatIsReleased(t *testing.T) {
	inBubble(t, Options{}, func(t *testing.T, r *rig) {
		h := r.build(named("a"))
		r.Reload(r.edited(map[string]string{"a": "broken"}))
		r.Release(h)
		ended, err := r.FinishReload()
		equal(t, "ended well", ended && err == nil, true)
		r.took("generate", "a")
	})
}

// showing draws two frames with only these PSOs.
func (r *rig) showing(handles ...*Handle) {
	for range 2 {
		for _, h := range handles {
			r.Need(h)
		}
		r.Trim()
	}
}

func (r *rig) catchUp() {
	for range 20 {
		r.Step()
		r.stillReloading()
	}
	equal(r.t, "behind", r.ReloadStatus().Behind, 0)
}

func TestAReloadShowsWhatIsInViewBeforeItBuildsTheRest(t *testing.T) {
	for workers := range 3 {
		inBubble(t, Options{Workers: workers}, func(t *testing.T, r *rig) {
			hidden, spoilt, shown := r.build(named("a")), r.build(named("b")), r.build(named("c"))
			hidden.SetDrawn()
			r.showing(shown)
			r.ReloadShownFirst(r.edited(map[string]string{"a": "later", "b": "broken", "c": "first"}))
			synctest.Wait()
			r.Step()
			r.took("generate", "a, b, c, c")
			equal(t, "error", r.finishReload(), nil)
			equal(t, "at the swap", pixelText(shown)+pixelText(hidden), "ps firstps a")
			equal(t, "status", r.ReloadStatus(), ReloadStatus{Behind: 2})

			r.catchUp()
			equal(t, "afterwards", pixelText(hidden), "ps later")
			equal(t, "its first draw", hidden.Drawn(), true)
			equal(t, "the one that broke", spoilt.Err() != nil && errors.Is(r.ReloadStatus().Broken, spoilt.Err()), true)
			equal(t, "failed and resident", [2]int{r.Stats().Failed, r.Stats().Resident}, [2]int{1, 2})
		})
	}
}

func TestARefusalDoesNotStrandAnEarlierReload(t *testing.T) {
	inBubble(t, Options{}, func(t *testing.T, r *rig) {
		hidden, shown := r.build(named("a")), r.build(named("b"))
		r.showing(shown)
		r.ReloadShownFirst(r.edited(map[string]string{"a": "good", "b": "fine"}))
		equal(t, "awaited", r.ReloadStatus().Awaited, 1)
		equal(t, "error", r.finishReload(), nil)
		r.ReloadShownFirst(r.edited(map[string]string{"a": "refused", "b": "broken"}))
		equal(t, "refused", r.finishReload() != nil, true)
		r.catchUp()
		equal(t, "texts", pixelText(hidden)+pixelText(shown), "ps goodps fine")
	})
}
