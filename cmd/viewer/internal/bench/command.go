// Package bench has the benchmarks.
package bench

import (
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/kiln-render/kiln/cmd/viewer/internal/app"
)

type config struct {
	*app.Flags
	log                         *slog.Logger
	items, materials            int
	moving, orbitCamera, asJSON bool
	png                         string
}

// NewCommand returns "bench".
func NewCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "bench cubes", Short: "Run benchmarks", Args: cobra.ExactArgs(1)}
	c := &config{}
	set := cmd.Flags()
	set.BoolVar(&c.asJSON, "json", false, "print JSON")
	set.IntVar(&c.items, "items", 64, "cubes: draw `N` cubes")
	set.IntVar(&c.materials, "materials", 64, "cubes: with `M` materials")
	set.BoolVar(&c.moving, "moving", false, "cubes: turn every cube each frame")
	set.BoolVar(&c.orbitCamera, "orbit-camera", false, "cubes: move the camera a little each frame")
	set.StringVar(&c.png, "png", "", "cubes: save the last frame to `FILE`")
	c.Flags = app.AddFlags(cmd, app.DeviceFlags)
	c.Size = app.Size{Width: 256, Height: 256}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		c.log = c.NewLogger(cmd.ErrOrStderr())
		result, err := c.drawCubes(cmd.Context())
		if err != nil {
			return err
		}
		return app.WriteJSON(cmd.OutOrStdout(), result)
	}
	return cmd
}
