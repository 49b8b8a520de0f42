package main

import (
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/cmd/viewer/internal/app"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/hlms/template"
)

func newShaderCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "shader", Short: "Work with shader templates",
		Example: "  viewer shader templates my-templates\n  viewer shader expand --templates my-templates/Pbs --library my-templates/Common --stage ps",
	}
	cmd.AddCommand(newExpandCommand(), &cobra.Command{
		Use:     "templates DIR",
		Short:   "Write the built-in templates and workspace to a folder, to start from",
		Example: "  viewer shader templates my-templates\n  viewer --templates my-templates   # edits reload as you save",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := kiln.WriteTemplates(args[0]); err != nil {
				return err
			}
			_, err := fmt.Fprintln(cmd.OutOrStdout(), app.Printable(args[0]))
			return err
		},
	})
	return cmd
}

// expansion is one run of "shader expand".
type expansion struct {
	templates string
	libraries []string
	stage     app.Choice
	settings  app.Properties
	repeat    int

	set             *template.Set
	given, evolving template.Properties
	expander        template.Expander
}

func newExpandCommand() *cobra.Command {
	e := &expansion{stage: app.Choice{Words: []string{"vs", "ps", "cs"}}}
	cmd := &cobra.Command{
		Use:     "expand --templates DIR --stage vs|ps|cs",
		Short:   "Print the text that a template expands to, with no GPU",
		Example: "  viewer shader expand --templates Hlms/Pbs/GLSL --library Hlms/Common/GLSL --stage ps --set normal_map=1",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return e.run(cmd.OutOrStdout(), cmd.ErrOrStderr()) },
	}
	cmd.Flags().StringVar(&e.templates, "templates", "", "the `DIR` that holds VertexShader_vs.glsl and PixelShader_ps.glsl")
	cmd.Flags().StringArrayVar(&e.libraries, "library", nil, "read pieces from `DIR` first (repeatable)")
	cmd.Flags().Var(&e.stage, "stage", "the stage to print")
	cmd.Flags().Var(&e.settings, "set", "set a property (repeatable)")
	cmd.Flags().IntVar(&e.repeat, "repeat", 0, "generate the text anew `N` times, and print the median time")
	return cmd
}

func (e *expansion) run(stdout, stderr io.Writer) error {
	if err := e.load(); err != nil {
		return err
	}
	text, err := e.generate()
	if err != nil {
		return err
	}
	if _, err := stdout.Write(text); err != nil {
		return err
	}
	for _, warning := range append(e.set.Warnings(), template.FindHooks([]*template.Set{e.set}, hlms.PassBuffer, hlms.MaterialBuffer).Strays()...) {
		fmt.Fprintln(stderr, "warning:", app.Printable(warning.String()))
	}
	if e.repeat == 0 {
		return nil
	}
	var times []time.Duration
	for range e.repeat {
		start := time.Now()
		if _, err := e.generate(); err != nil {
			return err
		}
		times = append(times, time.Since(start))
	}
	slices.Sort(times)
	fmt.Fprintf(stderr, "%.1f us per generation\n", float64(times[len(times)/2])/float64(time.Microsecond))
	return nil
}

func (e *expansion) load() (err error) {
	if e.templates == "" || e.stage.Word == "" {
		return app.Usagef("expand needs --templates DIR and --stage vs|ps|cs")
	}
	if e.repeat < 0 {
		return app.Usagef("--repeat cannot be negative")
	}
	for name, value := range e.settings {
		e.given.Set(name, value)
	}
	folder := func(dir string) template.Folder { return template.Folder{Name: dir, FS: os.DirFS(dir)} }
	var libraries []template.Folder
	for _, dir := range e.libraries {
		libraries = append(libraries, folder(dir))
	}
	e.set, err = template.Load(folder(e.templates), libraries...)
	return err
}

// generate expands the vertex stage first, if there is one, since its properties carry over.
func (e *expansion) generate() ([]byte, error) {
	e.evolving.CopyFrom(&e.given)
	stage := template.Stage(e.stage.Index())
	if stage == template.PixelStage && e.set.Has(template.VertexStage) {
		if _, err := e.expander.Expand(e.set, template.VertexStage, &e.evolving, nil); err != nil {
			return nil, err
		}
	}
	output, err := e.expander.Expand(e.set, stage, &e.evolving, nil)
	return output.Text, err
}
