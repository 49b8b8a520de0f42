package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/kiln-render/kiln/cmd/viewer/internal/app"
)

func newGraphCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "graph [SCENE]",
		Short: "Print the frame's execution graph, with each node's hint",
		Example: `  viewer graph | dot -Tsvg > frame.svg
  viewer graph helmet.glb --workspace bloom.compositor --format json`,
		Args: cobra.MaximumNArgs(1),
	}
	format := app.NewChoice("dot", "json")
	cmd.Flags().Var(&format, "format", "output format")
	flags := app.AddFlags(cmd, app.SceneFlags)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		// The graph is the same on every device, so it needs none.
		flags.Backend.Word, flags.NoCache, flags.ShippedDirs = "null", true, nil
		player, err := flags.OpenPlayer(cmd.Context(), append(args, app.DemoPrefix)[0], flags.NewLogger(cmd.ErrOrStderr()), nil)
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, player.Close()) }()
		plan, err := player.Plan()
		switch {
		case err != nil:
			return err
		case format.Word == "json":
			return plan.WriteJSON(cmd.OutOrStdout())
		default:
			return plan.WriteDOT(cmd.OutOrStdout())
		}
	}
	return cmd
}
