package schedule

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/null"
	"github.com/kiln-render/kiln/pso"
)

// rig is a scheduler whose builds and loads note their names as they start.
type rig struct {
	*Scheduler
	t *testing.T

	mu      sync.Mutex
	started []string
	// stuck jobs end when the test does.
	stuck map[string]bool
	ended chan struct{}
}

func newRig(t *testing.T, workers int, stuck ...string) *rig {
	r := &rig{t: t, stuck: map[string]bool{}, ended: make(chan struct{})}
	for _, name := range stuck {
		r.stuck[name] = true
	}
	device := null.Open(null.Options{})
	pool, err := pso.New(device, r, pso.Options{Workers: workers})
	if err := errors.Join(err, device.Begin()); err != nil {
		t.Fatal(err)
	}
	r.Scheduler = New(pool)
	t.Cleanup(func() {
		close(r.ended)
		r.Close(context.Background())
		if err := pool.Close(); err != nil {
			t.Error(err)
		}
	})
	return r
}

func (r *rig) Attach(int)                                      {}
func (r *rig) Fingerprint(*pso.Request) (pso.Key, error)       { return pso.Key{}, nil }
func (r *rig) Locate(int, *pso.Request, gpu.Stage, int) string { return "" }

func (r *rig) Generate(_ int, request *pso.Request) ([2]string, error) {
	r.run(request.Hlms)
	return [2]string{"", request.Hlms}, nil
}

func (r *rig) run(name string) {
	r.mu.Lock()
	r.started = append(r.started, name)
	r.mu.Unlock()
	if r.stuck[name] {
		<-r.ended
	}
}

func (r *rig) order() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.started)
}

func (r *rig) handle(name string) *pso.Handle {
	return r.pool.Handle(&pso.Request{Hlms: name, State: gpu.PipelineState{Target: gpu.Target{Color: gpu.RGBA8}}})
}

func (r *rig) decoder(name string) *Load {
	return &Load{Decode: func() { r.run(name) }, Upload: func() (bool, error) { return true, nil }}
}

func (r *rig) uploader(name string) *Load {
	return &Load{Upload: func() (bool, error) {
		r.run(name)
		return true, nil
	}}
}

// framesUntil fails only to keep a broken test from hanging.
func (r *rig) framesUntil(done func() bool) {
	r.t.Helper()
	for limit := time.Now().Add(time.Minute); !done(); time.Sleep(time.Millisecond) {
		r.StartFrame(0)
		if err := r.Upload(); err != nil || time.Now().After(limit) {
			r.t.Fatalf("gave up after starting %q: %v", r.order(), err)
		}
		r.FinishFrame()
	}
}

func (r *rig) wantOrder(want ...string) {
	r.t.Helper()
	for limit := time.Now().Add(time.Minute); len(r.order()) < len(want) && time.Now().Before(limit); {
		time.Sleep(time.Millisecond)
	}
	if got := r.order(); !slices.Equal(got, want) {
		r.t.Errorf("started %q, want %q", got, want)
	}
}

func TestBuildsStartByRankAndNotByArrival(t *testing.T) {
	r := newRig(t, 1)
	r.Build(r.handle("replay"), Rank{Class: Replay})
	r.Build(r.handle("predicted"), Rank{Class: Predicted})
	r.Need(r.handle("large"), Rank{Improves, 1e9})
	for range 3 {
		r.Need(r.handle("shared"), Rank{Improves, 40})
	}
	r.Need(r.handle("medium"), Rank{Improves, 100})
	r.Build(r.handle("promoted"), Rank{Class: Replay})
	r.Build(r.handle("promoted"), Rank{Class: StandsIn})
	quad := r.handle("quad")
	r.Need(quad, Rank{Class: Improves})
	if err := r.Await(t.Context(), quad); err != nil {
		t.Fatal(err)
	}
	r.wantOrder("quad", "promoted", "large", "shared", "medium", "predicted", "replay")
}

func TestARankLapsesUnlessRenewed(t *testing.T) {
	r := newRig(t, 0)
	seen, unseen := r.handle("still in view"), r.handle("out of view")
	r.Need(r.handle("first"), Rank{Class: Blocks})
	r.Need(unseen, Rank{Improves, 1000})
	r.Need(seen, Rank{Improves, 1})
	r.FinishFrame()
	r.Need(seen, Rank{Improves, 1})
	r.FinishFrame()
	r.FinishFrame()
	r.wantOrder("first", "still in view", "out of view")
}

func TestUploadsGoByRank(t *testing.T) {
	r := newRig(t, 0)
	lapsed, cancelled := r.uploader("lapsed"), r.uploader("cancelled")
	r.Load(lapsed, Rank{Class: Appears})
	r.FinishFrame()
	r.FinishFrame()
	r.Load(r.uploader("finer"), Rank{Improves, 1e9})
	r.Load(cancelled, Rank{Class: Blocks})
	first := r.uploader("smallest")
	r.Load(first, Rank{Class: Appears})
	r.Load(first, Rank{Class: Predicted})
	r.Cancel(cancelled)
	if err := r.AwaitLoads(t.Context(), func() bool { return false }); err != nil || r.Loads() != 0 {
		t.Errorf("AwaitLoads = %v, with %d left", err, r.Loads())
	}
	r.wantOrder("smallest", "finer", "lapsed")
}

func TestUploadsStopWhenTheBudgetIsSpent(t *testing.T) {
	r := newRig(t, 0)
	steps := 0
	r.Load(&Load{Upload: func() (bool, error) {
		steps++
		time.Sleep(uploadBudget)
		return false, nil
	}}, Rank{Class: Appears})
	for frame := range 3 {
		r.StartFrame(0)
		if err := errors.Join(r.Upload(), r.Upload()); err != nil || steps != frame+1 {
			t.Fatalf("after frame %d: %d steps, %v", frame, steps, err)
		}
	}
}

func TestAFailedUploadEndsOnlyItself(t *testing.T) {
	r, full := newRig(t, 0), errors.New("full")
	r.Load(&Load{Upload: func() (bool, error) { return false, full }}, Rank{Class: Appears})
	r.Load(r.uploader("next"), Rank{Class: Improves})
	if err := r.Upload(); !errors.Is(err, full) {
		t.Errorf("Upload = %v", err)
	}
	r.framesUntil(func() bool { return r.Loads() == 0 })
	r.wantOrder("next")
}

func TestNeitherKindStarvesTheOther(t *testing.T) {
	for _, stuck := range []string{"build", "decode"} {
		t.Run("behind a stuck "+stuck, func(t *testing.T) {
			r := newRig(t, 1, stuck)
			start := map[string]func(string){
				"build":  func(name string) { r.Build(r.handle(name), Rank{Class: StandsIn}) },
				"decode": func(name string) { r.Load(r.decoder(name), Rank{Class: Appears}) },
			}
			start[stuck](stuck)
			r.framesUntil(func() bool { return len(r.order()) == 1 })
			start[stuck]("queued behind it")
			delete(start, stuck)
			for _, other := range start {
				other("one")
				other("two")
			}
			r.framesUntil(func() bool { return slices.Contains(r.order(), "one") && slices.Contains(r.order(), "two") })
		})
	}
}

func TestDecodesStayWithinTheirMemory(t *testing.T) {
	r := newRig(t, 0)
	giant, next := r.decoder("giant"), r.decoder("next")
	giant.Memory, next.Memory, next.Light = 2*loadMemory, 1, true
	uploads := 0
	giant.Upload = func() (bool, error) {
		if uploads++; len(r.order()) != 1 {
			t.Errorf("%q have started while the giant holds the memory", r.order())
		}
		return uploads == 20, nil
	}
	r.Load(giant, Rank{Class: Appears})
	r.Dispatch()
	r.Load(next, Rank{Class: Appears})
	r.framesUntil(func() bool { return r.Loads() == 0 })
	r.wantOrder("giant", "next")
}

func TestLanes(t *testing.T) {
	many := demand{queued: 100}
	for name, test := range map[string]struct {
		cores cores
		count int
		work  [2]demand
		want  [2]int
	}{
		"before the first frame": {cores{}, 8, [2]demand{many, many}, [2]int{8, 8}},
		"while blocked":          {cores{drawing: true, blocked: true}, 8, [2]demand{many, many}, [2]int{8, 8}},
		"builds alone":           {cores{drawing: true}, 8, [2]demand{builds: many}, [2]int{7, 0}},
		"both":                   {cores{drawing: true}, 8, [2]demand{many, many}, [2]int{3, 4}},
		"one build":              {cores{drawing: true}, 8, [2]demand{{queued: 1}, many}, [2]int{1, 6}},
		"one decode":             {cores{drawing: true}, 8, [2]demand{many, {queued: 1}}, [2]int{6, 1}},
		"a single core":          {cores{drawing: true}, 1, [2]demand{builds: many}, [2]int{1, 0}},
	} {
		if got := test.cores.lanes(test.count, 8, test.work, time.Time{}); got != test.want {
			t.Errorf("%s: lanes = %v, want %v", name, got, test.want)
		}
	}
}

// The clock is simulated: each job takes 100 ms, and there is no end of either kind.
func TestTurnsShareOneCore(t *testing.T) {
	var turn turn
	var ends [2]time.Time
	var started [2]int
	for now := time.Unix(0, 0); now.Unix() < 10; now = now.Add(recheck) {
		work := [2]demand{{queued: 9, best: Improves}, {queued: 9, best: Appears}}
		for kind, end := range ends {
			if now.Before(end) {
				work[kind].running = 1
			}
		}
		for kind, lanes := range turn.lanes(work, now) {
			if lanes > work[kind].running {
				ends[kind] = now.Add(100 * time.Millisecond)
				if started[kind]++; work[1-kind].running > 0 {
					t.Fatalf("at %v both kinds are running", now)
				}
			}
		}
	}
	if started[builds] < 30 || started[decodes] <= started[builds] || started[builds]+started[decodes] < 95 {
		t.Errorf("%d builds and %d decodes started; want the core busy, and more of the urgent decodes", started[builds], started[decodes])
	}
}
