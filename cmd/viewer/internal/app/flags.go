// Package app is what the viewer's commands share: flags, the choice of back end,
// loading, messages and statistics.
package app

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/gpu"
)

// UsageError is a mistake on the command line. It makes the exit status 2.
type UsageError struct {
	Err error
}

func (e *UsageError) Error() string { return e.Err.Error() }

// Unwrap returns the cause.
func (e *UsageError) Unwrap() error { return e.Err }

// Usagef returns a *UsageError.
func Usagef(format string, args ...any) error { return &UsageError{fmt.Errorf(format, args...)} }

// Flags holds the flags that several commands take.
type Flags struct {
	Backend, Threading Choice
	Threads            int
	TextureBudget      ByteSize

	CacheDir    string
	NoCache     bool
	ShippedDirs []string

	Templates, DumpShaders string
	Libraries              []string
	Properties             Properties

	// Workspaces and Samples may be repeated only for a warm-up.
	Workspaces     []string
	WorkspaceNames []string
	Samples        []int
	Shadows        bool
	Bloom          bool
	SSAO           bool
	AutoExposure   bool
	Size           Size
	Strict         bool
	AllowOutside   bool
	Scene          int
	Variant        string
	Specialize     Choice
	Anisotropy     int

	orbit, target triple
	Up            Up
	Turntable     bool
	FOV           float64
	Camera        string
	Environment   string
	Skybox        bool
	ToneMap       Choice
	Exposure      float64
	MipBias       float64
	background    background
	Time          float64
	Animation     string

	ShadowDistance float32

	Policy        Choice
	Deadline      time.Duration
	ForceFallback bool
	WarmUp        bool
	Frames        int
	Realtime      bool
	RequireWarm   bool
	warmth        *warmth

	Stats, Trace string
	Verbose      bool

	set *pflag.FlagSet
}

// Group is a set of flags that belong together.
type Group uint8

// The groups.
const (
	DeviceFlags Group = 1 << iota
	CacheFlags
	// SceneFlags decide which PSOs a scene needs.
	SceneFlags
	ViewFlags
	FrameFlags
	ReportFlags

	AllFlags = DeviceFlags | CacheFlags | SceneFlags | ViewFlags | FrameFlags | ReportFlags
)

// AddFlags gives a command every shared flag, so that a script can pass one set to
// several commands. Only the groups that matter to it appear in its help. It takes
// over the command's PreRunE, to check the values.
func AddFlags(cmd *cobra.Command, shown Group) *Flags {
	f := &Flags{
		Backend: NewChoice(Backends...), Threading: NewChoice("auto", "off", "on"),
		Policy: NewChoice("wait", "skip", "fallback"), ToneMap: NewChoice("aces", "neutral", "linear"),
		Specialize: NewChoice("always", "auto", "never"),
		Size:       Size{1280, 720}, orbit: triple{form: "THETA,PHI[,RADIUS]", pairs: true}, target: triple{form: "X,Y,Z"}, set: cmd.Flags(),
		Up: Up{"y"},
	}
	f.warmth = &warmth{required: &f.RequireWarm, cold: map[string]coldPSO{}, named: map[string]bool{}}
	for i, add := range []func(*pflag.FlagSet){f.addDevice, f.addCache, f.addScene, f.addView, f.addFrames, f.addReports} {
		group := pflag.NewFlagSet("", pflag.ContinueOnError)
		group.SortFlags = false
		add(group)
		group.VisitAll(func(flag *pflag.Flag) { flag.Hidden = flag.Hidden || shown&(1<<i) == 0 })
		cmd.Flags().AddFlagSet(group)
	}
	cmd.Flags().SortFlags = false
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if choice, ok := flag.Value.(*Choice); ok {
			// It fails only for a flag that is missing or registered twice.
			_ = cmd.RegisterFlagCompletionFunc(flag.Name, cobra.FixedCompletions(choice.Words, cobra.ShellCompDirectiveNoFileComp))
		}
	})
	cmd.PreRunE = func(*cobra.Command, []string) error { return f.check() }
	return f
}

func (f *Flags) addDevice(set *pflag.FlagSet) {
	f.Backend.Word = defaultBackend()
	set.Var(&f.Backend, "backend", "graphics API")
	set.Var(&f.Threading, "threading", "whether shaders compile on worker threads")
	set.IntVar(&f.Threads, "threads", 0, "use `N` workers (default: from the cores and the driver)")
	set.Var(&f.TextureBudget, "texture-budget", "device memory for textures, such as 128MiB (default: half of the device's)")
}

func (f *Flags) addCache(set *pflag.FlagSet) {
	set.StringVar(&f.CacheDir, "cache", "", "keep the disk cache in `DIR` (default: kiln in the user's cache folder)")
	set.BoolVar(&f.NoCache, "no-cache", false, "neither read nor write that cache")
	set.StringArrayVar(&f.ShippedDirs, "shipped-cache", nil, "read a cache in `DIR` beneath that one (repeatable)")
}

func (f *Flags) addScene(set *pflag.FlagSet) {
	set.StringArrayVar(&f.Workspaces, "workspace", nil, "use the compositor script in `FILE`")
	set.StringArrayVar(&f.WorkspaceNames, "workspace-name", nil, "use the script's workspace called `NAME` (default: its last)")
	set.StringVar(&f.Templates, "templates", "", "use the templates in `DIR` in place of the built-in ones")
	set.StringArrayVar(&f.Libraries, "library", nil, "read extra pieces from `DIR` (repeatable)")
	set.Var(&f.Properties, "set", "give every shader a property (repeatable)")
	set.Var(&f.Size, "size", "picture size in pixels")
	set.IntSliceVar(&f.Samples, "msaa", nil, "antialias with `N` samples; 1 for none (default 4)")
	set.BoolVar(&f.Shadows, "shadows", false, "draw shadow maps (default: only for a demo)")
	set.BoolVar(&f.Bloom, "bloom", false, "let bright light glow")
	set.BoolVar(&f.SSAO, "ssao", false, "darken creases by screen-space ambient occlusion")
	set.BoolVar(&f.AutoExposure, "auto-exposure", false, "expose by the picture's own brightness; --exposure then adjusts that")
	set.IntVar(&f.Anisotropy, "anisotropy", 0, "filter slanted textures with up to `N` samples (default 8, or 1 on a software rasteriser)")
	set.Var(&f.Specialize, "specialize", "which materials get a PSO of their own; a window's default is auto")
	set.IntVar(&f.Scene, "scene", -1, "show the file's scene with this `INDEX`; -1 for its default")
	set.BoolVar(&f.Strict, "strict", false, "fail on a warning about a scene, such as a missing texture")
	set.BoolVar(&f.AllowOutside, "allow-outside", false, "let a model read files outside its own folder")
}

func (f *Flags) addView(set *pflag.FlagSet) {
	set.Var(&f.orbit, "orbit", "camera angles in degrees, and distance (default: frame the scene)")
	set.Var(&f.target, "target", "point to look at (default: the scene's centre)")
	set.Var(&f.Up, "up", "the model's vertical axis")
	set.BoolVar(&f.Turntable, "turntable", false, "go once round the scene, over --frames")
	set.Lookup("turntable").Hidden = true // only render heeds it
	set.Float64Var(&f.FOV, "fov", 45, "vertical field of view in `DEG`rees")
	set.StringVar(&f.Camera, "camera", "", "look through the file's camera with this `NAME|INDEX`")
	set.StringVar(&f.Variant, "variant", "", "use the material variant with this `NAME|INDEX`")
	set.StringVar(&f.Animation, "animation", "", "play the animation with this `NAME|INDEX`")
	set.Float64Var(&f.Time, "time", 0, "play the animation from `SECONDS`; without it, render shows the rest pose")
	set.StringVar(&f.Environment, "env", "", "light the scene with `FILE.hdr` (default: a generated studio)")
	set.BoolVar(&f.Skybox, "skybox", false, "draw the environment behind the scene")
	set.Float32Var(&f.ShadowDistance, "shadow-distance", 0, "end shadows `METRES` from the camera, which sharpens them (default: no end)")
	set.Var(&f.ToneMap, "tonemap", "tone curve")
	set.Float64Var(&f.Exposure, "exposure", 1, "multiply the light by `FACTOR`")
	set.Float64Var(&f.MipBias, "mip-bias", 0, "read textures so many `LEVELS` coarser; below 0 is sharper, and shimmers")
	set.Var(&f.background, "background", "what is behind the scene (default: dark grey)")
}

func (f *Flags) addFrames(set *pflag.FlagSet) {
	set.Var(&f.Policy, "policy", "what a frame does about a pending PSO; a window's default is fallback")
	set.DurationVar(&f.Deadline, "deadline", 0, "how long skip and fallback may wait in a frame")
	set.BoolVar(&f.ForceFallback, "force-fallback", false, "draw everything with its best fallback")
	set.BoolVar(&f.WarmUp, "warmup", true, "build PSOs ahead; with false, frames discover them")
	set.IntVar(&f.Frames, "frames", 0, "draw `N` frames, 1/60 s of animation apart, then stop")
	set.BoolVar(&f.Realtime, "realtime", false, "pace those frames to 60 Hz")
	set.VarPF(f.warmth, "require-warm", "", "fail if a frame missed a PSO, or a template had to be expanded; if strict, on any compile").NoOptDefVal = "true"
}

func (f *Flags) addReports(set *pflag.FlagSet) {
	set.StringVar(&f.Stats, "stats", "", "write statistics to `FILE` as JSON")
	set.StringVar(&f.Trace, "trace", "", "write a Chrome trace to `FILE`, for Perfetto")
	set.StringVar(&f.DumpShaders, "dump-shaders", "", "write each generated shader, with its properties, to `DIR`")
	set.BoolVarP(&f.Verbose, "verbose", "v", false, "explain each stall as it happens")
}

// Given reports whether a flag is on the command line.
func (f *Flags) Given(name string) bool { return f.set.Changed(name) }

func (f *Flags) check() error {
	switch {
	case f.Given("threads") && (f.Threads < 1 || f.Threads > kiln.MaxThreads):
		return Usagef("--threads must be from 1 to %d", kiln.MaxThreads)
	case f.Given("frames") && f.Frames < 1:
		return Usagef("--frames must be at least 1")
	case f.Deadline < 0:
		return Usagef("--deadline cannot be negative")
	case !(f.FOV > 0 && f.FOV < 180):
		return Usagef("--fov must be between 0 and 180 degrees")
	case !finite(f.Exposure) || f.Exposure <= 0:
		return Usagef("--exposure must be above 0")
	case f.Given("anisotropy") && (f.Anisotropy < 1 || f.Anisotropy > gpu.MaxAnisotropy):
		return Usagef("--anisotropy must be from 1 to %d", gpu.MaxAnisotropy)
	case !(f.MipBias >= -16 && f.MipBias <= 16):
		return Usagef("--mip-bias must be from -16 to 16")
	case !finite(float64(f.ShadowDistance)) || f.ShadowDistance < 0:
		return Usagef("--shadow-distance must be 0 or more")
	case !finite(f.Time) || f.Time < 0:
		return Usagef("--time must be 0 or more seconds")
	case f.orbit.value.Z() < 0:
		return Usagef("the radius of --orbit cannot be negative")
	case f.orbit.given && !f.orbit.short && f.orbit.value.Z() == 0 && !f.target.given:
		// With a target, it is how other tools place the eye.
		return Usagef("a radius of 0 puts the camera inside the scene; to fit the radius, leave it out of --orbit")
	case f.Turntable && f.Frames == 0:
		return Usagef("--turntable needs --frames N, the number of steps round")
	case f.Turntable && f.Camera != "":
		return Usagef("--camera places the camera, so it cannot go with --turntable")
	case f.Scene < -1:
		return Usagef("--scene must be an index from 0")
	case f.Camera != "" && (f.orbit.given || f.target.given):
		return Usagef("--camera places the camera, so it cannot go with --orbit or --target")
	case f.Given("cache") && f.CacheDir == "":
		return Usagef("--cache needs a folder; for none, use --no-cache")
	}
	for i, samples := range f.Samples {
		if samples < 0 || samples > 64 || samples&(samples-1) != 0 {
			return Usagef("--msaa must be 1, 2, 4, 8, 16, 32 or 64")
		}
		f.Samples[i] = max(samples, 1)
	}
	return nil
}
