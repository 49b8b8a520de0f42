package pso

import (
	"errors"
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"github.com/kiln-render/kiln/gpu"
)

var errInjected = errors.New("injected")

func TestAFailureIsItsOwnPSOsAlone(t *testing.T) {
	faults := map[string]struct {
		hook func() error
		want error
	}{
		"error":  {func() error { return errInjected }, errInjected},
		"panic":  {func() error { panic(errInjected) }, errInjected},
		"Goexit": {func() error { runtime.Goexit(); return nil }, errExited},
	}
	for name, fault := range faults {
		for _, step := range []string{"generate bad", "compile ps bad", "link ps bad", "prime ps bad"} {
			t.Run(name+" in "+step, func(t *testing.T) {
				store := newStore()
				inBubble(t, Options{Workers: 2, Store: store}, func(t *testing.T, r *rig) {
					time.AfterFunc(time.Second, r.block(step, fault.hook))
					twin := request("shared", "bad")
					twin.State.Wireframe = true
					bad, waiter := r.Request(request("shared", "bad"), Urgent), r.Request(twin, Urgent)
					good := r.Request(request("shared", "good"), Urgent)
					r.wait(bad, waiter, good)
					failsWith(t, bad, fault.want)
					failsWith(t, waiter, fault.want)
					equal(t, "the other PSO", pixelText(good), "ps good")
					equal(t, "failures", r.Stats().Failed, 2)
					equal(t, "saved requests", len(store.layer(RequestLayer)), 1)

					defer r.occupy()()
					equal(t, "with both workers alive", pixelText(r.build(named("later"))), "ps later")
				})
			})
		}
	}
}

func TestAPanickingObserverFailsItsOwnPSO(t *testing.T) {
	for _, phase := range []Phase{Queued, Generate, Generated, Glslang, Link, Prime, Done} {
		for workers := range 2 {
			bad := request("shared", "bad")
			observe := func(e Event) {
				if e.Request == bad && e.Phase == phase {
					panic(errInjected)
				}
			}
			inBubble(t, Options{Workers: workers, Observe: observe}, func(t *testing.T, r *rig) {
				failsWith(t, r.build(bad), errInjected)
				equal(t, "the other PSO", pixelText(r.build(request("shared", "good"))), "ps good")
			})
		}
	}
}

func TestACompileErrorIsLocated(t *testing.T) {
	inBubble(t, Options{Workers: 1}, func(t *testing.T, r *rig) {
		err := r.build(request("a", "broken")).Err()
		if !errors.As(err, new(*ShaderError)) || !errors.As(err, new(*gpu.CompileError)) {
			t.Fatalf("got %v", err)
		}
		equal(t, "message", err.Error(), "pixel.glsl:7:1: syntax error (line 7 of the generated pixel shader)")
	})
}

func TestAnUnregisteredTypeIsUnavailable(t *testing.T) {
	inBubble(t, Options{Workers: 1}, func(t *testing.T, r *rig) {
		equal(t, "Check", r.Check(named("a")), nil)
		equal(t, "Check", r.Check(&Request{Hlms: "Other"}), ErrUnavailable)
		failsWith(t, r.build(&Request{Hlms: "Other"}), ErrUnavailable)
	})
}

func TestAFailedPSOIsTriedAgainOnlyOnceReleased(t *testing.T) {
	inBubble(t, Options{Workers: 1}, func(t *testing.T, r *rig) {
		r.on("link ps a", func() error { return errInjected })
		h := r.build(named("a"))
		r.on("link ps a", nil)
		r.Need(h)
		failsWith(t, waited(r, h), errInjected)
		r.Release(h)
		equal(t, "text", pixelText(r.build(named("a"))), "ps a")
	})
}

func TestAHungBuildHangsNeitherWaitNorClose(t *testing.T) {
	store := newStore()
	inBubble(t, Options{Workers: 2, Store: store}, func(t *testing.T, r *rig) {
		unblock := r.block("prime ps a")
		failsWith(t, r.build(named("a")), ErrHung)
		equal(t, "the other worker's PSO", pixelText(r.build(named("b"))), "ps b")
		equal(t, "Close", r.Close(), ErrHung)
		unblock()
		synctest.Wait()
		equal(t, "saved requests", len(store.layer(RequestLayer)), 1)
	})
}

func TestABuildThatHangsDuringClose(t *testing.T) {
	for _, step := range []string{"link ps a", "detach compiler"} {
		inBubble(t, Options{Workers: 1}, func(t *testing.T, r *rig) {
			unblock := r.block(step)
			r.Request(named("a"), Urgent)
			synctest.Wait()
			equal(t, step, r.Close(), ErrHung)
			unblock()
			synctest.Wait()
		})
	}
}

func TestOneHungStageCostsOneWorker(t *testing.T) {
	inBubble(t, Options{Workers: 2, BuildTimeout: time.Minute}, func(t *testing.T, r *rig) {
		// The job that waits for the stage is the older, so its time would run out first.
		time.AfterFunc(30*time.Second, r.block("generate older"))
		unblock := r.block("compile vs hung")
		older := r.Request(request("hung", "older"), Urgent)
		time.Sleep(20 * time.Second)
		builder, later := r.Request(request("hung", "a"), Urgent), r.Request(request("hung", "b"), Urgent)
		good := r.Request(named("good"), Urgent)
		r.wait(older, builder, later, good)
		for _, h := range []*Handle{older, builder, later} {
			failsWith(t, h, ErrHung)
		}
		equal(t, "the other PSO", pixelText(good), "ps good")
		unblock()
		synctest.Wait()
	})
}

func TestAWorkerThatComesBackWorksAgain(t *testing.T) {
	inBubble(t, Options{Workers: 1}, func(t *testing.T, r *rig) {
		unblock := r.occupy()
		failsWith(t, r.build(named("queued behind it")), ErrHung)
		failsWith(t, r.build(named("asked for meanwhile")), ErrHung)
		unblock()
		synctest.Wait()
		equal(t, "text", pixelText(r.build(named("later"))), "ps later")
	})
}
