package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/cmd/viewer/internal/app"
)

func newRenderCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "render SCENE -o OUT.png",
		Short: "Render a scene to a PNG file, with no display",
		Example: `  viewer render helmet.glb -o helmet.png
  viewer render fox.glb -o run.png --animation Run --time 0.4 --background transparent
  viewer render demo:materials -o demo.png --size 1920x1080 --stats stats.json`,
		Args: cobra.ExactArgs(1),
	}
	output := cmd.Flags().StringP("output", "o", "", "write the picture to `FILE`")
	flags := app.AddFlags(cmd, app.AllFlags)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if err := checkOutput(*output, args[0]); err != nil {
			return err
		}
		player, err := flags.OpenPlayer(cmd.Context(), args[0], flags.NewLogger(cmd.ErrOrStderr()), func(o *kiln.Options) { o.NoOverlay = true })
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, player.Leave()) }()
		return errors.Join(render(cmd.Context(), player, *output), flags.Report(player.Renderer, player.Device.Caps(), &player.Stats))
	}
	return cmd
}

// checkOutput fails before the work is done, not after.
func checkOutput(output, scene string) error {
	if output == "" {
		return app.Usagef("render needs -o OUT.png")
	}
	if _, err := os.Stat(filepath.Dir(output)); err != nil {
		return fmt.Errorf("cannot write %q: %w", output, err)
	}
	out, outErr := os.Stat(output)
	if in, err := os.Stat(scene); err == nil && outErr == nil && os.SameFile(in, out) {
		return app.Usagef("-o %q would overwrite the scene", output)
	}
	if outErr == nil && out.IsDir() {
		return fmt.Errorf("cannot write %q: it is a folder", output)
	}
	return nil
}

func render(ctx context.Context, player *app.Player, output string) error {
	// A failed PSO fails the run, but the rest of the picture is still worth having.
	failures := player.Prepare(ctx)
	if failure := new(kiln.Failure); failures != nil && !errors.As(failures, &failure) {
		return failures
	}
	if err := player.Play(ctx, nil); err != nil {
		return err
	}
	picture, err := player.Image()
	if err != nil {
		return err
	}
	if len(player.Failures()) > 0 {
		failures = nil // the frames have logged them
	}
	return errors.Join(failures, app.WritePNG(output, picture))
}
