package pso

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/internal/thread"
)

func TestRequestReturnsWhileItsBuildIsBlocked(t *testing.T) {
	inBubble(t, Options{Workers: 1}, func(t *testing.T, r *rig) {
		unblock := r.block("prime ps a")
		h := r.Request(named("a"), Urgent)
		synctest.Wait()
		r.took("prime", "ps a")
		equal(t, "pending until primed", h.Pending() && h.Pipeline() == nil, true)
		equal(t, "the same request's handle", r.Request(named("a"), Urgent), h)
		unblock()
		r.wait(h)
		equal(t, "text", pixelText(h), "ps a")
		equal(t, "stats", r.Stats(), Stats{Built: 1, Expanded: 1, StagesCompiled: 2, Resident: 1})
	})
}

func TestOneBuildPerKeyAtEachLevel(t *testing.T) {
	// Each step is held in turn, so that the others ask while it is running.
	for _, held := range []string{"generate a", "compile vs shared", "link ps a", "prime ps a"} {
		t.Run(held, func(t *testing.T) {
			inBubble(t, Options{Workers: 8}, func(t *testing.T, r *rig) {
				otherState, sameText := request("shared", "a"), request("shared", "a")
				otherState.State.Wireframe = true
				sameText.Properties = []Property{{"unread", 1}}
				unblock := r.block(held)
				var handles []*Handle
				for _, request := range []*Request{request("shared", "a"), request("shared", "a"), otherState, sameText, request("shared", "b")} {
					handles = append(handles, r.Request(request, Urgent))
				}
				synctest.Wait()
				unblock()
				r.wait(handles...)
				for verb, want := range map[string][]string{
					"generate": {"a", "a", "b"}, // sameText has other properties
					"compile":  {"ps a", "ps b", "vs shared"},
					"link":     {"ps a", "ps b"},
					"prime":    {"ps a", "ps a", "ps b"}, // otherState is another pipeline
				} {
					equal(t, verb, fmt.Sprint(slices.Sorted(slices.Values(r.taken(verb)))), fmt.Sprint(want))
				}
			})
		})
	}
}

func TestEachTidIsInRangeAndOnOneThread(t *testing.T) {
	for _, workers := range []int{0, 1, 5} {
		var mu sync.Mutex
		threads, tids := map[int]thread.ID{}, map[thread.ID]int{}
		observe := func(e Event) {
			time.Sleep(time.Millisecond) // lets an unlocked goroutine move, and every worker get a job
			mu.Lock()
			defer mu.Unlock()
			id := thread.Current()
			if _, known := threads[e.Tid]; !known {
				threads[e.Tid], tids[id] = id, e.Tid
			}
			if e.Tid < 0 || e.Tid >= max(workers, 1) || workers > 0 && threads[e.Tid] != id {
				t.Errorf("%d workers: tid %d is on thread %d, and was on %d", workers, e.Tid, id, threads[e.Tid])
			}
		}
		inBubble(t, Options{Workers: workers, Observe: observe}, func(t *testing.T, r *rig) {
			var handles []*Handle
			for i := range 40 {
				handles = append(handles, r.Request(named(fmt.Sprint(i)), Predicted))
			}
			r.wait(handles...)
		})
		equal(t, "tids", len(threads), max(workers, 1))
		equal(t, "threads", len(tids), max(workers, 1))
	}
}

func TestPhasesComeInOrder(t *testing.T) {
	var phases []Phase
	inBubble(t, Options{Observe: func(e Event) { phases = append(phases, e.Phase) }}, func(t *testing.T, r *rig) {
		r.build(named("a"))
	})
	equal(t, "phases", fmt.Sprintf("%v", phases), "[queued generate generated glslang glslang link prime done]")
}

// occupy gives a worker a job that lasts until the result is called.
func (r *rig) occupy() (release func()) {
	release = r.block("generate first")
	r.Request(named("first"), Urgent)
	synctest.Wait()
	return release
}

func TestPrioritiesPromotionAndCancelling(t *testing.T) {
	inBubble(t, Options{Workers: 1}, func(t *testing.T, r *rig) {
		release := r.occupy()
		r.Request(named("replay"), Replay)
		promoted := r.Request(named("promoted"), Replay)
		r.Request(named("predicted"), Predicted)
		r.Release(r.Request(named("cancelled"), Urgent))
		urgent := r.Request(named("urgent"), Urgent)
		r.Release(r.Request(named("urgent"), Replay)) // neither demotes nor cancels it
		r.Need(promoted)
		equal(t, "pending", r.Stats().Pending, 5)
		release()
		synctest.Wait()
		r.took("generate", "first, urgent, promoted, predicted, replay")
		equal(t, "text", pixelText(urgent), "ps urgent")
	})
}

func TestWaitIsForItsOwnHandlesOnly(t *testing.T) {
	inBubble(t, Options{Workers: 1}, func(t *testing.T, r *rig) {
		time.AfterFunc(time.Second, r.occupy())
		defer r.block("generate ahead")()
		ahead := r.Request(named("ahead"), Predicted)
		equal(t, "text", pixelText(waited(r, r.Request(named("wanted"), Replay))), "ps wanted")
		equal(t, "the other is pending", ahead.Pending(), true)
	})
}

func waited(r *rig, h *Handle) *Handle {
	r.wait(h)
	return h
}

func TestWaitEndsWithItsContextOrDeadline(t *testing.T) {
	inBubble(t, Options{Workers: 1}, func(t *testing.T, r *rig) {
		defer r.block("link ps a")()
		h := r.Request(named("a"), Urgent)
		equal(t, "at the deadline", r.WaitUntil(t.Context(), time.Now().Add(time.Second), h), nil)
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(time.Second, cancel)
		equal(t, "Wait", r.Wait(ctx, h), context.Canceled)
		equal(t, "WaitUntil", r.WaitUntil(ctx, time.Now().Add(time.Second), h), context.Canceled)
		equal(t, "pending", h.Pending(), true)
	})
}

func TestLimitBusyHoldsExceptInWait(t *testing.T) {
	inBubble(t, Options{Workers: 4}, func(t *testing.T, r *rig) {
		done := r.build(named("done"))
		r.LimitBusy(1)
		defer r.occupy()()
		a, b := r.Request(named("a"), Urgent), r.Request(named("b"), Urgent)
		r.wait(done)
		equal(t, "WaitUntil", r.WaitUntil(t.Context(), time.Now().Add(time.Second), a), nil)
		r.took("generate", "done, first")

		// Both must be running at once, or this never ends.
		unblock := r.block("generate a")
		r.on("generate b", func() error { unblock(); return nil })
		r.wait(a, b)

		c := r.Request(named("c"), Urgent)
		synctest.Wait()
		equal(t, "pending at the limit", c.Pending(), true)
		r.LimitBusy(2)
		synctest.Wait()
		equal(t, "pending below it", c.Pending(), false)
	})
}

func TestEachStallIsCountedOnce(t *testing.T) {
	inBubble(t, Options{}, func(t *testing.T, r *rig) {
		missed, late, hit := r.Handle(named("missed")), r.Request(named("late"), Predicted), r.build(named("hit"))
		got := [...]Stall{r.Need(missed), r.Need(late), r.Need(hit), r.Need(missed), r.Need(late)}
		equal(t, "stalls", got, [...]Stall{Missed, Late, NoStall, NoStall, NoStall})
		equal(t, "counts", [2]int{r.Stats().Missed, r.Stats().Late}, [2]int{1, 1})
	})
}

func TestAHitNeitherLocksNorAllocates(t *testing.T) {
	r := newRig(t)
	equal(t, "New", r.start(Options{}), nil)
	h := r.build(named("a"))
	r.Pool.mu.Lock()
	allocations := testing.AllocsPerRun(10, func() {
		if r.Need(h) != NoStall || h.Pipeline() == nil {
			t.Error("the hit missed")
		}
	})
	r.Pool.mu.Unlock()
	equal(t, "allocations", allocations, 0)
	equal(t, "Close", r.Close(), nil)
}

func TestWithNoWorkersOnlyWaitAndStepBuild(t *testing.T) {
	inBubble(t, Options{}, func(t *testing.T, r *rig) {
		r.Request(named("replay"), Replay)
		r.Request(named("predicted"), Predicted)
		a, b := r.Request(named("a"), Predicted), r.Request(named("b"), Predicted)
		r.took("generate", "")
		equal(t, "WaitUntil", r.WaitUntil(t.Context(), time.Now(), a, b), nil)
		r.took("generate", "a")
		for range 3 {
			r.Step()
		}
		r.took("generate", "a, b, predicted")
	})
}

func TestTrimKeepsToTheBudget(t *testing.T) {
	inBubble(t, Options{MaxResident: 3}, func(t *testing.T, r *rig) {
		pinned, oldest := r.build(named("pinned")), r.build(named("oldest"))
		r.Pin(pinned)
		r.Trim()
		older := r.build(named("older"))
		r.Trim()
		unwanted := r.build(named("unwanted"))
		r.Release(unwanted)
		r.Trim()
		pending := func() [4]bool {
			return [...]bool{pinned.Pending(), oldest.Pending(), older.Pending(), unwanted.Pending()}
		}
		equal(t, "this frame's PSOs stay", pending(), [...]bool{false, true, false, false})

		r.build(named("new"))
		r.Trim()
		equal(t, "those with no users go first", pending(), [...]bool{false, true, false, true})
		equal(t, "on the device", r.device.Resident(), gpu.Resident{Programs: 3, Pipelines: 3})

		equal(t, "a freed PSO", r.Need(oldest), Missed)
		equal(t, "built again", pixelText(waited(r, oldest)), "ps oldest")
	})
}

func TestAdoptDrawsOnce(t *testing.T) {
	inBubble(t, Options{Workers: 1}, func(t *testing.T, r *rig) {
		h := r.build(named("a"))
		equal(t, "drawn", h.Drawn(), false)
		equal(t, "Adopt", errors.Join(r.Adopt(h), r.Adopt(h), r.Adopt(r.Handle(named("dormant")))), nil)
		equal(t, "drawn", h.Drawn(), true)
		r.took("prime", "ps a, ps a")
	})
}

func TestDifferencesAreFromTheNearestReadyPSO(t *testing.T) {
	inBubble(t, Options{}, func(t *testing.T, r *rig) {
		with := func(properties ...Property) *Request {
			request := named("a")
			request.Properties = properties
			return request
		}
		missed := with(Property{"a", 1}, Property{"b", 2}, Property{"c", 1}, Property{"normal_map", 1})
		equal(t, "with none ready", len(r.Differences(missed)), 0)
		r.build(with(Property{"x", 1}))
		r.build(with(Property{"a", 1}, Property{"b", 3}, Property{"c", 1}, Property{"skin", 1}))
		r.build(with(Property{"y", 1}))
		r.Handle(with(missed.Properties[:3]...))
		equal(t, "differences", fmt.Sprintf("%q", r.Differences(missed)), `["b: 2, was 3" "normal_map: 1, was unset" "skin: unset, was 1"]`)
	})
}

func TestCloseWithJobsInEveryState(t *testing.T) {
	inBubble(t, Options{Workers: 3}, func(t *testing.T, r *rig) {
		ready, failed, dormant := r.build(named("ready")), r.build(named("broken")), r.Handle(named("dormant"))
		time.AfterFunc(time.Second, r.block("compile vs slow"))
		time.AfterFunc(time.Second, r.block("prime ps reloaded"))
		r.Reload(r.edited(map[string]string{"ready": "reloaded"}))
		synctest.Wait()
		building, sharing := r.Request(request("slow", "a"), Urgent), r.Request(request("slow", "b"), Urgent)
		synctest.Wait()
		queued := r.Request(named("queued"), Urgent)

		equal(t, "Close", r.Close(), nil)
		failsWith(t, queued, ErrClosed)
		equal(t, "detached", len(r.taken("detach")), 3)
		equal(t, "failures", r.Stats().Failed, 1)
		for _, h := range []*Handle{ready, failed, dormant, building, sharing} {
			r.Need(h)
			if waited(r, h).Err() == nil {
				t.Errorf("%v is usable after Close", h.Request().Pieces)
			}
		}
	})
}

func TestNewFailsCleanlyWithoutACompiler(t *testing.T) {
	for _, step := range []string{"new compiler", "attach compiler"} {
		synctest.Test(t, func(t *testing.T) {
			r, refused := newRig(t), errors.New("no shared context")
			r.on(step, func() error {
				if len(r.taken("new")) > 2 {
					return refused
				}
				return nil
			})
			if err := r.start(Options{Workers: 4}); !errors.Is(err, refused) || r.Pool != nil {
				t.Errorf("%s: got %v", step, err)
			}
			equal(t, "detached", len(r.taken("detach")), len(r.taken("attach")))
		})
	}
}
