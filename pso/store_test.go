package pso

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
)

// work counts the steps of one launch.
type work struct{ generate, compile, link, restore int }

// launch builds two PSOs that share a vertex stage, as a new process would.
func launch(t *testing.T, s *store, change func(*rig)) (done work) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		if change != nil {
			change(r)
		}
		equal(t, "New", r.start(Options{Workers: 2, Store: s}), nil)
		for _, pixel := range []string{"a", "b"} {
			want := "ps " + pixel
			if edited, ok := r.edits[pixel]; ok {
				want = "ps " + edited
			}
			h := r.build(request("shared", pixel))
			equal(t, "error", h.Err(), nil)
			equal(t, "text", pixelText(h), want)
		}
		equal(t, "Close", r.Close(), nil)
		equal(t, "leaks", r.leaks(), "")
		done = work{len(r.taken("generate")), len(r.taken("compile")), len(r.taken("link")), len(r.taken("restore"))}
		stats := r.Stats()
		equal(t, "stats", [3]int{stats.Expanded, stats.StagesCompiled, stats.Built + stats.Restored}, [3]int{done.generate, done.compile, 2})
	})
	return done
}

func noBinaries(r *rig) { r.device.caps.ProgramBinaries = false }

func TestAChangeRebuildsFromTheLayerAbove(t *testing.T) {
	for name, test := range map[string]struct {
		change func(*rig)
		want   work
	}{
		"nothing":                 {nil, work{restore: 2}},
		"a key, but not the text": {func(r *rig) { r.edits = map[string]string{"unused": "new"} }, work{generate: 2, restore: 2}},
		"one stage of one PSO":    {func(r *rig) { r.edits = map[string]string{"a": "new"} }, work{generate: 2, compile: 1, link: 1, restore: 1}},
		"the compiler":            {func(r *rig) { r.device.caps.CompilerFingerprint = "glslang 2" }, work{compile: 3, link: 2}},
		"the driver":              {func(r *rig) { r.device.caps.Fingerprint = "driver 2" }, work{link: 2}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStore()
			equal(t, "cold", launch(t, s, nil), work{generate: 2, compile: 3, link: 2})
			equal(t, "changed", launch(t, s, test.change), test.want)
			equal(t, "again", launch(t, s, test.change), work{restore: 2})
			equal(t, "changed back", launch(t, s, nil), work{restore: 2})
			equal(t, "requests", len(s.layer(RequestLayer)), 2)
		})
	}
}

func TestABinaryThatGrowsInPrimingIsKept(t *testing.T) {
	s := newStore()
	launch(t, s, func(r *rig) { r.on("grow ps a", func() error { return errors.New("ps a, primed") }) })
	var binaries []string
	for _, binary := range s.layer(ProgramLayer) {
		binaries = append(binaries, binary)
	}
	slices.Sort(binaries)
	equal(t, "binaries", strings.Join(binaries, "; "), "ps a, primed; ps b")
}

func TestNoBinaryFormats(t *testing.T) {
	s := newStore()
	launch(t, s, noBinaries)
	equal(t, "programs", len(s.layer(ProgramLayer)), 0)
	equal(t, "warm", launch(t, s, noBinaries), work{link: 2})
	launch(t, s, nil)
	equal(t, "with binaries in the store", launch(t, s, noBinaries), work{link: 2})
}

func TestUselessRecordsAreReplaced(t *testing.T) {
	for name, test := range map[string]struct {
		layer  Layer
		data   string
		change func(*rig)
		want   work
	}{
		"unreadable source":            {SourceLayer, "\x00\x00rotten", nil, work{generate: 2, restore: 2}},
		"a refused binary":             {ProgramLayer, "rotten", nil, work{link: 2, restore: 2}},
		"a binary that cannot draw":    {ProgramLayer, "subtle", nil, work{compile: 3, link: 2, restore: 2}},
		"code that does not link":      {StageLayer, "rotten", noBinaries, work{compile: 3, link: 4}},
		"code that links, but no more": {StageLayer, "subtle", noBinaries, work{compile: 3, link: 4}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStore()
			launch(t, s, test.change)
			warm := launch(t, s, test.change)
			for r := range s.layer(test.layer) {
				s.records[r] = test.data
			}
			equal(t, "spoilt", launch(t, s, test.change), test.want)
			equal(t, "healed", launch(t, s, test.change), warm)
		})
	}
}

func TestATrueFailureOfStoredCodeIsReportedAsItIs(t *testing.T) {
	s := newStore()
	for _, links := range []string{"ps a", "ps a, ps a"} {
		inBubble(t, Options{Workers: 1, Store: s}, func(t *testing.T, r *rig) {
			r.on("link ps a", func() error { return errInjected })
			failsWith(t, r.build(named("a")), errInjected)
			r.took("link", links)
		})
	}
}

func TestRequestsAloneRebuildEveryPSO(t *testing.T) {
	s := newStore()
	launch(t, s, nil)
	inBubble(t, Options{Workers: 2}, func(t *testing.T, r *rig) {
		for saved, data := range s.layer(RequestLayer) {
			request, err := DecodeRequest([]byte(data))
			if err != nil {
				t.Fatal(err)
			}
			equal(t, "key", r.build(request).Key(), saved.key)
		}
		equal(t, "built", r.Stats().Built, 2)
	})
}
