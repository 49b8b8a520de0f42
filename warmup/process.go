package warmup

import (
	"cmp"
	"context"
	"encoding/gob"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/kiln-render/kiln/pso"
)

// life is what the supervisor knows of one child.
type life struct {
	opened bool
	// loading has the time at which each task was entered, until it is left.
	loading  map[int]time.Time
	building map[pso.Key]build
	heard    time.Time
	// stop is its last message, if it got that far.
	stop *message
	// death says how it ended without one, as in "the child ...".
	death string
}

// build is a PSO that a child has started.
type build struct {
	task  int
	name  string
	since time.Time
}

// busySince returns the start of the oldest thing that the child has not finished.
func (l *life) busySince() time.Time {
	since := l.heard
	for _, began := range l.loading {
		if began.Before(since) {
			since = began
		}
	}
	for _, b := range l.building {
		if b.since.Before(since) {
			since = b.since
		}
	}
	return since
}

// spawn runs a child to its end. The error is for one that cannot be started.
func (s *supervisor) spawn(ctx context.Context, o orders) (*life, error) {
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	noise := new(noise)
	cmd := exec.CommandContext(ctx, program, s.Args...)
	cmd.Stderr, cmd.Env = noise, append(os.Environ(), childVariable+"=1")
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	cmd.Cancel, cmd.WaitDelay = stdin.Close, 2*grace
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("cannot start the child process: %w", err)
	}
	s.children++
	// This fails only if the child is dead, which is found out below.
	go func() { _ = gob.NewEncoder(stdin).Encode(o) }()
	messages := make(chan message)
	go receive(stdout, messages, noise)

	l := &life{loading: map[int]time.Time{}, building: map[pso.Key]build{}, heard: time.Now()}
	hung := !s.follow(l, o, messages)
	if hung {
		_ = cmd.Process.Kill() // it may have ended meanwhile
		for m := range messages {
			s.hear(l, o, m)
		}
	}
	exit := cmd.Wait()

	if l.stop != nil || s.Logger.Enabled(ctx, slog.LevelDebug) {
		fmt.Fprint(s.Output, noise)
	}
	switch {
	case l.stop != nil:
	case hung:
		l.death = fmt.Sprintf("hung for %v", s.Timeout)
	default:
		l.death = fmt.Sprintf("crashed (%s%s)", cmp.Or(textOf(exit), "exit status 0"), noise.cause())
	}
	return l, nil
}

// follow hears a child out. It returns false if the child hangs.
func (s *supervisor) follow(l *life, o orders, messages <-chan message) bool {
	for {
		limit := s.Timeout
		if !l.opened {
			limit = max(limit, time.Minute) // a short timeout is meant for PSOs
		}
		select {
		case m, ok := <-messages:
			if !ok {
				return true
			}
			s.hear(l, o, m)
		case <-time.After(limit - time.Since(l.busySince())):
			return false
		}
	}
}

// noise keeps the start of what a child prints by itself. After a crash, that is
// mostly a dump of goroutines.
type noise struct {
	mu   sync.Mutex
	text []byte
}

const maxNoise = 1 << 20

func (n *noise) Write(text []byte) (int, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.text = append(n.text, text[:min(len(text), maxNoise-len(n.text))]...)
	return len(text), nil
}

func (n *noise) String() string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return string(n.text)
}

// cause quotes the line that best explains a crash: the Go runtime's, or else the last.
func (n *noise) cause() (quoted string) {
	for line := range strings.Lines(n.String()) {
		if line = strings.TrimSpace(line); line != "" {
			quoted = fmt.Sprintf(", %.200q", line)
		}
		if strings.HasPrefix(line, "SIG") || strings.HasPrefix(line, "panic:") || strings.HasPrefix(line, "fatal error:") {
			break
		}
	}
	return quoted
}
