package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/kiln-render/kiln/cmd/viewer/internal/app"
)

// session is what the rounds of one command share.
type session struct {
	*config
	ctx     context.Context
	stderr  io.Writer
	machine machine
	warned  map[string]bool
	// plots has one of each stutter round.
	plots []plot
}

// round is one run of a benchmark.
type round struct {
	*session
	result *result
	label  string

	scratch string
	folders int
	// processMS is how long the latest process lived.
	processMS float64
}

func (c *config) runRounds(ctx context.Context, chosen []benchmark, stdout, stderr io.Writer) error {
	s := &session{config: c, ctx: ctx, stderr: stderr, warned: map[string]bool{}}
	err := s.play(&round{}, func(r *round) (err error) {
		s.machine, err = machineProbe.run(r, r.emptyCaches())
		return err
	})
	if err != nil {
		return err
	}

	// One benchmark that fails does not cost the figures of the others.
	all := report{Machine: s.machine, Benchmarks: []result{}}
	var errs []error
	for _, b := range chosen {
		result, err := s.repeat(b)
		if err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", b.name, err))
		} else {
			all.Benchmarks = append(all.Benchmarks, result)
		}
		if ctx.Err() != nil {
			break
		}
	}
	if len(s.plots) > 0 && c.plot != "" {
		errs = append(errs, s.writePlot())
	}
	if c.asJSON {
		return errors.Join(append(errs, app.WriteJSON(stdout, all))...)
	}
	return errors.Join(append(errs, all.print(stdout))...)
}

func (s *session) repeat(b benchmark) (result, error) {
	result := result{Name: b.name, About: b.about, Runs: cmp.Or(s.runs, b.runs)}
	for n := range result.Runs {
		r := &round{result: &result, label: fmt.Sprintf("%s, run %d of %d", b.name, n+1, result.Runs)}
		if err := s.play(r, b.round); err != nil {
			return result, err
		}
	}
	return result, nil
}

func (s *session) play(r *round, work func(*round) error) (err error) {
	r.session = s
	if r.scratch, err = os.MkdirTemp("", "kiln-bench-"); err != nil {
		return err
	}
	defer func() {
		if err := os.RemoveAll(r.scratch); err != nil { // as under Wine 8; the figures are good all the same
			r.log.Warn("a temporary folder is left behind", "cause", err)
		}
	}()
	return work(r)
}

func (s *session) passOnWarnings(text string) {
	for line := range strings.Lines(text) {
		if strings.HasPrefix(line, "warning:") && !s.warned[line] {
			s.warned[line] = true
			fmt.Fprint(s.stderr, app.Printable(line))
		}
	}
}

func (r *round) emptyCaches() cacheFolder {
	r.folders++
	return cacheFolder(filepath.Join(r.scratch, strconv.Itoa(r.folders)))
}

// recorder records the figures of one case. One with a divisor is a ratio.
type recorder func(name string, value float64, divisor ...float64)

// begin announces a case that is about to be measured.
func (r *round) begin(name string) recorder {
	fmt.Fprintf(r.stderr, "%s: %s\n", r.label, name)
	return r.result.recorder(name)
}

func (record recorder) count(name string, n int) { record(name, float64(n)) }

// check records 1 for true, so that a minimum of 1 says that it always held.
func (record recorder) check(name string, holds bool) {
	if holds {
		record(name, 1)
	} else {
		record(name, 0)
	}
}

// ratio records nothing where there is nothing to divide by.
func (record recorder) ratio(name string, a, b float64) {
	if b != 0 {
		record(name, a, b)
	}
}
