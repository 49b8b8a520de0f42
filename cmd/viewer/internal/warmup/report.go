package warmup

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/kiln-render/kiln/cmd/viewer/internal/app"
	"github.com/kiln-render/kiln/diskcache"
	"github.com/kiln-render/kiln/internal/atomicfile"
	"github.com/kiln-render/kiln/warmup"
)

// keptShown is how many unavailable records are named without --verbose.
const keptShown = 10

// outcome is how a warm-up of some scenes, or with none of the cache's list, has ended.
type outcome struct {
	*warmup.Report
	flags *warmUpFlags
	// unreadable are the folders that could not be searched.
	unreadable []error
	cache      diskcache.Info
	took       time.Duration
	// stopped is why it ended early, or nil.
	stopped error
}

// publish prints the summary, writes the files that the flags ask for, and returns
// all that went wrong.
func (o *outcome) publish(log *slog.Logger) error {
	for i, reason := range o.Kept {
		if i < keptShown || o.flags.Verbose {
			log.Warn("kept but not built: " + reason)
		}
	}
	for _, err := range slices.Concat(o.FailedScenes, o.FailedPSOs) {
		log.Error(err.Error())
	}

	errs := []error{o.verdict()}
	if o.Backend != "" || o.flags.output.json {
		errs = append(errs, printResult(o.flags.output, o.result(), func(w io.Writer) { fmt.Fprint(w, o.summary()) }))
	}
	if o.flags.Stats != "" {
		errs = append(errs, o.stats().Write(o.flags.Stats))
	}
	if o.flags.Trace != "" {
		errs = append(errs, atomicfile.Write(o.flags.Trace, o.WriteTrace))
	}
	return errors.Join(errs...)
}

func (o *outcome) psos() int { return o.Built + o.Restored + len(o.FailedPSOs) }

func (o *outcome) verdict() error {
	var failed []string
	if n := len(o.FailedScenes); n > 0 {
		failed = append(failed, app.Count(n, "scene"))
	}
	if n := len(o.FailedPSOs); n > 0 {
		failed = append(failed, app.Count(n, "PSO"))
	}
	switch {
	case o.stopped != nil:
		return o.stopped
	case len(failed) > 0:
		return fmt.Errorf("%s failed", strings.Join(failed, " and "))
	case o.psos() == 0 && len(o.Kept) > 0 && o.flags.shard.count <= 1:
		return errors.New("this program can build none of the PSOs that the cache lists")
	}
	return nil
}

func (o *outcome) compiles() bool { return o.Backend != "null" }

func (o *outcome) summary() string {
	var b strings.Builder
	if o.stopped != nil {
		b.WriteString("Stopped early; what was done is in the cache.\n")
	}
	if len(o.Results) > 0 {
		fmt.Fprintf(&b, "Scenes:  %d of %d done, %d failed\n", o.Scenes, len(o.Results), len(o.FailedScenes))
	}
	fmt.Fprintf(&b, "PSOs:    %d", o.psos())
	if o.flags.shard.count > 0 {
		fmt.Fprintf(&b, " in shard %s", &o.flags.shard)
	}
	if o.compiles() {
		fmt.Fprintf(&b, ": %d built, %d restored, %d failed; %s compiled\n", o.Built, o.Restored, len(o.FailedPSOs), app.Count(o.StagesCompiled, "stage"))
	} else {
		fmt.Fprintf(&b, ": %d recorded, %d failed. The null back end compiles nothing: these are portable records only\n", o.Built, len(o.FailedPSOs))
	}
	if len(o.Kept) > 0 {
		fmt.Fprintf(&b, "Kept:    %s that this program cannot build\n", app.Count(len(o.Kept), "record"))
	}
	fmt.Fprintf(&b, "Device:  %s (%s), %s\n", o.Device, o.Backend, app.Count(o.Workers, "worker"))
	fmt.Fprintf(&b, "Cache:   %s, %s in %q\n", app.Count(o.cache.Records, "record"), roughSize(o.cache.Bytes), o.cache.Dir)
	fmt.Fprintf(&b, "Time:    %.1f s\n", o.took.Seconds())
	return b.String()
}

func (o *outcome) stats() app.Stats {
	stats := app.Stats{
		Backend: o.Backend, Device: o.Device, Threads: o.Workers, Policy: o.flags.Policy.Word,
		Specialize: o.flags.Specialize.Word, WarmUpMS: app.Milliseconds(o.took), TemplatesExpanded: o.Expanded,
		PSOs:        app.PSOStats{Total: o.psos(), Built: o.Built, Restored: o.Restored, Failed: len(o.FailedPSOs), Compute: o.Compute},
		DriverCache: app.DriverCacheStats{Hits: o.DriverCacheHits, Misses: o.DriverCacheMisses},
	}
	if o.compiles() {
		stats.StagesCompiled = o.StagesCompiled
	}
	for _, scene := range o.Results {
		stats.AddScene(app.SceneStats{Scene: scene.Scene, Warnings: scene.Warnings}, scene.Err)
	}
	for _, err := range o.unreadable {
		var folder string
		if cause, ok := errors.AsType[*fs.PathError](err); ok {
			folder = cause.Path
		}
		stats.AddScene(app.SceneStats{Scene: folder}, err)
	}
	return stats
}

// printed is what --json prints. Scripts rely on its keys.
type printed struct {
	app.Stats
	// OK says that the exit status is 0, unless a file of --stats or --trace cannot be written.
	OK     bool     `json:"ok"`
	Errors []string `json:"errors"`
	Kept   []string `json:"kept"`
	Cache  string   `json:"cache"`
}

func (o *outcome) result() printed {
	p := printed{Stats: o.stats().WithLists(), Errors: []string{}, Kept: append([]string{}, o.Kept...), Cache: o.cache.Dir}
	errs := slices.Concat(o.unreadable, o.FailedScenes, o.FailedPSOs)
	if verdict := o.verdict(); verdict != nil && (o.stopped != nil || len(errs) == 0) {
		errs = append(errs, verdict)
	}
	for _, err := range errs {
		p.Errors = append(p.Errors, err.Error())
	}
	p.OK = len(errs) == 0
	return p
}
