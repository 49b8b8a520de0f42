// Package render is "viewer render": pictures of scenes, with no display.
package render

import (
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/kiln-render/kiln/cmd/viewer/internal/app"
)

// NewCommand returns the command.
func NewCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "render SCENE... -o PATTERN",
		Short: "Render scenes to PNG or JPEG files, with no display",
		Long: `Render draws scenes with no display. In PATTERN, {name} is the scene's name, and
%03d is the frame's number, from 0. Without one of those, only the last frame is
kept. A PATTERN of - is standard output.`,
		Example: `  viewer render helmet.glb -o helmet.png
  viewer render models/*.glb -o 'thumbs/{name}.jpg' --size 256x256 --strict
  viewer render fox.glb -o run-%03d.png --animation Run --frames 30 --background transparent
  viewer render helmet.glb -o - --turntable --frames 120 | ffmpeg -i - turn.mp4`,
		Args: cobra.MinimumNArgs(1),
	}
	out := &output{format: app.Choice{Words: []string{"png", "jpg"}}}
	cmd.Flags().StringVarP((*string)(&out.pattern), "output", "o", "", "write the pictures to `PATTERN`")
	cmd.Flags().Var(&out.format, "format", "picture format (default: by the extension, or else png)")
	cmd.Flags().IntVar(&out.quality, "quality", 92, "JPEG quality, `N` from 1 to 100")
	flags := app.AddFlags(cmd, app.AllFlags)
	cmd.Flags().Lookup("turntable").Hidden = false
	cmd.RunE = func(cmd *cobra.Command, scenes []string) error {
		out.stdout = cmd.OutOrStdout()
		b := &batch{flags: flags, out: out, log: flags.NewLogger(cmd.ErrOrStderr()), scenes: scenes, names: stems(scenes)}
		if err := out.check(b.scenes, b.names); err != nil {
			return err
		}
		b.warnOfSurprises()
		return b.run(cmd.Context())
	}
	return cmd
}

func (b *batch) warnOfSurprises() {
	for i, scene := range b.scenes {
		if b.names[i] != stem(scene) {
			b.log.Warn("an earlier scene has the same name, so this one gets another", slog.String("scene", scene), slog.String("name", b.names[i]))
		}
	}
	if b.flags.Turntable && !b.everyFrame() {
		b.log.Warn("only the turntable's last frame is kept; for all of them, put %03d in -o")
	}
	if b.out.isJPEG() && b.flags.Transparent() {
		b.log.Warn("JPEG has no transparency, so the background is white")
	}
}
