package bench

import (
	"fmt"
	"os"
	"strings"
)

// peakRSS returns the most memory that the process has had resident, in bytes.
// Linux's getrusage would count the parent's peak too.
func peakRSS() (bytes int64) {
	status, _ := os.ReadFile("/proc/self/status")
	_, line, _ := strings.Cut(string(status), "VmHWM:")
	_, _ = fmt.Sscan(line, &bytes) // 0 stands for unknown
	return bytes << 10
}
