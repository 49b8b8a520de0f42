package warmup

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/kiln-render/kiln/cmd/viewer/internal/app"
	"github.com/kiln-render/kiln/diskcache"
)

func newCacheCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "cache", Short: "Look after the disk cache"}
	cmd.AddCommand(newInfoCommand(), newVerifyCommand(), newPruneCommand(), newCheckCommand(), newMergeCommand(), newExportCommand())
	return cmd
}

// cacheCommand is what the subcommands of "cache" share.
type cacheCommand struct {
	*cobra.Command
	flags  *app.Flags
	output *output
}

func newSubcommand(use, short string, args cobra.PositionalArgs) cacheCommand {
	cmd := &cobra.Command{Use: use, Short: short, Args: args}
	return cacheCommand{Command: cmd, output: addOutputFlag(cmd), flags: app.AddFlags(cmd, app.CacheFlags)}
}

// run makes the command open the cache, and hand it to use. It reads options then.
func (c cacheCommand) run(options *diskcache.Options, use func(cache *diskcache.Cache, args []string) error) *cobra.Command {
	c.RunE = func(_ *cobra.Command, args []string) error {
		options.Logger = c.flags.NewLogger(c.ErrOrStderr())
		return withCache(c.flags, *options, func(cache *diskcache.Cache) error { return use(cache, args) })
	}
	return c.Command
}

func (c cacheCommand) warnOfDamage(records int) {
	if records > 0 {
		c.flags.NewLogger(c.ErrOrStderr()).Warn("left out " + app.Count(records, "damaged record"))
	}
}

func withCache(f *app.Flags, options diskcache.Options, use func(*diskcache.Cache) error) error {
	open := openWritable
	if options.ReadOnly {
		open = openCache
	}
	cache, err := open(f, options)
	if err != nil {
		return err
	}
	if err = use(cache); err != nil {
		_ = cache.Close() // it would only repeat a failure to save
		return err
	}
	return cache.Close()
}

// openCache never returns a nil cache with no error.
func openCache(f *app.Flags, options diskcache.Options) (*diskcache.Cache, error) {
	if f.NoCache && (len(f.ShippedDirs) == 0 || !options.ReadOnly) {
		return nil, app.Usagef("--no-cache leaves this command no cache to work on")
	}
	if _, err := f.CacheFolder(); err != nil && (len(f.ShippedDirs) == 0 || !options.ReadOnly) {
		return nil, fmt.Errorf("%w; name one with --cache", err)
	}
	return f.OpenCache(options)
}

func openWritable(f *app.Flags, options diskcache.Options) (*diskcache.Cache, error) {
	cache, err := openCache(f, options)
	if err != nil {
		return nil, err
	}
	if err := cache.Writable(); err != nil {
		return nil, errors.Join(fmt.Errorf("cannot save: %w", err), cache.Close())
	}
	return cache, nil
}

// output is a command's standard output, for people or for scripts.
type output struct {
	cmd  *cobra.Command
	json bool
}

func addOutputFlag(cmd *cobra.Command) *output {
	o := &output{cmd: cmd}
	cmd.Flags().BoolVar(&o.json, "json", false, "print the result as JSON")
	return o
}

func printResult[T any](o *output, result T, describe func(io.Writer)) error {
	if o.json {
		return app.WriteJSON(o.cmd.OutOrStdout(), result)
	}
	var text strings.Builder
	describe(&text)
	_, err := io.WriteString(o.cmd.OutOrStdout(), app.Printable(text.String()))
	return err
}

func newInfoCommand() *cobra.Command {
	c := newSubcommand("info", "Count a cache's records, by layer", cobra.NoArgs)
	return c.run(&diskcache.Options{ReadOnly: true}, func(cache *diskcache.Cache, _ []string) error {
		// This field hides Info's, which would only say that this command does not write.
		info := struct {
			diskcache.Info
			Writable bool `json:"writable,omitzero"`
		}{Info: cache.Info()}
		return printResult(c.output, info, func(w io.Writer) {
			switch {
			case info.File != "":
				describeContents(w, "Cache", info.Contents)
			case info.Dir != "":
				fmt.Fprintf(w, "There is no cache in %q.\n", info.Dir)
			}
			for _, shipped := range info.Shipped {
				describeContents(w, "Shipped cache", shipped)
			}
		})
	})
}

func describeContents(w io.Writer, title string, c diskcache.Contents) {
	fmt.Fprintf(w, "%s %q: %s, %s\n", title, c.File, app.Count(c.Records, "record"), roughSize(c.Bytes))
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprint(table, "layer\trecords\tsize\t\n")
	for _, layer := range c.Layers {
		fmt.Fprintf(table, "%s\t%d\t%s\t\n", layer.Name, layer.Records, roughSize(layer.Bytes))
	}
	_ = table.Flush() // it writes to memory
}

func newVerifyCommand() *cobra.Command {
	c := newSubcommand("verify", "Read every record, and fail if any is damaged", cobra.NoArgs)
	return c.run(&diskcache.Options{ReadOnly: true}, func(cache *diskcache.Cache, _ []string) error {
		report, err := cache.Verify(c.Context())
		if err != nil {
			return err
		}
		err = printResult(c.output, report, func(w io.Writer) {
			for _, damage := range report.Damaged {
				fmt.Fprintln(w, damage)
			}
			fmt.Fprintf(w, "%s intact, %d damaged; %s read.\n", app.Count(report.Records, "record"), len(report.Damaged), roughSize(report.Bytes))
		})
		if n := len(report.Damaged); n > 0 {
			err = errors.Join(err, fmt.Errorf("found damage in %s; \"viewer cache prune\" clears it from a cache that is not shipped", app.Count(n, "place")))
		}
		return err
	})
}

func newPruneCommand() *cobra.Command {
	c := newSubcommand("prune", "Remove damaged, replaced and least recently used records", cobra.NoArgs)
	options, olderThan := &diskcache.Options{MaxBytes: diskcache.DefaultMaxBytes}, new(age)
	c.Flags().Var((*app.ByteSize)(&options.MaxBytes), "max-size", "remove records until the cache is no larger than this")
	c.Flags().Var(olderThan, "older-than", "remove records that have been unused for this long, such as 30d")
	c.run(options, func(cache *diskcache.Cache, _ []string) error {
		result, err := cache.Prune(c.Context(), diskcache.PruneOptions{OlderThan: time.Duration(*olderThan)})
		if err != nil {
			return err
		}
		return printResult(c.output, result, func(w io.Writer) {
			fmt.Fprintf(w, "Removed %s and kept %d; the cache went from %s to %s.\n",
				app.Count(result.Removed, "record"), result.Kept, roughSize(result.BytesBefore), roughSize(result.BytesAfter))
		})
	})
	prune := c.RunE
	c.RunE = func(cmd *cobra.Command, args []string) error {
		// Opening would make the folder that a slip of the finger names.
		if dir := c.flags.CacheDir; dir != "" && !isFolder(dir) {
			return fmt.Errorf("there is no cache in %q", dir)
		}
		return prune(cmd, args)
	}
	return c.Command
}

func newMergeCommand() *cobra.Command {
	c := newSubcommand("merge SOURCE_DIR...", "Add the records of other caches to this one", cobra.MinimumNArgs(1))
	c.Example = "  viewer cache merge --cache all shard-*"
	options := &diskcache.Options{MaxBytes: diskcache.DefaultMaxBytes}
	c.Flags().Var((*app.ByteSize)(&options.MaxBytes), "max-size", "cap the cache at this size; what is merged is never evicted")
	return c.run(options, func(cache *diskcache.Cache, sources []string) error {
		result, err := cache.Merge(c.Context(), sources...)
		if err == nil {
			err = cache.Flush()
		}
		if err != nil {
			return err
		}
		c.warnOfDamage(result.Damaged)
		return printResult(c.output, result, func(w io.Writer) {
			fmt.Fprintf(w, "Added %s; %d already there, %d damaged.\n", app.Count(result.Added, "record"), result.Present, result.Damaged)
		})
	})
}

func newExportCommand() *cobra.Command {
	c := newSubcommand("export DEST_DIR", "Write a cache with only the portable records, to ship", cobra.ExactArgs(1))
	return c.run(&diskcache.Options{ReadOnly: true}, func(cache *diskcache.Cache, args []string) error {
		result, err := cache.Export(c.Context(), args[0])
		if err != nil {
			return err
		}
		c.warnOfDamage(result.Damaged)
		return printResult(c.output, result, func(w io.Writer) {
			fmt.Fprintf(w, "Exported %s to %q, %s.\n", app.Count(result.Records, "PSO"), args[0], roughSize(result.Bytes))
		})
	})
}
