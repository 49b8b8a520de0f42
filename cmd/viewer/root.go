package main

import (
	"errors"
	"runtime/debug"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/kiln-render/kiln/cmd/viewer/internal/app"
	"github.com/kiln-render/kiln/cmd/viewer/internal/bench"
	"github.com/kiln-render/kiln/cmd/viewer/internal/inspect"
	"github.com/kiln-render/kiln/cmd/viewer/internal/render"
	"github.com/kiln-render/kiln/cmd/viewer/internal/warmup"
	"github.com/kiln-render/kiln/cmd/viewer/internal/window"
	"github.com/kiln-render/kiln/internal/spell"
)

// version is set by the Makefile. Otherwise the module's version stands in.
var version string

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}

func newRootCommand() *cobra.Command {
	root := window.NewCommand()
	root.Version, root.SilenceErrors, root.SilenceUsage = buildVersion(), true, true
	root.SetFlagErrorFunc(explainFlagError)
	root.AddCommand(render.NewCommand(), inspect.NewCommand(), newShaderCommand(), newScriptCommand(), newGraphCommand(), newInfoCommand())
	root.AddCommand(warmup.NewCommands()...)
	root.AddCommand(bench.NewCommand())
	markUsageErrors(root)
	return root
}

// markUsageErrors makes a wrong number of arguments, or a missing subcommand, exit with 2.
func markUsageErrors(cmd *cobra.Command) {
	if !cmd.Runnable() {
		cmd.Args, cmd.SuggestionsMinimumDistance = cobra.ArbitraryArgs, 2
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return app.Usagef("%s needs a subcommand", cmd.Name())
			}
			if near := cmd.SuggestionsFor(args[0]); len(near) > 0 {
				return app.Usagef("unknown subcommand %q; did you mean %q?", args[0], near[0])
			}
			return app.Usagef("unknown subcommand %q", args[0])
		}
	}
	if check := cmd.Args; check != nil {
		cmd.Args = func(cmd *cobra.Command, args []string) error {
			if err := check(cmd, args); err != nil {
				return &app.UsageError{Err: err}
			}
			return nil
		}
	}
	for _, sub := range cmd.Commands() {
		markUsageErrors(sub)
	}
}

func explainFlagError(cmd *cobra.Command, err error) error {
	if !cmd.HasParent() {
		// The flag may be right for a subcommand that was mistyped.
		if err := cmd.ValidateArgs(cmd.Flags().Args()); err != nil {
			return err
		}
	}
	var unknown *pflag.NotExistError
	if !errors.As(err, &unknown) || unknown.GetSpecifiedShortnames() != "" {
		return &app.UsageError{Err: err}
	}
	typed := unknown.GetSpecifiedName()
	var names []string
	cmd.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
	nearest := spell.Nearest(typed, names, len(typed)/3+1)
	if nearest == "" {
		return &app.UsageError{Err: err}
	}
	return app.Usagef("%w; did you mean --%s?", err, nearest)
}
