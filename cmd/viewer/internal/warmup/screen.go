package warmup

import (
	"io"
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/kiln-render/kiln/cmd/viewer/internal/app"
)

const barSteps = 1000

// screen is standard error, with a progress bar below the text if it is a terminal.
// The bar shows nothing until it advances. Its own errors are not worth reporting.
type screen struct {
	mu  sync.Mutex
	w   io.Writer
	bar *progressbar.ProgressBar
}

func newScreen(w io.Writer) *screen {
	s := &screen{w: w}
	if file, ok := w.(*os.File); ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" {
		s.bar = progressbar.NewOptions(barSteps, progressbar.OptionSetWriter(w), progressbar.OptionSetWidth(30),
			progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
	}
	return s
}

func (s *screen) Write(text []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.bar != nil && len(text) > 0 {
		_ = s.bar.Clear()
	}
	_, err := io.WriteString(s.w, app.Printable(string(text)))
	return len(text), err
}

// advance moves the bar to a share from 0 to 1.
func (s *screen) advance(share float64, label string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.bar != nil {
		s.bar.Describe(label)
		// Short of the end, where the bar would vanish while the last PSOs build.
		_ = s.bar.Set(min(int(share*barSteps), barSteps-1))
	}
}

// close takes the bar away.
func (s *screen) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.bar != nil {
		_ = s.bar.Finish()
		s.bar = nil
	}
}
