package app

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"time"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/internal/atomicfile"
)

// ProcessStart is before main, and after the dynamic loader.
var ProcessStart = time.Now()

// Stats is the file of --stats. Scripts rely on its keys.
type Stats struct {
	Backend           string           `json:"backend"`
	Device            string           `json:"device"`
	Threads           int              `json:"threads"`
	Policy            string           `json:"policy"`
	Specialize        string           `json:"specialize"`
	WarmUpMS          float64          `json:"warmup_ms"`
	FirstFrameMS      float64          `json:"first_frame_ms"`
	StagesCompiled    int              `json:"stages_compiled"`
	TemplatesExpanded int              `json:"templates_expanded"`
	PSOs              PSOStats         `json:"psos"`
	SlowFirstDraws    int              `json:"slow_first_draws"`
	DriverCache       DriverCacheStats `json:"driver_cache,omitzero"`
	Passes            []PassStats      `json:"passes"`
	Stalls            []kiln.Stall     `json:"stalls"`
	Frames            []FrameStats     `json:"frames"`
	ScenesFailed      int              `json:"scenes_failed"`
	Scenes            []SceneStats     `json:"scenes,omitempty"`
}

// SceneStats says how one scene of a batch fared.
type SceneStats struct {
	Scene string `json:"scene"`
	// Error is empty unless the scene failed.
	Error    string `json:"error,omitempty"`
	Warnings int    `json:"warnings"`
	// Frames counts its entries in Stats.Frames, which follow those of the scene before.
	Frames  int      `json:"frames,omitempty"`
	Outputs []string `json:"outputs,omitempty"`
}

// PSOStats counts PSOs.
type PSOStats struct {
	Total    int `json:"total"`
	Built    int `json:"built"`
	Restored int `json:"restored"`
	Failed   int `json:"failed"`
	Missed   int `json:"missed"`
	Late     int `json:"late"`
	Compute  int `json:"compute"`
}

// DriverCacheStats counts the pipelines that the driver says it did and did not find in its pipeline cache.
type DriverCacheStats struct {
	Hits   int `json:"hits"`
	Misses int `json:"misses"`
}

// PassStats is the device's time for the passes of one name.
type PassStats struct {
	Name    string  `json:"name"`
	Runs    int     `json:"runs"`
	MeanMS  float64 `json:"mean_device_ms"`
	WorstMS float64 `json:"worst_device_ms"`
}

// FrameStats describes a frame.
type FrameStats struct {
	MS        float64 `json:"ms"`
	CPUMS     float64 `json:"cpu_ms"`
	WaitMS    float64 `json:"wait_ms"`
	DeviceMS  float64 `json:"device_ms"`
	Draws     int     `json:"draws"`
	Instances int     `json:"instances"`
	Skipped   int     `json:"skipped"`
	Fallback  int     `json:"fallback"`
	General   int     `json:"general"`
	Pending   int     `json:"pending"`

	TextureBytes  int64 `json:"texture_bytes"`
	TextureBudget int64 `json:"texture_budget"`
}

// Milliseconds rounds to the microsecond.
func Milliseconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }

// NewFrameStats describes a frame in the file's terms.
func NewFrameStats(f kiln.FrameStats) FrameStats {
	return FrameStats{
		MS: Milliseconds(f.Total), CPUMS: Milliseconds(f.CPU), WaitMS: Milliseconds(f.Wait), DeviceMS: Milliseconds(f.Device),
		Draws: f.Draws, Instances: f.Instances, Skipped: f.Skipped, Fallback: f.Fallback, General: f.General, Pending: f.Pending,
		TextureBytes: f.TextureBytes, TextureBudget: f.TextureBudget,
	}
}

// AddFrame records a frame that has just ended.
func (s *Stats) AddFrame(f kiln.FrameStats) {
	if s.FirstFrameMS == 0 {
		s.FirstFrameMS = Milliseconds(time.Since(ProcessStart))
	}
	s.Frames = append(s.Frames, NewFrameStats(f))
}

// AddScene records a scene that is done with. The error may be nil.
func (s *Stats) AddScene(scene SceneStats, err error) {
	if err != nil {
		scene.Error = Explain(err)
		s.ScenesFailed++
	}
	s.Scenes = append(s.Scenes, scene)
}

// Gather fills in all but the scenes, the frames and the warm-up's time.
func (s *Stats) Gather(r *kiln.Renderer, caps *gpu.Caps) {
	counts := r.PSOStats()
	s.Backend, s.Device, s.Policy = caps.Backend, caps.Device, r.Settings.Policy.String()
	s.Specialize = r.Settings.Specialize.String()
	s.Threads, _ = r.Threads()
	s.StagesCompiled, s.TemplatesExpanded = counts.StagesCompiled, counts.Expanded
	s.PSOs = PSOStats{
		Total: counts.Built + counts.Restored + counts.Failed, Built: counts.Built, Restored: counts.Restored, Compute: counts.Compute,
		Failed: counts.Failed, Missed: counts.Missed, Late: counts.Late,
	}
	s.Stalls, s.SlowFirstDraws = r.Stalls()
	s.DriverCache.Hits, s.DriverCache.Misses = r.PipelineCacheHits()
	s.Passes = nil
	for _, p := range r.PassTimes() {
		s.Passes = append(s.Passes, PassStats{p.Name, p.Runs, Milliseconds(p.Total / time.Duration(p.Runs)), Milliseconds(p.Worst)})
	}
}

// WithLists has empty lists in place of nulls, so that scripts can loop over them.
func (s Stats) WithLists() Stats {
	s.Stalls, s.Frames = append([]kiln.Stall{}, s.Stalls...), append([]FrameStats{}, s.Frames...)
	s.Passes = append([]PassStats{}, s.Passes...)
	return s
}

// Write writes the file.
func (s Stats) Write(file string) error {
	return atomicfile.Write(file, func(w io.Writer) error { return WriteJSON(w, s.WithLists()) })
}

// WriteJSON writes a value, indented.
func WriteJSON[T any](w io.Writer, value T) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// Report ends a run that drew frames of one scene. It writes the files that the flags
// ask for, and fails if a PSO did, or if --require-warm was not met.
func (f *Flags) Report(r *kiln.Renderer, caps *gpu.Caps, stats *Stats, log *slog.Logger) error {
	return errors.Join(f.WriteReports(r, caps, stats), CheckDrawn(r), f.CheckWarm(r, log))
}

// WriteReports writes the files of --stats and --trace.
func (f *Flags) WriteReports(r *kiln.Renderer, caps *gpu.Caps, stats *Stats) (err error) {
	stats.Gather(r, caps)
	if f.Stats != "" {
		err = stats.Write(f.Stats)
	}
	if f.Trace != "" {
		err = errors.Join(err, atomicfile.Write(f.Trace, r.WriteTrace))
	}
	return err
}

// WantsReports says that WriteReports would write any.
func (f *Flags) WantsReports() bool { return f.Stats != "" || f.Trace != "" }

// CheckDrawn fails if a PSO of the latest frame did.
func CheckDrawn(r *kiln.Renderer) error {
	if failed := len(r.Failures()); failed > 0 {
		return fmt.Errorf("%s could not be drawn", Count(failed, "material"))
	}
	return nil
}

// Count returns, say, "1 scene" or "2 scenes".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
