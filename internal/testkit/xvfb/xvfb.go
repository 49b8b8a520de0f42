// Package xvfb starts private X servers for tests that need a window.
package xvfb

import (
	"bufio"
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

const startTimeout = 30 * time.Second

// Start runs an Xvfb with one 1280x1024 screen on a free display. It returns
// the value for DISPLAY, and a function that ends the server. It suits TestMain.
func Start() (display string, stop func(), err error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return "", nil, err
	}
	defer func() { _ = reader.Close() }()

	folder, err := os.MkdirTemp("", "kiln-xvfb-")
	if err != nil {
		_ = writer.Close()
		return "", nil, err
	}

	// The server writes its display number to descriptor 3 when it is ready.
	// With -noreset it does not turn clients away after the last one has left.
	var log bytes.Buffer
	server := exec.Command("Xvfb", "-displayfd", "3", "-screen", "0", "1280x1024x24", "-fbdir", folder, "-nolisten", "tcp", "-noreset")
	server.ExtraFiles, server.Stderr = []*os.File{writer}, &log
	err = server.Start()
	_ = writer.Close()
	if err != nil {
		_ = os.RemoveAll(folder)
		return "", nil, fmt.Errorf("starting Xvfb (the package is xvfb): %w", err)
	}
	stop = func() {
		_ = server.Process.Signal(syscall.SIGTERM) // lets it remove its socket
		_ = server.Wait()
		_ = os.RemoveAll(folder)
	}

	_ = reader.SetReadDeadline(time.Now().Add(startTimeout))
	number, err := bufio.NewReader(reader).ReadString('\n')
	if err != nil {
		stop()
		return "", nil, fmt.Errorf("waiting for Xvfb: %w\n%s", err, &log)
	}
	display = ":" + strings.TrimSpace(number)
	screens.Store(display, filepath.Join(folder, "Xvfb_screen0"))
	return display, stop, nil
}

// Display starts a server that lasts as long as the test, and returns the
// value for DISPLAY.
func Display(t testing.TB) string {
	t.Helper()
	display, stop, err := Start()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(stop)
	return display
}
