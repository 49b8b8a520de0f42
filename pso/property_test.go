package pso

import (
	"fmt"
	"runtime"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// TestRandomOperations races real workers against a model of the render thread.
func TestRandomOperations(t *testing.T) {
	pixels := []string{"a", "b", "c", "d", "broken"}
	rapid.Check(t, func(rt *rapid.T) {
		r := newRig(t)
		for _, pixel := range pixels {
			r.on("link ps "+pixel, func() error { runtime.Gosched(); return nil })
		}
		options := Options{Workers: rapid.IntRange(0, 4).Draw(rt, "workers"), MaxResident: rapid.IntRange(1, 6).Draw(rt, "budget")}
		if rapid.Bool().Draw(rt, "store") {
			options.Store = newStore()
		}
		if err := r.start(options); err != nil {
			rt.Fatal(err)
		}
		defer func() {
			if err, leaks := r.Close(), r.leaks(); err != nil || leaks != "" {
				rt.Error(err, leaks)
			}
		}()

		var held []*Handle
		var edits, reloading map[string]string
		pick := func(rt *rapid.T) int {
			if len(held) == 0 {
				rt.Skip("no handles")
			}
			return rapid.IntRange(0, len(held)-1).Draw(rt, "handle")
		}
		rt.Repeat(map[string]func(*rapid.T){
			"request": func(rt *rapid.T) {
				q := request(rapid.SampledFrom(pixels[:2]).Draw(rt, "vertex"), rapid.SampledFrom(pixels).Draw(rt, "pixel"))
				q.State.Wireframe = rapid.Bool().Draw(rt, "wireframe")
				held = append(held, r.Request(q, Priority(rapid.IntRange(0, 2).Draw(rt, "priority"))))
			},
			"release": func(rt *rapid.T) {
				i := pick(rt)
				r.Release(held[i])
				held = slices.Delete(held, i, i+1)
			},
			"draw": func(rt *rapid.T) {
				h := held[pick(rt)]
				r.Need(h)
				if err := r.Wait(t.Context(), h); err != nil || h.Pending() || r.Adopt(h) != nil {
					rt.Fatalf("after the gate: error %v, pending %t", err, h.Pending())
				}
			},
			"pin":   func(rt *rapid.T) { r.Pin(held[pick(rt)]) },
			"limit": func(rt *rapid.T) { r.LimitBusy(rapid.IntRange(0, 4).Draw(rt, "limit")) },
			"reload": func(rt *rapid.T) {
				reloading = rapid.MapOfN(rapid.SampledFrom(pixels), rapid.SampledFrom(pixels), 0, 2).Draw(rt, "edits")
				if rapid.Bool().Draw(rt, "shown first") {
					r.ReloadShownFirst(r.edited(reloading))
				} else {
					r.Reload(r.edited(reloading))
				}
			},
			"frame": func(*rapid.T) {
				if ended, err := r.FinishReload(); ended && err == nil {
					edits = reloading
				}
				r.Step()
				r.Trim()
			},
			"": func(rt *rapid.T) {
				for _, h := range held {
					if h.stale {
						continue
					}
					want := h.Request().Pieces[0].Text
					if edited, ok := edits[want]; ok {
						want = edited
					}
					if !h.Pending() && (want == "broken") != (h.Err() != nil) || h.Pipeline() != nil && pixelText(h) != "ps "+want {
						rt.Fatalf("got %q and %v, want %q", pixelText(h), h.Err(), want)
					}
				}
				if fault := r.miscount(len(held)); fault != "" {
					rt.Fatal(fault)
				}
			},
		})
	})
}

// miscount compares the pool's counts with its handles, and returns "" if they agree.
func (p *Pool) miscount(users int) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	inQueues, resident := 0, p.resident.Len()
	for i := range p.queues {
		inQueues += p.queues[i].Len()
	}
	for _, h := range p.handles {
		users -= h.users
		resident -= int(bit(h.state == ready))
		if h.users == 0 && h.state != ready && h.state != building {
			return fmt.Sprintf("a handle in state %d is kept for nobody", h.state)
		}
	}
	if users != 0 || resident != 0 || p.stats.Pending != inQueues+p.busy {
		return fmt.Sprintf("users are off by %d and resident by %d; %d are pending, %d queued and %d building", users, resident, p.stats.Pending, inQueues, p.busy)
	}
	return ""
}
