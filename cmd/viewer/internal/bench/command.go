// Package bench has the benchmarks.
//
// A benchmark is a round that is repeated. A round starts probes, each a fresh
// process of this program with caches of its own, one after the other, and records
// their figures and the ratios between them. So what is compared is interleaved, and
// a machine whose speed drifts spoils a ratio less than it does a time.
package bench

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/kiln-render/kiln/cmd/viewer/internal/app"
	"github.com/kiln-render/kiln/internal/demo"
)

type benchmark struct {
	name, about string
	// runs is the default number of rounds.
	runs      int
	onlyNamed bool
	round     func(*round) error
}

var benchmarks = []benchmark{
	{name: "cubes", about: "a grid of cubes: start-up, steady frame and memory", runs: 3, round: cubesRound},
	{name: "stutter", about: "frame times, and pictures that get worse, in the acts below", runs: 1, round: stutterRound},
	{name: "streaming", about: "a flight past eight budgets of textures, and with all of them resident", runs: 1, round: streamingRound},
	{name: "cold", about: "the first frame with empty caches, with and without workers", runs: 1, round: coldRound},
	{name: "warm", about: "a whole process, with empty and with full caches", runs: 2, round: warmRound},
	{name: "threads", about: "how building scales with workers", runs: 1, round: threadsRound},
	{name: "first-draw", about: "each PSO drawn the moment that it is ready", runs: 2, round: firstDrawRound},
	{name: "templates", about: "expanding both stages of a shader", runs: 3, round: templatesRound},
	{name: "frame", about: "a frame's cost by its items, on the null back end", runs: 2, round: frameRound},
	{name: "steady", about: "a steady frame of demo:materials, at 1280x720 or else at --size", runs: 1, round: steadyRound},
	{name: "crowd", about: "1,000 characters of 30 joints under three cascades, on the null back end", runs: 3, round: crowdRound},
	{name: "cache", about: "the disk cache's size, and the cost of opening it", runs: 2, round: cacheRound},
	{name: "tiers", about: "48 and 2,000 kinds of material with empty caches, auto against always", runs: 1, round: tiersRound},
	{name: "settled", about: "a frame once auto has built all that it will, against always", runs: 1, onlyNamed: true, round: settledRound},
	{name: "psos", about: "start-up and memory with thousands of PSOs", runs: 1, onlyNamed: true, round: psosRound},
	{name: "versus", about: "the cubes, in turn with Ogre-Next's", runs: 3, onlyNamed: true, round: versusRound},
	{name: "f3d", about: "a file to a PNG, cold and warm, in turn with F3D; only Kiln has an environment, MSAA and a tone curve", runs: 3, onlyNamed: true, round: f3dRound},
}

// config is the command line.
type config struct {
	*app.Flags
	set *pflag.FlagSet
	log *slog.Logger

	asJSON              bool
	runs                int
	items, materials    int
	moving, orbitCamera bool
	png, plot, ogre     string
	properties, acts    []string
	f3d                 string
	models              []string
	probe               string
}

// NewCommand returns "bench".
func NewCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "bench [NAME...]", Short: "Run benchmarks", Long: longHelp(),
		Example: `  viewer bench
  viewer bench stutter --runs 5 --plot stutter.png
  viewer bench stutter --acts burst,flash --size 160x90 --msaa 1
  viewer bench cubes --json --backend null --items 100000 --materials 16 --moving`,
		Args: cobra.ArbitraryArgs,
	}
	for _, b := range benchmarks {
		cmd.ValidArgs = append(cmd.ValidArgs, b.name+"\t"+b.about)
	}
	c := newConfig(cmd)
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		return c.run(cmd.Context(), names, cmd.OutOrStdout(), cmd.ErrOrStderr())
	}
	return cmd
}

func longHelp() string {
	text := "Run the named benchmarks, or all but those marked *. Each run is a fresh process\n" +
		"with caches of its own, in a temporary folder.\n\n"
	for _, b := range benchmarks {
		name := b.name
		if b.onlyNamed {
			name += "*"
		}
		text += fmt.Sprintf("  %-11s %s\n", name, b.about)
	}
	text += "\nStutter plays these acts with empty caches, under fallback or --policy, and again warm:\n" +
		"at 160x90 without MSAA and at 1280x720 (the last two at 256x256), or else at --size.\n\n"
	for _, a := range slices.Concat(acts, flights) {
		text += fmt.Sprintf("  %-15s %s\n", a.name, a.about)
	}
	return text + "\nNamed alone and without --runs, cubes runs once, in this process, with the driver's\n" +
		"own cache, and with Kiln's only if --cache is given."
}

func newConfig(cmd *cobra.Command) *config {
	set := cmd.Flags()
	c := &config{set: set}
	set.BoolVar(&c.asJSON, "json", false, "print JSON")
	set.IntVar(&c.runs, "runs", 0, "repeat each benchmark `N` times (default: 1 to 3, by its length)")
	set.IntVar(&c.items, "items", 64, "draw `N` cubes; for frame and cache, the most items or records; for streaming, the textures; for crowd, the characters")
	set.IntVar(&c.materials, "materials", 64, "give the cubes `M` materials; for tiers, the most kinds")
	set.BoolVar(&c.moving, "moving", false, "cubes: turn every cube each frame")
	set.BoolVar(&c.orbitCamera, "orbit-camera", false, "cubes: move the camera a little each frame")
	set.StringVar(&c.png, "png", "", "cubes: save the last frame to `FILE`")
	set.StringVar(&c.plot, "plot", "stutter.png", "stutter: draw the frame times in `FILE`; \"\" for none")
	set.StringSliceVar(&c.acts, "acts", nil, "stutter: play only these `ACTS`")
	set.StringArrayVar(&c.properties, "set", nil, "templates: expand with the property `NAME=INT` (repeatable)")
	set.StringVar(&c.ogre, "ogre", "", "versus: the `PATH` of Ogre-Next's benchmark program")
	set.StringVar(&c.f3d, "f3d", "f3d", "f3d: the `PATH` of that program, which may need a display")
	set.StringArrayVar(&c.models, "model", nil, "f3d: draw this `FILE` (repeatable)")
	set.StringVar(&c.probe, "probe", "", "take one measurement for a parent process")
	set.Lookup("probe").Hidden = true

	c.Flags = app.AddFlags(cmd, app.DeviceFlags)
	c.Size = app.Size{Width: 256, Height: 256}
	set.Lookup("size").DefValue = c.Size.String()
	for name, usage := range map[string]string{
		"size":       "picture size in pixels",
		"msaa":       "antialias with `N` samples; 1 for none (default 4)",
		"specialize": "which materials get a PSO of their own",
		"frames":     "count `N` steady frames (default: 30 for cubes, 10 for steady)",
		"cache":      "cubes: use and fill the disk cache in `DIR` (default: none)",
		"templates":  "templates: expand those in `DIR` in place of the built-in Pbs",
		"library":    "templates: read pieces from `DIR` first (repeatable)",
	} {
		flag := set.Lookup(name)
		flag.Hidden, flag.Usage = false, usage
	}
	return c
}

func (c *config) run(ctx context.Context, names []string, stdout, stderr io.Writer) error {
	c.log = c.NewLogger(stderr)
	chosen, err := choose(names)
	if err = cmp.Or(err, c.check(names)); err != nil {
		return err
	}
	if c.probe != "" {
		return c.runProbe(ctx, stdout)
	}
	if !slices.Equal(names, []string{"cubes"}) || c.Given("runs") {
		return c.runRounds(ctx, chosen, stdout, stderr)
	}
	result, err := c.drawCubes(ctx)
	switch {
	case err != nil:
		return err
	case c.asJSON:
		return app.WriteJSON(stdout, result)
	default:
		return result.print(stdout)
	}
}

func choose(names []string) (chosen []benchmark, err error) {
	var known []string
	for _, b := range benchmarks {
		if known = append(known, b.name); len(names) == 0 && !b.onlyNamed {
			chosen = append(chosen, b)
		}
	}
	for i, name := range names {
		switch index := slices.Index(known, name); {
		case index < 0:
			return nil, app.Usagef("there is no benchmark %q: choose from %s", name, strings.Join(known, ", "))
		case !slices.Contains(names[:i], name):
			chosen = append(chosen, benchmarks[index])
		}
	}
	return chosen, nil
}

// maxItems keeps a slip of the finger from taking all of the machine's memory.
const maxItems = 20_000_000

func (c *config) check(names []string) error {
	if _, err := parseProperties(c.properties); err != nil {
		return err
	}
	var known []string
	for _, a := range slices.Concat(acts, flights) {
		known = append(known, a.name)
	}
	for _, name := range c.acts {
		if !slices.Contains(known, name) {
			return app.Usagef("there is no act %q: choose from %s", name, strings.Join(known, ", "))
		}
	}
	switch {
	case c.Given("runs") && c.runs < 1:
		return app.Usagef("--runs must be at least 1")
	case c.items < 1 || c.items > maxItems:
		return app.Usagef("--items must be from 1 to %d", maxItems)
	case c.materials < 1 || c.materials > demo.MaxCubeMaterials:
		return app.Usagef("--materials must be from 1 to %d", demo.MaxCubeMaterials)
	case slices.Contains(names, "versus") != (c.ogre != ""):
		return app.Usagef("versus and --ogre PATH go together")
	case slices.Contains(names, "f3d") != (len(c.models) > 0):
		return app.Usagef("f3d and --model FILE go together")
	case len(names) == 0 || slices.Contains(names, "stutter"):
		return cmp.Or(checkOutput(c.png), checkOutput(c.plot))
	}
	return checkOutput(c.png)
}

// checkOutput fails before the work is done, not after.
func checkOutput(file string) error {
	if _, err := os.Stat(filepath.Dir(file)); err != nil {
		return fmt.Errorf("cannot write %q: %w", file, err)
	}
	if info, err := os.Stat(file); err == nil && info.IsDir() {
		return fmt.Errorf("cannot write %q: it is a folder", file)
	}
	return nil
}

// given returns those of the named flags that are on the command line, for a probe.
func (c *config) given(names ...string) (args []string) {
	for _, name := range names {
		if !c.Given(name) {
			continue
		}
		value := c.set.Lookup(name).Value
		values := []string{value.String()}
		if list, ok := value.(pflag.SliceValue); ok {
			values = list.GetSlice()
		}
		for _, text := range values {
			args = append(args, "--"+name+"="+text)
		}
	}
	return args
}

// count returns a flag's value if it is given, and otherwise a benchmark's own.
func (c *config) count(name string, value, otherwise int) int {
	if c.Given(name) {
		return value
	}
	return otherwise
}
