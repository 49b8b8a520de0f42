// Package bench has the benchmarks.
package bench

import "github.com/spf13/cobra"

// NewCommand returns "bench".
func NewCommand() *cobra.Command { return &cobra.Command{Use: "bench"} }
