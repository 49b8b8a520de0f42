// Package warmup has the commands that fill and look after the disk cache.
package warmup

import "github.com/spf13/cobra"

// NewCommands returns "warmup" and "cache".
func NewCommands() []*cobra.Command { return nil }
