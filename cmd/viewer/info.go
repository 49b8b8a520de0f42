package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/kiln-render/kiln/cmd/viewer/internal/app"
	"github.com/kiln-render/kiln/gpu"
)

// info is the output of "viewer info --json". Scripts rely on its keys.
type info struct {
	Version string `json:"version"`
	gpu.Caps
	Threading string `json:"threading"`
	Threads   int    `json:"threads"`
	Cache     string `json:"cache"`
}

func newInfoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "info",
		Short:   "Show the device, its capabilities and quirks, the threading and the cache folder",
		Example: "  viewer info\n  viewer info --backend vulkan --json",
		Args:    cobra.NoArgs,
	}
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	flags := app.AddFlags(cmd, app.DeviceFlags|app.CacheFlags)
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		options, err := flags.Options(nil, flags.NewLogger(cmd.ErrOrStderr()))
		if err != nil {
			return err
		}
		engine, err := flags.OpenHeadless(options)
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, engine.Close()) }()

		i := info{Version: buildVersion(), Caps: *engine.Device.Caps(), Threading: flags.Threading.Word}
		i.Quirks = append([]gpu.Quirk{}, i.Quirks...)
		i.Threads, i.SerialReason = engine.Threads()
		i.Cache, _ = flags.CacheFolder() // with no home folder there is none
		if *asJSON {
			return app.WriteJSON(cmd.OutOrStdout(), i)
		}
		return i.print(cmd.OutOrStdout())
	}
	return cmd
}

func (i *info) print(w io.Writer) error {
	threading := fmt.Sprintf("%s: %s", i.Threading, app.Count(i.Threads, "worker"))
	if i.Threads == 0 {
		threading = fmt.Sprintf("%s: on the render thread, because %s", i.Threading, i.SerialReason)
	}
	rows := [][2]string{
		{"Version", i.Version}, {"Back end", i.Backend}, {"Device", i.Device}, {"Driver", i.Driver},
		{"Largest texture", fmt.Sprint(i.MaxTextureSize)}, {"MSAA samples", fmt.Sprint(i.SampleCounts)},
		{"Features", i.Features.String()}, {"Program binaries", fmt.Sprint(i.ProgramBinaries)},
		{"Threading", threading}, {"Cache", cmp.Or(i.Cache, "none")},
	}
	for _, quirk := range i.Quirks {
		rows = append(rows, [2]string{"Quirk", quirk.Name + ": " + quirk.Reason})
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		fmt.Fprintf(table, "%s\t%s\n", row[0], app.Printable(row[1]))
	}
	return table.Flush()
}
