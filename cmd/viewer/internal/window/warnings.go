package window

import (
	"log/slog"
	"slices"
	"strings"
	"sync"
)

// warningLimit is how many the window lists from each origin. The terminal gets all.
const warningLimit = 200

// warnings keeps those among the lines of a log. Any goroutine may use it.
type warnings struct {
	mu    sync.Mutex
	lines []string
}

// logTo returns the viewer's logger, with a copy to w.
func (v *viewer) logTo(w *warnings) *slog.Logger {
	return slog.New(slog.NewMultiHandler(v.log.Handler(), v.NewLogger(w).Handler()))
}

func (w *warnings) Write(line []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if text, ok := strings.CutPrefix(strings.TrimSpace(string(line)), "warning: "); ok && len(w.lines) < warningLimit && !slices.Contains(w.lines, text) {
		w.lines = append(w.lines, text)
	}
	return len(line), nil
}

func (w *warnings) list() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.lines)
}

func (w *warnings) replace(lines []string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.lines = slices.Clone(lines[:min(len(lines), warningLimit)])
}

func (s *stage) warnings() []string { return append(s.source.warnings.list(), s.logged.list()...) }

// announceWarnings shows the first of those that are new.
func (v *viewer) announceWarnings() {
	s := v.current
	all := s.warnings()
	if len(all) == len(s.announced) {
		return
	}
	if i := slices.IndexFunc(all, func(line string) bool { return !slices.Contains(s.announced, line) }); i >= 0 {
		v.notify("Warning: %s", all[i])
	}
	s.announced, v.dirty = all, true
}
