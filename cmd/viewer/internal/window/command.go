// Package window is the interactive viewer.
package window

import "github.com/spf13/cobra"

// NewCommand returns the root command, which opens a window.
func NewCommand() *cobra.Command { return &cobra.Command{Use: "viewer [SCENE...]"} }
