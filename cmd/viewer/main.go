// Viewer shows glTF scenes in a window, renders them to files, inspects them, fills and looks
// after Kiln's disk cache, and runs its benchmarks. docs/command-line.md lists
// its commands.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"github.com/kiln-render/kiln/cmd/viewer/internal/app"
)

// GLFW, and macOS, want the process's first thread.
func init() { runtime.LockOSThread() }

func main() { os.Exit(run()) }

func run() (status int) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// After the first signal, a second one kills.
	context.AfterFunc(ctx, stop)

	cmd, err := newRootCommand().ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	if ctx.Err() != nil && errors.Is(err, context.Canceled) {
		err = errors.New("interrupted")
	}
	fmt.Fprintln(os.Stderr, "viewer:", app.Explain(err))
	if usage := new(app.UsageError); errors.As(err, &usage) {
		fmt.Fprintf(os.Stderr, "Run \"%s --help\" for usage.\n", cmd.CommandPath())
		return 2
	}
	return 1
}
