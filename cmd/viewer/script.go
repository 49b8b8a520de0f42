package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/kiln-render/kiln/cmd/viewer/internal/app"
	"github.com/kiln-render/kiln/compositor/script"
	"github.com/kiln-render/kiln/internal/compose"
)

func newScriptCommand() *cobra.Command {
	const example = "  viewer script check effects/*.compositor"
	cmd := &cobra.Command{Use: "script", Short: "Work with compositor scripts", Example: example}
	cmd.AddCommand(&cobra.Command{
		Use:     "check FILE...",
		Short:   "Check the grammar and keywords of scripts; no workspace or material need exist",
		Example: example,
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, files []string) error {
			var faults []error
			for _, file := range files {
				s, err := script.ParseFile(file)
				if err != nil {
					faults = append(faults, err)
					continue
				}
				for i := range s.ShadowNodes {
					for _, w := range compose.ShadowNodeWarnings(&s.ShadowNodes[i]) {
						fmt.Fprintln(cmd.ErrOrStderr(), "warning:", app.Printable(w.Error()))
					}
				}
				fmt.Fprintln(cmd.OutOrStdout(), app.Printable(file)+": ok")
			}
			if len(faults) > 0 {
				faults = append(faults, fmt.Errorf("%d of %d scripts failed", len(faults), len(files)))
			}
			return errors.Join(faults...)
		},
	})
	return cmd
}
