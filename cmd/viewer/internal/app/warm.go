package app

import (
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/pso"
	"github.com/kiln-render/kiln/renderqueue"
)

// coldLimit is how many PSOs a failure of --require-warm names.
const coldLimit = 20

// warmth is the flag --require-warm, and the evidence for it.
type warmth struct {
	required *bool
	strict   bool

	mu sync.Mutex
	// cold has the PSOs that needed work since the last check.
	cold map[string]coldPSO
	// checked is the renderer's counts at that check, and named the PSOs that checks have seen.
	checked pso.Stats
	named   map[string]bool
}

type coldPSO struct {
	// use names what draws with it.
	use                                string
	listed, missed, expanded, compiled bool
}

func (w *warmth) Type() string { return "true|strict" }

func (w *warmth) String() string {
	if w.strict {
		return "strict"
	}
	return strconv.FormatBool(*w.required)
}

func (w *warmth) Set(text string) error {
	on, err := strconv.ParseBool(text)
	if w.strict = text == "strict"; err != nil && !w.strict {
		return errors.New("want true, false or strict")
	}
	*w.required = on || w.strict
	return nil
}

// observe runs on the workers.
func (w *warmth) observe(e pso.Event) {
	if e.Phase != pso.Generate && e.Phase != pso.Glslang {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	p := w.cold[e.Key.String()]
	p.use = fmt.Sprintf("type %q", e.Request.Hlms)
	p.expanded, p.compiled = p.expanded || e.Phase == pso.Generate, p.compiled || e.Phase == pso.Glslang
	w.cold[e.Key.String()] = p
}

// Both returns a kiln.Options.OnBuild that calls two. The first may be nil.
func Both(first, second func(pso.Event)) func(pso.Event) {
	if first == nil {
		return second
	}
	return func(e pso.Event) {
		first(e)
		second(e)
	}
}

// CheckWarm fails if --require-warm has not been met since the last check. It names
// the PSOs by their use in the scene, which must still be there.
func (f *Flags) CheckWarm(r *kiln.Renderer, log *slog.Logger) error {
	w, counts := f.warmth, r.PSOStats()
	missed, expanded, compiled := counts.Missed-w.checked.Missed, counts.Expanded-w.checked.Expanded, counts.StagesCompiled-w.checked.StagesCompiled
	if w.checked = counts; !f.RequireWarm || missed+expanded+compiled == 0 {
		return nil
	}
	lenient := r.Settings.Specialize == kiln.SpecializeAuto && !w.strict
	lines := w.describe(r, lenient)
	if lenient && missed+len(lines) == 0 {
		return nil
	}
	if missed+expanded == 0 && !w.strict {
		log.Warn(fmt.Sprintf("%s compiled all the same, as after a warm-up on another back end or driver; --require-warm=strict fails on that", Count(compiled, "stage")))
		return nil
	}
	if more := len(lines) - coldLimit; more > 0 {
		lines = append(lines[:coldLimit], fmt.Sprintf("and %d more", more))
	}
	return fmt.Errorf("--require-warm: frames missed %s, templates were expanded for %d, and %s compiled; run \"viewer warmup\" with the same scene and flags\n  %s",
		Count(missed, "PSO"), expanded, Count(compiled, "stage"), strings.Join(lines, "\n  "))
}

// describe returns a line for each PSO that has needed work, and forgets them. If lenient, it
// leaves out those that materials have earned, which no frame required.
func (w *warmth) describe(r *kiln.Renderer, lenient bool) (lines []string) {
	w.mu.Lock()
	cold := w.cold
	w.cold = map[string]coldPSO{}
	w.mu.Unlock()

	list, err := r.PSOs(true) // without it, a PSO is named by its type
	for _, listed := range list {
		if p, ok := cold[listed.Key.String()]; ok {
			p.use, p.listed = describeUse(listed.Material, listed.Mesh, listed.Pass), true
			cold[listed.Key.String()] = p
		}
	}
	stalls, _ := r.Stalls()
	for _, stall := range stalls {
		if p := cold[stall.PSO]; stall.Kind == "missed" && !w.named[stall.PSO] {
			p.use, p.missed = describeUse(stall.Material, stall.Mesh, stall.Pass), true
			cold[stall.PSO], w.named[stall.PSO] = p, true
		}
	}
	for key, p := range cold {
		if lenient && err == nil && !p.listed && !p.missed {
			continue
		}
		faults := map[string]bool{"missed": p.missed, "expanded": p.expanded, "compiled": p.compiled}
		maps.DeleteFunc(faults, func(_ string, found bool) bool { return !found })
		lines = append(lines, fmt.Sprintf("%s, PSO %s: %s", p.use, key, strings.Join(slices.Sorted(maps.Keys(faults)), ", ")))
	}
	slices.Sort(lines)
	return lines
}

func describeUse(material, mesh, pass string) string {
	return renderqueue.Use{Material: material, Mesh: mesh, Pass: pass}.String()
}
