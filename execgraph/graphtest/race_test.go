//go:build race

package graphtest_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/kiln-render/kiln/execgraph"
	"github.com/kiln-render/kiln/execgraph/graphtest"
)

// A race that is over in a nanosecond spoils no result, so only the race
// detector can see it. Its report fails the process, hence the child.
func TestTheRaceDetectorSeesAQuickRace(t *testing.T) {
	const childVariable = "GRAPHTEST_RACING_CHILD"
	if os.Getenv(childVariable) != "" {
		total := 0
		racing := counterType(1, 1)
		racing.Run = func(n *counter, c *execgraph.Context) error { total++; return n.run(c) }
		graphtest.Verify(t, racing)
		return
	}
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), childVariable+"=1", "GORACE=atexit_sleep_ms=0")
	if output, err := child.CombinedOutput(); err == nil || !strings.Contains(string(output), "DATA RACE") {
		t.Errorf("the race went unseen: %v\n%s", err, output)
	}
}
